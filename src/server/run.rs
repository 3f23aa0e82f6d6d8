//! The folder that all threads and processes of one run share, and the end of what they started.
//!
//! Under `cargo test` a run is one test binary. Under nextest it is nextest itself, which starts a
//! process for each test.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, OnceLock};

use crate::process::Janitor;
#[cfg(unix)]
use crate::process::reap;
use crate::sync::lock;

const PREFIX: &str = "mendwright-run-";

/// Marks a server and all that it starts, so that one which leaves its process group is still found.
#[cfg(unix)]
const MARK: &str = "_MENDWRIGHT_RUN";

/// Waits for the owner, or else for its own input to end. Servers get two seconds to stop.
#[cfg(unix)]
const SCRIPT: &str = r#"
if [ -n "$2" ]; then
    while kill -0 "$2"; do sleep 0.1; done
else
    read -r _
fi
marked() {
    grep -lzxF "_MENDWRIGHT_RUN=$1" /proc/[0-9]*/environ | cut -d/ -f3
}
signal() {
    for target in $(sed 's/^/-/' "$1/groups") $(marked "$1"); do kill -s "$2" -- "$target"; done
}
is_running() {
    [ -d /proc/self ] && { [ -n "$(marked "$1")" ]; return; }
    for group in $(cat "$1/groups"); do kill -s 0 -- "-$group" && return; done
}
if [ -s "$1/groups" ]; then
    signal "$1" TERM
    rounds=0
    while [ $((rounds += 1)) -le 40 ] && is_running "$1"; do sleep 0.05; done
    signal "$1" KILL
fi
rm -rf -- "$1"
"#;

pub(crate) struct RunFolder {
    path: PathBuf,
    /// It works when it is dropped, or at exit. Under nextest it is not this process's to wait for.
    #[cfg(unix)]
    _janitor: Option<Janitor>,
    #[cfg(windows)]
    janitor: Mutex<Janitor>,
    /// Once this is closed, the next run removes the folder, which may hold a signed-in session.
    #[cfg(windows)]
    _claim: File,
}

impl RunFolder {
    pub fn get() -> io::Result<&'static Self> {
        static FOLDER: OnceLock<RunFolder> = OnceLock::new();
        static MAKING: Mutex<()> = Mutex::new(());
        let _turn = lock(&MAKING);
        match FOLDER.get() {
            Some(folder) => Ok(folder),
            None => Self::make().map(|made| FOLDER.get_or_init(|| made)),
        }
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// Waits for every other thread and process that holds this name. Dropping the file lets go.
    pub fn lock(&self, name: &str) -> io::Result<File> {
        let file = File::create(self.file(&format!("{name}.lock")))?;
        file.lock().map(|()| file)
    }

    fn private_folder(owner: u32) -> io::Result<PathBuf> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        Ok(builder.prefix(&format!("{PREFIX}{owner}-")).tempdir()?.keep())
    }
}

#[cfg(unix)]
impl RunFolder {
    fn make() -> io::Result<Self> {
        use std::os::unix::fs::{DirBuilderExt, MetadataExt};

        let Ok(run) = std::env::var("NEXTEST_RUN_ID") else {
            let path = Self::private_folder(std::process::id())?;
            let janitor = Janitor::of(Janitor::shell(SCRIPT).arg(&path))?;
            return Ok(Self { path, _janitor: Some(janitor) });
        };
        let owner = std::os::unix::process::parent_id();
        let path = std::env::temp_dir()
            .join(format!("{PREFIX}{owner}-{}", crate::naming::digest(run.as_bytes())));
        // SAFETY: `geteuid` takes nothing and cannot fail.
        let user = unsafe { libc::geteuid() };
        match fs::DirBuilder::new().mode(0o700).create(&path) {
            Ok(()) => reap(Janitor::shell(SCRIPT).arg(&path).arg(owner.to_string()).spawn()?),
            Err(_)
                if fs::symlink_metadata(&path).is_ok_and(|it| it.is_dir() && it.uid() == user) => {}
            Err(error) => return Err(error),
        }
        Ok(Self { path, _janitor: None })
    }

    /// Starts a shell command that ends with the run. Its exit status is written to `exit_file`.
    pub(super) fn spawn(
        &self,
        line: &str,
        exit_file: &Path,
        prepare: impl FnOnce(&mut Command),
    ) -> io::Result<()> {
        use std::os::unix::process::CommandExt;

        // The leader lists its own group first, and outlives the command so that no stranger can
        // come by the group's number.
        const LEADER: &str =
            r#"echo $$ >> "$3" || exit; /bin/sh -c "$1"; echo $? > "$2"; exec sleep 2147483647"#;
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", LEADER, "mendwright-web-server", line])
            .arg(exit_file)
            .arg(self.file("groups"));
        prepare(&mut command);
        command.env(MARK, &self.path).process_group(0).spawn().map(reap)
    }

    /// Whether the servers of a run that has just ended may still be answering.
    pub(super) fn is_another_ending(&self) -> bool {
        let others =
            self.path.parent().and_then(|parent| fs::read_dir(parent).ok()).into_iter().flatten();
        others.flatten().any(|entry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            let owner = name
                .strip_prefix(PREFIX)
                .and_then(|rest| rest.split('-').next()?.parse::<i32>().ok());
            // SAFETY: signal 0 only asks whether the process is there.
            let has_ended =
                owner.is_some_and(|owner| owner > 0 && unsafe { libc::kill(owner, 0) } != 0);
            has_ended && entry.path().join("groups").exists()
        })
    }
}

/// Each process has its own servers, since nothing outlives it that could end them.
#[cfg(windows)]
impl RunFolder {
    fn make() -> io::Result<Self> {
        crate::process::sweep(&std::env::temp_dir());
        let path = Self::private_folder(std::process::id())?;
        let _claim = crate::process::claim_folder(&path)?;
        Ok(Self { janitor: Mutex::new(Janitor::hire(&path)?), _claim, path })
    }

    pub(super) fn spawn(
        &self,
        line: &str,
        exit_file: &Path,
        prepare: impl FnOnce(&mut Command),
    ) -> io::Result<()> {
        use std::os::windows::process::CommandExt;

        let mut command = Command::new("cmd");
        command.args(["/D", "/S", "/C"]).raw_arg(format!("\"{line}\""));
        prepare(&mut command);
        let _spawning = lock(&crate::process::SPAWNING);
        let mut child = lock(&self.janitor).spawn(&mut command)?;
        let exit_file = exit_file.to_owned();
        std::thread::spawn(move || {
            fs::write(exit_file, child.wait()?.code().unwrap_or(-1).to_string())
        });
        Ok(())
    }

    pub(super) fn is_another_ending(&self) -> bool {
        false
    }
}
