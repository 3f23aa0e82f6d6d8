//! Holds back every request and socket message that a browser context would send.
//!
//! When a button's label has changed, Mendwright may click the likely button while everything is
//! held back, and compare what the click tries to send with what the old button sent in an earlier
//! run of the test. If the two differ, the click was wrong, and nothing has reached the server. The
//! browser pauses the requests, and Mendwright's scripts in each document and worker hold the
//! socket messages.

use std::sync::Arc;
use std::time::Duration;

use crate::driver::owner::Owner;
use crate::driver::{Attempt, BrowserContext, BrowserPage, Obstacle, Scope};
use crate::error::ErrorKind;
use crate::protocol::RequestData;
use crate::protocol::{ProtocolError, Realm, Returned};
use crate::sync::join_all;

/// If a frame or a worker takes longer than this to answer, the hold fails, since that frame or
/// worker may not be holding its messages.
const ANSWER_TIME: Duration = Duration::from_secs(2);

/// A hold that is in force. If the hold is dropped without [`OutgoingHold::release`], no request
/// leaves the context until the hold's page closes.
pub(crate) struct OutgoingHold<'a> {
    page: &'a BrowserPage,
    /// The realms of the documents and workers whose socket messages are held.
    senders: Vec<Arc<dyn Realm>>,
}

/// Begins a hold on the whole browser context of `page`. Fails if the context has a hold already,
/// or if a document or a worker cannot hold its messages.
pub(crate) async fn hold_outgoing(page: &BrowserPage) -> Attempt<OutgoingHold<'_>> {
    let context = page.context();
    if context.is_holding_requests() {
        return Err(cannot_hold("another control has been tried in this context"));
    }
    context.held_requests().begin(page.id());
    let hold = OutgoingHold { page, senders: message_senders(context) };
    let requests_paused = Scope::Context(Arc::clone(context)).resend_routes().await;
    let messages_held = hold.send_command("hold").await;
    match requests_paused.and(messages_held) {
        Ok(_) => Ok(hold),
        Err(obstacle) => {
            hold.release().await;
            Err(obstacle)
        }
    }
}

fn message_senders(context: &BrowserContext) -> Vec<Arc<dyn Realm>> {
    let mut senders = Vec::new();
    for owner in Owner::all_in(context) {
        if let Some(page) = owner.page() {
            let tracker = page.tracker();
            // A blank first document that lacks Mendwright's scripts cannot take the commands.
            if !tracker.lacks_scripts() {
                senders.extend(tracker.frames.page_contexts().map(|it| Arc::clone(&it.realm)));
            }
        }
        senders.extend_from_slice(&owner.worker_realms());
    }
    senders
}

fn cannot_hold(why: &str) -> Obstacle {
    Obstacle::Fatal(ErrorKind::NotFound, format!("what the page sends cannot be held, since {why}"))
}

impl OutgoingHold<'_> {
    /// Returns the page that began the hold.
    pub fn page(&self) -> &BrowserPage {
        self.page
    }

    /// Returns the requests that are waiting, oldest first.
    pub fn requests(&self) -> Vec<Arc<RequestData>> {
        self.page.context().held_requests().waiting()
    }

    /// Returns how many socket messages are waiting, or `None` if a navigation keeps the page from
    /// answering.
    pub async fn messages(&self) -> Attempt<Option<u64>> {
        self.page.unless_leaving(self.send_command("count")).await.transpose()
    }

    /// Returns whether a cookie or the local storage has changed since the hold began. Returns
    /// false if a navigation keeps the page from answering.
    pub async fn has_storage_changed(&self) -> Attempt<bool> {
        let changed = self.page.unless_leaving(self.send_command("compareStorage")).await;
        Ok(changed.transpose()?.is_some_and(|count| count > 0))
    }

    /// Lets the oldest `count` requests go on, and keeps holding the rest.
    pub fn release_oldest(&self, count: usize) {
        let released = self.page.context().held_requests().take_oldest(count);
        for request in released {
            request.pass_on();
        }
    }

    /// Ends the hold, and sends everything that is waiting.
    pub async fn release(self) {
        let released = self.page.context().held_requests().end();
        for request in released {
            request.pass_on();
        }
        let _ = self.send_command("release").await;
    }

    /// Sends a command to the hold's script in every document and worker. Each answers with a
    /// number, such as that of its waiting messages, or with the reason why it cannot hold. Returns
    /// the sum of the numbers. Fails if any of them gives a reason, lacks the script or answers too
    /// late.
    async fn send_command(&self, command: &str) -> Attempt<u64> {
        let source = format!("Performance[Symbol.for('mendwright.hold')]('{command}')");
        let send = |sender: &Arc<dyn Realm>| sender.evaluate(&source);
        let replies =
            tokio::time::timeout(ANSWER_TIME, join_all(self.senders.iter().map(send))).await;
        let replies = replies.map_err(|_| cannot_hold("a frame or a worker does not answer"))?;
        let mut total = 0;
        for reply in replies {
            let value = match reply.map(Returned::into_value) {
                Ok(value) => value,
                // A document or a worker that has gone sends nothing.
                Err(error) if error.is_target_gone() => continue,
                Err(ProtocolError::Unsupported { engine, .. }) => {
                    format!("{engine} lets no script into the page's workers").into()
                }
                Err(_) => serde_json::Value::Null,
            };
            let why_not = value.as_str().unwrap_or("a frame or a worker lacks our hooks");
            total += value.as_u64().ok_or_else(|| cannot_hold(why_not))?;
        }
        Ok(total)
    }
}

impl Drop for OutgoingHold<'_> {
    fn drop(&mut self) {
        // The waiting requests, and all later ones, are cancelled and not left paused, because the
        // browser would send a paused request when its page closes. After `release` there is no
        // hold left, and this does nothing.
        let waiting = self.page.context().held_requests().start_cancelling();
        for request in waiting {
            request.cancel();
        }
    }
}
