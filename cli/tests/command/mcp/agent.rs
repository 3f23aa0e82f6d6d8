//! A coding agent's side of a connection to `cargo mendwright mcp`.

use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rmcp::model::{CallToolRequestParams, CallToolResult, ProgressNotificationParam};
use rmcp::service::{NotificationContext, RunningService};
use rmcp::{ClientHandler, RoleClient, ServiceExt};
use serde_json::{Value, json};

use crate::support::project::Project;

/// Keeps the messages of progress that the server sends.
#[derive(Clone, Default)]
pub struct Progress(pub Arc<Mutex<Vec<String>>>);

impl ClientHandler for Progress {
    async fn on_progress(&self, it: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        self.0.lock().unwrap().extend(it.message);
    }
}

pub struct Agent {
    pub client: RunningService<RoleClient, Progress>,
    pub server: tokio::process::Child,
    /// The value of a variable that the server and all the processes that it starts have.
    marker: String,
}

/// Returns a project without tests, whose web server serves `html` as its only page.
pub fn project_with_page(name: &str, html: &str, settings: &str) -> Project {
    let project = Project::new(name, "");
    let server = "[web_server]\nurl = 'http://127.0.0.1:{port}/'\n\
        command = 'python3 -m http.server {port} --bind 127.0.0.1 --directory site'";
    project.write("mendwright.toml", &format!("output_dir = 'output'\n{settings}\n{server}"));
    project.write("site/index.html", &format!("<!doctype html><link rel=icon href=data:,>{html}"));
    project
}

/// Returns the reference of the first line of an outline that has `text`.
#[track_caller]
pub fn reference(outline: &str, text: &str) -> String {
    let is_reference = |word: &&str| word.starts_with('e') && word[1..].parse::<u32>().is_ok();
    let lines = outline.lines().filter(|line| line.contains(text) && !line.starts_with('-'));
    let mut references =
        lines.filter_map(|line| line.split_whitespace().take(2).find(is_reference));
    references.next().unwrap_or_else(|| panic!("no {text:?} in:\n{outline}")).to_owned()
}

pub fn request(tool: &str, arguments: Value) -> CallToolRequestParams {
    CallToolRequestParams::new(tool.to_owned())
        .with_arguments(arguments.as_object().unwrap().clone())
}

/// Waits until `condition` holds, and fails after a time that only a fault would take.
pub async fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(900);
    while !condition() {
        assert!(Instant::now() < deadline, "this has not happened: {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

impl Agent {
    pub async fn connect(project: &Project) -> Self {
        Self::connect_to(project.mendwright()).await
    }

    pub async fn connect_to(mut command: Command) -> Self {
        let marker = fastrand::u64(..).to_string();
        command.arg("mcp").env("AGENT_TEST", &marker).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = tokio::process::Command::from(command).kill_on_drop(true).spawn().unwrap();
        let pipes = (server.stdout.take().unwrap(), server.stdin.take().unwrap());
        Self { client: Progress::default().serve(pipes).await.unwrap(), server, marker }
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> CallToolResult {
        self.client.call_tool(request(tool, arguments)).await.unwrap()
    }

    async fn text(&self, tool: &str, arguments: Value, is_error: bool) -> String {
        let result = self.call(tool, arguments.clone()).await;
        let text = result.content[0].as_text().unwrap().text.clone();
        println!("> {tool} {arguments}\n{text}");
        assert_eq!(result.is_error, Some(is_error), "{tool} {arguments}\n{text}");
        text
    }

    /// Calls a tool, asserts that it succeeds, and returns its text.
    pub async fn ok(&self, tool: &str, arguments: Value) -> String {
        self.text(tool, arguments, false).await
    }

    /// Calls a tool, asserts that it fails with a message that has `cause`, and returns that.
    pub async fn fails(&self, tool: &str, arguments: Value, cause: &str) -> String {
        let text = self.text(tool, arguments, true).await;
        assert!(text.contains(cause), "no {cause:?} in:\n{text}");
        text
    }

    pub async fn click(&self, target: &str) -> String {
        self.ok("act", json!({ "steps": [{ "action": "click", "target": target }] })).await
    }

    /// Returns a function that lists the server and all that it has started: the id and the command
    /// line of each process.
    pub fn process_lister(&self) -> impl Fn() -> Vec<(i32, String)> + use<> {
        let marker = format!("AGENT_TEST={}", self.marker);
        move || {
            let folders = std::fs::read_dir("/proc").unwrap().flatten();
            let own = folders.filter_map(|folder| {
                let read = |name| {
                    let bytes = std::fs::read(folder.path().join(name)).ok()?;
                    Some(String::from_utf8_lossy(&bytes).into_owned())
                };
                read("environ").filter(|variables| variables.contains(&marker))?;
                Some((folder.file_name().to_str()?.parse().ok()?, read("cmdline")?))
            });
            own.collect()
        }
    }
}
