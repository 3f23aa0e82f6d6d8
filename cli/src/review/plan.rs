//! Works out the edits that a change makes to the source, or why it cannot be written.

use std::collections::BTreeMap;

use mendwright::__private::{Detour, Replacement, Site};

use super::change::{Change, Use};
use super::checks::{self, Chosen, Occurrence};
use super::usage;
use crate::pending::{Pending, Place};
use crate::source::{Doubt, Edit};

pub struct Plan<'a> {
    /// The edit of the call that was healed or proposed for.
    pub edit: CallEdit<'a>,
    /// The edits of other checks that use the stale calls.
    pub check_edits: Vec<CallEdit<'a>>,
    /// The other checks that use the stale calls, and cannot be rewritten.
    pub unproved_checks: Vec<Place<'a>>,
    /// A check shares the edited call, and the new call may find less than the old one did.
    pub may_weaken_check: bool,
    /// The calls that `edit` replaces, as the run saw them.
    pub stale_calls: &'a [(String, Site)],
}

/// New calls at one place in the source.
pub struct CallEdit<'a> {
    pub place: Place<'a>,
    /// The calls that go. A detour only adds steps, and has none.
    pub replaced: Vec<Place<'a>>,
    /// The calls that take their place, as a run would write them.
    pub calls: &'a str,
    pub edit: Edit,
}

impl<'a> Plan<'a> {
    /// Uses the steadiest replacement that suits every use and can be written, or else returns the
    /// doubt about the best. `accepted` are the edits that this review has agreed to so far.
    pub fn of(
        change: &Change<'a>,
        pending: &'a Pending,
        accepted: &[&CallEdit<'a>],
    ) -> Result<Self, Doubt> {
        let first = change.uses[0];
        if let Some(detour) = &first.fix.detour {
            return Self::of_detour(pending, first, detour);
        }
        let planner = Planner {
            pending,
            uses: &change.uses,
            accepted,
            sound: usage::sound_calls(pending, Some(change)),
            stale_elsewhere: usage::stale_calls(pending, change),
        };
        let mut first_doubt = None;
        for replacement in &first.fix.replacements {
            match planner.plan(replacement) {
                Ok(plan) => return Ok(plan),
                Err(doubt) => first_doubt = first_doubt.or(Some(doubt)),
            }
        }
        Err(first_doubt.unwrap_or(Doubt::NoReplacement))
    }

    fn of_detour(pending: &'a Pending, one: Use<'a>, detour: &Detour) -> Result<Self, Doubt> {
        let first = &one.fix.calls[0];
        let place = pending.place(one.run, &first.1).ok_or(Doubt::FileChanged)?;
        let edit = pending.source(place).insert_before(first, &detour.steps);
        let edit = edit.ok_or_else(|| Doubt::Detour(detour.advice.clone()))?;
        Ok(Self::with_edit(CallEdit { place, replaced: Vec::new(), calls: "", edit }, &[]))
    }

    fn with_edit(edit: CallEdit<'a>, stale_calls: &'a [(String, Site)]) -> Self {
        let (check_edits, unproved_checks) = (Vec::new(), Vec::new());
        Self { edit, check_edits, unproved_checks, may_weaken_check: false, stale_calls }
    }

    pub fn edits(&self) -> impl Iterator<Item = &CallEdit<'a>> {
        [&self.edit].into_iter().chain(&self.check_edits)
    }
}

/// What is needed to judge each replacement of one change.
struct Planner<'a, 'b> {
    pending: &'a Pending,
    uses: &'b [Use<'a>],
    accepted: &'b [&'b CallEdit<'a>],
    sound: BTreeMap<Place<'a>, &'a str>,
    stale_elsewhere: Vec<(Place<'a>, Use<'a>)>,
}

