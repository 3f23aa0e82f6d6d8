//! What the inspector does in the app's pages. The inspector is the window with which a person
//! records a test or picks a locator. Only a browser with a visible window has its scripts.

use super::element::frame_tree::frames_on_way_to;
use super::element::locate::context_in_frame;
use super::{Attempt, BrowserContext, BrowserPage, ContextEvent, Obstacle};
use crate::injected::calls::ScriptContext;
use crate::injected::calls::tools::inspector::{
    self, InspectorMessage, InspectorMode, OfferedAssertion,
};
use crate::record::OutlineChange;

fn all_documents(context: &BrowserContext) -> Vec<ScriptContext> {
    context.pages().iter().flat_map(|page| page.tracker().frames.isolated_contexts()).collect()
}

fn document_in(page: &BrowserPage, frame: &str) -> Attempt<ScriptContext> {
    page.tracker().frames.isolated_context(frame).ok_or_else(Obstacle::document_replaced)
}

/// Sets the mode of every present document.
pub(crate) fn set_mode(context: &BrowserContext, mode: InspectorMode) {
    for document in all_documents(context) {
        inspector::set_mode(&document, mode);
    }
}

/// If `event` announces a new document or a new page, sets its mode.
pub(crate) fn set_mode_of_new_document(event: &ContextEvent, mode: InspectorMode) {
    let documents = match event {
        ContextEvent::Page(page) => page.tracker().frames.isolated_contexts(),
        ContextEvent::Inspector { page, frame, message }
            if matches!(serde_json::from_str(message), Ok(InspectorMessage::Ready)) =>
        {
            Vec::from_iter(document_in(page, frame))
        }
        _ => return,
    };
    for document in documents {
        inspector::set_mode(&document, mode);
    }
}

pub(crate) fn clear_matches(context: &BrowserContext) {
    all_documents(context).iter().for_each(inspector::clear_matches);
}

/// Marks the matches of a locator that a person has typed as Rust code or as a selector, and
/// returns their number.
pub(crate) async fn mark_matches(page: &BrowserPage, text: &str) -> Attempt<usize> {
    let mut document = page.main_context()?;
    let mut segment = 0;
    loop {
        let matches = inspector::match_locator(&document, text, segment).await?;
        if matches.is_last || matches.count == 0 {
            return Ok(matches.count);
        }
        document = context_in_frame(page, &inspector::matched_frame(&document).await?).await?;
        segment += 1;
    }
}

/// Returns the Rust calls that lead from the page into a frame, each followed by a dot.
pub(crate) async fn calls_into_frame(page: &BrowserPage, frame: &str) -> Attempt<String> {
    let mut calls = String::new();
    for (parent, pin) in frames_on_way_to(page, frame).await? {
        calls += &inspector::frame_locator(&parent, pin).await?;
        calls.push('.');
    }
    Ok(calls)
}

/// Returns the assertions about one frame that a change of the page suggests, best first.
pub(crate) async fn suggest_assertions(
    page: &BrowserPage,
    frame: &str,
    change: &OutlineChange,
    may_assert_absence: bool,
) -> Attempt<Vec<OfferedAssertion>> {
    Ok(inspector::suggest_assertions(&document_in(page, frame)?, change, may_assert_absence)
        .await?)
}

/// Leaves the context's dialogs for a person to answer, until the returned function is called. A
/// handler that the test has given to a page still answers that page's dialogs.
pub(crate) fn leave_dialogs_open(context: &BrowserContext) -> impl FnOnce(&BrowserContext) + use<> {
    let earlier = context.rules().replace_dialog_handler(Some(std::sync::Arc::new(drop)));
    move |context| {
        let own = context.rules().replace_dialog_handler(earlier);
        drop(own);
    }
}
