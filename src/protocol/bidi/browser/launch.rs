//! Says how Firefox is found, started and connected to.

use std::io;
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::json;

#[cfg(unix)]
use super::helpers;
use super::{find, profile, socket};
use crate::config::Settings;
use crate::protocol::bidi::connection::Connection;
use crate::protocol::bidi::marker_request;
use crate::protocol::bidi::state::{FirefoxBrowser, Registry};
use crate::protocol::interface::json::text_at;
use crate::protocol::interface::{Browser, BrowserInfo, MediaRule, ProtocolError};
use crate::protocol::local::{
    BrowserEnds, BrowserError, BrowserFolder, BrowserLink, HandshakeError, Launcher, LinkRole,
    PROFILE_FOLDER, Pipes, quote_log,
};

/// The oldest major version that works. Older ones lack commands and web APIs that we need, such as
/// the Navigation API, without which a check could pass on a document that is being left.
const OLDEST_MAJOR_VERSION: u32 = 153;

/// How often to look whether a new Firefox has begun to listen.
const ADDRESS_POLL_INTERVAL: Duration = Duration::from_millis(10);

pub(in crate::protocol) struct FirefoxLauncher;

impl Launcher for FirefoxLauncher {
    fn program(&self, settings: &Settings) -> Result<PathBuf, BrowserError> {
        find::program(settings)
    }

    fn launch_options(&self, settings: &Settings) -> Vec<String> {
        [arguments(settings), profile::preferences(settings)].concat()
    }

    fn can_share(&self) -> bool {
        false
    }

    fn prepare(
        &self,
        command: &mut Command,
        settings: &Settings,
        folder: &BrowserFolder,
        _: &BrowserEnds,
    ) -> io::Result<Option<io::PipeReader>> {
        profile::create(&folder.profile_dir(), settings)?;
        let (output, stdout) = io::pipe()?;
        command
            .args(arguments(settings))
            .arg("--profile")
            .arg(folder.profile_dir())
            .stdout(stdout)
            .env("MOZ_CRASHREPORTER_DISABLE", "1")
            // Without this, Firefox ignores the preference that keeps it from fetching its
            // settings.
            .env("MOZ_REMOTE_SETTINGS_DEVTOOLS", "1");
        Ok(Some(output))
    }

    fn connect(
        &self,
        link: BrowserLink,
        settings: &Settings,
        timeout: Duration,
    ) -> BoxFuture<'static, Result<Arc<dyn Browser>, HandshakeError>> {
        let media = MediaRule::of(settings);
        let proxies_local_addresses = profile::proxies_local_addresses(settings);
        Box::pin(async move {
            let connected = tokio::time::timeout(
                timeout,
                connect(link, media, proxies_local_addresses, timeout),
            )
            .await;
            connected.map_err(|_| HandshakeError::NoAnswer(timeout))?
        })
    }

    fn explain_failure(&self, problem: &str, log: &str, _: &Path, _: &Settings) -> String {
        let advice = if log.contains("cannot open display") {
            "Headful mode needs a display, and the one that is set cannot be opened. Check DISPLAY."
        } else if log.contains("as root in a regular user's session") {
            "Run the tests as the user whose home folder HOME names."
        } else {
            "Check that it is Firefox, and that it starts by hand with your `browser_args`. Or name \
             another with the `browser` setting."
        };
        format!("{problem}{}\n  {advice}", quote_log(log))
    }
}

/// Returns the command-line arguments, except for those that name the profile.
fn arguments(settings: &Settings) -> Vec<String> {
    let mut arguments = ["--no-remote", "--remote-debugging-port=0"].map(str::to_owned).to_vec();
    if settings.headful {
        // The window has to hold the viewport and the browser's own toolbars.
        let (width, height) = (settings.viewport.width, settings.viewport.height + 100);
        arguments.extend([format!("--width={width}"), format!("--height={height}")]);
    } else {
        arguments.push("--headless".to_owned());
    }
    arguments.extend_from_slice(&settings.browser_args);
    arguments
}

fn io_error(error: io::Error) -> ProtocolError {
    ProtocolError::Refused(error.to_string())
}

