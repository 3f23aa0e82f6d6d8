//! Keeps the results of a step's healing once the step has passed: for the test's report, for its
//! memory, and for its later steps. A heal after which the step has failed is never kept.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. To *heal* is to go on
//! with the element that a broken locator was meant to find. *Memory* is a file for each test that
//! describes the elements which its passing runs used.

use crate::config::HealMode;
use crate::dom::Selector;
use crate::error::{Error, ErrorKind, Result};
use crate::record::Heal;
use crate::session::TestState;
use crate::step::step_run::StepRun;

pub(in crate::step) fn keep_results(run: StepRun<'_>) {
    let test = &run.scope.test;
    let written = run.plan.selector().filter(|_| run.plan.kind.purpose().is_some());
    if let Some(selector) = written.filter(|_| !run.healing.has_healed()) {
        test.locator_findings().note_matched_as_written(run.url.clone(), selector.to_string());
        test.record
            .healing
            .add_matching_sites(selector.parts().iter().filter_map(|part| part.site));
    }
    for heal in run.healing.reported_heals() {
        for fix in &heal.fixes {
            test.memory().note_heal(&heal.key, &fix.proposal());
        }
    }
    let fixes = run.healing.reported_fixes();
    if !fixes.is_empty() {
        test.record.healing.add_heal(Heal {
            site: run.plan.call.site,
            old: written.map_or(run.plan.call.name.clone(), Selector::to_string),
            new: run.target.selector.to_string(),
            fixes,
            strict: run.heal_mode() == HealMode::Strict,
        });
    }
    for heal in run.healing.applied {
        let Some(fix) = heal.fixes.into_iter().next() else { continue };
        let mut findings = test.locator_findings();
        if let Some(element) = heal.reworded_element.filter(|_| !run.healing.is_first_find) {
            findings.note_reworded_element(fix.old(), element);
        }
        findings.note_heal(
            fix.old(),
            fix.reasons,
            heal.clause_replacements,
            heal.unreplaced_clauses,
        );
    }
}

/// In a program that uses the browser outside any test, prints the heals that have not been printed
/// yet or, under `heal = "strict"`, returns them as an error that fails the step. Does nothing in a
/// test, because a test reports its heals when it ends.
pub(in crate::step) fn report_heals_outside_test(test: &TestState) -> Result {
    if !test.info.is_standalone {
        return Ok(());
    }
    let heals = test.record.healing.heals();
    let printed_before = test.locator_findings().note_heals_printed(heals.len());
    let new_heals: Vec<String> = heals.iter().skip(printed_before).map(Heal::to_string).collect();
    if new_heals.is_empty() {
        return Ok(());
    }
    let listed = new_heals.join("\n");
    if test.settings.heal_for_step(None) == HealMode::Strict {
        let report = format!("the step worked only by healing, and `heal` is `strict`:\n{listed}");
        return Err(Error::new(ErrorKind::NotFound, test.record.redactor.for_terminal(&report)));
    }
    test.notice(&listed);
    Ok(())
}
