//! The inspector: a window beside the app's, with which a person records a test, picks or tries a
//! locator, and steps through a paused test.
//!
//! `cargo mendwright record` and `pick` use it, and so does `page.pause()`. That last use is why it
//! is in the library and not in the command. Its scripts in the app's pages are in
//! `src/injected/js/inspector`, and those of its own window are in `panel`.

mod code;
mod pause;
mod recording;
mod session;
mod source_file;
mod state;
mod suggestions;

pub use code::{DialogAnswer, Effect, Statement, StatementCall, lines_of_statements};
pub(crate) use pause::{pause, pause_after_failure, pause_if_stepping};
pub use recording::{asks_for_password, has_changing_number};
pub(crate) use session::InspectorSession;
pub(crate) use source_file::SourceFile;
pub use source_file::append_test;
pub(crate) use state::Purpose;
pub(crate) use suggestions::url_in_test;
