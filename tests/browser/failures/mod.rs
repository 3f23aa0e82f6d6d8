//! Tests of what makes a test fail, and of what the failure message says.

mod messages;
mod misbehaving_pages_and_limits;
mod page_errors;
mod secrets;
mod unobserved_failures;
