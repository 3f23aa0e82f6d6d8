//! The app in a real browser.

// So that a forgotten `?` does not compile in the page objects either.
#![deny(unused_must_use)]

mod boards;
mod in_process;
mod pages;
mod sign_in;
