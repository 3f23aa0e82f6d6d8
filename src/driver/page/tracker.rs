//! Combines the parts that say what a page is doing: its frames, its open requests, the test's
//! inputs, and what the next check for pending work must do.
//!
//! These parts share one lock, because one event often changes several of them. For example, the
//! end of a request also means that the page needs an animation frame to react. A step that saw the
//! first change without the second would take the page for idle.
//!
//! An input is one click, fill, key press or the like that the test sends. A page's inputs are
//! numbered from 1. Pending work is whatever the page has started and not finished, which steps
//! wait for. The page scripts are Mendwright's own JavaScript, which runs in every document.

use std::time::{Duration, Instant};

use super::frames::Frames;
use super::settle_state::SettleState;
use crate::config::SettleSettings;
use crate::driver::input::tracker::{InputOutcome, InputTracker};
use crate::driver::network::requests::OpenRequests;
use crate::injected::calls::{InputSignal, ScriptContext};
use crate::protocol::{FrameEvent, ProtocolError, RequestChange};

pub(in crate::driver) struct PageTracker {
    pub frames: Frames,
    pub requests: OpenRequests,
    pub inputs: InputTracker,
    pub settling: SettleState,
    /// Why the page no longer answers. `None` while the page is alive.
    end_cause: Option<ProtocolError>,
    /// Whether the page still shows its blank first document, and that document has not been given
    /// Mendwright's scripts. Most tests leave that document at once, so the scripts are installed
    /// only on demand.
    lacks_scripts: bool,
    /// Whether a navigation that the test has asked for is under way, redirects included.
    is_following_goto: bool,
    /// The id of the first document that the test's last navigation has led to, if any.
    pub navigated_to: Option<String>,
    /// The workers that have not started, and that have a request whose response is not known yet.
    pub unstarted_workers: Vec<UnstartedWorker>,
    /// How many more workers have not started, and are still being asked to report their requests.
    pub workers_being_asked: usize,
}

/// A worker that the page has reported as not started.
pub(in crate::driver) struct UnstartedWorker {
    /// The frame that has created the worker.
    pub frame: Option<String>,
    /// The URL of the worker's script.
    pub url: String,
    /// When the page's report arrived.
    pub reported_at: Instant,
}

impl PageTracker {
    pub fn new(page_id: String, lacks_scripts: bool) -> Self {
        Self {
            frames: Frames::new(page_id),
            requests: OpenRequests::default(),
            inputs: InputTracker::default(),
            settling: SettleState::default(),
            end_cause: None,
            lacks_scripts,
            is_following_goto: false,
            navigated_to: None,
            unstarted_workers: Vec::new(),
            workers_being_asked: 0,
        }
    }

    pub fn apply_frame_event(&mut self, event: &FrameEvent) {
        self.frames.apply_event(event, self.requests.input_in_document());
        let frame = match event {
            FrameEvent::Committed { frame, document, .. } if frame == self.frames.main_id() => {
                self.navigated_to.get_or_insert_with(|| document.clone());
                self.requests.document_replaced();
                self.settling.outlasted.clear();
                self.lacks_scripts = false;
                frame
            }
            FrameEvent::Committed { frame, .. } | FrameEvent::Removed { frame } => frame,
            _ => return,
        };
        self.requests.forget_starting_workers(frame);
        self.requests.forget_replaced_documents(&self.frames);
        self.settling.expect_frame();
    }

    pub fn apply_request_change(
        &mut self,
        id: &str,
        change: &RequestChange,
        settle: &SettleSettings,
    ) {
        let has_something_arrived = self.requests.apply_change(id, change, settle);
        if has_something_arrived {
            self.settling.expect_frame();
        }
    }

    /// Records why the page no longer answers, and forgets its realms and its open requests.
    pub fn page_ended(&mut self, cause: ProtocolError) {
        self.end_cause = Some(cause);
        self.frames.forget_contexts(&|_| true);
        self.requests.forget_all();
    }

    /// Applies a signal from the page scripts about an input.
    pub fn apply_input_signal(&mut self, signal: InputSignal<'_>, settle: &SettleSettings) {
        let input_before = self.inputs.last_begun();
        self.inputs.apply_signal(signal, &|url| settle.ignores(url));
        if self.inputs.last_begun() != input_before {
            self.requests.input_began(self.inputs.last_begun());
        }
    }

    /// Attributes what the page does from now on to the input with this number.
    pub fn input_began(&mut self, input: u64) {
        self.is_following_goto = false;
        let is_new = self.inputs.begin(input);
        if is_new {
            self.requests.input_began(input);
        }
    }

    pub fn input_outcome(&self) -> InputOutcome {
        let outcome = self.inputs.outcome();
        let has_open_request = outcome.failures > 0 && self.requests.has_open_fetch_since_input();
        InputOutcome { has_open_request, ..outcome }
    }

    /// Returns the realm of Mendwright's scripts in every frame, except for
    /// child frames that have hung. A frame has hung if a step has waited `full_wait` for its
    /// answer, and the frame has not answered since.
    pub fn responsive_contexts(&mut self, full_wait: Duration) -> Vec<ScriptContext> {
        self.settling.forget_answered_reports();
        let has_hung =
            |id: &str| self.settling.outlasted.longest(id).is_some_and(|wait| wait >= full_wait);
        let mut contexts = self.frames.isolated_contexts();
        contexts
            .retain(|context| context.frame == self.frames.main_id() || !has_hung(context.id()));
        contexts
    }

    pub fn end_cause(&self) -> Option<&ProtocolError> {
        self.end_cause.as_ref()
    }

    pub fn lacks_scripts(&self) -> bool {
        self.lacks_scripts
    }

    /// Returns whether the page lacked Mendwright's scripts, and marks the page as having them. If
    /// the result is true, the caller must install them.
    pub fn take_lacks_scripts(&mut self) -> bool {
        std::mem::take(&mut self.lacks_scripts)
    }

    pub fn is_following_goto(&self) -> bool {
        self.is_following_goto
    }

    pub fn set_following_goto(&mut self, is_following: bool) {
        self.is_following_goto = is_following;
    }
}
