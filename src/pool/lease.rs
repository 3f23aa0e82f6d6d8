//! Passes a browser from one test's process to the next in a nextest run, on Unix.
//!
//! nextest starts a process for each test, and a new browser for each would be slow. So the browser
//! outlives the process that started it. It speaks over named pipes in its private temporary
//! folder. Unlike a debugging port, those cannot be reached by other users of the machine. Firefox
//! has only a port, so a relay keeps its one connection open and joins it to the pipes.
//!
//! A *lease* is one process's exclusive right to the browser, which it gets by locking the lease
//! file in that folder. The file is empty while a test uses the browser, and the test's process
//! writes the browser's usage (its age and test count) into it afterwards. A file that is unlocked
//! but empty thus means that a test was killed. That browser is in an unknown state, so it is ended
//! and not reused.

use std::ffi::CString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use rustix::fs::{Mode, OFlags};

use super::usage::BrowserUsage;
use crate::config::Settings;
use crate::naming::digest;
use crate::process::{browser_cleanup_shell, create_locked, is_own_folder, reap_in_background};
use crate::protocol::{
    Browser, BrowserEnds, BrowserError, BrowserFolder, BrowserLink, BrowserResources, Launcher,
    LinkRole, Pipes, Startup, browser_folders,
};

/// The names of the two named pipes in the browser's folder.
const TO_BROWSER: &str = "commands";
const FROM_BROWSER: &str = "answers";

/// A browser that this process has the lease for.
pub(super) struct LeasedBrowser {
    pub browser: Arc<dyn Browser>,
    pub usage: BrowserUsage,
    /// `browser` holds this lease too, so the lease lasts for as long as a test uses the browser.
    pub lease: Arc<Lease>,
}

/// Returns the name of the lease file for browsers with this program and these launch options in
/// this nextest run. Returns `None` outside nextest.
pub(super) fn file_name(program: &Path, options: &[String]) -> Option<String> {
    let run_id = std::env::var("NEXTEST_RUN_ID").ok()?;
    let key = format!("{run_id} {} {} {options:?}", parent_id(), program.display());
    Some(format!("lease-{}", digest(key.as_bytes())))
}

/// Takes over a browser that an earlier test has made available. Starts a new one if there is none,
/// or if that browser has reached its limit of age or of tests.
pub(super) async fn acquire(
    launcher: &dyn Launcher,
    program: &Path,
    settings: &Settings,
    file_name: &str,
) -> Result<LeasedBrowser, BrowserError> {
    if let Some(leased) = take_over(launcher, program, settings, file_name).await
        && !leased.usage.has_reached_limit(settings)
    {
        return Ok(leased);
    }
    let started_at = SystemTime::now();
    let (mut startup, folder) = Startup::begin(launcher, program, settings)?;
    let (lease, link) =
        spawn(&mut startup, folder, file_name).map_err(|error| startup.error(error.to_string()))?;
    let browser = startup.finish(link).await?;
    let usage = BrowserUsage { browser_id: browser.info().id.clone(), started_at, test_count: 0 };
    Ok(LeasedBrowser { browser, usage, lease })
}

/// Connects to the first available browser. Returns `None` if there is none, or it does not answer.
async fn take_over(
    launcher: &dyn Launcher,
    program: &Path,
    settings: &Settings,
    file_name: &str,
) -> Option<LeasedBrowser> {
    let (lease, pipes, usage) =
        browser_folders(program).find_map(|folder| try_lease(folder, file_name))?;
    let lease = Arc::new(lease);
    let link = BrowserLink {
        browser_id: usage.browser_id.clone(),
        program: program.to_owned(),
        pipes,
        output: None,
        // Each process numbers its commands in a range of its own.
        last_call_id: u64::from(usage.test_count % 1000) * 1_000_000,
        role: LinkRole::Later,
        resources: lease.resources(),
    };
    let browser = launcher.connect(link, settings, settings.pool.health_timeout).await.ok()?;
    Some(LeasedBrowser { browser, usage, lease })
}

