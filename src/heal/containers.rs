//! Finds the row, list item or card around an element, and the words of its ancestors, from the
//! markup alone. Healing uses them to notice that an element is one of many alike, and to write a
//! locator that is scoped to its row.
//!
//! *Healing* is finding the element that a broken locator meant, so that the test can go on.

use super::text::identifier::IDENTIFIER_ATTRIBUTES;
use super::text::words::{standard_spelling, words};
use crate::dom::{CaptureTree, NodeId};

/// Returns the nearest table row, list item or card that contains the element and has more text
/// than the element alone. The result is the element itself if that is such an item.
pub(super) fn enclosing_item(tree: &CaptureTree<'_>, id: NodeId) -> Option<NodeId> {
    let text = &tree.node(id).text;
    let is_enclosing_item = |&candidate: &NodeId| {
        let node = tree.node(candidate);
        let is_item = matches!(node.role.as_str(), "row" | "listitem" | "article" | "treeitem");
        let is_card_word =
            |word: &String| ["card", "item", "tile", "entry"].contains(&word.as_str());
        let is_card =
            node.values_of("class").iter().any(|class| words(class).iter().any(is_card_word));
        (is_item
            || (is_card && !contains_field(tree, candidate))
            || has_sibling_of_same_template(tree, candidate))
            && (candidate == id || node.text != *text)
    };
    tree.self_and_ancestors(id).find(is_enclosing_item)
}

/// Returns the visible text within an element, with a space between the texts of any two elements.
/// Only the first 200 elements are read.
pub(super) fn spaced_text(tree: &CaptureTree<'_>, id: NodeId) -> String {
    let shown = tree
        .subtree(id)
        .take(200)
        .map(|inner| tree.node(inner))
        .filter(|node| node.visible && !node.own_text.is_empty());
    shown.map(|node| node.own_text.as_str()).collect::<Vec<_>>().join(" ")
}

/// Whether the element has several children and no field, and a sibling has the same tag, first
/// class and child tags. Cards that have no role are recognized in this way.
fn has_sibling_of_same_template(tree: &CaptureTree<'_>, id: NodeId) -> bool {
    let node = tree.node(id);
    let child_tags = |id: NodeId| tree.children(id).iter().map(|child| &tree.node(*child).tag);
    let has_same_template = |&&other: &&NodeId| {
        let sibling = tree.node(other);
        other != id
            && sibling.tag == node.tag
            && sibling.values_of("class").first() == node.values_of("class").first()
            && child_tags(other).eq(child_tags(id))
    };
    tree.children(id).len() > 1
        && !contains_field(tree, id)
        && tree.siblings(id).iter().any(|id| has_same_template(&id))
}

/// Whether the element contains an editable field. Such an element is not taken for a card: the
/// rows of a form look alike, and a form may be styled as a card, but neither is an item in a list
/// of data.
fn contains_field(tree: &CaptureTree<'_>, id: NodeId) -> bool {
    tree.subtree(id).any(|inner| tree.node(inner).editable)
}

/// Returns the words that describe the element's ancestors. Each ancestor gives its tag, id, test
/// ids, `name`, classes and ARIA label. If some of its children are headings or legends that come
/// before the element, it also gives the text of the last of those. The words are in a standard
/// spelling, so that different spellings of one word compare equal.
pub(super) fn ancestor_words(tree: &CaptureTree<'_>, id: NodeId) -> Vec<String> {
    let mut found = Vec::new();
    for ancestor in tree.ancestors(id) {
        let node = tree.node(ancestor);
        found.push(node.tag.clone());
        for name in IDENTIFIER_ATTRIBUTES.iter().chain(&["class", "aria-label"]) {
            found.extend(words(node.attribute(name).unwrap_or_default()));
        }
        let captions = tree.children(ancestor).iter().map(|child| (*child, tree.node(*child)));
        let mut captions = captions
            .filter(|(at, child)| *at < id && (child.role == "heading" || child.tag == "legend"));
        if let Some((_, caption)) = captions.next_back() {
            found.extend(words(&caption.text));
        }
    }
    found.iter().map(|word| standard_spelling(word)).collect()
}
