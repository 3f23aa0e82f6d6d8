//! Tests of browser contexts: storage, emulation, the clipboard and the fake clock.

mod client_hints;
mod clipboard;
mod clock;
mod saved_storage_and_throttling;
mod storage_and_emulation;
