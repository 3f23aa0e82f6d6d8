//! A scratch Cargo project like a user's, and helpers that run commands in it. The app under test
//! is the file `app.html`, which the project's tests read at run time.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A scratch project, by the path of its folder.
pub struct Project(pub PathBuf);

/// The start of every project's `tests/e2e.rs`.
const PRELUDE: &str = r#"#![deny(warnings)]
use mendwright::prelude::*;

async fn open(page: &Page) -> Result {
    page.set_content(std::fs::read_to_string("app.html")?).await
}
"#;

impl Project {
    /// Creates a project that depends on the library, with `tests` in its `tests/e2e.rs`. `name`
    /// must be unique among the tests, since it names the folder.
    pub fn new(name: &str, tests: &str) -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
        let project = Self::empty(name);
        // The project uses this workspace's versions, profiles and features, so that the large
        // crate of browser protocol types is not built a second time.
        let our_manifest = std::fs::read_to_string(root.join("Cargo.toml")).unwrap();
        let profiles = &our_manifest[our_manifest.find("[profile.").unwrap()..];
        let manifest = format!(
            "[package]\nname = '{name}'\nedition = '2024'\n[workspace]\n[features]\nextra = []\n\
             [dev-dependencies]\nmendwright = {{ path = {root:?}, features = ['age'] }}\n\
             serde = {{ version = '1', features = ['alloc', 'rc'] }}\nserde_core = '1'\n\
             serde_json = {{ version = '1', features = ['alloc', 'raw_value', 'unbounded_depth'] }}\n\
             proc-macro2 = {{ version = '1', features = ['span-locations'] }}\n\
             regex-automata = {{ version = '0.4', default-features = false, features = ['dfa-build'] }}\n\
             {profiles}"
        );
        project.write("Cargo.toml", &manifest);
        std::fs::copy(root.join("Cargo.lock"), project.0.join("Cargo.lock")).unwrap();
        project.write("mendwright.toml", "output_dir = 'output'");
        project.write("tests/e2e.rs", &format!("{PRELUDE}{tests}"));
        project
    }

    /// Creates a folder with no package in it, for a command that needs no Cargo.
    pub fn empty(name: &str) -> Self {
        let project = Self(Path::new(env!("CARGO_TARGET_TMPDIR")).join(name));
        let _ = std::fs::remove_dir_all(&project.0);
        std::fs::create_dir_all(&project.0).unwrap();
        // Being a workspace root keeps the settings of the surrounding workspace from applying.
        project.write("Cargo.toml", "[workspace]");
        project
    }

    /// Returns the sorted paths of all files at any depth below one of the project's folders.
    pub fn files(&self, folder: impl AsRef<Path>) -> Vec<PathBuf> {
        let entries = self.0.join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path());
        let mut files: Vec<_> = entries
            .flat_map(|path| if path.is_dir() { self.files(path) } else { vec![path] })
            .collect();
        files.sort();
        files
    }

    pub fn url(&self, path: &str) -> String {
        reqwest::Url::from_file_path(self.0.join(path)).unwrap().into()
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.0.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.0.join(path)).unwrap()
    }

    /// Runs `cargo test`, asserts whether it passes, and returns its output. `settings` are
    /// `MENDWRIGHT_` variables without that prefix, such as `HEAL=off TIMEOUT=1s`.
    #[track_caller]
    pub fn test(&self, settings: &str, passes: bool) -> String {
        let mut cargo = self.command(env!("CARGO"));
        let settings = settings.split_whitespace().filter_map(|setting| setting.split_once('='));
        cargo.arg("test").envs(settings.map(|(name, value)| (format!("MENDWRIGHT_{name}"), value)));
        run_to_end(&mut cargo, "", if passes { 0 } else { 101 })
    }

    /// Runs Cargo, asserts its exit code, and returns its output.
    #[track_caller]
    pub fn cargo(&self, arguments: &str, code: i32) -> String {
        run_to_end(self.command(env!("CARGO")).args(arguments.split(' ')), "", code)
    }

    /// Runs `cargo mendwright` with `input` on standard input, asserts its exit code, and returns
    /// its output.
    #[track_caller]
    pub fn run(&self, arguments: &str, input: &str, code: i32) -> String {
        run_to_end(self.mendwright().args(arguments.split(' ')), input, code)
    }

    /// Returns the `cargo mendwright` command, started as Cargo would start it.
    pub fn mendwright(&self) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_cargo-mendwright"));
        command.arg("mendwright");
        command
    }

    /// Returns the `cargo mendwright` command, limited to writing 512 bytes to any file. `prelude`
    /// is shell code to run first.
    #[cfg(unix)]
    pub fn mendwright_on_a_full_disk(&self, prelude: &str) -> Command {
        let mut shell = self.command("sh");
        shell.args(["-c", &format!("{prelude}\nulimit -c 0; ulimit -f 1; exec \"$0\" \"$@\"")]);
        shell.arg(env!("CARGO_BIN_EXE_cargo-mendwright"));
        shell
    }

    /// Returns a command that runs in the project's folder. It shares this workspace's target
    /// directory, and does not inherit the variables of the outer test run.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let is_of_this_run = |name: &String| {
            let starts = ["MENDWRIGHT_", "CARGO_PKG", "CARGO_MANIFEST", "NEXTEST", "CLICOLOR"];
            starts.iter().any(|start| name.starts_with(start)) && name != "MENDWRIGHT_BROWSER"
        };
        let named =
            ["CI", "GITHUB_ACTIONS", "NO_COLOR", "RUSTC_WORKSPACE_WRAPPER"].map(String::from);
        for name in std::env::vars().map(|(name, _)| name).filter(is_of_this_run).chain(named) {
            command.env_remove(name);
        }
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
        command
            .current_dir(&self.0)
            .env("CARGO_TARGET_DIR", target)
            .env("CARGO_NET_OFFLINE", "true");
        command
    }
}

/// Runs a command with `input` on standard input, and asserts its exit code. Returns its standard
/// output followed by its standard error.
#[track_caller]
pub fn run_to_end(command: &mut Command, input: &str, code: i32) -> String {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{printed}");
    printed
}

#[track_caller]
pub fn assert_contains_all(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}
