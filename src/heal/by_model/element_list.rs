//! Selects and describes the elements of a page that an AI model is shown, and may choose from,
//! when an action or an assertion of a test cannot find its element.

use crate::dom::{Capture, CaptureTree, Node, NodeId, without_tokens};
use crate::heal::containers::{enclosing_item, spaced_text};
use crate::heal::describe::describe;
use crate::heal::fingerprint::fingerprinter::Fingerprinter;
use crate::heal::heal_request::{HealRequest, Purpose};
use crate::heal::propose::ranking::rank_by_similarity;
use crate::heal::similar_elements::rank_by_locator_words;
use crate::heal::text::words::words;
use crate::sorting;

/// How many of the likeliest elements are put at the top of the list.
const SHORT_LIST: usize = 5;
/// The most characters of a row's text in an element's description.
const LONGEST_ROW: usize = 60;

/// Returns at most `limit` visible elements to show to the model. The likeliest matches for
/// `request` come first. The rest follow with those in the viewport before those outside it, and
/// within each group controls before text.
pub(crate) fn elements_for_model(
    capture: &Capture,
    request: Option<&HealRequest<'_>>,
    limit: usize,
) -> Vec<NodeId> {
    let tree = CaptureTree::new(capture);
    // Leave out elements that are positioned off the page or shrunk to a dot. No user sees their
    // text, and a page could use it to smuggle instructions to the model. An `<input>` with a label
    // is kept even then.
    let is_visible_to_user = |id: &NodeId| {
        let node = tree.node(*id);
        let is_on_page = node.bounds.is_some_and(|[x, y, width, height]| {
            x + width > 0 && y + height > 0 && width * height > 4
        });
        node.visible
            && (is_on_page || (node.interactive && !node.labels.is_empty() && node.tag == "input"))
    };
    let likeliest = match request {
        Some(HealRequest { memory: Some(remembered), .. }) => {
            let ranking = rank_by_similarity(&Fingerprinter::new(&tree), remembered, Purpose::Act);
            ranking.iter().map(|ranked| ranked.node).collect()
        }
        Some(request) => rank_by_locator_words(capture, request.parts),
        None => Vec::new(),
    };
    let control_of = |id: NodeId| {
        tree.self_and_ancestors(id).take(3).find(|at| tree.node(*at).interactive).unwrap_or(id)
    };
    let mut listed = Vec::new();
    for id in likeliest.into_iter().map(control_of).filter(is_visible_to_user).take(SHORT_LIST) {
        if !listed.contains(&id) {
            listed.push(id);
        }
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
    let mut others = Vec::new();
    for id in tree.ids() {
        if is_visible_to_user(&id)
            && !listed.contains(&id)
            && (is_control(tree.node(id)) || is_text(id))
        {
            others.push(id);
        }
    }
    sorting::sort_by_key(&mut others, |id| {
        (capture.bounds_in_viewport(*id).is_none(), !is_control(tree.node(*id)))
    });
    listed.extend(others);
    listed.truncate(limit);
    listed
}

/// Returns the texts of the element's peers: the first few visible elements with the same path of
/// tags from the root. A peer in a row or card gives that row's text. The texts are stored with a
/// model's decision, since a choice such as "the cheapest plan" holds only among the same plans.
pub(crate) fn peer_texts(capture: &Capture, id: NodeId) -> Vec<String> {
    const PEERS_KEPT: usize = 6;
    let capture = capture.with_masked_text_hidden();
    let tree = CaptureTree::new(&capture);
    let path = |id: NodeId| tree.self_and_ancestors(id).map(|at| &tree.node(at).tag);
    let peers = tree.ids().filter(|other| tree.node(*other).visible && path(*other).eq(path(id)));
    let text_of = |peer: NodeId| {
        let text = spaced_text(&tree, enclosing_item(&tree, peer).unwrap_or(peer));
        without_tokens(&text).chars().take(2 * LONGEST_ROW).collect()
    };
    peers.take(PEERS_KEPT).map(text_of).collect()
}

/// Whether there are as many peers (see [`peer_texts`]) as before, and the words of each earlier
/// peer are all found in one of the current peers.
pub(crate) fn are_same_peers(before: &[String], now: &[String]) -> bool {
    let has_words_of = |peer: &String, earlier: &String| {
        words(earlier).iter().all(|word| words(peer).contains(word))
    };
    before.len() == now.len()
        && before.iter().all(|earlier| now.iter().any(|peer| has_words_of(peer, earlier)))
}

/// Returns a function that describes an element of the page in one line for the model: its role,
/// name, row and state, but not its position on the screen.
pub(crate) fn element_describer(capture: &Capture) -> impl Fn(NodeId) -> String + '_ {
    let tree = CaptureTree::new(capture);
    move |id| {
        let node = tree.node(id);
        let mut line = describe(node);
        if let Some(row) = enclosing_item(&tree, id)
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
