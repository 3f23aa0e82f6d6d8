//! Tests of `record`, `pick` and `page.pause()`, in real windows and with real input.

#[path = "../../../../tests/display/mod.rs"]
mod display;
mod person;
mod picking;
mod recording;
