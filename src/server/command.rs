//! Builds and starts one server of the `[web_server]` settings, and waits until it is ready.
//!
//! The tests of a run (one test binary under `cargo test`, or a whole `cargo nextest run`) may be
//! separate processes, so the server's state is kept in small files in a folder that they share.
//! The caller holds a lock that keeps other tests away from those files.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use url::Url;

use super::error::ServerError;
use super::output::{ServerLog, quote_lines};
use super::ports::{PortsByName, fill_ports, free_port, parse_url};
use super::probe;
use super::run_folder::RunFolder;
use crate::config::WebServer;
use crate::redact::{Redactor, terminal};

const POLL_INTERVAL: Duration = Duration::from_millis(25);
/// How long to wait for the servers of a run that has just ended to stop listening.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(4);
/// After waiting this long we print a notice, because a longer silence would look like a hang.
const NOTICE_DELAY: Duration = Duration::from_secs(15);
/// How many lines of a command's output an error quotes at most.
const LINES_SHOWN: usize = 40;

/// The extension of the state file that holds the server's port.
const PORT_FILE: &str = "port";
/// The extension of the state file that is written once the server is ready.
const READY_FILE: &str = "ready";
/// The extension of the state file that holds the error message if the server has failed.
const FAILED_FILE: &str = "failed";

/// The beginnings of the names of variables that Cargo sets for a test, and that a server must not
/// inherit. Build scripts watch these variables, so a `cargo run` that had them would build again.
const CARGO_TEST_VARIABLES: [&str; 3] = ["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"];

/// Which of a server's two commands is meant: the optional `build`, or the `command` that serves.
#[derive(Clone, Copy)]
enum Phase {
    Build,
    Serve,
}

impl Phase {
    /// Returns the extension of the state file that holds the command's output.
    fn log_file(self) -> &'static str {
        match self {
            Self::Build => "build-log",
            Self::Serve => "log",
        }
    }

    /// Returns the extension of the state file that holds the command's exit status.
    fn exit_file(self) -> &'static str {
        match self {
            Self::Build => "build-exit",
            Self::Serve => "exit",
        }
    }
}

/// One server, with its port and its state files.
///
/// Methods that fail with a `String` return a phrase that continues "the web server `COMMAND` …" or
/// "the web server's build `COMMAND` …".
pub(super) struct ServerCommand<'a> {
    pub server: &'a WebServer,
    pub port: u16,
    run_folder: &'a RunFolder,
    /// The name of this server's state files, without their extension.
    file_stem: String,
}

impl<'a> ServerCommand<'a> {
    /// Chooses the server's port, or reads the port that an earlier test chose. Starts nothing.
    pub fn new(
        server: &'a WebServer,
        run_folder: &'a RunFolder,
        file_stem: String,
    ) -> Result<Self, ServerError> {
        let mut command = Self { server, port: 0, run_folder, file_stem };
        command.port = match command.read_state(PORT_FILE).and_then(|port| port.parse().ok()) {
            Some(port) => port,
            None if server.uses_free_port() => free_port()?,
            None => parse_url(&server.url)?.port_or_known_default().unwrap_or_default(),
        };
        fs::write(command.state_file(PORT_FILE), command.port.to_string())?;
        Ok(command)
    }

    /// Starts the server and waits until it answers at `url`. If an earlier test has done that,
    /// only checks that the server has not exited since. A failure is saved, so that later tests
    /// get the same error at once and do not each wait for it again.
    pub fn ensure_ready(&self, url: &Url, ports: &PortsByName) -> Result<(), ServerError> {
        if let Some(message) = self.read_state(FAILED_FILE) {
            return Err(ServerError::Failed(message));
        }
        if self.read_state(READY_FILE).is_none() {
            self.build_and_serve(url, ports)?;
        } else if let Some(status) = self.exit_status(Phase::Serve) {
            let problem = format!("has exited, with status {status}");
            return Err(self.save_failure(Phase::Serve, &problem));
        }
        Ok(fs::write(self.state_file(READY_FILE), "yes")?)
    }

