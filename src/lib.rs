//! Browser tests that wait for the right moment, survive a renamed selector, and still fail when
//! the app is broken. They need `cargo test` and a Chromium, and nothing else.
//!
//! ```no_run
//! use mendwright::prelude::*;
//!
//! #[resilient_test(base_url = "http://localhost:3000")]
//! async fn signs_in(page: Page) -> Result<()> {
//!     page.goto("/login").await?;
//!     page.get_by_label("Email").fill("ada@example.test").await?;
//!     page.get_by_label("Password").fill(Secret::new("hunter2")).await?;
//!     page.locator("#login-btn").click().timeout(Duration::from_secs(10)).await?;
//!     expect(page.get_by_role(Role::Heading).name("Dashboard")).to_be_visible().await?;
//!     assert_page_snapshot!(page).await?;
//!     Ok(())
//! }
//! # fn main() {}
//! ```
//!
//! A test gets a [`Page`], finds elements with a [`Locator`], and checks them with [`expect`] or
//! [`assert_page_snapshot!`]. Each call makes a [`Step`], which when awaited lets the page settle,
//! waits for its element, heals a locator that has gone stale, or fails with an [`Error`] that says
//! why.

pub mod ai;
mod api;
mod assertions;
mod config;
mod dom;
mod driver;
mod error;
mod heal;
mod image;
mod injected;
mod memory;
mod naming;
mod operation;
mod panic;
mod pool;
mod process;
mod protocol;
mod record;
mod redact;
mod runner;
mod server;
mod session;
mod step;
mod sync;
mod text_file;
mod web;

pub use api::{
    BoundingBox, Browser, Clock, Context, Cookie, Dialog, Download, Evaluate, Expect, ExpectPoll,
    Expectable, FileChooser, Files, Filter, Forward, FrameLocator, Fulfill, Keyboard, Launch,
    Locator, Mouse, NewContext, Page, Pattern, Polling, Redaction, Regex, Request, Response, Role,
    Route, SameSite, Screenshot, ScreenshotAssertion, SelectOption, SelectorOrLocator, Snapshot,
    State, Step, StorageState, Text, Time, UrlPattern, Wait, expect,
};
pub use config::ColorScheme;
pub use driver::MouseButton;
pub use error::{Error, ErrorKind, Result};
pub use insta;
pub use mendwright_macros::resilient_test;
/// [`resilient_test`] under the name that rstest looks for in a test attribute.
pub use mendwright_macros::resilient_test as test;
pub use redact::Secret;
pub use runner::{Fixture, Fixtures, ServeFolder, Server, serve, serve_folder, web_server};
pub use serde_json;
pub use url::Url;

/// The data that [`Page::state`] gives.
pub mod state {
    pub use crate::api::{
        Bounds, ElementState, FieldState, FormState, PageState, RequestState, Viewport,
    };
}

/// What nearly every test needs.
pub mod prelude {
    pub use std::time::Duration;

    pub use crate::{
        Locator, Page, Result, Role, Secret, assert_page_snapshot, expect, resilient_test,
    };
}

/// For our macros, our command and our benchmarks alone. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::api::SnapshotArguments;
    pub use crate::api::capture;
    pub use crate::api::{assert_unnamed_snapshot, count_inline_snapshot};
    pub use crate::config::{CommandSettings, is_model_configured};
    pub use crate::dom::{Capture, Fingerprint, Node, RememberedElement};
    pub use crate::heal::bench as healing;
    pub use crate::injected::bundle::joined as joined_modules;
    pub use crate::memory::{MemoryError, MemoryFile};
    pub use crate::naming::{digest, timestamp, unique_id};
    pub use crate::process::{FOLDER_PREFIX, lock_folder, remove_abandoned_folders};
    pub use crate::protocol::cdp::browser::{PINNED_VERSION, PinnedBrowser};
    pub use crate::record::{
        Detour, EmptyCheck, Fix, ModelCall, ProcessFile, ProposalCause, ProposalDetails,
        Replacement, RunEnding, RunFile, Site, SourceVersion, format, make_private_folder,
        open_private, partition_in, replace_file, write_private,
    };
    pub use crate::redact::{controls_display, escape_commands};
    pub use crate::runner::{
        Checkup, Cloned, Moved, Outcome, Report, Reusable, SIGN_IN_CRATE, Test, Try, run,
        run_expecting_panic, take_headful_flag,
    };
}
