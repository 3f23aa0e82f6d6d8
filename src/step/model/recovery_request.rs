//! Says what is wrong with a step, and which kinds of remedy are allowed for it. The model is
//! offered only those, and a remedy from memory must be one of them too.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. A *remedy* is what an
//! AI model advises for a stuck step, such as using another element or waiting longer. A *move* is
//! a small action that brings an element within reach, such as scrolling or opening a menu. A
//! *detour* is something done on an AI model's advice to make a step work, such as closing a
//! dialog. *Memory* is a file for each test that keeps what its passing runs have learned.

use crate::config::{ActionKind, HealMode};
use crate::driver::Obstacle;
use crate::memory::StuckReason;
use crate::operation::StepKind;
use crate::record::Remedy;
use crate::step::blocker::Blocker;
use crate::step::reporting::cause;
use crate::step::step_run::StepRun;

/// A step may follow this many plans of moves. A plan is the list of moves in one remedy. One plan
/// is not always enough: a menu may hold another menu, which the model can see only once the first
/// is open.
const MOST_PLANS_OF_MOVES: u32 = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RemedyKind {
    Proceed,
    Wait,
    Element,
    Point,
    Moves,
    Handler,
}

impl RemedyKind {
    pub fn of<E>(remedy: &Remedy<E>) -> Self {
        match remedy {
            Remedy::Proceed => Self::Proceed,
            Remedy::Wait => Self::Wait,
            Remedy::Element { point: None, .. } => Self::Element,
            Remedy::Element { point: Some(_), .. } => Self::Point,
            Remedy::Moves { .. } => Self::Moves,
            Remedy::Handler { .. } => Self::Handler,
        }
    }

    /// The name under which the prompt offers this kind as an answer (a *verdict*). `None` for
    /// `Handler`, since the model cannot choose a handler itself. A handler is a closure of the
    /// test, and runs if the test has registered it for the kind of failure that the model names.
    fn verdict_name(self) -> Option<&'static str> {
        match self {
            Self::Proceed => Some("proceed"),
            Self::Wait => Some("retry"),
            Self::Element => Some("element"),
            Self::Point => Some("point"),
            Self::Moves => Some("way"),
            Self::Handler => None,
        }
    }
}

/// The remedies that have been carried out for a step so far.
#[derive(Default)]
pub(super) struct RemedyHistory {
    /// Each detour in words, such as "pressed Escape first".
    pub detours: Vec<String>,
    pub wait_count: u32,
    pub moves_count: u32,
    pub has_run_handler: bool,
}

/// Whether a kind of remedy is allowed, and otherwise why not.
type Permission = Result<(), &'static str>;

pub(super) struct RecoveryRequest {
    /// The index of the locator's segment at which the step is stuck. A locator has one segment for
    /// each `<iframe>` that it enters, and a last one for the element.
    pub segment: usize,
    /// The first line that the step's failure would have.
    pub cause: String,
    pub stuck_reason: StuckReason,
    /// For an assertion: what the page shows instead.
    pub actual: Option<String>,
    /// Whether the step has not been tried yet, and the model is only asked if it can be done.
    pub is_before_attempt: bool,
    permissions: [(RemedyKind, Permission); 6],
}

impl RecoveryRequest {
    /// Returns the request for a step that `blocker` keeps from working. Returns `None` if the
    /// model may not be asked about this step, as with `.ai(false)`, or about this kind of failure.
    pub fn for_stuck_step(
        run: &StepRun<'_>,
        blocker: &Blocker,
        history: &RemedyHistory,
    ) -> Option<Self> {
        let Blocker::Obstacle(obstacle) = blocker else { return None };
        let plan = run.plan;
        let (segment, lacks_element) = match obstacle {
            Obstacle::Missing { segment } => (*segment, true),
            // Several elements fit the description given to `page.find("…")`, and the model may
            // choose among them.
            Obstacle::Many { .. } if plan.is_find() => (0, true),
            Obstacle::Many { .. } | Obstacle::Fatal(..) | Obstacle::NeedsModel => return None,
            _ => (run.last_segment(), false),
        };
        let is_wanted = run.heal_mode() != HealMode::Off || (plan.is_find() && lacks_element);
        if plan.options.ai == Some(false) || plan.kind == StepKind::Wait || !is_wanted {
            return None;
        }
        Some(Self {
            segment,
            cause: cause::describe(run, blocker).description,
            stuck_reason: if lacks_element { StuckReason::Missing } else { StuckReason::NotReady },
            actual: match obstacle {
                Obstacle::Mismatch(actual) => Some(actual.clone()),
                _ => None,
            },
            is_before_attempt: false,
            permissions: permissions(run, history, lacks_element, false),
        })
    }