    /// Returns a reader for the output that the server writes after this call.
    pub fn output_from_now(&self) -> ServerLog {
        self.log(Phase::Serve).skip_existing_output()
    }

    fn build_and_serve(&self, url: &Url, ports: &PortsByName) -> Result<(), ServerError> {
        let fill = |text: &str| fill_ports(text, ports, Some(self.port));
        let mut env = Vec::new();
        for (name, value) in &self.server.env {
            env.push((name.clone(), fill(value)?));
        }
        let build_line = self.server.build.as_deref().map(fill).transpose()?;
        let serve_line = fill(&self.server.command)?;

        // The `timeout` setting covers both commands together.
        let began = Instant::now();
        if let Some(line) = build_line {
            let built = self.build(&line, &env, began);
            built.map_err(|problem| self.save_failure(Phase::Build, &problem))?;
        }
        let served = self.serve(url, &serve_line, &env, began);
        served.map_err(|problem| self.save_failure(Phase::Serve, &problem))
    }

    /// Runs the `build` command `line`, and waits until it has succeeded.
    fn build(&self, line: &str, env: &[(String, String)], began: Instant) -> Result<(), String> {
        let log_path = self.state_file(Phase::Build.log_file());
        // If the log exists, the build is not started again: another test's process has started it,
        // and was killed before the server was ready.
        if !log_path.exists() {
            self.spawn(Phase::Build, line, env)?;
        }
        let mut has_printed_notice = false;
        loop {
            match self.exit_status(Phase::Build).as_deref() {
                Some("0") => return Ok(()),
                Some(status) => return Err(format!("failed with status {status}")),
                None => {}
            }
            if began.elapsed() >= self.server.timeout {
                return Err(format!(
                    "did not end within its `timeout` of {:?}",
                    self.server.timeout
                ));
            }
            if began.elapsed() >= NOTICE_DELAY && !has_printed_notice {
                has_printed_notice = true;
                terminal::notice(
                    &Redactor::default(),
                    &format!("still building the app. The output is in {}", log_path.display()),
                );
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    /// Starts the server's command `line`, and waits until the server answers at `url`. If
    /// something is listening there already and the `reuse` setting allows that, only waits.
    fn serve(
        &self,
        url: &Url,
        line: &str,
        env: &[(String, String)],
        began: Instant,
    ) -> Result<(), String> {
        let log = self.log(Phase::Serve);
        let log_path = self.state_file(Phase::Serve.log_file());
        // If the log exists, the server is not started again: another test's process has started
        // it, and was killed while waiting for it.
        if !log_path.exists() && !self.can_reuse_running_server(url)? {
            self.spawn(Phase::Serve, line, env)?;
        }
        let mut has_printed_notice = false;
        loop {
            let ready =
                probe::check_ready(url, self.server.timeout.saturating_sub(began.elapsed()));
            // The log is checked before `ready` is believed, because a development server whose
            // build has failed stays up and serves the previous build.
            if log.has_compile_failure() {
                return Err("could not compile the app".to_owned());
            }
            let Err(why) = ready else { return Ok(()) };
            if let Some(status) = self.exit_status(Phase::Serve) {
                return Err(format!("exited with status {status} before {url} was ready"));
            }
            if began.elapsed() >= self.server.timeout {
                return Err(format!(
                    "was not ready at {url} within its `timeout` of {:?}: {why}",
                    self.server.timeout
                ));
            }
            if began.elapsed() >= NOTICE_DELAY && !has_printed_notice {
                has_printed_notice = true;
                terminal::notice(
                    &Redactor::default(),
                    &format!(
                        "still waiting for {url}: {why}. Its output is in {}",
                        log_path.display()
                    ),
                );
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    /// Returns false if nothing is listening at `url`, and true if something is and the `reuse`
    /// setting allows that. Fails otherwise, since tests must not pass against an old build that
    /// happens to be running. The server of a run that has just ended first gets time to stop.
    fn can_reuse_running_server(&self, url: &Url) -> Result<bool, String> {
        let began = Instant::now();
        while probe::is_listening(url) {
            if self.run_folder.is_another_run_ending() && began.elapsed() <= SHUTDOWN_TIMEOUT {
                std::thread::sleep(POLL_INTERVAL);
            } else if self.server.reuse {
                return Ok(true);
            } else {
                return Err(format!(
                    "was not started, since something is already listening at {url}; stop that, \
                     or set `reuse = true`"
                ));
            }
        }
        Ok(false)
    }

    /// Starts the command `line` in a shell, with its output going to the phase's log file.
    fn spawn(&self, phase: Phase, line: &str, env: &[(String, String)]) -> Result<(), String> {
        let failed =
            |error| format!("could not be started in {}: {error}", self.server.cwd.display());
        let log_path = self.state_file(phase.log_file());
        let stdout = File::options().create(true).append(true).open(log_path).map_err(failed)?;
        let stderr = stdout.try_clone().map_err(failed)?;
        let spawned = self.run_folder.spawn(line, &self.state_file(phase.exit_file()), |command| {
            for (name, _) in crate::config::variables() {
                if CARGO_TEST_VARIABLES.iter().any(|start| name.starts_with(start)) {
                    command.env_remove(name);
                }
            }
            if self.server.uses_free_port() {
                command.env("PORT", self.port.to_string());
            }
            command.envs(env.iter().cloned()).current_dir(&self.server.cwd);
            command.stdin(Stdio::null()).stdout(stdout).stderr(stderr);
        });
        spawned.map_err(failed)
    }

    fn state_file(&self, extension: &str) -> PathBuf {
        self.run_folder.file(&format!("{}.{extension}", self.file_stem))
    }

    /// Returns `None` if the state file is missing, or is empty because it is still being written.
    fn read_state(&self, extension: &str) -> Option<String> {
        fs::read_to_string(self.state_file(extension)).ok().filter(|text| !text.is_empty())
    }

    /// Returns `None` unless the phase's command has exited.
    fn exit_status(&self, phase: Phase) -> Option<String> {
        Some(self.read_state(phase.exit_file())?.trim().to_owned())
    }

    fn log(&self, phase: Phase) -> ServerLog {
        let line = match (phase, &self.server.build) {
            (Phase::Build, Some(build)) => build,
            _ => &self.server.command,
        };
        ServerLog::new(self.server, line, self.state_file(phase.log_file()))
    }

    /// Saves the error message for later tests, and returns the error.
    fn save_failure(&self, phase: Phase, problem: &str) -> ServerError {
        let message = self.failure_message(phase, problem);
        match fs::write(self.state_file(FAILED_FILE), &message) {
            Ok(()) => ServerError::Failed(message),
            Err(error) => error.into(),
        }
    }

    /// Names the command and its `problem`, and quotes the end of its output. After a compile
    /// failure the quote starts at the compiler's first error, which is the one worth reading.
    fn failure_message(&self, phase: Phase, problem: &str) -> String {
        let log = self.log(phase);
        let lines = log.lines();
        let is_compiler_error =
            |line: &String| line.starts_with("error[") || line.starts_with("error: ");
        let first_error = lines.iter().position(is_compiler_error);
        let first_error = first_error.filter(|_| log.has_compile_failure());
        let shown = &lines[first_error.unwrap_or(lines.len().saturating_sub(LINES_SHOWN))..];
        let quoted = quote_lines(&shown[..shown.len().min(LINES_SHOWN)]);
        let subject = match phase {
            Phase::Build => "web server's build",
            Phase::Serve => "web server",
        };
        crate::redact::escape_commands(&format!(
            "the {subject} `{}` {problem}{quoted}",
            log.command()
        ))
    }
}
