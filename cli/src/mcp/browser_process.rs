//! Starts the process that holds the browser, and exchanges lines of JSON with it. That process
//! exits as soon as its input closes, and its browser and web servers end with it.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::answer::{Answer, ToolResult};

#[derive(Serialize, Deserialize)]
pub struct BrowserRequest {
    pub tool: String,
    pub arguments: Value,
}

#[derive(Serialize, Deserialize)]
pub struct BrowserReply {
    pub answer: Answer,
    pub code: TestCode,
    /// False if the browser has not started, or has no page left.
    pub has_page: bool,
}

/// The steps and checks so far, as the body of a test.
#[derive(Default, Serialize, Deserialize)]
pub struct TestCode {
    pub lines: Vec<String>,
    pub has_check: bool,
    /// The passwords that the agent has typed as text, by the variable that the code reads.
    pub passwords: BTreeMap<String, String>,
}

pub struct BrowserProcess {
    child: Child,
    output: UnboundedReceiver<String>,
}

/// Reads the lines of `input` on a thread. The channel closes when the input ends.
pub fn lines_of(input: impl Read + Send + 'static) -> UnboundedReceiver<String> {
    let (sender, receiver) = unbounded_channel();
    std::thread::spawn(move || {
        for line in BufReader::new(input).split(b'\n').map_while(Result::ok) {
            let _ = sender.send(String::from_utf8_lossy(&line).trim_end().to_owned());
        }
    });
    receiver
}

impl BrowserProcess {
    /// `passwords` are those that earlier tests read from variables, whose names are thus taken.
    pub fn start(
        package_folder: &Path,
        secret_variables: &[String],
        passwords: &BTreeMap<String, String>,
    ) -> ToolResult<Self> {
        let start = || {
            let mut command = Command::new(std::env::current_exe()?);
            command.args(["mcp", "--browser-process"]).current_dir(package_folder).envs(passwords);
            command.args(secret_variables.iter().map(|name| format!("--secret={name}")));
            let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
            let output = lines_of(child.stdout.take().ok_or(std::io::ErrorKind::BrokenPipe)?);
            std::io::Result::Ok(Self { child, output })
        };
        start().map_err(|error| Answer::error(format!("The browser cannot be started: {error}.")))
    }

    pub async fn call(&mut self, request: &BrowserRequest) -> ToolResult<BrowserReply> {
        if let Some(input) = &mut self.child.stdin {
            // If the process has gone, the reading below finds that out.
            let _ = input.write_all(format!("{}\n", json!(request)).as_bytes());
        }
        // The library may print lines of its own, such as annotations for GitHub Actions.
        while let Some(line) = self.output.recv().await {
            if let Ok(reply) = serde_json::from_str(&line) {
                return Ok(reply);
            }
        }
        Err(Answer::error("The browser's process has ended. `open` starts a new one."))
    }
}

impl Drop for BrowserProcess {
    fn drop(&mut self) {
        // `wait` first closes the process's input.
        let _ = self.child.wait();
    }
}
