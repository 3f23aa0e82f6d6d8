//! Calls from a page to the Rust functions that a test has exposed with `expose_function`.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde_json::{Value, json};

use super::tracker::PageTracker;
use crate::driver::changes::ChangeNotifier;
use crate::protocol::Realm;
use crate::sync::lock;

/// A function that the test has exposed. The function runs on the thread that reads the browser's
/// events, so it must only start its work and return.
pub(crate) type ExposedFunction = Arc<dyn Fn(ExposedCall) + Send + Sync>;

/// What the page passes to the global function `EXPOSED_BINDING`.
#[derive(Deserialize)]
struct CallPayload {
    name: String,
    /// The page's own number for the call, by which the page finds the promise to settle.
    id: u64,
    arguments: Vec<Value>,
}

/// A page's request to call an exposed function.
pub(in crate::driver) struct CallRequest {
    payload: CallPayload,
    /// The realm that has made the call, and that gets the answer.
    realm: Arc<dyn Realm>,
}

impl CallRequest {
    /// Returns `None` if the payload is malformed.
    pub fn read(realm: Arc<dyn Realm>, payload: &str) -> Option<Self> {
        Some(Self { payload: serde_json::from_str(payload).ok()?, realm })
    }

    pub fn name(&self) -> &str {
        &self.payload.name
    }
}

/// A call whose result the page is waiting for. Until this value is dropped, the call counts as
/// unfinished work of the page, which the test's actions and assertions wait for.
pub(crate) struct ExposedCall {
    request: CallRequest,
    /// The number under which `tracker` lists the call among the page's unfinished work.
    number: u64,
    tracker: Arc<Mutex<PageTracker>>,
    changes: ChangeNotifier,
}

impl ExposedCall {
    pub(in crate::driver) fn begin(
        request: CallRequest,
        tracker: Arc<Mutex<PageTracker>>,
        changes: ChangeNotifier,
    ) -> Self {
        static NEXT_NUMBER: AtomicU64 = AtomicU64::new(0);
        let number = NEXT_NUMBER.fetch_add(1, Ordering::Relaxed);
        lock(&tracker).settling.exposed_call_began(number, request.name().to_owned());
        Self { request, number, tracker, changes }
    }

    /// Returns the id of the page that has made the call.
    pub fn page_id(&self) -> String {
        lock(&self.tracker).frames.main_id().to_owned()
    }

    /// Returns the id and the URL of the frame that has made the call, unless that has gone.
    pub fn frame(&self) -> Option<(String, String)> {
        let tracker = lock(&self.tracker);
        let (id, frame) = tracker.frames.frame_with_realm(self.request.realm.id())?;
        Some((id.clone(), frame.url.clone()))
    }

    pub(in crate::driver) fn realm(&self) -> &Arc<dyn Realm> {
        &self.request.realm
    }

    pub fn arguments(&self) -> &[Value] {
        &self.request.payload.arguments
    }

    /// Resolves the page's promise with a value, or rejects the promise with a message.
    pub async fn answer(self, result: Result<Value, String>) {
        let CallPayload { name, id, .. } = &self.request.payload;
        let deliver = "call => globalThis[`__mendwrightAnswer ${call[0]}`](call[1], call[2])";
        // An error is ignored, since the document may have gone in the meantime.
        let _ = self.request.realm.call(deliver, json!([name, id, result]), None).await;
    }
}

impl Drop for ExposedCall {
    fn drop(&mut self) {
        lock(&self.tracker).settling.exposed_call_ended(self.number);
        self.changes.notify();
    }
}
