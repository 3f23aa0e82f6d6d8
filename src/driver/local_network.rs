//! Lets a page that a route has fulfilled reach this machine and its network.
//!
//! Local Network Access keeps a public page from those until a person allows it. The browser judges
//! a page by the address that it came from, and takes one with no address for public. Pages from a
//! real server get no such permission, so a test still meets what the app's users would.

use futures_util::future::join_all;
use serde_json::json;

use super::Group;

/// The first is the name in older browsers, which later ones have split in two.
const PERMISSIONS: [&str; 3] = ["local-network-access", "local-network", "loopback-network"];

impl Group {
    /// `url` is that of a document that a route is about to fulfil.
    pub(super) async fn allow_local_network_for(&self, url: &str) {
        let Ok(url) = url::Url::parse(url) else { return };
        let origin = url.origin().ascii_serialization();
        self.state().fulfilled_origins.insert(origin.clone());
        self.allow_local_network([origin]).await;
    }

    /// Grants the permissions again after all permissions have been reset.
    pub(super) async fn restore_local_network(&self) {
        let origins = self.state().fulfilled_origins.clone();
        self.allow_local_network(origins).await;
    }

    async fn allow_local_network(&self, origins: impl IntoIterator<Item = String>) {
        let grants = origins.into_iter().flat_map(|origin| {
            PERMISSIONS.map(|name| {
                let params = json!({
                    "permission": { "name": name },
                    "setting": "granted",
                    "origin": origin,
                    "browserContextId": self.grounds.id,
                });
                self.grounds.browser.call_by_name("Browser.setPermission", params)
            })
        });
        // The browser refuses a name that it does not know, and an origin that is not secure.
        join_all(grants.collect::<Vec<_>>()).await;
    }
}
