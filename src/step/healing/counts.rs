//! What the record and the failure message say of a count whose locator matches nothing.

use std::time::Duration;

use tokio::time::timeout;

use super::chain;
use crate::dom::Part;
use crate::driver;
use crate::record::{Check, Fix, Run};
use crate::step::Intent;
use crate::step::climb::Climb;

/// A count that is only for the record, or for a message, is not worth a longer wait.
const COUNT_TIME: Duration = Duration::from_secs(1);

impl Climb<'_> {
    async fn count_as_written(&self, parts: &[Part]) -> Option<usize> {
        timeout(
            COUNT_TIME,
            driver::element::count(self.scene.scope.as_page()?, &self.target_with(parts)),
        )
        .await
        .ok()?
        .ok()
    }

    /// Tells the record whether a check's locator matches as written, so that a review can fix it
    /// together with a heal of the same selector.
    pub(in crate::step) async fn record_check(&self) {
        if self.plan.subject.is_none()
            || !matches!(self.plan.intent, Intent::Count | Intent::Absence)
        {
            return;
        }
        let parts = self.target.selector.segments()[self.last_segment()];
        match self.count_as_written(parts).await {
            Some(0) => {
                let Fix { frames, calls, route, .. } =
                    self.healing.fix_without_replacements(self.last_segment());
                self.scene.record.checked(Check { frames, calls, route });
            }
            Some(_) => self.scene.record.matched(parts.iter().filter_map(|part| part.site)),
            None => {}
        }
    }

    /// For a count or a list that has failed: the first link that matches nothing, and any heal of
    /// it.
    pub(in crate::step) async fn explain_empty_count(&self) -> Vec<String> {
        if self.plan.subject.is_none() || self.plan.intent != Intent::Count {
            return Vec::new();
        }
        let parts = self.target.selector.segments()[self.last_segment()];
        for (index, link) in parts.iter().enumerate() {
            if self.count_as_written(&parts[..=index]).await == Some(0) {
                let within = if index == 0 {
                    String::new()
                } else {
                    format!(", after {}", chain(&parts[..index]))
                };
                let heal = self.heal_in_other_test(&link.written);
                return [format!("{}{within}", link.written)].into_iter().chain(heal).collect();
            }
        }
        Vec::new()
    }

    /// Looks through what the last run of each other test has left for review.
    fn heal_in_other_test(&self, call: &str) -> Option<String> {
        let own_folder = self.scene.record.logbook.evidence_of(&self.scene.name);
        let folders = own_folder.parent()?.read_dir().ok()?.flatten();
        let read = |folder: std::fs::DirEntry| {
            serde_json::from_slice::<Run>(&std::fs::read(folder.path().join(Run::FILE_NAME)).ok()?)
                .ok()
        };
        folders.filter_map(read).find_map(|run| {
            let replaces_it = |fix: &&Fix| {
                let best = fix.replacements.first();
                best.is_some_and(|best| {
                    fix.calls[fix.replaced_range(best)].iter().any(|(old, _)| old == call)
                })
            };
            let new = &run.fixes.iter().find(replaces_it)?.replacements[0].calls;
            Some(format!("{} has healed it to {new}", run.test))
        })
    }
}
