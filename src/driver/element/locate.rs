//! Follows a locator through frames to the document that should hold its element.
//!
//! A locator has one segment for each `<iframe>` that it enters, and a last segment for the
//! element. Resolving a locator finds only the frames. It returns an `ElementQuery` for the
//! element, and each call that is made with that query looks the element up anew.

use super::target::Target;
use crate::driver::{Attempt, BrowserPage, Obstacle};
use crate::error::ErrorKind;
use crate::injected::calls::read::{self, Visibility};
use crate::injected::calls::{ElementQuery, RemoteObject, ScriptContext};

/// A locator whose segments are each tied to a document.
pub(in crate::driver) struct ResolvedLocator {
    /// The frame elements on the way to the element, outermost first.
    pub frames: Vec<ElementQuery>,
    pub element: ElementQuery,
}

impl ResolvedLocator {
    /// Returns whether every frame on the way to the element is visible.
    pub async fn are_frames_visible(&self) -> Attempt<bool> {
        for frame in &self.frames {
            if !read::is_visible(frame, Visibility::OwnBox).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

pub(in crate::driver) async fn resolve(
    page: &BrowserPage,
    target: &Target,
) -> Attempt<ResolvedLocator> {
    resolve_up_to(page, target, usize::MAX).await
}

/// Returns the document of a frame. The target refers to each `<iframe>` on the way by its pin, and
/// so to one very element. If that is missing, the step fails at once, since it will not come back.
pub(in crate::driver) async fn document_of_frame(
    page: &BrowserPage,
    frame: &Target,
) -> Attempt<ScriptContext> {
    match resolve(page, frame).await {
        Ok(resolved) => Ok(resolved.element.context),
        Err(Obstacle::Missing { .. }) => Err(Obstacle::Fatal(
            ErrorKind::NotFound,
            "the frame is no longer in the page".to_owned(),
        )),
        Err(other) => Err(other),
    }
}

/// Resolves the locator only as far as the segment with the index `last_segment`, which then counts
/// as the element.
pub(in crate::driver) async fn resolve_up_to(
    page: &BrowserPage,
    target: &Target,
    last_segment: usize,
) -> Attempt<ResolvedLocator> {
    let segment_count = target.selector.segments().len();
    let query_in = |context, segment: usize| ElementQuery {
        context,
        query: target.query(segment),
        segment,
        capture_slot: target.capture_slot.clone().filter(|_| segment + 1 == segment_count),
    };
    let mut frames = Vec::new();
    let mut current = query_in(page.main_context()?, 0);
    for segment in 1..=last_segment.min(segment_count - 1) {
        let inner = context_in_frame(page, &read::frame_element(&current).await?).await;
        if inner.is_err() {
            read::reveal_lazy_frame(&current).await?;
        }
        frames.push(current);
        current = query_in(inner?, segment);
    }
    Ok(ResolvedLocator { frames, element: current })
}

/// Returns the JavaScript context in which Mendwright's scripts run in the document of an
/// `<iframe>` element. Fails with `Pending`, which means "try again", if the frame has no document
/// yet.
pub(in crate::driver) async fn context_in_frame(
    page: &BrowserPage,
    frame: &RemoteObject,
) -> Attempt<ScriptContext> {
    let frame_id = frame.realm.frame_in(&frame.id).await?;
    let context = frame_id.and_then(|id| page.tracker().frames.isolated_context(&id));
    context.ok_or_else(|| Obstacle::Pending("the frame has no document yet".to_owned()))
}
