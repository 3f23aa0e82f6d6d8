//! Requests and their responses with headers and bodies, as a test gets them from
//! `wait_for_request` and `wait_for_response`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::Instant;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::request_body::RequestBody;
use crate::driver::json::text_at;
use crate::driver::{Attempt, Obstacle};
use crate::error::ErrorKind;
use crate::protocol::cdp::commands::network::{GetRequestPostDataParams, GetResponseBodyParams};
use crate::protocol::cdp::{CdpError, Session};
use crate::sync::lock;

/// How many bytes of response bodies the browser keeps for each session (the channel to one page,
/// frame or worker).
pub(in crate::driver) const RESPONSE_BODY_BYTES_KEPT: i64 = 64 << 20;

/// HTTP headers as names and values. The names are in lower case, and a name may occur more than
/// once.
pub(crate) type Headers = Vec<(String, String)>;

/// What a request sends.
#[derive(Clone)]
pub(crate) struct RequestData {
    pub method: String,
    pub url: String,
    pub headers: Headers,
    pub body: Option<RequestBody>,
    /// Whether the request has a body, such as a file, that is missing from `body` in whole or in
    /// part.
    pub lacks_body: bool,
    pub resource_type: String,
}

/// The status and the headers of a response.
#[derive(Clone)]
pub(crate) struct ResponseHead {
    pub status: u16,
    pub status_text: String,
    /// False for a response from a cache, from a service worker, or from a handler that the test
    /// has set with `route`.
    pub is_from_network: bool,
    pub headers: Headers,
}

/// A request that the browser has reported. Its response and its end are filled in as they come.
/// Each hop of a redirect is a request of its own.
pub(crate) struct NetworkRequest {
    id: String,
    session: Session,
    /// The request without its body.
    pub sent: Arc<RequestData>,
    /// The request with its body. The context's event log clears this when the bodies that it keeps
    /// take up too much memory.
    with_body: Mutex<Option<Arc<RequestData>>>,
    on_wire: Arc<Mutex<WireHeaders>>,
    /// The number of redirects that led to this request.
    hop: usize,
    pub began: Instant,
    pub ended: OnceLock<Instant>,
    pub received: OnceLock<ResponseHead>,
    /// Set when the request ends: the session that can supply the response's body, or the reason
    /// why there is no body.
    end: OnceLock<Result<Session, String>>,
}

/// The headers that really went over the network, cookies included, for each hop of a redirect. The
/// browser reports them in separate events, which may come before or after the other events of the
/// request.
#[derive(Default)]
struct WireHeaders {
    sent: Vec<Headers>,
    received: Vec<Headers>,
}

/// A new request, or the arrival of a response.
pub(in crate::driver) enum NetworkEvent {
    Request(Arc<NetworkRequest>),
    Response(Arc<NetworkRequest>),
}

/// Finds the latest hop of each request by the browser's request id, which all the hops of a
/// redirect share, so that later events can fill in the response and the end.
#[derive(Default)]
pub(in crate::driver) struct RequestIndex(
    HashMap<String, (Weak<NetworkRequest>, Arc<Mutex<WireHeaders>>)>,
);

impl RequestData {
    pub(super) fn read(request: &Value, resource_type: &Value) -> Self {
        Self {
            method: text_at(request, "/method"),
            url: text_at(request, "/url"),
            headers: headers_of(&request["headers"]),
            body: RequestBody::of_request(request),
            lacks_body: request["hasPostData"] == true
                && request["postDataEntries"]
                    .as_array()
                    .is_none_or(|all| all.iter().any(|entry| entry["bytes"].is_null())),
            resource_type: resource_type.as_str().unwrap_or("other").to_lowercase(),
        }
    }

    /// Returns whether the method is one that may change something on the server.
    pub fn changes_state(&self) -> bool {
        !matches!(self.method.as_str(), "GET" | "HEAD" | "OPTIONS")
    }

