//! Highlights the element that a test is about to use, for a person who is watching the browser's
//! window, and marks an element for `Locator::highlight`. Neither changes the page's DOM, or gets
//! in the way of the mouse.

use std::sync::Arc;

use serde_json::Value;

use crate::driver::element::locate::resolve;
use crate::driver::{Attempt, BrowserPage, Target};
use crate::injected::calls::read;
use crate::protocol::{MARK_ELEMENT, REMOVE_MARK, Realm};
use crate::sync::join_all;

/// A highlight that stays on the screen until this value is dropped.
pub(crate) struct Highlight(Arc<dyn Realm>);

impl Drop for Highlight {
    fn drop(&mut self) {
        self.0.hide_highlight();
    }
}

pub(crate) async fn highlight(page: &BrowserPage, target: &Target) -> Attempt<Highlight> {
    let element = read::element(&resolve(page, target).await?.element).await?;
    element.realm.highlight(&element.id).await?;
    Ok(Highlight(Arc::clone(&element.realm)))
}

/// Marks the element until another is marked or `remove_marks` is called. The mark is drawn by the
/// page, since screenshots do not show Chromium's own highlight.
pub(crate) async fn mark(page: &BrowserPage, target: &Target) -> Attempt<()> {
    let element = read::element(&resolve(page, target).await?.element).await?;
    remove_marks(page).await;
    element.realm.call(MARK_ELEMENT, Value::Null, Some(&element.id)).await?;
    Ok(())
}

pub(crate) async fn remove_marks(page: &BrowserPage) {
    let documents = page.responsive_contexts();
    join_all(documents.iter().map(|it| it.realm.call(REMOVE_MARK, Value::Null, None))).await;
}
