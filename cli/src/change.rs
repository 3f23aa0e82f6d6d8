//! Turns the heals of all runs into changes to the source, one for each call that was healed.

use std::collections::BTreeMap;

use mendwright::__private::{Fix, Replacement, Run, Site};

use crate::pending::{Pending, Place};
use crate::source::{Doubt, Edit};

pub struct Change<'a> {
    pub site: &'a Site,
    /// Every heal of that call, in any test.
    pub uses: Vec<Use<'a>>,
    pub plan: Result<Plan<'a>, Doubt>,
}

#[derive(Clone, Copy)]
pub struct Use<'a> {
    /// The places of the run among all runs, and of the fix in the run.
    pub at: (usize, usize),
    pub run: &'a Run,
    pub fix: &'a Fix,
}

pub struct Plan<'a> {
    pub place: Place<'a>,
    pub edit: Edit,
    /// What the edit comes to for each use. A detour leaves its locator as it is, and has none.
    pub replacements: Vec<&'a Replacement>,
}

pub fn all(pending: &Pending) -> Vec<Change<'_>> {
    let mut groups: BTreeMap<_, Vec<Use<'_>>> = BTreeMap::new();
    for (run_at, (_, run)) in pending.runs.iter().enumerate() {
        for (fix_at, fix) in run.fixes.iter().enumerate() {
            let Some((_, site)) = fix.calls.last() else { continue };
            let one = Use { at: (run_at, fix_at), run, fix };
            let detour = fix.detour.as_ref().map(|detour| &detour.what);
            groups.entry((site, pending.place(run, site), detour)).or_default().push(one);
        }
    }
    let change =
        |((site, ..), uses): ((_, _, _), Vec<_>)| Change { site, plan: plan(pending, &uses), uses };
    groups.into_iter().map(change).collect()
}

/// The steadiest replacement that suits every use and can be written, or the doubt about the best.
fn plan<'a>(pending: &'a Pending, uses: &[Use<'a>]) -> Result<Plan<'a>, Doubt> {
    let Use { run, fix, .. } = uses[0];
    if let Some(detour) = &fix.detour {
        let first = &fix.calls[0];
        let place = pending.place(run, &first.1).ok_or(Doubt::FileChanged)?;
        let edit = pending.source(place).insert_before(first, &detour.steps);
        let edit = edit.ok_or_else(|| Doubt::Detour(detour.advice.clone()))?;
        return Ok(Plan { place, edit, replacements: Vec::new() });
    }
    let mut first_doubt = None;
    for replacement in &fix.replacements {
        match plan_with(pending, uses, replacement) {
            Ok(plan) => return Ok(plan),
            Err(doubt) => first_doubt = first_doubt.or(Some(doubt)),
        }
    }
    Err(first_doubt.unwrap_or(Doubt::NotFound))
}

fn plan_with<'a>(
    pending: &'a Pending,
    uses: &[Use<'a>],
    wanted: &Replacement,
) -> Result<Plan<'a>, Doubt> {
    let Use { run, fix, .. } = uses[0];
    let replaced = &fix.calls[wanted.kept..];
    let places =
        replaced.iter().map(|(_, site)| pending.place(run, site).ok_or(Doubt::FileChanged));
    let places = places.collect::<Result<Vec<_>, _>>()?;
    if places.iter().any(|place| place.path != places[0].path) {
        return Err(Doubt::Scattered);
    }
    // Only the first call of a locator is made on the page itself.
    let is_on_page = wanted.kept == 0 && fix.frames.is_empty();
    let edit = pending.source(places[0]).edit(replaced, &wanted.calls, is_on_page)?;

    let same_in = |other: &Use<'a>| {
        let is_same = |new: &&Replacement| {
            new.calls == wanted.calls && other.fix.calls[new.kept..] == *replaced
        };
        other.fix.replacements.iter().find(is_same).ok_or(Doubt::SeveralElements)
    };
    let replacements = uses.iter().map(same_in).collect::<Result<_, _>>()?;
    let needs_it = |run: &&Run| {
        let kept = run
            .fixes
            .iter()
            .flat_map(|fix| &fix.calls[..fix.replacements.first().map_or(0, |best| best.kept)]);
        let others = kept.filter(|call| !fix.calls.contains(call)).map(|(_, site)| site);
        let mut sound = run.sound.iter().chain(others).filter_map(|site| pending.place(run, site));
        sound.any(|place| places.contains(&place))
    };
    match pending.runs.iter().map(|(_, run)| run).find(needs_it) {
        Some(run) => Err(Doubt::StillMatches(run.test.clone())),
        None => Ok(Plan { place: places[0], edit, replacements }),
    }
}
