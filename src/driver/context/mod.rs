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
pub(crate) mod session_storage;
mod storage;
pub(super) mod waits;
pub(super) mod worker_start;

pub(crate) use clock::move_clock;
pub(crate) use pages::{cancel_download, open_page};
pub(crate) use storage::{
    StoredData, add_cookies, clear_cookies, cookies, credentials_in_cookies, set_stored_data,
    stored_data,
};
