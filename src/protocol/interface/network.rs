//! Requests and responses, as the browser reports them and as it lets them be changed.

use std::sync::Arc;

use super::error::Reply;
use super::realm::Realm;
use super::request_body::RequestBody;

/// How many bytes of response bodies the browser is asked to keep. Chromium keeps that many for
/// each page, frame and worker, and Firefox that many in all.
pub(crate) const RESPONSE_BODY_BYTES_KEPT: usize = 64 << 20;

/// A longer body is left out of `RequestChange::Began`, and has to be asked for.
pub(crate) const REQUEST_BODY_BYTES_REPORTED: usize = 8 << 20;

/// HTTP headers as names and values. The names are in lower case, and a name may occur more than
/// once.
pub(crate) type Headers = Vec<(String, String)>;

/// What a request sends.
#[derive(Clone)]
pub(crate) struct RequestData {
    pub method: String,
    /// The URL without its fragment.
    pub url: String,
    pub headers: Headers,
    pub body: Option<RequestBody>,
    /// Whether the request has a body, such as a file, that is missing from `body` in whole or in
    /// part.
    pub lacks_body: bool,
    /// What the request is for, as Playwright names it: `document`, `script`, `fetch` and so on.
    pub resource_type: String,
}

impl RequestData {
    /// Returns whether the method is one that may change something on the server.
    pub fn changes_state(&self) -> bool {
        !matches!(self.method.as_str(), "GET" | "HEAD" | "OPTIONS")
    }

    /// Returns whether the request comes from `navigator.sendBeacon` or a link's `ping`.
    pub fn is_beacon(&self) -> bool {
        self.resource_type == "ping"
    }

    /// Returns whether the browser has requested a favicon by itself, as it does whether or not the
    /// page has one.
    pub fn is_favicon(&self) -> bool {
        self.resource_type == "other" && self.url.ends_with("/favicon.ico")
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    /// Returns the body if this request is a changed copy of `original` with a new body.
    pub fn body_unless_same_as(&self, original: &Self) -> Option<&[u8]> {
        let body = self.body.as_ref()?;
        original.body.as_ref().is_none_or(|original| !original.is_same_as(body)).then(|| &**body)
    }
}

/// The status and the headers of a response.
#[derive(Clone)]
pub(crate) struct ResponseHead {
    pub status: u16,
    pub status_text: String,
    /// Whether `RequestChange::SentHeaders` and `ReceivedHeaders` are reported for this response.
    /// They are not if it came from a cache, a service worker or a mock, nor in an engine whose
    /// other events have all the headers already.
    pub has_wire_headers: bool,
    pub headers: Headers,
}

/// Something that has happened to a request. All the hops of a redirect share the request's id.
pub(crate) enum RequestChange {
    Began(Box<RequestStart>),
    Responded {
        head: ResponseHead,
        mime_type: String,
    },
    /// The headers that really went over the network, cookies included. There is one such event for
    /// each hop, which may come before or after the hop's other events.
    SentHeaders(Headers),
    /// Like `SentHeaders`, for the response.
    ReceivedHeaders(Headers),
    /// The page has been given this many more bytes of the response's body. A back end need report
    /// this only if it can change the URL of a paused request.
    BodyReceived(usize),
    /// The whole response has arrived, and this store has its body.
    Finished(Arc<dyn BodyStore>),
    Failed(RequestFailure),
    /// The frame or the worker that sent the request has gone, and no end will be reported.
    Abandoned,
}

pub(crate) struct RequestStart {
    pub sent: RequestData,
    /// The URL's fragment with its `#`, or an empty text.
    pub fragment: String,
    pub frame: String,
    /// The id of the document that has sent the request, or that the request loads. Empty for a
    /// request that is known to be a worker's.
    pub document: String,
    /// Whether this is a CORS preflight, which the browser sends by itself.
    pub is_preflight: bool,
    /// The response to the previous hop, if this hop follows a redirect.
    pub redirect: Option<ResponseHead>,
    pub bodies: Arc<dyn BodyStore>,
}

pub(crate) struct RequestFailure {
    pub error: NetworkError,
    /// Whether the page or the browser has given the request up.
    pub is_cancelled: bool,
    pub resource_type: String,
}

/// Why a request got no response, or only part of one.
#[derive(Clone)]
pub(crate) struct NetworkError {
    pub kind: NetworkErrorKind,
    /// The engine's own name for the error, such as `net::ERR_CONNECTION_REFUSED`.
    pub name: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum NetworkErrorKind {
    /// Nothing is listening at the address.
    Refused,
    /// The server has closed the connection without a complete answer.
    Dropped,
    /// The server has given up this one request on an HTTP/2 connection that stays open.
    StreamReset,
    /// This machine has lost the connection, for example because its network has changed.
    Interrupted,
    /// The load was stopped, or its response has no content to show.
    Aborted,
    Offline,
    /// A proxy could not be reached. That is also how a host outside `allowed_hosts` fails.
    Proxy,
    Other,
}

/// The error that an aborted request fails with. [`Request::failure`](crate::Request::failure)
/// reports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AbortReason {
    /// A failure of no particular kind.
    Failed,
    /// The user has stopped the request. A navigation then shows no error page.
    Aborted,
    /// Access to a resource other than the network was denied.
    AccessDenied,
    /// There is no route to the address.
    AddressUnreachable,
    /// The browser, or an extension such as an ad blocker, has blocked the request.
    BlockedByClient,
    /// A header of the response, such as `X-Frame-Options`, has blocked it.
    BlockedByResponse,
    /// The connection was given up, since sent data was not acknowledged.
    ConnectionAborted,
    /// The server has closed the connection.
    ConnectionClosed,
    /// The attempt to connect has failed.
    ConnectionFailed,
    /// Nothing is listening at the address.
    ConnectionRefused,
    /// The server has reset the connection.
    ConnectionReset,
    /// The machine is offline.
    InternetDisconnected,
    /// The host's name could not be looked up.
    NameNotResolved,
    /// The server has not answered in time.
    TimedOut,
}

/// A message on a WebSocket. A `&str`, a `String` and a `Vec<u8>` convert to one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WebSocketMessage {
    /// A text message.
    Text(String),
    /// A binary message.
    Binary(Vec<u8>),
}

