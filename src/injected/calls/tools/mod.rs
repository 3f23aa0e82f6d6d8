//! The calls into Mendwright's scripts in the page that serve a person or a coding agent, and that
//! no step needs in order to pass or fail.

#[cfg(feature = "command")]
pub(crate) mod agent;
pub(crate) mod inspector;
pub(crate) mod snapshot;
