//! Asks a vision model (an AI model that is shown a screenshot) about a step that is stuck. This is
//! the last thing that a step tries before it fails.
//!
//! The model only advises. This module decides which remedies the model may choose from, checks its
//! answer against the live page, and stores a remedy that has worked so that later runs need not
//! ask again. `advisor.rs` is the entry point, and `docs/ai.md` has the rules for users.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. A *remedy* is what an
//! AI model advises for a stuck step, such as using another element or waiting longer.

pub(super) mod advisor;
mod agreement;
pub mod appearance;
mod frame_captures;
mod moves;
pub mod note;
mod question;
mod recovery_request;
mod remedies;
