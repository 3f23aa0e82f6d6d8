//! Requests and their answers, in the detail that a test may ask for.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use std::time::Instant;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::journal::Happening;
use super::setup::BODY_BYTES_KEPT;
use super::world::text_at;
use super::{Attempt, Obstacle, RequestBody};
use crate::error::ErrorKind;
use crate::protocol::cdp::commands::network::{GetRequestPostDataParams, GetResponseBodyParams};
use crate::protocol::cdp::{CdpError, Session};
use crate::sync::lock;

/// Names are in lower case, and may recur.
pub(crate) type Headers = Vec<(String, String)>;

#[derive(Clone)]
pub(crate) struct Sent {
    pub method: String,
    pub url: String,
    pub headers: Headers,
    pub body: Option<RequestBody>,
    /// It has a body, such as a file, that the browser has not reported.
    pub lacks_body: bool,
    pub resource_type: String,
}

#[derive(Clone)]
pub(crate) struct Received {
    pub status: u16,
    pub status_text: String,
    /// Not for one from a cache, a service worker or a route.
    pub is_from_network: bool,
    pub headers: Headers,
}

pub(crate) struct Exchange {
    id: String,
    session: Session,
    /// The request without its body.
    pub sent: Arc<Sent>,
    /// The same with its body, for as long as the journal has room for that.
    with_body: Mutex<Option<Arc<Sent>>>,
    on_wire: Arc<Mutex<OnWire>>,
    /// How many redirects have come before it.
    hop: usize,
    pub began: Instant,
    pub ended: OnceLock<Instant>,
    pub received: OnceLock<Received>,
    /// The session that has the body, or why none has.
    end: OnceLock<Result<Session, String>>,
}

/// The headers of a request and its redirects, cookies included. They are reported apart from the
/// rest, and in any order with it.
#[derive(Default)]
struct OnWire {
    sent: Vec<Headers>,
    received: Vec<Headers>,
}

#[derive(Default)]
pub(super) struct Exchanges(HashMap<String, (Weak<Exchange>, Arc<Mutex<OnWire>>)>);

impl Sent {
    pub(super) fn read(request: &Value, resource_type: &Value) -> Self {
        Self {
            method: text_at(request, "/method"),
            url: text_at(request, "/url"),
            headers: headers_of(&request["headers"]),
            body: RequestBody::of_request(request),
            lacks_body: request["hasPostData"] == true
                && request["postDataEntries"]
                    .as_array()
                    .is_none_or(|all| all.iter().any(|it| it["bytes"].is_null())),
            resource_type: resource_type.as_str().unwrap_or("other").to_lowercase(),
        }
    }

    pub fn changes_state(&self) -> bool {
        !matches!(self.method.as_str(), "GET" | "HEAD" | "OPTIONS")
    }

    /// Whether it comes from `navigator.sendBeacon` or a link's `ping`.
    pub fn is_beacon(&self) -> bool {
        self.resource_type == "ping"
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }
}

