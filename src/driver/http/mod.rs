//! The HTTP client with which a test sends requests of its own. The requests go out from the test's
//! process, with the cookies, headers, credentials and proxy of a browser context.

mod certificates;
mod connection;
mod cookies;
mod send;

pub(crate) use certificates::{add_client_certificate, check_certificate_origin};
pub(crate) use send::{OwnRequest, send};
