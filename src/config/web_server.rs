//! The settings of one `[web_server]` table: a server for the app under test, which Mendwright
//! starts before the tests run.

use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Clone, Debug)]
pub(crate) struct WebServer {
    /// The name that `{name.port}` placeholders refer to. Empty if the server has no name.
    pub name: String,
    pub enabled: bool,
    /// A shell command that must succeed before `command` starts.
    pub build: Option<String>,
    /// The shell command that runs the server.
    pub command: String,
    /// The URL that is polled until the server is ready. Like `command` and `env`, it may contain
    /// `{port}` for a free port that Mendwright picks, and `{name.port}` for a named server's port.
    pub url: String,
    pub env: Vec<(String, String)>,
    pub cwd: PathBuf,
    /// How long the build and the server's start may take together.
    pub timeout: Duration,
    /// Whether to use a server that already listens at `url`, instead of reporting an error.
    pub reuse: bool,
}

impl WebServer {
    /// Returns the defaults for a server that runs in the folder `base`.
    pub(super) fn new(base: &Path) -> Self {
        Self {
            name: String::new(),
            enabled: true,
            build: None,
            command: String::new(),
            url: "http://127.0.0.1:{port}/".to_owned(),
            env: Vec::new(),
            cwd: base.to_owned(),
            timeout: Duration::from_secs(300),
            reuse: false,
        }
    }

    /// Returns whether Mendwright picks a free port for the server. If not, `url` has a fixed port.
    pub fn uses_free_port(&self) -> bool {
        self.url.contains("{port}")
    }

    /// Checks that the server's settings fit together, and that none of the `earlier` servers has
    /// the same name.
    pub(super) fn check(&self, earlier: &[Self]) -> Result<(), &'static str> {
        let mentions_port = self.command.contains("{port}")
            || self.env.iter().any(|(_, value)| value.contains("{port}"));
        if self.command.is_empty() {
            Err("a web_server needs a `command`, such as command = \"cargo run\"")
        } else if !self.name.is_empty() && earlier.iter().any(|other| other.name == self.name) {
            Err("two web servers have this `name`")
        } else if self.reuse && self.uses_free_port() {
            Err("`reuse` needs a `url` with the port that the running server has, not {port}")
        } else if mentions_port && !self.uses_free_port() {
            Err("the command is handed {port}, so `url` must hold {port} too")
        } else {
            Ok(())
        }
    }
}
