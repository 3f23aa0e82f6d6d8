//! What the test and memory keep of a step's healing, once the step has worked.

use super::{AppliedHeal, Healing};
use crate::config::HealMode;
use crate::driver::Target;
use crate::record::Heal;

impl Healing<'_> {
    /// The changes that are heals, and so are announced and wait for review.
    pub(super) fn reported(&self) -> impl Iterator<Item = &AppliedHeal> {
        self.made.iter().filter(|made| made.is_reported && !self.is_finding)
    }

    /// The step has worked, on the page at `url`: keep what it found out, and report any heal.
    pub fn conclude(self, target: &Target, url: String) {
        let subject = self.plan.subject.as_ref().filter(|_| self.plan.intent.purpose().is_some());
        if let Some(subject) = subject.filter(|_| self.made.is_empty()) {
            self.scene.findings().sound.insert(self.sound_key(url));
            self.scene.record.matched(subject.selector.parts().iter().filter_map(|part| part.site));
        }
        for AppliedHeal { key, fixes, .. } in self.reported() {
            fixes.iter().for_each(|fix| self.scene.memory().note_heal(key, &fix.proposal()));
        }
        let fixes = self.fixes();
        if !fixes.is_empty() {
            self.scene.record.healed(Heal {
                site: self.plan.call.site,
                old: subject
                    .map_or(self.plan.call.name.clone(), |subject| subject.selector.to_string()),
                new: target.selector.to_string(),
                fixes,
                strict: self.mode == HealMode::Strict,
            });
        }
        for AppliedHeal { fixes, aliases, lost, successor, .. } in self.made {
            let Some(fix) = fixes.into_iter().next() else { continue };
            let mut findings = self.scene.findings();
            findings.lost.extend(lost);
            findings.successors.extend(
                successor.filter(|_| !self.is_finding).map(|likeness| (fix.old(), likeness)),
            );
            findings.note_heal(fix.old(), fix.reasons, aliases);
        }
    }
}
