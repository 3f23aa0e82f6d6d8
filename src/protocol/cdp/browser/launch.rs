//! Starts a browser on this machine, or connects to the remote browser that the settings name.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use super::error::BrowserError;
use super::find::{is_headless_shell, usable_program};
use super::flags::launch_flags;
use super::handle::{BrowserLink, CdpBrowser, HandshakeError};
use super::temp_folder::BrowserFolder;
use super::{launch_failure, pipes};
use crate::config::Settings;
use crate::process::ProcessCleanup;
use crate::protocol::cdp::{CdpError, Connection};

/// How long a new browser has to answer its first commands.
const START_TIMEOUT: Duration = Duration::from_secs(60);

/// Starts a new browser, or connects to the one in the `remote` setting. A browser that was started
/// ends when the last of its handles and contexts is dropped.
pub(crate) async fn launch(settings: &Settings) -> Result<Arc<CdpBrowser>, BrowserError> {
    #[cfg(feature = "remote")]
    if let Some(url) = &settings.remote {
        return Ok(Arc::new(super::remote::connect(url, settings).await?));
    }
    Ok(Arc::new(launch_local(&usable_program(settings)?, settings).await?))
}

/// Starts `program` as a browser that ends when its handle is dropped or this process ends.
pub(crate) async fn launch_local(
    program: &Path,
    settings: &Settings,
) -> Result<CdpBrowser, BrowserError> {
    let (startup, command) = Startup::prepare(program, settings)?;
    let link = spawn_child(command).map_err(|error| startup.error(error.to_string()))?;
    startup.finish(link).await
}

/// Does the handshake (the version check and first commands) with a browser on this machine that is
/// already running `program`.
pub(crate) async fn connect_local(
    program: &Path,
    link: BrowserLink,
    timeout: Duration,
) -> Result<CdpBrowser, HandshakeError> {
    let mut browser = CdpBrowser::handshake(link, program.display().to_string(), timeout).await?;
    // The handshake guesses whether the browser is the headless shell from the product name that
    // the browser reports. The program's name is more reliable.
    browser.is_headless_shell = is_headless_shell(program);
    Ok(browser)
}

/// The command that starts a browser, complete but for the pipes to talk to it.
pub(crate) struct BrowserCommand {
    pub command: Command,
    /// The temporary folder that the command makes the browser use.
    pub folder: BrowserFolder,
}

/// The start of a local browser. It has two halves, `prepare` and `finish`. Between them the caller
/// spawns the process, and so decides how long the browser lives.
pub(crate) struct Startup<'a> {
    program: &'a Path,
    settings: &'a Settings,
    /// The browser's standard error. It is opened early so that it can still be read after a failed
    /// browser's folder has been removed.
    log: File,
}

impl<'a> Startup<'a> {
    /// Creates the browser's temporary folder, and builds its command.
    pub fn prepare(
        program: &'a Path,
        settings: &'a Settings,
    ) -> Result<(Self, BrowserCommand), BrowserError> {
        let folder = BrowserFolder::create(program).map_err(BrowserError::TempFolder)?;
        let stderr = File::create(folder.log_file()).map_err(BrowserError::TempFolder)?;
        let log = File::open(folder.log_file()).map_err(BrowserError::TempFolder)?;
        let mut profile_flag = OsString::from("--user-data-dir=");
        profile_flag.push(folder.profile_dir());
        let mut command = Command::new(program);
        command
            .args(launch_flags(settings))
            .arg(profile_flag)
            .env(if cfg!(windows) { "TMP" } else { "TMPDIR" }, folder.temp_dir())
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(stderr);
        Ok((Self { program, settings, log }, BrowserCommand { command, folder }))
    }

    /// Waits until the spawned browser answers. If it does not, the error quotes its output.
    pub async fn finish(mut self, link: BrowserLink) -> Result<CdpBrowser, BrowserError> {
        let problem = match connect_local(self.program, link, START_TIMEOUT).await {
            Ok(browser) => return Ok(browser),
            Err(HandshakeError::TooOld(product)) => {
                let advice = "Update it, or run `cargo mendwright install` and remove any `browser` \
                              setting.";
                let location = self.program.display().to_string();
                return Err(BrowserError::TooOld { location, product, advice });
            }
            Err(HandshakeError::Protocol(CdpError::Disconnected)) => "it exited at once".to_owned(),
            Err(other) => other.to_string(),
        };
        let mut output = Vec::new();
        let _ = self.log.read_to_end(&mut output);
        let output = String::from_utf8_lossy(&output);
        let install_dir = self.settings.browsers_dir();
        let cause =
            launch_failure::explain(&problem, &output, self.program, install_dir.as_deref());
        Err(self.error(cause))
    }

    /// Returns the error that says that the browser could not start because of `cause`.
    pub fn error(&self, cause: String) -> BrowserError {
        BrowserError::Launch { program: self.program.to_owned(), cause }
    }
}

/// Spawns the browser as a child that does not outlive this process.
fn spawn_child(BrowserCommand { command, folder }: BrowserCommand) -> io::Result<BrowserLink> {
    let path = folder.path().to_owned();
    let mut cleanup = ProcessCleanup::new(&path)?;
    let (child, from_browser, to_browser) = pipes::spawn_with_pipes(command, &mut cleanup)?;
    let process = BrowserProcess { _cleanup: cleanup, _child: KillOnDrop(child), _folder: folder };
    let connection = Connection::over_pipes(from_browser, to_browser)?;
    Ok(BrowserLink { connection, folder: Some(path), _guard: Box::new(process) })
}

/// Dropping this ends the browser with all its helper processes, and removes its folder.
///
/// Fields drop in the order in which they are declared, and `_cleanup` must drop before `_child`.
/// The cleanup kills the browser's process group by the child's process id. Once the child has been
/// waited for, the system could give that id to an unrelated process.
struct BrowserProcess {
    _cleanup: ProcessCleanup,
    _child: KillOnDrop,
    _folder: BrowserFolder,
}

/// Kills a child when dropped, and waits for it so that no zombie process remains.
struct KillOnDrop(Child);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
