//! What a test leaves behind: the notice of its heals, its memory, and its fixes for review.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

use crate::config::MemoryMode;
use crate::ladder::Scene;
use crate::naming::digest;
use crate::record::{Heal, ModelCall, Run, Source, without_credentials};
use crate::terminal;

pub(super) fn announce(scene: &Scene, heals: &[Heal]) {
    if !heals.is_empty() {
        let listed: String = heals.iter().map(|heal| format!("{heal}\n")).collect();
        terminal::notice(&scene.record.scrub(&(listed + Heal::NEXT_COMMAND)));
    }
}

pub(super) fn announce_cost(scene: &Scene) {
    let calls = scene.record.model_calls();
    let tokens = |of: fn(&ModelCall) -> u64| calls.iter().map(of).fold(0, u64::saturating_add);
    if !calls.is_empty() {
        terminal::notice(&format!(
            "{} called the model {}× ({} tokens in, {} out, {:.1} s)",
            scene.name,
            calls.len(),
            tokens(|call| call.input_tokens),
            tokens(|call| call.output_tokens),
            scene.record.model_time().as_secs_f64()
        ));
    }
}

pub(super) fn annotate(scene: &Scene, heals: &[Heal]) {
    if env::var_os("GITHUB_ACTIONS").is_none_or(|value| value != "true") {
        return;
    }
    for heal in heals {
        // An annotation's path starts at the repository, which may be above the workspace.
        let root = env::var_os("GITHUB_WORKSPACE").map(PathBuf::from);
        let path = source_path(&scene.folders.package, heal.site.file());
        let within = path
            .as_deref()
            .zip(root)
            .and_then(|(path, root)| Some(path.strip_prefix(root).ok()?.display().to_string()));
        let file = within.unwrap_or_else(|| heal.site.file().to_owned()).replace('\\', "/");
        terminal::workflow_command(&heal.annotation(&file, |text| scene.record.scrub(text)));
    }
}

/// For a test that truly passed. One that passes only on a later try has shown nothing sure.
pub(super) fn remember(scene: &Scene) {
    let is_retry = env::var("NEXTEST_ATTEMPT").is_ok_and(|attempt| attempt != "1");
    if !is_retry
        && let Err(error) =
            scene.memory().save(|text| without_credentials(&scene.record.scrub(text)))
    {
        terminal::notice(&error.to_string());
    }
}

/// For a test whose steps all worked: leaves its fixes for review, and notes the locators that
/// need none, which a fix must not break.
pub(super) fn leave_run(scene: &Scene, heals: &[Heal]) {
    let fixes: Vec<_> = heals.iter().flat_map(|heal| heal.fixes.clone()).collect();
    let sound = scene.record.sound_sites();
    let sites = fixes.iter().flat_map(|fix| &fix.calls).map(|(_, site)| site).chain(&sound);
    let files: BTreeSet<&str> = sites.map(|site| site.file.as_str()).collect();
    let model_calls = scene.record.model_calls();
    if files.is_empty() && model_calls.is_empty() {
        return;
    }
    let source = |file: &str| {
        let path = source_path(&scene.folders.package, file)?;
        Some(Source { file: file.to_owned(), digest: digest(&std::fs::read(&path).ok()?), path })
    };
    let sources = files.into_iter().filter_map(source).collect();
    let memory = (scene.settings.memory != MemoryMode::Off).then(|| scene.memory().path.clone());
    let run = Run {
        version: Run::VERSION,
        test: scene.name.clone(),
        memory,
        sources,
        fixes,
        sound,
        model_calls,
    };
    let path = scene.folders.evidence.join(Run::FILE_NAME);
    let written = std::fs::create_dir_all(&scene.folders.evidence)
        .and_then(|()| std::fs::write(&path, serde_json::to_vec(&run)?));
    if let Some(error) = written.err().filter(|_| !heals.is_empty()) {
        terminal::notice(&format!(
            "the fixes could not be kept for review in {}: {error}",
            path.display()
        ));
    }
}

/// The compiler names a file from the workspace's root, which is the package's folder or above it.
fn source_path(package_dir: &Path, file: &str) -> Option<PathBuf> {
    let found = package_dir.ancestors().map(|root| root.join(file)).filter(|path| path.is_file());
    let found: Vec<PathBuf> = found.collect();
    // A member's `tests/e2e.rs` is named with the member's folder, so the package itself is the
    // root only if nothing above leads into it.
    found.iter().rfind(|path| path.starts_with(package_dir)).or(found.first()).cloned()
}
