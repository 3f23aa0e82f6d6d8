//! Opens pages in a context. The event for a new page adds it to the context: see
//! `events/frames.rs`.

use std::sync::atomic::Ordering::SeqCst;

use serde_json::json;

use crate::protocol::bidi::state::BidiContext;
use crate::protocol::interface::ProtocolError;
use crate::protocol::interface::json::text_at;

/// Opens a blank page, and returns its id. The test never sees a page that `is_hidden`.
pub(super) async fn open_page(
    context: &BidiContext,
    is_hidden: bool,
) -> Result<String, ProtocolError> {
    let _turn = context.page_creation_lock.lock().await;
    context.registry.closing.wait().await;
    context.opens_hidden_page.store(is_hidden, SeqCst);
    // A tab opens faster than a window, but hides the other tabs of its window. So only the first
    // page that a test sees is a tab.
    let is_tab = is_hidden || context.registry.pages().is_empty();
    let params = json!({
        "type": if is_tab { "tab" } else { "window" },
        "background": is_hidden,
        "referenceContext": context.registry.first_tab,
        "userContext": context.id,
    });
    Ok(text_at(&context.call("browsingContext.create", params).await?, "/context"))
}
