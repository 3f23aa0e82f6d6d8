//! Collects the texts around an element that a user would read together with it, such as the
//! question above an "OK" button. They are part of the element's fingerprint, the description by
//! which a later run finds the element again if its locator breaks.

use super::classify::{has_truncated_text, heading_in, is_heading};
use super::fingerprinter::{Fingerprinter, tag_bit};
use super::search_limits::{ELEMENTS_OF_A_SIBLING, SIBLINGS_ON_EACH_SIDE};
use super::stored_text::{LONGEST_CAPTION, shortened, stored_text};
use crate::dom::{Node, NodeId};
use crate::heal::text::compare::{is_same_text, is_time};

/// How many plain texts next to the element a fingerprint keeps.
const TEXTS_BESIDE: usize = 3;

/// How many ancestors nearby text is collected from, not counting those that add no text.
const NEAR_LEVELS: usize = 3;

/// Returns every text near the element, including headings and the names of controls.
pub(in crate::heal) fn texts_near(page: &Fingerprinter<'_>, id: NodeId) -> Vec<String> {
    let mut texts = Vec::new();
    for level in text_levels_around(page, id) {
        for at in level {
            texts.extend(page.direct_text(at).and_then(stored_text));
        }
    }
    texts
}

/// Returns the texts near an element that is not in a row of a table or list. Goes outwards from
/// ancestor to ancestor, and stops after the first one that adds a heading, or a text that does not
/// belong to another control. That text is taken as the title of the box, such as a product card,
/// that holds the element. Anything further out belongs to other boxes.
pub(in crate::heal) fn texts_up_to_title(page: &Fingerprinter<'_>, id: NodeId) -> Vec<String> {
    let mut texts = Vec::new();
    for level in text_levels_around(page, id) {
        for at in &level {
            texts.extend(page.direct_text(*at).and_then(stored_text));
        }
        let is_of_other_control = |at: &NodeId| {
            page.control_of(*at).is_some_and(|control| !page.tree.subtree(control).contains(&id))
        };
        if level.iter().any(|at| is_in_heading(page, *at) || !is_of_other_control(at)) {
            break;
        }
    }
    texts
}

/// Returns the nearest texts that are not part of a control, a heading or the element's own name.
/// Only the first two groups from `text_levels_around` are searched, and the texts all come from
/// the first group that has any. A text that is drawn far from the element is left out.
pub(super) fn plain_texts_beside(page: &Fingerprinter<'_>, id: NodeId) -> Vec<String> {
    let tree = page.tree;
    // A field with no label is named by the words next to it. Those words are part of its parent's
    // text, so that text is left out.
    let holds_label =
        |at: NodeId| tree.node(id).parent == Some(at) && !tree.node(id).caption.is_empty();
    let is_plain =
        |at: NodeId| page.control_of(at).is_none() && !is_in_heading(page, at) && !holds_label(at);
    let mut texts = Vec::new();
    for level in text_levels_around(page, id).take(2) {
        for at in level {
            if is_plain(at)
                && is_close(tree.node(id), tree.node(at))
                && let Some(piece) = page.direct_text(at)
                && !is_same_text(piece, &page.name_of(id).text)
            {
                texts.extend(stored_text(piece));
            }
            if texts.len() == TEXTS_BESIDE {
                break;
            }
        }
        if !texts.is_empty() {
            break;
        }
    }
    texts
}

/// Returns the short text that introduces an element, such as "Total" before a price. Meant for
/// elements that are not controls. The text is the parent's own text, or else that of the nearest
/// earlier sibling that shows any. Returns an empty string if there is no such text, or if it is
/// too long, is a time, or comes from a sibling that is a heading. If the element is in wrappers
/// that have no other text, the parent and the siblings are those of the outermost wrapper.
pub(super) fn caption_of(page: &Fingerprinter<'_>, id: NodeId) -> String {
    let tree = page.tree;
    let has_same_text = |container: &NodeId| tree.node(*container).text == tree.node(id).text;
    let outer = tree.ancestors(id).take_while(has_same_text).last().unwrap_or(id);
    let earlier = tree.siblings(outer)[..page.facts[outer].index].iter().rev();
    let mut shown =
        earlier.take(SIBLINGS_ON_EACH_SIDE).filter(|sibling| tree.node(**sibling).visible);
    let before = shown.find(|sibling| !tree.node(**sibling).text.is_empty());
    let before = before.filter(|sibling| heading_in(tree, **sibling).is_none());
    let in_parent = tree.node(outer).parent.and_then(|parent| page.direct_text(parent));
    let text = in_parent.map(str::to_owned).or(before.map(|sibling| page.shown_text(*sibling)));
    let text = text.filter(|text| text.chars().count() <= LONGEST_CAPTION && !is_time(text));
    shortened(&text.unwrap_or_default(), LONGEST_CAPTION)
}

