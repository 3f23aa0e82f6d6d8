//! Adds what the web servers have printed during a test to the test's failure report, and to its
//! trace: the file of details that the HTML report shows.

use super::types::TestVerdict;
use crate::redact::{Redacted, terminal};
use crate::server::quote_lines;
use crate::session::TestState;

/// A failure shows this many of each server's last lines. The trace has more.
const LINES_SHOWN: usize = 20;
/// A failure shows this many lines of a server's panic, even if they are not among its last lines.
const PANIC_LINES_SHOWN: usize = 3;

/// Adds the servers' output to the trace, and returns `verdict` with an excerpt of that output at
/// the end of its report. A test that has passed has no report, so its verdict is unchanged. For
/// such a test, the output is added to the trace only if the trace is to be kept.
pub(crate) fn add_server_output(verdict: TestVerdict, test: &TestState) -> TestVerdict {
    let record = &test.record;
    let has_failed = verdict.failure().is_some();
    if !has_failed && !record.writer.keeps_trace(has_failed) {
        return verdict;
    }
    let mut excerpts = Vec::new();
    for log in test.servers.logs() {
        let (lines, steps): (Vec<_>, Vec<_>) = log.lines_with_steps().into_iter().unzip();
        if !lines.is_empty() {
            let heading = format!("the web server `{}` printed during this test:", log.command());
            let quoted = quote_lines(&excerpt(&lines));
            excerpts.push(record.redactor.for_terminal(&format!("\n\n{heading}{quoted}")));
            record.writer.edit_trace(|trace| {
                trace.server_output.extend(lines);
                trace.server_output_steps.extend(steps);
            });
        }
    }
    let output: Redacted = excerpts.into_iter().collect();
    match verdict {
        TestVerdict::Passed | TestVerdict::Skipped { .. } => verdict,
        TestVerdict::Failed { report, is_final } => {
            TestVerdict::Failed { report: Redacted::from_iter([report, output]), is_final }
        }
        TestVerdict::Panicked { payload, report } => {
            // A test that has panicked ends by resuming its panic, and Rust's test harness never
            // gets `report` to print. So the servers' output is printed here.
            terminal::print_to_test_output(&record.redactor, output.trim_start());
            TestVerdict::Panicked { payload, report: Redacted::from_iter([report, output]) }
        }
    }
}

/// Returns a server's last lines. If the server has panicked before those, the start of its first
/// panic is put in front of them.
fn excerpt(lines: &[String]) -> Vec<String> {
    let (earlier, last) = lines.split_at(lines.len().saturating_sub(LINES_SHOWN));
    // The server is another program, so its panic can only be recognised in its output, by the
    // words "panicked at" of Rust's panic message.
    let from_first_panic = earlier.iter().skip_while(|line| !line.contains("panicked at"));
    let mut shown: Vec<_> = from_first_panic.take(PANIC_LINES_SHOWN).cloned().collect();
    let left_out = earlier.len() - shown.len();
    if left_out > 0 {
        shown.push(format!("({left_out} more lines are in the report)"));
    }
    shown.extend_from_slice(last);
    shown
}
