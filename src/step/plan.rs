//! What a step tells the ladder about itself.

use std::time::Duration;

use futures_util::future::BoxFuture;

use crate::config::ActionKind;
use crate::dom::{Part, Query, Selector};
use crate::driver::{Attempt, InputSentMarker, Obstacle, OperationOptions, Scope, Target, Work};
use crate::heal::{Property, Purpose};
use crate::record::Call;

/// The part of a step that touches the page. It makes one attempt, and never waits or loops.
pub(crate) trait Operation: Send {
    type Output: Send;

    fn attempt(&mut self, turn: Turn<'_>) -> impl Future<Output = Attempt<Self::Output>> + Send;

    /// Puts to the model what an attempt left unjudged. This has its own time limit.
    fn consult(&mut self) -> impl Future<Output = ()> + Send {
        async {}
    }
}

/// An operation as the loop sees it, so that the loop is compiled once and not for each of them.
pub(super) trait AnyOperation: Send {
    fn attempt<'a>(&'a mut self, turn: Turn<'a>) -> BoxFuture<'a, Attempt<()>>;
    fn consult(&mut self) -> BoxFuture<'_, ()>;
}

/// With the place for its output.
impl<O: Operation> AnyOperation for (O, Option<O::Output>) {
    fn attempt<'a>(&'a mut self, turn: Turn<'a>) -> BoxFuture<'a, Attempt<()>> {
        Box::pin(async move {
            self.1 = Some(self.0.attempt(turn).await?);
            Ok(())
        })
    }

    fn consult(&mut self) -> BoxFuture<'_, ()> {
        Box::pin(self.0.consult())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Turn<'a> {
    pub scope: &'a Scope,
    /// The step's locator, or what it was healed to.
    pub target: &'a Target,
    pub progress: &'a InputSentMarker,
    /// Work that the step has not waited for, and that must end before an absence means anything.
    pub unfinished: Option<&'a Work>,
}

impl Turn<'_> {
    /// For a read that has found nothing, and so turns out to be a check of absence.
    pub fn confirm_absence(&self) -> Attempt<()> {
        let too_soon =
            |work: &Work| Obstacle::Pending(format!("the page is busy with {}", work.what));
        self.unfinished.map(too_soon).map_or(Ok(()), Err)
    }
}

#[derive(Clone)]
pub(crate) struct Plan {
    pub call: Call,
    pub intent: Intent,
    pub subject: Option<Subject>,
    pub expected: Option<String>,
    /// Why the step cannot run at all.
    pub mistake: Option<String>,
    pub options: Options,
    pub handling: OperationOptions,
    pub read_attribute: Option<String>,
    /// The name that a route is given, or is removed by.
    pub label: Option<String>,
    /// It asserts something that the document has, so if it holds, the test is on the right page.
    pub asserts_content: bool,
    /// It only records the page, and so may do that while the page shows that it is busy.
    pub allows_busy_page: bool,
    /// It is an assertion that is kept once it has passed, and so can be run again.
    pub can_check_again: bool,
    /// It is an assertion that only reports whether it holds, as `.holds()` makes it.
    pub is_question: bool,
    /// It waits for something that the app is to do, such as a request, and so asserts that.
    pub waits_for_outcome: bool,
}

impl Plan {
    pub fn new(call: Call, intent: Intent) -> Self {
        let (subject, expected, mistake, options, handling, read_attribute) = Default::default();
        Self {
            call,
            intent,
            subject,
            expected,
            mistake,
            options,
            handling,
            read_attribute,
            label: None,
            asserts_content: false,
            allows_busy_page: false,
            can_check_again: false,
            is_question: false,
            waits_for_outcome: false,
        }
    }

    /// Whether the test has asserted something with this step. A read such as `count` waits as an
    /// assertion does, but expects nothing.
    pub fn is_assertion(&self) -> bool {
        let expects_something =
            self.expected.is_some() || self.asserts_content || self.mistake.is_some();
        (self.waits_for_outcome || (self.intent.may_assert() && expects_something))
            && !self.is_question
    }

    /// Whether it is one press of the main button on its element, so that a control's effect is its
    /// own.
    pub(super) fn is_click(&self) -> bool {
        matches!(self.call.name.as_str(), "click" | "tap") && self.subject.is_some()
    }

    /// Whether the locator is plain words and nothing else.
    pub(super) fn is_find(&self) -> bool {
        let parts = self.subject.as_ref().map(|subject| subject.selector.parts());
        matches!(parts, Some([Part { query: Query::Described(_), .. }]))
    }

    /// Whether both look at the same property of the same element, whatever they expect of it.
    pub(super) fn asserts_same_thing_as(&self, other: &Self) -> bool {
        self.intent == other.intent
            && self.read_attribute == other.read_attribute
            && self.call.name == other.call.name
            && self.has_same_locator_as(other)
    }

    /// Whether a `later` assertion says what has become of the thing that this check was about.
    pub(super) fn is_replaced_by(&self, later: &Self) -> bool {
        match self.subject {
            Some(_) => self.has_same_locator_as(later),
            None => {
                later.subject.is_none()
                    && later.call.name.ends_with(self.call.name.trim_start_matches("not()."))
            }
        }
    }

    pub(super) fn has_same_locator_as(&self, other: &Self) -> bool {
        self.written_locator().eq(other.written_locator())
    }

    fn written_locator(&self) -> impl Iterator<Item = &str> {
        self.subject.iter().flat_map(|it| it.selector.parts()).map(|part| part.written.as_str())
    }

    /// The step without what it types or expects.
    pub(super) fn outline(&self) -> String {
        let locator = self.subject.as_ref().map(|subject| format!("{}.", subject.selector));
        format!("{}{}", locator.unwrap_or_default(), self.call.name)
    }
}

/// A locator, with what the user said that it stands for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Subject {
    pub selector: Selector,
    pub description: Option<String>,
}

/// What the user set on the step itself.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Options {
    pub timeout: Option<Duration>,
    pub heal: Option<bool>,
    pub settle: Option<bool>,
    pub ai: Option<bool>,
    /// How often a handler that the step registers may run.
    pub times: Option<u32>,
}

/// The sort of step, which decides how it settles and whether it may heal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Intent {
    Navigate,
    /// Sends input, or runs a script.
    Act(Option<ActionKind>, Purpose),
    Read(Purpose),
    /// A positive assertion, which may pass at once.
    Assert(Purpose),
    /// A count, which is true only of a page that has had its answers.
    Count,
    /// Like a count, but of one element at most.
    Snapshot,
    /// A check that a page which has done nothing yet would pass.
    Absence,
    /// Waits for the page itself.
    Wait,
    /// Runs a closure of the test's until it gives what is expected.
    Poll,
}

impl Intent {
    fn may_assert(self) -> bool {
        matches!(self, Self::Assert(_) | Self::Count | Self::Snapshot | Self::Absence | Self::Poll)
    }

    /// What the element is wanted for, if the step is of a sort that may heal.
    pub fn purpose(self) -> Option<Purpose> {
        match self {
            Self::Act(_, purpose) | Self::Read(purpose) | Self::Assert(purpose) => Some(purpose),
            Self::Snapshot => Some(Purpose::Read(Property::Text)),
            _ => None,
        }
    }

    pub(super) fn kind(self) -> Option<ActionKind> {
        match self {
            Self::Navigate => Some(ActionKind::Goto),
            Self::Act(kind, _) => kind,
            _ => None,
        }
    }
}
