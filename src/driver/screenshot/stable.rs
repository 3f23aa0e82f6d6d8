//! Takes screenshots that are the same from run to run, so that they can be compared: animations
//! are stopped, the caret is hidden, and masked elements are painted over.

use std::sync::Arc;

use super::plain::{HiddenCaret, cannot_mask, main_view};
use super::privacy::find_secrets;
use crate::driver::element::pointer::scroll_into_view;
use crate::driver::element::read::{bounding_box, boxes};
use crate::driver::{Attempt, BrowserPage, Obstacle, Target};
use crate::image::{Area, Image, ImageError};
use crate::injected::calls::ScriptContext;
use crate::injected::calls::read::BoxBounds;
use crate::injected::calls::screen::{self, DocumentView};
use crate::protocol::ScreenshotClip;
use crate::record::Record;
use crate::sync::join_all;

const MASK_COLOUR: [u8; 3] = [255, 0, 255];

/// An edge that is this close to a whole pixel counts as being on that pixel.
const ROUNDING_TOLERANCE: f64 = 1e-3;

#[derive(Clone, Default)]
pub(crate) struct ScreenshotOptions {
    /// Whether a screenshot of the page covers the whole document, and not only the viewport.
    pub is_full_page: bool,
    /// The elements to paint over.
    pub masks: Vec<Target>,
    /// If set, passwords and other secrets on the page are painted over too. The test's `Record`
    /// knows which texts are secret.
    pub secrets: Option<Arc<Record>>,
}

/// Restarts the animations of these documents when it is dropped.
struct ResumeMotionOnDrop(Vec<ScriptContext>);

impl Drop for ResumeMotionOnDrop {
    fn drop(&mut self) {
        for document in &self.0 {
            screen::resume_motion(document);
        }
    }
}

/// Returns a PNG of the element that `target` finds, or with `None` of the page. The image has one
/// pixel for each CSS pixel, except that a screenshot of the viewport is scaled by the pinch zoom.
pub(crate) async fn take_stable(
    page: &BrowserPage,
    target: Option<&Target>,
    options: &ScreenshotOptions,
) -> Attempt<Vec<u8>> {
    let documents = page.responsive_contexts();
    let _resume = ResumeMotionOnDrop(documents.clone());
    let _hidden = HiddenCaret::new(documents.clone());
    join_all(documents.iter().map(screen::stop_motion)).await;
    let element_box = match target {
        Some(target) => {
            scroll_into_view(page, target).await?;
            Some(bounding_box(page, target).await?.ok_or_else(Obstacle::document_replaced)?)
        }
        None => None,
    };

    let DocumentView { visible, zoom, page: document_size, scroll } = main_view(page).await?;
    // From here on, boxes are measured from the document's corner and not from the viewport's.
    let in_document =
        |[x, y, width, height]: BoxBounds| [x + scroll[0], y + scroll[1], width, height];
    let [x, y, width, height] = match element_box {
        Some(bounds) => round_outwards(in_document(bounds)),
        None if options.is_full_page => [0.0, 0.0, document_size[0], document_size[1]],
        None => visible,
    };
    if width < 1.0 || height < 1.0 {
        return Err(Obstacle::Unready("the element is outside the page".to_owned()));
    }

    let mut masked = Vec::new();
    for mask in &options.masks {
        masked.extend(boxes(page, mask).await?.into_iter().map(in_document));
    }
    if let Some(record) = options.secrets.as_ref().filter(|record| record.redactor.has_secrets()) {
        let as_box = |[left, top, right, bottom]: Area| [left, top, right - left, bottom - top];
        masked.extend(find_secrets(page, record).await?.into_iter().map(as_box).map(in_document));
    }

    let fits_viewport = x >= visible[0]
        && y >= visible[1]
        && x + width <= visible[0] + visible[2] + 1.0
        && y + height <= visible[1] + visible[3] + 1.0;
    let is_of_viewport = element_box.is_none() && !options.is_full_page;
    let zoom = if is_of_viewport { zoom } else { 1.0 };
    let scale = zoom / page.settings().profile.device_scale_factor;
    let clip = ScreenshotClip { x, y, width, height, scale, fits_viewport };
    let png = page.in_browser().screenshot(Some(clip)).await?;
    paint_over(png, &masked, [x, y], width).map_err(cannot_mask)
}

/// Returns the smallest box of whole pixels that covers the part of the given box which is not
/// above or to the left of the document.
fn round_outwards([x, y, width, height]: BoxBounds) -> BoxBounds {
    let left = (x + ROUNDING_TOLERANCE).floor().max(0.0);
    let top = (y + ROUNDING_TOLERANCE).floor().max(0.0);
    let right = (x + width - ROUNDING_TOLERANCE).ceil();
    let bottom = (y + height - ROUNDING_TOLERANCE).ceil();
    [left, top, right - left, bottom - top]
}

/// Paints over `boxes` in a screenshot of the part of the document that begins at `corner` and is
/// `css_width` CSS pixels wide.
fn paint_over(
    png: Vec<u8>,
    boxes: &[BoxBounds],
    corner: [f64; 2],
    css_width: f64,
) -> Result<Vec<u8>, ImageError> {
    if boxes.is_empty() {
        return Ok(png);
    }
    let mut image = Image::decode(&png)?;
    let scale = image.width as f64 / css_width;
    for [x, y, width, height] in boxes {
        let (left, top) = (x - corner[0], y - corner[1]);
        image.fill([left, top, left + width, top + height].map(|edge| edge * scale), MASK_COLOUR);
    }
    image.encode()
}
