//! Requests and their responses with headers and bodies, as a test gets them from
//! `wait_for_request` and `wait_for_response`.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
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
    /// The browser's id, which all the hops of a redirect share.
    pub id: String,
    /// The id of the frame that has sent the request. Empty for a worker's request.
    pub frame: String,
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
    /// The request whose redirect has led to this one.
    pub redirected_from: Option<Arc<Self>>,
    pub redirected_to: OnceLock<Weak<Self>>,
    pub began: Instant,
    pub responded: OnceLock<Instant>,
    pub ended: OnceLock<Instant>,
    pub received: OnceLock<ResponseHead>,
    /// How many bytes of the response's body the page has been given.
    pub received_bytes: AtomicUsize,
    /// Whether the response's body has been read for the DOM snapshots of the trace.
    pub(in crate::driver) is_read_for_trace: AtomicBool,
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

/// A new request, the arrival of a response, or the end of a request.
pub(in crate::driver) enum NetworkEvent {
    Request(Arc<NetworkRequest>),
    Response(Arc<NetworkRequest>),
    End(Arc<NetworkRequest>),
}

/// Finds the latest hop of each request by the browser's request id, which all the hops of a
/// redirect share, so that later events can fill in the response and the end.
#[derive(Default)]
pub(in crate::driver) struct RequestIndex(
    HashMap<String, (Weak<NetworkRequest>, Arc<Mutex<WireHeaders>>)>,
);

impl RequestIndex {
    /// Applies a change of the request with this id, and returns what has happened to the
    /// request through that change.
    pub fn apply_change(&mut self, id: &str, change: RequestChange) -> Vec<NetworkEvent> {
        let known = self.0.get(id).and_then(|(request, _)| request.upgrade());
        let record_response = |head: ResponseHead| {
            let request = known.clone()?;
            request.received.set(head).ok()?;
            let _ = request.responded.set(Instant::now());
            Some(NetworkEvent::Response(request))
        };
        let record_end = |end: RequestEnd| {
            let request = known.clone()?;
            let _ = request.ended.set(Instant::now());
            request.end.set(end).ok()?;
            Some(NetworkEvent::End(request))
        };
        let end = match change {
            RequestChange::Began(mut start) => {
                let redirect = start.redirect.take().and_then(record_response);
                let end = redirect.as_ref().and_then(|_| record_end(RequestEnd::Redirected));
                let mut events = Vec::from_iter(redirect.into_iter().chain(end));
                events.extend(self.begin(id.to_owned(), *start, known));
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
            RequestChange::Abandoned | RequestChange::BodyReceived(_) => return Vec::new(),
        };
        Vec::from_iter(record_end(end))
    }

    pub fn add_received_bytes(&self, id: &str, bytes: usize) {
        if let Some(request) = self.0.get(id).and_then(|(request, _)| request.upgrade()) {
            request.received_bytes.fetch_add(bytes, Ordering::Relaxed);
        }
    }

    /// `previous` is the last request with the same id. That request was redirected, or is being
    /// sent again with a password.
    fn begin(
        &mut self,
        id: String,
        start: RequestStart,
        previous: Option<Arc<NetworkRequest>>,
    ) -> Option<NetworkEvent> {
        let RequestStart { sent, frame, document, is_preflight, bodies, .. } = start;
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
            frame,
            bodies,
            document: (sent.resource_type == "document").then_some(document),
            sent: Arc::new(sent),
            with_body,
            on_wire: Arc::clone(on_wire),
            hop: previous.as_ref().map_or(0, |previous| previous.hop + 1),
            redirected_from: previous
                .filter(|it| it.status().is_some_and(|status| status / 100 == 3)),
            redirected_to: OnceLock::new(),
            began: Instant::now(),
            responded: OnceLock::new(),
            received_bytes: AtomicUsize::new(0),
            ended: OnceLock::new(),
            received: OnceLock::new(),
            is_read_for_trace: AtomicBool::new(false),
            end: OnceLock::new(),
        });
        *latest = Arc::downgrade(&request);
        if let Some(previous) = &request.redirected_from {
            let _ = previous.redirected_to.set(Arc::downgrade(&request));
        }
        Some(NetworkEvent::Request(request))
    }
}

impl NetworkRequest {
    /// Asks the browser for a request body that is not kept here, such as a `Blob` or a large body.
    /// Returns true if the browser has supplied the body.
    pub async fn fetch_request_body(&self) -> bool {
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

    pub fn status(&self) -> Option<u16> {
        self.received.get().map(|received| received.status)
    }

    /// Whether the response is of a kind that has no body.
    fn is_without_body(&self) -> bool {
        self.status()
            .is_some_and(|status| matches!(status, 204 | 205) || self.sent.method == "HEAD")
    }

    /// Describes the request in one line, such as `GET https://example.test/api (200)`.
    pub fn summary(&self) -> String {
        let status = self.status().map(|status| format!(" ({status})")).unwrap_or_default();
        format!("{} {}{status}", self.sent.method, self.sent.url)
    }

    pub fn has_ended(&self) -> bool {
        self.end.get().is_some()
    }

    /// Returns the error, if the request has failed before or during its response. Chromium reports
    /// a response that has no body as cancelled, which does not count.
    pub fn failure(&self) -> Option<&NetworkError> {
        match self.end.get() {
            Some(RequestEnd::Failed(error)) if !self.is_without_body() => Some(error),
            _ => None,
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
        if self.is_without_body() {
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
