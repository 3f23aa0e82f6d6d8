//! The history of a context, and the kinds of entry that it has besides requests.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use super::bounded_list::BoundedList;
use crate::driver::network::exchange::NetworkRequest;
use crate::driver::page::dialogs::BrowserDialog;
use crate::protocol::{Realm, WebSocketMessage};

#[derive(Default)]
pub(crate) struct History {
    pub requests: BoundedList<NetworkRequest>,
    /// A description of each time that a document has unloaded without the browser reporting what
    /// it sent meanwhile, such as "a page has closed".
    pub hidden_unloads: BoundedList<String>,
    /// The requests that the test has sent itself, with its HTTP client.
    pub own_requests: BoundedList<NetworkRequest>,
    /// The requests that the page's scripts have sent because of the test's input, each as its
    /// time, and its method and URL with a space between them.
    pub caused_requests: BoundedList<(Instant, String)>,
    pub dialogs: BoundedList<BrowserDialog>,
    pub messages: BoundedList<LoggedMessage>,
    pub errors: BoundedList<LoggedError>,
    pub sockets: BoundedList<WatchedSocket>,
    /// The workers that have not ended, oldest first.
    pub workers: Vec<Arc<RunningWorker>>,
}

impl History {
    /// Returns the latest hop of the request that has this id in the browser.
    pub fn request_with_id(&self, id: &str) -> Option<Arc<NetworkRequest>> {
        self.requests.kept(None).rfind(|request| request.id == id).cloned()
    }
}

/// A message in the console, other than an uncaught error.
pub(crate) struct LoggedMessage {
    pub page_id: Option<String>,
    pub level: String,
    pub text: String,
    /// Where the message was logged, as `URL:LINE:COLUMN`.
    pub location: Option<String>,
}

/// An uncaught exception, an unhandled rejection or a panic in WebAssembly, whoever's code it came
/// from.
pub(crate) struct LoggedError {
    pub page_id: Option<String>,
    pub text: String,
    /// Where the error was thrown, innermost first, each place as `URL:LINE:COLUMN`.
    pub stack: Vec<String>,
    /// For a rejection, the id by which the browser may take it back.
    pub rejection_id: Option<String>,
}

/// A WebSocket that a page or a worker has opened.
pub(crate) struct WatchedSocket {
    pub id: String,
    pub url: String,
    pub frames: Mutex<BoundedList<SocketFrame>>,
    pub error: OnceLock<String>,
    pub is_closed: AtomicBool,
}

pub(crate) struct SocketFrame {
    /// The number of messages on the socket before this one.
    pub number: u64,
    /// True if the page has sent the message, and false if it has received the message.
    pub is_sent: bool,
    pub message: WebSocketMessage,
}

pub(crate) struct RunningWorker {
    /// `None` for a shared worker or a service worker.
    pub page_id: Option<String>,
    pub url: String,
    pub(in crate::driver) realm: Arc<dyn Realm>,
    pub(in crate::driver) is_closed: AtomicBool,
}

impl RunningWorker {
    pub fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::SeqCst)
    }
}
