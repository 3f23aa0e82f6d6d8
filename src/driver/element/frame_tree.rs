//! Lists the frames of a page, each with the way to it through the `<iframe>` elements around it.
//!
//! To *pin* an element is to have Mendwright's scripts keep it under a number, by which a locator
//! can then refer to that very element.

use super::locate::{context_in_frame, document_of_frame};
use super::target::Target;
use crate::dom::SelectorPart;
use crate::driver::{Attempt, BrowserContext, BrowserPage, Obstacle};
use crate::injected::calls::{ElementQuery, LocatorQuery, ScriptContext, read};

#[derive(Clone)]
pub(crate) struct ListedFrame {
    pub id: String,
    /// The `name` attribute of the frame's element or, if it has none, the `id`.
    pub name: String,
    pub url: String,
    /// The pins of the frame elements from the main document down to the frame.
    pub pins: Vec<u64>,
}

/// Returns the main frame, followed by the other frames that have a document, in document order.
pub(crate) async fn list_frames(page: &BrowserPage) -> Attempt<Vec<ListedFrame>> {
    let mut frames = Vec::new();
    let mut to_visit = vec![(page.main_context()?, String::new(), Vec::new())];
    while let Some((document, name, pins)) = to_visit.pop() {
        let url = page.tracker().frames.get(&document.frame).map(|frame| frame.url.clone());
        for (pin, name) in read::pin_frames(&document).await?.into_iter().rev() {
            match document_in(page, &document, pin).await {
                Ok(inner) => to_visit.push((inner, name, [&pins[..], &[pin]].concat())),
                Err(Obstacle::Pending(_) | Obstacle::Missing { .. }) => {}
                Err(other) => return Err(other),
            }
        }
        let url = url.filter(|url| !url.is_empty()).unwrap_or_else(|| "about:blank".to_owned());
        frames.push(ListedFrame { id: document.frame, name, url, pins });
    }
    Ok(frames)
}

pub(in crate::driver) async fn document_in(
    page: &BrowserPage,
    parent: &ScriptContext,
    pin: u64,
) -> Attempt<ScriptContext> {
    let query = LocatorQuery::of_parts(&[SelectorPart::pinned(pin)]);
    let frame = ElementQuery { context: parent.clone(), query, segment: 0, capture_slot: None };
    context_in_frame(page, &read::frame_element(&frame).await?).await
}

/// Returns the URL of the document that `frame`, a target made of a listed frame's pins, leads
/// into.
pub(crate) async fn frame_url(page: &BrowserPage, frame: &Target) -> Attempt<String> {
    Ok(read::url(&document_of_frame(page, frame).await?).await?)
}

pub(crate) async fn frame_title(page: &BrowserPage, frame: &Target) -> Attempt<String> {
    Ok(read::title(&document_of_frame(page, frame).await?).await?)
}

pub(crate) async fn frame_content(page: &BrowserPage, frame: &Target) -> Attempt<String> {
    Ok(read::content(&document_of_frame(page, frame).await?).await?)
}

pub(crate) fn page_with_frame(context: &BrowserContext, frame_id: &str) -> Option<BrowserPage> {
    context.pages().into_iter().find(|page| page.tracker().frames.get(frame_id).is_some())
}

/// Returns the frame with this id. The main frame is known without asking the page, which does not
/// answer while it navigates.
pub(crate) async fn find_frame(page: &BrowserPage, id: &str) -> Attempt<ListedFrame> {
    if id == page.id() {
        return Ok(ListedFrame {
            id: id.to_owned(),
            name: String::new(),
            url: page.last_url(),
            pins: Vec::new(),
        });
    }
    let found = list_frames(page).await?.into_iter().find(|frame| frame.id == id);
    found.ok_or_else(|| Obstacle::Pending("the frame has no document yet".to_owned()))
}

/// Returns the frame elements from the main document down to the frame with this id, each as the
/// document that has it and its pin.
pub(in crate::driver) async fn frames_on_way_to(
    page: &BrowserPage,
    id: &str,
) -> Attempt<Vec<(ScriptContext, u64)>> {
    let mut document = page.main_context()?;
    let mut way = Vec::new();
    for pin in find_frame(page, id).await?.pins {
        let inner = document_in(page, &document, pin).await?;
        way.push((std::mem::replace(&mut document, inner), pin));
    }
    Ok(way)
}