async fn connect(
    link: BrowserLink,
    media: MediaRule,
    proxies_local_addresses: bool,
    timeout: Duration,
) -> Result<Arc<dyn Browser>, HandshakeError> {
    let profile = link.resources.folder.clone().unwrap_or_default().join(PROFILE_FOLDER);
    let is_new = !matches!(link.role, LinkRole::Later);
    let mut pipe_to_helper = None;
    let pipes = match link.role {
        LinkRole::Later => link.pipes,
        #[cfg(unix)]
        LinkRole::Starter { ends, group, is_shared: true } => {
            let stream = open_socket(&profile, link.output, timeout).await?;
            helpers::relay_to_pipes(stream, ends, group).map_err(io_error)?;
            link.pipes
        }
        #[cfg_attr(windows, expect(unused_variables, reason = "a job object ends the browser"))]
        LinkRole::Starter {
            #[cfg(unix)]
            ends,
            group,
            ..
        } => {
            #[cfg(unix)]
            helpers::end_browser_with_pipe(ends, group).map_err(io_error)?;
            let stream = open_socket(&profile, link.output, timeout).await?;
            pipe_to_helper = Some(Mutex::new(link.pipes.to_browser));
            let to_browser = Box::new(stream.try_clone().map_err(io_error)?);
            Pipes { from_browser: Box::new(stream), to_browser }
        }
    };
    let connection = socket::serve(pipes, link.last_call_id).map_err(io_error)?;
    if is_new {
        let version = start_session(&connection).await?;
        profile::save_version(&profile, &version).map_err(io_error)?;
    }
    let version = profile::saved_version(&profile).map_err(io_error)?;
    let tree = connection.call("browsingContext.getTree", json!({ "maxDepth": 0 })).await?;
    let first_tab = text_at(&tree["contexts"][0], "/context");
    let info = BrowserInfo {
        id: link.browser_id,
        version: format!("Firefox/{version}"),
        location: link.program.display().to_string(),
    };
    let registry = Registry::new(connection, first_tab);
    Ok(Arc::new(FirefoxBrowser {
        info,
        media,
        proxies_local_addresses,
        registry,
        resources: link.resources,
        _pipe_to_helper: pipe_to_helper,
    }))
}

/// Waits until a new Firefox listens, and connects to it. Fails if its `output` ends first, which
/// means that it has exited.
async fn open_socket(
    profile: &Path,
    output: Option<io::PipeReader>,
    timeout: Duration,
) -> Result<TcpStream, ProtocolError> {
    let drain_output: Box<dyn FnOnce() + Send> = Box::new(move || {
        if let Some(mut output) = output {
            let _ = io::copy(&mut output, &mut io::sink());
        }
    });
    let draining = std::thread::Builder::new().spawn(drain_output).map_err(io_error)?;
    let (host, port) = loop {
        match profile::server_address(profile) {
            Some(address) => break address,
            None if draining.is_finished() => return Err(ProtocolError::Disconnected),
            None => tokio::time::sleep(ADDRESS_POLL_INTERVAL).await,
        }
    };
    let opening = tokio::task::spawn_blocking(move || socket::open(&host, port, timeout));
    opening.await.unwrap_or_else(|error| Err(io::Error::other(error))).map_err(io_error)
}

/// Starts the browser's one session, turns on its events, and returns Firefox's version.
async fn start_session(connection: &Connection) -> Result<String, HandshakeError> {
    // With `ignore`, a dialog stays open until we answer it. The system's file chooser never opens.
    let prompts = json!({ "default": "ignore", "beforeUnload": "ignore", "file": "dismiss" });
    let capabilities = json!({ "alwaysMatch": { "unhandledPromptBehavior": prompts } });
    let session = connection.call("session.new", json!({ "capabilities": capabilities })).await?;
    let version = text_at(&session, "/capabilities/browserVersion");
    let major = version.split('.').next().and_then(|major| major.parse().ok());
    if major.is_some_and(|major: u32| major < OLDEST_MAJOR_VERSION) {
        let product = format!("Firefox {version}");
        return Err(HandshakeError::TooOld {
            product,
            oldest: OLDEST_MAJOR_VERSION,
            advice: "Update it.",
        });
    }
    let modules = ["browsingContext", "input", "log", "network", "script"];
    let subscribed = connection.call("session.subscribe", json!({ "events": modules }));
    // Without this, Firefox shows a dialog when a server asks for a password.
    connection.call("network.addIntercept", json!({ "phases": ["authRequired"] })).await?;
    connection.call("network.addIntercept", marker_request::interception()).await?;
    subscribed.await?;
    Ok(version)
}
