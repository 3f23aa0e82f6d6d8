//! End-to-end tests of the notes app in a real browser, written as a user of Mendwright would write
//! them.

// This makes a forgotten `?` after a step a compile error in the page objects too, and not only in
// the tests.
#![deny(unused_must_use)]

mod boards;
mod in_process;
mod pages;
mod sign_in;
