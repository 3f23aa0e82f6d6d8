//! Finds the row, list item or card that an element is in, and the header of the element's table
//! column. The texts of the row and of the header say which of many similar elements is meant, such
//! as which "Delete" button. Those texts are part of the element's fingerprint, the description by
//! which a later run finds the element again if its locator breaks.

use super::classify::has_truncated_text;
use super::fingerprinter::Fingerprinter;
use super::headings::heading_text;
use super::search_limits::ELEMENTS_OF_A_ROW;
use super::stored_text::{LONGEST_CAPTION, shortened, stored_text, title_of_row};
use crate::dom::{Node, NodeId};
use crate::heal::text::compare::{has_words, is_same_text, is_time};

/// Returns the row, list item or card that contains the element, with the texts in it that say what
/// the element is about. An item that has no text or named picture except on buttons and on the
/// element itself, as in a menu or a toolbar, does not count as a row. A column header has no row.
pub(in crate::heal) fn row_of(
    page: &Fingerprinter<'_>,
    id: NodeId,
) -> Option<(NodeId, Vec<String>)> {
    let tree = page.tree;
    let own_name = &page.name_of(id).text;
    if tree.node(id).role == "columnheader" {
        return None;
    }
    let is_item = |container: &NodeId| {
        let node = tree.node(*container);
        let siblings = tree.siblings(*container);
        let index = page.facts[*container].index;
        let [previous, next] = [siblings.get(index.wrapping_sub(1)), siblings.get(index + 1)];
        // A card has no role. It is recognized by an adjacent sibling that contains an element with
        // the same tag, role and name as the element `id`. A container with so much text that the
        // text was cut off in the copy of the page is not taken for a card.
        let repeats_control = |other: &NodeId| {
            !has_truncated_text(node)
                && tree.subtree(*other).take(ELEMENTS_OF_A_ROW).any(|inner| {
                    tree.node(inner).tag == tree.node(id).tag
                        && tree.node(inner).role == tree.node(id).role
                        && page.name_of(inner).text == *own_name
                })
        };
        node.tag == "tr"
            || matches!(&*node.role, "row" | "listitem" | "article" | "treeitem")
            || previous.is_some_and(repeats_control)
            || next.is_some_and(repeats_control)
    };
    let texts_of = |row: NodeId| -> Option<(NodeId, Vec<String>)> {
        let is_nested_item = |at: NodeId| {
            let mut between = tree.self_and_ancestors(at).take_while(|above| *above != row);
            between.any(|above| {
                tree.node(above).tag == tree.node(row).tag && tree.node(above).role == "listitem"
            })
        };
        let is_of_button = |at: NodeId| {
            page.control_of(at).is_some_and(|control| tree.node(control).role == "button")
        };
        let is_informative = |piece: &&str| has_words(piece) && !is_same_text(piece, own_name);
        let mut pieces: Vec<&str> = Vec::new();
        let mut picture_names: Vec<&str> = Vec::new();
        for at in tree.subtree(row).take(ELEMENTS_OF_A_ROW) {
            if tree.subtree(id).contains(&at) || is_of_button(at) || is_nested_item(at) {
                continue;
            }
            if tree.node(at).role == "img" {
                picture_names.extend(Some(&*tree.node(at).name).filter(is_informative));
            } else {
                pieces.extend(page.direct_text(at).filter(is_informative));
            }
        }
        if pieces.is_empty() {
            pieces = picture_names;
        }
        let (first, rest) = pieces.split_first()?;
        let mut texts = vec![title_of_row(first)];
        for piece in rest {
            texts.extend(stored_text(piece));
        }
        Some((row, texts))
    };
    // An `<article>` with a long text is the page's content, and not a card.
    let is_small = |container: &NodeId| {
        !has_truncated_text(tree.node(*container)) || tree.node(*container).role != "article"
    };
    for container in tree.ancestors(id).take(8) {
        // Stop at a navigation region, such as a `<nav>`: neither it nor anything around it is a
        // row.
        if tree.node(container).role == "navigation" {
            break;
        }
        if is_item(&container)
            && is_small(&container)
            && let Some(row) = texts_of(container)
        {
            return Some(row);
        }
    }
    None
}

/// Returns the times and dates in the element's row.
pub(in crate::heal) fn times_in_row(page: &Fingerprinter<'_>, id: NodeId) -> Vec<String> {
    let Some((row, _)) = row_of(page, id) else { return Vec::new() };
    let mut times = Vec::new();
    for at in page.tree.subtree(row).take(ELEMENTS_OF_A_ROW) {
        let Some(text) = page.direct_text(at) else { continue };
        for word in text.split(' ') {
            if is_time(word) {
                times.push(shortened(word, LONGEST_CAPTION));
            }
        }
    }
    times
}

/// Whether the first text of `row` is inside the element.
pub(in crate::heal) fn is_title_of_row(page: &Fingerprinter<'_>, id: NodeId, row: NodeId) -> bool {
    let first_text = page.tree.subtree(row).find(|at| page.direct_text(*at).is_some());
    first_text.is_some_and(|at| page.tree.subtree(id).contains(&at))
}

/// Whether `row` and the siblings nearest to it (up to five rows in all) each have the text, so
/// that it does not distinguish them. False if there are fewer than three rows to compare.
pub(super) fn is_in_every_row(page: &Fingerprinter<'_>, row: NodeId, text: &str) -> bool {
    let tree = page.tree;
    let index = page.facts[row].index;
    let near = tree.siblings(row).iter().skip(index.saturating_sub(2)).take(5);
    let has_text =
        |other: &&NodeId| tree.subtree(**other).any(|inner| tree.node(inner).own_text == text);
    near.len() > 2 && near.into_iter().all(|other| has_text(&other))
}

/// Returns the header text of the table column that the element is in, if there is one.
pub(super) fn column_of(page: &Fingerprinter<'_>, id: NodeId) -> Option<String> {
    let tree = page.tree;
    let is_cell = |node: &Node| node.tag == "td" || node.role.ends_with("cell");
    let cell = tree.self_and_ancestors(id).find(|at| is_cell(tree.node(*at)))?;
    let is_table = |node: &Node| node.tag == "table" || matches!(&*node.role, "table" | "grid");
    let table = tree.ancestors(cell).find(|above| is_table(tree.node(*above)))?;
    let is_row = |node: &Node| node.tag == "tr" || node.role == "row";
    let first_row = (table..cell).find(|inner| is_row(tree.node(*inner)))?;
    let position = tree.node(cell).position;
    let header =
        *tree.children(first_row).iter().find(|at| tree.node(**at).position == position)?;
    let is_in_head = tree.ancestors(header).take(2).any(|above| tree.node(above).tag == "thead");
    let is_header =
        is_in_head || tree.node(header).tag == "th" || tree.node(header).role == "columnheader";
    is_header.then(|| heading_text(page, header))
}
