//! Requests and responses, the routes that intercept them, and the patterns that select their URLs.

mod glob;
pub(super) mod http;
pub(super) mod route;
pub(super) mod url_pattern;
