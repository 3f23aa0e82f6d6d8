//! The app in a real browser.

mod boards;
mod in_process;
mod pages;
mod sign_in;
