//! The scripts that run in the page, and the calls into them.

pub(crate) mod bundle;
pub(crate) mod calls;
mod joiner;
