//! The elements that a model is shown.

use crate::dom::{Capture, Node, NodeId, Tree, without_tokens};
use crate::heal::context::{describe, record_around, spaced_text};
use crate::heal::fingerprint::Fingerprinter;
use crate::heal::words::words;
use crate::heal::{Purpose, Request, nearest, propose};

const SHORT_LIST: usize = 5;
const LONGEST_ROW: usize = 60;

/// Visible elements: the healer's short list for `request`, then controls, then text, and what is on
/// the screen before what is not.
pub(crate) fn listing(
    capture: &Capture,
    request: Option<&Request<'_>>,
    most: usize,
) -> Vec<NodeId> {
    let tree = Tree::new(capture);
    // Text that is parked off the page or shrunk to a dot is for no one's eyes, and a way to smuggle orders in.
    let is_seen = |id: &NodeId| {
        let node = tree.node(*id);
        let is_on_page = node.bounds.is_some_and(|[x, y, width, height]| {
            x + width > 0 && y + height > 0 && width * height > 4
        });
        node.visible
            && (is_on_page || (node.interactive && !node.labels.is_empty() && node.tag == "input"))
    };
    let likeliest = match request {
        Some(Request { memory: Some(likeness), .. }) => {
            let ranking =
                propose::rank(&Fingerprinter::new(&tree), likeness, Purpose::Act, &|_, _| {});
            ranking.iter().map(|ranked| ranked.node).collect()
        }
        Some(request) => nearest::ranked(capture, request.parts),
        None => Vec::new(),
    };
    let control_of = |id: NodeId| {
        std::iter::once(id)
            .chain(tree.ancestors(id).take(2))
            .find(|at| tree.node(*at).interactive)
            .unwrap_or(id)
    };
    let mut listed = Vec::new();
    for id in likeliest.into_iter().map(control_of).filter(is_seen).take(SHORT_LIST) {
        listed.extend((!listed.contains(&id)).then_some(id));
    }
    let is_control = |node: &Node| {
        node.interactive
            || node.looks_clickable
            || matches!(node.tag.as_str(), "canvas" | "iframe")
            || node.role.ends_with("dialog")
    };
    let is_text = |id: NodeId| {
        !tree.node(id).own_text.is_empty()
            && !tree.ancestors(id).take(3).any(|above| tree.node(above).interactive)
    };
    let mut others: Vec<NodeId> = tree
        .ids()
        .filter(|id| {
            is_seen(id) && !listed.contains(id) && (is_control(tree.node(*id)) || is_text(*id))
        })
        .collect();
    others.sort_by_key(|id| (capture.on_screen(*id).is_none(), !is_control(tree.node(*id))));
    listed.extend(others);
    listed.truncate(most);
    listed
}

/// What the elements built like this one say, each with its row. A choice such as "the cheapest
/// plan" holds only among the same plans.
pub(crate) fn peers_of(capture: &Capture, id: NodeId) -> Vec<String> {
    const PEERS_KEPT: usize = 6;
    let capture = capture.with_masked_text_hidden();
    let tree = Tree::new(&capture);
    let path =
        |id: NodeId| std::iter::once(id).chain(tree.ancestors(id)).map(|at| &tree.node(at).tag);
    let peers = tree.ids().filter(|other| tree.node(*other).visible && path(*other).eq(path(id)));
    let says = |peer: NodeId| {
        let text = spaced_text(&tree, record_around(&tree, peer).unwrap_or(peer));
        without_tokens(&text).chars().take(2 * LONGEST_ROW).collect()
    };
    peers.take(PEERS_KEPT).map(says).collect()
}

/// Whether there are as many peers as before, and each says the words that one said then.
pub(crate) fn are_same_peers(before: &[String], now: &[String]) -> bool {
    let says =
        |peer: &String, said: &String| words(said).iter().all(|word| words(peer).contains(word));
    before.len() == now.len() && before.iter().all(|said| now.iter().any(|peer| says(peer, said)))
}

/// One line for each element, without its place on the screen.
pub(crate) fn line_of(capture: &Capture) -> impl Fn(NodeId) -> String + '_ {
    let tree = Tree::new(capture);
    move |id| {
        let node = tree.node(id);
        let mut line = describe(node);
        if let Some(row) = record_around(&tree, id)
            .filter(|row| *row != id)
            .map(|row| spaced_text(&tree, row))
            .filter(|row| !row.is_empty())
        {
            let start: String = row.chars().take(LONGEST_ROW).collect();
            line += &format!(
                " in the row {:?}",
                if start.len() < row.len() { start + "…" } else { start }
            );
        }
        let states = [
            (node.disabled, ", disabled"),
            (node.attribute("aria-expanded") == Some("false"), ", collapsed"),
            (node.attribute("aria-selected") == Some("true"), ", selected"),
        ];
        line.extend(states.into_iter().filter_map(|(holds, state)| holds.then_some(state)));
        line
    }
}
