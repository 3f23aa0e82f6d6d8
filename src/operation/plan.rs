//! [`StepPlan`], all that is known about a step besides how to attempt it. The step loop (the code
//! in `crate::step` that waits, retries and heals) reads it.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. To *heal* is to go on
//! with the element that a broken locator was meant to find. *Memory* is a file for each test that
//! describes the elements which its passing runs used.

use std::time::Duration;

use super::kind::StepKind;
use crate::dom::{Query, Selector, SelectorPart};
use crate::driver::OperationOptions;
use crate::record::Call;

#[derive(Clone)]
pub(crate) struct StepPlan {
    pub call: Call,
    pub kind: StepKind,
    /// `None` for a step on a whole page or context.
    pub locator: Option<StepLocator>,
    /// What an assertion expects, in the words of its failure message.
    pub expected: Option<String>,
    /// A mistake in how the test has built the step. The step fails with it, and makes no attempt.
    pub mistake: Option<String>,
    pub options: StepOptions,
    /// The options that only some operations take, such as `force`.
    pub operation_options: OperationOptions,
    /// The attribute that the step reads or asserts. Healing must not choose an element by it.
    pub read_attribute: Option<String>,
    /// For a step that adds or removes a route (a rule that intercepts requests), the name that the
    /// test has given to the route.
    pub label: Option<String>,
    /// True for `assert_page_snapshot`, and for an assertion that something is there, such as
    /// `to_be_visible` or `to_have_text`. False for assertions of absence and about the URL. If a
    /// step with this flag passes, the test is taken to be on the page that it means to be on, even
    /// if the server sent that page with an error status such as 404.
    pub asserts_content: bool,
    /// Whether the step may go on while the page shows a spinner. True for taking a screenshot.
    pub allows_busy_page: bool,
    /// Whether the step is an assertion that can be stored after it passes, so that it can be run
    /// again later in case it has passed too early.
    pub can_check_again: bool,
    /// Whether `.holds()` has turned the assertion into a question, which never fails the test.
    pub is_question: bool,
    /// Whether the step waits for the app to do something, such as sending a request. If the wait
    /// times out, that counts as a failed assertion.
    pub waits_for_outcome: bool,
}

impl StepPlan {
    pub fn new(call: Call, kind: StepKind) -> Self {
        Self {
            call,
            kind,
            locator: None,
            expected: None,
            mistake: None,
            options: StepOptions::default(),
            operation_options: OperationOptions::default(),
            read_attribute: None,
            label: None,
            asserts_content: false,
            allows_busy_page: false,
            can_check_again: false,
            is_question: false,
            waits_for_outcome: false,
        }
    }

    /// The step's selector as the test has written it, before any healing.
    pub fn selector(&self) -> Option<&Selector> {
        self.locator.as_ref().map(|locator| &locator.selector)
    }

    /// Whether the test asserts something with this step. A read such as `count` has the same
    /// `StepKind` as an assertion, so a step of such a kind counts only if it has `expected`,
    /// `asserts_content` or a `mistake`. A step with `waits_for_outcome` counts whatever its kind,
    /// and a step with `is_question` never does.
    pub fn is_assertion(&self) -> bool {
        let expects_something =
            self.expected.is_some() || self.asserts_content || self.mistake.is_some();
        (self.waits_for_outcome || (self.kind.can_be_assertion() && expects_something))
            && !self.is_question
    }

    /// Whether the step is a single click or tap on an element. Only for such steps does memory
    /// store which requests the click makes the page send.
    pub fn is_click(&self) -> bool {
        matches!(self.call.name.as_str(), "click" | "tap")
            && self.locator.is_some()
            && !self.operation_options.is_trial
    }

    /// Whether the whole locator is one `page.find("…")`, which describes its element in words.
    pub fn is_find(&self) -> bool {
        let parts = self.selector().map(Selector::parts);
        matches!(parts, Some([SelectorPart { query: Query::Described(_), .. }]))
    }

    /// Whether both steps assert the same property of the same element, whatever value they expect.
    pub fn asserts_same_thing_as(&self, other: &Self) -> bool {
        self.kind == other.kind
            && self.read_attribute == other.read_attribute
            && self.call.name == other.call.name
            && self.has_same_locator_as(other)
    }

    /// Whether a `later` assertion is about the same element as this assertion or, if neither has a
    /// locator, about the same property of the page. If so, this assertion need no longer hold, and
    /// is not run again.
    pub fn is_replaced_by(&self, later: &Self) -> bool {
        match self.locator {
            Some(_) => self.has_same_locator_as(later),
            None => {
                later.locator.is_none()
                    && later.call.name.ends_with(self.call.name.trim_start_matches("not()."))
            }
        }
    }

    pub fn has_same_locator_as(&self, other: &Self) -> bool {
        self.locator_calls().eq(other.locator_calls())
    }

    fn locator_calls(&self) -> impl Iterator<Item = &str> {
        self.selector().into_iter().flat_map(Selector::parts).map(|part| part.written.as_str())
    }

    /// The step's locator and method, without the text that it types or expects.
    pub fn summary(&self) -> String {
        match self.selector() {
            Some(selector) => format!("{selector}.{}", self.call.name),
            None => self.call.name.clone(),
        }
    }
}

/// A locator's selector, with the description that the test has given it with `.describe(…)`.
#[derive(Clone, Debug, Default)]
pub(crate) struct StepLocator {
    pub selector: Selector,
    pub description: Option<String>,
}

/// The options that the test has set on one step. `None` leaves the choice to the settings.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct StepOptions {
    pub timeout: Option<Duration>,
    pub heal: Option<bool>,
    /// Whether the step first waits for the page's pending work, such as requests and timers.
    pub settle: Option<bool>,
    pub ai: Option<bool>,
    /// How many times a handler that the step registers, such as that of a route, may run.
    pub times: Option<u32>,
}
