//! The types that a test holds, such as [`Page`], [`Locator`] and [`Expect`].
//!
//! Their actions and assertions only build steps. A step is a call that runs when the test awaits
//! it, such as a click. All waiting, retrying and healing (finding an element whose locator no
//! longer matches) is left to `crate::step`, and `crate::assertions` decides whether an assertion
//! holds.

#[cfg(feature = "benchmark-hooks")]
#[path = "../../benches/hooks.rs"]
pub mod benchmark_hooks;
mod context;
mod evaluate;
mod events;
mod expect;
mod handlers;
mod locator;
mod network;
mod page;
mod regex;
mod screenshot;
mod snapshot;
mod step;
mod text;

pub use context::Context;
pub(crate) use context::browser::bad_setting;
pub use context::browser::{Browser, Launch};
pub use context::clock::{Clock, Time};
pub use context::cookie::{Cookie, SameSite};
pub use context::new_context::NewContext;
pub use context::storage_state::StorageState;
pub use evaluate::Evaluate;
pub use events::Wait;
pub use events::console::{ConsoleMessage, PageError};
pub use events::listening::Listener;
pub use events::socket::WebSocket;
pub use events::worker::Worker;
pub use expect::poll::{ExpectPoll, Polling};
pub use expect::requested::RequestAssertion;
pub use expect::{Expect, Expectable, expect};
pub use handlers::returns::{HandlerReturn, ListenerReturn};
pub use locator::filter::Filter;
pub use locator::reads::BoundingBox;
pub use locator::select_option::SelectOption;
pub use locator::{FrameLocator, Locator, SelectorOrLocator};
#[cfg(feature = "request")]
pub use network::client::{ApiRequest, ApiRequestContext};
pub use network::http::{Request, RequestTiming, Response};
pub use network::mocks::har_recording::RecordHar;
pub use network::mocks::har_replay::{HarNotFound, RouteFromHar};
pub use network::mocks::socket::WebSocketRoute;
pub use network::mocks::stream::{ResponseStream, StartStream};
pub use network::route::{Forward, Fulfill, Route};
pub use network::url_pattern::UrlPattern;
pub use page::Page;
pub use page::dialog::Dialog;
pub use page::download::Download;
pub use page::frame::{BindingSource, Frame};
pub use page::input::{Keyboard, Mouse, Touchscreen};
pub use page::pdf::Pdf;
pub use page::state::{
    Bounds, ElementState, FieldState, FormState, PageState, RequestState, State, Viewport,
};
pub use page::tag::Tag;
pub use page::upload::{FileChooser, Files};
pub use regex::Regex;
pub use screenshot::{Screenshot, ScreenshotAssertion};
pub use snapshot::{Redaction, Snapshot, SnapshotArguments};
pub use step::Step;
pub(crate) use step::group::group;
pub use text::{Pattern, Text};

#[cfg(test)]
pub(crate) use crate::assertions::aria::template::Template;
pub use crate::assertions::role::Role;
pub(crate) use crate::assertions::snapshot_names::SnapshotNames;
pub use crate::assertions::snapshot_names::{assert_unnamed_snapshot, count_inline_snapshot};
