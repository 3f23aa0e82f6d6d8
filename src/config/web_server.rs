//! The settings of one `[web_server]`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Settings;

#[derive(Clone, Debug)]
pub(crate) struct WebServer {
    pub name: String,
    pub enabled: bool,
    /// A command that must succeed before `command` starts.
    pub build: Option<String>,
    pub command: String,
    /// Asked until it answers. Like `command` and `env`, it may hold `{port}` and `{name.port}`.
    pub url: String,
    pub env: Vec<(String, String)>,
    pub cwd: PathBuf,
    pub timeout: Duration,
    pub reuse: bool,
}

impl WebServer {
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

    /// Whether it is handed a free port, rather than having one of its own.
    pub fn takes_a_port(&self) -> bool {
        self.url.contains("{port}")
    }

    /// What is wrong with it as a whole, given the servers before it.
    pub(super) fn check(&self, earlier: &[Self]) -> Result<(), &'static str> {
        let mentions_port = self.command.contains("{port}")
            || self.env.iter().any(|(_, value)| value.contains("{port}"));
        if self.command.is_empty() {
            Err("a web_server needs a `command`, such as command = \"cargo run\"")
        } else if !self.name.is_empty() && earlier.iter().any(|other| other.name == self.name) {
            Err("two web servers have this `name`")
        } else if self.reuse && self.takes_a_port() {
            Err("`reuse` needs a `url` with the port that the running server has, not {port}")
        } else if mentions_port && !self.takes_a_port() {
            Err("the command is handed {port}, so `url` must hold {port} too")
        } else {
            Ok(())
        }
    }
}

/// Changes every server, as a variable does. With none yet, it makes one.
pub(super) fn set_each(settings: &mut Settings, base: &Path, set: impl FnMut(&mut WebServer)) {
    if settings.web_servers.is_empty() {
        settings.web_servers.push(WebServer::new(base));
    }
    settings.web_servers.iter_mut().for_each(set);
}
