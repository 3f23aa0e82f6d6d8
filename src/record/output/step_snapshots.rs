//! Decides which DOM snapshot shows the page before and after each step, and works out how the
//! page's outline has changed in between. A DOM snapshot is a copy of a page at one moment.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. An action ends as soon
//! as its input is sent, which is before the page has reacted. So the page after an action is the
//! one that a later step has found to be ready.

use std::collections::HashMap;
use std::sync::Arc;

use crate::record::dom_trace::{DomSnapshot, SnapshotStore};
use crate::record::stored::account::{OutlineChange, OutlineEntry};
use crate::record::stored::format::Trace;

/// When a snapshot was taken. A `u32` is the number of a step.
#[derive(Clone, Copy)]
pub(crate) enum SnapshotMoment {
    /// An action or a navigation is about to be made.
    BeforeAction(u32),
    /// Any other step has found that it must wait. The page may be in the middle of its reaction to
    /// the last action.
    BeforeWait(u32),
    /// A step has failed, or one that is no action has passed.
    After(u32),
    /// The page is ready, and no step wants a snapshot of its own.
    BetweenSteps,
    EndOfTest,
}

/// A step that has a snapshot of the page before it, and none of the page after it yet.
struct OpenStep {
    number: u32,
    is_action: bool,
    outline: Option<Arc<[OutlineEntry]>>,
}

#[derive(Default)]
pub(super) struct StepSnapshots {
    pub store: SnapshotStore,
    /// By the id of their page.
    open_steps: HashMap<String, Vec<OpenStep>>,
}

impl StepSnapshots {
    /// Whether an action on this page has no snapshot of its result yet.
    pub fn has_open_action(&self, page: &str) -> bool {
        self.open_steps.get(page).is_some_and(|steps| steps.iter().any(|step| step.is_action))
    }

    /// Stores a snapshot, and enters it in `trace` for each step that it belongs to.
    pub fn add(&mut self, mut snapshot: DomSnapshot, moment: SnapshotMoment, trace: &mut Trace) {
        use SnapshotMoment::{After, BeforeAction, BeforeWait, EndOfTest};
        let outline = snapshot.outline.take().map(Arc::<[_]>::from);
        let element = snapshot.document.with_frames().into_iter().find_map(|it| it.target.clone());
        let open_steps = self.open_steps.entry(snapshot.page.clone()).or_default();
        let id = self.store.add(snapshot);
        if let BeforeAction(number) = moment {
            // An earlier attempt at the same action has sent no input.
            open_steps.retain(|step| step.number != number);
        }
        let is_ended = |step: &mut OpenStep| match moment {
            BeforeWait(_) => false,
            After(number) if number == step.number => true,
            _ => step.is_action,
        };
        for step in open_steps.extract_if(.., is_ended) {
            trace.steps.entry(step.number).or_default().after = Some(id);
            let outlines = step.outline.as_ref().zip(outline.as_ref());
            if step.is_action {
                trace.account_of(step.number).outline =
                    outlines.map(|(before, after)| OutlineChange::between(before, after));
            }
        }
        let (BeforeAction(number) | BeforeWait(number) | After(number)) = moment else {
            if let EndOfTest = moment {
                trace.last_snapshot = Some(id);
            }
            return;
        };
        let step = trace.steps.entry(number).or_default();
        if let After(_) = moment {
            step.after = Some(id);
        } else {
            (step.before, step.after) = (Some(id), None);
            let is_action = matches!(moment, BeforeAction(_));
            open_steps.push(OpenStep { number, is_action, outline });
        }
        step.marked.push(id);
        if element.is_some() {
            trace.account_of(number).element = element;
        }
    }
}
