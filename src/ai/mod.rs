//! Types for plugging in a vision model of your own, and for handling the kinds of failure that a
//! model reports.
//!
//! Mendwright can show a model the page when a step is stuck, and ask what to do. The built-in
//! providers are chosen in the settings, and need nothing from this module.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion.

mod answer;
mod call_count;
mod coordinates;
#[cfg(feature = "providers")]
mod hosted;
mod model;
mod models;
mod prompt;
mod provider;

pub use crate::record::FailureKind;
pub(crate) use answer::{AppearanceAnswer, StepAdvice, StepVerdict};
pub(crate) use coordinates::Coordinates;
pub(crate) use models::Models;
pub(crate) use prompt::{StepPrompt, appearance_question, step_question};
pub use provider::{Provider, ProviderError, Question, Reply};
