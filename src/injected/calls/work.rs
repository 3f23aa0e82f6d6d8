//! The facts about one piece of pending work: something that a page has started and not finished,
//! such as a request or a timer.
//!
//! The page scripts report work in this form, and the driver (the Rust code that controls the
//! browser) adds the work that the browser reports. The code in `step/waiting` decides how long a
//! step, such as a click or an assertion, waits for each piece. An input is a click, a key press or
//! the like that the test has sent. A loop is a timer or a request that the page repeats, and each
//! repetition is a round.
//!
//! The page scripts are Mendwright's own JavaScript, which runs in every document.

use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize};

/// Something that a page has started and that has not ended.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Work {
    /// An id that stays the same from one report to the next, and for all rounds of one loop.
    pub id: String,
    pub kind: WorkKind,
    #[serde(default)]
    pub cause: Cause,
    /// A description for messages, such as `GET http://localhost/api`.
    pub what: String,
    /// The URL that the setting `settle.ignore` is matched against.
    pub url: Option<String>,
    /// How long the work is known to take: a request's age, a timer's length, or the time from a
    /// loop's start to its next round.
    #[serde(default, deserialize_with = "from_milliseconds")]
    pub duration: Duration,
    /// The time until the timer fires, if the work is a timer or is waiting for a timer.
    #[serde(default, deserialize_with = "from_milliseconds")]
    pub pause: Duration,
    /// A text that is the same for similar work in other documents and tests, so that work which
    /// never ends can be recognised again. Work that must always be waited for has no signature.
    pub signature: Option<String>,
    /// The app whose document has the work. The scripts fill this in only for work that has a
    /// signature.
    #[serde(default)]
    pub app: AppIdentity,
    /// Whether the socket or other channel at `url` has answered earlier messages. If so, a test
    /// may depend on its answers.
    #[serde(default)]
    pub is_on_answering_channel: bool,
    /// For a result that a server may push later: the URLs of the channels that it could come on.
    /// The work is dropped if `settle.ignore` lists all of them.
    pub channel_urls: Option<Vec<String>>,
    /// For a message to a worker: the time of sending, in milliseconds since 1970 by the browser's
    /// clock.
    pub sent_at: Option<f64>,
}

/// Identifies an app, for test runs that cover several apps.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct AppIdentity {
    origin: String,
    /// A digest of the document's title.
    title: String,
}

impl AppIdentity {
    /// Returns true if the origins or the titles are equal. The title counts because tests that
    /// each start a server have the same app on different ports.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.origin == other.origin || self.title == other.title
    }
}

/// What started a piece of work, directly or through other work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Cause {
    /// The test's most recent click, key press or other input.
    LastInput,
    /// An input before the most recent input.
    EarlierInput,
    /// The page itself, without any input.
    #[default]
    Page,
}

