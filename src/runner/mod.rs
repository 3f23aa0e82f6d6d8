//! Runs a `#[resilient_test]`. The code that the attribute generates calls `harness`, which has
//! `retries` try the test until it passes or may not be tried again. For each try, `one_try` gets
//! servers and a browser from `setup`, runs the test's body, and asks `verdict` whether it passed.
//!
//! This module also has the features that depend on the running test: fixtures, skipping,
//! servers in the test's own process, and the shared sign-in. `command` has what
//! `cargo mendwright` runs with a package's settings outside any test.

#[cfg(feature = "command")]
mod command;
mod current_test;
mod fixtures;
mod harness;
mod headful_flag;
mod one_try;
#[cfg(test)]
mod parser_tests;
mod queue;
mod retries;
mod return_value;
mod serve;
mod setup;
mod sign_in;
mod skip;
mod snapshots;
mod task_panics;
mod verdict;

#[cfg(feature = "command")]
pub use command::{
    AgentBrowser, Doctor, EventMark, InspectedApp, PageEvents, PageOutline, RecordedTest,
};
pub use current_test::{engine, project};
pub use fixtures::arguments::{CloneForTry, MoveIntoTry, RstestArgument, TestTry};
pub use fixtures::shared::Shared;
pub use fixtures::{Fixture, Fixtures};
pub use harness::{TestFailureReport, run, run_expecting_panic};
pub use headful_flag::take_headful_flag;
pub use return_value::IntoTestResult;
pub use serve::{ServeFolder, Server, serve, serve_folder, web_server};
pub use setup::TestDefinition;
pub use sign_in::SIGN_IN_CRATE;
pub use skip::skip_test;
