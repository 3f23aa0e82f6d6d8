//! The handle to a running browser, and the handshake that turns a new connection into one.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::prewarm::ContextPrewarmer;
use super::version::is_too_old;
use crate::naming::unique_id;
use crate::protocol::cdp::commands::browser::GetVersionParams;
use crate::protocol::cdp::commands::target::{FilterEntry, SetAutoAttachParams, TargetFilter};
use crate::protocol::cdp::{CdpError, Connection, Session};

/// A connection to a browser, with the resources that keep that browser running.
pub(crate) struct BrowserLink {
    pub connection: Arc<Connection>,
    /// The browser's temporary folder. `None` for a remote browser, which has no folder here.
    pub folder: Option<PathBuf>,
    /// Dropping this value ends a local browser, or disconnects from a remote one.
    pub _guard: Box<dyn Send + Sync>,
}

/// A browser that is ready for commands. Dropping the handle ends a local browser, and disconnects
/// from a remote one.
pub(crate) struct CdpBrowser {
    /// A random id, which each test's stored result includes to show which browser it used. It is
    /// unique even across runs.
    pub id: String,
    /// The product and its version, such as `HeadlessChrome/148.0.7778.97`.
    pub version: String,
    /// Whether this is Chromium's headless shell, which has no windows, dialogs or prompts of its
    /// own.
    pub is_headless_shell: bool,
    /// The path of the browser's program, or the address of a remote browser.
    pub location: String,
    pub(super) user_agent: String,
    pub(super) prewarmer: Arc<ContextPrewarmer>,
    link: BrowserLink,
}

/// Why the first exchange with a browser failed. In the messages, "it" is the browser.
#[derive(Debug, thiserror::Error)]
pub(crate) enum HandshakeError {
    #[error("it did not answer in time ({0:?})")]
    NoAnswer(Duration),
    /// Holds the product and its version.
    #[error("it is {0}, which is too old")]
    TooOld(String),
    #[error(transparent)]
    Protocol(#[from] CdpError),
}

impl CdpBrowser {
    /// Checks the browser's version, and turns on auto-attach. From then on the browser pauses each
    /// new page, popup, service worker and shared worker until we have set it up and resumed it.
    pub(super) async fn handshake(
        link: BrowserLink,
        location: String,
        timeout: Duration,
    ) -> Result<Self, HandshakeError> {
        let session = link.connection.root_session();
        let target_types = ["page", "service_worker", "shared_worker"]
            .map(|name| FilterEntry { exclude: None, r#type: Some(name.to_owned()) });
        let auto_attach = session.call(SetAutoAttachParams {
            flatten: Some(true),
            filter: Some(TargetFilter::new(target_types)),
            ..SetAutoAttachParams::new(true, true)
        });
        let version_request = session.call(GetVersionParams {});
        let replies = async {
            // The version is checked first, since an old browser may refuse the other command.
            let reply = version_request.await?;
            let text = |field: &str| reply[field].as_str().unwrap_or_default().to_owned();
            let version = text("product");
            if is_too_old(&version) {
                return Err(HandshakeError::TooOld(version));
            }
            auto_attach.await?;
            Ok((version, text("userAgent")))
        };
        let replies = tokio::time::timeout(timeout, replies).await;
        let (version, user_agent) = replies.map_err(|_| HandshakeError::NoAnswer(timeout))??;
        Ok(Self {
            id: unique_id(),
            is_headless_shell: version.starts_with("HeadlessChrome"),
            version,
            location,
            user_agent,
            prewarmer: Arc::new(ContextPrewarmer::new(session)),
            link,
        })
    }

    /// A health check. Returns false if the browser has exited, or does not answer in time.
    pub async fn answers_within(&self, timeout: Duration) -> bool {
        let reply = tokio::time::timeout(timeout, self.session().call(GetVersionParams {}));
        matches!(reply.await, Ok(Ok(_)))
    }

    /// Sets whether opening the next test's browser context also prepares a second context in
    /// advance, for the test that follows.
    pub fn set_prewarming(&self, is_wanted: bool) {
        self.prewarmer.set_wanted(is_wanted);
    }

    /// Returns the session for commands to the browser itself, as opposed to a page.
    pub(super) fn session(&self) -> Session {
        self.link.connection.root_session()
    }

    /// Returns the folder for downloads, or `None` for a remote browser.
    pub(super) fn downloads_folder(&self) -> Option<PathBuf> {
        Some(self.link.folder.as_ref()?.join("downloads"))
    }
}
