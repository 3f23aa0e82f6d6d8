//! Makes one attempt at anything in a browser: a click, a read, a navigation, a screenshot.
//!
//! Nothing here waits and tries again. Whatever is in the way comes back as an [`Obstacle`], and
//! the step loop (the code in `step` that repeats attempts until a test's step succeeds or runs out
//! of time) decides what follows.
//!
//! The module has three levels, and each level uses only those before it:
//!
//! 1. Small parts that each own one piece of state, such as a page's frames or a context's event
//!    log.
//! 2. [`BrowserPage`] and [`BrowserContext`], which hold the parts, and [`Scope`], which is either.
//! 3. Operations, which are mostly functions that take a page or a context, such as
//!    [`element::fill`].
//!
//! The submodule `events` passes the browser's events to the parts, and may use all three levels.

#[cfg(feature = "command")]
pub(crate) mod agent;
mod changes;
mod configure;
pub(crate) mod context;
pub(crate) mod element;
mod events;
mod history;
#[cfg(feature = "request")]
pub(crate) mod http;
pub(crate) mod input;
pub(crate) mod inspector;
pub(crate) mod mocks;
pub(crate) mod network;
mod obstacle;
mod owner;
pub(crate) mod page;
mod page_and_context;
mod rules;
mod scope;
pub(crate) mod screenshot;
pub(crate) mod snapshot;
mod sorted_strings;
pub(crate) mod video;

pub(crate) use configure::{
    set_color_scheme, set_media_type, set_reduced_motion, set_viewport, throttle_cpu,
};
pub(crate) use context::clock_setting::ClockMove;
pub(crate) use context::downloads::BrowserDownload;
pub(crate) use context::event_log::LogPosition;
pub(crate) use context::waits::{ActionSpan, OpenWait};
pub(crate) use element::capture::{CaptureExtent, DocumentCapture};
pub(crate) use element::files::Upload;
pub(crate) use element::pointer::{FingerMove, Gesture};
pub(crate) use element::target::{OperationOptions, Target};
pub(crate) use history::entries::{LoggedError, LoggedMessage, RunningWorker, WatchedSocket};
pub(crate) use input::keys::Chord;
pub(crate) use input::raw::RawInput;
pub(crate) use input::sent_marker::InputSentMarker;
pub(crate) use input::tracker::{InputEffects, InputOutcome};
pub(crate) use network::credentials::AppOrigins;
pub(crate) use network::exchange::NetworkRequest;
pub(crate) use network::hold::OutgoingHold;
pub(crate) use network::paused::{PausedRequest, RouteRule};
pub(crate) use network::requests::RequestSummary;
pub(crate) use network::url_matcher::{UrlMatcher, UrlPredicate};
pub(crate) use obstacle::{Attempt, Obstacle};
pub(crate) use page::dialogs::{BrowserDialog, FileChooserField};
pub(crate) use page::evaluate::{EvaluateError, Script, ScriptPlace, ScriptResult};
pub(crate) use page::exposed::ExposedCall;
pub(crate) use page::navigate::PendingLoad;
pub(crate) use page::pending_work::WorkQuery;
pub use page::wait_until::WaitUntil;
pub(crate) use page_and_context::{BrowserContext, BrowserPage, ContextEvent};
pub(crate) use scope::Scope;
pub(crate) use screenshot::highlight::Highlight;
pub(crate) use screenshot::privacy::MaskedScreenshot;
pub(crate) use screenshot::stable::ScreenshotOptions;
pub(crate) use snapshot::SnapshotMarks;

pub(crate) use crate::injected::calls::fields::OptionChoice;
pub(crate) use crate::injected::calls::outline::OutlineLine;
pub(crate) use crate::injected::calls::read::Visibility;
pub(crate) use crate::injected::calls::settle::PendingWork;
pub(crate) use crate::injected::calls::tools::inspector::{
    Arrival, InspectorMessage, InspectorMode, OfferedAssertion, ReportedAction, TypedText,
};
pub(crate) use crate::injected::calls::tools::snapshot::CandidateNodes;
pub(crate) use crate::injected::calls::{AppIdentity, CaptureSlot, Cause, Work, WorkKind};
pub use crate::protocol::{AbortReason, MouseButton, NetworkThrottle, WebSocketMessage};
pub(crate) use crate::protocol::{
    Headers, PdfLayout, Reported, RequestBody, RequestData, ResponseHead, ViewportPoint,
};
