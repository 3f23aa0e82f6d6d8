//! The back end for Chromium, over the Chrome DevTools Protocol (CDP).
//!
//! One [`Connection`] to a browser carries many sessions. A `Session` sends commands to one
//! *target*: a page, a frame that runs in another process than its parent, or a worker. Every
//! target must be set up separately, and the browser keeps a new target paused until it has been.
//!
//! Commands are chromiumoxide's generated types. Events and replies are not read into those types,
//! because a newer browser sends values that they reject. They are read as plain JSON instead.

pub(super) mod browser;
mod connection;
mod context;
mod events;
mod input;
mod message;
mod network;
mod own_scripts;
mod page;
mod realm;
mod router;
mod session;
mod video;

use chromiumoxide_cdp::cdp::browser_protocol as commands;
use chromiumoxide_cdp::cdp::js_protocol::{debugger, runtime};
use connection::Connection;
use session::{PendingReply, Session, SessionListener};

#[cfg(test)]
pub(super) const SAMPLE_MESSAGES: &[&str] = &[
    r#"{"id":1,"result":{"a":"\ud83d"}}"#,
    r#"{"method":"Target.attachedToTarget","params":{"sessionId":"s"}}"#,
];

#[cfg(test)]
pub(super) fn survives(message: &[u8]) -> bool {
    let (connection, _) = Connection::new();
    connection.receive(message);
    connection.is_connected()
}
