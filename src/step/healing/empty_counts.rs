//! Counts and checks of absence never heal, since matching nothing may be their right result. This
//! file notes when such a locator matches nothing, so that the user can still learn that the
//! locator is out of date.
//!
//! A *check of absence* asserts that something is not there, as `to_be_hidden` does. To *heal* is
//! to go on with the element that a broken locator was meant to find. A *fix* is a change to a
//! locator in the test's source. In a *review* (`cargo mendwright review`), a person accepts or
//! rejects changes to a test.

use std::time::Duration;

use tokio::time::timeout;

use super::fixes::{fix_without_replacements, join_calls};
use crate::dom::SelectorPart;
use crate::driver;
use crate::operation::StepKind;
use crate::record::{EmptyCheck, Fix, RunFile};
use crate::step::step_run::StepRun;

/// How long this file waits for the page to count a locator's matches. The wait is short because
/// the numbers only go into the test's stored results and a failure message.
const COUNT_TIMEOUT: Duration = Duration::from_secs(1);

/// Counts the matches of `parts` in the frame that the step (the action or assertion) looks in,
/// without applying earlier heals. Returns `None` if the counting fails or takes too long.
async fn count_as_written(run: &StepRun<'_>, parts: &[SelectorPart]) -> Option<usize> {
    let target = run.target_in_same_frame(parts);
    let counting = driver::element::count(run.scope.driver.as_page()?, &target);
    timeout(COUNT_TIMEOUT, counting).await.ok()?.ok()
}

/// For a count or a check of absence, records whether its locator matches anything as written. If
/// the locator matches nothing, a review that fixes the same selector in another step also fixes
/// this step. If the locator matches, the places in the source of the calls that built it, such as
/// `.locator(".cart")`, are recorded. Another step may share those calls, and a review that fixes
/// that step must not break them. Nothing is recorded if the counting fails.
pub(in crate::step) async fn record_whether_locator_matches(run: &StepRun<'_>) {
    if run.plan.locator.is_none() || !matches!(run.plan.kind, StepKind::Count | StepKind::Absence) {
        return;
    }
    let results = &run.scope.record().healing;
    let parts = run.segment_parts(run.last_segment());
    match count_as_written(run, parts).await {
        Some(0) => {
            let Fix { frames, calls, route, .. } =
                fix_without_replacements(run, run.last_segment());
            results.add_empty_check(EmptyCheck { frames, calls, route });
        }
        Some(_) => results.add_matching_sites(parts.iter().filter_map(|part| part.site)),
        None => {}
    }
}

/// Returns lines for the error message of a failed count: the first call of its locator after which
/// nothing matches and, if any test in the package has healed that call in its last run, what it
/// was healed to. Returns no lines if the locator does match, or if the step is not a count.
pub(in crate::step) async fn describe_unmatched_call(run: &StepRun<'_>) -> Vec<String> {
    if run.plan.locator.is_none() || run.plan.kind != StepKind::Count {
        return Vec::new();
    }
    let parts = run.segment_parts(run.last_segment());
    for (index, part) in parts.iter().enumerate() {
        if count_as_written(run, &parts[..=index]).await == Some(0) {
            let call = match index {
                0 => part.written.clone(),
                _ => format!("{}, after {}", part.written, join_calls(&parts[..index])),
            };
            return [call].into_iter().chain(heal_in_last_runs(run, &part.written)).collect();
        }
    }
    Vec::new()
}

/// Searches the `run.json` (the results of the last run) of each test in the package for a heal of
/// `call`, and describes the first.
fn heal_in_last_runs(run: &StepRun<'_>, call: &str) -> Option<String> {
    let own_folder = run.scope.record().writer.folder_of_test(&run.scope.test.info.name);
    let test_folders = own_folder.parent()?.read_dir().ok()?.flatten();
    for folder in test_folders {
        let json = std::fs::read_to_string(folder.path().join(RunFile::FILE_NAME));
        if let Some(heal) = RunFile::describe_heal_in(&json.unwrap_or_default(), call) {
            return Some(heal);
        }
    }
    None
}
