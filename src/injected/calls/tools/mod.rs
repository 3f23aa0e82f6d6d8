//! The calls into Mendwright's scripts in the page that serve a person, and that no step needs in
//! order to pass or fail.

pub(crate) mod inspector;
pub(crate) mod snapshot;
