//! Serves the app under test. This module starts the commands in the `[web_server]` settings once
//! for a whole test run, and has a static file server for an app that is only a folder of files.

mod command;
mod error;
mod folder;
mod output;
mod ports;
mod probe;
mod run_folder;
mod start;

pub(crate) use folder::FolderServer;
pub(crate) use output::{ServerLog, quote_lines, share_secret};
pub(crate) use run_folder::RunFolder;
pub(crate) use start::start;
