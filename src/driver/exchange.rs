//! Requests and their answers, in the detail that a test may ask for.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock, Weak};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::journal::Happening;
use super::world::text_at;
use super::{Attempt, Obstacle};
use crate::cdp::protocol::network::GetResponseBodyParams;
use crate::cdp::{CdpError, Session};
use crate::error::ErrorKind;

/// Names are in lower case, and may recur.
pub(crate) type Headers = Vec<(String, String)>;

#[derive(Clone)]
pub(crate) struct Sent {
    pub method: String,
    pub url: String,
    pub headers: Headers,
    pub body: Option<Vec<u8>>,
    pub resource_type: String,
}

#[derive(Clone)]
pub(crate) struct Received {
    pub status: u16,
    pub status_text: String,
    pub headers: Headers,
}

pub(crate) struct Exchange {
    id: String,
    session: Session,
    pub sent: Arc<Sent>,
    pub received: OnceLock<Received>,
    /// The session that has the body, or why none has.
    end: OnceLock<Result<Session, String>>,
}

#[derive(Default)]
pub(super) struct Exchanges(HashMap<String, Weak<Exchange>>);

impl Sent {
    pub(super) fn read(request: &Value, resource_type: &Value) -> Self {
        let pieces = request["postDataEntries"].as_array().map(|entries| {
            let pieces =
                entries.iter().filter_map(|entry| STANDARD.decode(entry["bytes"].as_str()?).ok());
            pieces.flatten().collect()
        });
        Self {
            method: text_at(request, "/method"),
            url: text_at(request, "/url"),
            headers: headers_of(&request["headers"]),
            body: pieces.or_else(|| request["postData"].as_str().map(Vec::from)),
            resource_type: resource_type.as_str().unwrap_or("other").to_lowercase(),
        }
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }
}

impl Received {
    fn read(response: &Value) -> Self {
        Self {
            status: response["status"].as_u64().and_then(|s| s.try_into().ok()).unwrap_or_default(),
            status_text: text_at(response, "/statusText"),
            headers: headers_of(&response["headers"]),
        }
    }
}

/// The browser joins the values of a header that recurs with line breaks.
fn headers_of(headers: &Value) -> Headers {
    let pairs = headers.as_object().into_iter().flatten();
    pairs
        .flat_map(|(name, values)| {
            let values = values.as_str().unwrap_or_default().split('\n');
            values.map(|value| (name.to_lowercase(), value.to_owned()))
        })
        .collect()
}

/// The body in a reply of the `Network` or `Fetch` domain.
pub(super) fn body_of(reply: &Value) -> Vec<u8> {
    let body = text_at(reply, "/body");
    match reply["base64Encoded"] == true {
        true => STANDARD.decode(body).unwrap_or_default(),
        false => body.into_bytes(),
    }
}

impl Exchanges {
    pub fn note(&mut self, session: &Session, method: &str, params: &Value) -> Vec<Happening> {
        let id = text_at(params, "/requestId");
        let known = self.0.get(&id).and_then(Weak::upgrade);
        let answer = |response: &Value| {
            let exchange = known.clone()?;
            exchange.received.set(Received::read(response)).ok()?;
            Some(Happening::Response(exchange))
        };
        let end = match method {
            "Network.requestWillBeSent" => {
                let redirect = params.get("redirectResponse").and_then(answer);
                if let Some(redirected) = known.as_ref().filter(|_| redirect.is_some()) {
                    let _ = redirected.end.set(Err("a redirect has none".to_owned()));
                }
                return redirect.into_iter().chain(self.begin(session, id, params)).collect();
            }
            "Network.responseReceived" => return Vec::from_iter(answer(&params["response"])),
            "Network.loadingFinished" => Ok(session.clone()),
            "Network.loadingFailed" => {
                Err(format!("it failed ({})", text_at(params, "/errorText")))
            }
            _ => return Vec::new(),
        };
        self.0.remove(&id);
        let _ = known.map(|exchange| exchange.end.set(end));
        Vec::new()
    }

    fn begin(&mut self, session: &Session, id: String, params: &Value) -> Option<Happening> {
        let sent = Sent::read(&params["request"], &params["type"]);
        // The page asked for none of these.
        let is_the_browsers = sent.resource_type == "preflight"
            || params["initiator"]["type"] == "preflight"
            || (sent.resource_type == "other" && sent.url.ends_with("/favicon.ico"));
        if is_the_browsers || sent.url.starts_with("data:") {
            return None;
        }
        // The browser reports no end for the requests of a document that is gone.
        if self.0.len() == self.0.capacity() {
            self.0.retain(|_, exchange| exchange.strong_count() > 0);
        }
        let (received, end) = Default::default();
        let exchange = Arc::new(Exchange {
            id: id.clone(),
            session: session.clone(),
            sent: Arc::new(sent),
            received,
            end,
        });
        self.0.insert(id, Arc::downgrade(&exchange));
        Some(Happening::Request(exchange))
    }
}

impl Exchange {
    pub async fn body(&self) -> Attempt<Vec<u8>> {
        let url = &self.sent.url;
        let lost = |why: &str| {
            Obstacle::Fatal(
                ErrorKind::Navigation,
                format!("the body from {url} cannot be read: {why}"),
            )
        };
        let status = self.received.get().map(|received| received.status);
        if matches!(status, Some(204 | 205)) || self.sent.method == "HEAD" {
            return Ok(Vec::new());
        }
        let end = self.end.get().cloned();
        let session = end.as_ref().and_then(|end| end.as_ref().ok()).unwrap_or(&self.session);
        let body = session
            .call(GetResponseBodyParams::new(self.id.clone()))
            .await
            .map(|reply| body_of(&reply));
        match (body, end) {
            (Ok(body), Some(Ok(_))) => Ok(body),
            // The browser reports no end for a body that the page does not read.
            (Ok(body), _) if self.promised_length() == Some(body.len()) => Ok(body),
            (_, Some(Err(why))) => Err(lost(&why)),
            (Err(CdpError::Refused(_)), Some(_)) => Err(lost("the browser no longer has it")),
            (Ok(_) | Err(CdpError::Refused(_)), None) => Err(Obstacle::Pending(format!(
                "the body from {url} is not known to be whole; of one without a content-length, \
                 the browser may say that only if the page reads it"
            ))),
            (Err(other), _) => Err(lost(&other.to_string())),
        }
    }

    fn promised_length(&self) -> Option<usize> {
        let header =
            |name: &str| self.received.get()?.headers.iter().find(|(known, _)| known == name);
        header("content-length").filter(|_| header("content-encoding").is_none())?.1.parse().ok()
    }
}
