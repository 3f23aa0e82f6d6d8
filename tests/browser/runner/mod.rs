//! Tests of the `#[resilient_test]` attribute, fixtures and retries.

mod attribute;
mod fixtures;
mod skipping;
