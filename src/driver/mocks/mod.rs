//! The mocks that a route cannot make by answering a request at once: WebSockets, and responses
//! that are sent piece by piece.

pub(crate) mod socket;
pub(crate) mod stream;
