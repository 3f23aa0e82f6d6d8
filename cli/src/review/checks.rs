//! Finds the counts and checks of absence that use a stale selector, and what may replace it there.

use std::collections::BTreeMap;

use mendwright::__private::{Check, ProposalCause, Replacement, Run, Site};

use super::change::Use;
use crate::pending::{Pending, Place};

/// A heal or a proposal, with the replacement that was chosen for it.
pub type Chosen<'a> = (Use<'a>, &'a Replacement);

/// The stale calls, as they stand in a check that a run made.
pub struct Occurrence<'a> {
    run: &'a Run,
    check: &'a Check,
    before: &'a [(String, Site)],
    pub calls: &'a [(String, Site)],
}

/// The checks that contain calls with the same text as `stale`, by the places of those calls.
pub fn containing<'a>(
    pending: &'a Pending,
    stale: &[(String, Site)],
) -> BTreeMap<Vec<Place<'a>>, Vec<Occurrence<'a>>> {
    let mut found: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (_, run) in &pending.runs {
        for check in &run.checks {
            for (start, calls) in check.calls.windows(stale.len()).enumerate() {
                if calls.iter().zip(stale).all(|(call, stale)| call.0 == stale.0)
                    && let Some(places) = pending.places(run, calls)
                {
                    let before = &check.calls[..start];
                    found.entry(places).or_default().push(Occurrence { run, check, before, calls });
                }
            }
        }
    }
    found
}

/// The calls that are proved to stand for the stale ones in every check made at one place.
pub fn proved_calls<'a>(checks: &[Occurrence<'_>], chosen: &[Chosen<'a>]) -> Option<&'a str> {
    unanimous(
        checks.iter().map(|check| {
            calls_for_checks(chosen.iter().filter(|chosen| check.is_covered_by(chosen)))
        }),
    )
}

/// The calls that may replace the stale ones in a check, if all of these fixes name the same.
pub fn calls_for_checks<'a: 'b, 'b>(
    chosen: impl IntoIterator<Item = &'b Chosen<'a>>,
) -> Option<&'a str> {
    unanimous(chosen.into_iter().map(|(Use { fix, .. }, replacement)| {
        let range = fix.replaced_range(replacement);
        let alike = fix.replacements.iter().filter(|other| fix.replaced_range(other) == range);
        [*replacement].into_iter().chain(alike).find_map(|it| it.for_checks.as_deref())
    }))
}

fn unanimous<'a>(mut answers: impl Iterator<Item = Option<&'a str>>) -> Option<&'a str> {
    let first = answers.next()??;
    answers.all(|answer| answer == Some(first)).then_some(first)
}

impl Occurrence<'_> {
    /// Whether the stale calls are made on the page itself, not on a locator or a frame.
    pub fn is_on_page(&self) -> bool {
        self.before.is_empty() && self.check.frames.is_empty()
    }

    /// Whether this is the very check that a proposal was made for.
    pub fn is_subject_of(&self, Use { run, fix, .. }: Use<'_>) -> bool {
        let cause = fix.proposed.as_ref().map(|proposed| proposed.cause);
        cause == Some(ProposalCause::StaleCheck)
            && std::ptr::eq(run, self.run)
            && fix.calls == self.check.calls
    }

    /// Whether the fix was made where this check looks: in the same test or on the same route, in
    /// the same frame, and after the same calls. A filter only chooses among like elements, so its
    /// argument may differ.
    fn is_covered_by(&self, (Use { run, fix, .. }, replacement): &Chosen<'_>) -> bool {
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
