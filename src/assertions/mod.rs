//! Defines what each assertion needs to see in the page, and how a mismatch is worded.
//!
//! The `api` module builds an assertion's step (the call that a test awaits) from the parts here,
//! and the `step` module runs it. Start with `expectation.rs`, which lists what can be asserted,
//! and `check.rs`, which checks it.

pub(crate) mod aria;
pub(crate) mod check;
pub(crate) mod expectation;
mod js_property;
pub(crate) mod outline;
pub(crate) mod poll;
pub(crate) mod role;
pub(crate) mod screenshot_comparison;
pub(crate) mod snapshot_names;
pub(crate) mod soft;
pub(crate) mod stored_screenshot;
pub(crate) mod text_comparison;
pub(crate) mod wording;
