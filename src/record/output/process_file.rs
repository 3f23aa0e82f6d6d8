//! Records how a test binary or a test command has ended, so that a report can show a crash or a
//! kill. The tests' own records cannot show that, since a test that never began has no record.
//!
//! A test's *record* is the log of its actions and assertions. A *run* is one `cargo test` or
//! nextest command, or all the commands that have the same `run_id` setting.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::{files, folders};
use crate::config::Settings;
use crate::naming::{digest, timestamp};
use crate::record::stored::format::{
    PROCESS_EXTENSION, Partition, ProcessEnd, ProcessRecord, VERSION,
};

/// A file in a run's folder that describes a process. Until `end` is called, the file says that the
/// process is running or was killed.
pub struct ProcessFile {
    path: PathBuf,
    process: ProcessRecord,
}

impl ProcessFile {
    /// Writes a file which says that `program` has begun. This replaces the file of any earlier
    /// process in the run that had the same `id`.
    pub fn begin(
        output: &Path,
        keep_runs: u32,
        run: &str,
        id: &str,
        program: &str,
        partition: Option<Partition>,
    ) -> io::Result<Self> {
        let path = folders::run_folder(output, run, keep_runs)?.join(id);
        let path = path.with_extension(PROCESS_EXTENSION);
        let (run, program, started) = (run.to_owned(), program.to_owned(), timestamp());
        let process =
            ProcessRecord { version: VERSION, run, program, partition, started, end: None };
        files::write_private(&path, &serde_json::to_vec(&process)?)?;
        Ok(Self { path, process })
    }

    /// Records the exit code, which is `None` if a signal ended the process.
    pub fn end(&self, code: Option<i32>) -> io::Result<()> {
        let end = Some(ProcessEnd { at: timestamp(), code });
        // This runs in an exit hook, so it writes the file directly. Naming a temporary file would
        // need thread-local data, which is gone by then.
        std::fs::write(
            &self.path,
            serde_json::to_vec(&ProcessRecord { end, ..self.process.clone() })?,
        )
    }
}

/// The file of this test binary.
static OWN_FILE: OnceLock<Option<ProcessFile>> = OnceLock::new();

/// Writes a `ProcessFile` for this process, on the first call only. When the process exits, the
/// file is removed if the exit code is 0 or unknown, and otherwise gets the exit code. Writes
/// nothing if no exit hook can be installed, as on Windows.
pub(crate) fn record_this_process(package_dir: &Path, settings: &Settings) {
    OWN_FILE.get_or_init(|| {
        if !install_exit_hook() {
            return None;
        }
        // A retry by nextest has the same arguments, and so replaces the file of the failed try.
        let arguments = Vec::from_iter(std::env::args_os());
        let id = digest(format!("{} {arguments:?}", folders::shard_id()).as_bytes());
        let binary = Path::new(arguments.first()?).file_name()?.display();
        let program = match std::env::var("NEXTEST_TEST_NAME") {
            Ok(test) => format!("{binary} {test}"),
            Err(_) => binary.to_string(),
        };
        let (output, run) =
            (folders::output_folder(package_dir, settings), folders::run_id(settings));
        // An error is ignored here. If the output folder cannot be written, the user is told so
        // when the test's own record is written.
        ProcessFile::begin(&output, settings.keep_runs, &run, &id, &program, partition_of_nextest())
            .ok()
    });
}

/// Records that this process is exiting with `code`.
pub(crate) fn record_exit(code: i32) {
    if let Some(Some(file)) = OWN_FILE.get() {
        let _ = if code == 0 { std::fs::remove_file(&file.path) } else { file.end(Some(code)) };
    }
}

/// Makes the process call `record_exit` when it exits, and returns whether the hook could be
/// installed. Only glibc passes the exit code to an exit hook.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn install_exit_hook() -> bool {
    use std::ffi::{c_int, c_void};

    unsafe extern "C" {
        fn on_exit(hook: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    }
    extern "C" fn hook(code: c_int, _: *mut c_void) {
        record_exit(code);
    }
    // SAFETY: the declaration is that of glibc, and the hook does not use its argument.
    unsafe { on_exit(hook, std::ptr::null_mut()) == 0 }
}

/// Without glibc the exit code is unknown, so every orderly exit counts as a success.
#[cfg(all(unix, not(all(target_os = "linux", target_env = "gnu"))))]
fn install_exit_hook() -> bool {
    extern "C" fn hook() {
        record_exit(0);
    }
    // SAFETY: the hook is a plain function that lives as long as the process.
    unsafe { libc::atexit(hook) == 0 }
}

/// Windows gets no process file. `std::process::exit`, with which a test binary ends if a test has
/// failed, runs no hook there. So every such binary would look as if it had been killed.
#[cfg(not(unix))]
fn install_exit_hook() -> bool {
    false
}

/// The shard that nextest's arguments select, as in `--partition slice:1/2`.
pub fn partition_in(arguments: &[impl AsRef<OsStr>]) -> Option<Partition> {
    let words = arguments.iter().filter_map(|word| word.as_ref().to_str());
    let mut words = words.take_while(|word| *word != "--").flat_map(|word| word.splitn(2, '='));
    words.find(|word| *word == "--partition")?;
    let (number, total) = words.next()?.split_once(':')?.1.split_once('/')?;
    Some(Partition { number: number.parse().ok()?, total: total.parse().ok()?, plan: None })
}

/// The shard that nextest is running. nextest sets no variable for it, so it is read from the
/// arguments of the parent process, which only Linux shows.
#[cfg(target_os = "linux")]
pub(super) fn partition_of_nextest() -> Option<Partition> {
    std::env::var_os("NEXTEST_RUN_ID")?;
    let parent = std::os::unix::process::parent_id();
    let arguments = std::fs::read(format!("/proc/{parent}/cmdline")).ok()?;
    partition_in(&Vec::from_iter(String::from_utf8_lossy(&arguments).split('\0')))
}

#[cfg(not(target_os = "linux"))]
pub(super) fn partition_of_nextest() -> Option<Partition> {
    None
}
