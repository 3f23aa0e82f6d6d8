//! The DevTools protocol: one connection to a browser, routed to many sessions.
//!
//! Commands are chromiumoxide's generated types. Events and replies are read into small lenient
//! types of our own, since a browser newer than those types sends values that they reject.

pub(crate) mod browser;
mod connection;
mod message;
mod session;

pub(crate) use chromiumoxide_cdp::cdp::browser_protocol as commands;
pub(crate) use chromiumoxide_cdp::cdp::js_protocol::{debugger, runtime};
#[cfg(feature = "remote")]
pub(crate) use connection::Outgoing;
pub(crate) use connection::{Connection, Listener};
pub(crate) use message::LARGEST_MESSAGE;
pub(crate) use session::{Answer, Session};

/// Why a command got no result.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum CdpError {
    #[error("{0}")]
    Refused(String),
    #[error("the browser's reply could not be read: {0}")]
    Unreadable(String),
    #[error("{0} is over the limit of {limit} MiB; pass it in parts", limit = message::LARGEST_MESSAGE >> 20)]
    TooLarge(&'static str),
    #[error("the page or frame was closed")]
    Detached,
    #[error("the page crashed")]
    Crashed,
    #[error("the browser has exited, or the connection to it is lost")]
    Disconnected,
}
