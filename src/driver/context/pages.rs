//! Opens pages in a context, and cancels their downloads. The pages that the app opens are added
//! by `events.rs`.

use std::sync::Arc;

use super::downloads::BrowserDownload;
use super::session_storage;
use crate::driver::{Attempt, BrowserContext, BrowserPage, Obstacle, video};

/// Opens a blank page, and waits until the page is ready to navigate.
pub(crate) async fn open_page(context: &BrowserContext) -> Attempt<BrowserPage> {
    context.check_alive()?;
    let id = Arc::clone(context.in_browser()).open_page().await?;
    let page = context.page_with_id(&id).ok_or_else(Obstacle::context_closed)?;
    let saved = std::mem::take(&mut context.overrides().session_storage);
    session_storage::restore_in_later_documents(&page, &saved).await?;
    video::require_started(&page).await?;
    Ok(page)
}

/// Cancels a download unless it has ended. Fails with `Pending` until it has.
pub(crate) async fn cancel_download(
    context: &BrowserContext,
    download: &BrowserDownload,
) -> Attempt<()> {
    if !download.has_ended() {
        context.in_browser().cancel_download(&download.id).await?;
    }
    download.has_succeeded().map(drop)
}
