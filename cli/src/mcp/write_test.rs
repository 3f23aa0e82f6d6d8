//! The `write_test` tool, which adds the agent's steps and checks to a file as a new test.

use std::path::{Component, Path, PathBuf};

use mendwright::__private::append_test;

use super::answer::{Answer, ToolResult};
use super::arguments::WriteTest;
use super::browser_process::TestCode;
use crate::error::Error;
use crate::inspect::{function_name, require_rust_file};

pub fn run(options: &WriteTest, code: &TestCode, package_folder: &Path) -> ToolResult {
    let name = function_name(&options.name)
        .map_err(|problem| Answer::error(format!("Bad `name`: {problem}.")))?;
    let given = options.path.as_deref().unwrap_or("tests/recorded.rs");
    let path = path_in_package(given, package_folder)?;
    let tests = package_folder.canonicalize().map_err(Error::at(package_folder))?.join("tests");
    let has_tests = std::fs::read_to_string(&path).is_ok_and(|it| it.contains("#[resilient_test"));
    if !has_tests && !path.starts_with(&tests) {
        return Err(Answer::error("`path` must be in the `tests` folder, or have tests already."));
    }
    require_rust_file(&path).map_err(|_| {
        Answer::error(format!("{given} is no Rust file, or has an unclosed bracket or string."))
    })?;
    if !code.has_check {
        return Err(Answer::error(
            "The steps have no check that can fail, so the test would pass on a broken app. Call `check` first.",
        ));
    }
    let is_new_module =
        !path.exists() && path.parent() != Some(&tests) && !path.ends_with("main.rs");
    let name = append_test(path, &name, &code.lines).map_err(|it| Answer::error(it.to_string()))?;
    let mut answer = Answer::note(format!("Wrote {name} in {given}."));
    if is_new_module {
        answer.notes.push("Declare the file with `mod`, or Cargo will not run it.".to_owned());
    }
    for variable in code.passwords.keys() {
        answer.notes.push(format!("It reads {variable}, which only run_tests sets by itself."));
    }
    Ok(answer)
}

/// Resolves a path from the package's folder, following links. Fails if it leads out of the
/// package or through a hidden file or folder, where secrets such as `.env` are kept. The file need
/// not exist.
pub fn path_in_package(given: &str, package_folder: &Path) -> ToolResult<PathBuf> {
    let resolve = || {
        let folder = package_folder.canonicalize().ok()?;
        let path = folder.join(given);
        let existing = path.ancestors().find(|it| it.symlink_metadata().is_ok())?;
        let mut resolved = existing.canonicalize().ok()?;
        resolved.extend(path.strip_prefix(existing).ok()?);
        let is_plain = |part: Component<'_>| matches!(part, Component::Normal(name) if !name.to_string_lossy().starts_with('.'));
        resolved.strip_prefix(&folder).ok()?.components().all(is_plain).then_some(resolved)
    };
    resolve().ok_or_else(|| {
        Answer::error(format!("{given:?} is outside the package, or is hidden. Name another file."))
    })
}
