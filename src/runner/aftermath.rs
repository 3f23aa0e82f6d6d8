//! What a test leaves behind: the notice of its heals, its memory, and its fixes for review.

use std::collections::BTreeSet;
use std::env;
use std::path::PathBuf;

use crate::config::MemoryMode;
use crate::naming::digest;
use crate::record::{Heal, ModelCall, RunEnding, RunFile, SourceVersion};
use crate::redact::Redactor;
use crate::redact::terminal;
use crate::session::TestState;

pub(super) fn announce(test_state: &TestState, heals: &[Heal]) {
    if !heals.is_empty() {
        let listed: String = heals.iter().map(|heal| format!("{heal}\n")).collect();
        test_state.notice(&(listed + Heal::NEXT_COMMAND));
    }
}

pub(super) fn announce_cost(test_state: &TestState) {
    let calls = test_state.record.model_calls.all();
    let tokens = |of: fn(&ModelCall) -> u64| calls.iter().map(of).fold(0, u64::saturating_add);
    if !calls.is_empty() {
        test_state.notice(&format!(
            "{} called the model {}× ({} tokens in, {} out, {:.1} s)",
            test_state.info.name,
            calls.len(),
            tokens(|call| call.input_tokens),
            tokens(|call| call.output_tokens),
            test_state.record.model_calls.total_time().as_secs_f64()
        ));
    }
}

pub(super) fn annotate(test_state: &TestState, heals: &[Heal]) {
    if !is_on_github() {
        return;
    }
    for heal in heals {
        // An annotation's path starts at the repository, which may be above the workspace.
        let root = env::var_os("GITHUB_WORKSPACE").map(PathBuf::from);
        let path = crate::naming::source_path(&test_state.info.package_dir, heal.site.file());
        let within = path
            .as_deref()
            .zip(root)
            .and_then(|(path, root)| Some(path.strip_prefix(root).ok()?.display().to_string()));
        let file = within.unwrap_or_else(|| heal.site.file().to_owned()).replace('\\', "/");
        heal.annotate_on_github(&file, &test_state.record.redactor);
    }
}

/// For a test that truly passed. One that passes only on a later try has shown nothing sure.
pub(super) fn remember(test_state: &TestState) {
    let is_retry = test_state.info.retry > 0
        || env::var("NEXTEST_ATTEMPT").is_ok_and(|attempt| attempt != "1");
    if !is_retry && let Err(error) = test_state.memory().save(&test_state.record.redactor) {
        test_state.notice(&error.to_string());
    }
}

/// Leaves a test's fixes and proposals for review, and notes the locators that need none, which a
/// fix must not break.
pub(super) fn leave_run(test_state: &TestState, heals: &[Heal], ending: RunEnding) {
    let fixes: Vec<_> = heals.iter().flat_map(|heal| heal.fixes.clone()).collect();
    // A test that passes has expected the step's failure, and wants no other locator.
    let proposals = if ending == RunEnding::Passed {
        Vec::new()
    } else {
        test_state.record.healing.proposals()
    };
    let (sound, checks) =
        (test_state.record.healing.matching_sites(), test_state.record.healing.empty_checks());
    let calls = fixes
        .iter()
        .chain(&proposals)
        .flat_map(|fix| &fix.calls)
        .chain(checks.iter().flat_map(|it| &it.calls));
    let sites = calls.map(|(_, site)| site).chain(&sound);
    let files: BTreeSet<&str> = sites.map(|site| site.file.as_str()).collect();
    let model_calls = test_state.record.model_calls.all();
    if files.is_empty() && model_calls.is_empty() && ending == RunEnding::Passed {
        return;
    }
    let source = |file: &str| {
        let path = crate::naming::source_path(&test_state.info.package_dir, file)?;
        Some(SourceVersion {
            file: file.to_owned(),
            digest: digest(&std::fs::read(&path).ok()?),
            path,
        })
    };
    let sources = files.into_iter().filter_map(source).collect();
    let memory =
        (test_state.settings.memory != MemoryMode::Off).then(|| test_state.memory().path.clone());
    let run = RunFile {
        version: RunFile::VERSION,
        test: test_state.info.name.clone(),
        memory,
        sources,
        fixes,
        matching_sites: sound,
        model_calls,
        proposals,
        checks,
        ending,
    };
    if let Err(problem) = test_state.record.writer.save_test_run(&run)
        && !heals.is_empty()
    {
        test_state.notice(&format!("the fixes could not be kept for review in {problem}"));
    }
}

/// A pass on a later try is never silent.
pub(super) fn announce_flake(redactor: &Redactor, name: &str, failures: &[String]) {
    let title = format!("{name} is flaky: it passed on try {}", failures.len() + 1);
    let tries = failures
        .iter()
        .enumerate()
        .map(|(index, failure)| format!("\ntry {}: {failure}", index + 1));
    terminal::notice(redactor, &(title.clone() + &tries.collect::<String>()));
    if is_on_github() {
        terminal::github_warning(redactor, None, "Flaky test", &title);
    }
}

fn is_on_github() -> bool {
    env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}
