//! Starts a browser and connects to it.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::flags::{FLAGS, HEADLESS_FLAGS};
use super::scratch::Scratch;
use super::spare::Spare;
use super::{BrowserError, pipes};
#[cfg(unix)]
use super::{lease::Lease, pool::Service};
use crate::cdp::protocol::browser::GetVersionParams;
use crate::cdp::protocol::target::{FilterEntry, SetAutoAttachParams, TargetFilter};
use crate::cdp::{CdpError, Connection, Session};
use crate::janitor::Janitor;

const START_TIMEOUT: Duration = Duration::from_secs(60);

pub(crate) struct Browser {
    connection: Arc<Connection>,
    user_agent: String,
    /// No other browser of any run has it.
    pub id: String,
    pub version: String,
    /// It has no windows, dialogs or prompts of its own.
    pub is_shell: bool,
    /// Its program, or the address of a remote one.
    pub whereabouts: String,
    pub(super) spare: Mutex<Option<Spare>>,
    /// Its tests come one at a time, so that a spare is worth having.
    pub(super) wants_spare: AtomicBool,
    home: Home,
}

enum Home {
    Local(Process),
    #[cfg(unix)]
    Leased(Lease),
    #[cfg(feature = "remote")]
    Remote {
        _link: super::remote::Link,
    },
}

/// Fields drop in order: the janitor ends the process group before its leader is reaped.
struct Process {
    _janitor: Janitor,
    _leader: Reaped,
    scratch: Scratch,
}

struct Reaped(Child);

impl Drop for Reaped {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Browser {
    /// With the name of a `lease`, the browser may outlive this process.
    pub(super) async fn launch(
        program: &Path,
        headful: bool,
        lease: Option<&str>,
    ) -> Result<Self, BrowserError> {
        let failed = |cause| BrowserError::Launch { program: program.to_owned(), cause };
        let scratch = Scratch::create(program).map_err(BrowserError::Scratch)?;
        let log = File::create(scratch.log()).and_then(|_| File::open(scratch.log()));
        let log = log.map_err(BrowserError::Scratch)?;
        let (home, connection) =
            spawn(program, headful, scratch, lease).map_err(|error| failed(error.to_string()))?;
        Self::greet_local(program, home, connection, START_TIMEOUT).await.map_err(|problem| {
            failed(explain(&problem, &io::read_to_string(log).unwrap_or_default()))
        })
    }

    /// One that an earlier process of the run has handed on, if any is free and answers in `time`.
    #[cfg(unix)]
    pub(super) async fn take_over(
        program: &Path,
        lease: &str,
        time: Duration,
    ) -> Option<(Self, Service)> {
        let (lease, connection, service) = Lease::take_over(program, lease)?;
        let browser =
            Self::greet_local(program, Home::Leased(lease), connection, time).await.ok()?;
        Some((Self { id: service.browser.clone(), ..browser }, service))
    }

    #[cfg(unix)]
    pub(super) fn lease(&self) -> Option<&Lease> {
        if let Home::Leased(lease) = &self.home { Some(lease) } else { None }
    }

    async fn greet_local(
        program: &Path,
        home: Home,
        connection: Arc<Connection>,
        time: Duration,
    ) -> Result<Self, String> {
        let version = tokio::time::timeout(time, greet(connection.root())).await;
        let version = version.map_err(|_| format!("it did not answer in {time:?}"))?;
        let version = version.map_err(|_| "it exited at once")?;
        let browser = Self::new(connection, &version, program.display().to_string(), home);
        Ok(Self { is_shell: super::find::is_headless_shell(program), ..browser })
    }

    #[cfg(feature = "remote")]
    pub(super) async fn connect(
        url: &url::Url,
        settings: &crate::config::Settings,
    ) -> Result<Self, BrowserError> {
        let (_link, connection) = super::remote::connect(url, settings).await?;
        let (address, version) = (super::remote::shown(url), greet(connection.root()));
        let cause = match tokio::time::timeout(settings.navigation_timeout, version).await {
            Ok(Ok(version)) => {
                return Ok(Self::new(connection, &version, address, Home::Remote { _link }));
            }
            Ok(Err(error)) => error.to_string(),
            Err(_) => "it did not answer in time".to_owned(),
        };
        Err(BrowserError::Remote { address, cause })
    }

