//! Highlights the element that a test is about to use, for a person who is watching the browser's
//! window. The highlight neither changes the page's DOM nor gets in the way of the mouse.

use std::sync::Arc;

use crate::driver::element::locate::resolve;
use crate::driver::{Attempt, BrowserPage, Target};
use crate::injected::calls::read;
use crate::protocol::Realm;

/// A highlight that stays on the screen until this value is dropped.
pub(crate) struct Highlight(Arc<dyn Realm>);

impl Drop for Highlight {
    fn drop(&mut self) {
        self.0.hide_highlight();
    }
}

pub(crate) async fn highlight(page: &BrowserPage, target: &Target) -> Attempt<Highlight> {
    show_highlight(page, target).await.map(Highlight)
}

/// Highlights the element until `hide_highlights` is called. Returns the element's realm.
pub(crate) async fn show_highlight(page: &BrowserPage, target: &Target) -> Attempt<Arc<dyn Realm>> {
    let element = read::element(&resolve(page, target).await?.element).await?;
    element.realm.highlight(&element.id).await?;
    Ok(Arc::clone(&element.realm))
}

pub(crate) fn hide_highlights(page: &BrowserPage) {
    for document in page.responsive_contexts() {
        document.realm.hide_highlight();
    }
}
