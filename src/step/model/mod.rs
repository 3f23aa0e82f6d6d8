//! The step loop's fourth stage: asking a vision model about a step that is stuck.
//!
//! The model only advises. This module decides which remedies it is offered, checks its answer
//! against the live page, and stores a remedy that has worked so that later runs need not ask
//! again. `advisor.rs` is the entry point, and `docs/ai.md` has the rules for users.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. A *remedy* is what an
//! AI model advises for a stuck step, such as using another element or waiting longer.

pub mod advisor;
pub mod appearance;
mod frame_captures;
mod moves;
pub mod note;
mod question;
mod recovery_request;
mod remedies;
