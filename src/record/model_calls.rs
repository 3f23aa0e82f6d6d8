//! Counts the time and the tokens that a test's calls to a model have cost.
//!
//! The *model* is an AI model that can be shown the page and asked for advice.

use std::sync::Mutex;
use std::time::Duration;

use super::stored::remedy::ModelCall;
use crate::sync::lock;

#[derive(Default)]
pub(crate) struct ModelCalls(Mutex<Vec<ModelCall>>);

impl ModelCalls {
    /// Notes a new call and returns its number. Until it ends, the call counts as taking all of
    /// `time_limit`. Time spent on the model extends the test's own time limit, so the test does
    /// not time out during the call.
    pub fn begin(&self, time_limit: Duration) -> usize {
        let calls = &mut *lock(&self.0);
        let milliseconds = time_limit.as_millis() as u64;
        calls.push(ModelCall { milliseconds, ..ModelCall::default() });
        calls.len() - 1
    }

    /// Notes what the call with this number has really cost.
    pub fn end(&self, number: usize, cost: ModelCall) {
        lock(&self.0)[number] = cost;
    }

    pub fn all(&self) -> Vec<ModelCall> {
        lock(&self.0).clone()
    }

    pub fn total_time(&self) -> Duration {
        lock(&self.0).iter().map(|call| Duration::from_millis(call.milliseconds)).sum()
    }
}
