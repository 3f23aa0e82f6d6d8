//! A Cargo project as a user would have it. Its app is `app.html`, which its tests read at run time.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub struct Project(pub PathBuf);

/// What `tests/e2e.rs` starts with.
const PRELUDE: &str = r#"#![deny(warnings)]
use mendwright::prelude::*;

async fn open(page: &Page) -> Result {
    page.set_content(std::fs::read_to_string("app.html")?).await
}
"#;

impl Project {
    pub fn new(name: &str, tests: &str) -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
        let project = Self::empty(name);
        // With our versions, profile and features, the protocol's types are not built a second time.
        let ours = std::fs::read_to_string(root.join("Cargo.toml")).unwrap();
        let profiles = &ours[ours.find("[profile.").unwrap()..];
        let manifest = format!(
            "[package]\nname = '{name}'\nedition = '2024'\n[workspace]\n[features]\nextra = []\n\
             [dev-dependencies]\nmendwright = {{ path = {root:?}, features = ['age'] }}\n\
             serde_core = '1'\nserde_json = {{ version = '1', features = ['raw_value'] }}\n\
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

    /// A folder with nothing in it, for a command that needs no Cargo.
    pub fn empty(name: &str) -> Self {
        let project = Self(Path::new(env!("CARGO_TARGET_TMPDIR")).join(name));
        let _ = std::fs::remove_dir_all(&project.0);
        std::fs::create_dir_all(&project.0).unwrap();
        // As a workspace root, it keeps the settings of the workspace around it out.
        project.write("Cargo.toml", "[workspace]");
        project
    }

    /// Every file within one of its folders.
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

    /// Runs `cargo test` with settings such as `HEAL=off`, and returns all that it printed.
    #[track_caller]
    pub fn test(&self, settings: &str, passes: bool) -> String {
        let mut cargo = self.command(env!("CARGO"));
        let settings = settings.split_whitespace().filter_map(|setting| setting.split_once('='));
        cargo.arg("test").envs(settings.map(|(name, value)| (format!("MENDWRIGHT_{name}"), value)));
        finish(&mut cargo, "", if passes { 0 } else { 101 })
    }

    #[track_caller]
    pub fn cargo(&self, arguments: &str, code: i32) -> String {
        finish(self.command(env!("CARGO")).args(arguments.split(' ')), "", code)
    }

    /// Runs our command as Cargo would, with `input` typed at it.
    #[track_caller]
    pub fn run(&self, arguments: &str, input: &str, code: i32) -> String {
        finish(self.ours().args(arguments.split(' ')), input, code)
    }

    pub fn ours(&self) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_cargo-mendwright"));
        command.arg("mendwright");
        command
    }

    /// Our command, unable to write more than 512 bytes to a file. `prelude` is shell code.
    #[cfg(unix)]
    pub fn ours_on_a_full_disk(&self, prelude: &str) -> Command {
        let mut shell = self.command("sh");
        shell.args(["-c", &format!("{prelude}\nulimit -c 0; ulimit -f 1; exec \"$0\" \"$@\"")]);
        shell.arg(env!("CARGO_BIN_EXE_cargo-mendwright"));
        shell
    }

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

#[track_caller]
pub fn finish(command: &mut Command, input: &str, code: i32) -> String {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{printed}");
    printed
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}
