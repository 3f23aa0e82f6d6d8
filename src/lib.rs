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
//! [`assert_page_snapshot!`]. Each action or check returns a [`Step`], which runs when it is
//! awaited. A step waits for the page to finish its current work, and then for its element. If the
//! locator no longer matches, the step tries to heal it, which means finding the same element in
//! another way. A step that does not succeed fails with an [`Error`] that says why.

// Some items are used only by the `cargo mendwright` command, and look unused without the feature
// `command`. The warnings stay on with that feature, to find what is really unused.
#![cfg_attr(not(feature = "command"), allow(dead_code, unused_imports))]

pub mod ai;
mod api;
mod assertions;
mod config;
mod dom;
mod driver;
mod error;
mod har;
mod heal;
mod image;
mod injected;
mod inspector;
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
mod sorting;
mod step;
mod sync;
mod text_file;
mod web;

#[cfg(feature = "request")]
pub use api::{ApiRequest, ApiRequestContext};
pub use api::{
    BindingSource, BoundingBox, Browser, Clock, ConsoleMessage, Context, Cookie, Dialog, Download,
    Evaluate, Expect, ExpectPoll, Expectable, FileChooser, Files, Filter, Forward, Frame,
    FrameLocator, Fulfill, HandlerReturn, HarNotFound, Keyboard, Launch, Listener, ListenerReturn,
    Locator, Mouse, NewContext, Page, PageError, Pattern, Pdf, Polling, RecordHar, Redaction,
    Regex, Request, RequestAssertion, RequestTiming, Response, ResponseStream, Role, Route,
    RouteFromHar, SameSite, Screenshot, ScreenshotAssertion, SelectOption, SelectorOrLocator,
    Snapshot, StartStream, State, Step, StorageState, Tag, Text, Time, Touchscreen, UrlPattern,
    Wait, WebSocket, WebSocketRoute, Worker, expect,
};
pub use config::ColorScheme;
pub use driver::{AbortReason, MouseButton, NetworkThrottle, WaitUntil, WebSocketMessage};
pub use error::{Error, ErrorKind, ForeignError, Result};
pub use insta;
pub use mendwright_macros::resilient_test;
/// [`resilient_test`] under the name that rstest looks for in a test attribute.
pub use mendwright_macros::resilient_test as test;
pub use redact::Secret;
pub use runner::{
    Fixture, Fixtures, ServeFolder, Server, Shared, engine, project, serve, serve_folder,
    web_server,
};
pub use serde_json;
pub use url::Url;

/// The types of the data that [`Page::state`] returns.
pub mod state {
    pub use crate::api::{
        Bounds, ElementState, FieldState, FormState, PageState, RequestState, Viewport,
    };
}

/// The imports that nearly every test needs.
pub mod prelude {
    pub use std::time::Duration;

    pub use crate::{
        Locator, Page, Result, Role, Secret, WaitUntil, assert_page_snapshot, expect,
        resilient_test,
    };
}

/// Items that only Mendwright's own macros, command, tests and benchmarks use. They are not part of
/// the public API, and may change in any release.
#[doc(hidden)]
pub mod __private {
    // For the code that the macros generate. Some tests and benchmarks also call the runner
    // directly.
    pub use crate::api::{SnapshotArguments, assert_unnamed_snapshot, count_inline_snapshot};
    pub use crate::runner::{
        CloneForTry, IntoTestResult, MoveIntoTry, RstestArgument, TestDefinition,
        TestFailureReport, run, run_expecting_panic, skip_test, take_headful_flag,
    };

    // For the `cargo mendwright` command, which reads the library's settings and stored files. Some
    // tests use these items too.
    #[cfg(feature = "command")]
    pub use crate::{
        config::{CommandSettings, PROJECT_TURN_VARIABLE, unknown_project},
        dom::rust_literal,
        driver::agent::{ElementLine, LocatorWords},
        injected::bundle::{joined as joined_modules, locator_script},
        inspector::{
            DialogAnswer, Effect, Statement, StatementCall, append_test, asks_for_password,
            has_changing_number, lines_of_statements,
        },
        memory::{MemoryError, MemoryFile},
        naming::{digest, timestamp, unique_id},
        process::{FOLDER_PREFIX, ProcessTree, lock_folder, remove_abandoned_folders},
        protocol::PinnedBrowser,
        record::{
            Detour, EmptyCheck, Fix, ModelCall, ProcessFile, ProposalCause, ProposalDetails,
            Replacement, RunEnding, RunFile, Site, format, open_private, partition_in,
            replace_file, write_private,
        },
        redact::{controls_display, escape_commands},
        runner::{
            AgentBrowser, Doctor, EventMark, InspectedApp, PageEvents, PageOutline, RecordedTest,
            SIGN_IN_CRATE,
        },
        step::STEADIER_VARIABLE,
    };

    // Only for the tests and the benchmarks.
    #[cfg(feature = "benchmark-hooks")]
    pub use crate::api::benchmark_hooks as healing;
    pub use crate::config::is_model_configured;
    pub use crate::protocol::PINNED_VERSION;
    pub use crate::runner::TestTry;
}
