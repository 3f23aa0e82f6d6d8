//! The mocks besides a plain route: HAR files, streamed responses and WebSockets.

pub(crate) mod har_recording;
pub(crate) mod har_replay;
pub(crate) mod socket;
pub(crate) mod stream;
