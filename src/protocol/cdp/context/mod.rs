//! A browser context in Chromium: its state, and how its pages, frames and workers are opened and
//! set up.

mod client_hints;
pub(super) mod emulation;
mod lifecycle;
mod opening;
pub(super) mod pages;
mod permissions;
pub(super) mod rules;
pub(super) mod setup;
pub(super) mod state;
mod storage;
