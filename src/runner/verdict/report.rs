//! Reports on a test that has ended: prints its notices, and saves the files that later runs and
//! `cargo mendwright review` read.
//!
//! A step is one awaited call of a test, such as a click or an assertion. In a heal, a step whose
//! locator matched nothing went on with an element that Mendwright found in another way. A fix is
//! the change to the source that a heal calls for. A proposal is a fix that Mendwright suggests but
//! was not sure enough to heal with.

use std::env;
use std::path::Path;

use crate::config::MemoryMode;
use crate::naming::{digest, source_path};
use crate::record::{Heal, RunEnding, RunFile, SourceVersion};
use crate::redact::{Redacted, Redactor, terminal};
use crate::session::TestState;
use crate::sorting;

/// Prints the test's heals, if it has any, and the command with which to review them.
pub(super) fn print_heals(test: &TestState, heals: &[Heal]) {
    if !heals.is_empty() {
        let listed: String = heals.iter().map(|heal| format!("{heal}\n")).collect();
        test.notice(&(listed + Heal::NEXT_COMMAND));
    }
}

/// If the test has called an AI model, prints how many calls, tokens and seconds that took.
pub(super) fn print_model_cost(test: &TestState) {
    let calls = test.record.model_calls.all();
    if calls.is_empty() {
        return;
    }
    let input_tokens = calls.iter().map(|call| call.input_tokens).fold(0, u64::saturating_add);
    let output_tokens = calls.iter().map(|call| call.output_tokens).fold(0, u64::saturating_add);
    test.notice(&format!(
        "{} called the model {}× ({input_tokens} tokens in, {output_tokens} out, {:.1} s)",
        test.info.name,
        calls.len(),
        test.record.model_calls.total_time().as_secs_f64()
    ));
}

/// In GitHub Actions, shows a warning beside the source line of each healed locator.
pub(super) fn annotate_heals_on_github(test: &TestState, heals: &[Heal]) {
    if !is_on_github() {
        return;
    }
    for heal in heals {
        let file = heal.site.file();
        let path = path_in_repository(&test.info.package_dir, file);
        let path = path.as_deref().unwrap_or(file).replace('\\', "/");
        heal.annotate_on_github(&path, &test.record.redactor);
    }
}

/// Returns the path of a source file from the root of the repository, as GitHub needs it. The
/// compiler's path, `file`, starts at the Cargo workspace, which may be a subfolder. Returns `None`
/// if the file or the repository is not found, or the file is outside the repository.
fn path_in_repository(package_dir: &Path, file: &str) -> Option<String> {
    let repository = env::var_os("GITHUB_WORKSPACE")?;
    let path = source_path(package_dir, file)?;
    Some(path.strip_prefix(repository).ok()?.display().to_string())
}

/// Saves the memory of a test that has passed: the descriptions of its elements, by which later
/// runs heal. Nothing is saved after a retry, by Mendwright or by nextest, since a flaky test may
/// not have found the right elements.
pub(super) fn save_memory(test: &TestState) {
    let is_nextest_retry = env::var("NEXTEST_ATTEMPT").is_ok_and(|attempt| attempt != "1");
    if test.info.retry > 0 || is_nextest_retry {
        return;
    }
    if let Err(error) = test.memory().save(&test.record.redactor) {
        test.notice(&error.to_string());
    }
}

/// Saves the test's fixes and proposals for `cargo mendwright review`. The file also lists the
/// locators that still match. Tests can share a locator in the source, and a review must not apply
/// one test's fix to a locator that another test still needs as written. The file lists the steps
/// that count elements or assert their absence and whose locator matched nothing, since these may
/// need the same fix as a healed step. It lists the calls to an AI model too. A test that has
/// passed with nothing to list gets no file.
pub(super) fn save_run_file(test: &TestState, heals: &[Heal], ending: RunEnding) {
    let healing = &test.record.healing;
    let has_passed = ending == RunEnding::Passed;
    let fixes: Vec<_> = heals.iter().flat_map(|heal| heal.fixes.clone()).collect();
    // The proposals of a test that has passed are dropped. A proposal comes from a step that has
    // failed. If the test passed all the same, it expected that failure, and the step's locator
    // needs no fix.
    let proposals = if has_passed { Vec::new() } else { healing.proposals() };
    let matching_sites = healing.matching_sites();
    let checks = healing.empty_checks();
    let model_calls = test.record.model_calls.all();

    let mut source_files: Vec<&str> = matching_sites.iter().map(|site| &*site.file).collect();
    for fix in fixes.iter().chain(&proposals) {
        source_files.extend(fix.calls.iter().map(|(_, site)| &*site.file));
    }
    for check in &checks {
        source_files.extend(check.calls.iter().map(|(_, site)| &*site.file));
    }
    sorting::sort(&mut source_files);
    source_files.dedup();
    if has_passed && source_files.is_empty() && model_calls.is_empty() {
        return;
    }

    let package_dir = &test.info.package_dir;
    let sources =
        source_files.into_iter().filter_map(|file| source_version(package_dir, file)).collect();
    let uses_memory = test.settings.memory != MemoryMode::Off;
    let run = RunFile {
        version: RunFile::VERSION,
        test: test.info.name.clone(),
        project: test.settings.project.clone(),
        memory: uses_memory.then(|| test.memory().path.clone()),
        sources,
        fixes,
        matching_sites,
        model_calls,
        proposals,
        steadier: if has_passed { healing.steadier() } else { Vec::new() },
        checks,
        ending,
    };
    if let Err(problem) = test.record.writer.save_test_run(&run)
        && !heals.is_empty()
    {
        test.notice(&format!("the fixes could not be kept for review in {problem}"));
    }
}

/// Returns the path and the digest of a source file, by which a review notices that the file has
/// changed since the run. Returns `None` if the file cannot be read.
fn source_version(package_dir: &Path, file: &str) -> Option<SourceVersion> {
    let path = source_path(package_dir, file)?;
    let digest = digest(&std::fs::read(&path).ok()?);
    Some(SourceVersion { file: file.to_owned(), digest, path })
}

/// Says that a test has passed only on a retry, and lists its earlier failures. The test harness
/// counts such a test as passed, so the user would not otherwise learn that it is flaky.
pub(crate) fn print_flake_notice(redactor: &Redactor, test_name: &str, failures: &[Redacted]) {
    let title = format!("{test_name} is flaky: it passed on try {}", failures.len() + 1);
    let mut notice = title.clone();
    for (index, failure) in failures.iter().enumerate() {
        notice += &format!("\ntry {}: {failure}", index + 1);
    }
    terminal::notice(redactor, &notice);
    if is_on_github() {
        terminal::github_warning(redactor, None, "Flaky test", &title);
    }
}

fn is_on_github() -> bool {
    env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}
