//! The types that are stored in files. Their keys and values are part of formats that later
//! releases must still read.

pub mod account;
pub mod format;
pub mod rejection;
pub mod remedy;
pub mod run;
