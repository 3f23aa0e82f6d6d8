//! Checks whether the document that a step (one awaited call of a test) looks at can be trusted.
//!
//! A check of absence, such as `to_be_hidden`, would pass on a blank page or an error page, and any
//! check could pass on a document that is about to be replaced. The functions here prevent such
//! false passes.
//!
//! `Obstacle::Pending` makes the test's step wait and try again. A target is a step's locator
//! together with the step's options. A scope is one page or one whole browser context. An error
//! page is the browser's own, or a document that came with a status of 500 or more, or an
//! *unconfirmed* one. That is a document with a status from 400 to 499 which the test has not
//! accepted as the right page, by reading the status, or by an action or a positive assertion that
//! worked there.

use crate::driver::element::locate;
use crate::driver::{Attempt, BrowserPage, Obstacle, Scope, Target};
use crate::injected::calls::{ScriptContext, read};

/// Installs Mendwright's scripts in each page of the scope that still shows its blank first
/// document without them.
pub(crate) async fn install_missing_scripts(scope: &Scope) {
    for page in scope.pages() {
        let lacked_scripts = page.tracker().take_lacks_scripts();
        if lacked_scripts {
            // An error means that the page has gone, which the step's next call finds out.
            let _ = page.in_browser().install_own_scripts().await;
        }
    }
}

/// Applies `require_loaded` to the main frame's document.
pub(crate) async fn require_loaded_document(page: &BrowserPage) -> Attempt<()> {
    require_loaded(page, &page.main_context()?).await
}

/// Applies `require_loaded` to the document in which the target is looked up.
pub(crate) async fn require_loaded_document_of(page: &BrowserPage, target: &Target) -> Attempt<()> {
    require_loaded(page, &locate::resolve(page, target).await?.element.context).await
}

/// Reports `Pending` if the document is a blank page or an error page, where a missing element
/// proves nothing about the app. A blank page is allowed if the test has chosen it with `goto` or
/// `set_content`. Also reports `Pending` while the document is still loading, or if only a part of
/// it has come.
pub(in crate::driver) async fn require_loaded(
    page: &BrowserPage,
    document: &ScriptContext,
) -> Attempt<()> {
    let frame = &document.frame;
    let (status, is_unconfirmed, is_set_by_test) = {
        let frames = &page.tracker().frames;
        let is_set_by_test = frames.get(frame).is_some_and(|frame| frame.is_set_by_test);
        (
            frames.status_of(frame),
            frames.unconfirmed_error_document(frame).is_some(),
            is_set_by_test,
        )
    };
    let is_truncated = page.tracker().frames.is_truncated(frame);
    let problem = match status {
        _ if is_truncated => Some("the connection broke while the document was loading".to_owned()),
        Some(status @ 500..) => Some(format!("the server answered with status {status}")),
        Some(status) if is_unconfirmed => Some(format!(
            "the server answered with status {status}, and no action or positive assertion \
             has shown that this is the right page"
        )),
        _ => read::why_not_loaded(document, is_set_by_test).await?,
    };
    match problem {
        Some(problem) => Err(Obstacle::Pending(format!("{problem}, so an absence proves nothing"))),
        None => Ok(()),
    }
}

/// Returns the ids of the frames from the main frame down to the target's frame. Returns only the
/// main frame if the others cannot be found.
async fn frames_around(page: &BrowserPage, target: &Target) -> Vec<String> {
    let Ok(resolved) = locate::resolve(page, target).await else {
        return vec![page.id().to_owned()];
    };
    let mut frames = Vec::new();
    for segment in &resolved.frames {
        frames.push(segment.context.frame.clone());
    }
    frames.push(resolved.element.context.frame.clone());
    frames
}

/// Returns the ids of the documents, from the main document down to the target's own, that came
/// with a status such as 404, and that the test has not accepted with [`Scope::accept_document`].
/// Returns an empty list if the scope is a whole browser context.
pub(crate) async fn unconfirmed_error_documents(scope: &Scope, target: &Target) -> Vec<String> {
    let Some(page) = scope.as_page() else { return Vec::new() };
    if !page.tracker().frames.has_unconfirmed_error_document() {
        return Vec::new();
    }
    let around_target = frames_around(page, target).await;
    let frames = &page.tracker().frames;
    around_target.iter().filter_map(|frame| frames.unconfirmed_error_document(frame)).collect()
}

/// Reports `Pending` while any navigation is replacing the main document, or while a navigation
/// that the test's last click, key press or the like has started is replacing the target's frame or
/// a frame that contains it. Always succeeds for a context.
pub(crate) async fn require_not_navigating_away(scope: &Scope, target: &Target) -> Attempt<()> {
    let Some(page) = scope.as_page() else { return Ok(()) };
    let leaving_frames_and_urls: Vec<(String, String)> = {
        let tracker = page.tracker();
        let is_last_input = |input| input != 0 && input == tracker.inputs.last_begun();
        let navigations = tracker.frames.navigations();
        navigations
            .filter(|(frame, navigation)| *frame == page.id() || is_last_input(navigation.input))
            .map(|(frame, navigation)| (frame.to_owned(), navigation.url.clone()))
            .collect()
    };
    if leaving_frames_and_urls.is_empty() {
        return Ok(());
    }
    // A main frame that is being left answers no call, so its child frames cannot be looked up.
    let around_target = match page.is_leaving() {
        true => vec![page.id().to_owned()],
        false => frames_around(page, target).await,
    };
    match leaving_frames_and_urls.iter().find(|(frame, _)| around_target.contains(frame)) {
        Some((_, url)) => Err(Obstacle::Pending(format!("the page is being left for {url}"))),
        None => Ok(()),
    }
}
