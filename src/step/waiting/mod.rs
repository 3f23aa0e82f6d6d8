//! What a step does before it acts on a page or checks it: waiting for the page's *pending work*,
//! such as its requests, timers and animations. A page with no such work has *settled*.
//! `docs/waiting.md` describes this for users.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion.

pub mod pending;
pub mod policy;
pub mod settling;
