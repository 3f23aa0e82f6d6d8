//! Runs a step, such as a click or an assertion, until it passes or fails.
//!
//! Start with `step_loop`, which decides what follows each attempt: wait, retry, heal, ask the
//! model, or fail. `attempt.rs` makes one attempt in the browser, and `run.rs` connects the two.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. To *heal* is to go on
//! with the element that a broken locator was meant to find. The *model* is an AI model that can be
//! shown the page and asked for advice.

mod attempt;
mod blocker;
mod deadline;
mod healing;
mod learning;
mod model;
mod operation_call;
mod overlays;
mod reporting;
mod run;
mod step_log;
mod step_loop;
mod step_run;
pub(crate) mod test_end;
mod waiting;

pub(crate) use model::appearance::AppearanceCheck;
pub use reporting::steadier_locator::STEADIER_VARIABLE;
pub(crate) use run::run_step;
pub(crate) use waiting::pending::unsettled_work;
#[cfg(feature = "command")]
pub(crate) use waiting::settling::await_settled;
