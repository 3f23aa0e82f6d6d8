//! What users hold. It builds steps and leaves all waiting and retrying to the ladder.

mod actions;
mod ai;
mod aria;
mod browser;
mod claim;
mod clock;
mod context;
mod dialog;
mod errand;
mod evaluate;
mod events;
mod expect;
mod files;
mod filter;
mod find;
mod glob;
mod handling;
mod http;
mod input;
mod locator;
mod navigation;
mod outline;
mod page;
mod poll;
mod reads;
mod role;
mod route;
mod screenshot;
mod snapshot;
mod standing;
mod state;
mod step;
mod storage;
mod text;
mod waits;

#[cfg(test)]
pub(crate) use aria::Template;
pub(crate) use browser::bad_setting;
pub use browser::{Browser, Launch, NewContext};
pub use clock::{Clock, Time};
pub use context::Context;
pub use dialog::Dialog;
pub use evaluate::Evaluate;
pub use events::Wait;
pub use expect::{Expect, Expectable, expect};
pub use files::{Download, FileChooser, Files};
pub use filter::Filter;
pub use glob::UrlPattern;
pub use http::{Request, Response};
pub use input::{Keyboard, Mouse};
pub use locator::{FrameLocator, Locator};
pub(crate) use page::group;
pub use page::{Page, capture};
pub use poll::{ExpectPoll, Polling};
pub use reads::BoundingBox;
pub use role::Role;
pub use route::{Forward, Fulfill, Route};
pub use screenshot::{Screenshot, ScreenshotAssertion};
pub use snapshot::{Redaction, Snapshot, SnapshotArguments};
pub use state::{
    Bounds, ElementState, FieldState, FormState, PageState, RequestState, State, Viewport,
};
pub use step::Step;
pub use storage::{Cookie, SameSite, StorageState};
pub use text::{Pattern, Text};
