//! Grants permissions, such as geolocation, to the pages of a context.
//!
//! Besides what a test grants, two permissions are granted so that pages work as they do for a
//! person: writing to the clipboard, and local network access for a document that a route has
//! fulfilled (the test has intercepted the request and supplied the response itself). The browser
//! judges a document by the IP address that it came from, and treats a fulfilled document, which
//! has no address, as a public site that may not reach this machine. Documents from a real server
//! do not get local network access, so a test still meets the limits that the app's users would
//! meet.

use std::sync::Mutex;

use serde_json::json;

use super::info::ContextInfo;
use crate::driver::Attempt;
use crate::driver::sorted_strings::SortedStrings;
use crate::protocol::cdp::commands::browser::{BrowserContextId, ResetPermissionsParams};
use crate::protocol::cdp::{PendingReply, Session};
use crate::sync::join_all;
use crate::sync::lock;

/// The names of the permission for local network access. Older browsers know the first name, and
/// later browsers have split the permission into the other two.
const LOCAL_NETWORK_PERMISSIONS: [&str; 3] =
    ["local-network-access", "local-network", "loopback-network"];

pub(crate) struct Permissions {
    browser: Session,
    context_id: BrowserContextId,
    /// The permissions that the test has granted, by their names in the browser's protocol. `grant`
    /// also adds the permission to write to the clipboard.
    granted: Mutex<SortedStrings>,
    /// The origins of the documents that routes have fulfilled.
    fulfilled_origins: Mutex<SortedStrings>,
}

impl Permissions {
    pub(in crate::driver) fn new(info: &ContextInfo) -> Self {
        Self {
            browser: info.browser.clone(),
            context_id: info.id.clone(),
            granted: Mutex::default(),
            fulfilled_origins: Mutex::default(),
        }
    }

    /// Adds to the permissions that pages have without asking.
    pub async fn grant(&self, permissions: &[&'static str]) -> Attempt<()> {
        let params = {
            // The command replaces what earlier calls of it have granted to the whole context, so
            // it must list those permissions again.
            let granted = &mut *lock(&self.granted);
            for permission in permissions {
                granted.insert(permission);
            }
            granted.insert("clipboardSanitizedWrite");
            json!({ "permissions": granted.as_slice(), "browserContextId": self.context_id })
        };
        self.browser.call_by_name("Browser.grantPermissions", params).await?;
        Ok(())
    }

    /// Takes back the permissions that the test has granted. The browser's command resets all
    /// permissions, so local network access and writing to the clipboard are then granted again.
    pub async fn clear(&self) -> Attempt<()> {
        lock(&self.granted).clear();
        let reset = ResetPermissionsParams { browser_context_id: Some(self.context_id.clone()) };
        self.browser.call(reset).await?;
        let origins = lock(&self.fulfilled_origins).as_slice().to_vec();
        self.allow_local_network(&origins).await;
        self.allow_copying().await?;
        Ok(())
    }

    /// Lets a page write to the clipboard when it is clicked. A desktop browser allows that without
    /// asking, but Chromium's build without windows, the headless shell, does not.
    pub fn allow_copying(&self) -> PendingReply {
        let params = json!({
            "permission": { "name": "clipboard-write" },
            "setting": "granted",
            "browserContextId": self.context_id,
        });
        self.browser.call_by_name("Browser.setPermission", params)
    }

    /// Grants local network access to the origin of a document that a route is about to fulfil.
    pub(in crate::driver) async fn allow_local_network_for(&self, document_url: &str) {
        let Ok(url) = url::Url::parse(document_url) else { return };
        let origin = url.origin().ascii_serialization();
        lock(&self.fulfilled_origins).insert(&origin);
        self.allow_local_network(&[origin]).await;
    }

    async fn allow_local_network(&self, origins: &[String]) {
        let mut answers = Vec::new();
        for origin in origins {
            for name in LOCAL_NETWORK_PERMISSIONS {
                let params = json!({
                    "permission": { "name": name },
                    "setting": "granted",
                    "origin": origin,
                    "browserContextId": self.context_id,
                });
                answers.push(self.browser.call_by_name("Browser.setPermission", params));
            }
        }
        // Errors are ignored: the browser refuses a name that it does not know, and an origin that
        // is not secure.
        join_all(answers).await;
    }
}