    /// Returns the request that asks the model, before an action is tried, whether it can be done.
    /// The setting `ai.validate_steps` turns this on. Returns `None` if the step has `.ai(false)`.
    pub fn before_attempt(run: &StepRun<'_>, history: &RemedyHistory) -> Option<Self> {
        (run.plan.options.ai != Some(false)).then(|| Self {
            segment: run.last_segment(),
            cause: "none yet; say whether the step can be done".to_owned(),
            stuck_reason: StuckReason::NotReady,
            actual: None,
            is_before_attempt: true,
            permissions: permissions(run, history, true, true),
        })
    }

    /// Fails with the reason if this kind of remedy is not allowed.
    pub fn check(&self, kind: RemedyKind) -> Permission {
        let entry = self.permissions.iter().find(|(known, _)| *known == kind);
        entry.map_or(Ok(()), |(_, permission)| *permission)
    }

    pub fn allows(&self, kind: RemedyKind) -> bool {
        self.check(kind).is_ok()
    }

    /// The names of the verdicts that the prompt offers.
    pub fn offered_verdicts(&self) -> Vec<&'static str> {
        let allowed = self.permissions.iter().filter(|(_, permission)| permission.is_ok());
        allowed.filter_map(|(kind, _)| kind.verdict_name()).collect()
    }
}

fn require(condition: bool, why_not: &'static str) -> Permission {
    if condition { Ok(()) } else { Err(why_not) }
}

fn permissions(
    run: &StepRun<'_>,
    history: &RemedyHistory,
    lacks_element: bool,
    is_before_attempt: bool,
) -> [(RemedyKind, Permission); 6] {
    let settings = &run.scope.settings().ai;
    let kind = run.plan.kind;
    // Every remedy but `Proceed` changes how the step runs. Each is allowed only for some kinds of
    // step, so that a model cannot change what an assertion checks. The one exception, `find`, is
    // handled below.
    let may_change_step = |suits_step: bool| {
        require(suits_step, "a model may not change what a step checks or reads")
            .and(require(run.heal_mode() != HealMode::Off, "healing is off"))
            .and(require(!run.has_sent_input(), "the step's input has gone out already"))
    };
    let proceed = require(is_before_attempt, "the step has been tried, and cannot be skipped");
    let wait = may_change_step(kind.changes_page() || matches!(kind, StepKind::Read(_)))
        .and(require(history.wait_count < settings.retry_limit, "the `ai.retry_limit` is reached"));
    // With `page.find("…")`, the test itself has left the choice of the element to the model. That
    // does not hold for a count or a check of absence, for which `purpose()` is `None`: the model
    // never chooses the element of such a step.
    let is_choice_left_to_model = run.plan.is_find() && kind.purpose().is_some();
    let element = if is_choice_left_to_model { Ok(()) } else { may_change_step(kind.is_action()) }
        .and(require(settings.vision_matching, "`ai.vision_matching` is off"))
        .and(require(
            lacks_element,
            "the step's own element is there, and is never swapped for another",
        ));
    let uses_pointer =
        matches!(kind, StepKind::Act(Some(ActionKind::Click | ActionKind::Hover), _));
    let point = element.and(require(uses_pointer, "a point may only be clicked or hovered"));
    let moves = may_change_step(kind.is_action())
        .and(require(settings.alternative_plans, "`ai.alternative_plans` is off"))
        .and(require(history.moves_count < MOST_PLANS_OF_MOVES, "two plans have failed already"));
    let handler = may_change_step(kind.changes_page())
        .and(require(!history.has_run_handler, "a handler has been tried already"));
    [
        (RemedyKind::Proceed, proceed),
        (RemedyKind::Wait, wait),
        (RemedyKind::Element, element),
        (RemedyKind::Point, point),
        (RemedyKind::Moves, moves),
        (RemedyKind::Handler, handler),
    ]
}
