//! For plugging in a vision model of your own, and for handling the kinds of failure that a model
//! names. The built-in providers need only settings.

mod answer;
mod budget;
mod coordinates;
#[cfg(feature = "providers")]
mod hosted;
mod model;
mod prompt;
mod provider;

pub use crate::record::FailureKind;
pub(crate) use answer::{Advice, Opinion, Verdict};
pub(crate) use coordinates::{Coordinates, Unit};
pub(crate) use model::Model;
pub(crate) use prompt::{Situation, about_looks, about_step};
pub use provider::{Provider, ProviderError, Question, Reply};
