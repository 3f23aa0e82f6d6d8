//! Highlights the element that a test is about to use, for a person who is watching the browser's
//! window. The browser's inspector draws the highlight, so the highlight neither changes the page's
//! DOM nor gets in the way of the mouse.

use crate::driver::element::locate::resolve;
use crate::driver::{Attempt, BrowserPage, Target};
use crate::injected::calls::read;
use crate::protocol::cdp::Session;
use crate::protocol::cdp::commands::dom::{self, Rgba};
use crate::protocol::cdp::commands::overlay;

/// A highlight that stays on the screen until this value is dropped.
pub(crate) struct Highlight(Session);

impl Drop for Highlight {
    fn drop(&mut self) {
        self.0.notify(overlay::HideHighlightParams {});
    }
}

pub(crate) async fn highlight(page: &BrowserPage, target: &Target) -> Attempt<Highlight> {
    let element = read::element(&resolve(page, target).await?.element).await?;
    let colour = |alpha| Some(Rgba { r: 255, g: 64, b: 129, a: Some(alpha) });
    let config = overlay::HighlightConfig {
        content_color: colour(0.35),
        padding_color: colour(0.35),
        border_color: colour(0.9),
        show_info: Some(true),
        ..Default::default()
    };
    element.session.notify(dom::EnableParams::default());
    element.session.notify(overlay::EnableParams {});
    let show = overlay::HighlightNodeParams {
        object_id: Some(element.id.clone().into()),
        ..overlay::HighlightNodeParams::new(config)
    };
    element.session.call(show).await?;
    Ok(Highlight(element.session.clone()))
}
