//! Closes contexts in Firefox, and lets the next page or test wait until they have gone.
//!
//! A closing page must not send a request that the test would have stopped. So three things happen,
//! each once the one before is answered. First the context goes offline, because Firefox does not
//! pause what a page sends as it closes. Then the context and its pages are removed. Only then are
//! the interception and the scripts removed.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::{FutureExt, Shared};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::connection::{Connection, all_done};
use crate::protocol::interface::{ProtocolError, Reply};
use crate::sync::lock;

/// Firefox never confirms that a context is offline while a page's script hangs. After this time
/// the context is removed anyway.
const GOING_OFFLINE_TIME: Duration = Duration::from_secs(2);

/// A command that removes something which would outlive its context, with the command's parameters.
pub(super) type Cleanup = (&'static str, Value);

/// The contexts of one browser that are being closed.
#[derive(Default)]
pub(super) struct ClosingContexts(Mutex<Vec<ClosingContext>>);

#[derive(Clone)]
struct ClosingContext {
    /// Sends the command that removes the context. Only the first call does anything.
    remove: Arc<dyn Fn() + Send + Sync>,
    /// The reply to the last of the commands.
    closed: Shared<Reply<()>>,
}

impl ClosingContexts {
    /// Starts to close the context with this id.
    pub fn close(&self, connection: &Arc<Connection>, id: &str, cleanups: Vec<Cleanup>) {
        let (sender, cleanups_sent) = oneshot::channel();
        let for_cleanups = Arc::clone(connection);
        let clean_up = move |_| {
            let replies =
                cleanups.into_iter().map(|(method, params)| for_cleanups.call(method, params));
            let _ = sender.send(all_done(replies.collect()));
        };
        let (for_removal, clean_up) = (Arc::clone(connection), Mutex::new(Some(clean_up)));
        let removal = json!({ "userContext": id }).to_string();
        let remove = Arc::new(move || {
            let Some(clean_up) = lock(&clean_up).take() else { return };
            for_removal.send(None, "browser.removeUserContext", &removal, Box::new(clean_up));
        });
        let closed: Reply<()> =
            Box::pin(
                async move { cleanups_sent.await.map_err(|_| ProtocolError::Disconnected)?.await },
            );
        lock(&self.0).push(ClosingContext { remove: remove.clone(), closed: closed.shared() });

        let offline = json!({ "networkConditions": { "type": "offline" }, "userContexts": [id] });
        let method = "emulation.setNetworkConditions";
        connection.send(None, method, &offline.to_string(), Box::new(move |_| remove()));
    }

    /// Waits until the contexts have gone. If this wait is cancelled, the next one waits for them
    /// again. So a browser that cannot close a context fails its health check, and is replaced.
    pub async fn wait(&self) {
        let contexts = lock(&self.0).clone();
        for ClosingContext { remove, closed } in contexts {
            if tokio::time::timeout(GOING_OFFLINE_TIME, closed.clone()).await.is_err() {
                remove();
                // If the browser has gone, the caller's next command finds that out.
                let _ = closed.await;
            }
        }
        lock(&self.0).retain(|context| context.closed.peek().is_none());
    }
}