/// Takes the lease in `folder`, marks the browser as in use, and opens its pipes. Returns `None` if
/// the folder is not this user's, it has no lease file of this name, another process holds the
/// lease, or the browser cannot be reused.
fn try_lease(folder: PathBuf, file_name: &str) -> Option<(Lease, Pipes, BrowserUsage)> {
    if !is_own_folder(&folder) {
        return None;
    }
    let path = folder.join(file_name);
    let file = File::options().read(true).write(true).open(&path).ok()?;
    file.try_lock().ok()?;
    // From here on, returning `None` drops the lease, which ends the browser.
    let mut lease = Lease { file, path, folder };
    let mut json = String::new();
    lease.file.read_to_string(&mut json).ok()?;
    let usage: BrowserUsage = serde_json::from_str(&json).ok()?;
    lease.mark_in_use();
    let from_browser = open_pipe(&lease.folder.join(FROM_BROWSER), OFlags::RDONLY).ok()?;
    let to_browser = open_pipe(&lease.folder.join(TO_BROWSER), OFlags::WRONLY).ok()?;
    let pipes = Pipes { from_browser: Box::new(from_browser), to_browser: Box::new(to_browser) };
    Some((lease, pipes, usage))
}

/// Starts a browser that outlives this process. Also starts a shell that ends the browser when
/// nextest exits or the lease file is removed.
fn spawn(
    startup: &mut Startup,
    folder: BrowserFolder,
    file_name: &str,
) -> io::Result<(Arc<Lease>, BrowserLink)> {
    let (browser_reads, to_browser) = create_pipe(&folder.path().join(TO_BROWSER))?;
    let (from_browser, browser_writes) = create_pipe(&folder.path().join(FROM_BROWSER))?;
    let path = folder.path().join(file_name);
    let file = create_locked(&path)?;
    let lease = Arc::new(Lease { file, path, folder: folder.path().to_owned() });

    // The shell never reads or writes its three standard streams, and only keeps them open. Two are
    // our ends of the pipes: between tests nobody else holds them, and the browser exits when they
    // close. The third is the locked file that marks the browser's folder as in use, without which
    // another run would remove the folder.
    let mut shell = browser_cleanup_shell(&lease.folder);
    shell.stdin(from_browser.try_clone()?).stdout(to_browser.try_clone()?);
    let ends = BrowserEnds {
        reads: OwnedFd::from(browser_reads).into(),
        writes: OwnedFd::from(browser_writes).into(),
    };
    let browser = startup.command(&folder, &ends)?.spawn()?;
    let role = LinkRole::Starter { ends, group: browser.id(), is_shared: true };
    shell.arg(parent_id().to_string()).arg(&lease.path).arg(browser.id().to_string());
    shell.stderr(folder.into_lock());
    reap_in_background(browser);
    reap_in_background(shell.spawn()?);
    let pipes = Pipes { from_browser: Box::new(from_browser), to_browser: Box::new(to_browser) };
    let link = startup.link(pipes, role, lease.resources());
    Ok((lease, link))
}

/// The locked lease file. Dropping this removes the file, which ends the browser. If the process
/// exits without dropping it, as it does while the browser is in the process's static pool of
/// browsers, the file is only unlocked and the browser lives on.
pub(super) struct Lease {
    file: File,
    path: PathBuf,
    /// The browser's temporary folder.
    folder: PathBuf,
}

impl Lease {
    /// Empties the lease file, so that the browser is not reused if this process is killed.
    pub fn mark_in_use(&self) {
        let _ = self.file.set_len(0);
    }

    /// Lets another process take the browser over once this process has exited.
    pub fn mark_available(&self, usage: &BrowserUsage) {
        if let Ok(json) = serde_json::to_vec(usage) {
            let _ = self.file.write_all_at(&json, 0);
        }
    }

    /// Returns resources with which the browser's handle keeps this lease alive.
    fn resources(self: &Arc<Self>) -> BrowserResources {
        BrowserResources { folder: Some(self.folder.clone()), _guard: Box::new(Arc::clone(self)) }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// Creates a named pipe, and returns its reading end and its writing end.
fn create_pipe(path: &Path) -> io::Result<(File, File)> {
    let name = CString::new(path.as_os_str().as_bytes())?;
    // rustix has no call that creates a named pipe on macOS.
    // SAFETY: the name ends with a NUL, and outlives the call.
    if unsafe { libc::mkfifo(name.as_ptr(), 0o600) } != 0 {
        return Err(io::Error::last_os_error());
    }
    Ok((open_pipe(path, OFlags::RDONLY)?, open_pipe(path, OFlags::WRONLY)?))
}

/// Opens one end of a named pipe. A normal `open` would wait until the other end is open, which is
/// forever if the browser has died. So the pipe is opened as non-blocking, and then made blocking.
fn open_pipe(path: &Path, access: OFlags) -> io::Result<File> {
    let end = rustix::fs::open(path, access | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?;
    rustix::fs::fcntl_setfl(&end, OFlags::empty())?;
    Ok(File::from(end))
}
