//! Loads documents into a page's main frame. Each way of navigating starts the navigation and
//! returns a [`PendingLoad`], which the step then passes to [`check_loaded`] until that succeeds.
//!
//! A step is one awaited call of a test, such as `goto`. `Obstacle::Pending` makes the step wait
//! and try again.

use std::sync::Arc;

use futures_util::future::{Either, select};

use super::document::install_missing_scripts;
use super::frames::NavigationCounts;
use super::wait_until::WaitUntil;
use crate::config::ContextSettings;
use crate::driver::{Attempt, BrowserPage, NetworkRequest, Obstacle, Scope};
use crate::error::ErrorKind;
use crate::injected::calls::read;
use crate::protocol::{NavigationStart, NetworkError, NetworkErrorKind, Page, ProtocolError};

/// A navigation that has been started, with what is needed to tell when it has finished.
#[derive(Clone, Debug)]
pub(crate) enum PendingLoad {
    /// A navigation to a URL. `document` is the browser's id for the new document.
    Requested { document: String },
    /// HTML that was written into the present document.
    Written,
    /// A reload or a move through the history. The browser gives no id for those, so the page's
    /// navigation counts are compared with the counts from `before`.
    Revisit {
        before: NavigationCounts,
        /// False for a move through the history, which may stay within one document.
        needs_document: bool,
    },
    /// Only the URL's fragment changed, so nothing has to load.
    Done,
}

/// Stops the page's loading on drop, unless the field has been set to `None`. Without this, a
/// navigation that was left hanging by a cancelled step would block every later call to the page.
struct StopOnDrop<'a>(Option<&'a dyn Page>);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        if let Some(page) = self.0 {
            page.stop_loading();
        }
    }
}

/// Stops attributing the page's requests to the last input (such as a click), and makes the next
/// check for unfinished work first let the page run its queued tasks. Returns the navigation counts
/// so far.
fn prepare_to_leave(page: &BrowserPage) -> NavigationCounts {
    let mut tracker = page.tracker();
    tracker.navigated_to = None;
    tracker.requests.document_replaced();
    tracker.settling.expect_queued_tasks();
    tracker.frames.navigation_counts()
}

/// Navigates to `url`, whose origin from then on counts as one of the app's origins, and so may be
/// sent the test's credentials.
pub(crate) async fn navigate(
    page: &BrowserPage,
    url: &str,
    referer: Option<&str>,
) -> Attempt<PendingLoad> {
    if let Ok(url) = url.parse() {
        page.context().app_origins().add(&url);
    }
    page.tracker().set_following_goto(true);
    let before = prepare_to_leave(page);
    let mut stop_if_cancelled = StopOnDrop(Some(page.in_browser()));
    let start = page.in_browser().navigate(url, referer).await;
    stop_if_cancelled.0 = None;
    let now = page.tracker().frames.navigation_counts();
    check_not_refused(before, now)?;
    let failed = |reason| Err(Obstacle::Fatal(ErrorKind::Navigation, reason));
    match start {
        Ok(NavigationStart::Document(document)) => {
            page.tracker().navigated_to = Some(document.clone());
            Ok(PendingLoad::Requested { document })
        }
        Ok(NavigationStart::SameDocument) => Ok(PendingLoad::Done),
        Ok(NavigationStart::Download) => failed(format!("{url} is a download, not a page")),
        Ok(NavigationStart::Failed(error)) => {
            Err(navigation_failure(url, &error, &page.settings().profile))
        }
        Err(ProtocolError::Refused(reason)) => failed(format!("{url}: {reason}")),
        Err(other) => Err(other.into()),
    }
}

pub(crate) async fn reload(page: &BrowserPage) -> Attempt<PendingLoad> {
    let before = prepare_to_leave(page);
    page.in_browser().reload().await?;
    Ok(PendingLoad::Revisit { before, needs_document: true })
}

pub(crate) async fn go_back(page: &BrowserPage) -> Attempt<PendingLoad> {
    move_in_history(page, -1, "earlier").await
}

pub(crate) async fn go_forward(page: &BrowserPage) -> Attempt<PendingLoad> {
    move_in_history(page, 1, "later").await
}

/// Moves by `offset` entries in the history. `direction` is the word for the error message if there
/// is no such entry.
async fn move_in_history(
    page: &BrowserPage,
    offset: isize,
    direction: &str,
) -> Attempt<PendingLoad> {
    let no_entry =
        || Obstacle::Fatal(ErrorKind::Navigation, format!("the history has no {direction} page"));
    let entry = page.in_browser().history_entry(offset).await?.ok_or_else(no_entry)?;
    // The counts are taken just before the move, or an earlier navigation could be mistaken for it.
    let before = prepare_to_leave(page);
    if !page.in_browser().go_to_history_entry(entry).await? {
        return Err(no_entry());
    }
    Ok(PendingLoad::Revisit { before, needs_document: false })
}

/// Replaces the content of the main document with `html`.
pub(crate) async fn write_document(page: &BrowserPage, html: &str) -> Attempt<PendingLoad> {
    install_missing_scripts(&Scope::Page(page.clone())).await;
    // Wait until the document has its realms.
    page.main_context()?;
    page.in_browser().set_content(html).await?;
    let mut tracker = page.tracker();
    tracker.frames.mark_main_set_by_test(false);
    tracker.requests.document_replaced();
    tracker.settling.expect_queued_tasks();
    Ok(PendingLoad::Written)
}