impl WebSocketMessage {
    /// Returns the text, or `None` for a binary message.
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// Returns the bytes of a binary message, or those of a text in UTF-8.
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Binary(bytes) => bytes,
        }
    }
}

impl From<&str> for WebSocketMessage {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for WebSocketMessage {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<Vec<u8>> for WebSocketMessage {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Binary(bytes)
    }
}

/// Something that has happened to a WebSocket.
pub(crate) enum SocketChange {
    Opened { url: String },
    Message { is_sent: bool, message: WebSocketMessage },
    Failed(String),
    Closed,
}

/// Where the browser keeps the bodies of requests and responses, by the id of the request. A body
/// that the browser does not have gives `ProtocolError::Refused`.
pub(crate) trait BodyStore: Send + Sync {
    fn request_body(&self, id: &str) -> Reply<Vec<u8>>;

    /// Before the request has finished, this may give only the start of the body.
    fn response_body(&self, id: &str) -> Reply<Vec<u8>>;
}

/// A request that the browser has paused because of the interception rule.
pub(crate) struct PausedEvent {
    /// The id under which the request's other events are reported.
    pub request_id: String,
    pub sent: RequestData,
    /// The URL's fragment with its `#`, or an empty text.
    pub fragment: String,
    pub frame: String,
    pub paused: Box<dyn Paused>,
}

/// The ways in which a paused request can go on. `changed` is the request as it should go out. If
/// the page has given the request up, a reply is `ProtocolError::Detached`.
pub(crate) trait Paused: Send + Sync {
    /// Sends the request to the network or, after `fetch`, lets the response go on to the page.
    fn resume(&self, changed: &RequestData) -> Reply<()>;

    /// Sends the request to the network, and pauses it again when its response begins. The inner
    /// error is the engine's reason why there is no response.
    fn fetch(&self, changed: &RequestData) -> Reply<Result<ResponseHead, String>>;

    /// Reads the body of the response that `fetch` has given.
    fn fetched_body(&self) -> Reply<Vec<u8>>;

    /// Answers the request in the server's place.
    fn fulfill(&self, status: u16, phrase: &str, headers: &Headers, body: &[u8]) -> Reply<()>;

    /// Lets a document at this request's URL reach this machine, though `fulfill` gives the
    /// document no IP address by which the browser could tell that it is local itself.
    fn allow_local_network(&self) -> Reply<()>;

    /// Fails the request. With `AbortReason::Aborted`, it ends as if the page had given it up.
    fn fail(&self, reason: AbortReason) -> Reply<()>;

    /// Returns a realm from which a request like this one can be sent, for a request that has no
    /// frame.
    fn fallback_realm(&self) -> Option<Arc<dyn Realm>>;
}

/// A server has asked for a password. The request waits until `answer` is called.
pub(crate) struct PasswordRequest {
    /// The same each time the server asks for the same request.
    pub request_id: String,
    /// A URL of the server that asks. `None` if a proxy asks.
    pub url: Option<String>,
    /// Takes the user name and the password, or `None` to give up.
    pub answer: PasswordAnswer,
}

type PasswordAnswer = Box<dyn FnOnce(Option<(String, String)>) + Send>;
