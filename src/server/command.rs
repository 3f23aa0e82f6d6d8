//! Starts each `[web_server]` once for a whole run. Whoever comes first does it, and leaves word
//! in the run's folder.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::Regex;
use url::Url;

use super::{Log, RunFolder, probe, quote_lines};
use crate::config::WebServer;
use crate::error::{Error, ErrorKind};
use crate::naming;
use crate::redact::terminal;
use crate::web;

const PROBE_PAUSE: Duration = Duration::from_millis(25);
const ENDING_TIME: Duration = Duration::from_secs(4);
/// A wait that is longer than this would look like a hang.
const SILENT_TIME: Duration = Duration::from_secs(15);
const LINES_SHOWN: usize = 40;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ServerError {
    #[error("the web server could not be started: {0}\n  Check TMPDIR.")]
    Io(#[from] io::Error),
    #[error(
        "{0} names the port of no web server; give that server a `name`, and write {{name.port}}"
    )]
    UnknownPort(String),
    #[error(
        "a web server was started at {server}, but `base_url` sends the tests to {base_url}, which \
         may be an old build\n  Remove `base_url`, or write {{port}} in it. To test that other \
         server, set `enabled = false` under [web_server]."
    )]
    Bypassed { server: String, base_url: String },
    #[error("{0}")]
    Failed(String),
}

impl From<ServerError> for Error {
    fn from(error: ServerError) -> Self {
        let kind = if matches!(error, ServerError::UnknownPort(_) | ServerError::Bypassed { .. }) {
            ErrorKind::Settings
        } else {
            ErrorKind::Other
        };
        Self::new(kind, error.to_string())
    }
}

/// The servers of a package, all of them ready.
#[derive(Default)]
pub(crate) struct Started {
    /// Each one's name, and the root of its URL.
    pub urls: Vec<(String, Url)>,
    /// What each prints from now on.
    pub logs: Vec<Log>,
    /// The URL of the first that was given a free port.
    on_free_port: Option<Url>,
    ports: BTreeMap<String, u16>,
    first_port: Option<u16>,
}

impl Started {
    /// Fills in each `{name.port}`, and for `{port}` that of the first server.
    pub fn url_of(&self, template: &str) -> Result<Url, ServerError> {
        parse(&self.fill(template, self.first_port)?)
    }

    /// Fails if `base_url` is on this machine and leads to none of the servers, though one was
    /// given a free port.
    pub fn check_reached_by(&self, base_url: &Url) -> Result<(), ServerError> {
        let has_port = |(_, url): &(String, Url)| {
            url.port_or_known_default() == base_url.port_or_known_default()
        };
        match &self.on_free_port {
            Some(server) if web::is_local(base_url) && !self.urls.iter().any(has_port) => {
                let [server, base_url] =
                    [server, base_url].map(|url| url.origin().ascii_serialization());
                Err(ServerError::Bypassed { server, base_url })
            }
            _ => Ok(()),
        }
    }

    fn fill(&self, template: &str, own: Option<u16>) -> Result<String, ServerError> {
        static PORT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\{(?:([\w -]+)\.)?port\}").expect("a valid pattern"));
        let mut text = template.to_owned();
        for found in PORT.captures_iter(template) {
            let port = found.get(1).map_or(own, |name| self.ports.get(name.as_str()).copied());
            let port = port.ok_or_else(|| ServerError::UnknownPort(found[0].to_owned()))?;
            text = text.replace(&found[0], &port.to_string());
        }
        Ok(text)
    }
}

fn parse(url: &str) -> Result<Url, ServerError> {
    Url::parse(url).map_err(|error| ServerError::Failed(format!("{url} is not a URL: {error}")))
}

/// Blocks until all are ready. They start in order, so one may depend on those before it.
pub(crate) fn start(servers: &[WebServer]) -> Result<Started, ServerError> {
    let servers: Vec<_> = servers.iter().filter(|server| server.enabled).collect();
    let mut started = Started::default();
    if servers.is_empty() {
        return Ok(started);
    }
    let (run, key) = (RunFolder::get()?, naming::digest(format!("{servers:?}").as_bytes()));
    let _turn = run.lock(&key)?;
    let launches = servers
        .iter()
        .enumerate()
        .map(|(index, server)| Launch::new(server, run, format!("{key}-{index}")));
    let launches: Vec<_> = launches.collect::<Result<_, _>>()?;
    started.ports =
        launches.iter().map(|launch| (launch.server.name.clone(), launch.port)).collect();
    started.first_port = launches.first().map(|launch| launch.port);
    for launch in &launches {
        let url = parse(&started.fill(&launch.server.url, Some(launch.port))?)?;
        launch.ensure(&url, &started)?;
        started.logs.push(launch.log(Phase::Serve).skipping_present_output());
        if launch.server.takes_a_port() {
            started.on_free_port.get_or_insert_with(|| url.clone());
        }
        started.urls.push((launch.server.name.clone(), url.join("/").unwrap_or(url)));
    }
    Ok(started)
}

