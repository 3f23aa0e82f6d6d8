//! The `prune` command: deletes the memory files of tests that no longer exist.
//!
//! A memory file is a committed file that describes the elements which one test's locators found,
//! so that they can be found again after the app changes. A file is deleted only if its test is
//! neither in the built test binaries nor, as far as the source shows, in a build with other
//! features.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::Message;
use mendwright::__private::{MemoryFile, SIGN_IN_CRATE};

use crate::error::{Error, Result};
use crate::files;
use crate::last_runs::LastRuns;
use crate::outcome::Outcome;
use crate::source::{Definition, definition_of};
use crate::terminal::safe_line;
use crate::workspace::{Package, Workspace, cargo, crate_name_of, output_of};

/// Whether a test still exists. The variants are ordered from the weakest sign of that to the
/// strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TestPresence {
    Deleted,
    /// The test is not in this build, but may be in one for another system or with other features.
    NotBuilt,
    Built,
}

/// The tests that the built test binaries of one package list.
struct BuiltTests<'a> {
    package: &'a Package,
    /// The path of each test, split at `::` and starting with the name of its crate.
    test_paths: Vec<Vec<String>>,
}

/// A memory file that could be read.
struct TestMemory<'a> {
    folder: &'a Path,
    path: PathBuf,
    /// The test that the file belongs to, such as `e2e::cart::adds`.
    test: String,
}

pub fn run(workspace: &Workspace, is_dry_run: bool) -> Result<Outcome> {
    let mut out = anstream::stdout();
    let mut outcome = Outcome::Done;
    let mut memories = Vec::new();
    for folder in BTreeSet::from_iter(workspace.packages.iter().map(|package| &package.memory_dir))
    {
        for path in files::list(folder)? {
            if path.extension().is_none_or(|extension| extension != "toml") {
                continue;
            }
            match MemoryFile::read(&path) {
                Ok(Some(memory)) => memories.push(TestMemory { folder, path, test: memory.test }),
                Ok(None) => {}
                Err(error) => {
                    writeln!(out, "Kept: {}.", safe_line(&error.to_string()))?;
                    outcome = Outcome::WorkLeft;
                }
            }
        }
    }
    let crates =
        BTreeSet::from_iter(memories.iter().map(|memory| split_test_path(&memory.test).remove(0)));
    let mut built_tests = Vec::new();
    for package in &workspace.packages {
        if memories.iter().any(|memory| memory.folder == package.memory_dir) {
            built_tests.push(BuiltTests::list(package, &crates)?);
        }
    }

    let words = words_in_sources(workspace)?;
    let runs = LastRuns::load(workspace)?.runs;
    let mut deleted_count = 0;
    for TestMemory { folder, path, test } in &memories {
        // Packages may share a memory folder, and the test may be in any of them.
        let owners = built_tests.iter().filter(|built| built.package.memory_dir == *folder);
        match owners.map(|built| built.presence_of(test, &words)).max() {
            Some(TestPresence::Deleted) => {
                deleted_count += 1;
                if !is_dry_run {
                    // The test's `run.json` goes too, or a review would still offer its fixes.
                    for (run_file, run) in &runs {
                        if run.memory.as_ref() == Some(path) {
                            std::fs::remove_file(run_file).map_err(Error::at(run_file))?;
                        }
                    }
                    std::fs::remove_file(path).map_err(Error::at(path))?;
                }
                let verb = if is_dry_run { "Would delete" } else { "Deleted" };
                writeln!(out, "{verb} {}", workspace.display_path(path))?;
            }
            Some(TestPresence::NotBuilt) => {
                writeln!(
                    out,
                    "Kept {}: {} is not in this build, but another build may have it.",
                    workspace.display_path(path),
                    safe_line(test)
                )?;
            }
            Some(TestPresence::Built) | None => {}
        }
    }
    writeln!(out, "{deleted_count} of {} memory files had no test.", memories.len())?;
    Ok(outcome)
}

/// Splits a test's path at `::`, and removes the `r#` of raw identifiers.
fn split_test_path(test: &str) -> Vec<String> {
    test.split("::").map(|name| name.trim_start_matches("r#").to_owned()).collect()
}

impl<'a> BuiltTests<'a> {
    /// Builds the package's tests, and asks the binaries of the named `crates` for their test
    /// lists.
    fn list(package: &'a Package, crates: &BTreeSet<String>) -> Result<Self> {
        let build = ["test", "--no-run", "--message-format=json-render-diagnostics"];
        let messages = output_of(&mut cargo(&build, Some(&package.manifest)))?;
        let folder = package.manifest.parent().unwrap_or(Path::new("."));
        let mut test_paths = Vec::new();
        for message in Message::parse_stream(messages.as_bytes()) {
            let Ok(Message::CompilerArtifact(artifact)) = message else { continue };
            let Some(executable) = &artifact.executable else { continue };
            // Only crates that have memory files are asked. A program without the usual test
            // harness might ignore `--list` and start running.
            let name = crate_name_of(&artifact.target);
            if artifact.profile.test && crates.contains(&name) {
                let list = output_of(
                    Command::new(executable).args(["--list", "--format=terse"]).current_dir(folder),
                )?;
                let tests = list.lines().filter_map(|line| line.strip_suffix(": test"));
                test_paths.extend(tests.map(|test| split_test_path(&format!("{name}::{test}"))));
            }
        }
        Ok(Self { package, test_paths })
    }

    /// Decides whether `test` still exists in this package. `words` are all the words in the
    /// workspace's Rust files.
    fn presence_of(&self, test: &str, words: &BTreeSet<String>) -> TestPresence {
        let path = split_test_path(test);
        // A sign-in that tests share has a memory file too, but is in no binary's list. Such files
        // are kept while any source file names the function that signs in.
        if self.test_paths.contains(&path)
            || path[0] == SIGN_IN_CRATE && words.contains(SIGN_IN_CRATE)
        {
            return TestPresence::Built;
        }
        let targets = self.package.targets_of_crate(&path[0]);
        let definitions =
            targets.map(|target| definition_of(target.src_path.as_std_path(), &path[1..]));
        let may_exist = match definitions.max().unwrap_or(Definition::Missing) {
            Definition::Missing => false,
            // A macro may generate the end of the test's path. If this build has tests from the
            // same place, the macro has already generated all that it can, unless a `cfg` within
            // the macro left one out. In that case the test's name is somewhere in the source.
            Definition::Generated { names } => {
                let (written, generated) = path.split_at(path.len() - names);
                !self.test_paths.iter().any(|test_paths| test_paths.starts_with(written))
                    || generated.iter().all(|name| words.contains(name))
            }
            Definition::Possible => true,
        };
        if may_exist { TestPresence::NotBuilt } else { TestPresence::Deleted }
    }
}

/// Returns every word in the Rust files of the workspace's packages.
fn words_in_sources(workspace: &Workspace) -> Result<BTreeSet<String>> {
    let mut words = BTreeSet::new();
    for package in &workspace.packages {
        for path in files::rust_files(package.folder())? {
            let text = std::fs::read_to_string(&path).unwrap_or_default();
            let in_file =
                text.split(|character: char| !character.is_alphanumeric() && character != '_');
            words.extend(in_file.map(str::to_owned));
        }
    }
    Ok(words)
}
