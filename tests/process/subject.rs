//! Runs the tests in `tests/subjects` as a program.

use std::io::{BufRead, BufReader, PipeReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    // With the whole workspace's features, as `scripts/test` builds, or much would be built twice.
    cargo.args(["test", "--workspace", "--test", "subjects", "--no-run", "--message-format=json"]);
    // Build scripts watch some of the variables that cargo sets for a test.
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

/// The browser that a test on this machine takes.
static FOUND_BROWSER: LazyLock<String> = LazyLock::new(|| {
    let found = mendwright::__private::Checkup::of("/".as_ref()).unwrap().browser().unwrap();
    found.split_once(" at ").unwrap().1.to_owned()
});

/// A run in a package folder and a temporary folder of its own, with no settings but those given.
pub struct Subject {
    pub command: Command,
    pub folder: TempDir,
}

impl Subject {
    pub fn new(arguments: &str) -> Self {
        let mut command = Command::new(&*PROGRAM);
        command.args(arguments.split(' '));
        Self::of(command)
    }

    /// A shell in nextest's place, whose `script` starts a process for each test with `"$0"`.
    pub fn like_nextest(script: &str) -> Self {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{script}\nexit")]).arg(&*PROGRAM);
        Self::of(shell).env("NEXTEST_RUN_ID", "a")
    }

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

    pub fn settings(self, text: &str) -> Self {
        std::fs::write(self.folder.path().join("mendwright.toml"), text).unwrap();
        self
    }

    /// Makes a shell script the browser. In it, `$browser` is the real one.
    pub fn browser_script(self, script: &str) -> Self {
        let path = self.folder.path().join("browser");
        let text = format!("#!/bin/sh\nbrowser='{}'\n{script}\n", *FOUND_BROWSER);
        // Written by another process: one that we wrote could still be open in a thread's fork.
        let mut write = Command::new("sh");
        write.args(["-c", r#"printf %s "$1" > "$0" && chmod +x "$0""#]).arg(&path).arg(text);
        assert!(write.status().unwrap().success());
        self.env("MENDWRIGHT_BROWSER", path)
    }

    pub fn start(mut self) -> Running {
        let (reader, writer) = std::io::pipe().unwrap();
        self.command.stdin(Stdio::piped()).stdout(writer.try_clone().unwrap()).stderr(writer);
        // A shell's background job ignores Ctrl-C, and so would all that it starts.
        // SAFETY: `signal` may be called between fork and exec.
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(&mut self.command, || {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                Ok(())
            });
        }
        let child = self.command.spawn().unwrap();
        Running {
            child,
            output: BufReader::new(reader),
            printed: String::new(),
            folder: self.folder,
        }
    }

    /// Runs it to its end, and returns all that it printed.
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

pub struct Running {
    pub child: Child,
    output: BufReader<PipeReader>,
    pub printed: String,
    pub folder: TempDir,
}

impl Running {
    #[track_caller]
    pub fn await_words(&mut self, words: &str) {
        while !self.printed.contains(words) {
            let read = self.output.read_line(&mut self.printed).unwrap();
            assert!(read > 0, "it ended without saying {words:?}:\n{}", self.printed);
        }
    }

    pub fn tell(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    pub fn finish(&mut self) -> ExitStatus {
        drop(self.child.stdin.take());
        self.output.read_to_string(&mut self.printed).unwrap();
        self.child.wait().unwrap()
    }

    pub fn temp_files(&self) -> Vec<PathBuf> {
        files_in(&self.folder.path().join("tmp"))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// For what another process does in its own time, and tells nobody.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !holds() {
        assert!(Instant::now() < deadline, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
