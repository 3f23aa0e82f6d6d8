//! The back end for Firefox, over WebDriver BiDi.
//!
//! BiDi calls a browser context a *user context*, and calls a page or a frame a *browsing context*.
//! It cannot hold a new page while it is set up, so scripts and rules are declared for the user
//! context beforehand.
//!
//! One test at a time uses a Firefox. Only one of its windows has the focus, and the others get no
//! `focus`, `blur` or `change` events, so tests that ran side by side would disturb each other.

mod browser;
mod closing;
mod connection;
mod context;
mod drag;
mod events;
mod input;
mod marker_request;
mod network;
mod page;
mod realm;
mod state;

pub(super) use browser::FirefoxLauncher;

#[cfg(test)]
pub(super) const SAMPLE_MESSAGES: &[&str] = &[
    r#"{"type":"success","id":1,"result":{"a":"\ud83d"}}"#,
    r#"{"type":"event","method":"script.realmCreated","params":{"type":"a","owners":["b"]}}"#,
    r#"{"type":"event","method":"network.beforeRequestSent","params":{"request":{"bodySize":1}}}"#,
];

#[cfg(test)]
pub(super) fn survives(message: &[u8]) -> bool {
    let registry = state::Registry::new(connection::Connection::new(0).0, String::new());
    connection::Inbox::new(registry.connection.clone()).receive(message);
    registry.connection.is_open()
}
