//! Starts each `[web_server]` once for a whole run. Whoever comes first does it, and leaves word
//! in the run's folder.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Seek};
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::Regex;
use url::Url;

use super::{RunFolder, probe};
use crate::config::WebServer;
use crate::error::{Error, ErrorKind};
use crate::{naming, terminal};

const PROBE_PAUSE: Duration = Duration::from_millis(25);
const ENDING_TIME: Duration = Duration::from_secs(4);
/// A wait that is longer than this would look like a hang.
const SILENT_TIME: Duration = Duration::from_secs(15);
const LINES_SHOWN: usize = 40;
const BYTES_READ: u64 = 16 << 10;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ServerError {
    #[error("the web server could not be started: {0}\n  Check TMPDIR.")]
    Io(#[from] io::Error),
    #[error(
        "{0} names the port of no web server; give that server a `name`, and write {{name.port}}"
    )]
    UnknownPort(String),
    #[error("{0}")]
    Failed(String),
}

impl From<ServerError> for Error {
    fn from(error: ServerError) -> Self {
        let kind = if matches!(error, ServerError::UnknownPort(_)) {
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
    ports: BTreeMap<String, u16>,
    first_port: Option<u16>,
}

impl Started {
    /// Fills in each `{name.port}`, and for `{port}` that of the first server.
    pub fn url_of(&self, template: &str) -> Result<Url, ServerError> {
        parse(&self.fill(template, self.first_port)?)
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
        started.urls.push((launch.server.name.clone(), url.join("/").unwrap_or(url)));
    }
    Ok(started)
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
            Some(_) => self
                .word("exit")
                .map_or(Ok(()), |status| Err(format!("has exited, with status {}", status.trim()))),
            None => {
                let fill = |text: &str| all.fill(text, Some(self.port));
                let env =
                    self.server.env.iter().map(|(name, value)| Ok((name.clone(), fill(value)?)));
                self.bring_up(
                    url,
                    &fill(&self.server.command)?,
                    env.collect::<Result<_, ServerError>>()?,
                )
            }
        };
        match outcome {
            Ok(()) => Ok(fs::write(self.file("ready"), "yes")?),
            Err(problem) => {
                let report = self.report(&problem);
                fs::write(self.file("failed"), &report)?;
                Err(ServerError::Failed(report))
            }
        }
    }

    fn bring_up(&self, url: &Url, line: &str, env: Vec<(String, String)>) -> Result<(), String> {
        // Whoever started it may have been killed while waiting.
        if !self.file("log").exists() && !self.is_there_already(url)? {
            self.spawn(line, env).map_err(|error| {
                format!("could not be started in {}: {error}", self.server.cwd.display())
            })?;
        }
        let (began, mut has_spoken) = (Instant::now(), false);
        loop {
            let Err(why) =
                probe::check_ready(url, self.server.timeout.saturating_sub(began.elapsed()))
            else {
                return Ok(());
            };
            if let Some(status) = self.word("exit") {
                return Err(format!("exited with status {} before {url} was ready", status.trim()));
            }
            if began.elapsed() >= self.server.timeout {
                return Err(format!(
                    "was not ready at {url} within its `timeout` of {:?}: {why}",
                    self.server.timeout
                ));
            }
            if began.elapsed() >= SILENT_TIME && !std::mem::replace(&mut has_spoken, true) {
                terminal::notice(&format!(
                    "still waiting for {url}: {why}. Its output is in {}",
                    self.file("log").display()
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

    fn spawn(&self, line: &str, env: Vec<(String, String)>) -> io::Result<()> {
        let log = File::options().create(true).append(true).open(self.file("log"))?;
        let errors = log.try_clone()?;
        self.run.spawn(line, &self.file("exit"), |command| {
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
                .envs(env);
            command.current_dir(&self.server.cwd).stdin(Stdio::null()).stdout(log).stderr(errors);
        })
    }

    fn report(&self, problem: &str) -> String {
        let read_end = |mut log: File| {
            log.seek(io::SeekFrom::Start(log.metadata()?.len().saturating_sub(BYTES_READ)))?;
            let mut bytes = Vec::new();
            log.take(BYTES_READ).read_to_end(&mut bytes).map(|_| bytes)
        };
        let output = File::open(self.file("log")).and_then(read_end).unwrap_or_default();
        let output = String::from_utf8_lossy(&output);
        let lines: Vec<_> = output.lines().collect();
        let said: String = lines[lines.len().saturating_sub(LINES_SHOWN)..]
            .iter()
            .map(|line| format!("\n  | {line}"))
            .collect();
        format!("the web server `{}` {problem}{said}", self.server.command)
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
