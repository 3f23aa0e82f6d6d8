//! The notes that a failure shows under "model": what the model has said, and what came of it.
//!
//! The *model* is an AI model that can be shown the page and asked for advice. A *step* is one
//! awaited call of a test, such as a click. A *remedy* is what the model advises for a stuck step,
//! such as using another element or waiting longer.

use std::fmt;

use crate::record::FailureKind;

pub(in crate::step) enum ModelNote {
    /// The step needed a model, and none could be asked for this reason.
    NotAsked(&'static str),
    /// The call to the model has failed, or its reply could not be read.
    NoAdvice(String),
    /// The model's view of what is wrong. `confidence` is from 0 to 1.
    /// `model` says which one it is, if two were asked.
    Diagnosis { model: Option<&'static str>, failure: FailureKind, confidence: f64, reason: String },
    /// The model's remedy was refused, or has failed, for this reason.
    NotFollowed(String),
}

impl fmt::Display for ModelNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotAsked(why) => write!(f, "not asked: {why}"),
            Self::NoAdvice(why) => write!(f, "no advice: {why}"),
            Self::Diagnosis { model, failure, confidence, reason } => {
                model.iter().try_for_each(|model| write!(f, "{model}: "))?;
                write!(f, "{failure} (confidence {:.0}%): {reason}", confidence * 100.0)
            }
            Self::NotFollowed(why) => write!(f, "not followed: {why}"),
        }
    }
}
