//! Records each time that a document unloads in a way that hides its last requests, such as a
//! beacon from `pagehide`. After that, a test cannot tell that a request was never sent.

use std::sync::Arc;

use crate::driver::BrowserPage;
use crate::protocol::FrameEvent;

/// Records that the page has left its site or, in a browser that hides such a frame's requests,
/// that a frame has been removed. Call this before the event is applied to the page's frames.
pub(in crate::driver) fn on_frame_event(page: &BrowserPage, event: &FrameEvent) {
    match event {
        FrameEvent::Committed { frame, url, .. } if frame == page.id() => {
            if let Some(left) = site_of(&page.last_url())
                && site_of(url).as_ref() != Some(&left)
            {
                record(page, format!("the page has left {left} for another site"));
            }
        }
        FrameEvent::Removed { frame } => {
            let facts = page.context().in_browser().facts();
            // A frame that goes because its page is navigating does report its requests.
            if !facts.reports_requests_of_removed_frames
                && !page.is_leaving()
                && page.tracker().frames.get(frame).is_some_and(|it| !it.is_blank())
            {
                record(page, "a frame has been removed".to_owned());
            }
        }
        _ => {}
    }
}

/// Records that the page has closed. Call this before the page is marked as ended.
pub(in crate::driver) fn on_page_ended(page: &BrowserPage) {
    // A blank page, such as a popup that has only begun a download, has loaded none of the app.
    if !page.is_blank() {
        record(page, "a page has closed".to_owned());
    }
}

/// Returns the URL's scheme and host. A move to another port stays within the site.
fn site_of(url: &str) -> Option<String> {
    let url = url::Url::parse(url).ok()?;
    Some(format!("{}://{}", url.scheme(), url.host_str()?))
}

fn record(page: &BrowserPage, description: String) {
    page.context().history().hidden_unloads.add(Some(page.id()), &Arc::new(description), 0);
}
