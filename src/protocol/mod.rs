//! The protocols over which Mendwright drives a browser. The module for each protocol also finds
//! and starts the browsers that speak it.

pub(crate) mod cdp;
