//! The kinds of step. A step's kind decides what it waits for, and whether its locator may heal.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. To *heal* is to go on
//! with the element that a broken locator was meant to find.

use crate::config::ActionKind;
use crate::heal::{Property, Purpose};

/// The kinds that may heal have a [`Purpose`], which says what the step needs its element for.
/// `Snapshot` always has the same purpose, and so does not store it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StepKind {
    Navigate,
    /// With `Some`, does what a person would do, such as clicking, typing or choosing a file.
    /// Changing the page's clock and dispatching an event count as that too. With `None`, runs a
    /// script.
    Act(Option<ActionKind>, Purpose),
    /// Reads something from one element, such as its text.
    Read(Purpose),
    /// Asserts that something is on the page. It passes as soon as that is so, even while requests
    /// or timers of the page are still pending.
    Assert(Purpose),
    /// Counts or lists elements, reads whether one is visible, or reads the cookies and storage.
    /// The result is only right once the page has finished loading. An assertion about an element's
    /// role or name has this kind too, unless it is negated, since it must not heal.
    Count,
    /// Takes a screenshot or a text outline of the page or one element, often to compare it with an
    /// expected one. Like a count, it first waits for the page's pending requests and timers.
    Snapshot,
    /// Asserts that something is not on the page. That is also true of a page which has not reacted
    /// yet, so this kind waits the longest.
    Absence,
    /// Waits for an event or a state of the page, or changes a setting of the page.
    Wait,
    /// Runs a closure of the test until it gives the expected result.
    Poll,
}

impl StepKind {
    /// What the step needs its element for. `None` for the kinds that never heal.
    pub fn purpose(self) -> Option<Purpose> {
        match self {
            Self::Act(_, purpose) | Self::Read(purpose) | Self::Assert(purpose) => Some(purpose),
            Self::Snapshot => Some(Purpose::Read(Property::Text)),
            Self::Navigate | Self::Count | Self::Absence | Self::Wait | Self::Poll => None,
        }
    }

    /// The `KIND` in the `retry.KIND.*` settings that apply to this step, such as `click`. `None`
    /// if only the general `retry.*` settings apply.
    pub fn action_kind(self) -> Option<ActionKind> {
        match self {
            Self::Navigate => Some(ActionKind::Goto),
            Self::Act(kind, _) => kind,
            _ => None,
        }
    }

    /// Whether the step is an `Act`, such as a click or a script. A navigation is not one.
    pub fn is_action(self) -> bool {
        matches!(self, Self::Act(..))
    }

    /// Whether the step is an `Act` other than a script, such as a click or a key press.
    pub fn is_input(self) -> bool {
        matches!(self, Self::Act(Some(_), _))
    }

    /// Whether the step is an action or a navigation, and so may change what the page shows.
    pub fn changes_page(self) -> bool {
        matches!(self, Self::Act(..) | Self::Navigate)
    }

    pub(super) fn can_be_assertion(self) -> bool {
        matches!(self, Self::Assert(_) | Self::Count | Self::Snapshot | Self::Absence | Self::Poll)
    }
}
