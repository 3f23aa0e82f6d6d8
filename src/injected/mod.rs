//! The JavaScript that Mendwright runs inside pages to find elements, read them and track what the
//! page is still doing. The sources are in `js/`. `bundle` builds the scripts, and
//! `calls` has a typed Rust function for each call into them.

pub(crate) mod bundle;
pub(crate) mod calls;
mod joiner;
