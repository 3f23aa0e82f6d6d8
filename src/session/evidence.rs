//! Gathers the evidence that a failed or healed test leaves: screenshots, copies of the DOM and the
//! trace. Secrets are blacked out in the screenshots.
//!
//! The *trace* holds the screenshots and other details that the report shows for a test. To *heal*
//! is to go on with the element that a broken locator was meant to find.

use std::path::PathBuf;
use std::time::Duration;

use tokio::time::timeout;

use super::test_state::TestState;
use crate::driver::{self, Attempt, BrowserPage, OutlineLine, SnapshotMarks};
use crate::protocol::NetworkErrorKind;
use crate::record::{DomSnapshot, OutlineEntry, SnapshotMoment};

/// How long to wait for a screenshot. A page that has hung never draws one, and the report of the
/// test's failure should not be held up for long.
const SCREENSHOT_TIMEOUT: Duration = Duration::from_secs(3);
const SNAPSHOT_TIMEOUT: Duration = Duration::from_secs(20);
/// A larger page, which has more than about 15,000 nodes, takes seconds to outline.
const MOST_CHUNKS_WITH_OUTLINE: usize = 60;
/// A trace has this many lines of the outline of the test's last page.
const MOST_OUTLINE_LINES: usize = 300;
const COOKIE_READ_TIMEOUT: Duration = Duration::from_secs(1);

/// Adds the cookies and tokens that the test's browser contexts use to the test's secrets, so that
/// they are masked. Call this before anything from a page is shown or stored.
pub(crate) async fn learn_credentials(test: &TestState) {
    for context in test.contexts() {
        let in_cookies = driver::context::credentials_in_cookies(&context.driver);
        let in_cookies = timeout(COOKIE_READ_TIMEOUT, in_cookies).await.unwrap_or_default();
        let in_requests = context.driver.sent_credentials().take();
        test.record.add_tokens(in_cookies.into_iter().chain(in_requests));
    }
}

/// Returns a PNG of the page's viewport, or `None` if taking it fails or takes too long.
pub(crate) async fn take_screenshot(test: &TestState, page: &BrowserPage) -> Option<Vec<u8>> {
    learn_credentials(test).await;
    let screenshot = async {
        if !test.record.redactor.has_secrets() {
            return driver::screenshot::viewport(page).await;
        }
        let masks = test.screenshots.masks();
        Ok(driver::screenshot::masked_viewport(page, &masks, &test.record).await?.png)
    };
    timeout(SCREENSHOT_TIMEOUT, screenshot).await.ok()?.ok()
}

/// Saves a screenshot of the page that was used last, and adds it to the trace. `step` is the
/// number of the step (the awaited call, such as a click) that has failed, and `element_box` marks
/// that step's element in the report.
///
/// Returns the file's path, or why there is no screenshot.
pub(crate) async fn save_failure_screenshot(
    test: &TestState,
    step: Option<u32>,
    element_box: Option<[f64; 4]>,
) -> Result<PathBuf, String> {
    test.record.steps.note_failure_screenshot();
    let page = test.screenshots.last_used_page().ok_or("no page has been used")?;
    let png = take_screenshot(test, &page).await.ok_or("the page drew none")?;
    test.record.writer.add_picture(step, "screen", &png, element_box);
    test.record.writer.save_screenshot(&test.screenshots.next_failure_file_name(), &png)
}

/// With `trace = "always"`, adds a screenshot of the end of a passing test to its trace.
pub(crate) async fn add_final_screenshot_to_trace(test: &TestState) {
    if test.record.writer.always_traces()
        && let Some(page) = test.screenshots.last_used_page()
        && let Some(png) = take_screenshot(test, &page).await
    {
        test.record.writer.add_picture(None, "screen", &png, None);
    }
}

