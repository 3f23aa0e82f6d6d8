//! Finds the output folder, and names the folders in it. Each run of the suite has a folder for its
//! records, which all of its processes share.
//!
//! The *record* is the log of a test's steps.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fs, io};

use super::files::make_private_folder;
use super::parent_process::cargo_process;
use crate::config::Settings;
use crate::naming::{digest, file_stem, unique_id, with_project};
use crate::record::stored::format::RUNS_FOLDER;
use crate::sorting;

/// A test's name is shortened to about this many bytes, since file systems limit a file's name and
/// an id and an extension are added to it.
const LONGEST_STEM: usize = 150;

/// Turns `name` into a file's name without an extension. A long name is cut, and gets a digest to
/// keep it unique.
fn short_file_stem(name: &str) -> String {
    let stem = file_stem(name);
    match stem.char_indices().map(|(at, _)| at).find(|at| *at > LONGEST_STEM) {
        Some(end) => format!("{}-{}", &stem[..end], digest(name.as_bytes())),
        None => stem,
    }
}

/// Returns the name of a test's folder, with which the names of its records start too.
pub(super) fn test_stem(test: &str, project: Option<&str>) -> String {
    with_project(short_file_stem(test), project)
}

/// An id that is the same in all test processes that one `cargo test` or nextest has started. A
/// process that was started in another way gets an id of its own.
pub(super) fn shard_id() -> &'static str {
    static ID: OnceLock<String> = OnceLock::new();
    ID.get_or_init(|| {
        let starter = std::env::var("NEXTEST_RUN_ID").ok().or_else(cargo_process);
        starter.map_or_else(unique_id, |starter| digest(starter.as_bytes()))
    })
}

/// The id of the run that this process is part of: the `run_id` setting, by which several test
/// commands can form one run, or else `shard_id`.
pub(super) fn run_id(settings: &Settings) -> String {
    settings.run_id.clone().unwrap_or_else(|| shard_id().to_owned())
}

/// Returns the folder of a run. The process that creates it also removes the oldest runs' folders,
/// so that `keep_runs` are left.
pub(super) fn run_folder(output: &Path, run: &str, keep_runs: u32) -> io::Result<PathBuf> {
    let runs = output.join(RUNS_FOLDER);
    let folder = runs.join(short_file_stem(run).replace('.', "_"));
    if !folder.is_dir() {
        make_private_folder(&folder)?;
        let others = fs::read_dir(&runs)?.flatten().filter(|entry| entry.path() != folder);
        let mut others: Vec<_> = others
            .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())))
            .collect();
        sorting::sort(&mut others);
        for (_, old) in others.iter().rev().skip(keep_runs.saturating_sub(1) as usize) {
            let _ = fs::remove_dir_all(old);
        }
    }
    Ok(folder)
}

/// Finds Cargo's target folder. Cargo does not pass its path to a test, so it is recognised among
/// the folders above the test's binary by the files that Cargo puts there.
pub(crate) fn target_folder() -> Option<PathBuf> {
    let program = std::env::current_exe().ok()?;
    let marked_by = |file| program.ancestors().find(|folder| folder.join(file).is_file());
    marked_by(".rustc_info.json").or_else(|| marked_by("CACHEDIR.TAG")).map(Path::to_owned)
}

/// The `output_dir` setting, or else `mendwright` in Cargo's target folder. If that folder cannot
/// be found, `target` in `package_dir` is used in its place.
pub(crate) fn output_folder(package_dir: &Path, settings: &Settings) -> PathBuf {
    settings.output_dir.clone().unwrap_or_else(|| {
        target_folder().unwrap_or_else(|| package_dir.join("target")).join("mendwright")
    })
}
