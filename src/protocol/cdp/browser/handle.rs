//! The handle to a running browser, and the handshake that turns a new connection into one.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::prewarm::ContextPrewarmer;
use super::version::{OLDEST_MAJOR_VERSION, is_too_old};
use crate::naming::unique_id;
use crate::protocol::cdp::commands::browser::GetVersionParams;
use crate::protocol::cdp::commands::target::{FilterEntry, SetAutoAttachParams, TargetFilter};
use crate::protocol::cdp::{Connection, Session};
use crate::protocol::interface::BrowserInfo;
use crate::protocol::interface::json::text_at;
use crate::protocol::local::{BrowserResources, HandshakeError};

const UPDATE_ADVICE: &str =
    "Update it, or run `cargo mendwright install` and remove any `browser` setting.";

pub(in crate::protocol::cdp) struct CdpBrowser {
    pub info: BrowserInfo,
    /// Whether this is Chromium's headless shell, which has no windows, dialogs or prompts of its
    /// own.
    pub is_headless_shell: bool,
    /// The browser's default user agent.
    pub user_agent: String,
    pub prewarmer: Arc<ContextPrewarmer>,
    connection: Arc<Connection>,
    resources: BrowserResources,
}

impl CdpBrowser {
    /// Checks the browser's version, and turns on auto-attach. From then on the browser pauses each
    /// new page, popup, service worker and shared worker until we have set it up and resumed it.
    pub(super) async fn handshake(
        connection: Arc<Connection>,
        resources: BrowserResources,
        location: String,
        timeout: Duration,
    ) -> Result<Self, HandshakeError> {
        let session = connection.root_session();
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
            let version = text_at(&reply, "/product");
            if is_too_old(&version) {
                let (oldest, advice) = (OLDEST_MAJOR_VERSION, UPDATE_ADVICE);
                return Err(HandshakeError::TooOld { product: version, oldest, advice });
            }
            auto_attach.await?;
            Ok((version, text_at(&reply, "/userAgent")))
        };
        let replies = tokio::time::timeout(timeout, replies).await;
        let (version, user_agent) = replies.map_err(|_| HandshakeError::NoAnswer(timeout))??;
        Ok(Self {
            is_headless_shell: version.starts_with("HeadlessChrome"),
            info: BrowserInfo { id: unique_id(), version, location },
            user_agent,
            prewarmer: Arc::new(ContextPrewarmer::new(session)),
            connection,
            resources,
        })
    }

    /// Returns the session for commands to the browser itself, as opposed to a page.
    pub fn session(&self) -> Session {
        self.connection.root_session()
    }

    /// Returns the folder for downloads, or `None` for a remote browser.
    pub fn downloads_folder(&self) -> Option<PathBuf> {
        Some(self.resources.folder.as_ref()?.join("downloads"))
    }
}
