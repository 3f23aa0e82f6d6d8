//! What may be clicked to clear the way: only what opens a menu, tab or section, or closes a dialog.

use crate::dom::{Capture, Node, NodeId, Tree};
use crate::heal::acts::{is_grave, reports_failure};
use crate::heal::context::{describe, spaced_text};
use crate::heal::words::words;
use crate::record::MoveKind;

const OPENERS: &str = "menu,open menu,main menu,toggle menu,toggle navigation,more,more options,more actions,show more";
const CLOSERS: &str = "close,dismiss,x,cancel,no thanks,not now,later,maybe later,got it,skip";
const COOKIE_ANSWERS: &str = "ok,accept,agree,understand,allow,reject,decline,necessary,essential";
/// What a dialog may be called, in its markup and on its button.
const DIALOGS: &str = "dialog,modal,popup,popover,overlay,banner,notice,notification,toast,consent,cookie,cookies,window,drawer";

fn is_listed(list: &str, phrase: &str) -> bool {
    list.split(',').any(|known| known == phrase)
}

pub(crate) fn check_move(
    capture: &Capture,
    kind: MoveKind,
    node: Option<NodeId>,
) -> Result<(), String> {
    let tree = Tree::new(capture);
    let is_in_reach = |dialog: &NodeId| match (kind, node) {
        (MoveKind::Close, Some(id)) => tree.within(*dialog).contains(&id),
        _ => kind == MoveKind::PressEscape,
    };
    let mut dialogs = tree
        .ids()
        .filter(|id| tree.node(*id).visible && is_dialog(tree.node(*id)))
        .filter(is_in_reach);
    if dialogs.any(|dialog| reports_failure(&spaced_text(&tree, dialog))) {
        return Err("its plan would put away a message about an error".to_owned());
    }
    let Some(id) = node else {
        let needs_element = matches!(kind, MoveKind::Hover | MoveKind::Open | MoveKind::Close);
        return if needs_element {
            Err("a move of its plan names no element".to_owned())
        } else {
            Ok(())
        };
    };
    let node = tree.node(id);
    let problem = match kind {
        _ if !node.visible => "is hidden",
        MoveKind::Open | MoveKind::Close if commits(&tree, id) => {
            "submits a form or leaves the page"
        }
        MoveKind::Open if !opens(&tree, id) => {
            "is not marked as opening a menu, a tab or a section"
        }
        MoveKind::Close if !closes(&tree, id) => "is not what closes a dialog",
        _ => return Ok(()),
    };
    Err(format!("its plan uses {}, which {problem}", describe(node)))
}

fn commits(tree: &Tree<'_>, id: NodeId) -> bool {
    let form = tree.ancestors(id).map(|above| tree.node(above)).find(|above| above.tag == "form");
    let sends = form.map_or(tree.node(id).attribute("form").is_some(), |form| {
        form.attribute("method") != Some("dialog")
    });
    std::iter::once(id).chain(tree.ancestors(id)).map(|at| tree.node(at)).any(|node| {
        let kind = node.attribute("type").map(str::to_lowercase);
        match node.tag.as_str() {
            "a" => node.attribute("href").is_some_and(|href| {
                !href.is_empty() && !href.starts_with('#') && !href.starts_with("javascript:")
            }),
            "button" => sends && kind.as_deref() != Some("button"),
            "input" => sends && matches!(kind.as_deref(), Some("submit" | "image" | "reset")),
            _ => false,
        }
    })
}

fn label(node: &Node) -> &str {
    if node.name.is_empty() { &node.text } else { &node.name }
}

fn opens(tree: &Tree<'_>, id: NodeId) -> bool {
    let node = tree.node(id);
    let is_hidden = |name: &str| {
        tree.capture.nodes.iter().any(|other| other.attribute("id") == Some(name) && !other.visible)
    };
    let toggles =
        ["data-toggle", "data-bs-toggle"].into_iter().filter_map(|name| node.attribute(name));
    let is_marked = match node.attribute("aria-haspopup") {
        Some("dialog") => false,
        Some("true" | "menu" | "listbox" | "tree" | "grid") => true,
        _ => {
            node.attribute("aria-expanded") == Some("false")
                || ["aria-controls", "popovertarget"]
                    .into_iter()
                    .filter_map(|name| node.attribute(name))
                    .any(is_hidden)
                || toggles
                    .into_iter()
                    .any(|toggle| ["dropdown", "tab", "pill", "collapse"].contains(&toggle))
                || is_listed(OPENERS, &words(label(node)).join(" "))
                || ["☰", "⋯", "⋮", "…"].contains(&label(node))
        }
    };
    node.role == "tab"
        || node.tag == "summary"
        || (is_marked && node.interactive && !is_grave(label(node)))
}

fn is_dialog(node: &Node) -> bool {
    let names = ["id", "class"].into_iter().filter_map(|name| node.attribute(name));
    matches!(node.role.as_str(), "dialog" | "alertdialog")
        || node.attribute("popover").is_some()
        || (!matches!(node.tag.as_str(), "html" | "body")
            && names.flat_map(words).any(|word| is_listed(DIALOGS, &word)))
}

fn closes(tree: &Tree<'_>, id: NodeId) -> bool {
    let holders: Vec<NodeId> =
        tree.ancestors(id).filter(|above| is_dialog(tree.node(*above))).collect();
    let dialogs: Vec<&Node> = holders.iter().map(|holder| tree.node(*holder)).collect();
    let times_said = |word: &str| {
        dialogs
            .iter()
            .map(|dialog| dialog.text.to_lowercase().matches(word).count())
            .max()
            .unwrap_or(0)
    };
    let (node, mut said) = (tree.node(id), words(label(tree.node(id))));
    said.retain(|word| !is_listed(DIALOGS, word) && !["this", "all"].contains(&word.as_str()));
    let phrase = said.join(" ");
    let is_cross = ["×", "✕", "✖", "✗", "╳"].contains(&label(node))
        || (phrase.is_empty()
            && node.values_of("class").into_iter().flat_map(words).any(|word| word == "close"));
    // Under "Cancel this order?", Cancel may be the deed itself.
    let is_the_question = ["cancel", "close", "skip"].contains(&phrase.as_str())
        && times_said(&phrase) > node.text.to_lowercase().matches(&phrase).count();
    let is_answer = (is_listed(CLOSERS, &phrase) && !is_the_question)
        || (times_said("cookie") > 0 && said.iter().any(|word| is_listed(COOKIE_ANSWERS, word)))
        || (phrase == "ok"
            && times_said("?") == 0
            && holders.last().is_some_and(|holder| {
                tree.within(*holder)
                    .filter(|inner| tree.node(*inner).interactive && inner != holder)
                    .count()
                    == 1
            }));
    !dialogs.is_empty() && (node.interactive || node.looks_clickable) && (is_cross || is_answer)
}
