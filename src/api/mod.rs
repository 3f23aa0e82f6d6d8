//! What users hold. It builds steps and leaves all waiting and retrying to the ladder.

mod actions;
mod ai;
mod evaluate;
mod expect;
mod filter;
mod find;
mod locator;
mod navigation;
mod outline;
mod page;
mod role;
mod snapshot;
mod state;
mod step;
mod text;
mod waits;

pub use evaluate::Evaluate;
pub use expect::{Expect, Expectable, expect};
pub use filter::Filter;
pub use locator::{FrameLocator, Locator};
pub use page::{Page, capture};
pub use role::Role;
pub use snapshot::{Redaction, Snapshot, SnapshotArguments};
pub use state::{
    Bounds, ElementState, FieldState, FormState, PageState, RequestState, State, Viewport,
};
pub use step::Step;
pub use text::{Pattern, Text};
