//! Collects details of a step for the report while its element is still on the page: a screenshot
//! for the trace, and a better locator if the step's own is likely to break.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. The *trace* holds the
//! screenshots and other details that the report shows for a test. To *heal* is to go on with the
//! element that a broken locator was meant to find.

use std::time::Duration;

use tokio::time::{Instant, timeout};

use super::snapshots;
use super::steadier_locator::{self, IS_WANTED_FOR_ANY_NAME};
use crate::dom::Selector;
use crate::driver::{self, Target};
use crate::heal::MarkupUse;
use crate::session::evidence;
use crate::step::step_run::StepRun;

/// How long to wait for an element's box, or for the search for a better locator. Both are
/// optional, so they are left out if the page takes longer.
const DETAIL_TIMEOUT: Duration = Duration::from_millis(300);

/// The least time between two DOM snapshots of an action that is waiting for its element.
const SNAPSHOT_INTERVAL: Duration = Duration::from_millis(200);

#[derive(Default)]
pub(in crate::step) struct StepDetails {
    /// How often the step has been retried.
    pub retries: u32,
    /// How the element differs from the one that the locator used to match.
    pub(super) change: Option<String>,
    /// Why the locator is likely to break, if it is.
    pub(super) why_brittle: Option<String>,
    /// What the locator depends on in the page's markup.
    markup: MarkupUse,
    /// The calls that find the same element within its frame, and are less likely to break.
    pub(super) steadier_locator: Option<Selector>,
    has_searched_steadier_locator: bool,
    /// The locator for which this step has last taken a screenshot for the trace.
    pictured_locator: Option<String>,
    /// When the step has last taken a DOM snapshot of the page before it, and for which locator.
    last_snapshot: Option<(Instant, String)>,
}

impl StepDetails {
    pub fn new(target: &Target) -> Self {
        let markup = MarkupUse::of(&target.selector);
        Self { why_brittle: markup.why_brittle(), markup, ..Self::default() }
    }

    /// Stores `drift`, which says how the element's markup differs from earlier passing runs. That
    /// matters only to a locator that depends on the markup.
    pub fn note_drift(&mut self, drift: String) {
        if self.markup.depends_on_markup() {
            self.why_brittle = Some(drift);
        }
    }

    /// Whether the step looks for a locator that is less likely to break than its own.
    pub(super) fn wants_steadier_locator(&self) -> bool {
        self.why_brittle.is_some() || (*IS_WANTED_FOR_ANY_NAME && !self.markup.names.is_empty())
    }

    /// Stores `change`, which says that the element's name differs from the one that it had in
    /// earlier passing runs of the test.
    pub fn note_change(&mut self, change: String) {
        self.change = Some(change);
    }

    /// Stores `change`, which says that the element differs from earlier passing runs in something
    /// other than its name. Does nothing if a change is stored already.
    pub fn note_slight_change(&mut self, change: &str) {
        self.change.get_or_insert_with(|| change.to_owned());
    }

    /// Takes a DOM snapshot before an attempt at an action. An action that has to wait makes many
    /// attempts, of which only some get one.
    pub async fn snapshot_before_action(&mut self, run: &mut StepRun<'_>) {
        let locator = run.target.selector.to_string();
        let is_recent = |(taken, known): &(Instant, String)| {
            taken.elapsed() < SNAPSHOT_INTERVAL && *known == locator
        };
        if !self.last_snapshot.as_ref().is_some_and(is_recent)
            && snapshots::before_action(run).await
        {
            self.last_snapshot = Some((Instant::now(), locator));
        }
    }

    /// Takes a DOM snapshot the first time that a step which is no action has to wait.
    pub async fn snapshot_before_wait(&mut self, run: &StepRun<'_>) {
        if self.last_snapshot.is_none() && !run.plan.kind.changes_page() {
            snapshots::before_wait(run).await;
            self.last_snapshot = Some((Instant::now(), String::new()));
        }
    }

    /// Collects the details that are still missing. Unless tracing is off, a screenshot is taken
    /// for a healed step, and for a mouse or keyboard action if the trace is always kept. A better
    /// locator is looked for only if the step has not healed. An AI model's first answer to
    /// `page.find(…)` does not count as a heal. The time that this function takes does not count
    /// against the step's timeout.
    pub async fn collect(&mut self, run: &mut StepRun<'_>, has_asked_model: bool) {
        let began = Instant::now();
        let writer = &run.scope.record().writer;
        let is_healed = run.healing.has_healed() && !run.healing.is_first_find;
        let is_input = run.plan.kind.is_input() && run.scope.driver.as_page().is_some();
        if (is_healed || (is_input && writer.always_traces())) && writer.may_trace() {
            let locator = Some(run.target.selector.to_string());
            if self.pictured_locator != locator && add_screenshot(run, has_asked_model).await {
                self.pictured_locator = locator;
            }
        }
        if self.wants_steadier_locator() && !is_healed && !self.has_searched_steadier_locator {
            let search = steadier_locator::find(run, self.why_brittle.is_some());
            // If the element is not on the page yet, the search is made again on the next attempt.
            if let Ok(found) = timeout(DETAIL_TIMEOUT, search).await.unwrap_or(Ok(None)) {
                (self.steadier_locator, self.has_searched_steadier_locator) = (found, true);
            }
        }
        run.deadline.exclude_time_since(began);
    }
}

/// Adds a screenshot to the trace. Returns false, and takes none, if the step has a locator but the
/// element's box cannot be measured, as when the element is still missing. Otherwise returns true,
/// even if taking the screenshot has failed.
async fn add_screenshot(run: &mut StepRun<'_>, has_asked_model: bool) -> bool {
    let element_box = element_box(run).await;
    if run.plan.locator.is_some() && element_box.is_none() {
        return false;
    }
    // Use the screenshot that healing may have taken already, unless the step has asked an AI model
    // for advice. The page may have changed while the model was answering.
    let mut png = run.healing.screenshot.take().filter(|_| !has_asked_model);
    if png.is_none()
        && let Some(page) = run.scope.driver.as_page()
    {
        png = evidence::take_screenshot(&run.scope.test, page).await;
    }
    if let Some(png) = png {
        let (writer, step) = (&run.scope.record().writer, run.log.step_number());
        match run.plan.kind.is_action() {
            true => writer.add_picture_before(step, &png, element_box),
            false => writer.add_picture(Some(step), "screen", &png, element_box),
        }
    }
    true
}

/// The box of the step's element as fractions of the viewport, for marking it in a screenshot.
pub(super) async fn element_box(run: &StepRun<'_>) -> Option<[f64; 4]> {
    run.plan.locator.as_ref()?;
    let measuring = driver::screenshot::place_on_screen(run.scope.driver.as_page()?, &run.target);
    timeout(DETAIL_TIMEOUT, measuring).await.ok()?.ok()?
}
