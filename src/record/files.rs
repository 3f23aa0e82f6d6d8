//! The output folder: files that only their owner can read, encrypted if that is asked for.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::format::{ENCRYPTED_EXTENSION, RUNS_FOLDER};
use super::parent::cargo_process;
use crate::config::Settings;
use crate::naming::{digest, file_stem, unique_id};

/// Longer than this, a test's name would not leave room in a file's name for what is added to it.
const LONGEST_STEM: usize = 150;

/// Makes a folder, and those on the way to it.
pub fn make_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Opens a file to add to it, and makes it if need be.
pub fn open_private(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), make_private_folder)?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).read(true).append(true).open(path)
}

/// Writes a file whole or not at all.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    make_private_folder(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(bytes)?;
    Ok(draft.persist(path).map(drop)?)
}

/// Writes what may show a page's content, and returns the path that it then has.
pub(super) fn write_sealed(
    path: &Path,
    bytes: &[u8],
    recipients: &[String],
) -> io::Result<PathBuf> {
    if recipients.is_empty() {
        return write_private(path, bytes).map(|()| path.to_owned());
    }
    let sealed = PathBuf::from(format!("{}.{ENCRYPTED_EXTENSION}", path.display()));
    write_private(&sealed, &encrypt(bytes, recipients)?).map(|()| sealed)
}

#[cfg(feature = "age")]
fn encrypt(bytes: &[u8], recipients: &[String]) -> io::Result<Vec<u8>> {
    let encryptor = crate::config::encryptor(recipients).map_err(io::Error::other)?;
    let mut writer = encryptor.wrap_output(Vec::new())?;
    writer.write_all(bytes)?;
    writer.finish()
}

#[cfg(not(feature = "age"))]
fn encrypt(_: &[u8], _: &[String]) -> io::Result<Vec<u8>> {
    Err(io::Error::other("Mendwright's `age` feature is off"))
}

pub(super) fn short_stem(name: &str) -> String {
    let stem = file_stem(name);
    match stem.char_indices().map(|(at, _)| at).find(|at| *at > LONGEST_STEM) {
        Some(end) => format!("{}-{}", &stem[..end], digest(name.as_bytes())),
        None => stem,
    }
}

/// Stands for the program that started this test's process, and so for all the others that it starts.
pub(super) fn shard_id() -> &'static str {
    static ID: OnceLock<String> = OnceLock::new();
    ID.get_or_init(|| {
        let starter = std::env::var("NEXTEST_RUN_ID").ok().or_else(cargo_process);
        starter.map_or_else(unique_id, |starter| digest(starter.as_bytes()))
    })
}

/// The id of the run that this process is part of.
pub(super) fn run_id(settings: &Settings) -> String {
    settings.run_id.clone().unwrap_or_else(|| shard_id().to_owned())
}

/// The folder of a run. Whoever makes it removes the oldest runs beyond `keep_runs`.
pub(super) fn run_folder(output: &Path, run: &str, keep_runs: u32) -> io::Result<PathBuf> {
    let runs = output.join(RUNS_FOLDER);
    let folder = runs.join(short_stem(run).replace('.', "_"));
    if !folder.is_dir() {
        make_private_folder(&folder)?;
        let others = fs::read_dir(&runs)?.flatten().filter(|entry| entry.path() != folder);
        let mut others: Vec<_> = others
            .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())))
            .collect();
        others.sort();
        for (_, old) in others.iter().rev().skip(keep_runs.saturating_sub(1) as usize) {
            let _ = fs::remove_dir_all(old);
        }
    }
    Ok(folder)
}

/// Cargo tells a test nothing of its target directory, but leaves a file in it.
pub(crate) fn target_folder() -> Option<PathBuf> {
    let program = std::env::current_exe().ok()?;
    let marked_by = |file| program.ancestors().find(|folder| folder.join(file).is_file());
    marked_by(".rustc_info.json").or_else(|| marked_by("CACHEDIR.TAG")).map(Path::to_owned)
}

pub(super) fn output_folder(package_dir: &Path, settings: &Settings) -> PathBuf {
    settings.output_dir.clone().unwrap_or_else(|| {
        target_folder().unwrap_or_else(|| package_dir.join("target")).join("mendwright")
    })
}
