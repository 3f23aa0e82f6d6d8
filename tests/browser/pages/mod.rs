//! Tests of pages: navigation, scripts, frames, dialogs, popups, and apps that use a framework.

mod evaluate;
mod frame_handles;
mod frames;
mod handler_returns;
mod navigation;
mod react_and_vue;
mod scripts_dialogs_and_popups;
mod tags_pdfs_and_downloads;