/// The two commands of a server.
#[derive(Clone, Copy)]
enum Phase {
    Build,
    Serve,
}

impl Phase {
    /// The extension of the file in the run's folder that holds the command's output.
    fn log_file(self) -> &'static str {
        match self {
            Self::Build => "build-log",
            Self::Serve => "log",
        }
    }

    /// The extension of the file that holds the command's exit status.
    fn exit_file(self) -> &'static str {
        match self {
            Self::Build => "build-exit",
            Self::Serve => "exit",
        }
    }
}

struct Launch<'a> {
    server: &'a WebServer,
    run: &'a RunFolder,
    stem: String,
    port: u16,
}

impl<'a> Launch<'a> {
    fn new(server: &'a WebServer, run: &'a RunFolder, stem: String) -> Result<Self, ServerError> {
        let mut launch = Self { server, run, stem, port: 0 };
        launch.port = match launch.word("port").and_then(|port| port.parse().ok()) {
            Some(port) => port,
            None if server.takes_a_port() => free_port()?,
            None => parse(&server.url)?.port_or_known_default().unwrap_or_default(),
        };
        fs::write(launch.file("port"), launch.port.to_string())?;
        Ok(launch)
    }

    fn file(&self, kind: &str) -> PathBuf {
        self.run.file(&format!("{}.{kind}", self.stem))
    }

    fn word(&self, kind: &str) -> Option<String> {
        fs::read_to_string(self.file(kind)).ok().filter(|word| !word.is_empty())
    }

    /// A failure is kept, so that the other tests do not each wait for it again.
    fn ensure(&self, url: &Url, all: &Started) -> Result<(), ServerError> {
        if let Some(report) = self.word("failed") {
            return Err(ServerError::Failed(report));
        }
        let outcome = match self.word("ready") {
            Some(_) => self.word(Phase::Serve.exit_file()).map_or(Ok(()), |status| {
                Err((Phase::Serve, format!("has exited, with status {}", status.trim())))
            }),
            None => {
                let fill = |text: &str| all.fill(text, Some(self.port));
                let env =
                    self.server.env.iter().map(|(name, value)| Ok((name.clone(), fill(value)?)));
                let env = env.collect::<Result<Vec<_>, ServerError>>()?;
                let build = self.server.build.as_deref().map(fill).transpose()?;
                let (command, began) = (fill(&self.server.command)?, Instant::now());
                let built = build.map_or(Ok(()), |line| self.build(&line, &env, began));
                built.map_err(|problem| (Phase::Build, problem)).and_then(|()| {
                    self.bring_up(url, &command, &env, began).map_err(|it| (Phase::Serve, it))
                })
            }
        };
        match outcome {
            Ok(()) => Ok(fs::write(self.file("ready"), "yes")?),
            Err((phase, problem)) => {
                let report = self.report(phase, &problem);
                fs::write(self.file("failed"), &report)?;
                Err(ServerError::Failed(report))
            }
        }
    }

    /// Runs the `build` command to its end.
    fn build(&self, line: &str, env: &[(String, String)], began: Instant) -> Result<(), String> {
        let log_path = self.file(Phase::Build.log_file());
        // Another test's process may have started the build, and been killed while it waited.
        if !log_path.exists() {
            self.spawn(Phase::Build, line, env)?;
        }
        let mut has_printed_notice = false;
        loop {
            match self.word(Phase::Build.exit_file()).as_deref().map(str::trim) {
                Some("0") => return Ok(()),
                Some(status) => return Err(format!("failed with status {status}")),
                None if began.elapsed() >= self.server.timeout => {
                    return Err(format!(
                        "did not end within its `timeout` of {:?}",
                        self.server.timeout
                    ));
                }
                None => {}
            }
            if began.elapsed() >= SILENT_TIME && !std::mem::replace(&mut has_printed_notice, true) {
                terminal::notice(&format!(
                    "still building the app. The output is in {}",
                    log_path.display()
                ));
            }
            std::thread::sleep(PROBE_PAUSE);
        }
    }

