//! Collects what the steps of a test have found out about its locators. When the test ends, the
//! heals are printed, and all of these results are written to `run.json`. From that file,
//! `cargo mendwright review` offers to fix the locators in the test's source.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. To *heal* is to go on
//! with the element that a broken locator was meant to find. A *check of absence* asserts that
//! something is not there, as `to_be_hidden` does.

use std::collections::HashSet;
use std::panic::Location;
use std::sync::Mutex;

use super::heal::Heal;
use super::stored::run::{EmptyCheck, Fix, Site};
use crate::sorting;
use crate::sync::lock;

/// Each list has an entry only once, even if a step in a loop adds it many times.
#[derive(Default)]
pub(crate) struct HealingResults {
    heals: Mutex<Vec<Heal>>,
    proposals: Mutex<Vec<Fix>>,
    steadier: Mutex<Vec<Fix>>,
    empty_checks: Mutex<Vec<EmptyCheck>>,
    matching_sites: Mutex<HashSet<&'static Location<'static>>>,
}

impl HealingResults {
    /// Notes that a step has passed with another locator than the one in the source.
    pub fn add_heal(&self, heal: Heal) {
        let heals = &mut *lock(&self.heals);
        let is_same = |known: &Heal| {
            known.site == heal.site && known.old == heal.old && known.new == heal.new
        };
        if !heals.iter().any(is_same) {
            heals.push(heal);
        }
    }

    pub fn heals(&self) -> Vec<Heal> {
        lock(&self.heals).clone()
    }

    /// Notes a replacement for a broken locator that is too uncertain to apply until a person
    /// accepts it. The step has failed and suggested the replacement or, under the setting
    /// `heal = "try"`, has gone on with the replacement.
    pub fn add_proposal(&self, fix: Fix) {
        let proposals = &mut *lock(&self.proposals);
        if !proposals.contains(&fix) {
            proposals.push(fix);
        }
    }

    pub fn proposals(&self) -> Vec<Fix> {
        lock(&self.proposals).clone()
    }

    /// Notes a locator that still works, with a replacement that is less likely to break or with
    /// none.
    pub fn add_steadier(&self, fix: Fix) {
        let steadier = &mut *lock(&self.steadier);
        if !steadier.contains(&fix) {
            steadier.push(fix);
        }
    }

    pub fn steadier(&self) -> Vec<Fix> {
        lock(&self.steadier).clone()
    }

    /// Notes a step that counts elements, or a check of absence, whose locator has matched nothing
    /// as it is written in the source. Such a step never heals, so a review that fixes the same
    /// selector in another step must fix it in this step too.
    pub fn add_empty_check(&self, check: EmptyCheck) {
        let checks = &mut *lock(&self.empty_checks);
        if !checks.contains(&check) {
            checks.push(check);
        }
    }

    pub fn empty_checks(&self) -> Vec<EmptyCheck> {
        lock(&self.empty_checks).clone()
    }

    /// Notes the places in the source of the calls, such as `.locator(".cart")`, that built a
    /// locator which has matched without healing. `cargo mendwright review` must not break these
    /// calls when it fixes another step.
    pub fn add_matching_sites(&self, sites: impl Iterator<Item = &'static Location<'static>>) {
        lock(&self.matching_sites).extend(sites);
    }

    pub fn matching_sites(&self) -> Vec<Site> {
        let mut sites: Vec<_> = lock(&self.matching_sites).iter().copied().collect();
        sorting::sort(&mut sites);
        sites.into_iter().map(Site::from).collect()
    }
}
