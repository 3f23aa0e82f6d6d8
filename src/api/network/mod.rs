//! Requests and responses, the routes that intercept them, the patterns that select their URLs, and
//! the client with which a test sends requests of its own.

#[cfg(feature = "request")]
pub(super) mod client;
mod glob;
pub(super) mod http;
pub(super) mod mocks;
pub(super) mod route;
pub(super) mod url_pattern;
