//! The requests of a browser context that are being held back. During such a hold, Mendwright can
//! click an element and see what the click would send, while nothing reaches the server. `hold.rs`
//! begins and ends holds.

use std::sync::Arc;

use super::paused::PausedRequest;
use crate::protocol::RequestData;

/// What a hold has decided about a request.
pub(super) enum HoldDecision {
    /// There is no hold, so the caller must pass the request on.
    PassOn(PausedRequest),
    /// The hold has kept the request, which stays paused.
    Kept,
    /// The caller must cancel the request, after releasing the lock on the held requests.
    Cancel(PausedRequest),
}

#[derive(Default)]
pub(in crate::driver) struct HeldRequests {
    /// The id of the page that began the hold. `None` while there is no hold.
    page_id: Option<String>,
    /// The requests that are held back, oldest first.
    waiting: Vec<PausedRequest>,
    /// Whether the hold was dropped without releasing its requests. If so, each later request is
    /// cancelled as it comes.
    is_cancelling: bool,
}

impl HeldRequests {
    pub(super) fn begin(&mut self, page_id: &str) {
        *self = Self { page_id: Some(page_id.to_owned()), ..Self::default() };
    }

    pub fn page_id(&self) -> Option<&str> {
        self.page_id.as_deref()
    }

    pub(super) fn offer(&mut self, request: PausedRequest) -> HoldDecision {
        if self.page_id.is_none() {
            return HoldDecision::PassOn(request);
        }
        if self.is_cancelling {
            return HoldDecision::Cancel(request);
        }
        self.waiting.push(request);
        HoldDecision::Kept
    }

    /// Returns what each waiting request would send, oldest first.
    pub(super) fn waiting(&self) -> Vec<Arc<RequestData>> {
        self.waiting.iter().map(|request| Arc::new(request.sent.clone())).collect()
    }

    /// Removes and returns the oldest `count` waiting requests.
    pub(super) fn take_oldest(&mut self, count: usize) -> Vec<PausedRequest> {
        self.waiting.drain(..count.min(self.waiting.len())).collect()
    }

    /// Ends the hold, and returns the waiting requests.
    pub(super) fn end(&mut self) -> Vec<PausedRequest> {
        std::mem::take(self).waiting
    }

    /// Makes the hold, if there is one, cancel all later requests. Returns the waiting requests.
    pub(super) fn start_cancelling(&mut self) -> Vec<PausedRequest> {
        self.is_cancelling = self.page_id.is_some();
        std::mem::take(&mut self.waiting)
    }
}
