//! Takes a screenshot of a page as it is, as PNG bytes. The other kinds of screenshot build on this
//! file.

use crate::driver::element::read::bounding_box;
use crate::driver::{Attempt, BrowserPage, Obstacle, Target};
use crate::error::ErrorKind;
use crate::image::ImageError;
use crate::injected::calls::ScriptContext;
use crate::injected::calls::screen::{self, DocumentView};

/// Hides the text caret in some documents until this value is dropped.
pub(super) struct HiddenCaret(Vec<ScriptContext>);

impl HiddenCaret {
    pub fn new(documents: Vec<ScriptContext>) -> Self {
        for document in &documents {
            screen::set_caret_hidden(document, true);
        }
        Self(documents)
    }
}

impl Drop for HiddenCaret {
    fn drop(&mut self) {
        for document in &self.0 {
            screen::set_caret_hidden(document, false);
        }
    }
}

/// Takes a screenshot of the viewport.
pub(crate) async fn viewport(page: &BrowserPage) -> Attempt<Vec<u8>> {
    Ok(page.in_browser().screenshot(None).await?)
}

/// Takes a screenshot of the viewport without the text caret, whose blinking would make screenshots
/// of an unchanged page differ.
pub(crate) async fn viewport_without_caret(page: &BrowserPage) -> Attempt<Vec<u8>> {
    let _hidden = HiddenCaret::new(page.responsive_contexts());
    viewport(page).await
}

/// Returns the main document's size, zoom and scroll position, and the part of it that is on
/// screen.
pub(super) async fn main_view(page: &BrowserPage) -> Attempt<DocumentView> {
    Ok(screen::view(&page.main_context()?).await?)
}

/// Returns the element's left edge, top edge, width and height as fractions of the viewport's size,
/// for marking the element on a screenshot. Returns `None` if the element has no box.
pub(crate) async fn place_on_screen(
    page: &BrowserPage,
    target: &Target,
) -> Attempt<Option<[f64; 4]>> {
    let bounds = bounding_box(page, target).await?;
    let [_, _, full_width, full_height] = main_view(page).await?.visible;
    Ok(bounds.map(|[left, top, width, height]| {
        [left / full_width, top / full_height, width / full_width, height / full_height]
    }))
}

/// Returns the failure for a screenshot in which the areas to be hidden could not be painted over.
pub(super) fn cannot_mask(error: ImageError) -> Obstacle {
    Obstacle::Fatal(ErrorKind::Browser, format!("the screenshot cannot be masked: {error}"))
}
