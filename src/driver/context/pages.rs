//! Opens pages in a context. The pages that the app opens are added by `events.rs`.

use std::sync::Arc;

use crate::driver::{Attempt, BrowserContext, BrowserPage, Obstacle};

/// Opens a blank page, and waits until the page is ready to navigate.
pub(crate) async fn open_page(context: &BrowserContext) -> Attempt<BrowserPage> {
    context.check_alive()?;
    let id = Arc::clone(context.in_browser()).open_page().await?;
    context.page_with_id(&id).ok_or_else(Obstacle::context_closed)
}
