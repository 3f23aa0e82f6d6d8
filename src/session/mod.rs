//! The state that lasts from one step of a test to the next.
//!
//! That state forms a tree. A [`TestState`] holds a [`ContextState`] for each browser context, and
//! that holds a `ScopeState` for each of its pages and one for itself. A [`StepScope`] points to
//! one branch of the tree, and is what a `Page` or a `Context` of the public API holds.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion.

mod context_state;
mod endless_work;
pub(crate) mod evidence;
mod handlers;
mod input_history;
mod locator_findings;
mod panel_window;
mod passed_assertions;
mod scope_state;
mod servers;
mod step_scope;
mod test_state;
mod trace_activity;

pub(crate) use context_state::{ContextState, within_open_timeout};
pub(crate) use handlers::{Handler, LocatorHandler, is_in_locator_handler};
pub(crate) use panel_window::PanelWindow;
pub(crate) use passed_assertions::{OptimisticAssertions, PassedAssertion};
pub(crate) use scope_state::LastClick;
pub(crate) use step_scope::StepScope;
pub(crate) use test_state::{TestInfo, TestState};
pub(crate) use trace_activity::add_requests_since;
