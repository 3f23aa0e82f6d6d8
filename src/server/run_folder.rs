//! The temporary folder that all threads and processes of one test run share. `RunFolder` also
//! starts the commands of web servers, and has them stopped and the folder removed when the run
//! ends.
//!
//! Under `cargo test`, a run is one test binary. nextest starts a process for each test, so there a
//! run lasts as long as nextest itself. On Windows, every process is a run of its own.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, OnceLock};

use crate::process::ProcessCleanup;
#[cfg(unix)]
use crate::process::{cleanup_shell, is_own_folder, reap_in_background, shell_command};
use crate::sync::lock;

/// The start of a run folder's name. Next in the name comes the id of the process that owns the
/// run: the test binary, or nextest.
const PREFIX: &str = "mendwright-run-";

/// An environment variable that is set to the run's folder for each server. The server's child
/// processes inherit the variable, so the cleanup script `end_run.sh` can find even a process that
/// has left the server's process group.
#[cfg(unix)]
const MARKER_VARIABLE: &str = "_MENDWRIGHT_RUN";

/// The name of the file that lists the process groups of the run's servers. The same name is
/// written in the script `end_run.sh`.
#[cfg(unix)]
const GROUPS_FILE: &str = "groups";

pub(crate) struct RunFolder {
    path: PathBuf,
    /// The shell that stops the servers and removes the folder when this process exits. `None`
    /// under nextest, where that shell has to outlive this process.
    #[cfg(unix)]
    _cleanup: Option<ProcessCleanup>,
    /// Starts the servers. At exit it stops them and removes the folder.
    #[cfg(windows)]
    cleanup: Mutex<ProcessCleanup>,
    /// Marks the folder as in use. If this process is killed, the next run finds the file unlocked
    /// and removes the folder. That matters because the folder may hold a signed-in session.
    #[cfg(windows)]
    _folder_lock: File,
}

impl RunFolder {
    /// Returns the folder of this run, which is created on first use.
    pub fn get() -> io::Result<&'static Self> {
        static FOLDER: OnceLock<RunFolder> = OnceLock::new();
        static OPENING: Mutex<()> = Mutex::new(());
        let _guard = lock(&OPENING);
        match FOLDER.get() {
            Some(folder) => Ok(folder),
            None => Self::open().map(|folder| FOLDER.get_or_init(|| folder)),
        }
    }

    /// Returns the path of the file `name` in the folder.
    pub fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// Takes the lock called `name`, and blocks while another thread or process of the run holds
    /// it. Dropping the returned file releases the lock.
    pub fn lock(&self, name: &str) -> io::Result<File> {
        let file = File::create(self.file(&format!("{name}.lock")))?;
        file.lock().map(|()| file)
    }

    /// Creates a folder with a random name that only this user can read.
    fn create_private_folder() -> io::Result<PathBuf> {
        let owner = std::process::id();
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        Ok(builder.prefix(&format!("{PREFIX}{owner}-")).tempdir()?.keep())
    }
}

#[cfg(unix)]
impl RunFolder {
    /// Creates the folder, or under nextest finds the one that an earlier test has created. The
    /// process that creates the folder also starts the shell that cleans up after the run.
    fn open() -> io::Result<Self> {
        use std::os::unix::fs::DirBuilderExt;

        let mut shell = cleanup_shell(include_str!("end_run.sh"));
        let Ok(run_id) = std::env::var("NEXTEST_RUN_ID") else {
            let path = Self::create_private_folder()?;
            let cleanup = ProcessCleanup::start_shell(shell.arg(&path))?;
            return Ok(Self { path, _cleanup: Some(cleanup) });
        };
        let nextest_id = std::os::unix::process::parent_id();
        let name = format!("{PREFIX}{nextest_id}-{}", crate::naming::digest(run_id.as_bytes()));
        let path = std::env::temp_dir().join(name);
        match fs::DirBuilder::new().mode(0o700).create(&path) {
            Ok(()) => reap_in_background(shell.arg(&path).arg(nextest_id.to_string()).spawn()?),
            Err(_) if is_own_folder(&path) => {}
            Err(error) => return Err(error),
        }
        Ok(Self { path, _cleanup: None })
    }

    /// Starts the shell command `line`, which is stopped when the run ends. If it exits before
    /// that, its status is written to `exit_file`. `configure` sets its environment and output.
    pub(super) fn spawn(
        &self,
        line: &str,
        exit_file: &Path,
        configure: impl FnOnce(&mut Command),
    ) -> io::Result<()> {
        let mut command = shell_command("mendwright-web-server", include_str!("run_command.sh"));
        command.arg(line).arg(exit_file).arg(self.file(GROUPS_FILE));
        configure(&mut command);
        reap_in_background(command.env(MARKER_VARIABLE, &self.path).spawn()?);
        Ok(())
    }

    /// Returns whether another run has ended, but its servers may still be listening. That is so
    /// while a folder that lists servers remains, though the process in its name has gone.
    pub(super) fn is_another_run_ending(&self) -> bool {
        use rustix::process::{Pid, test_kill_process};

        let Some(Ok(mut siblings)) = self.path.parent().map(fs::read_dir) else { return false };
        siblings.any(|entry| {
            let Ok(entry) = entry else { return false };
            let name = entry.file_name().to_string_lossy().into_owned();
            let owner = name
                .strip_prefix(PREFIX)
                .and_then(|rest| Pid::from_raw(rest.split('-').next()?.parse().ok()?));
            let has_ended = owner.is_some_and(|owner| test_kill_process(owner).is_err());
            has_ended && entry.path().join(GROUPS_FILE).exists()
        })
    }
}

/// On Windows each process has its own folder and servers, even under nextest, because there is no
/// cleanup shell that could outlive the process and stop them later.
#[cfg(windows)]
impl RunFolder {
    fn open() -> io::Result<Self> {
        crate::process::remove_abandoned_folders(&std::env::temp_dir());
        let path = Self::create_private_folder()?;
        let _folder_lock = crate::process::lock_folder(&path)?;
        Ok(Self { cleanup: Mutex::new(ProcessCleanup::new(&path)?), _folder_lock, path })
    }

    /// Starts the shell command `line`, which is stopped when this process ends. If it exits before
    /// that, its status is written to `exit_file`. `configure` sets its environment and output.
    pub(super) fn spawn(
        &self,
        line: &str,
        exit_file: &Path,
        configure: impl FnOnce(&mut Command),
    ) -> io::Result<()> {
        use std::os::windows::process::CommandExt;

        let mut command = Command::new("cmd");
        command.args(["/D", "/S", "/C"]).raw_arg(format!("\"{line}\""));
        configure(&mut command);
        let _spawn_guard = lock(&crate::process::SPAWN_LOCK);
        let mut child = lock(&self.cleanup).spawn(&mut command)?;
        let exit_file = exit_file.to_owned();
        std::thread::spawn(move || {
            fs::write(exit_file, child.wait()?.code().unwrap_or(-1).to_string())
        });
        Ok(())
    }

    /// Always returns false, since Windows ends a run's servers together with its process.
    pub(super) fn is_another_run_ending(&self) -> bool {
        false
    }
}
