//! Recognizes headings, landmarks, badges and the like among the elements of a captured page (a
//! copy of its DOM). These functions serve the code that describes an element's name and
//! surroundings.

use crate::dom::{CaptureTree, Node, NodeId};
use crate::heal::text::compare::is_count;

/// Whether the element is a heading, or is the title of a fieldset, a table or a `<details>`.
pub(super) fn is_heading(node: &Node) -> bool {
    node.role == "heading" || matches!(node.tag.as_str(), "legend" | "caption" | "summary")
}

/// Returns the element itself if it is a visible heading with text. If the element is a small
/// wrapper with little other text, returns the first such heading among its first five descendants.
/// Otherwise returns `None`.
pub(super) fn heading_in(tree: &CaptureTree<'_>, id: NodeId) -> Option<NodeId> {
    const LARGEST_HEADER: usize = 16;
    /// An element with this much text besides its heading does not count as a mere wrapper.
    /// `injected/js/capture/skipped-rows.js` has the same number.
    const LEAST_TEXT_BESIDES_HEADING: usize = 30;
    let is_shown_heading = |inner: &NodeId| {
        let node = tree.node(*inner);
        is_heading(node) && node.visible && !node.text.is_empty()
    };
    let inside = tree.subtree(id);
    let is_small = inside.end() - id < LARGEST_HEADER;
    let found = inside.take(6).find(is_shown_heading)?;
    let says_little_else =
        tree.node(id).text.len() < tree.node(found).text.len() + LEAST_TEXT_BESIDES_HEADING;
    (found == id || (is_small && says_little_else)).then_some(found)
}

/// Whether the element is a header, a footer, a navigation or a sidebar.
pub(super) fn is_landmark(node: &Node) -> bool {
    matches!(&*node.role, "banner" | "navigation" | "contentinfo" | "complementary")
}

/// Whether the element has so much text that the text was cut off when the page was copied.
pub(super) fn has_truncated_text(node: &Node) -> bool {
    node.text.len() > 300 && node.text.ends_with('…')
}

/// Whether the element is a badge: a small count, as of unread messages, that is attached to a
/// control and changes while the control stays the same.
pub(super) fn is_badge(node: &Node) -> bool {
    is_count(node.text.trim_matches(['(', ')', '+']))
        && !node.interactive
        && (node.looks_like_badge || matches!(node.tag.as_str(), "sup" | "small"))
}
