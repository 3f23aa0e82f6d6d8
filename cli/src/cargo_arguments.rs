//! Reads the command-line arguments that the `test` and `mend` commands pass on to Cargo.

use std::ffi::OsString;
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

/// Removes every occurrence of the option `name`, written as `name value` or as `name=value`, from
/// before any `--`. Returns the values. An option that lacks its value gives an empty one.
pub fn take_option(arguments: &mut Vec<OsString>, name: &str) -> Vec<OsString> {
    let mut values = Vec::new();
    let mut remaining = std::mem::take(arguments).into_iter();
    while let Some(argument) = remaining.next() {
        let joined_value =
            argument.to_str().and_then(|it| it.strip_prefix(name)?.strip_prefix('='));
        if let Some(value) = joined_value {
            values.push(value.into());
        } else if argument == name {
            values.push(remaining.next().unwrap_or_default());
        } else if argument == "--" {
            arguments.push(argument);
            arguments.extend(&mut remaining);
        } else {
            arguments.push(argument);
        }
    }
    values
}

/// Returns the values of Cargo's option `name`, and leaves the arguments as they are.
pub fn option_values(arguments: &[OsString], name: &str) -> Vec<OsString> {
    take_option(&mut arguments.to_vec(), name)
}

fn option(arguments: &[OsString], name: &str) -> Option<PathBuf> {
    option_values(arguments, name).into_iter().next().map(PathBuf::from)
}
