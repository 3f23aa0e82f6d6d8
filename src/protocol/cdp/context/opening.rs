//! Distinguishes the page that Mendwright is creating from other pages that open at the same
//! moment.
//!
//! The browser may report a new page (with the event `Target.attachedToTarget`, here called an
//! attachment) before it answers the command that returns the page's id. So while a page is being
//! created, attachments wait in a queue.

use std::sync::Mutex;

use serde_json::Value;

use crate::sync::lock;

#[derive(Default)]
pub(in crate::protocol::cdp) struct PageOpening {
    /// Held while a page is being created, so that only one page is created at a time.
    turn: tokio::sync::Mutex<()>,
    /// The attachments that have not been handled. `None` while no page is being created.
    queue: Mutex<Option<Vec<Value>>>,
    has_queued: tokio::sync::Notify,
}

impl PageOpening {
    /// Waits until no other page is being created, and starts to queue attachments. Call
    /// [`Self::stop_queueing`] before dropping the guard.
    pub async fn start_queueing(&self) -> tokio::sync::MutexGuard<'_, ()> {
        let turn = self.turn.lock().await;
        *lock(&self.queue) = Some(Vec::new());
        turn
    }

    /// Queues the attachment if a page is being created, and otherwise gives the attachment back.
    pub fn queue(&self, attachment: Value) -> Option<Value> {
        let mut queue = lock(&self.queue);
        let Some(queue) = queue.as_mut() else { return Some(attachment) };
        queue.push(attachment);
        self.has_queued.notify_one();
        None
    }

    /// Waits for the attachment of the page with this id, and takes it out of the queue.
    pub async fn take(&self, page_id: &str) -> Value {
        let is_wanted = |attachment: &mut Value| attachment["targetInfo"]["targetId"] == page_id;
        loop {
            let found = lock(&self.queue).get_or_insert_default().extract_if(.., is_wanted).next();
            match found {
                Some(attachment) => return attachment,
                None => self.has_queued.notified().await,
            }
        }
    }

    /// Ends the queueing, and returns the attachments of other pages.
    pub fn stop_queueing(&self) -> Vec<Value> {
        lock(&self.queue).take().unwrap_or_default()
    }
}
