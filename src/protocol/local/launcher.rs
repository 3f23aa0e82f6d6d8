//! [`Launcher`], through which each back end says how its browsers are found and started.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;

use super::error::BrowserError;
use super::temp_folder::BrowserFolder;
use crate::config::Settings;
use crate::protocol::interface::{Browser, ProtocolError};

/// How long a new browser has to answer its first commands.
pub(in crate::protocol) const START_TIMEOUT: Duration = Duration::from_secs(60);

/// How many lines of the browser's output an error quotes at most.
const LINES_SHOWN: usize = 8;

pub(crate) trait Launcher: Sync {
    /// Returns the program to start.
    fn program(&self, settings: &Settings) -> Result<PathBuf, BrowserError>;

    /// Returns everything in the settings that decides how the browser is started. Tests for which
    /// this differs share no browser.
    fn launch_options(&self, settings: &Settings) -> Vec<String>;

    /// Returns whether several tests can use one browser at the same time.
    fn can_share(&self) -> bool;

    /// Adds the arguments to the command that starts the browser, and prepares the profile in
    /// `folder`.
    ///
    /// A browser that can be driven over pipes is given `ends`. They must stay open until the
    /// browser has been spawned, and must be closed then, so that its exit closes the pipes.
    /// For any other browser, this returns the pipe that becomes `BrowserLink::output`.
    fn prepare(
        &self,
        command: &mut Command,
        settings: &Settings,
        folder: &BrowserFolder,
        ends: &BrowserEnds,
    ) -> io::Result<Option<io::PipeReader>>;

    /// Waits until the browser of `link` answers, and checks its version.
    fn connect(
        &self,
        link: BrowserLink,
        settings: &Settings,
        timeout: Duration,
    ) -> BoxFuture<'static, Result<Arc<dyn Browser>, HandshakeError>>;

    /// Says why the browser did not start, and what to do about that. `log` is its output.
    fn explain_failure(
        &self,
        problem: &str,
        log: &str,
        program: &Path,
        settings: &Settings,
    ) -> String;
}

/// The browser's ends of the two pipes to it.
pub(crate) struct BrowserEnds {
    pub reads: io::PipeReader,
    pub writes: io::PipeWriter,
}

/// Our ends of the two pipes to a browser.
pub(crate) struct Pipes {
    pub from_browser: Box<dyn Read + Send>,
    pub to_browser: Box<dyn Write + Send>,
}

/// All that is needed to talk to a browser on this machine that has been spawned.
pub(crate) struct BrowserLink {
    /// The `id` that the browser's `BrowserInfo` is to have.
    pub browser_id: String,
    pub program: PathBuf,
    pub pipes: Pipes,
    /// The standard output of a new browser that is not driven over `pipes`. Its end shows that the
    /// browser has exited.
    #[cfg_attr(not(feature = "firefox"), expect(dead_code, reason = "only Firefox has it"))]
    pub output: Option<io::PipeReader>,
    /// Our first command gets the id that follows this one. A browser that another process has used
    /// before may still send that process a reply, which must not have the id of one of ours.
    pub last_call_id: u64,
    pub role: LinkRole,
    pub resources: BrowserResources,
}

/// Which of a browser's users this process is.
#[cfg_attr(
    any(windows, not(feature = "firefox")),
    expect(dead_code, reason = "only Firefox on Unix reads the fields")
)]
pub(crate) enum LinkRole {
    /// This process has started the browser, which has the process group `group`. With `is_shared`,
    /// later processes will reach it through the same pipes. A browser that is not driven over
    /// pipes itself needs helper processes on `ends`.
    Starter {
        #[cfg(unix)]
        ends: BrowserEnds,
        group: u32,
        is_shared: bool,
    },
    /// An earlier process has started the browser, and has been connected to it.
    Later,
}

/// What keeps a browser running.
pub(crate) struct BrowserResources {
    /// The browser's temporary folder. `None` for a remote browser, which has no folder here.
    pub folder: Option<PathBuf>,
    /// Dropping this value ends a local browser, or disconnects from a remote one.
    pub _guard: Box<dyn Send + Sync>,
}

/// Why the first exchange with a browser failed. In the messages, "it" is the browser.
#[derive(Debug, thiserror::Error)]
pub(crate) enum HandshakeError {
    #[error("it did not answer in time ({0:?})")]
    NoAnswer(Duration),
    /// `advice` is for a browser on this machine.
    #[error("it is {product}, which is too old")]
    TooOld { product: String, oldest: u32, advice: &'static str },
    #[error(transparent)]
    Protocol(#[from] ProtocolError),
}

/// Returns the last lines of a browser's `log`, each after a line break and marked as a quotation.
/// If a line says why the browser aborted, the result ends with that line, since only a long stack
/// trace follows it.
pub(in crate::protocol) fn quote_log(log: &str) -> String {
    let mut lines: Vec<&str> = log.lines().filter(|line| !line.trim().is_empty()).collect();
    if let Some(fatal) = lines.iter().position(|line| line.contains(":FATAL:")) {
        lines.truncate(fatal + 1);
    }
    let shown = &lines[lines.len().saturating_sub(LINES_SHOWN)..];
    shown.iter().map(|line| format!("\n  | {line}")).collect()
}
