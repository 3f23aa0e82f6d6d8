//! Reads and restores the session storage of a context's pages.
//!
//! Session storage belongs to one tab, and can only be written from a document of its origin in
//! that tab. So a page is given a script that writes the saved items before the app's scripts run.
//! The script is removed once it has run, so that it does not undo the app's later changes.

use serde_json::json;
use url::Url;

use crate::driver::rules::OriginStorage;
use crate::driver::{Attempt, BrowserContext, BrowserPage, Obstacle};
use crate::protocol::{FrameEvent, call_with_argument};

const READ: &str = "() => JSON.stringify(Array.from({ length: sessionStorage.length }, \
    (_, at) => [sessionStorage.key(at), sessionStorage.getItem(sessionStorage.key(at))] \
    .map(text => text.toWellFormed())))";

const WRITE: &str = "([origin, items]) => { if (window !== top || self.origin !== origin) return; \
    sessionStorage.clear(); for (const [name, value] of items) sessionStorage.setItem(name, value); }";

/// Whether the tab has come from another document of this origin, which has then been given the
/// items. A document that redirects at once is gone before its script can be removed.
const FOLLOWS_SAME_ORIGIN: &str =
    "self.navigation?.activation?.from?.url?.startsWith(`${self.origin}/`)";

/// Returns the origin of the document that the page shows, if that has come from a server.
fn origin_of(page: &BrowserPage) -> Option<String> {
    let url = Url::parse(&page.last_url()).ok().filter(|url| url.scheme().starts_with("http"))?;
    Some(url.origin().ascii_serialization())
}

/// Returns the session storage of the documents that the open pages show. If several pages of one
/// origin have stored something, the newest page counts.
pub(crate) async fn read(context: &BrowserContext) -> Attempt<Vec<OriginStorage>> {
    let mut stored: Vec<OriginStorage> = Vec::new();
    for page in context.pages().iter().rev().filter(|page| page.check_alive().is_ok()) {
        let is_new = |origin: &String| stored.iter().all(|(known, _)| known != origin);
        let Some(origin) = origin_of(page).filter(is_new) else { continue };
        // A sandboxed document has no storage, and throws when it is asked for some.
        let script = format!("self.origin === 'null' ? '[]' : ({READ})()");
        let json = page.main_context()?.realm.evaluate(&script).await?.into_value();
        let mut items: Vec<_> = serde_json::from_str(json.as_str().unwrap_or_default())
            .map_err(|error| Obstacle::own_script_failed(&error.to_string()))?;
        crate::sorting::sort(&mut items);
        if !items.is_empty() {
            stored.push((origin, items));
        }
    }
    Ok(stored)
}

/// Replaces the session storage of the documents that the open pages show, and gives `saved` to
/// their later documents. If no page is open, the next one gets it. Further pages start with none,
/// as a person's new tab does.
pub(crate) async fn restore(context: &BrowserContext, saved: &[OriginStorage]) -> Attempt<()> {
    let mut pages = context.pages();
    pages.retain(|page| page.check_alive().is_ok());
    context.overrides().session_storage =
        if pages.is_empty() { saved.to_vec() } else { Vec::new() };
    // A tab also keeps the session storage of the origins that it has left.
    let mut visited = context.storage_origins().as_slice().to_vec();
    visited.retain(|origin| saved.iter().all(|(saved_for, _)| saved_for != origin));
    for page in &pages {
        remove_scripts(page, &|_| true);
        let mut for_later = saved.to_vec();
        for_later.extend(visited.iter().map(|origin| (origin.clone(), Vec::new())));
        if let Some(origin) = origin_of(page) {
            let own = for_later.extract_if(.., |(saved_for, _)| *saved_for == origin).last();
            let argument = json!(own.unwrap_or((origin, Vec::new())));
            page.main_context()?.realm.call(WRITE, argument, None).await?;
        }
        restore_in_later_documents(page, &for_later).await?;
    }
    Ok(())
}

pub(super) async fn restore_in_later_documents(
    page: &BrowserPage,
    saved: &[OriginStorage],
) -> Attempt<()> {
    for storage in saved {
        let write = call_with_argument(WRITE, &json!(storage));
        let script = format!("if (!({FOLLOWS_SAME_ORIGIN})) {{ {write} }}");
        let id = page.in_browser().add_removable_script(&script).await?;
        page.session_storage_scripts().push((storage.0.clone(), id));
    }
    Ok(())
}

/// Removes the script for the origin of the page's document, if `event` shows that this document
/// has started, and so has run the script.
pub(in crate::driver) fn on_frame_event(page: &BrowserPage, event: &FrameEvent) {
    use FrameEvent::{Loaded, Parsed, Requested, Started};
    if let Parsed { frame } | Loaded { frame } | Requested { frame, .. } | Started { frame, .. } =
        event
        && frame == page.id()
        && !page.session_storage_scripts().is_empty()
        && let Some(present) = origin_of(page)
    {
        remove_scripts(page, &|origin| origin == present);
    }
}

fn remove_scripts(page: &BrowserPage, should_remove: &dyn Fn(&str) -> bool) {
    let removed: Vec<_> = page
        .session_storage_scripts()
        .extract_if(.., |(origin, _)| should_remove(origin))
        .collect();
    for (_, id) in removed {
        page.in_browser().remove_script(&id);
    }
}
