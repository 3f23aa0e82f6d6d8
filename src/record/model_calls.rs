//! Counts the time and the tokens that a test's calls to a model have cost.
//!
//! The *model* is an AI model that can be shown the page and asked for advice.

use std::sync::Mutex;
use std::time::Duration;

use super::stored::remedy::ModelCall;
use crate::sync::lock;

/// For each question, the calls that were made at once: one, or one to each of two models.
#[derive(Default)]
pub(crate) struct ModelCalls(Mutex<Vec<Vec<ModelCall>>>);

impl ModelCalls {
    /// Notes a new question to `model_count` models, and returns its number. Until it ends, it
    /// counts as taking all of `time_limit`. Time spent on a model extends the test's own time
    /// limit, so the test does not time out during the call.
    pub fn begin(&self, model_count: usize, time_limit: Duration) -> usize {
        let questions = &mut *lock(&self.0);
        let milliseconds = time_limit.as_millis() as u64;
        questions.push(vec![ModelCall { milliseconds, ..ModelCall::default() }; model_count]);
        questions.len() - 1
    }

    /// Notes what the calls for the question with this number have really cost.
    pub fn end(&self, number: usize, costs: Vec<ModelCall>) {
        lock(&self.0)[number] = costs;
    }

    pub fn all(&self) -> Vec<ModelCall> {
        lock(&self.0).concat()
    }

    /// How long the test has waited for answers.
    pub fn total_time(&self) -> Duration {
        let longest = |calls: &Vec<ModelCall>| calls.iter().map(|call| call.milliseconds).max();
        Duration::from_millis(lock(&self.0).iter().filter_map(longest).sum())
    }
}
