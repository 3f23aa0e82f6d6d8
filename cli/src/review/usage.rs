//! What the last runs show about each call in the source: that it still matches, or that it is
//! stale.

use std::collections::BTreeMap;

use super::change::{self, Change, Use, stale_range};
use crate::pending::{Pending, Place};

/// The calls that still match, each with the name of a test that shows it: those of locators that
/// matched as written, and those that a fix keeps. The fixes of `ignored` do not count.
pub fn sound_calls<'a>(
    pending: &'a Pending,
    ignored: Option<&Change<'_>>,
) -> BTreeMap<Place<'a>, &'a str> {
    let matched =
        pending.runs.iter().flat_map(|(_, run)| run.sound.iter().map(move |site| (run, site)));
    let kept = change::uses(pending)
        .filter(|one| ignored.is_none_or(|change| !change.includes(one.fix)))
        .flat_map(|one| {
            let calls = one.fix.calls.iter().enumerate();
            calls
                .filter(move |(at, _)| !is_stale(one, *at))
                .map(move |(_, call)| (one.run, &call.1))
        });
    let located = matched.chain(kept);
    located.filter_map(|(run, site)| Some((pending.place(run, site)?, &*run.test))).collect()
}

/// Whether this fix, or another fix of the same chain, replaces the call at an index.
fn is_stale(Use { run, fix, .. }: Use<'_>, index: usize) -> bool {
    let others = run.fixes.iter().chain(&run.proposals).filter(|other| {
        other.detour.is_none() && (&other.frames, &other.calls) == (&fix.frames, &fix.calls)
    });
    others.chain([fix]).any(|fix| stale_range(fix).contains(&index))
}

/// The calls that other changes would replace, each with the heal or proposal that says so.
pub fn stale_calls<'a>(pending: &'a Pending, ignored: &Change<'_>) -> Vec<(Place<'a>, Use<'a>)> {
    let others =
        change::uses(pending).filter(|one| one.fix.detour.is_none() && !ignored.includes(one.fix));
    let places = |one: Use<'a>| {
        let calls = one.fix.calls[stale_range(one.fix)].iter();
        calls.filter_map(move |(_, site)| Some((pending.place(one.run, site)?, one)))
    };
    others.flat_map(places).collect()
}
