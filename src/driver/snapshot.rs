//! Takes a DOM snapshot: a copy of a page with all its frames, from which the report draws the page
//! again. Also reads the style sheets, fonts and images that the page has loaded.
//!
//! A target is a locator together with the options of the action or assertion that uses it. A
//! locator has one segment for each frame that it enters, and a last segment for the element.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::time::timeout;

use super::element::locate::{context_in_frame, resolve, resolve_up_to};
use super::network::exchange::NetworkRequest;
use super::{Attempt, BrowserPage, Obstacle, Target};
use crate::injected::calls::tools::snapshot::{self, CandidateNodes};
use crate::injected::calls::{ElementQuery, ScriptContext, read};
use crate::record::{DocumentSnapshot, Resource};
use crate::sync::join_all;

/// A document that does not answer a trivial call within this time has hung, and is left out.
const ANSWER_TIME: Duration = Duration::from_secs(1);
/// Frames that are nested deeper than this are left empty.
const DEEPEST_FRAME: usize = 8;
const LARGEST_RESOURCE: usize = 8 << 20;

/// The elements to mark in a snapshot.
#[derive(Default)]
pub(crate) struct SnapshotMarks<'a> {
    pub target: Option<&'a Target>,
    /// The candidates for a heal, with the target and the segment that was to be healed.
    pub candidates: Option<(&'a Target, usize, CandidateNodes)>,
}

struct SnapshotReader<'a> {
    page: &'a BrowserPage,
    target: Option<ElementQuery>,
    /// The candidates, with the document that has them.
    candidates: Option<(ScriptContext, CandidateNodes)>,
}

/// Copies the page's main document, with the documents of its frames.
pub(crate) async fn take(
    page: &BrowserPage,
    marks: SnapshotMarks<'_>,
) -> Attempt<DocumentSnapshot> {
    // The browser holds back calls to a page that is being left.
    if page.is_leaving() {
        return Err(Obstacle::Pending("the page was being left".to_owned()));
    }
    let main = page.main_context()?;
    require_answer(&main).await?;
    let mut reader = SnapshotReader { page, target: None, candidates: None };
    if let Some(target) = marks.target {
        reader.target = resolve(page, target).await.ok().map(|resolved| resolved.element);
    }
    if let Some((target, segment, nodes)) = marks.candidates {
        let resolved = resolve_up_to(page, target, segment).await.ok();
        reader.candidates = resolved.map(|resolved| (resolved.element.context, nodes));
    }
    reader.read(&main, 0).await
}

async fn require_answer(document: &ScriptContext) -> Attempt<()> {
    match timeout(ANSWER_TIME, read::url(document)).await {
        Ok(answer) => Ok(answer.map(drop)?),
        Err(_) => Err(Obstacle::Pending("the page did not answer".to_owned())),
    }
}

impl SnapshotReader<'_> {
    /// `depth` is the number of frames around the document.
    async fn read(&self, document: &ScriptContext, depth: usize) -> Attempt<DocumentSnapshot> {
        let target = self.target.as_ref().filter(|it| it.context.id() == document.id());
        let candidates = self.candidates.as_ref().filter(|(it, _)| it.id() == document.id());
        let (target, candidates) = (target.map(|it| &it.query), candidates.map(|(_, it)| it));
        let mut copy = snapshot::of_document(document, target, candidates).await?;
        for (index, node) in copy.frame_nodes.iter().enumerate() {
            if depth < DEEPEST_FRAME
                && let Ok(inner) = Box::pin(self.read_frame(document, index, depth + 1)).await
            {
                copy.frames.push((*node, inner));
            }
        }
        Ok(copy)
    }

    async fn read_frame(
        &self,
        parent: &ScriptContext,
        index: usize,
        depth: usize,
    ) -> Attempt<DocumentSnapshot> {
        let element = snapshot::frame_element(parent, index).await?;
        let document = context_in_frame(self.page, &element).await?;
        require_answer(&document).await?;
        self.read(&document, depth).await
    }
}

/// Returns the style sheets, fonts and images that the page has loaded since the last call, each
/// with the URLs that have led to it. They come from the browser's memory, so no request is sent.
pub(crate) async fn new_resources(page: &BrowserPage) -> Vec<(Vec<String>, Resource)> {
    let mut requests =
        Vec::from_iter(page.context().history().requests.kept(Some(page.id())).cloned());
    requests.retain(|request| {
        request.has_ended()
            && media_type_of_resource(request).is_some()
            && !request.is_read_for_trace.swap(true, Ordering::Relaxed)
    });
    join_all(requests.iter().map(read_resource)).await.into_iter().flatten().collect()
}

/// Returns `None` unless the request has loaded a style sheet, a font or an image.
fn media_type_of_resource(request: &NetworkRequest) -> Option<&str> {
    let response = request.received.get().filter(|it| it.status / 100 == 2 || it.status == 304)?;
    let declared = response.headers.iter().find(|(name, _)| name == "content-type");
    let declared = declared.and_then(|(_, value)| value.split(';').next()).unwrap_or_default();
    match request.sent.resource_type.as_str() {
        "stylesheet" => Some("text/css"),
        // A file of icons for an SVG `<use>` has the type `other`.
        kind => {
            (matches!(kind, "font" | "image") || declared == "image/svg+xml").then_some(declared)
        }
    }
}

async fn read_resource(request: &Arc<NetworkRequest>) -> Option<(Vec<String>, Resource)> {
    let media_type = media_type_of_resource(request)?.to_owned();
    if request.received_bytes.load(Ordering::Relaxed) > LARGEST_RESOURCE {
        return None;
    }
    let bytes = request.body().await.ok()?;
    let hops = std::iter::successors(Some(request), |hop| hop.redirected_from.as_ref());
    let urls = hops.map(|hop| hop.sent.url.clone()).collect();
    Some((urls, Resource { url: request.sent.url.clone(), media_type, bytes }))
}
