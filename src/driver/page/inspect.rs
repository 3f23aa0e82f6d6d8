//! Small operations on a page as a whole, most of which read something from the page.

use serde_json::Value;

use crate::driver::{Attempt, BrowserPage, InputEffects, Obstacle, RequestSummary, Scope};
use crate::injected::calls::read;
use crate::protocol::{PdfLayout, ProtocolError, Reported};

/// What the browser has reported of a page's requests and console.
#[derive(Default)]
pub(crate) struct PageDiagnostics {
    /// The requests that have had no response yet.
    pub pending: Vec<RequestSummary>,
    /// The latest requests that failed or got an error status.
    pub failed: Vec<RequestSummary>,
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

/// Returns the diagnostics of the page that `scope` stands for. If `scope` is a whole browser
/// context, all the lists are empty.
pub(crate) fn diagnostics(scope: &Scope) -> PageDiagnostics {
    let Some(page) = scope.as_page() else { return PageDiagnostics::default() };
    let (pending, failed) = {
        let requests = &page.tracker().requests;
        (requests.unanswered(), requests.failed())
    };
    let console = page.console();
    PageDiagnostics { pending, failed, errors: console.errors(), warnings: console.warnings() }
}

/// Returns each console error of the page once, followed by those of the context's shared workers
/// and service workers. Fails if the browser hides the errors of such a worker.
pub(crate) fn distinct_errors(page: &BrowserPage) -> Attempt<Vec<String>> {
    page.context().in_browser().check_reports(Reported::Console)?;
    let mut errors = page.console().distinct_errors();
    if let Some(workers) = page.context().workers() {
        errors.extend(workers.console().distinct_errors());
    }
    Ok(errors)
}

/// Returns what the page's scripts have sent because of the last input, such as a click.
pub(crate) fn last_input_effects(page: &BrowserPage) -> InputEffects {
    page.tracker().inputs.effects()
}

/// Returns whether the test has sent input, such as a click or a key press, to the document that
/// the page now shows.
pub(crate) fn has_had_input(page: &BrowserPage) -> bool {
    page.tracker().requests.input_in_document() != 0
}

/// Returns the point of the viewport to which the mouse or a finger has last gone, if either has
/// gone anywhere since the previous call.
pub(crate) fn take_last_point(page: &BrowserPage) -> Option<[f64; 2]> {
    page.devices().last_point.take().map(|point| [point.x, point.y])
}

/// Returns the HTML of the main frame.
pub(crate) async fn content(page: &BrowserPage) -> Attempt<String> {
    Ok(read::content(&page.main_context()?).await?)
}

/// Asks the page for its URL.
pub(crate) async fn url(page: &BrowserPage) -> Attempt<String> {
    Ok(read::url(&page.main_context()?).await?)
}

pub(crate) async fn title(page: &BrowserPage) -> Attempt<String> {
    Ok(read::title(&page.main_context()?).await?)
}

/// Returns the fields of `Page::state` that are read from the main document, as JSON.
pub(crate) async fn document_state(page: &BrowserPage, includes_html: bool) -> Attempt<Value> {
    Ok(read::document_state(&page.main_context()?, includes_html).await?)
}

pub(crate) async fn pdf(page: &BrowserPage, layout: &PdfLayout) -> Attempt<Vec<u8>> {
    page.in_browser().pdf(layout).await.map_err(|error| match error {
        ProtocolError::Refused(reason) => Obstacle::mistake(reason),
        other => other.into(),
    })
}

pub(crate) async fn bring_to_front(page: &BrowserPage) -> Attempt<()> {
    Ok(page.in_browser().bring_to_front().await?)
}

/// Sends a DevTools protocol command that the test has written itself. The command may queue tasks
/// in the page, so the next check of whether the page is idle is told to let those tasks run first.
pub(crate) async fn raw_command(page: &BrowserPage, method: &str, params: Value) -> Attempt<Value> {
    page.tracker().settling.expect_queued_tasks();
    page.in_browser().send_cdp_command(method, params).await.map_err(|error| match error {
        ProtocolError::Refused(reason)
        | ProtocolError::RealmNotFound(reason)
        | ProtocolError::DocumentGone(reason) => Obstacle::mistake(format!("{method}: {reason}")),
        other => Obstacle::Fatal(other.kind(), other.to_string()),
    })
}
