//! A client for the Chrome DevTools Protocol (CDP).
//!
//! One [`Connection`] to a browser carries many sessions. A [`Session`] sends commands to one
//! target, such as a page or a worker, and a [`Listener`] receives that target's events.
//!
//! Commands are chromiumoxide's generated types. Events and replies are not read into those types,
//! because a newer browser sends values that they reject. Callers get plain JSON instead.

pub(crate) mod browser;
mod connection;
mod error;
mod message;
mod router;
mod session;

pub(crate) use chromiumoxide_cdp::cdp::browser_protocol as commands;
pub(crate) use chromiumoxide_cdp::cdp::js_protocol::{debugger, runtime};
pub(crate) use connection::Connection;
pub(crate) use error::{CdpError, LARGEST_MESSAGE};
pub(crate) use session::{Listener, PendingReply, Session};
