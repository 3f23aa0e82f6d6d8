//! The protocols over which Mendwright drives a browser. Each also finds and starts its browser.

pub(crate) mod cdp;