/// Returns whether a popup has the document that it was opened for, or has closed.
pub(crate) async fn has_first_document(page: &BrowserPage) -> bool {
    let has_arrived =
        || page.is_closed() || page.tracker().frames.navigation_counts().documents > 0;
    let is_waiting = page.in_browser().shows_placeholder();
    match select(is_waiting, std::pin::pin!(page.changes().until(has_arrived))).await {
        Either::Left((Ok(is_waiting), _)) => !is_waiting || has_arrived(),
        _ => has_arrived(),
    }
}

/// Reports `Pending` until the present document has got as far as `until`.
pub(crate) fn check_current_document_loaded(page: &BrowserPage, until: WaitUntil) -> Attempt<()> {
    until
        .is_reached_by(page.tracker().frames.main())
        .then_some(())
        .ok_or_else(|| until.not_reached())
}

/// Reports `Pending` until the document that was asked for, or a document that it redirected to,
/// has got as far as `until`. Succeeds at once for `PendingLoad::Done`. Fails if a reload or a move
/// through the history could not load its page, or was cancelled by dismissing the page's
/// `beforeunload` dialog.
pub(crate) async fn check_loaded(
    page: &BrowserPage,
    load: &PendingLoad,
    until: WaitUntil,
) -> Attempt<()> {
    let is_reached = match load {
        PendingLoad::Done => true,
        PendingLoad::Written => match (until, &*read::ready_state(&page.main_context()?).await?) {
            (WaitUntil::Commit, _) | (_, "complete") => true,
            (until, state) => until == WaitUntil::DomContentLoaded && state == "interactive",
        },
        PendingLoad::Revisit { before, needs_document } => {
            has_revisit_arrived(page, *before, *needs_document)?
                && until.is_reached_by(page.tracker().frames.main())
        }
        PendingLoad::Requested { document } => {
            let frames = &mut page.tracker().frames;
            frames.mark_main_set_by_test(true);
            frames.has_committed(document) && until.is_reached_by(frames.main())
        }
    };
    if !is_reached {
        return Err(until.not_reached());
    }
    // A document that has not loaded may still redirect, so the navigation counts as the test's
    // until `load`.
    let has_loaded = WaitUntil::Load.is_reached_by(page.tracker().frames.main());
    if has_loaded {
        page.tracker().set_following_goto(false);
    }
    Ok(())
}

/// Returns the request whose response has brought the document that the test's last navigation has
/// led to. After redirects, that is the last request.
pub(crate) fn request_of_last_navigation(page: &BrowserPage) -> Attempt<Arc<NetworkRequest>> {
    let no_response =
        |why| Obstacle::Fatal(ErrorKind::Navigation, format!("it has no response, since {why}"));
    let document = page.tracker().navigated_to.clone();
    let document = document.ok_or_else(|| no_response("it stayed within the document"))?;
    let loads_it = |request: &&Arc<NetworkRequest>| request.document_id() == Some(&document);
    let request = page.context().history().requests.kept(Some(page.id())).rfind(loads_it).cloned();
    let request = request.ok_or_else(|| no_response("no server was asked for the document"))?;
    match request.status() {
        Some(_) => Ok(request),
        None => Err(Obstacle::Pending("the browser has not reported the response".to_owned())),
    }
}

fn has_revisit_arrived(
    page: &BrowserPage,
    before: NavigationCounts,
    needs_document: bool,
) -> Attempt<bool> {
    let is_leaving = page.is_leaving();
    let frames = &page.tracker().frames;
    let now = frames.navigation_counts();
    check_not_refused(before, now)?;
    let has_new_document = now.documents > before.documents;
    if let Some(url) = frames.main().and_then(|main| main.unreachable.as_ref())
        && has_new_document
    {
        return Err(Obstacle::Fatal(ErrorKind::Navigation, format!("{url} could not be loaded")));
    }
    let has_moved_without_document = !needs_document && !is_leaving && now.all > before.all;
    Ok(has_new_document || has_moved_without_document)
}

/// Fails if a `beforeunload` dialog has been dismissed between the two counts.
fn check_not_refused(before: NavigationCounts, now: NavigationCounts) -> Attempt<()> {
    if now.refused == before.refused {
        return Ok(());
    }
    let reason = "the page asked whether to leave it, and the dialog's handler dismissed that";
    Err(Obstacle::Fatal(ErrorKind::Navigation, reason.to_owned()))
}

/// Explains why a navigation has failed. An error that a server causes while it is starting or
/// restarting is transient, so that the navigation is tried again.
fn navigation_failure(url: &str, error: &NetworkError, profile: &ContextSettings) -> Obstacle {
    use NetworkErrorKind::{Aborted, Dropped, Interrupted, Proxy, Refused};
    let NetworkError { kind, name } = error;
    let reason = match kind {
        Proxy if profile.allowed_hosts.is_some() => {
            format!("{url}, or where it leads, is not on a host that `allowed_hosts` lists")
        }
        Proxy if profile.proxy.is_some() => {
            // Firefox gives the same error for both causes.
            format!("the `proxy` cannot be reached, or refuses the password, for {url} ({name})")
        }
        Aborted => format!("{url} gave no page: it has no content, or loading was stopped"),
        Refused => format!("nothing is listening at {url} ({name})"),
        _ => format!("{url} could not be loaded ({name})"),
    };
    match kind {
        Refused | Dropped | Interrupted => Obstacle::Transient(ErrorKind::Navigation, reason),
        _ => Obstacle::Fatal(ErrorKind::Navigation, reason),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_that_a_running_server_has_given_up_is_not_tried_again() {
        let is_retried = |kind| {
            let error = NetworkError { kind, name: String::new() };
            matches!(
                navigation_failure("/", &error, &ContextSettings::default()),
                Obstacle::Transient(..)
            )
        };
        assert!(is_retried(NetworkErrorKind::Dropped));
        assert!(!is_retried(NetworkErrorKind::StreamReset));
    }
}
