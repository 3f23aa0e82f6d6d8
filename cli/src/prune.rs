//! `prune`: deletes the memory of tests that no longer exist.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use mendwright::__private::{MemoryFile, SIGN_IN_CRATE};
use serde::Deserialize;

use crate::Outcome;
use crate::error::{Error, Result};
use crate::files;
use crate::pending::Pending;
use crate::source::{Definition, definition_of};
use crate::terminal::one_line;
use crate::workspace::{Package, Target, Workspace, cargo, output_of};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Gone,
    /// Not in this build, but in the source: it may be for another system, or behind a feature.
    NotBuilt,
    Listed,
}

/// The tests of one package.
struct Census<'a> {
    package: &'a Package,
    listed: Vec<Vec<String>>,
}

pub fn run(workspace: &Workspace, is_dry_run: bool) -> Result<Outcome> {
    let (mut out, mut outcome) = (anstream::stdout(), Outcome::Done);
    let mut memories = Vec::new();
    for folder in BTreeSet::from_iter(workspace.packages.iter().map(|package| &package.memory_dir))
    {
        for path in files::list(folder)?
            .into_iter()
            .filter(|path| path.extension().is_some_and(|kind| kind == "toml"))
        {
            match MemoryFile::read(&path) {
                Ok(memory) => memories.extend(memory.map(|memory| (folder, path, memory.test))),
                Err(error) => {
                    writeln!(out, "Kept: {}.", one_line(&error.to_string()))?;
                    outcome = Outcome::WorkLeft;
                }
            }
        }
    }
    let crates = BTreeSet::from_iter(memories.iter().map(|(.., test)| path_of(test).remove(0)));
    let has_memory =
        |package: &&Package| memories.iter().any(|(folder, ..)| **folder == package.memory_dir);
    let censuses =
        workspace.packages.iter().filter(has_memory).map(|package| Census::take(package, &crates));
    let censuses = censuses.collect::<Result<Vec<_>>>()?;

    let words = words_of(workspace)?;
    let (runs, mut gone) = (Pending::load(workspace)?.runs, 0);
    for (folder, path, test) in &memories {
        let owners = censuses.iter().filter(|census| census.package.memory_dir == **folder);
        match owners.map(|census| census.standing_of(test, &words)).max() {
            Some(Standing::Gone) => {
                gone += 1;
                let its_runs = runs.iter().filter(|(_, run)| run.memory.as_ref() == Some(path));
                for file in its_runs.map(|(file, _)| file).chain([path]).filter(|_| !is_dry_run) {
                    std::fs::remove_file(file).map_err(Error::at(file))?;
                }
                writeln!(
                    out,
                    "{} {}",
                    if is_dry_run { "Would delete" } else { "Deleted" },
                    workspace.shown(path)
                )?;
            }
            Some(Standing::NotBuilt) => {
                writeln!(
                    out,
                    "Kept {}: {} is not in this build, but another build may have it.",
                    workspace.shown(path),
                    one_line(test)
                )?;
            }
            _ => {}
        }
    }
    writeln!(out, "{gone} of {} memory files had no test.", memories.len())?;
    Ok(outcome)
}

fn path_of(test: &str) -> Vec<String> {
    test.split("::").map(|name| name.trim_start_matches("r#").to_owned()).collect()
}

impl<'a> Census<'a> {
    fn take(package: &'a Package, crates: &BTreeSet<String>) -> Result<Self> {
        #[derive(Deserialize)]
        struct Artifact {
            target: Target,
            profile: serde_json::Value,
            executable: PathBuf,
        }
        let build = ["test", "--no-run", "--message-format=json-render-diagnostics"];
        let built = output_of(&mut cargo(&build, Some(&package.manifest)))?;
        let folder = package.manifest.parent().unwrap_or(Path::new("."));
        let mut census = Self { package, listed: Vec::new() };
        for artifact in built.lines().filter_map(|line| serde_json::from_str::<Artifact>(line).ok())
        {
            // A program without the usual harness might run when it is asked for a list.
            let name = artifact.target.crate_name();
            if artifact.profile["test"] == true && crates.contains(&name) {
                let list = output_of(
                    Command::new(&artifact.executable)
                        .args(["--list", "--format=terse"])
                        .current_dir(folder),
                )?;
                let tests = list.lines().filter_map(|line| line.strip_suffix(": test"));
                census.listed.extend(tests.map(|test| path_of(&format!("{name}::{test}"))));
            }
        }
        Ok(census)
    }

    fn standing_of(&self, test: &str, words: &BTreeSet<String>) -> Standing {
        let path = path_of(test);
        if self.listed.contains(&path) || path[0] == SIGN_IN_CRATE && words.contains(SIGN_IN_CRATE)
        {
            return Standing::Listed;
        }
        let targets = self.package.targets.iter().filter(|target| target.crate_name() == path[0]);
        let definitions = targets.map(|target| definition_of(&target.src_path, &path[1..]));
        let may_exist = match definitions.max().unwrap_or(Definition::Missing) {
            Definition::Missing => false,
            // A macro in a module that was built has made all of its tests, unless a `cfg` within
            // the macro holds one back. The source then has that test's name somewhere.
            Definition::Generated { names } => {
                let (written, generated) = path.split_at(path.len() - names);
                !self.listed.iter().any(|listed| listed.starts_with(written))
                    || generated.iter().all(|name| words.contains(name))
            }
            Definition::Possible => true,
        };
        if may_exist { Standing::NotBuilt } else { Standing::Gone }
    }
}

/// Every word in the Rust files of the workspace's packages.
fn words_of(workspace: &Workspace) -> Result<BTreeSet<String>> {
    let mut words = BTreeSet::new();
    for package in &workspace.packages {
        for path in files::rust_files(package.folder())? {
            let text = std::fs::read_to_string(&path).unwrap_or_default();
            let in_file = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
            words.extend(in_file.map(str::to_owned));
        }
    }
    Ok(words)
}
