//! Builds the tests in `tests/subjects` and runs them as a child process. Those tests are called
//! subjects, because the tests in this folder observe how a run of them behaves.

use std::io::{BufRead, BufReader, PipeReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

/// The path of the subjects' test executable, which is built on first use.
pub static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    // Build with the whole workspace's features, as `scripts/test` does. Otherwise many
    // dependencies would be built a second time.
    cargo.args(["test", "--workspace", "--test", "subjects", "--no-run", "--message-format=json"]);
    // Build scripts watch some of the variables that cargo sets for a running test, so passing
    // those on would cause a rebuild.
    for (name, _) in std::env::vars()
        .filter(|(name, _)| name.starts_with("CARGO_PKG") || name.starts_with("CARGO_MANIFEST"))
    {
        cargo.env_remove(name);
    }
    let built = cargo.stderr(Stdio::inherit()).output().unwrap();
    let messages =
        built.stdout.lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    messages
        .filter(|message| message["target"]["name"] == "subjects")
        .filter_map(|message| message["executable"].as_str().map(PathBuf::from))
        .last()
        .expect("the subjects build")
});

/// The path of the browser that Mendwright finds on this machine.
static FOUND_BROWSER: LazyLock<String> = LazyLock::new(|| {
    let found =
        mendwright::__private::Doctor::for_package("/".as_ref()).unwrap().check_browser().unwrap();
    found.split_once(" at ").unwrap().1.to_owned()
});

/// A run of the subjects that has not started yet. It has a package folder and a temporary folder
/// of its own, and no settings except those that the test gives it.
pub struct Subject {
    pub command: Command,
    pub folder: TempDir,
}

impl Subject {
    /// Prepares a run with these space-separated arguments for the test harness.
    pub fn new(arguments: &str) -> Self {
        let mut command = Command::new(&*PROGRAM);
        command.args(arguments.split(' '));
        Self::of(command)
    }

    /// Prepares a run that imitates nextest, which starts one process for each test. A shell takes
    /// nextest's place and runs `script`, in which `"$0"` is the subjects' executable.
    pub fn like_nextest(script: &str) -> Self {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{script}\nexit")]).arg(&*PROGRAM);
        Self::of(shell).env("NEXTEST_RUN_ID", "a")
    }

    /// Prepares a run of any command, without the environment variables that would affect it.
    pub fn of(mut command: Command) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("tmp")).unwrap();
        let is_setting = |name: &str| {
            name.starts_with("MENDWRIGHT_")
                || name.starts_with("INSTA_")
                || name.ends_with("_API_KEY")
        };
        for (name, _) in
            std::env::vars().filter(|(name, _)| is_setting(name) && name != "MENDWRIGHT_BROWSER")
        {
            command.env_remove(name);
        }
        for name in [
            "CI",
            "NEXTEST_RUN_ID",
            "GITHUB_ACTIONS",
            "DISPLAY",
            "WAYLAND_DISPLAY",
            "RUST_BACKTRACE",
            "RUST_TEST_NOCAPTURE",
        ] {
            command.env_remove(name);
        }
        command.env("TMPDIR", folder.path().join("tmp")).env("CARGO_MANIFEST_DIR", folder.path());
        command.env("MENDWRIGHT_OUTPUT_DIR", "output");
        Self { command, folder }
    }

    pub fn env(mut self, name: &str, value: impl AsRef<std::ffi::OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Writes `text` as the run's `mendwright.toml`.
    pub fn settings(self, text: &str) -> Self {
        std::fs::write(self.folder.path().join("mendwright.toml"), text).unwrap();
        self
    }

    /// Makes the run start a shell script in place of the browser. In the script, `$browser` is the
    /// path of the real browser.
    pub fn browser_script(self, script: &str) -> Self {
        let path = self.folder.path().join("browser");
        let text = format!("#!/bin/sh\nbrowser='{}'\n{script}\n", *FOUND_BROWSER);
        // Another process writes the file. If this process did, a child that another thread forks
        // could inherit the open file, and executing the script would fail with "text file busy".
        let mut write = Command::new("sh");
        write.args(["-c", r#"printf %s "$1" > "$0" && chmod +x "$0""#]).arg(&path).arg(text);
        assert!(write.status().unwrap().success());
        self.env("MENDWRIGHT_BROWSER", path)
    }

    pub fn start(mut self) -> RunningSubject {
        let (reader, writer) = std::io::pipe().unwrap();
        self.command.stdin(Stdio::piped()).stdout(writer.try_clone().unwrap()).stderr(writer);
        // If these tests run as a shell's background job, they ignore SIGINT, and the child would
        // inherit that. Restore the default.
        // SAFETY: `signal` is async-signal-safe, so it may be called between `fork` and `exec`.
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(&mut self.command, || {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                Ok(())
            });
        }
        let child = self.command.spawn().unwrap();
        RunningSubject {
            child,
            output: BufReader::new(reader),
            printed: String::new(),
            folder: self.folder,
        }
    }

    /// Runs to the end, and asserts that the exit status matches `success` and that the output
    /// contains `words`. Returns the output.
    #[track_caller]
    pub fn expect(self, success: bool, words: &str) -> String {
        let mut running = self.start();
        let status = running.finish();
        let printed = std::mem::take(&mut running.printed);
        assert!(
            status.success() == success && printed.contains(words),
            "{status}, and no {words:?} in:\n{printed}"
        );
        printed
    }
}

/// A run of the subjects that has started. Dropping it kills the process.
pub struct RunningSubject {
    pub child: Child,
    output: BufReader<PipeReader>,
    /// The stdout and stderr that have been read so far.
    pub printed: String,
    pub folder: TempDir,
}

impl RunningSubject {
    /// Reads output until it contains `words`. Panics if the output ends first.
    #[track_caller]
    pub fn wait_for_output(&mut self, words: &str) {
        while !self.printed.contains(words) {
            let read = self.output.read_line(&mut self.printed).unwrap();
            assert!(read > 0, "it ended without saying {words:?}:\n{}", self.printed);
        }
    }

    /// Writes a line to the run's stdin.
    pub fn send_line(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    /// Closes stdin, reads the remaining output, and waits for the process to exit.
    pub fn finish(&mut self) -> ExitStatus {
        drop(self.child.stdin.take());
        self.output.read_to_string(&mut self.printed).unwrap();
        self.child.wait().unwrap()
    }

    /// Returns the entries in the run's temporary folder.
    pub fn temp_files(&self) -> Vec<PathBuf> {
        files_in(&self.folder.path().join("tmp"))
    }
}

impl Drop for RunningSubject {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// Polls until `holds` returns true, and panics after 30 s. This is for changes that another
/// process makes without any notification. `what` describes the change for the panic message.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !holds() {
        assert!(Instant::now() < deadline, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
