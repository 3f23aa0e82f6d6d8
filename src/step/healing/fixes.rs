//! Expresses a new locator as *fixes*: changes to the calls that the test has written, which
//! `cargo mendwright review` can make in the source. Calls that need no change are kept.
//!
//! A *segment* is the part of a locator that searches one frame. A *check of absence* asserts that
//! something is not there, as `to_be_hidden` does.

use std::ops::Range;

use crate::dom::{Selector, SelectorPart};
use crate::heal::ReplacementLocator;
use crate::record::{Fix, Replacement, Site};
use crate::step::step_run::StepRun;

/// A fix offers at most this many replacements. It offers more than one because several steps
/// (clicks, assertions and so on) may share one locator in the source, and
/// `cargo mendwright review` then needs a replacement that suits them all.
pub(super) const MOST_REPLACEMENTS: usize = 5;

/// Writes the parts of a locator as the calls that build it, joined by dots.
pub(super) fn join_calls(parts: &[SelectorPart]) -> String {
    parts.iter().cloned().collect::<Selector>().to_string()
}

/// Whether a locator contains a secret, and so must not be printed or written into the source.
pub(in crate::step) fn holds_secret(run: &StepRun<'_>, selector: &Selector) -> bool {
    run.scope.record().redactor.finds_secret_in(&selector.to_string())
}

/// Some calls of the old locator, by their indexes, and the calls that take their place.
struct CallEdit {
    old: Range<usize>,
    new: String,
}

/// The edits that turn `old` into `new`. There is one, or two if calls in the middle stay as they
/// are.
fn edits_between(old: &[SelectorPart], new: &[SelectorPart]) -> Vec<CallEdit> {
    let is_same = |(old, new): &(&SelectorPart, &SelectorPart)| old.written == new.written;
    // At least one call is replaced, even if one locator begins or ends with all of the other.
    let most_kept = old.len().min(new.len()) - 1;
    let start = old.iter().zip(new).take_while(is_same).count().min(most_kept);
    let same_at_end = old.iter().rev().zip(new.iter().rev()).take_while(is_same).count();
    let kept_at_end = same_at_end.min(most_kept - start);
    let old_end = old.len() - kept_at_end;
    let new_end = new.len() - kept_at_end;

    // Find the calls in the middle of `new` that were carried over from the old locator. Only such
    // calls have a `site`, a place in the source. If `old` has other calls on both sides of them
    // too, they stay as written, and each side gets an edit of its own.
    let kept: Vec<usize> = (start + 1..new_end - 1).filter(|at| new[*at].site.is_some()).collect();
    if let Some(&first_in_new) = kept.first()
        && let Some(first_in_old) =
            (start + 1..old_end - 1).find(|at| old[*at].written == new[first_in_new].written)
        && first_in_old + kept.len() < old_end
    {
        return vec![
            CallEdit { old: start..first_in_old, new: join_calls(&new[start..first_in_new]) },
            CallEdit {
                old: first_in_old + kept.len()..old_end,
                new: join_calls(&new[first_in_new + kept.len()..new_end]),
            },
        ];
    }
    vec![CallEdit { old: start..old_end, new: join_calls(&new[start..new_end]) }]
}

/// The fixes that replace one segment of the step's locator with the first of `locators`.
///
/// If that takes one edit, there is one fix, and its alternatives are those of the other locators
/// that also take one edit. If it takes two edits, each is a fix of its own. If `locators` is
/// empty, there is one fix without replacements.
pub(super) fn fixes_for(
    run: &StepRun<'_>,
    segment: usize,
    locators: &[ReplacementLocator],
    confidence: f64,
    reasons: &[String],
) -> Vec<Fix> {
    let old = run.segment_parts(segment);
    let edits_for = |locator: &ReplacementLocator| {
        let whole = run.target.selector.with_segment(segment, &locator.selector);
        edits_between(old, whole.segments()[segment])
    };
    let candidates: Vec<(&ReplacementLocator, Vec<CallEdit>)> =
        locators.iter().map(|locator| (locator, edits_for(locator))).collect();
    // Finds the calls to use in place of `replaced` where the test counts the locator's matches or
    // checks their absence. Only calls that match all the same elements as the old ones did will
    // do. Calls that do not select by text are preferred. Otherwise a change of text alone could
    // make a check of absence pass while the element is still there.
    let calls_for_checks = |replaced: &Range<usize>| {
        candidates
            .iter()
            .filter(|(locator, _)| locator.matches_same_elements)
            .filter_map(|(locator, edits)| {
                Some((locator, edits.iter().find(|edit| edit.old == *replaced)?))
            })
            .min_by_key(|(locator, _)| locator.depends_on_text)
            .map(|(_, edit)| edit.new.clone())
    };
    let replacement = |locator: &ReplacementLocator, edit: &CallEdit| Replacement {
        kept: edit.old.start,
        calls: edit.new.clone(),
        kept_after: old.len() - edit.old.end,
        for_checks: match locator.matches_same_elements && !locator.depends_on_text {
            true => Some(edit.new.clone()),
            false => calls_for_checks(&edit.old),
        },
    };
    let redactor = &run.scope.record().redactor;
    let fix = |replacements| Fix {
        replacements,
        confidence,
        reasons: reasons.iter().map(|reason| redactor.mask_secrets(reason).into()).collect(),
        ..fix_without_replacements(run, segment)
    };
    let Some((best, edits_of_best)) = candidates.first() else { return vec![fix(Vec::new())] };
    if edits_of_best.len() > 1 {
        return edits_of_best.iter().map(|edit| fix(vec![replacement(best, edit)])).collect();
    }
    let with_one_edit = candidates.iter().filter(|(_, edits)| edits.len() == 1);
    vec![fix(with_one_edit.map(|(locator, edits)| replacement(locator, &edits[0])).collect())]
}

/// A fix that only says where a segment of the step's locator is written in the source.
pub(in crate::step) fn fix_without_replacements(run: &StepRun<'_>, segment: usize) -> Fix {
    let segments = run.plan.selector().map(Selector::segments).unwrap_or_default();
    let redactor = &run.scope.record().redactor;
    let frame_calls =
        |frame: &&[SelectorPart]| format!("{}.", redactor.mask_secrets(&join_calls(frame)));
    Fix {
        frames: segments[..segment].iter().map(frame_calls).collect(),
        calls: segments[segment].iter().map(|part| call_and_site(run, part)).collect(),
        replacements: Vec::new(),
        detour: None,
        route: run.memory_key(segment).route,
        confidence: 0.0,
        reasons: Vec::new(),
        proposed: None,
    }
}

/// One call of a locator as a fix stores it: its text without secrets, and its place in the source.
pub(super) fn call_and_site(run: &StepRun<'_>, part: &SelectorPart) -> (String, Site) {
    let text = run.scope.record().redactor.mask_secrets(&part.written);
    (text.into(), Site::from(part.site.unwrap_or(run.plan.call.site)))
}
