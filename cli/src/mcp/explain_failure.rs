//! The `explain_failure` tool, which says in under 4 KB why a test of the last run has failed.
//!
//! A test's *record* lists its steps. Its *trace* has the details that may quote a page.

use mendwright::__private::format::{NetworkEntry, StepEnd, Trace};

use super::answer::{Answer, ToolResult, lines_that_fit, shortened};
use super::arguments::ExplainFailure;
use crate::outputs::OutputFolders;
use crate::records::{RecordedTry, Records, RunSelection, Status};
use crate::report::TraceReader;
use crate::terminal::safe_lines;
use crate::workspace::Workspace;

/// The tags around the text and the notes after it take the rest of 4 KB.
const MOST_BYTES: usize = 3600;
const MOST_BYTES_OF_MESSAGE: usize = 1600;
const MOST_BYTES_OF_LIST: usize = 400;
const LONGEST_LINE: usize = 160;

pub fn run(options: &ExplainFailure, workspace: &Workspace) -> ToolResult {
    let records = Records::read(&OutputFolders::of(workspace).runs(&RunSelection::Latest)?)?;
    let part = options.test.as_deref().unwrap_or_default();
    let has_failed = |status| matches!(status, Status::Failed | Status::Flaky);
    let mut failed = Vec::from_iter(records.tests.iter().filter(|it| has_failed(it.status())));
    let failure_count = failed.len();
    failed.retain(|test| test.title().contains(part));
    let test = failed.iter().find(|test| test.title().ends_with(part)).or(failed.first());
    let failed_try = test.and_then(|test| test.tries.iter().rfind(|it| it.failure().is_some()));
    let (Some(test), Some(failed_try)) = (test, failed_try) else {
        let which = if part.is_empty() { "" } else { " of that name" };
        let tally = records.tally();
        return Err(Answer::error(format!("No test{which} failed in the last run ({tally}).")));
    };

    let trace = TraceReader::new(None)?.load_trace_quietly(&failed_try.path);
    let message = format!("{}\n{}", test.title(), failed_try.failure().unwrap_or_default());
    let mut lines = vec![shortened(&without_padding(&message), MOST_BYTES_OF_MESSAGE)];
    let mut answer = Answer::default();
    match &trace {
        Some(trace) => add_details(&mut lines, failed_try, trace),
        None => answer.notes.push("It has no trace, or an encrypted one.".to_owned()),
    }
    answer.page_text = vec![shortened(&safe_lines(&lines.join("\n")), MOST_BYTES)];
    if failure_count > 1 {
        answer.notes.push(format!("{failure_count} tests have failed. Name another with `test`."));
    }
    Ok(answer)
}

/// Removes from a failure's message its alignment, and the row that names a screenshot's file.
pub fn without_padding(message: &str) -> String {
    let lines = message.lines().filter(|line| !line.starts_with("  screenshot  "));
    let unpadded = |line: &str| match line.strip_prefix("  ").and_then(|it| it.split_once("  ")) {
        Some(("", rest)) => format!("  {}", rest.trim_start()),
        Some((label, rest)) => format!("{label}: {}", rest.trim_start()),
        None => line.to_owned(),
    };
    Vec::from_iter(lines.map(unpadded)).join("\n")
}

fn add_details(lines: &mut Vec<String>, failed_try: &RecordedTry, trace: &Trace) {
    let has_failed = |end: &Option<_>| matches!(end, Some(StepEnd { error: Some(_), .. }));
    let failed_step = failed_try.steps.iter().rfind(|recorded| has_failed(&recorded.end));
    let step_trace = failed_step.and_then(|recorded| trace.steps.get(&recorded.step.number));
    let remembered = step_trace.and_then(|step| step.remembered.clone());
    add_list(lines, "Passing runs used", remembered.into_iter(), MOST_BYTES_OF_LIST);
    let candidates = step_trace.iter().flat_map(|step| &step.candidates);
    let near_misses = candidates.map(|it| format!("{}: {}", it.element, it.reason));
    add_list(lines, "Near misses", near_misses, MOST_BYTES_OF_LIST);

    let is_for_data = |it: &&NetworkEntry| matches!(&*it.kind, "document" | "fetch" | "xhr");
    let requests = trace.network.iter().rev().filter(is_for_data).map(|request| {
        let outcome = request.status.map(|status| status.to_string()).or(request.error.clone());
        let url = mendwright::Url::parse(&request.url);
        let path = url.as_ref().map_or(&*request.url, |url| url.path());
        format!("{} {path} → {}", request.method, outcome.as_deref().unwrap_or("no answer"))
    });
    add_list(lines, "Requests, latest first", requests, MOST_BYTES_OF_LIST);
    let used: usize = lines.iter().map(|line| line.len() + 1).sum();
    let outline = trace.last_outline.iter().cloned();
    add_list(lines, "The page then", outline, MOST_BYTES.saturating_sub(used + 60));
}

/// Adds a heading with as many of its entries as fit, and says how many more there are.
fn add_list(
    lines: &mut Vec<String>,
    heading: &str,
    entries: impl Iterator<Item = String>,
    most_bytes: usize,
) {
    let all = Vec::from_iter(entries.map(|entry| format!(" {}", shortened(&entry, LONGEST_LINE))));
    if all.is_empty() {
        return;
    }
    let shown = lines_that_fit(all.iter().cloned(), most_bytes);
    let cut = all.len() - shown.len();
    lines.push(format!("{heading}:"));
    lines.extend(shown);
    lines.extend((cut > 0).then(|| format!(" …[cut {cut} more]")));
}
