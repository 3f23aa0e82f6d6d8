//! Builds the commands that run this crate's shell scripts on Unix.
//!
//! The scripts are `.sh` files that are compiled in with `include_str!` and passed to `sh -c`. They
//! get their values as arguments or in the environment.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

/// Returns a command that runs `script`, with `name` as `$0`. Arguments that the caller adds become
/// `$1` and so on.
///
/// The shell leads a new process group. A signal to this process's group, such as that of Ctrl-C,
/// therefore does not reach it.
pub(crate) fn shell_command(name: &str, script: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", &without_comments(script), name]).process_group(0);
    shell
}

/// Returns a command for a script that cleans up after this process. Its standard streams are null.
pub(crate) fn cleanup_shell(script: &str) -> Command {
    let mut shell = shell_command("mendwright-cleanup", script);
    shell.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    shell
}

/// Returns a command for `end_browser.sh`, which waits until a browser is no longer needed, and
/// then kills it and removes its temporary `folder`. The script describes the further arguments
/// that it takes.
pub(crate) fn browser_cleanup_shell(folder: &Path) -> Command {
    let mut shell = cleanup_shell(include_str!("end_browser.sh"));
    shell.arg(folder);
    shell
}

/// Removes blank lines and comment lines, since the whole script shows in the output of `ps`. Also
/// turns the CRLF line endings that a checkout may have, and that `sh` cannot read, into LF.
fn without_comments(script: &str) -> String {
    let is_code = |line: &&str| !line.is_empty() && !line.trim_start().starts_with('#');
    Vec::from_iter(script.lines().filter(is_code)).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_with_comments_and_crlf_gets_its_arguments_unchanged() {
        let script =
            "# A comment.\r\n\r\nif true; then\r\n    # More.\r\n    echo \"$0 $1\"\r\nfi\r\n";
        let output = shell_command("name", script).arg("# $HOME 'a'").output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), "name # $HOME 'a'\n");
    }
}
