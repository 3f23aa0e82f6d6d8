//! The words that `test` and `mend` pass on to Cargo.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use crate::error::Result;
use crate::workspace::Workspace;

/// Removes a flag of ours, and says whether it was there.
pub fn take_flag(words: &mut Vec<OsString>, flag: &str) -> bool {
    words.extract_if(.., |word| word == flag).count() > 0
}

/// The workspace that Cargo works on when it is given these words.
pub fn workspace(words: &[OsString]) -> Result<Workspace> {
    let (manifest, target) = (option(words, "--manifest-path"), option(words, "--target-dir"));
    Workspace::find_with_target(manifest.as_deref(), target.as_deref())
}

/// The words for Cargo itself, and those after `--` for the test harness.
pub fn split(words: &[OsString]) -> (&[OsString], &[OsString]) {
    match words.iter().position(|word| word == "--") {
        Some(at) => (&words[..at], &words[at + 1..]),
        None => (words, &[]),
    }
}

/// The value of one of Cargo's options.
fn option(words: &[OsString], name: &str) -> Option<PathBuf> {
    let words: Vec<&OsStr> = split(words).0.iter().map(|it| &**it).collect();
    let apart = words.windows(2).find(|pair| pair[0] == name).map(|pair| pair[1].into());
    let joined = |word: &&OsStr| Some(word.to_str()?.strip_prefix(name)?.strip_prefix('=')?.into());
    apart.or_else(|| words.iter().find_map(joined))
}
