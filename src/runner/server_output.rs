//! Adds what the web servers have printed during a test to its failure and its trace.

use super::verdict::Verdict;
use crate::record::Record;
use crate::server::{ServerLog, quote_lines};

/// Of each server's lines, a failure shows this many. The trace has more.
const LINES_SHOWN: usize = 20;
/// A failure shows this many lines of a server's panic, even if they are not among its last lines.
const PANIC_LINES_SHOWN: usize = 3;

pub(super) fn add_to(verdict: Verdict, record: &Record, logs: &[ServerLog]) -> Verdict {
    let has_failed = verdict.failure().is_some();
    if !has_failed && !record.writer.keeps_trace(false) {
        return verdict;
    }
    let mut shown = String::new();
    for log in logs {
        let lines = log.lines();
        if !lines.is_empty() {
            let heading = format!("the web server `{}` printed during this test:", log.command());
            shown += &record
                .redactor
                .for_terminal(&format!("\n\n{heading}{}", quote_lines(&excerpt(&lines))));
            record.writer.edit_trace(|trace| trace.server_output.extend(lines));
        }
    }
    match verdict {
        Verdict::Failed { report, is_final } => {
            Verdict::Failed { report: report + &shown, is_final }
        }
        Verdict::Panicked(panic, text) => {
            crate::redact::terminal::print_to_test_output(&record.redactor, shown.trim_start());
            Verdict::Panicked(panic, text + &shown)
        }
        Verdict::Passed => Verdict::Passed,
    }
}

/// The last lines, after the first panic among the earlier ones.
fn excerpt(lines: &[String]) -> Vec<String> {
    let (earlier, last) = lines.split_at(lines.len().saturating_sub(LINES_SHOWN));
    let from_panic = earlier.iter().skip_while(|line| !line.contains("panicked at"));
    let panic: Vec<_> = from_panic.take(PANIC_LINES_SHOWN).cloned().collect();
    let left_out = earlier.len() - panic.len();
    let gap = (left_out > 0).then(|| format!("({left_out} more lines are in the report)"));
    panic.into_iter().chain(gap).chain(last.iter().cloned()).collect()
}
