//! Gathers the evidence that a failed or healed test leaves: screenshots and the trace. Secrets are
//! blacked out in the screenshots.
//!
//! The *trace* holds the screenshots and other details that the report shows for a test. To *heal*
//! is to go on with the element that a broken locator was meant to find.

use std::path::PathBuf;
use std::time::Duration;

use tokio::time::timeout;

use super::test_state::TestState;
use crate::driver::{self, BrowserPage};
use crate::protocol::NetworkErrorKind;

/// How long to wait for a screenshot. A page that has hung never draws one, and the report of the
/// test's failure should not be held up for long.
const SCREENSHOT_TIMEOUT: Duration = Duration::from_secs(3);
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
