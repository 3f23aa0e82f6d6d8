//! The events of a context, its pages and its workers.

use std::path::PathBuf;
use std::sync::Arc;

use super::error::{ProtocolError, Reply};
use super::network::{PasswordRequest, PausedEvent, RequestChange, SocketChange};
use super::page::Page;
use super::realm::{NodeReference, Realm};

/// Receives the events of one context, in order.
pub(crate) trait Listener: Send + Sync {
    /// `page` is the id of the page in which the event happened. It is `None` for the events of
    /// shared workers and service workers, of the workers that those start, and for downloads.
    ///
    /// This must not block, because it runs on the thread that reads the browser's messages. It may
    /// send commands.
    fn on_event(&self, page: Option<&str>, event: Event);
}

pub(crate) enum Event {
    /// The first event of a page. The rules that are declared for the page during this event apply
    /// from its start, as far as the engine allows. With `lacks_scripts`, the page's blank first
    /// document has not been given Mendwright's scripts.
    PageCreated {
        page: Arc<dyn Page>,
        opener: Option<String>,
        lacks_scripts: bool,
    },
    /// The new page has been set up, and can be given to the test.
    PageReady,
    /// The page has closed or crashed, or the connection to the browser is lost. After a crash, the
    /// event comes again when the page is closed.
    PageEnded(ProtocolError),
    Frame(FrameEvent),
    RealmCreated(Arc<dyn Realm>, RealmKind),
    /// Holds the realm's id.
    RealmDestroyed(String),
    /// Mendwright's scripts in a frame have called `SIGNAL_BINDING`.
    Signal {
        frame: Option<String>,
        text: String,
    },
    /// A document has called `EXPOSED_BINDING`.
    ExposedCall {
        realm: Arc<dyn Realm>,
        payload: String,
    },
    Dialog(Dialog),
    /// The page's dialog has been answered, by the test or by a person. `text` is the answer to a
    /// prompt.
    DialogClosed {
        is_accepted: bool,
        text: String,
    },
    /// An `<input type="file">` has tried to open the system's file chooser, which stays closed.
    FileChooser {
        frame: String,
        field: NodeReference,
        takes_several: bool,
    },
    Download {
        id: String,
        change: DownloadEvent,
    },
    Request {
        id: String,
        change: RequestChange,
    },
    Socket {
        id: String,
        change: SocketChange,
    },
    RequestPaused(PausedEvent),
    PasswordRequested(PasswordRequest),
    /// The browser has refused to send a `fetch`, and reports no request for it.
    FetchRefused,
    Console(ConsoleEvent),
    /// The page has handled the rejection with this id after all.
    RejectionHandled(String),
}

/// A `frame` is a frame's id. A `document` is the id that a document has from the moment that it is
/// requested.
pub(crate) enum FrameEvent {
    Attached {
        frame: String,
        parent: String,
    },
    Removed {
        frame: String,
    },
    /// The frame's document has asked to be replaced. The navigation may never start. This event
    /// comes before the reply to any later call into that document, which `Started` may not.
    Requested {
        frame: String,
        url: String,
    },
    Started {
        frame: String,
        url: String,
        document: String,
    },
    /// The server has answered the request for a document.
    ResponseReceived {
        document: String,
        status: Option<u64>,
    },
    /// The request for a document has failed, perhaps after a part of the document has come. A back
    /// end need not send this if such a document never stops loading.
    Truncated {
        document: String,
    },
    /// A navigation has ended, and has left the old document in place.
    Cancelled {
        document: String,
    },
    /// The frame shows a new document. If that is the browser's error page, `unreachable` is the
    /// URL that could not be loaded.
    Committed {
        frame: String,
        url: String,
        document: String,
        unreachable: Option<String>,
    },
    NavigatedWithinDocument {
        frame: String,
        url: String,
    },
    /// The frame's document has fired its `DOMContentLoaded` event. A back end need report this
    /// only for the main frame.
    Parsed {
        frame: String,
    },
    /// The frame's document has fired its `load` event.
    Loaded {
        frame: String,
    },
    /// The frame is loading neither its document nor a new one.
    StoppedLoading {
        frame: String,
    },
}

/// A `String` is the id of the frame that shows the realm's document.
pub(crate) enum RealmKind {
    /// The realm of the page's own scripts.
    Page(String),
    /// The realm of Mendwright's scripts.
    Isolated(String),
    /// The realm of a worker, whose script has this URL.
    Worker { url: String },
}

/// A JavaScript dialog. The page is blocked until the dialog is answered.
pub(crate) struct Dialog {
    /// `alert`, `confirm`, `prompt` or `beforeunload`.
    pub kind: String,
    pub message: String,
    pub default_value: String,
    /// Takes whether to accept the dialog, and the text for a prompt.
    pub answer: Box<dyn Fn(bool, String) -> Reply<()> + Send + Sync>,
}

pub(crate) enum DownloadEvent {
    /// `path` is where the complete file will be. It is `None` for a remote browser.
    Began {
        frame: String,
        url: String,
        suggested_name: String,
        path: Option<PathBuf>,
    },
    Ended {
        has_succeeded: bool,
    },
}

/// A message in the console.
pub(crate) struct ConsoleEvent {
    pub source: ConsoleSource,
    /// `error`, `warning`, `log`, `info`, `debug` or the name of another method of `console`.
    pub level: String,
    /// The message. For an exception, it has no stack and no prefix such as "Uncaught".
    pub text: String,
    /// Identifies the thread that has logged the message: a worker, or a group of frames.
    pub thread: String,
    pub frame: Option<String>,
    /// Where the message was logged or the exception was thrown, innermost first.
    pub stack: Vec<StackFrame>,
    /// Whether the browser reports the same message a second time, as one of its own.
    pub is_repeated_by_browser: bool,
}

pub(crate) enum ConsoleSource {
    /// A script has called a method of `console`.
    Script,
    /// The browser has logged something itself, such as a blocked script or a failed request.
    Browser,
    Exception,
    /// An unhandled rejection. `Event::RejectionHandled` may follow with the same id.
    Rejection {
        id: String,
    },
}

/// A place in a script. The line and the column are counted from 1.
pub(crate) struct StackFrame {
    pub url: String,
    pub line: u64,
    pub column: u64,
}

impl StackFrame {
    /// Reads a frame of a stack trace, which both protocols describe in the same way.
    pub(in crate::protocol) fn read(frame: &serde_json::Value) -> Self {
        let number = |name: &str| frame[name].as_u64().unwrap_or_default() + 1;
        let url = frame["url"].as_str().unwrap_or_default().to_owned();
        Self { url, line: number("lineNumber"), column: number("columnNumber") }
    }
}
