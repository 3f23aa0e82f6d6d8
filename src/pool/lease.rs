//! A browser that outlives its process, for the next test of a nextest run to take over.
//!
//! It speaks over named pipes in its private folder, so no port is open to other users. One process
//! at a time holds the lock on its lease file. That file is empty while a test has the browser, so
//! the browser of a test that was killed is ended, not handed on.

use std::ffi::CString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use super::Service;
use crate::naming::digest;
use crate::process::{Janitor, create_locked, reap};
use crate::protocol::cdp::Connection;
use crate::protocol::cdp::browser::pipes;
use crate::protocol::cdp::browser::scratch::{self, Scratch};

const TO_BROWSER: &str = "commands";
const FROM_BROWSER: &str = "answers";

/// Ends the browser with nextest, or when its lease file goes. Between tests it alone holds the
/// pipes open, and so is the browser's lifeline.
const KEEPER: &str =
    r#"group=$4; while kill -0 "$2" && [ -e "$3" ] && kill -s 0 -- "-$group"; do sleep 0.1; done"#;

/// Dropping it ends the browser. The end of the process does not.
pub(crate) struct Lease {
    file: File,
    path: PathBuf,
    pub folder: PathBuf,
}

impl Drop for Lease {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

impl Lease {
    /// The name of the lease files of this run's browsers of one kind. `None` outside nextest.
    pub fn name(program: &Path, flags: &[String]) -> Option<String> {
        let run = std::env::var("NEXTEST_RUN_ID").ok()?;
        let kind = format!("{run} {} {} {flags:?}", parent_id(), program.display());
        Some(format!("lease-{}", digest(kind.as_bytes())))
    }

    /// Takes a browser that an earlier test has handed on.
    pub fn take_over(program: &Path, name: &str) -> Option<(Self, Arc<Connection>, Service)> {
        // SAFETY: `geteuid` takes nothing and cannot fail.
        let user = unsafe { libc::geteuid() };
        scratch::folders_for(program).find_map(|folder| {
            fs::symlink_metadata(&folder).ok().filter(|it| it.is_dir() && it.uid() == user)?;
            let path = folder.join(name);
            let file = File::options().read(true).write(true).open(&path).ok()?;
            file.try_lock().ok()?;
            let (mut lease, mut note) = (Self { file, path, folder }, Vec::new());
            lease.file.read_to_end(&mut note).ok()?;
            let service: Service = serde_json::from_slice(&note).ok()?;
            lease.withhold();
            let answers = open_pipe(&lease.folder.join(FROM_BROWSER), false).ok()?;
            let commands = open_pipe(&lease.folder.join(TO_BROWSER), true).ok()?;
            let connection = Connection::over_pipes(answers, commands).ok()?;
            // A late answer to the last holder must not pass for one of ours.
            connection.number_calls_from(u64::from(service.tests % 1000) * 1_000_000);
            Some((lease, connection, service))
        })
    }

    pub fn start(
        mut browser: Command,
        scratch: Scratch,
        name: &str,
    ) -> io::Result<(Self, Arc<Connection>)> {
        let (browser_reads, commands) = make_pipe(&scratch.path().join(TO_BROWSER))?;
        let (answers, browser_writes) = make_pipe(&scratch.path().join(FROM_BROWSER))?;
        let path = scratch.path().join(name);
        let file = create_locked(&path)?;
        let lease = Self { file, path, folder: scratch.path().to_owned() };
        let mut keeper = Janitor::shell_for_browser(KEEPER, &lease.folder);
        keeper.stdin(answers.try_clone()?).stdout(commands.try_clone()?);
        pipes::attach(&mut browser, &browser_reads, &browser_writes)?;
        let browser = browser.spawn()?;
        keeper.arg(parent_id().to_string()).arg(&lease.path);
        keeper.arg(browser.id().to_string()).stderr(scratch.into_lock());
        reap(browser);
        reap(keeper.spawn()?);
        Ok((lease, Connection::over_pipes(answers, commands)?))
    }

    /// A test has the browser.
    pub fn withhold(&self) {
        let _ = self.file.set_len(0);
    }

    /// Lets another process have the browser, once this one has ended.
    pub fn hand_on(&self, service: &Service) {
        let _ = serde_json::to_vec(service).map(|note| self.file.write_all_at(&note, 0));
    }
}

/// Returns its end for reading, and that for writing.
fn make_pipe(path: &Path) -> io::Result<(File, File)> {
    let name = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: the name ends with a NUL, and outlives the call.
    if unsafe { libc::mkfifo(name.as_ptr(), 0o600) } != 0 {
        return Err(io::Error::last_os_error());
    }
    Ok((open_pipe(path, false)?, open_pipe(path, true)?))
}

/// Does not wait for the other end, which may have died.
fn open_pipe(path: &Path, writes: bool) -> io::Result<File> {
    let end =
        File::options().read(!writes).write(writes).custom_flags(libc::O_NONBLOCK).open(path)?;
    // SAFETY: the descriptor is open, and only its flags change.
    match unsafe { libc::fcntl(end.as_raw_fd(), libc::F_SETFL, 0) } {
        0 => Ok(end),
        _ => Err(io::Error::last_os_error()),
    }
}
