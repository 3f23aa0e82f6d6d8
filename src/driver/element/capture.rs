//! Takes captures: copies of a document or an element as plain data. Mendwright uses captures to
//! remember elements between runs, and to find a replacement for a locator that no longer matches.
//!
//! A locator has one segment for each `<iframe>` that it enters, and a last segment for the
//! element. Each capture is of the one document in which a segment is looked up.
//!
//! A target is a locator together with the options of the action or assertion that uses it.

use std::sync::Arc;

use super::locate::{resolve, resolve_up_to};
use super::target::Target;
use crate::dom::{Capture, Clause, ElementCapture, Matcher, NodeId, Query, Selector, SelectorPart};
use crate::driver::{Attempt, BrowserPage};
use crate::injected::calls::capture::{self, DocumentCaptureOptions, PartCaptures};
use crate::injected::calls::{LocatorQuery, ScriptContext};

/// The capture of a document, together with a reference to the live document, so that locators can
/// be tried there.
pub(crate) struct DocumentCapture {
    pub capture: Arc<Capture>,
    /// The HTTP status that the document came with.
    pub status: Option<u64>,
    document: ScriptContext,
}

/// How much of a document to capture.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CaptureExtent<'a> {
    Whole,
    /// Everything except some rows of long lists. Such a row is captured only if it has this text,
    /// or is near a row that has the text.
    RowsWith(&'a str),
    /// Only the locator's first match, and the surroundings that are needed to recognise that
    /// element later.
    AroundMatch,
}

/// Captures the document in which the locator's segment with this index is looked up.
pub(crate) async fn capture_document(
    page: &BrowserPage,
    target: &Target,
    segment: usize,
    extent: CaptureExtent<'_>,
) -> Attempt<DocumentCapture> {
    let document = resolve_up_to(page, target, segment).await?.element.context;
    let parts = target.selector.segments()[segment];
    // The matches of every prefix of the locator show at which part the locator stops matching.
    let prefixes: Vec<_> =
        (1..=parts.len()).map(|end| LocatorQuery::of_parts(&parts[..end])).collect();
    let is_around_match = extent == CaptureExtent::AroundMatch;
    let classes = if is_around_match { Vec::new() } else { class_names_in(parts) };
    let row_text = if let CaptureExtent::RowsWith(text) = extent { Some(text) } else { None };
    let options =
        DocumentCaptureOptions { queries: &prefixes, classes: &classes, row_text, is_around_match };
    let capture = capture::document(&document, options).await?;
    let status = page.tracker().frames.status_of(&document.frame);
    Ok(DocumentCapture { capture: Arc::new(capture), status, document })
}

/// Returns the class names that the CSS parts of a locator mention.
fn class_names_in(parts: &[SelectorPart]) -> Vec<String> {
    let mut names = Vec::new();
    for part in parts {
        let Query::Css(css) = &part.query else { continue };
        for alternative in &css.alternatives {
            for compound in alternative {
                for simple in &compound.simples {
                    if let Some(Clause::Attribute { name, value }) = Clause::of(simple.source())
                        && name == "class"
                    {
                        names.push(value);
                    }
                }
            }
        }
    }
    names
}

/// Captures the one element that the locator's segment with this index matches.
pub(crate) async fn capture_element(
    page: &BrowserPage,
    target: &Target,
    segment: usize,
) -> Attempt<ElementCapture> {
    Ok(capture::element(&resolve_up_to(page, target, segment).await?.element).await?)
}

/// Captures up to two elements in the target's document, for an assertion of absence such as
/// `to_be_hidden`. Later runs use them to notice that the assertion passes only because its locator
/// is out of date. One is an element that has just been removed and that matches `removed`: a CSS
/// selector, and conditions on the text. The other is the first match of the first `wider` locator
/// that matches anything. Those locators are less strict forms of the target's locator.
pub(crate) async fn capture_part_matches(
    page: &BrowserPage,
    target: &Target,
    removed: Option<(String, &[Matcher])>,
    wider: &[Selector],
) -> Attempt<PartCaptures> {
    let queries: Vec<_> =
        wider.iter().map(|selector| LocatorQuery::of_parts(selector.parts())).collect();
    let document = resolve(page, target).await?.element.context;
    Ok(capture::part_matches(&document, removed, &queries).await?)
}

/// Returns the names of the buttons and links that are nearest to a point of the target's document.
pub(crate) async fn control_names_near(
    page: &BrowserPage,
    target: &Target,
    point: [i32; 2],
) -> Attempt<Vec<String>> {
    Ok(capture::control_names_near(&resolve(page, target).await?.element.context, point).await?)
}

impl DocumentCapture {
    /// Returns the candidates whose locator matches the captured element `node`, and no other
    /// element, in the live document. Stops when it has found `enough` of them.
    pub async fn unique<T>(
        &self,
        node: NodeId,
        candidates: Vec<T>,
        locator_of: fn(&T) -> &Selector,
        enough: usize,
    ) -> Attempt<Vec<T>> {
        let query_of = |candidate| LocatorQuery::of_parts(locator_of(candidate).parts());
        let queries: Vec<_> = candidates.iter().map(query_of).collect();
        let are_unique = capture::are_unique(&self.document, node, &queries, enough).await?;
        let checked = candidates.into_iter().zip(are_unique);
        Ok(checked.filter_map(|(candidate, is_unique)| is_unique.then_some(candidate)).collect())
    }

    /// Returns whether any of these locators, looked up in this document, matches the captured
    /// element `node`.
    pub async fn is_matched_by_any(
        &self,
        node: NodeId,
        locators: &[Vec<SelectorPart>],
    ) -> Attempt<bool> {
        if locators.is_empty() {
            return Ok(false);
        }
        let queries: Vec<_> = locators.iter().map(|parts| LocatorQuery::of_parts(parts)).collect();
        Ok(capture::is_matched_by_any(&self.document, node, &queries).await?)
    }

    /// Pins the captured element `node`: the document keeps the element under the number `pin`, so
    /// that later locators can refer to exactly that element.
    pub fn pin(&self, node: NodeId, pin: u64) {
        capture::pin(&self.document, node, pin);
    }

    /// Keeps the `<canvas>` that is on top at a point of the viewport under the number `pin`, and
    /// returns the point measured from the canvas's top left corner. Returns `None` if no canvas is
    /// on top there.
    pub async fn pin_canvas_at(&self, point: [i32; 2], pin: u64) -> Attempt<Option<[i32; 2]>> {
        Ok(capture::pin_canvas_at(&self.document, point, pin).await?)
    }

    /// Returns the number of each pin whose element is in this capture, together with that element.
    pub async fn pinned(&self) -> Attempt<Vec<(u64, NodeId)>> {
        Ok(capture::captured_pins(&self.document).await?)
    }
}
