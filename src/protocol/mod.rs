//! Drives browsers. `interface` says what the rest of Mendwright may ask of a browser, in terms
//! that belong to no protocol. Each *back end* implements that interface for one engine, and also
//! finds and starts that engine's browsers: `cdp` for Chromium, and `bidi` for Firefox.
//!
//! The back ends are private, so no code above this module can depend on one of them.

#[cfg(feature = "firefox")]
mod bidi;
mod cdp;
mod interface;
mod launch;
mod local;

pub use cdp::browser::{PINNED_VERSION, PinnedBrowser};
pub(crate) use interface::*;
pub use interface::{AbortReason, MouseButton, NetworkThrottle, WebSocketMessage};
pub(crate) use launch::{launch, launcher_for, usable_program};
pub(crate) use local::{BrowserError, Launcher, has_display, launch_local};
// With these, the pool starts a browser that outlives this process, or takes such a browser over.
#[cfg(unix)]
pub(crate) use local::{
    BrowserEnds, BrowserFolder, BrowserLink, BrowserResources, LinkRole, Pipes, Startup,
    browser_folders,
};

/// For the fuzz tests: valid messages of a protocol, and a function that has a new connection
/// receive a message and returns whether the connection is still open.
#[cfg(test)]
type MessageSamples = (&'static [&'static str], fn(&[u8]) -> bool);

#[cfg(test)]
pub(crate) const MESSAGE_SAMPLES: &[MessageSamples] = &[
    (cdp::SAMPLE_MESSAGES, cdp::survives),
    #[cfg(feature = "firefox")]
    (bidi::SAMPLE_MESSAGES, bidi::survives),
];
