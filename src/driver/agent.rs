//! Reads a page for a coding agent, across its frames, and finds the element that the agent has
//! chosen. Only the browser of `cargo mendwright mcp` has the scripts for this.
//!
//! To *pin* an element is to have those scripts keep it under a number, by which a locator can then
//! refer to that very element.

use super::element::frame_tree::document_in;
use super::{Attempt, BrowserPage};
use crate::injected::calls::ScriptContext;
pub(crate) use crate::injected::calls::tools::agent::{DocumentOutline, LocatorKind};
pub use crate::injected::calls::tools::agent::{ElementLine, LocatorWords};
use crate::injected::calls::tools::agent::{follow_element, outline};

/// Frames that are nested deeper than this are shown without their content.
const DEEPEST_FRAME: usize = 8;

/// Outlines the page with the content of its frames. New elements are pinned from `first_pin` on.
pub(crate) async fn outline_page(page: &BrowserPage, first_pin: u64) -> Attempt<DocumentOutline> {
    outline_document(page, &page.main_context()?, &[], first_pin).await
}

async fn outline_document(
    page: &BrowserPage,
    document: &ScriptContext,
    frames: &[u64],
    first_pin: u64,
) -> Attempt<DocumentOutline> {
    let mut whole = outline(document, first_pin).await?;
    for line in std::mem::take(&mut whole.lines) {
        let frame = line.pin.filter(|_| line.role == "iframe" && frames.len() < DEEPEST_FRAME);
        // The content of a masked frame is hidden too. Such a frame has the mask as its text.
        let frame = frame.filter(|_| line.text.is_none());
        let (indent, frame_place) = (line.depth + 1, line.place.clone());
        whole.lines.push(ElementLine { frames: frames.to_vec(), ..line });
        let Some(pin) = frame else { continue };
        // A frame that has no document yet, or that has hung, adds no lines.
        let Ok(inner) = document_in(page, document, pin).await else { continue };
        if !page.responsive_contexts().iter().any(|context| context.id() == inner.id()) {
            continue;
        }
        let way = [frames, &[pin]].concat();
        let inner = Box::pin(outline_document(page, &inner, &way, whole.next_pin)).await?;
        whole.next_pin = inner.next_pin;
        whole.has_masked |= inner.has_masked;
        whole.masked_texts.extend(inner.masked_texts);
        whole.values.extend(inner.values);
        whole.lines.extend(inner.lines.into_iter().map(|line| ElementLine {
            depth: line.depth + indent,
            place: format!("{frame_place}{}", line.place),
            ..line
        }));
    }
    Ok(whole)
}

/// Makes `following_pin` stand for the element of `line`, even after a redraw. Returns the Rust
/// calls that lead into its frame, each followed by a dot, and locators for it, best first.
pub(crate) async fn follow(
    page: &BrowserPage,
    line: &ElementLine,
    following_pin: u64,
    kind: LocatorKind,
) -> Attempt<(String, Vec<String>)> {
    let (mut document, mut into_frame) = (page.main_context()?, String::new());
    for &pin in &line.frames {
        let calls = follow_element(&document, pin, following_pin, LocatorKind::Frame).await?;
        into_frame += &(calls.concat() + ".");
        document = document_in(page, &document, pin).await?;
    }
    let pin = line.pin.unwrap_or_default();
    Ok((into_frame, follow_element(&document, pin, following_pin, kind).await?))
}