    fn bring_up(
        &self,
        url: &Url,
        line: &str,
        env: &[(String, String)],
        began: Instant,
    ) -> Result<(), String> {
        let (log, log_path) = (self.log(Phase::Serve), self.file(Phase::Serve.log_file()));
        // Another test's process may have started the server, and been killed while it waited.
        if !log_path.exists() && !self.is_there_already(url)? {
            self.spawn(Phase::Serve, line, env)?;
        }
        let mut has_printed_notice = false;
        loop {
            let ready =
                probe::check_ready(url, self.server.timeout.saturating_sub(began.elapsed()));
            // A development server outlives a failed build, and goes on serving the one before.
            if log.has_compile_failure() {
                return Err("could not compile the app".to_owned());
            }
            let Err(why) = ready else { return Ok(()) };
            if let Some(status) = self.word(Phase::Serve.exit_file()) {
                return Err(format!("exited with status {} before {url} was ready", status.trim()));
            }
            if began.elapsed() >= self.server.timeout {
                return Err(format!(
                    "was not ready at {url} within its `timeout` of {:?}: {why}",
                    self.server.timeout
                ));
            }
            if began.elapsed() >= SILENT_TIME && !std::mem::replace(&mut has_printed_notice, true) {
                terminal::notice(&format!(
                    "still waiting for {url}: {why}. Its output is in {}",
                    log_path.display()
                ));
            }
            std::thread::sleep(PROBE_PAUSE);
        }
    }

    /// Tests must not pass against an old build that happens to be running.
    fn is_there_already(&self, url: &Url) -> Result<bool, String> {
        let began = Instant::now();
        while probe::is_listening(url) {
            if !self.run.is_another_ending() || began.elapsed() > ENDING_TIME {
                return self.server.reuse.then_some(true).ok_or_else(|| {
                    format!("was not started, since something is already listening at {url}; stop that, or set `reuse = true`")
                });
            }
            std::thread::sleep(PROBE_PAUSE);
        }
        Ok(false)
    }

    fn spawn(&self, phase: Phase, line: &str, env: &[(String, String)]) -> Result<(), String> {
        let failed =
            |error| format!("could not be started in {}: {error}", self.server.cwd.display());
        let log_path = self.file(phase.log_file());
        let log = File::options().create(true).append(true).open(log_path).map_err(failed)?;
        let errors = log.try_clone().map_err(failed)?;
        let spawned = self.run.spawn(line, &self.file(phase.exit_file()), |command| {
            // Build scripts watch what cargo sets for a test, and `cargo run` would build anew.
            let is_the_tests = |name: &str| {
                ["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"]
                    .iter()
                    .any(|start| name.starts_with(start))
            };
            for (name, _) in crate::config::variables().filter(|(name, _)| is_the_tests(name)) {
                command.env_remove(name);
            }
            command
                .envs(self.server.takes_a_port().then(|| ("PORT", self.port.to_string())))
                .envs(env.iter().cloned());
            command.current_dir(&self.server.cwd).stdin(Stdio::null()).stdout(log).stderr(errors);
        });
        spawned.map_err(failed)
    }

    fn log(&self, phase: Phase) -> Log {
        let command = match (phase, &self.server.build) {
            (Phase::Build, Some(build)) => build,
            _ => &self.server.command,
        };
        Log::whole(self.server, command, self.file(phase.log_file()))
    }

    fn report(&self, phase: Phase, problem: &str) -> String {
        let log = self.log(phase);
        let lines = log.lines();
        // The compiler's first error is the one to read, however much follows it.
        let is_compiler_error =
            |line: &String| line.starts_with("error[") || line.starts_with("error: ");
        let first_error = lines.iter().position(is_compiler_error);
        let first_error = first_error.filter(|_| log.has_compile_failure());
        let shown = &lines[first_error.unwrap_or(lines.len().saturating_sub(LINES_SHOWN))..];
        let what = if matches!(phase, Phase::Build) { "web server's build" } else { "web server" };
        let quoted = quote_lines(&shown[..shown.len().min(LINES_SHOWN)]);
        terminal::escape_commands(&format!("the {what} `{}` {problem}{quoted}", log.command()))
    }
}

/// Below the range from which systems hand out ports, where nothing takes it while the app compiles.
fn free_port() -> io::Result<u16> {
    let candidates =
        (0..100).map(|round| 20_000 + (RandomState::new().hash_one(round) % 12_000) as u16);
    let listener =
        candidates.chain([0]).find_map(|port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).ok());
    Ok(listener.ok_or_else(|| io::Error::other("no port is free"))?.local_addr()?.port())
}
