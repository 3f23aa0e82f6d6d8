//! Records whether a step (one awaited call of a test, such as a click) has sent mouse or keyboard
//! input, or a script. The code that repeats a step's failed attempts reads this marker, so that it
//! does not send again what has been marked as sent.

use std::sync::Mutex;
use std::time::Duration;

use tokio::time::Instant;

use crate::sync::lock;

/// Whether and when a step has last done something that cannot be undone, such as sending input or
/// running a script. An attempt sets the marker, which can still be read after the attempt has
/// failed or has been cancelled.
#[derive(Default)]
pub(crate) struct InputSentMarker(Mutex<Option<Instant>>);

impl InputSentMarker {
    /// Records that input, or a script, is being sent now.
    pub fn mark_sent(&self) {
        *lock(&self.0) = Some(Instant::now());
    }

    /// Waits for `duration` in the middle of an input, as while a key is held. The input is marked
    /// as sent all along, so that its step is not cut off with the key down.
    pub async fn pause(&self, duration: Duration) {
        let started = Instant::now();
        while let Some(left) = duration.checked_sub(started.elapsed()).filter(|it| !it.is_zero()) {
            tokio::time::sleep(left.min(Duration::from_millis(250))).await;
            self.mark_sent();
        }
    }

    /// Records that whatever was sent had no effect, so it may be sent again.
    pub fn clear(&self) {
        *lock(&self.0) = None;
    }

    /// Returns when `mark_sent` was last called, or `None` if it has not been called or the marker
    /// has been cleared since.
    pub fn last_sent_at(&self) -> Option<Instant> {
        *lock(&self.0)
    }
}