    fn new(
        connection: Arc<Connection>,
        version: &serde_json::Value,
        whereabouts: String,
        home: Home,
    ) -> Self {
        let text = |field: &str| version[field].as_str().unwrap_or_default().to_owned();
        let (user_agent, version) = (text("userAgent"), text("product"));
        let (id, is_shell) = (crate::naming::unique_id(), version.starts_with("HeadlessChrome"));
        let (spare, wants_spare) = Default::default();
        Self {
            connection,
            user_agent,
            id,
            version,
            is_shell,
            whereabouts,
            spare,
            wants_spare,
            home,
        }
    }

    pub(super) async fn answers_within(&self, time: Duration) -> bool {
        let answer = tokio::time::timeout(time, self.session().call(GetVersionParams {}));
        matches!(answer.await, Ok(Ok(_)))
    }

    pub(super) fn session(&self) -> Session {
        self.connection.root()
    }

    /// `None` for a remote one, which shares no folder with us.
    pub(super) fn downloads(&self) -> Option<PathBuf> {
        match &self.home {
            Home::Local(process) => Some(process.scratch.path().join("downloads")),
            #[cfg(unix)]
            Home::Leased(lease) => Some(lease.folder.join("downloads")),
            #[cfg(feature = "remote")]
            Home::Remote { .. } => None,
        }
    }

    pub fn user_agent(&self) -> &str {
        &self.user_agent
    }
}

/// Returns the browser's version. From then on every page, popup and worker of a whole context waits
/// to be prepared before it runs.
async fn greet(browser: Session) -> Result<serde_json::Value, CdpError> {
    let kinds = ["page", "service_worker", "shared_worker"]
        .map(|kind| FilterEntry { exclude: None, r#type: Some(kind.to_owned()) });
    let holding = browser.call(SetAutoAttachParams {
        flatten: Some(true),
        filter: Some(TargetFilter::new(kinds)),
        ..SetAutoAttachParams::new(true, true)
    });
    let version = browser.call(GetVersionParams {});
    holding.await?;
    version.await
}

fn spawn(
    program: &Path,
    headful: bool,
    scratch: Scratch,
    #[cfg_attr(windows, expect(unused_variables))] lease: Option<&str>,
) -> io::Result<(Home, Arc<Connection>)> {
    let mut profile_flag = std::ffi::OsString::from("--user-data-dir=");
    profile_flag.push(scratch.profile());
    let mut command = Command::new(program);
    command
        .args(FLAGS)
        .args(if headful { &[] } else { HEADLESS_FLAGS })
        .args(is_root().then_some("--no-sandbox"))
        .arg(profile_flag)
        .env("TMPDIR", scratch.temp())
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(File::create(scratch.log())?);
    #[cfg(unix)]
    if let Some(name) = lease {
        let (lease, connection) = Lease::start(command, scratch, name)?;
        return Ok((Home::Leased(lease), connection));
    }
    let mut janitor = Janitor::hire(scratch.path())?;
    let (child, from_browser, to_browser) = pipes::spawn(command)?;
    janitor.watch(&child);
    let process = Process { _janitor: janitor, _leader: Reaped(child), scratch };
    Ok((Home::Local(process), Connection::over_pipes(from_browser, to_browser)?))
}

/// Chromium refuses to start its sandbox as root. Everyone else keeps it.
fn is_root() -> bool {
    #[cfg(unix)]
    // SAFETY: `geteuid` takes nothing and cannot fail.
    return unsafe { libc::geteuid() } == 0;
    #[cfg(not(unix))]
    false
}

fn explain(problem: &str, log: &str) -> String {
    let advice = if log.contains("Missing X server") || log.contains("platform failed to init") {
        "Headful mode needs a display, and the one that is set cannot be opened. Check DISPLAY."
    } else if log.contains("sandbox") {
        "Its sandbox could not start. Allow unprivileged user namespaces, or install the \
         browser's sandbox helper (`chromium-sandbox` on Debian)."
    } else {
        "Check that it starts by hand, or name another with the `browser` setting."
    };
    let lines: Vec<&str> = log.lines().filter(|line| !line.trim().is_empty()).collect();
    let last_lines = lines[lines.len().saturating_sub(8)..].iter();
    let said: String = last_lines.map(|line| format!("\n  | {line}")).collect();
    format!("{problem}{said}\n  {advice}")
}
