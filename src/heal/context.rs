//! What surrounds an element.

use super::identifier::Identifier;
use super::words::words;
use crate::dom::{Node, NodeId, TEST_ID, Tree};

/// Attributes that exist to give an element a name of its own.
pub(super) const NAMING_ATTRIBUTES: [&str; 7] =
    ["id", TEST_ID, "data-test", "data-test-id", "data-cy", "data-qa", "name"];

/// An element as a person would point to it, such as `button "Log in" (#login)`.
pub(super) fn describe(node: &Node) -> String {
    let what = if node.role.is_empty() { &node.tag } else { &node.role };
    let text = if node.name.is_empty() { &node.text } else { &node.name };
    let mut shown: String = text.chars().take(40).collect();
    if shown.len() < text.len() {
        shown.push('…');
    }
    let name = if shown.is_empty() { String::new() } else { format!(" {shown:?}") };
    let handle = NAMING_ATTRIBUTES.iter().chain(&["class"]).find_map(|name| {
        Some(format!(" ({})", crate::dom::attribute_css(name, node.values_of(name).first()?)))
    });
    format!("{what}{name}{}", handle.unwrap_or_default())
}

/// The identifiers that the element was given to be found by.
pub(super) fn names_of(node: &Node) -> impl Iterator<Item = Identifier> {
    NAMING_ATTRIBUTES.iter().filter_map(|name| node.attribute(name)).map(Identifier::parse)
}

/// The row, list item or card that holds the element and says more than the element does.
pub(super) fn record_around(tree: &Tree<'_>, id: NodeId) -> Option<NodeId> {
    let text = &tree.node(id).text;
    let is_record = |&around: &NodeId| {
        let node = tree.node(around);
        let is_item = matches!(node.role.as_str(), "row" | "listitem" | "article" | "treeitem");
        let mut classes = node.values_of("class").into_iter().flat_map(words);
        let is_card =
            classes.any(|word| ["card", "item", "tile", "entry"].contains(&word.as_str()));
        (is_item || (is_card && !holds_field(tree, around)) || has_twin(tree, around))
            && (around == id || node.text != *text)
    };
    std::iter::once(id).chain(tree.ancestors(id)).find(is_record)
}

/// The visible text within an element, with a space between any two elements' texts.
pub(super) fn spaced_text(tree: &Tree<'_>, id: NodeId) -> String {
    let shown = tree
        .within(id)
        .take(200)
        .map(|inner| tree.node(inner))
        .filter(|node| node.visible && !node.own_text.is_empty());
    shown.map(|node| node.own_text.as_str()).collect::<Vec<_>>().join(" ")
}

/// Whether a sibling was stamped from the same template, controls and all.
fn has_twin(tree: &Tree<'_>, id: NodeId) -> bool {
    let node = tree.node(id);
    let shape = |id: NodeId| tree.children(id).iter().map(|child| &tree.node(*child).tag);
    let is_twin = |&&other: &&NodeId| {
        let sibling = tree.node(other);
        other != id
            && sibling.tag == node.tag
            && sibling.values_of("class").first() == node.values_of("class").first()
            && shape(other).eq(shape(id))
    };
    tree.children(id).len() > 1
        && !holds_field(tree, id)
        && tree.siblings(id).iter().any(|id| is_twin(&id))
}

/// The rows of a form are alike, and a form may be styled as a card, but neither is a record.
fn holds_field(tree: &Tree<'_>, id: NodeId) -> bool {
    tree.within(id).any(|inner| tree.node(inner).editable)
}

/// The words of the element's ancestors: their identifiers, names and headings.
pub(super) fn words_around(tree: &Tree<'_>, id: NodeId) -> Vec<String> {
    let mut found = Vec::new();
    for ancestor in tree.ancestors(id) {
        let node = tree.node(ancestor);
        found.push(node.tag.clone());
        for name in NAMING_ATTRIBUTES.iter().chain(&["class", "aria-label"]) {
            found.extend(node.attribute(name).into_iter().flat_map(words));
        }
        let captions = tree.children(ancestor).iter().map(|child| (*child, tree.node(*child)));
        let mut captions = captions
            .filter(|(at, child)| *at < id && (child.role == "heading" || child.tag == "legend"));
        found
            .extend(captions.next_back().into_iter().flat_map(|(_, caption)| words(&caption.text)));
    }
    found.iter().map(|word| super::words::canonical(word)).collect()
}
