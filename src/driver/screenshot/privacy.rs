//! Finds where a page draws text that a screenshot must not show, and blanks those places out.
//!
//! No screenshot that is saved may show the test's secrets. A screenshot for an AI model must also
//! hide passwords, credentials in URLs, and masked elements, which are those that the test or the
//! setting `ai.mask` names.
//!
//! An element is *private* if it must be hidden whatever its text is, as a masked element must. A
//! *part* is an element or a piece of text that a document draws.

use super::plain::{cannot_mask, main_view, viewport_without_caret};
use crate::dom::{Selector, SelectorPart};
use crate::driver::element::locate::{context_in_frame, resolve};
use crate::driver::{Attempt, BrowserPage, Obstacle, Target};
use crate::image::{Area, Image, ImageError};
use crate::injected::calls::screen::{self, DrawnContent, DrawnPart};
use crate::injected::calls::{LocatorQuery, ScriptContext};
use crate::record::Record;
use crate::redact::MASK;

/// The extra pixels that are blanked around each place, for shadows and the soft edges of letters.
const MARGIN: f64 = 2.0;
/// The text of a private element is also blanked wherever the same document repeats it, if the text
/// has at least this many bytes. A shorter text would match too much by chance.
const SHORTEST_REPEATED_TEXT: usize = 4;
/// Frames that are nested deeper than this are blanked whole instead of being searched.
const DEEPEST_FRAME: usize = 8;

/// A screenshot that is safe to send to a model.
pub(crate) struct MaskedScreenshot {
    pub png: Vec<u8>,
    /// The texts of the private elements, which must also be kept out of any text that goes with
    /// the screenshot.
    pub private_texts: Vec<String>,
}

/// What a search has found in a document and its frames.
struct PrivateContent {
    /// The places to blank, in the document's viewport.
    areas: Vec<Area>,
    texts: Vec<String>,
}

/// How the search of one frame has ended.
enum FrameSearch {
    Done(PrivateContent),
    NoDocument,
    /// The frame has hung, is nested too deeply, or gave an error. It may show a secret, and so is
    /// blanked whole.
    Failed,
}

/// Takes a screenshot of the viewport without passwords, secrets, credentials in URLs and masked
/// elements. `record` knows the test's secrets.
pub(crate) async fn masked_viewport(
    page: &BrowserPage,
    masks: &[Selector],
    record: &Record,
) -> Attempt<MaskedScreenshot> {
    // The search runs before and after the screenshot, since the page may move in between.
    let before = find_private_for_model(page, masks, record).await?;
    let png = viewport_without_caret(page).await?;
    let after = find_private_for_model(page, masks, record).await?;
    let view = main_view(page).await?;
    let is_to_scale = page.settings().profile.device_scale_factor == 1.0 && view.zoom == 1.0;
    let css_width = (!is_to_scale).then_some(view.visible[2].round() as usize);
    let png = blank(png, &[before.areas, after.areas].concat(), css_width).map_err(cannot_mask)?;
    Ok(MaskedScreenshot { png, private_texts: [before.texts, after.texts].concat() })
}

async fn find_private_for_model(
    page: &BrowserPage,
    masks: &[Selector],
    record: &Record,
) -> Attempt<PrivateContent> {
    apply_masks(page, masks).await?;
    let search =
        PrivacySearch { page, responsive: page.responsive_contexts(), record, is_for_model: true };
    search.in_document(&page.main_context()?, 0).await
}

/// Returns the places in the viewport at which the page draws the test's secrets.
pub(super) async fn find_secrets(page: &BrowserPage, record: &Record) -> Attempt<Vec<Area>> {
    let search =
        PrivacySearch { page, responsive: page.responsive_contexts(), record, is_for_model: false };
    Ok(search.in_document(&page.main_context()?, 0).await?.areas)
}

/// Marks the matches of `masks` and of the setting `ai.mask` as masked, in place of the earlier
/// marks. `ai.mask` is matched in every document that has not hung. Later screenshots and copies of
/// the DOM rely on these marks.
pub(crate) async fn apply_masks(page: &BrowserPage, masks: &[Selector]) -> Attempt<()> {
    let in_every_frame: Vec<Selector> =
        page.settings().ai.mask.iter().map(|css| SelectorPart::locator(css).into()).collect();
    let first_mistake = |selectors: &[Selector]| {
        selectors
            .iter()
            .find_map(Selector::mistake)
            .map(|mistake| format!("a mask is malformed: {mistake}"))
    };
    if let Some(message) = first_mistake(&in_every_frame).or_else(|| first_mistake(masks)) {
        return Err(Obstacle::mistake(message));
    }
    for document in page.responsive_contexts() {
        screen::clear_masks(&document).await?;
        for selector in &in_every_frame {
            screen::mask_in_document(&document, &LocatorQuery::of_parts(selector.parts())).await?;
        }
    }
    for selector in masks {
        match resolve(page, &Target { selector: selector.clone(), ..Target::default() }).await {
            Ok(resolved) => screen::mask_elements(&resolved.element).await?,
            // A mask in a frame that is missing has nothing to hide.
            Err(Obstacle::Missing { .. }) => {}
            Err(other) => return Err(other),
        }
    }
    Ok(())
}

