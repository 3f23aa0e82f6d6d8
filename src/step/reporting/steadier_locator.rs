//! Looks for a *steadier* locator: one for the step's element that is less likely to break than the
//! step's own, since it does not depend on the page's markup. `cargo mendwright stats` shows it,
//! and `review` can write it into the source.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. *Memory* is a file for
//! each test that describes the elements which its passing runs used.

use std::sync::LazyLock;

use crate::dom::Selector;
use crate::driver::{self, Attempt, CaptureExtent};
use crate::heal::{self, MarkupUse};
use crate::record::{Fix, Rejection, Replacement};
use crate::step::healing::{fix_without_replacements, holds_secret};
use crate::step::step_run::StepRun;

/// `cargo mendwright test` sets this variable. Steps then look for a steadier locator whenever
/// theirs has a class or an id, since its element may have drifted in an earlier run. Without
/// it, they spend that time only on a locator that looks brittle.
pub const STEADIER_VARIABLE: &str = "_MENDWRIGHT_STEADIER";

pub(super) static IS_WANTED_FOR_ANY_NAME: LazyLock<bool> =
    LazyLock::new(|| std::env::var_os(STEADIER_VARIABLE).is_some());

/// Returns the calls that find the step's element within its frame, if there are steadier ones.
/// Fails if the element is not on the page yet. With `searches_page`, the locator may lead through
/// the element's row or section, which takes a copy of the whole page.
pub(super) async fn find(run: &StepRun<'_>, searches_page: bool) -> Attempt<Option<Selector>> {
    let (Some(page), Some(purpose)) = (run.scope.driver.as_page(), run.plan.kind.purpose()) else {
        return Ok(None);
    };
    let settings = run.scope.settings();
    let element = driver::element::capture_element(page, &run.target, run.last_segment()).await?;
    // This cheap copy of the element does not know whether its text is masked.
    if !run.scope.test.has_masks() {
        let own = heal::standalone_locators(element.node, purpose, &settings.test_id_attribute);
        if let Some(found) = first_usable(run, own).await {
            return Ok(Some(found));
        }
    }
    if !searches_page || !run.plan.kind.is_input() {
        return Ok(None);
    }
    let document =
        run.scope.capture_document(&run.target, run.last_segment(), CaptureExtent::Whole);
    let capture = document.await?.capture;
    let Some(&[node]) = capture.matches.last().map(Vec::as_slice) else { return Ok(None) };
    let locators = heal::locators_for(&capture, node).into_iter().map(|it| it.selector);
    Ok(first_usable(run, locators.collect()).await)
}

async fn first_usable(run: &StepRun<'_>, locators: Vec<Selector>) -> Option<Selector> {
    let page = run.scope.driver.as_page()?;
    for locator in locators {
        let markup = MarkupUse::of(&locator);
        // A number in a name is likely to be different in the next run.
        let is_steady = !markup.depends_on_markup()
            && markup.why_brittle().is_none()
            && !locator.to_string().contains(|letter: char| letter.is_ascii_digit());
        if is_steady && !holds_secret(run, &locator) {
            let target = run.target_in_same_frame(locator.parts());
            if matches!(driver::element::count(page, &target).await, Ok(1)) {
                return Some(locator);
            }
        }
    }
    None
}

/// Notes for a review what may replace the locator of a step that has passed. A step with no such
/// replacement is noted too, since the same line of the source may run again with another element.
pub(super) fn note_for_review(run: &StepRun<'_>, steadier: Option<&Selector>) {
    let segment = run.last_segment();
    // A click may have led to another page by now.
    let key = run.memory_key_at(segment, &run.url);
    let is_action = run.plan.kind.is_input() && !run.target.options.is_trial;
    let is_offered = (is_action || heal::only_identifies(run.segment_parts(segment)))
        && !run.scope.test.memory().is_rejected(&key, &Rejection::Steadier);
    let replacement =
        |it: &Selector| Replacement { calls: it.to_string(), ..Replacement::default() };
    let replacements = Vec::from_iter(steadier.filter(|_| is_offered).map(replacement));
    let fix = Fix { replacements, route: key.route, ..fix_without_replacements(run, segment) };
    run.scope.record().healing.add_steadier(fix);
}
