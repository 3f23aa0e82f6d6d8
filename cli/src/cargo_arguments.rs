//! Reads the command-line arguments that the `test` and `mend` commands pass on to Cargo.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use crate::error::Result;
use crate::workspace::Workspace;

/// Removes every occurrence of `flag`, a flag of this command that Cargo does not know. Returns
/// whether the flag was there.
pub fn take_flag(arguments: &mut Vec<OsString>, flag: &str) -> bool {
    arguments.extract_if(.., |argument| argument == flag).count() > 0
}

/// Finds the workspace that Cargo works on when it is given these arguments.
pub fn workspace(arguments: &[OsString]) -> Result<Workspace> {
    let (manifest, target) =
        (option(arguments, "--manifest-path"), option(arguments, "--target-dir"));
    Workspace::find_with_target(manifest.as_deref(), target.as_deref())
}

/// Splits the arguments at `--` into those for Cargo itself and those for the test harness.
pub fn split(arguments: &[OsString]) -> (&[OsString], &[OsString]) {
    match arguments.iter().position(|argument| argument == "--") {
        Some(at) => (&arguments[..at], &arguments[at + 1..]),
        None => (arguments, &[]),
    }
}

/// Returns the value of Cargo's option `name`, written as `name value` or as `name=value`.
fn option(arguments: &[OsString], name: &str) -> Option<PathBuf> {
    let arguments: Vec<&OsStr> = split(arguments).0.iter().map(|argument| &**argument).collect();
    let as_two_arguments =
        arguments.windows(2).find(|pair| pair[0] == name).map(|pair| pair[1].into());
    let as_name_equals_value =
        |argument: &&OsStr| Some(argument.to_str()?.strip_prefix(name)?.strip_prefix('=')?.into());
    as_two_arguments.or_else(|| arguments.iter().find_map(as_name_equals_value))
}