/// Adds a DOM snapshot of the page to the trace: a copy from which the report draws the page again.
pub(crate) async fn add_snapshot(
    test: &TestState,
    page: &BrowserPage,
    moment: SnapshotMoment,
    marks: SnapshotMarks<'_>,
) {
    let writer = &test.record.writer;
    let taking = async {
        let snapshot = take_snapshot(test, page, marks).await?;
        Ok((snapshot, driver::snapshot::new_resources(page).await))
    };
    let outcome: Result<Attempt<_>, _> = timeout(SNAPSHOT_TIMEOUT, taking).await;
    let problem = match outcome {
        Ok(Ok((snapshot, resources))) => {
            if matches!(moment, SnapshotMoment::After(_) | SnapshotMoment::EndOfTest) {
                let entries = snapshot.outline.iter().flatten().filter(|_| !test.has_masks());
                let lines = entries.take(MOST_OUTLINE_LINES).map(ToString::to_string).collect();
                writer.edit_trace(|trace| trace.last_outline = lines);
            }
            return writer.add_snapshot(snapshot, resources, moment);
        }
        Ok(Err(obstacle)) => obstacle.into_error().to_string(),
        Err(_) => format!("copying the page took longer than {SNAPSHOT_TIMEOUT:?}"),
    };
    if let SnapshotMoment::After(step) = moment {
        writer.edit_step_trace(step, |step| step.snapshot_problem = Some(problem));
    }
}

async fn take_snapshot(
    test: &TestState,
    page: &BrowserPage,
    marks: SnapshotMarks<'_>,
) -> Attempt<DomSnapshot> {
    let document = driver::snapshot::take(page, marks).await?;
    let documents = document.with_frames();
    let screenshot = match documents.iter().any(|document| document.needs_screenshot) {
        true => take_screenshot(test, page).await,
        false => None,
    };
    let chunk_count: usize = documents.iter().map(|document| document.chunks.len()).sum();
    let outline =
        if chunk_count <= MOST_CHUNKS_WITH_OUTLINE { read_outline(page).await } else { None };
    let (page, has_scroll_bars) = (page.id().to_owned(), test.settings.headful);
    Ok(DomSnapshot { page, document, outline, screenshot, has_scroll_bars })
}

/// Returns the roles, names and texts of the page, without what has been typed into its fields.
pub(crate) async fn read_outline(page: &BrowserPage) -> Option<Vec<OutlineEntry>> {
    let lines = timeout(SCREENSHOT_TIMEOUT, driver::element::outline(page, None, &[])).await;
    let entry_of = |OutlineLine { role, name, marks, text, .. }| {
        let is_field = matches!(&*role, "textbox" | "searchbox" | "combobox" | "spinbutton");
        let text = text.filter(|_| !is_field).unwrap_or_default();
        OutlineEntry { role, name, states: marks, text }
    };
    Some(lines.ok()?.ok()?.into_iter().map(entry_of).collect())
}

/// Adds the DOM snapshots of the end of the test: one for each page whose last action lacks one of
/// its result, and with `shows_end` one of the page that was used last.
pub(crate) async fn add_final_snapshots(test: &TestState, shows_end: bool) {
    let writer = &test.record.writer;
    let last_used = test.screenshots.last_used_page();
    for page in test.contexts().iter().flat_map(|context| context.driver.pages()) {
        let is_last_used = last_used.as_ref().is_some_and(|it| it.id() == page.id());
        let moment = if is_last_used && shows_end && writer.may_trace() {
            SnapshotMoment::EndOfTest
        } else if writer.lacks_snapshot_after_action(page.id()) {
            SnapshotMoment::BetweenSteps
        } else {
            continue;
        };
        add_snapshot(test, &page, moment, SnapshotMarks::default()).await;
    }
}

/// Writes the trace as it is so far, if one is being collected.
pub(crate) fn save_trace(test: &TestState) {
    if test.record.writer.may_trace() {
        test.update_trace_activity();
        test.record.writer.save_trace();
    }
}

/// Whether a server has closed a connection without answering its request in full, as happens when
/// the server's handler panics.
pub(crate) fn has_dropped_request(test: &TestState) -> bool {
    let contexts = test.contexts();
    let mut requests = contexts.iter().flat_map(|context| context.driver.requests());
    let is_dropped =
        |kind| matches!(kind, NetworkErrorKind::Dropped | NetworkErrorKind::StreamReset);
    requests.any(|request| request.error().is_some_and(|error| is_dropped(error.kind)))
}
