//! HAR files, in which browsers and test tools keep requests with their responses. This module
//! reads and writes them, takes credentials out, and finds the answer to a request. It needs no
//! browser.

mod entry;
mod file;
mod masking;
mod replay;

pub(crate) use entry::{HarEntry, HarRequest, HarResponse};
pub(crate) use file::{read, to_json};
pub(crate) use masking::{tokens_sent_with, without_credentials};
pub(crate) use replay::HarReplay;
