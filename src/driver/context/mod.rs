//! The state and the operations of a whole browser context: opening pages, the event log, cookies
//! and storage, the clipboard, downloads, the fake clock and uncaught errors.

pub(super) mod clipboard;
mod clock;
pub(super) mod clock_setting;
pub(super) mod downloads;
pub(super) mod error_events;
pub(super) mod event_log;
pub(super) mod page_errors;
mod pages;
mod storage;
pub(super) mod waits;
pub(super) mod worker_start;

pub(crate) use clock::move_clock;
pub(crate) use pages::open_page;
pub(crate) use storage::{
    add_cookies, clear_cookies, cookies, credentials_in_cookies, local_storage, set_local_storage,
};