    /// Returns whether the request comes from `navigator.sendBeacon` or a link's `ping`.
    pub fn is_beacon(&self) -> bool {
        self.resource_type == "ping"
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }
}

impl ResponseHead {
    fn read(response: &Value, is_from_network: bool) -> Self {
        Self {
            is_from_network,
            status: response["status"].as_u64().and_then(|s| s.try_into().ok()).unwrap_or_default(),
            status_text: text_at(response, "/statusText"),
            headers: headers_of(&response["headers"]),
        }
    }
}

/// Reads the protocol's object of headers, in which the values of a repeated header are joined by
/// line breaks.
fn headers_of(headers: &Value) -> Headers {
    let mut pairs = Headers::new();
    let Some(headers) = headers.as_object() else { return pairs };
    for (name, values) in headers {
        for value in values.as_str().unwrap_or_default().split('\n') {
            pairs.push((name.to_lowercase(), value.to_owned()));
        }
    }
    pairs
}

/// Returns the body in a reply of the protocol's `Network` or `Fetch` domain.
pub(super) fn body_of(reply: &Value) -> Vec<u8> {
    let body = text_at(reply, "/body");
    match reply["base64Encoded"] == true {
        true => STANDARD.decode(body).unwrap_or_default(),
        false => body.into_bytes(),
    }
}

impl RequestIndex {
    /// Applies one of the browser's events, and returns the requests and responses that the event
    /// has added.
    pub fn apply_event(
        &mut self,
        session: &Session,
        method: &str,
        params: &Value,
    ) -> Vec<NetworkEvent> {
        let id = text_at(params, "/requestId");
        let known = self.0.get(&id).and_then(|(request, _)| request.upgrade());
        let record_response = |response: &Value| {
            let request = known.clone()?;
            let is_from_network =
                params["hasExtraInfo"] == true || params["redirectHasExtraInfo"] == true;
            request.received.set(ResponseHead::read(response, is_from_network)).ok()?;
            Some(NetworkEvent::Response(request))
        };
        let end = match method {
            "Network.requestWillBeSent" => {
                let redirect = params.get("redirectResponse").and_then(record_response);
                if let Some(redirected) = known.as_ref().filter(|_| redirect.is_some()) {
                    let _ = redirected.end.set(Err("a redirect has none".to_owned()));
                }
                let hop = known.map_or(0, |before| before.hop + 1);
                let mut events = Vec::from_iter(redirect);
                if let Some(request) = self.begin(session, id, params, hop) {
                    events.push(request);
                }
                return events;
            }
            "Network.responseReceived" => {
                return Vec::from_iter(record_response(&params["response"]));
            }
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
        if let Some(request) = known {
            let _ = request.ended.set(Instant::now());
            let _ = request.end.set(end);
        }
        Vec::new()
    }

    fn begin(
        &mut self,
        session: &Session,
        id: String,
        params: &Value,
        hop: usize,
    ) -> Option<NetworkEvent> {
        let sent = RequestData::read(&params["request"], &params["type"]);
        // The browser makes preflight (CORS) and favicon requests by itself. The page did not ask
        // for them, so the test is not told of them.
        let is_made_by_browser = sent.resource_type == "preflight"
            || params["initiator"]["type"] == "preflight"
            || (sent.resource_type == "other" && sent.url.ends_with("/favicon.ico"));
        if is_made_by_browser || sent.url.starts_with("data:") {
            return None;
        }
        // Before the map has to grow, drop the requests that nothing refers to any more.
        if self.0.len() == self.0.capacity() {
            self.0.retain(|known, (request, _)| request.strong_count() > 0 || *known == id);
        }
        let with_body = Mutex::new(sent.body.is_some().then(|| Arc::new(sent.clone())));
        let sent =
            RequestData { lacks_body: sent.lacks_body || sent.body.is_some(), body: None, ..sent };
        let (latest, on_wire) = self.0.entry(id.clone()).or_default();
        let request = Arc::new(NetworkRequest {
            id,
            session: session.clone(),
            sent: Arc::new(sent),
            with_body,
            on_wire: Arc::clone(on_wire),
            hop,
            began: Instant::now(),
            ended: OnceLock::new(),
            received: OnceLock::new(),
            end: OnceLock::new(),
        });
        *latest = Arc::downgrade(&request);
        Some(NetworkEvent::Request(request))
    }
}

impl NetworkRequest {
    /// Asks the browser for a request body that is not kept here, such as a `Blob` or a large body.
    /// Returns true if the browser has supplied the body.
    pub(in crate::driver) async fn fetch_request_body(&self) -> bool {
        if !self.request().lacks_body {
            return false;
        }
        let asked = self.session.call(GetRequestPostDataParams::new(self.id.clone()));
        let Ok(mut reply) = asked.await else { return false };
        reply["body"] = reply["postData"].take();
        let body = Some(body_of(&reply).into());
        let sent = RequestData { body, lacks_body: false, ..RequestData::clone(&self.sent) };
        *lock(&self.with_body) = Some(Arc::new(sent));
        true
    }

