//! Describes the element that a step is about, and how the step is to treat that element. A step is
//! one awaited call of a test, such as a click or an assertion.

use std::time::Duration;

use crate::dom::{ClauseReplacement, Selector};
use crate::driver::input::keys::Chord;
use crate::driver::page::wait_until::WaitUntil;
use crate::injected::calls::{CaptureSlot, LocatorQuery};
use crate::protocol::MouseButton;

/// The element that a step looks for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Target {
    pub selector: Selector,
    /// Replacements for outdated parts of locators, which earlier steps have found when repairing
    /// locators. The replacements apply if the locator matches nothing as it is written.
    pub aliases: Vec<ClauseReplacement>,
    /// The point on a canvas that an AI model has chosen for the mouse, measured from the element's
    /// top left corner. With `None`, the mouse goes to the test's `options.position`, or else to
    /// any point at which the element is not covered.
    pub point: Option<[i32; 2]>,
    pub options: OperationOptions,
    /// If set, the calls that read the element or check whether the page is busy also leave a
    /// capture here: a description of the element by which later runs can recognise it.
    pub capture_slot: Option<CaptureSlot>,
    /// The locator as the test wrote it. Mendwright's scripts in the page record under this text
    /// which elements the locator has been used for.
    pub written: Option<String>,
}

impl Target {
    /// Returns the query for one segment of the locator. A locator has one segment for each frame
    /// that it enters, and a last segment for the element.
    pub(in crate::driver) fn query(&self, segment: usize) -> LocatorQuery {
        let segments = self.selector.segments();
        let written = self.written.as_deref().filter(|_| segment + 1 == segments.len());
        LocatorQuery::new(segments[segment], &self.aliases, self.options.force, written)
    }
}

/// The options that a user can set on some kinds of step, such as `.force(true)` on a click.
#[derive(Clone, Debug, Default)]
pub(crate) struct OperationOptions {
    /// Skip the checks that the element is visible, enabled, not moving and not covered.
    pub force: bool,
    pub button: MouseButton,
    pub click_count: Option<u32>,
    /// The number of moves in which the mouse travels to where it is going. These are mouse moves,
    /// and have nothing to do with a test's steps.
    pub steps: Option<u32>,
    /// The only modifier keys that are down during the click or other mouse action.
    pub modifiers: Option<Chord>,
    /// The point to act at, in pixels from the top left corner of the element's padding.
    pub position: Option<[f64; 2]>,
    /// The point at which a drag ends, measured like `position` on the element that receives the
    /// drop.
    pub drop_position: Option<[f64; 2]>,
    /// Whether an assertion reads only the text that is drawn, as `innerText` does.
    pub uses_inner_text: bool,
    /// The `Referer` header that a navigation sends.
    pub referer: Option<String>,
    pub wait_until: WaitUntil,
    /// Whether a navigation must have a response.
    pub needs_response: bool,
    /// How long a button or a key stays down.
    pub delay: Option<Duration>,
    /// Whether an action only checks that it could be done.
    pub is_trial: bool,
    /// The pseudo-element, such as `::before`, whose style an assertion reads.
    pub pseudo_element: Option<String>,
    /// The one origin that gets permissions or credentials.
    pub origin: Option<String>,
    /// `None` saves those IndexedDB databases in a storage state that can be saved.
    pub saves_indexed_db: Option<bool>,
    pub omits_session_storage: bool,
}
