//! Announces each input to a page's frames, and finds out whether the input reached the element
//! that it was aimed at.
//!
//! The page may change between aiming and clicking. So for an input such as a click, each frame
//! sets up a guard: a listener that lets the input's events through if they reach the intended
//! element, and otherwise keeps them from the page. Some inputs are announced without a guard. A
//! child frame that has stopped answering is ignored: it gets no announcement and no guard, unless
//! it holds the intended element.
//!
//! An input is one click, fill, key press or the like that the test sends. A page's inputs are
//! numbered from 1. To announce an input is to tell the page's documents that the input is coming,
//! so that they can attribute the requests and timers that follow to that input. An input has
//! "landed" if it reached the intended element.

use std::time::Duration;

use futures_util::future::{Either, select};

use crate::driver::{Attempt, BrowserPage, Obstacle};
use crate::error::ErrorKind;
use crate::injected::calls::ScriptContext;
use crate::injected::calls::input::{self, GuardedEvents, InputDelivery, InputStart};
use crate::sync::join_all;

/// How long an input waits for the frames other than the target's frame to confirm the
/// announcement.
const OTHER_FRAMES_TIME: Duration = Duration::from_millis(500);

/// One input that is planned or under way. Dropping it removes the guards, so an action that fails
/// does not leave them blocking the page's events. "The target" is the intended element.
pub(in crate::driver) struct ActiveInput<'a> {
    page: &'a BrowserPage,
    number: u64,
    /// The document that holds the intended element.
    target: ScriptContext,
    /// Whether the target's document may have a guard for this input.
    is_guarded: bool,
    /// The other documents that have a guard for this input.
    other_guarded: Vec<ScriptContext>,
}

impl<'a> ActiveInput<'a> {
    /// Gives a new input its number, and makes sure that the page has the focus. The page's
    /// documents are told nothing yet.
    pub async fn plan(page: &'a BrowserPage, target: &ScriptContext) -> Attempt<Self> {
        page.in_browser().take_focus().await?;
        let number = page.tracker().inputs.next_number();
        Ok(Self {
            page,
            number,
            target: target.clone(),
            is_guarded: false,
            other_guarded: Vec::new(),
        })
    }

    /// Announces an input that no guard checks. From here on, the work that the page starts is
    /// attributed to this input.
    pub async fn begin_unguarded(page: &'a BrowserPage, target: &ScriptContext) -> Attempt<Self> {
        let mut input = Self::plan(page, target).await?;
        input.begin(None).await?;
        Ok(input)
    }

    fn other_documents(&self) -> Vec<ScriptContext> {
        let mut documents = self.page.responsive_contexts();
        documents.retain(|document| document.id() != self.target.id());
        documents
    }

    /// Returns whether the page has frames besides the target's. If it has none, the call that
    /// checks the element can also announce the input, which saves a round trip.
    pub fn has_other_frames(&self) -> bool {
        !self.other_documents().is_empty()
    }

    /// Returns the announcement for the target's document, which the caller must send.
    pub fn start_for_target(&mut self, guarded_events: Option<GuardedEvents>) -> InputStart {
        self.is_guarded = guarded_events.is_some();
        InputStart { input: self.number, guarded_events, is_target: true }
    }

    /// Attributes the requests and other work that the page starts from now on to this input.
    pub fn mark_begun(&self) {
        self.page.tracker().input_began(self.number);
    }

    /// Announces the input to every frame.
    pub async fn begin(&mut self, guarded_events: Option<GuardedEvents>) -> Attempt<()> {
        let start = self.start_for_target(guarded_events);
        let at_target = input::begin_input(&self.target, start);
        self.begin_in_other_frames(guarded_events).await;
        Ok(at_target.await?)
    }

