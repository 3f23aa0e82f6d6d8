//! The step loop's fourth stage: asking a vision model about a step that is stuck.
//!
//! The model only advises. This module decides which remedies it is offered, checks its answer against
//! the live page, and stores a remedy that has worked so that later runs need not ask again.
//! `advisor.rs` is the entry point, and `docs/ai.md` has the rules for users.

pub mod advisor;
pub mod appearance;
mod frame_captures;
mod moves;
pub mod note;
mod question;
mod recovery_request;
mod remedies;
