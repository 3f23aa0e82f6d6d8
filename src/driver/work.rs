//! The facts about one piece of pending work. How long a step waits for it is decided in
//! `ladder/waiting/policy.rs`.

use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize};

/// Something that a page has started and that has not ended.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Work {
    /// The same from one look at the page to the next, and for all rounds of one loop.
    pub id: String,
    pub kind: WorkKind,
    #[serde(default)]
    pub cause: Cause,
    /// Words for messages, such as `GET http://localhost/api`.
    pub what: String,
    /// What `settle.ignore` is matched against.
    pub url: Option<String>,
    /// How long the work is known to take: a request's age, a timer's length, or the time from a
    /// loop's start to its next round.
    #[serde(default, deserialize_with = "from_milliseconds")]
    pub duration: Duration,
    /// The time until the timer fires, if the work is one or is waiting for one.
    #[serde(default, deserialize_with = "from_milliseconds")]
    pub pause: Duration,
    /// The same for like work in other documents and tests. Work that must always be waited for
    /// afresh has none.
    pub signature: Option<String>,
    /// The app whose document has the work. It is known only for work that has a signature.
    #[serde(default)]
    pub app: App,
    /// The channel at `url` has answered other messages, so a test may depend on it.
    #[serde(default)]
    pub is_on_answering_channel: bool,
    /// For a result that may be pushed: the channels, of which one must not be in `settle.ignore`.
    pub(super) channel_urls: Option<Vec<String>>,
    /// For a message to a worker: when it was sent, in the browser's milliseconds since 1970.
    pub(super) sent_at: Option<f64>,
}

/// What tells one app from another, where a run tests several.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct App {
    origin: String,
    /// A digest of the document's title.
    title: String,
}

impl App {
    /// Tests that each start a server have the same app on different ports.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.origin == other.origin || self.title == other.title
    }
}

/// Who started a piece of work, directly or through other work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Cause {
    LastInput,
    EarlierInput,
    /// The page itself.
    #[default]
    Page,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum WorkKind {
    /// A navigation of the main frame.
    Navigation,
    /// A script or a style sheet that is loading, or a document that is being parsed.
    Code,
    /// A script that has arrived and has not run yet.
    ScriptStart,
    /// A `fetch` or an XHR until its answer is read, or a navigation of a subframe.
    Request,
    /// An image, a font, or a request of a worker.
    Resource,
    /// Something that the browser does for the page, such as reading a file or IndexedDB.
    Task,
    /// A call to an exposed function.
    ExposedCall,
    /// A script that keeps its frame from answering us.
    HungScript,
    /// A one-off timer or frame callback, or an animation that will end.
    Timer,
    /// A timer that was set as a toast appeared, and so probably takes it away.
    Toast,
    /// An interval of the page's own that has not fired yet.
    FirstTick,
    /// A loop of timers or requests that an input started, or that is adding elements to the page.
    Loop,
    /// A loop of the page's own that makes requests.
    Poll,
    /// A loop of the page's own that makes no requests.
    Clock,
    /// The pause before a failed request is sent again.
    Retry,
    /// A message that has no answer yet, or a channel on which nothing has come yet.
    Message,
    /// A broadcast that has no answer, and may need none.
    Broadcast,
    /// A message whose answer so far may be only an acknowledgement or progress.
    PartialAnswer,
    /// The time since a server's answer that looks complete. More of it may still come.
    Answered,
    /// The time since something that may have effects which cannot be traced: a server's greeting, the
    /// end of a long answer, input to another page, or input that a quick loop has not seen yet.
    RecentActivity,
    /// A worker that has just started or has sent a message, and may still be working.
    WorkerJob,
    /// A response body that is being read, or a socket or an event stream that an input opened.
    Stream,
    /// A socket or an event stream of the page's own, on which something has come.
    Feed,
    /// The wait for a Web Lock.
    Lock,
    /// One stage of a service worker's registration.
    ServiceWorker,
    /// WebAssembly that is being fetched or compiled.
    Wasm,
    /// A file that is being fetched beside WebAssembly.
    StartupFile,
    /// Any other request beside WebAssembly, or one just after it has started.
    StartupRequest,
    /// Scrolling.
    Scroll,
    /// A change that the next frame completes.
    Render,
    /// A change that the next frame only shows, as nothing in the page reacts to frames.
    Paint,
    /// An element that says that the page is busy, on a page that has reason to be.
    BusyIndicator,
    /// The same on a page with no such reason, where the element may be there for good.
    DecorativeIndicator,
}

impl WorkKind {
    /// Whether any page has it between two frames.
    pub fn is_fleeting(self) -> bool {
        matches!(self, Self::Render | Self::Paint)
    }

    /// Whether something is on its way over the network.
    pub fn is_loading(self) -> bool {
        matches!(self, Self::Navigation | Self::Code | Self::Request | Self::Resource)
            || self.is_startup()
    }

    /// Whether a WebAssembly app needs it in order to start.
    pub fn is_startup(self) -> bool {
        matches!(self, Self::Wasm | Self::StartupFile | Self::StartupRequest)
    }
}

impl Work {
    /// Work of the page's own that has just begun.
    pub fn new(id: impl Into<String>, kind: WorkKind, what: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            kind,
            cause: Cause::Page,
            what: what.into(),
            url: None,
            duration: Duration::ZERO,
            pause: Duration::ZERO,
            signature: None,
            app: App::default(),
            is_on_answering_channel: false,
            channel_urls: None,
            sent_at: None,
        }
    }
}

impl Cause {
    /// The cause of what began after input number `input`, where 0 stands for no input.
    pub(super) fn of_input(input: u64, last_input: u64) -> Self {
        match input {
            0 => Self::Page,
            _ if input == last_input => Self::LastInput,
            _ => Self::EarlierInput,
        }
    }
}

/// JSON has no infinity, so a timer of that length arrives as `null`.
fn from_milliseconds<'de, D: Deserializer<'de>>(given: D) -> Result<Duration, D::Error> {
    let milliseconds = Option::<f64>::deserialize(given)?.unwrap_or(f64::INFINITY);
    Ok(Duration::try_from_secs_f64(milliseconds.max(0.0) / 1000.0).unwrap_or(Duration::MAX))
}
