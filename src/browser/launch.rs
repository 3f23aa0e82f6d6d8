//! Starts a browser and connects to it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use super::scratch::Scratch;
use super::{BrowserError, pipes};
use crate::cdp::protocol::browser::GetVersionParams;
use crate::cdp::protocol::target::{FilterEntry, SetAutoAttachParams, TargetFilter};
use crate::cdp::{CdpError, Connection, Session};
use crate::janitor::Janitor;

const START_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) const FLAGS: &[&str] = &[
    // Nothing but the page under test uses the network.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-field-trial-config",
    // No prompt gets between the test and the page.
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-search-engine-choice-screen",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-component-extensions-with-background-pages",
    "--disable-popup-blocking",
    "--disable-prompt-on-repost",
    "--disable-hang-monitor",
    "--password-store=basic",
    "--use-mock-keychain",
    "--no-startup-window",
    // Pages of parallel tests run at full speed though they are not in front.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    // Chromium otherwise drops input that comes before a document's first paint.
    "--allow-pre-commit-input",
    "--disable-back-forward-cache",
    "--disable-smooth-scrolling",
    "--force-color-profile=srgb",
    // Containers have a tiny /dev/shm.
    "--disable-dev-shm-usage",
    "--disable-features=PaintHolding,Translate,HttpsUpgrades,MediaRouter,OptimizationHints,\
     AutofillServerCommunication,WebUIOmniboxPopup,WebUIOmniboxAimPopup,\
     SpareRendererForSitePerProcess,DeferRendererTasksAfterInput",
];

pub(super) const HEADLESS_FLAGS: &[&str] = &[
    "--headless",
    "--hide-scrollbars",
    "--mute-audio",
    // With no mouse attached, `@media (hover: hover)` would be false.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,\
     primaryPointerType=4,availablePointerTypes=4",
];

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
    home: Home,
}

enum Home {
    Local(Process),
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
    pub(super) async fn launch(program: &Path, headful: bool) -> Result<Self, BrowserError> {
        let failed = |cause| BrowserError::Launch { program: program.to_owned(), cause };
        let scratch = Scratch::create(program).map_err(BrowserError::Scratch)?;
        let (process, connection) =
            spawn(program, headful, scratch).map_err(|error| failed(error.to_string()))?;
        let version = greet(connection.root());
        let problem = match tokio::time::timeout(START_TIMEOUT, version).await {
            Ok(Ok(version)) => {
                let browser = Self::new(
                    connection,
                    &version,
                    program.display().to_string(),
                    Home::Local(process),
                );
                return Ok(Self { is_shell: super::find::is_headless_shell(program), ..browser });
            }
            Ok(Err(_)) => "it exited at once".to_owned(),
            Err(_) => format!("it did not answer in {START_TIMEOUT:?}"),
        };
        let log = fs::read_to_string(process.scratch.log()).unwrap_or_default();
        Err(failed(explain(&problem, &log)))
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
        Self { connection, user_agent, id, version, is_shell, whereabouts, home }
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
) -> io::Result<(Process, Arc<Connection>)> {
    let mut janitor = Janitor::hire(scratch.path())?;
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
    let (child, from_browser, to_browser) = pipes::spawn(command)?;
    janitor.watch(&child);
    let process = Process { _janitor: janitor, _leader: Reaped(child), scratch };
    Ok((process, Connection::over_pipes(from_browser, to_browser)?))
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
