//! What a test leaves behind: the notice of its heals, its memory, and its fixes for review.

use std::collections::BTreeSet;
use std::env;
use std::path::PathBuf;

use crate::config::MemoryMode;
use crate::naming::digest;
use crate::record::{Heal, ModelCall, Run, RunEnding, Source, write_private};
use crate::redact::terminal;
use crate::redact::without_credentials;
use crate::step::Stage;

pub(super) fn announce(stage: &Stage, heals: &[Heal]) {
    if !heals.is_empty() {
        let listed: String = heals.iter().map(|heal| format!("{heal}\n")).collect();
        terminal::notice(&stage.record.mask(&(listed + Heal::NEXT_COMMAND)));
    }
}

pub(super) fn announce_cost(stage: &Stage) {
    let calls = stage.record.model_calls();
    let tokens = |of: fn(&ModelCall) -> u64| calls.iter().map(of).fold(0, u64::saturating_add);
    if !calls.is_empty() {
        terminal::notice(&format!(
            "{} called the model {}× ({} tokens in, {} out, {:.1} s)",
            stage.name,
            calls.len(),
            tokens(|call| call.input_tokens),
            tokens(|call| call.output_tokens),
            stage.record.model_time().as_secs_f64()
        ));
    }
}

pub(super) fn annotate(stage: &Stage, heals: &[Heal]) {
    if !is_on_github() {
        return;
    }
    for heal in heals {
        // An annotation's path starts at the repository, which may be above the workspace.
        let root = env::var_os("GITHUB_WORKSPACE").map(PathBuf::from);
        let path = crate::naming::source_path(&stage.package_dir, heal.site.file());
        let within = path
            .as_deref()
            .zip(root)
            .and_then(|(path, root)| Some(path.strip_prefix(root).ok()?.display().to_string()));
        let file = within.unwrap_or_else(|| heal.site.file().to_owned()).replace('\\', "/");
        terminal::workflow_command(&heal.annotation(&file, |text| stage.record.printable(text)));
    }
}

/// For a test that truly passed. One that passes only on a later try has shown nothing sure.
pub(super) fn remember(stage: &Stage) {
    let is_retry =
        stage.retry > 0 || env::var("NEXTEST_ATTEMPT").is_ok_and(|attempt| attempt != "1");
    if !is_retry
        && let Err(error) =
            stage.memory().save(|text| without_credentials(&stage.record.scrub(text)))
    {
        terminal::notice(&error.to_string());
    }
}

/// Leaves a test's fixes and proposals for review, and notes the locators that need none, which a
/// fix must not break.
pub(super) fn leave_run(stage: &Stage, heals: &[Heal], ending: RunEnding) {
    let fixes: Vec<_> = heals.iter().flat_map(|heal| heal.fixes.clone()).collect();
    // A test that passes has expected the step's failure, and wants no other locator.
    let proposals = if ending == RunEnding::Passed { Vec::new() } else { stage.record.proposals() };
    let (sound, checks) = (stage.record.sound_sites(), stage.record.checks());
    let calls = fixes
        .iter()
        .chain(&proposals)
        .flat_map(|fix| &fix.calls)
        .chain(checks.iter().flat_map(|it| &it.calls));
    let sites = calls.map(|(_, site)| site).chain(&sound);
    let files: BTreeSet<&str> = sites.map(|site| site.file.as_str()).collect();
    let model_calls = stage.record.model_calls();
    if files.is_empty() && model_calls.is_empty() && ending == RunEnding::Passed {
        return;
    }
    let source = |file: &str| {
        let path = crate::naming::source_path(&stage.package_dir, file)?;
        Some(Source { file: file.to_owned(), digest: digest(&std::fs::read(&path).ok()?), path })
    };
    let sources = files.into_iter().filter_map(source).collect();
    let memory = (stage.settings.memory != MemoryMode::Off).then(|| stage.memory().path.clone());
    let run = Run {
        version: Run::VERSION,
        test: stage.name.clone(),
        memory,
        sources,
        fixes,
        sound,
        model_calls,
        proposals,
        checks,
        ending,
    };
    // A sign-in that is done once shares the logbook of the test that came first, but not its folder.
    let path = stage.record.logbook.evidence_of(&stage.name).join(Run::FILE_NAME);
    let written =
        serde_json::to_vec(&run).map_err(Into::into).and_then(|json| write_private(&path, &json));
    if let Some(error) = written.err().filter(|_| !heals.is_empty()) {
        terminal::notice(&format!(
            "the fixes could not be kept for review in {}: {error}",
            path.display()
        ));
    }
}

/// A pass on a later try is never silent.
pub(super) fn announce_flake(name: &str, failures: &[String]) {
    let title = format!("{name} is flaky: it passed on try {}", failures.len() + 1);
    let tries = failures
        .iter()
        .enumerate()
        .map(|(index, failure)| format!("\ntry {}: {failure}", index + 1));
    terminal::notice(&(title.clone() + &tries.collect::<String>()));
    if is_on_github() {
        terminal::workflow_command(&format!(
            "::warning title=Flaky test::{}",
            title.replace('%', "%25")
        ));
    }
}

fn is_on_github() -> bool {
    env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}
