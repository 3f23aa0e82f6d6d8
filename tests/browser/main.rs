//! Tests against a real browser.

mod cases;
mod site;