/// One search through a page's documents.
struct PrivacySearch<'a> {
    page: &'a BrowserPage,
    /// The documents that can be searched, which are those whose frames have not hung.
    responsive: Vec<ScriptContext>,
    record: &'a Record,
    /// If true, the search finds all that a model must not see. If false, it finds only secrets.
    is_for_model: bool,
}

impl PrivacySearch<'_> {
    /// Returns how many secrets `text` shows, by replacing them with `[secret]` and counting how
    /// many of those that adds. For a model, possible credentials in URLs count as secrets too.
    fn count_secrets(&self, text: &str) -> usize {
        let redacted = match self.is_for_model {
            true => self.record.redactor.for_storage(text),
            false => self.record.redactor.mask_secrets(text),
        };
        redacted.matches(MASK).count().saturating_sub(text.matches(MASK).count())
    }

    /// Returns the indexes of the parts to blank: the private parts, and for each secret or repeat
    /// of one of `private_texts` the smallest part that holds all of it. A secret may be spread
    /// over several children of a part.
    fn parts_to_blank(&self, parts: &[DrawnPart], private_texts: &[String]) -> Vec<usize> {
        let mut repeatable = Vec::new();
        for text in private_texts {
            if text.trim().len() >= SHORTEST_REPEATED_TEXT {
                repeatable.push(text.trim());
            }
        }
        let mut counts = Vec::new();
        for part in parts {
            let mut count = 0;
            for text in &part.texts {
                count += self.count_secrets(text);
                for known in &repeatable {
                    count += text.matches(known).count();
                }
            }
            counts.push(count);
        }
        let mut indexes = Vec::new();
        for (index, part) in parts.iter().enumerate() {
            let in_children: usize =
                part.children.iter().filter_map(|child| counts.get(*child)).sum();
            if part.is_private || counts[index] > in_children {
                indexes.push(index);
            }
        }
        indexes
    }

    /// Searches a document and its frames. `depth` is the number of frames around the document. For
    /// a model, also marks the child elements of each blanked part as masked, except those that are
    /// or contain a link, a button or a field.
    async fn in_document(&self, document: &ScriptContext, depth: usize) -> Attempt<PrivateContent> {
        let DrawnContent { parts, frames } =
            screen::drawn_content(document, self.is_for_model).await?;
        let mut texts = Vec::new();
        for part in &parts {
            if part.is_private {
                texts.extend_from_slice(&part.texts);
            }
        }
        let blanked = self.parts_to_blank(&parts, &texts);
        let mut areas: Vec<Area> = Vec::new();
        for index in &blanked {
            areas.extend(&parts[*index].places);
        }
        if self.is_for_model {
            screen::mask_text_within(document, blanked).await?;
        }
        for (index, frame) in frames.iter().enumerate() {
            let inner = match self.in_frame(document, index, depth).await {
                FrameSearch::Done(inner) if !frame.is_masked => inner,
                // A frame with no document has not been given a secret. A model is shown nothing
                // of it all the same.
                FrameSearch::NoDocument if !self.is_for_model => continue,
                _ => {
                    areas.extend(&frame.places);
                    continue;
                }
            };
            if frame.has_unknown_transform && !inner.areas.is_empty() {
                areas.extend(&frame.places);
            } else {
                areas.extend(inner.areas.iter().map(|area| frame.area_outside(*area)));
            }
            texts.extend(inner.texts);
        }
        Ok(PrivateContent { areas, texts })
    }

    /// Searches the frame with this index in `parent`.
    async fn in_frame(
        &self,
        parent: &ScriptContext,
        index: usize,
        parent_depth: usize,
    ) -> FrameSearch {
        let Ok(element) = screen::drawn_frame_element(parent, index).await else {
            return FrameSearch::NoDocument;
        };
        let Ok(document) = context_in_frame(self.page, &element).await else {
            return FrameSearch::NoDocument;
        };
        drop(element);
        let is_responsive = self.responsive.iter().any(|other| other.id() == document.id());
        if parent_depth >= DEEPEST_FRAME || !is_responsive {
            return FrameSearch::Failed;
        }
        let search = Box::pin(self.in_document(&document, parent_depth + 1));
        search.await.map_or(FrameSearch::Failed, FrameSearch::Done)
    }
}

/// Paints `areas` black. The areas are in CSS pixels, and so are the coordinates that a model gives
/// in its answers. An image at another scale is first resized to `css_width`, the width of the
/// viewport in CSS pixels.
fn blank(png: Vec<u8>, areas: &[Area], css_width: Option<usize>) -> Result<Vec<u8>, ImageError> {
    if areas.is_empty() && css_width.is_none() {
        return Ok(png);
    }
    let original = Image::decode(&png)?;
    let mut image = css_width.map(|width| original.resized(width.max(1))).unwrap_or(original);
    for [left, top, right, bottom] in areas {
        image.fill([left - MARGIN, top - MARGIN, right + MARGIN, bottom + MARGIN], [0; 3]);
    }
    image.encode()
}
