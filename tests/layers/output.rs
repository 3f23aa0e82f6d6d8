//! Checks that the library's text leaves it only through the code that masks secrets.

use std::path::Path;

use crate::source_tree::files_in;
use crate::{assert_no_problems, in_repository};

const WAYS_TO_PRINT: &[&str] = &["print!", "println!", "dbg!", "stdout()", "stderr()"];
const FILES_THAT_PRINT: &[&str] = &["redact/terminal.rs"];

const WAYS_TO_WRITE: &[&str] = &[
    "fs::write",
    "File::create",
    "File::options",
    "OpenOptions",
    "open_private(",
    "replace_file(",
    "write_private(",
    "write_private_or_encrypted(",
];

/// Before you add a file here, make sure that what it writes is masked or cannot hold a secret.
const FILES_THAT_WRITE: &[&str] = &[
    // These mask what they write. `files.rs` has the functions that they write with.
    "api/network/mocks/har_recording.rs",
    "inspector/source_file.rs",
    "memory/file.rs",
    "record/output/files.rs",
    "record/output/trace_writing.rs",
    "record/output/writer.rs",
    "redact/terminal.rs",
    // These write secrets on purpose, to files that only the user can read: a storage state, and
    // the list of secrets that the other tests of a run must mask too.
    "api/context/storage_state.rs",
    "server/output.rs",
    // These write no text of a page: only locks, numbers, paths, preferences and processes' logs.
    "ai/call_count.rs",
    "assertions/stored_screenshot.rs",
    "pool/lease.rs",
    "process/temp_folders.rs",
    "protocol/bidi/browser/profile.rs",
    "protocol/local/startup.rs",
    "record/output/process_file.rs",
    "runner/queue.rs",
    "server/command.rs",
    "server/run_folder.rs",
    "session/endless_work.rs",
];

/// Returns the files under `folder` whose code, outside comments and unit tests, has one of
/// `calls`.
fn files_that_call(folder: &Path, calls: &[&str]) -> Vec<String> {
    let has_call = |line: &str| {
        !line.trim_start().starts_with("//") && calls.iter().any(|call| line.contains(call))
    };
    let mut found = Vec::new();
    for file in files_in(folder) {
        let name = file.strip_prefix(folder).unwrap().display().to_string().replace('\\', "/");
        if !name.ends_with(".rs") || name.ends_with("tests.rs") {
            continue;
        }
        let text = std::fs::read_to_string(&file).unwrap();
        if text.lines().take_while(|line| *line != "mod tests {").any(has_call) {
            found.push(name);
        }
    }
    found
}

/// Also fails for a listed file that has no such call, which shows that the search finds the calls.
fn assert_only_listed_files_call(calls: &[&str], listed: &[&str]) {
    let found = files_that_call(&in_repository("src"), calls);
    let unlisted = found.iter().filter(|file| !listed.contains(&file.as_str()));
    let needless = listed.iter().filter(|file| !found.contains(&file.to_string()));
    let mut problems: Vec<_> =
        unlisted.map(|file| format!("{file} calls one of {calls:?}")).collect();
    problems.extend(needless.map(|file| format!("{file} need not be listed")));
    assert_no_problems(&problems);
}

#[test]
fn only_the_redactors_terminal_prints() {
    assert_only_listed_files_call(WAYS_TO_PRINT, FILES_THAT_PRINT);
}

#[test]
fn only_the_listed_files_write_to_the_disk() {
    assert_only_listed_files_call(WAYS_TO_WRITE, FILES_THAT_WRITE);
}