impl<'a> Planner<'a, '_> {
    fn plan(&self, wanted: &'a Replacement) -> Result<Plan<'a>, Doubt> {
        let Use { run, fix, .. } = self.uses[0];
        let stale = &fix.calls[fix.replaced_range(wanted)];
        let places = self.pending.places(run, stale).ok_or(Doubt::FileChanged)?;
        // Only the first call of a locator is made on the page itself.
        let is_on_page = wanted.kept == 0 && fix.frames.is_empty();
        let edit = self.edit(stale, &places, &wanted.calls, is_on_page)?;
        let chosen = self.same_in_every_use(stale, wanted)?;
        if let Some(test) = places.iter().find_map(|place| self.sound.get(place)) {
            return Err(Doubt::StillMatches((*test).to_owned()));
        }
        let is_heal = self.uses.iter().all(|one| one.fix.proposed.is_none());
        if let Some(other) = self.other_fixes_of(&places).find(|it| it.fix.proposed.is_some())
            && is_heal
        {
            return Err(Doubt::AlsoProposed(other.run.test.clone()));
        }

        let mut plan = Plan::with_edit(edit, stale);
        let mut checks = checks::containing(self.pending, stale);
        if let Some(mut sharing) = checks.remove(&places) {
            let for_checks = checks::calls_for_checks(&chosen)
                .and_then(|calls| self.edit(stale, &places, calls, is_on_page).ok());
            sharing.retain(|check| !self.uses.iter().any(|one| check.is_subject_of(*one)));
            let is_proved =
                for_checks.is_some() && checks::proved_calls(&sharing, &chosen).is_some();
            plan.may_weaken_check = !sharing.is_empty() && !is_proved;
            plan.edit = for_checks.unwrap_or(plan.edit);
        }
        checks.retain(|places, _| !places.iter().any(|place| self.sound.contains_key(place)));
        for (places, checks) in checks {
            match self.check_edit(&places, &checks, &chosen) {
                Some(edit) if !plan.edits().any(|other| other.replaces_any(&places)) => {
                    plan.check_edits.push(edit);
                }
                _ => plan.unproved_checks.push(places[0]),
            }
        }
        Ok(plan)
    }

    fn same_in_every_use(
        &self,
        stale: &[(String, Site)],
        wanted: &Replacement,
    ) -> Result<Vec<Chosen<'a>>, Doubt> {
        let same_in = |one: &Use<'a>| {
            let is_same = |new: &&Replacement| {
                new.calls == wanted.calls && one.fix.calls[one.fix.replaced_range(new)] == *stale
            };
            Ok((*one, one.fix.replacements.iter().find(is_same).ok_or(Doubt::SeveralElements)?))
        };
        self.uses.iter().map(same_in).collect()
    }

    /// The heals and proposals of other changes that would replace one of these calls.
    fn other_fixes_of(&self, places: &[Place<'a>]) -> impl Iterator<Item = Use<'a>> {
        self.stale_elsewhere.iter().filter(|(place, _)| places.contains(place)).map(|(_, one)| *one)
    }

    /// A check whose call has a heal or a proposal of its own is left to the decision on that.
    fn check_edit(
        &self,
        places: &[Place<'a>],
        checks: &[Occurrence<'a>],
        chosen: &[Chosen<'a>],
    ) -> Option<CallEdit<'a>> {
        if self.other_fixes_of(places).next().is_some() {
            return None;
        }
        let is_on_page = checks.iter().all(Occurrence::is_on_page);
        self.edit(checks[0].calls, places, checks::proved_calls(checks, chosen)?, is_on_page).ok()
    }

    fn edit(
        &self,
        old: &[(String, Site)],
        places: &[Place<'a>],
        calls: &'a str,
        is_on_page: bool,
    ) -> Result<CallEdit<'a>, Doubt> {
        let place = places[0];
        if places.iter().any(|other| other.path != place.path) {
            return Err(Doubt::Scattered);
        }
        if self.accepted.iter().any(|edit| edit.replaces_any(places)) {
            return Err(Doubt::AlreadyReplaced);
        }
        let edit = self.pending.source(place).edit(old, calls, is_on_page)?;
        Ok(CallEdit { place, replaced: places.to_vec(), calls, edit })
    }
}

impl<'a> CallEdit<'a> {
    pub fn replaces_any(&self, places: &[Place<'a>]) -> bool {
        self.replaced.iter().any(|place| places.contains(place))
    }
}
