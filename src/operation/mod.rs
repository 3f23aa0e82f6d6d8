//! Describes a step to the step loop, which repeats attempts at the step until it passes or fails.
//!
//! A step is one awaited call of a test, such as a click or an assertion. It consists of a
//! [`StepPlan`], which says what kind of step it is, and an [`Operation`], which makes one attempt
//! at it. The `api` module builds both, and the `step` module runs them.

mod attempt;
mod kind;
mod plan;

pub(crate) use attempt::{AnyOperation, AttemptContext, Operation, WithOutput};
pub(crate) use kind::StepKind;
pub(crate) use plan::{StepLocator, StepOptions, StepPlan};