    /// Announces the input to every frame except the target's. With `guarded_events`, those frames
    /// keep all such events from the page.
    pub async fn begin_in_other_frames(&mut self, guarded_events: Option<GuardedEvents>) {
        self.mark_begun();
        let others = self.other_documents();
        let start = InputStart { input: self.number, guarded_events, is_target: false };
        let confirmations =
            join_all(others.iter().map(|document| input::begin_input(document, start)));
        self.other_guarded = if guarded_events.is_some() { others } else { Vec::new() };
        let _ = tokio::time::timeout(OTHER_FRAMES_TIME, confirmations).await;
    }

    /// Removes the guards, and returns whether the input has landed or, if not, what went wrong. An
    /// input without a guard counts as landed.
    pub async fn remove_guards(&mut self) -> InputDelivery {
        let other_guarded = std::mem::take(&mut self.other_guarded);
        let disarm = |document: &ScriptContext| input::disarm_guard(document, self.number);
        let in_other_frames = join_all(other_guarded.iter().map(disarm));
        let was_guarded = std::mem::take(&mut self.is_guarded);
        if !was_guarded || self.page.tracker().inputs.is_done(self.number) {
            return InputDelivery::Landed;
        }
        let at_target = disarm(&self.target);

        // The guard's answer is not needed if the signal that the input is done comes first. That
        // is common, since the browser may reply to an input just before it passes the signal on.
        // And if the input has started a navigation, the guard answers only after the navigation,
        // or never. So the wait also ends once the input has landed and the page is being left.
        // An input that is done has landed too.
        let has_landed = || self.page.tracker().inputs.has_landed(self.number);
        let is_done = || self.page.tracker().inputs.is_done(self.number);
        let needs_no_answer = || is_done() || (has_landed() && self.page.is_leaving());
        let answer_not_needed = std::pin::pin!(self.page.changes().until(needs_no_answer));
        let at_target = match select(at_target, answer_not_needed).await {
            Either::Left((reply, _)) => reply.ok(),
            Either::Right(_) => None,
        };
        match at_target {
            Some(InputDelivery::Unseen) | None if has_landed() => InputDelivery::Landed,
            Some(InputDelivery::Unseen) | None => {
                let replies = in_other_frames.await;
                let was_blocked =
                    replies.iter().any(|reply| matches!(reply, Ok(InputDelivery::Blocked)));
                if was_blocked { InputDelivery::Blocked } else { InputDelivery::Unseen }
            }
            Some(delivery) => delivery,
        }
    }
}

impl Drop for ActiveInput<'_> {
    fn drop(&mut self) {
        for document in &self.other_guarded {
            drop(input::disarm_guard(document, self.number));
        }
        if self.is_guarded {
            drop(input::disarm_guard(&self.target, self.number));
        }
        self.page.tracker().settling.expect_queued_tasks();
    }
}

/// Fails unless the input has landed. Only a blocked input may be sent again, since the page has
/// seen none of it.
pub(in crate::driver) fn require_landed(
    page: &BrowserPage,
    delivery: InputDelivery,
) -> Attempt<()> {
    if delivery != InputDelivery::Landed {
        // If the page or the browser has gone, that is the failure to report.
        page.check_alive()?;
    }
    let kind = ErrorKind::NotActionable;
    let unsure = "it is not sent again, since the page may have acted on it";
    match delivery {
        InputDelivery::Landed => Ok(()),
        InputDelivery::Blocked => Err(Obstacle::Transient(
            kind,
            "the input was about to hit another element, and was held back".to_owned(),
        )),
        InputDelivery::Lost => Err(Obstacle::Fatal(
            kind,
            format!("the page replaced the element while the button was down; {unsure}"),
        )),
        InputDelivery::Missed => Err(Obstacle::Fatal(
            kind,
            "the element moved away while the button was down, so it got no click, and nor \
             would a person's; a common cause is a message that \
             appears when a field loses the focus"
                .to_owned(),
        )),
        InputDelivery::Unseen => Err(Obstacle::Fatal(
            kind,
            format!("the input was sent, but was not seen to reach the element; {unsure}"),
        )),
    }
}
