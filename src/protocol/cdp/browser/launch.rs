//! Starts a browser and connects to it.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::scratch::Scratch;
use super::spare::Spare;
use super::{BrowserError, advice, flags, pipes, version};
use crate::config::Settings;
#[cfg(unix)]
use crate::pool::{Service, lease::Lease};
use crate::process::Janitor;
use crate::protocol::cdp::commands::browser::GetVersionParams;
use crate::protocol::cdp::commands::target::{FilterEntry, SetAutoAttachParams, TargetFilter};
use crate::protocol::cdp::{CdpError, Connection, Session};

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
    pub location: String,
    pub(super) spare: Mutex<Option<Spare>>,
    /// Its tests come one at a time, so that a spare is worth having.
    pub(crate) wants_spare: AtomicBool,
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
    pub(crate) async fn launch(
        program: &Path,
        settings: &Settings,
        lease: Option<&str>,
    ) -> Result<Self, BrowserError> {
        let failed = |cause| BrowserError::Launch { program: program.to_owned(), cause };
        let scratch = Scratch::create(program).map_err(BrowserError::Scratch)?;
        let log = File::create(scratch.log()).and_then(|_| File::open(scratch.log()));
        let mut log = log.map_err(BrowserError::Scratch)?;
        let (home, connection) =
            spawn(program, settings, scratch, lease).map_err(|error| failed(error.to_string()))?;
        let handshake_result =
            Self::handshake_with_local(program, home, connection, START_TIMEOUT).await;
        let problem = match handshake_result {
            Ok(browser) => return Ok(browser),
            Err(HandshakeError::TooOld(product)) => {
                let advice = "Update it, or run `cargo mendwright install` and remove any `browser` \
                              setting.";
                let location = program.display().to_string();
                return Err(BrowserError::TooOld { location, product, advice });
            }
            Err(HandshakeError::Protocol(CdpError::Disconnected)) => "it exited at once".to_owned(),
            Err(other) => other.to_string(),
        };
        let mut printed = Vec::new();
        let _ = log.read_to_end(&mut printed);
        let (printed, install_dir) = (String::from_utf8_lossy(&printed), settings.browsers_dir());
        Err(failed(advice::explain(&problem, &printed, program, install_dir.as_deref())))
    }

    /// One that an earlier process of the run has handed on, if any is free and answers in `time`.
    #[cfg(unix)]
    pub(crate) async fn take_over(
        program: &Path,
        lease: &str,
        time: Duration,
    ) -> Option<(Self, Service)> {
        let (lease, connection, service) = Lease::take_over(program, lease)?;
        let browser = Self::handshake_with_local(program, Home::Leased(lease), connection, time)
            .await
            .ok()?;
        Some((Self { id: service.browser.clone(), ..browser }, service))
    }

    #[cfg(unix)]
    pub(crate) fn lease(&self) -> Option<&Lease> {
        if let Home::Leased(lease) = &self.home { Some(lease) } else { None }
    }

    async fn handshake_with_local(
        program: &Path,
        home: Home,
        connection: Arc<Connection>,
        time: Duration,
    ) -> Result<Self, HandshakeError> {
        let version = handshake(connection.root(), time).await?;
        let browser = Self::new(connection, &version, program.display().to_string(), home);
        Ok(Self { is_shell: super::find::is_headless_shell(program), ..browser })
    }

    #[cfg(feature = "remote")]
    pub(crate) async fn connect(url: &url::Url, settings: &Settings) -> Result<Self, BrowserError> {
        let (_link, connection) = super::remote::connect(url, settings).await?;
        let address = super::remote::shown(url);
        match handshake(connection.root(), settings.navigation_timeout).await {
            Ok(version) => Ok(Self::new(connection, &version, address, Home::Remote { _link })),
            Err(HandshakeError::TooOld(product)) => Err(BrowserError::TooOld {
                location: format!("the remote browser at {address}"),
                product,
                advice: "Update it, or ask a Grid for a later one in `remote_capabilities`.",
            }),
            Err(other) => Err(BrowserError::Remote { address, cause: other.to_string() }),
        }
    }

    fn new(
        connection: Arc<Connection>,
        version: &serde_json::Value,
        location: String,
        home: Home,
    ) -> Self {
        let text = |field: &str| version[field].as_str().unwrap_or_default().to_owned();
        let (user_agent, version) = (text("userAgent"), text("product"));
        let (id, is_shell) = (crate::naming::unique_id(), version.starts_with("HeadlessChrome"));
        let (spare, wants_spare) = Default::default();
        Self { connection, user_agent, id, version, is_shell, location, spare, wants_spare, home }
    }

    pub(crate) async fn answers_within(&self, time: Duration) -> bool {
        let answer = tokio::time::timeout(time, self.session().call(GetVersionParams {}));
        matches!(answer.await, Ok(Ok(_)))
    }

    pub(crate) fn session(&self) -> Session {
        self.connection.root()
    }

    /// `None` for a remote one, which shares no folder with us.
    pub(crate) fn downloads(&self) -> Option<PathBuf> {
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

/// Why the first exchange with a browser failed.
#[derive(Debug, thiserror::Error)]
enum HandshakeError {
    #[error("it did not answer in time ({0:?})")]
    NoAnswer(Duration),
    #[error("it is {0}, which is too old")]
    TooOld(String),
    #[error(transparent)]
    Protocol(#[from] CdpError),
}

/// Returns the browser's version. From then on every page, popup and worker of a whole context waits
/// to be prepared before it runs.
async fn handshake(browser: Session, time: Duration) -> Result<serde_json::Value, HandshakeError> {
    let kinds = ["page", "service_worker", "shared_worker"]
        .map(|kind| FilterEntry { exclude: None, r#type: Some(kind.to_owned()) });
    let holding = browser.call(SetAutoAttachParams {
        flatten: Some(true),
        filter: Some(TargetFilter::new(kinds)),
        ..SetAutoAttachParams::new(true, true)
    });
    let version = browser.call(GetVersionParams {});
    let answers = async {
        // The version is read first, since an old browser may refuse the other command.
        let version = version.await?;
        if let Some(product) = version["product"].as_str().filter(|it| version::is_too_old(it)) {
            return Err(HandshakeError::TooOld(product.to_owned()));
        }
        holding.await?;
        Ok(version)
    };
    tokio::time::timeout(time, answers).await.map_err(|_| HandshakeError::NoAnswer(time))?
}

fn spawn(
    program: &Path,
    settings: &Settings,
    scratch: Scratch,
    #[cfg_attr(windows, expect(unused_variables))] lease: Option<&str>,
) -> io::Result<(Home, Arc<Connection>)> {
    let mut profile_flag = std::ffi::OsString::from("--user-data-dir=");
    profile_flag.push(scratch.profile());
    let mut command = Command::new(program);
    command
        .args(flags::for_settings(settings))
        .arg(profile_flag)
        .env(if cfg!(windows) { "TMP" } else { "TMPDIR" }, scratch.temp())
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(File::create(scratch.log())?);
    #[cfg(unix)]
    if let Some(name) = lease {
        let (lease, connection) = Lease::start(command, scratch, name)?;
        return Ok((Home::Leased(lease), connection));
    }
    let mut janitor = Janitor::hire(scratch.path())?;
    let (child, from_browser, to_browser) = pipes::spawn(command, &mut janitor)?;
    let process = Process { _janitor: janitor, _leader: Reaped(child), scratch };
    Ok((Home::Local(process), Connection::over_pipes(from_browser, to_browser)?))
}