/// What sort of thing a piece of work is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum WorkKind {
    /// A navigation of the main frame.
    Navigation,
    /// A script or a style sheet that is loading, or a document that is being parsed.
    Code,
    /// A script from the page's own origin that is loading before any input. The page's controls
    /// may not work until it has run.
    StartupScript,
    /// A script that has arrived and has not run yet.
    ScriptStart,
    /// A `fetch` or an XHR until its answer is read, or a navigation of a subframe.
    Request,
    /// An image, a font, or a request of a worker.
    Resource,
    /// Something that the browser does for the page, such as reading a file or IndexedDB.
    Task,
    /// A call from the page to a function that the test has exposed with `expose_function`.
    ExposedCall,
    /// A long-running script that keeps its frame from answering the driver's calls.
    HungScript,
    /// A one-off timer or frame callback, or an animation that will end.
    Timer,
    /// A timer that was set as a toast (a passing notification) appeared, and so probably removes
    /// the toast.
    Toast,
    /// A `setInterval` timer that the page set without any input, and that has not fired yet.
    FirstTick,
    /// A loop of timers or requests that an input started, or that is adding elements to the page.
    Loop,
    /// A loop that the page started without any input, and that makes requests.
    Poll,
    /// A loop that the page started without any input, and that makes no requests.
    Clock,
    /// The pause before a failed request is sent again.
    Retry,
    /// A message that has no answer yet, or a channel on which nothing has come yet.
    Message,
    /// A `BroadcastChannel` message that has no answer, and may need none.
    Broadcast,
    /// A message whose answer so far may be only an acknowledgement or progress.
    PartialAnswer,
    /// Further messages that may still come after a server has sent an answer that looks complete.
    /// The work's `duration` is the time since that answer.
    Answered,
    /// Changes that may still follow a recent event whose effects Mendwright cannot trace. The
    /// event is a server's first message on a socket, the latest part of an answer that comes in
    /// parts, or an input to another page. It can also be an input to this page, if a `Clock` loop
    /// that runs at least every 250 ms has had no round since: its next round may handle what the
    /// input has queued.
    RecentActivity,
    /// A worker that has just started or has replied to a message, and may still be working.
    WorkerJob,
    /// A response body that is being read, or a socket or an event stream that an input opened.
    Stream,
    /// A socket or an event stream that the page opened without any input, and on which a message
    /// has come.
    Feed,
    /// The wait for a Web Lock.
    Lock,
    /// One stage of a service worker's registration.
    ServiceWorker,
    /// WebAssembly that is being fetched or compiled.
    Wasm,
    /// A request that the page makes by itself while WebAssembly loads, and that seems to download
    /// a file: it is a GET whose path ends in an extension such as `.dat` (but not `.php` or the
    /// like), or the page is already reading the response's body.
    StartupFile,
    /// Any other request that the page makes by itself while WebAssembly loads, just after the
    /// WebAssembly has started, or as a result of an earlier `StartupFile` or `StartupRequest`.
    StartupRequest,
    /// A scroll that is under way.
    Scroll,
    /// A change to the page that the next animation frame completes.
    Render,
    /// A change that the next animation frame only draws, as no script in the page reacts to
    /// animation frames.
    Paint,
    /// An element that shows that the page is busy, such as a spinner, when a change can be
    /// expected: the element appeared after an input, a request has failed and may be retried, or a
    /// socket or a stream is open on which a server could send more.
    BusyIndicator,
    /// An element like a `BusyIndicator` when no change can be expected, or a spinner below the
    /// viewport. The element may stay for good.
    DecorativeIndicator,
}

impl WorkKind {
    /// Returns true for work that ends with the next animation frame, and that any page has at
    /// times.
    pub fn ends_with_next_frame(self) -> bool {
        matches!(self, Self::Render | Self::Paint)
    }

    /// Returns true for work that is waiting for the network.
    pub fn is_loading(self) -> bool {
        matches!(self, Self::Navigation | Self::Code | Self::Request | Self::Resource)
            || self.is_startup()
    }

    /// Returns true for work that an app needs in order to start.
    pub fn is_startup(self) -> bool {
        matches!(self, Self::Wasm | Self::StartupScript | Self::StartupFile | Self::StartupRequest)
    }
}

impl Work {
    /// Returns work that has just begun, and that no input has caused.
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
            app: AppIdentity::default(),
            is_on_answering_channel: false,
            channel_urls: None,
            sent_at: None,
        }
    }
}

impl Cause {
    /// Returns the cause of work that began after the input with the number `input`. The number 0
    /// stands for no input, and `last_input` is the number of the most recent input.
    pub fn of_input(input: u64, last_input: u64) -> Self {
        match input {
            0 => Self::Page,
            _ if input == last_input => Self::LastInput,
            _ => Self::EarlierInput,
        }
    }
}

/// Reads a duration in milliseconds. JSON has no infinity, so an infinite timer arrives as `null`.
fn from_milliseconds<'de, D: Deserializer<'de>>(given: D) -> Result<Duration, D::Error> {
    let milliseconds = Option::<f64>::deserialize(given)?.unwrap_or(f64::INFINITY);
    Ok(Duration::try_from_secs_f64(milliseconds.max(0.0) / 1000.0).unwrap_or(Duration::MAX))
}
