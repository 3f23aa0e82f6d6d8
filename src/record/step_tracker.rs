//! Tracks which steps of a test have been built, are running and have finished.
//!
//! A step does nothing until it is awaited, so a forgotten `.await` would skip an assertion in
//! silence. The tracker lets the end of the test find such steps. It also lets a message say what
//! the test was doing when something happened.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. A *group* is a part of
//! the test that has been given a name with `page.step(…)`.

use std::sync::{Mutex, MutexGuard};

use super::call::Call;
use crate::sync::lock;

/// Numbers the steps of a test in the order in which they were built.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct StepId(u64);

#[derive(Default)]
pub(crate) struct StepTracker(Mutex<TrackedSteps>);

#[derive(Default)]
struct TrackedSteps {
    built_count: u64,
    /// The steps that have been built and not awaited so far.
    never_run: StepList,
    running: StepList,
    /// The `page.step(…)` groups that are running.
    running_groups: StepList,
    last_started: Option<Call>,
    /// Whether a failure's screenshot has been taken since the last step started.
    has_failure_screenshot: bool,
    last_action: Option<Call>,
    action_attempts: u64,
    was_last_step_an_action: bool,
    /// The locator and the method of each step that has passed.
    passed: Vec<String>,
}

/// Keeps a step or a group in the list of running ones, until this is dropped.
pub(crate) struct RunningStep<'a> {
    tracker: &'a StepTracker,
    id: StepId,
}

impl Drop for RunningStep<'_> {
    fn drop(&mut self) {
        let mut steps = self.tracker.steps();
        steps.running.remove(self.id);
        steps.running_groups.remove(self.id);
    }
}

/// Some of a test's steps, in the order in which they were built.
#[derive(Default)]
struct StepList(Vec<(StepId, Call)>);

impl StepList {
    fn insert(&mut self, id: StepId, call: Call) {
        let position = self.0.partition_point(|(other, _)| *other < id);
        self.0.insert(position, (id, call));
    }

    fn remove(&mut self, id: StepId) {
        self.0.retain(|(other, _)| *other != id);
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn calls(&self) -> impl DoubleEndedIterator<Item = &Call> + ExactSizeIterator {
        self.0.iter().map(|(_, call)| call)
    }
}

impl StepTracker {
    fn steps(&self) -> MutexGuard<'_, TrackedSteps> {
        lock(&self.0)
    }

    /// Notes a new step, which counts as never run until [`Self::note_started`] is called for it.
    pub fn note_built(&self, call: &Call) -> StepId {
        let mut steps = self.steps();
        steps.built_count += 1;
        let id = StepId(steps.built_count);
        steps.never_run.insert(id, call.clone());
        id
    }

    /// Notes that a step or a group is being awaited. It counts as running until the returned
    /// `RunningStep` is dropped.
    pub fn note_started(&self, id: StepId, call: &Call, is_group: bool) -> RunningStep<'_> {
        let mut steps = self.steps();
        steps.never_run.remove(id);
        if is_group {
            steps.running_groups.insert(id, call.clone());
        } else {
            steps.running.insert(id, call.clone());
            steps.last_started = Some(call.clone());
            steps.has_failure_screenshot = false;
        }
        RunningStep { tracker: self, id }
    }

    /// The steps that are running or, if the test is between two steps, its innermost group.
    pub fn running(&self) -> Vec<Call> {
        let steps = self.steps();
        let innermost_group = steps.running_groups.calls().next_back();
        let innermost_group = innermost_group.filter(|_| steps.running.is_empty());
        steps.running.calls().chain(innermost_group).cloned().collect()
    }

    /// The steps that have been built and never awaited.
    pub fn never_run(&self) -> Vec<Call> {
        self.steps().never_run.calls().cloned().collect()
    }

    pub fn last_started(&self) -> Option<Call> {
        self.steps().last_started.clone()
    }

    /// Notes that an action or a navigation is making an attempt, which is one of its tries to do
    /// its work on the page.
    pub fn note_action_attempt(&self, call: &Call) {
        let mut steps = self.steps();
        steps.last_action = Some(call.clone());
        steps.action_attempts += 1;
    }

    /// How many attempts the test's actions have made. If this has not changed between two moments,
    /// the test has done nothing to the page in between.
    pub fn action_attempts(&self) -> u64 {
        self.steps().action_attempts
    }

    /// Lines for the report of something that has just happened in a page, such as an error. The
    /// line "during" names the step that is running, if any. The line "after" names the last action
    /// or navigation or, if there has been none, the last step that started. It is left out if it
    /// would name the same place in the source as "during".
    pub fn describe_current_position(&self) -> Vec<String> {
        let steps = self.steps();
        let running = steps.running.calls().next_back();
        let action = steps.last_action.as_ref().or(steps.last_started.as_ref());
        let earlier = action.filter(|action| running.is_none_or(|call| call.site != action.site));
        let during = running.map(|call| format!("during       {call}"));
        let after = earlier.map(|call| format!("after        {call}"));
        during.into_iter().chain(after).collect()
    }

    /// Notes whether the step that has just ended was an action.
    pub fn note_ended(&self, was_action: bool) {
        self.steps().was_last_step_an_action = was_action;
    }

    /// Whether the step `id` is the next one after an action: the last step to end was an action,
    /// no step is running, and `id` is both the newest step and the only one not yet awaited.
    pub fn directly_follows_action(&self, id: StepId) -> bool {
        let steps = self.steps();
        steps.was_last_step_an_action
            && id.0 == steps.built_count
            && steps.running.is_empty()
            && steps.never_run.calls().len() == 1
    }

    /// Notes that a failure's screenshot has been taken, so that the end of the test does not take
    /// another.
    pub fn note_failure_screenshot(&self) {
        self.steps().has_failure_screenshot = true;
    }

    /// Whether a failure's screenshot has been taken since the last step started.
    pub fn has_failure_screenshot(&self) -> bool {
        self.steps().has_failure_screenshot
    }

    /// Notes a step that has passed. An AI model may be shown `summary`, so the caller puts only
    /// the locator and the method in it, and never what was typed.
    pub fn note_passed(&self, summary: String) {
        self.steps().passed.push(summary);
    }

    /// The summaries of the steps that have passed, oldest first.
    pub fn passed(&self) -> Vec<String> {
        self.steps().passed.clone()
    }
}
