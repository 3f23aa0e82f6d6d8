//! Everything about requests: following them, keeping their details for tests, and intercepting
//! them. A request is intercepted to let a test answer or change it (a route), to add credentials,
//! or to keep it from the server (a hold). A hold lets Mendwright click a button whose label has
//! changed, and see what the button would send, without any effect on the server.

pub(super) mod credentials;
pub(super) mod exchange;
pub(super) mod extra_headers;
pub(super) mod failed_requests;
pub(super) mod held_requests;
pub(super) mod hold;
pub(super) mod interception;
pub(super) mod paused;
pub(super) mod preflight;
pub(super) mod requests;
pub(super) mod routing;
pub(super) mod url_filter;
pub(super) mod url_matcher;

pub(crate) use hold::hold_outgoing;
pub(crate) use routing::is_checking_preflight;
