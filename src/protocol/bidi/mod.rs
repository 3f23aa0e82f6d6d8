//! The back end for Firefox, over WebDriver BiDi.
//!
//! BiDi calls a browser context a *user context*, and calls a page or a frame a *browsing context*.
//! It cannot hold a new page while it is set up, so scripts and rules are declared for the user
//! context beforehand.
//!
//! One test at a time uses a Firefox. Only one of its windows has the focus, and the others get no
//! `focus`, `blur` or `change` events, so tests that ran side by side would disturb each other.

mod browser;
mod connection;
mod context;
mod events;
mod input;
mod network;
mod page;
mod realm;
mod state;

pub(super) use browser::FirefoxLauncher;
