//! A DOM snapshot as it comes from the page, before its secrets are masked. A DOM snapshot is a
//! copy of a page at one moment. `src/injected/js/trace/snapshot.js` makes it, and describes its
//! nodes.

use serde::Deserialize;

use crate::record::stored::account::OutlineEntry;

pub(crate) struct DomSnapshot {
    /// The id of the page.
    pub page: String,
    pub document: DocumentSnapshot,
    /// The page's roles, names and texts. `None` if they could not be read.
    pub outline: Option<Vec<OutlineEntry>>,
    /// A PNG of the viewport, if the page has content that cannot be copied in any other way.
    pub screenshot: Option<Vec<u8>>,
    /// Whether scroll bars take up room in the page, as they do only in a visible window.
    pub has_scroll_bars: bool,
}

/// A copy of one document. A `usize` that stands for a node is its index among all the nodes of
/// `chunks`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct DocumentSnapshot {
    pub url: String,
    /// The URL against which the document's relative URLs are resolved.
    pub base_url: String,
    /// The facts that only the report reads, such as the viewport and the marked elements.
    pub view: serde_json::Value,
    /// The style sheets, to which nodes refer by index.
    pub sheets: Vec<Sheet>,
    /// The nodes in document order, as several JSON arrays. A part of the page that has not changed
    /// gives the same chunk in the next snapshot, and is then stored only once.
    pub chunks: Vec<String>,
    /// The nodes that are frames.
    pub frame_nodes: Vec<usize>,
    /// The documents of those frames that have one, each with its frame's node.
    #[serde(skip)]
    pub frames: Vec<(usize, DocumentSnapshot)>,
    /// A description of the step's element, if that is in this document.
    pub target: Option<String>,
    /// Whether the document shows something, such as a video, that only a screenshot can copy.
    pub needs_screenshot: bool,
}

impl DocumentSnapshot {
    /// Returns this document and those of all the frames within it.
    pub fn with_frames(&self) -> Vec<&Self> {
        let inner = self.frames.iter().flat_map(|(_, document)| document.with_frames());
        std::iter::once(self).chain(inner).collect()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Sheet {
    /// The page has loaded the sheet from this URL.
    Url(String),
    Text(String),
}

/// A style sheet, a font or an image.
pub(crate) struct Resource {
    /// The URL that the resource came from, after any redirects.
    pub url: String,
    pub media_type: String,
    pub bytes: Vec<u8>,
}
