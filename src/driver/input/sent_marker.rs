//! Records whether a step has sent input, so that the step loop, which repeats a step's failed
//! attempts, never sends the same input twice.

use std::sync::Mutex;

use tokio::time::Instant;

use crate::sync::lock;

/// Whether and when a step has last done something that cannot be undone: sent input, or run a
/// script. An attempt sets the marker, and the step loop reads it even if the attempt fails or is
/// cut off.
#[derive(Default)]
pub(crate) struct InputSentMarker(Mutex<Option<Instant>>);

impl InputSentMarker {
    /// Records that input, or a script, is being sent now.
    pub fn mark_sent(&self) {
        *lock(&self.0) = Some(Instant::now());
    }

    /// Records that whatever was sent had no effect, so it may be sent again.
    pub fn clear(&self) {
        *lock(&self.0) = None;
    }

    /// Returns `None` if nothing has been sent.
    pub fn last_sent_at(&self) -> Option<Instant> {
        *lock(&self.0)
    }
}
