//! Finds the checks that use a stale locator, and decides what may replace the locator in them.
//!
//! A "check" here is a count or an assertion of absence, such as `to_be_hidden`. A check never
//! heals, and with a stale locator it passes whatever the page shows. So when a review fixes a
//! locator, it must fix the checks too. The replacement in a check must find everything that the
//! old calls did. A test run records such calls as `for_checks`, if it has proved that of any.

use std::collections::BTreeMap;

use mendwright::__private::{EmptyCheck, ProposalCause, Replacement, RunFile, Site};

use super::change::RunFix;
use crate::last_runs::{CallLocation, LastRuns};

/// A fix for a stale locator, with the replacement that was chosen for it.
pub type ChosenFix<'a> = (RunFix<'a>, &'a Replacement);

/// The stale calls, where they occur in the locator of a check that a test ran.
pub struct CheckOccurrence<'a> {
    run: &'a RunFile,
    check: &'a EmptyCheck,
    /// The calls that come before the stale ones in the check's locator.
    before: &'a [(String, Site)],
    /// The stale calls, each as its text and its position in the source.
    pub calls: &'a [(String, Site)],
}

/// Finds the checks whose locator contains calls with the same text as `stale`. The result is keyed
/// by the locations of those calls in the source.
pub fn containing<'a>(
    last_runs: &'a LastRuns,
    stale: &[(String, Site)],
) -> BTreeMap<Vec<CallLocation<'a>>, Vec<CheckOccurrence<'a>>> {
    let mut found: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (_, run) in &last_runs.runs {
        for check in &run.checks {
            for (start, calls) in check.calls.windows(stale.len()).enumerate() {
                if calls.iter().zip(stale).all(|(call, stale)| call.0 == stale.0)
                    && let Some(locations) = last_runs.locations(run, calls)
                {
                    let before = &check.calls[..start];
                    found.entry(locations).or_default().push(CheckOccurrence {
                        run,
                        check,
                        before,
                        calls,
                    });
                }
            }
        }
    }
    found
}

/// Returns the calls that may replace the stale ones at one location in the source. `checks` are
/// all the checks that ran there. Returns `None` unless each check is covered by a fix, and all
/// those fixes agree on the calls.
pub fn proved_calls<'a>(
    checks: &[CheckOccurrence<'_>],
    chosen: &[ChosenFix<'a>],
) -> Option<&'a str> {
    unanimous(
        checks.iter().map(|check| {
            calls_for_checks(chosen.iter().filter(|chosen| check.is_covered_by(chosen)))
        }),
    )
}

/// Returns the `for_checks` calls of these fixes, if all have the same ones. If a chosen
/// replacement has none, those of another replacement for the same calls are used.
pub fn calls_for_checks<'a: 'b, 'b>(
    chosen: impl IntoIterator<Item = &'b ChosenFix<'a>>,
) -> Option<&'a str> {
    unanimous(chosen.into_iter().map(|(RunFix { fix, .. }, replacement)| {
        let range = fix.replaced_range(replacement);
        let alike = fix.replacements.iter().filter(|other| fix.replaced_range(other) == range);
        [*replacement]
            .into_iter()
            .chain(alike)
            .find_map(|candidate| candidate.for_checks.as_deref())
    }))
}

/// Returns the answer that all give. Returns `None` if any is missing or differs, or if there are
/// no answers.
fn unanimous<'a>(mut answers: impl Iterator<Item = Option<&'a str>>) -> Option<&'a str> {
    let first = answers.next()??;
    answers.all(|answer| answer == Some(first)).then_some(first)
}

impl CheckOccurrence<'_> {
    /// Returns whether the stale calls are made on the page itself, not on a locator or a frame.
    pub fn is_on_page(&self) -> bool {
        self.before.is_empty() && self.check.frames.is_empty()
    }

    /// Returns whether the fix is a proposal that was made for this very check.
    pub fn is_subject_of(&self, RunFix { run, fix, .. }: RunFix<'_>) -> bool {
        let cause = fix.proposed.as_ref().map(|proposed| proposed.cause);
        cause == Some(ProposalCause::StaleCheck)
            && std::ptr::eq(run, self.run)
            && fix.calls == self.check.calls
    }

    /// Returns whether the fix was found in the same scope that this check searches: in the same
    /// test or on the same route (URL path), in the same frame, and after the same calls. A
    /// `filter` call only picks among similar elements, so its argument may differ.
    fn is_covered_by(&self, (RunFix { run, fix, .. }, replacement): &ChosenFix<'_>) -> bool {
        let before = &fix.calls[..fix.replaced_range(replacement).start];
        let is_filter = |call: &str| call.starts_with("filter(");
        let is_alike = |((ours, _), (theirs, _)): (&(String, Site), &(String, Site))| {
            ours == theirs || (is_filter(ours) && is_filter(theirs))
        };
        (std::ptr::eq(*run, self.run) || fix.route == self.check.route)
            && fix.frames == self.check.frames
            && before.len() == self.before.len()
            && before.iter().zip(self.before).all(is_alike)
    }
}
