//! Requests and their responses with headers and bodies, as a test gets them from
//! `wait_for_request` and `wait_for_response`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::Instant;

use crate::driver::{Attempt, Obstacle};
use crate::error::ErrorKind;
use crate::protocol::{
    BodyStore, Headers, NetworkError, ProtocolError, RESPONSE_BODY_BYTES_KEPT, RequestChange,
    RequestData, RequestStart, ResponseHead,
};
use crate::sync::lock;

/// A request that the browser has reported. Its response and its end are filled in as they come.
/// Each hop of a redirect is a request of its own.
pub(crate) struct NetworkRequest {
    id: String,
    bodies: Arc<dyn BodyStore>,
    /// If the request is a navigation, the id of the document that it loads.
    document: Option<String>,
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
    end: OnceLock<RequestEnd>,
}

#[derive(Clone)]
enum RequestEnd {
    /// Holds the store that has the response's body.
    Finished(Arc<dyn BodyStore>),
    Redirected,
    Failed(NetworkError),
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

impl RequestIndex {
    /// Applies a change of the request with this id, and returns the requests and responses that
    /// the change has added.
    pub fn apply_change(&mut self, id: &str, change: RequestChange) -> Vec<NetworkEvent> {
        let known = self.0.get(id).and_then(|(request, _)| request.upgrade());
        let record_response = |head: ResponseHead| {
            let request = known.clone()?;
            request.received.set(head).ok()?;
            Some(NetworkEvent::Response(request))
        };
        let end = match change {
            RequestChange::Began(mut start) => {
                let redirect = start.redirect.take().and_then(record_response);
                if let Some(redirected) = known.as_ref().filter(|_| redirect.is_some()) {
                    let _ = redirected.end.set(RequestEnd::Redirected);
                }
                let hop = known.map_or(0, |before| before.hop + 1);
                let mut events = Vec::from_iter(redirect);
                events.extend(self.begin(id.to_owned(), *start, hop));
                return events;
            }
            RequestChange::Responded { head, .. } => return Vec::from_iter(record_response(head)),
            RequestChange::SentHeaders(headers) => {
                lock(&self.0.entry(id.to_owned()).or_default().1).sent.push(headers);
                return Vec::new();
            }
            RequestChange::ReceivedHeaders(headers) => {
                lock(&self.0.entry(id.to_owned()).or_default().1).received.push(headers);
                return Vec::new();
            }
            RequestChange::Finished(bodies) => RequestEnd::Finished(bodies),
            RequestChange::Failed(failure) => RequestEnd::Failed(failure.error),
            RequestChange::Abandoned => return Vec::new(),
        };
        if let Some(request) = known {
            let _ = request.ended.set(Instant::now());
            let _ = request.end.set(end);
        }
        Vec::new()
    }

    fn begin(&mut self, id: String, start: RequestStart, hop: usize) -> Option<NetworkEvent> {
        let RequestStart { sent, document, is_preflight, bodies, .. } = start;
        // The browser makes preflight (CORS) and favicon requests by itself. The page did not ask
        // for them, so the test is not told of them.
        if is_preflight || sent.is_favicon() || sent.url.starts_with("data:") {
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
            bodies,
            document: (sent.resource_type == "document").then_some(document),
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
        let Ok(body) = self.bodies.request_body(&self.id).await else { return false };
        let body = Some(body.into());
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
        self.document.as_deref()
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
            (None, Some(received)) if !received.has_wire_headers && of_response => {
                Ok(received.headers.clone())
            }
            (None, Some(received)) if !received.has_wire_headers => Ok(self.sent.headers.clone()),
            (None, None) if self.end.get().is_some() => Ok(self.sent.headers.clone()),
            _ => Err(Obstacle::Pending(format!(
                "the browser has not reported the headers of {}",
                self.sent.url
            ))),
        }
    }

    /// Returns the error, if the request has failed without a response.
    pub fn error(&self) -> Option<&NetworkError> {
        match self.end.get() {
            Some(RequestEnd::Failed(error)) if self.received.get().is_none() => Some(error),
            _ => None,
        }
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
        let bodies = match &end {
            Some(RequestEnd::Redirected) => return Err(lost("a redirect has none")),
            Some(RequestEnd::Finished(bodies)) => bodies,
            _ => &self.bodies,
        };
        match (bodies.response_body(&self.id).await, end) {
            (Ok(body), Some(RequestEnd::Finished(_))) => Ok(body),
            // Chromium reports no end for a body that the page does not read. So a body also
            // counts as complete when it has the length that `content-length` gives.
            (Ok(body), _) if self.declared_length() == Some(body.len()) => Ok(body),
            (_, Some(RequestEnd::Failed(error))) => Err(lost(&error.name)),
            (Err(ProtocolError::Refused(_)), Some(_)) => Err(lost(&format!(
                "the browser no longer has it, and keeps only the last {} MiB of bodies",
                RESPONSE_BODY_BYTES_KEPT >> 20
            ))),
            (Ok(_) | Err(ProtocolError::Refused(_)), _) => Err(Obstacle::Pending(format!(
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