impl Received {
    fn read(response: &Value, is_from_network: bool) -> Self {
        Self {
            is_from_network,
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
        let known = self.0.get(&id).and_then(|(exchange, _)| exchange.upgrade());
        let answer = |response: &Value| {
            let exchange = known.clone()?;
            exchange
                .received
                .set(Received::read(
                    response,
                    params["hasExtraInfo"] == true || params["redirectHasExtraInfo"] == true,
                ))
                .ok()?;
            Some(Happening::Response(exchange))
        };
        let end = match method {
            "Network.requestWillBeSent" => {
                let redirect = params.get("redirectResponse").and_then(answer);
                if let Some(redirected) = known.as_ref().filter(|_| redirect.is_some()) {
                    let _ = redirected.end.set(Err("a redirect has none".to_owned()));
                }
                return redirect
                    .into_iter()
                    .chain(self.begin(
                        session,
                        id,
                        params,
                        known.map_or(0, |before| before.hop + 1),
                    ))
                    .collect();
            }
            "Network.responseReceived" => return Vec::from_iter(answer(&params["response"])),
            "Network.requestWillBeSentExtraInfo" | "Network.responseReceivedExtraInfo" => {
                let on_wire = &mut *lock(&self.0.entry(id).or_default().1);
                let side = if method.contains("response") {
                    &mut on_wire.received
                } else {
                    &mut on_wire.sent
                };
                side.push(headers_of(&params["headers"]));
                return Vec::new();
            }
            "Network.loadingFinished" => Ok(session.clone()),
            "Network.loadingFailed" => Err(text_at(params, "/errorText")),
            _ => return Vec::new(),
        };
        let _ = known.map(|exchange| (exchange.ended.set(Instant::now()), exchange.end.set(end)));
        Vec::new()
    }

    fn begin(
        &mut self,
        session: &Session,
        id: String,
        params: &Value,
        hop: usize,
    ) -> Option<Happening> {
        let sent = Sent::read(&params["request"], &params["type"]);
        // The page asked for none of these.
        let is_the_browsers = sent.resource_type == "preflight"
            || params["initiator"]["type"] == "preflight"
            || (sent.resource_type == "other" && sent.url.ends_with("/favicon.ico"));
        if is_the_browsers || sent.url.starts_with("data:") {
            return None;
        }
        if self.0.len() == self.0.capacity() {
            self.0.retain(|known, (exchange, _)| exchange.strong_count() > 0 || *known == id);
        }
        let (received, end, ended) = Default::default();
        let with_body = Mutex::new(sent.body.is_some().then(|| Arc::new(sent.clone())));
        let sent = Sent { lacks_body: sent.lacks_body || sent.body.is_some(), body: None, ..sent };
        let (latest, on_wire) = self.0.entry(id.clone()).or_default();
        let (session, sent, on_wire, began) =
            (session.clone(), Arc::new(sent), Arc::clone(on_wire), Instant::now());
        let exchange = Arc::new(Exchange {
            id,
            session,
            sent,
            with_body,
            on_wire,
            hop,
            began,
            ended,
            received,
            end,
        });
        *latest = Arc::downgrade(&exchange);
        Some(Happening::Request(exchange))
    }
}

impl Exchange {
    /// Asks the browser for a body that is not kept here, such as a `Blob` or a large one. Returns
    /// whether that has brought one.
    pub(super) async fn fetch_request_body(&self) -> bool {
        if !self.request().lacks_body {
            return false;
        }
        let asked = self.session.call(GetRequestPostDataParams::new(self.id.clone()));
        let Ok(mut reply) = asked.await else { return false };
        reply["body"] = reply["postData"].take();
        let body = Some(body_of(&reply).into());
        let sent = Sent { body, lacks_body: false, ..Sent::clone(&self.sent) };
        *lock(&self.with_body) = Some(Arc::new(sent));
        true
    }

    pub(super) fn request_body_size(&self) -> usize {
        self.request().body.as_ref().map_or(0, |body| body.size)
    }

    pub(super) fn forget_request_body(&self) {
        lock(&self.with_body).take();
    }

    /// The id of the document that it has brought, if it is a navigation.
    pub fn document_id(&self) -> Option<&str> {
        (self.sent.resource_type == "document").then_some(&self.id)
    }

    pub fn request(&self) -> Arc<Sent> {
        Arc::clone(lock(&self.with_body).as_ref().unwrap_or(&self.sent))
    }

    /// The headers of the request or of its answer, as they went over the network.
    pub fn all_headers(&self, of_answer: bool) -> Attempt<Headers> {
        let on_wire = lock(&self.on_wire);
        let known = if of_answer { &on_wire.received } else { &on_wire.sent }.get(self.hop);
        match (known, self.received.get()) {
            (Some(headers), _) => {
                Ok(headers.iter().filter(|(name, _)| !name.starts_with(':')).cloned().collect())
            }
            (None, Some(received)) if !received.is_from_network && of_answer => {
                Ok(received.headers.clone())
            }
            (None, Some(received)) if !received.is_from_network => Ok(self.sent.headers.clone()),
            (None, None) if self.end.get().is_some() => Ok(self.sent.headers.clone()),
            _ => Err(Obstacle::Pending(format!(
                "the browser has not reported the headers of {}",
                self.sent.url
            ))),
        }
    }

    /// The browser's name for its failure, if it had no answer.
    pub fn error(&self) -> Option<&String> {
        self.end.get()?.as_ref().err().filter(|_| self.received.get().is_none())
    }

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
            (Err(CdpError::Refused(_)), Some(_)) => Err(lost(&format!(
                "the browser no longer has it, and keeps only the last {} MiB of bodies",
                BODY_BYTES_KEPT >> 20
            ))),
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