/// Returns the elements with text near `id`, in one group for each ancestor, innermost first.
fn text_levels_around(page: &Fingerprinter<'_>, id: NodeId) -> impl Iterator<Item = Vec<NodeId>> {
    let tree = page.tree;
    let containers =
        tree.self_and_ancestors(id).take_while(|container| tree.node(*container).tag != "body");
    let levels = containers.map(move |container| text_level(page, container, id));
    levels.filter(|level| !level.is_empty()).take(NEAR_LEVELS)
}

/// Returns the elements with text just outside `container`: its parent, and the elements in those
/// siblings whose text may be about `target`.
fn text_level(page: &Fingerprinter<'_>, container: NodeId, target: NodeId) -> Vec<NodeId> {
    let tree = page.tree;
    let mut level = Vec::new();
    level.extend(tree.node(container).parent);
    for sibling in relevant_siblings(page, container, target) {
        // Skip a large block, which is a sibling with children and a long text. Only its first few
        // elements would be collected, and those describe that block and not `target`.
        if has_truncated_text(tree.node(sibling)) && !tree.children(sibling).is_empty() {
            continue;
        }
        for inner in tree.subtree(sibling).take(ELEMENTS_OF_A_SIBLING) {
            level.push(inner);
        }
    }
    level.retain(|at| page.direct_text(*at).is_some());
    level
}

/// Returns the siblings of `container` whose text may be about `target`: first those before it,
/// nearest first, then those after it. Each direction stops at another item of the same list.
fn relevant_siblings(page: &Fingerprinter<'_>, container: NodeId, target: NodeId) -> Vec<NodeId> {
    let siblings = page.tree.siblings(container);
    let index = page.facts[container].index;
    let (before, after) = (&siblings[..index], siblings.get(index + 1..).unwrap_or_default());
    let mut relevant = Vec::new();
    for &sibling in before.iter().rev().take(SIBLINGS_ON_EACH_SIDE) {
        if is_other_list_item(page, sibling, container, target) {
            break;
        }
        relevant.push(sibling);
    }
    // Skip all siblings after an `<li>`. Such a sibling is another item, or the title of the items
    // that follow, and is not about this item.
    if page.tree.node(container).tag == "li" {
        return relevant;
    }
    for &sibling in after.iter().take(SIBLINGS_ON_EACH_SIDE) {
        if is_other_list_item(page, sibling, container, target) {
            break;
        }
        relevant.push(sibling);
    }
    relevant
}

/// Whether `other` is another item of the same list as its sibling `container`, which is or
/// contains `target`. If so, the text of `other` is not about `target`. The two siblings must have
/// the same tag, and `other` must be or contain an element with the tag of `target`. Their tag must
/// also be usual for items, as `<li>` is. If `container` is not `target` itself, any tag will do if
/// the siblings look built from the same template. Table cells never count as items.
fn is_other_list_item(
    page: &Fingerprinter<'_>,
    other: NodeId,
    container: NodeId,
    target: NodeId,
) -> bool {
    let (a, b) = (page.tree.node(other), page.tree.node(container));
    fn first_class(node: &Node) -> Option<&str> {
        node.attribute("class")?.split_whitespace().next()
    }
    let is_item =
        matches!(&*a.tag, "tr" | "li" | "article" | "section" | "fieldset" | "ul" | "form");
    let has_same_template = container != target
        && first_class(a) == first_class(b)
        && (first_class(a).is_some() || page.facts[other].tags == page.facts[container].tags);
    a.tag == b.tag
        && !matches!(&*a.tag, "td" | "th")
        && page.facts[other].tags & tag_bit(page.tree.node(target)) != 0
        && (is_item || has_same_template)
}

/// Whether the element, its parent or its grandparent is a heading.
fn is_in_heading(page: &Fingerprinter<'_>, id: NodeId) -> bool {
    let mut containers = page.tree.self_and_ancestors(id).take(3);
    containers.any(|container| is_heading(page.tree.node(container)))
}

/// Whether two elements are drawn close enough to be read together. Returns true if either is
/// hidden, since its position is unknown.
fn is_close(a: &Node, b: &Node) -> bool {
    const FURTHEST_ACROSS: i32 = 400;
    const FURTHEST_DOWN: i32 = 120;
    let Some(([ax, ay, aw, ah], [bx, by, bw, bh])) = a.bounds.zip(b.bounds) else { return true };
    (ax - bx - bw).max(bx - ax - aw) < FURTHEST_ACROSS
        && (ay - by - bh).max(by - ay - ah) < FURTHEST_DOWN
}