    pub(in crate::driver) fn request_body_size(&self) -> usize {
        self.request().body.as_ref().map_or(0, |body| body.size)
    }

    pub(in crate::driver) fn forget_request_body(&self) {
        lock(&self.with_body).take();
    }

    /// If the request is a navigation, returns the id of the document that it loads.
    pub fn document_id(&self) -> Option<&str> {
        (self.sent.resource_type == "document").then_some(&self.id)
    }

    /// Returns what the request sent, with the body if the body is still kept.
    pub fn request(&self) -> Arc<RequestData> {
        Arc::clone(lock(&self.with_body).as_ref().unwrap_or(&self.sent))
    }

    /// Returns the headers as they went over the network: those of the response if `of_response`,
    /// and otherwise those of the request. Pseudo-headers such as `:path` are left out. If the
    /// response did not come from the network, or the request failed without a response, there may
    /// be no such headers. The headers in `sent` or `received` are then returned. The error is
    /// `Pending` while the browser may still report the headers.
    pub fn all_headers(&self, of_response: bool) -> Attempt<Headers> {
        let on_wire = lock(&self.on_wire);
        let known = if of_response { &on_wire.received } else { &on_wire.sent }.get(self.hop);
        match (known, self.received.get()) {
            (Some(headers), _) => {
                Ok(headers.iter().filter(|(name, _)| !name.starts_with(':')).cloned().collect())
            }
            (None, Some(received)) if !received.is_from_network && of_response => {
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

    /// Returns the browser's error text, if the request has failed without a response.
    pub fn error(&self) -> Option<&String> {
        self.end.get()?.as_ref().err().filter(|_| self.received.get().is_none())
    }

    /// Returns the body of the response. The error is `Obstacle::Pending` while the body may be
    /// incomplete, and `Obstacle::Fatal` if it cannot be read at all.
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
            // The browser reports no end for a body that the page does not read. So a body also
            // counts as complete when it has the length that `content-length` gives.
            (Ok(body), _) if self.declared_length() == Some(body.len()) => Ok(body),
            (_, Some(Err(why))) => Err(lost(&why)),
            (Err(CdpError::Refused(_)), Some(_)) => Err(lost(&format!(
                "the browser no longer has it, and keeps only the last {} MiB of bodies",
                RESPONSE_BODY_BYTES_KEPT >> 20
            ))),
            (Ok(_) | Err(CdpError::Refused(_)), None) => Err(Obstacle::Pending(format!(
                "the body from {url} is not known to be whole; of one without a content-length, \
                 the browser may say that only if the page reads it"
            ))),
            (Err(other), _) => Err(lost(&other.to_string())),
        }
    }

    /// Returns the `content-length` of the response, unless the body is compressed.
    fn declared_length(&self) -> Option<usize> {
        let header =
            |name: &str| self.received.get()?.headers.iter().find(|(known, _)| known == name);
        header("content-length").filter(|_| header("content-encoding").is_none())?.1.parse().ok()
    }
}
