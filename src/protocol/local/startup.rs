//! Starts a browser of either engine on this machine.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use super::error::BrowserError;
use super::launcher::{
    BrowserEnds, BrowserLink, BrowserResources, HandshakeError, Launcher, LinkRole, Pipes,
    START_TIMEOUT,
};
use super::temp_folder::BrowserFolder;
use crate::config::Settings;
use crate::naming::unique_id;
use crate::process::ProcessCleanup;
use crate::protocol::interface::{Browser, ProtocolError};

/// Starts `program` as a browser that ends when its handle is dropped or this process ends.
pub(crate) async fn launch_local(
    launcher: &dyn Launcher,
    program: &Path,
    settings: &Settings,
) -> Result<Arc<dyn Browser>, BrowserError> {
    let (mut startup, folder) = Startup::begin(launcher, program, settings)?;
    let link =
        spawn_child(&mut startup, folder).map_err(|error| startup.error(error.to_string()))?;
    startup.finish(link).await
}

/// The start of a local browser. Between `begin` and `finish` the caller spawns the process, and so
/// decides how long the browser lives.
pub(crate) struct Startup<'a> {
    launcher: &'a dyn Launcher,
    program: &'a Path,
    settings: &'a Settings,
    /// The browser's standard error, for writing and for reading. It is opened early so that it can
    /// still be read after a failed browser's folder has been removed.
    log_writer: File,
    log_reader: File,
    output: Option<io::PipeReader>,
}

impl<'a> Startup<'a> {
    /// Creates the browser's temporary folder.
    pub fn begin(
        launcher: &'a dyn Launcher,
        program: &'a Path,
        settings: &'a Settings,
    ) -> Result<(Self, BrowserFolder), BrowserError> {
        let folder = BrowserFolder::create(program).map_err(BrowserError::TempFolder)?;
        let log_writer = File::create(folder.log_file()).map_err(BrowserError::TempFolder)?;
        let log_reader = File::open(folder.log_file()).map_err(BrowserError::TempFolder)?;
        Ok((Self { launcher, program, settings, log_writer, log_reader, output: None }, folder))
    }

    /// Returns the command that starts the browser. Drop it once it has been spawned, since it may
    /// hold copies of `ends`.
    pub fn command(&mut self, folder: &BrowserFolder, ends: &BrowserEnds) -> io::Result<Command> {
        let mut command = Command::new(self.program);
        command
            .env(if cfg!(windows) { "TMP" } else { "TMPDIR" }, folder.temp_dir())
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(self.log_writer.try_clone()?);
        // The browser gets a process group of its own, so that all of it can be killed. Killing the
        // child is not enough: on Debian the child is a script that starts the browser as a further
        // process, without `exec`.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        self.output = self.launcher.prepare(&mut command, self.settings, folder, ends)?;
        Ok(command)
    }

    /// Returns the link to the browser that has just been spawned.
    pub fn link(
        &mut self,
        pipes: Pipes,
        role: LinkRole,
        resources: BrowserResources,
    ) -> BrowserLink {
        let program = self.program.to_owned();
        BrowserLink {
            browser_id: unique_id(),
            program,
            pipes,
            output: self.output.take(),
            last_call_id: 0,
            role,
            resources,
        }
    }

    /// Waits until the spawned browser answers. If it does not, the error quotes its output.
    pub async fn finish(mut self, link: BrowserLink) -> Result<Arc<dyn Browser>, BrowserError> {
        let problem = match self.launcher.connect(link, self.settings, START_TIMEOUT).await {
            Ok(browser) => return Ok(browser),
            Err(HandshakeError::TooOld { product, oldest, advice }) => {
                let location = self.program.display().to_string();
                return Err(BrowserError::TooOld { location, product, oldest, advice });
            }
            Err(HandshakeError::Protocol(ProtocolError::Disconnected)) => {
                "it exited at once".to_owned()
            }
            Err(other) => other.to_string(),
        };
        let mut output = Vec::new();
        let _ = self.log_reader.read_to_end(&mut output);
        let output = String::from_utf8_lossy(&output);
        Err(self.error(self.launcher.explain_failure(
            &problem,
            &output,
            self.program,
            self.settings,
        )))
    }

    /// Returns the error that says that the browser could not start because of `cause`.
    pub fn error(&self, cause: String) -> BrowserError {
        BrowserError::Launch { program: self.program.to_owned(), cause }
    }
}

/// Spawns the browser as a child that does not outlive this process.
fn spawn_child(startup: &mut Startup, folder: BrowserFolder) -> io::Result<BrowserLink> {
    let path = folder.path().to_owned();
    let mut cleanup = ProcessCleanup::new(&path)?;
    #[cfg(windows)]
    let _spawn_guard = crate::sync::lock(&crate::process::SPAWN_LOCK);
    let (reads, to_browser) = io::pipe()?;
    let (from_browser, writes) = io::pipe()?;
    let ends = BrowserEnds { reads, writes };
    let child = cleanup.spawn(&mut startup.command(&folder, &ends)?)?;
    // On Windows, a child that starts once the lock is released would inherit the ends.
    #[cfg(windows)]
    drop(ends);
    let role = LinkRole::Starter {
        #[cfg(unix)]
        ends,
        group: child.id(),
        is_shared: false,
    };
    let process = BrowserProcess { _cleanup: cleanup, _child: KillOnDrop(child), _folder: folder };
    let pipes = Pipes { from_browser: Box::new(from_browser), to_browser: Box::new(to_browser) };
    let resources = BrowserResources { folder: Some(path), _guard: Box::new(process) };
    Ok(startup.link(pipes, role, resources))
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
