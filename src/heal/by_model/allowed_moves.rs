//! Checks the *moves* that an AI model suggests when a test cannot reach an element. Examples are
//! scrolling, hovering and opening a menu. A move may click only what opens a menu, a tab or a
//! section, or what closes a dialog.
//!
//! These checks read markup, such as the class `modal`, and never the words on the page. The only
//! text that counts is a symbol such as `☰` or `×`, and a question mark at the end of a text. As a
//! second safeguard, the caller makes the click while the browser holds back its network requests.

use crate::dom::{Capture, CaptureTree, Node, NodeId};
use crate::heal::describe::describe;
use crate::heal::text::compare::is_question;
use crate::heal::text::words::words;
use crate::record::MoveKind;

/// Words in an id or a class that mark an element as a dialog even though it has no such role.
const DIALOG_CLASSES: [&str; 10] = [
    "dialog",
    "modal",
    "popup",
    "popover",
    "overlay",
    "banner",
    "notice",
    "notification",
    "toast",
    "drawer",
];
/// Words in an id or a class that mark an element as a cookie consent notice.
const CONSENT_CLASSES: [&str; 3] = ["consent", "cookie", "cookies"];

/// Checks one move of the model's plan on the element `node`, and returns the reason if it is not
/// allowed.
///
/// `may_show_outcome` is true if the test has sent input, such as a click, to this document, or a
/// request has failed. A dialog may then be the app's response, which the test must see, so no move
/// may close any dialog but a cookie consent notice. A dialog with an alert in it may never be
/// closed.
pub(crate) fn check_move(
    capture: &Capture,
    kind: MoveKind,
    node: Option<NodeId>,
    may_show_outcome: bool,
) -> Result<(), String> {
    let tree = CaptureTree::new(capture);
    let would_be_closed = |dialog: &NodeId| match (kind, node) {
        (MoveKind::Close, Some(id)) => tree.subtree(*dialog).contains(&id),
        _ => kind == MoveKind::PressEscape,
    };
    let may_be_error = |dialog: NodeId| {
        tree.subtree(dialog).any(|inner| tree.node(inner).role.starts_with("alert"))
            || (may_show_outcome && !is_marked_as(tree.node(dialog), &CONSENT_CLASSES))
    };
    if shown_dialogs(&tree).filter(would_be_closed).any(may_be_error) {
        return Err("its plan would put away a message that may be about an error".to_owned());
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
        MoveKind::Open | MoveKind::Close if submits_or_navigates(&tree, id) => {
            "submits a form or leaves the page"
        }
        MoveKind::Open if !opens_section(&tree, id) => {
            "is not marked as opening a menu, a tab or a section"
        }
        MoveKind::Close if !closes_dialog(&tree, id) => "is not what closes a dialog",
        _ => return Ok(()),
    };
    Err(format!("its plan uses {}, which {problem}", describe(node)))
}

/// Returns the text of each visible dialog.
pub(crate) fn open_dialogs(capture: &Capture) -> Vec<&str> {
    let tree = CaptureTree::new(capture);
    shown_dialogs(&tree).map(|dialog| capture.nodes[dialog].text.as_str()).collect()
}

fn shown_dialogs<'t>(tree: &'t CaptureTree<'_>) -> impl Iterator<Item = NodeId> + 't {
    tree.ids().filter(|id| tree.node(*id).visible && is_dialog(tree.node(*id)))
}

/// Whether a click on the element would submit or reset a form, or follow a link to another page.
fn submits_or_navigates(tree: &CaptureTree<'_>, id: NodeId) -> bool {
    let form = tree.ancestors(id).map(|above| tree.node(above)).find(|above| above.tag == "form");
    let is_in_submitting_form = form.map_or(tree.node(id).attribute("form").is_some(), |form| {
        form.attribute("method") != Some("dialog")
    });
    tree.self_and_ancestors(id).any(|at| {
        let node = tree.node(at);
        let kind = node.attribute("type").map(str::to_lowercase);
        match node.tag.as_str() {
            "a" => node.attribute("href").is_some_and(|href| {
                !href.is_empty() && !href.starts_with('#') && !href.starts_with("javascript:")
            }),
            "button" => is_in_submitting_form && kind.as_deref() != Some("button"),
            "input" => {
                is_in_submitting_form
                    && matches!(kind.as_deref(), Some("submit" | "image" | "reset"))
            }
            _ => false,
        }
    })
}

/// Whether the element's markup says that it opens a menu, a tab or a collapsed section. A control
/// whose whole text is a menu symbol, such as `☰`, also counts.
fn opens_section(tree: &CaptureTree<'_>, id: NodeId) -> bool {
    let node = tree.node(id);
    let is_hidden = |name: &str| {
        tree.capture.nodes.iter().any(|other| other.attribute("id") == Some(name) && !other.visible)
    };
    let values =
        |names: [&'static str; 2]| names.into_iter().filter_map(|name| node.attribute(name));
    let is_marked = match node.attribute("aria-haspopup") {
        Some("dialog") => false,
        Some("true" | "menu" | "listbox" | "tree" | "grid") => true,
        _ => {
            node.attribute("aria-expanded") == Some("false")
                || values(["aria-controls", "popovertarget"]).any(is_hidden)
                || values(["data-toggle", "data-bs-toggle"])
                    .any(|toggle| ["dropdown", "tab", "pill", "collapse"].contains(&toggle))
                || ["☰", "⋯", "⋮", "…"].contains(&node.text.as_str())
        }
    };
    node.role == "tab" || node.tag == "summary" || (is_marked && node.interactive)
}

/// Whether a word of the element's id or classes is among `names`. Never true for `<html>` and
/// `<body>`.
fn is_marked_as(node: &Node, names: &[&str]) -> bool {
    let has_name = |attribute: &str| {
        words(node.attribute(attribute).unwrap_or_default())
            .iter()
            .any(|word| names.contains(&word.as_str()))
    };
    !matches!(node.tag.as_str(), "html" | "body") && (has_name("id") || has_name("class"))
}

fn is_dialog(node: &Node) -> bool {
    node.role.ends_with("dialog")
        || node.attribute("popover").is_some()
        || is_marked_as(node, &DIALOG_CLASSES)
        || is_marked_as(node, &CONSENT_CLASSES)
}

/// Whether the element is a control that only dismisses the dialog that it is in: a close button,
/// any control of a consent notice, or the only button of a notice that asks no question.
fn closes_dialog(tree: &CaptureTree<'_>, id: NodeId) -> bool {
    let node = tree.node(id);
    let mut dialogs = Vec::new();
    for above in tree.ancestors(id) {
        if is_dialog(tree.node(above)) {
            dialogs.push(above);
        }
    }
    let Some(&outermost) = dialogs.last() else { return false };
    let is_marked = ["×", "✕", "✖", "✗", "╳"].contains(&node.text.as_str())
        || (node.text.is_empty() && is_marked_as(node, &["close"]))
        || ["data-dismiss", "data-bs-dismiss"].iter().any(|name| node.attribute(name).is_some())
        || node.attribute("popovertargetaction") == Some("hide")
        || node.attribute("command") == Some("close");
    let is_consent_notice =
        dialogs.iter().any(|dialog| is_marked_as(tree.node(*dialog), &CONSENT_CLASSES));
    // A notice that asks nothing and has one button can only be acknowledged.
    let inside = tree.subtree(outermost).skip(1);
    let is_only_button = inside.filter(|inner| tree.node(*inner).interactive).count() == 1
        && !tree.subtree(outermost).any(|at| is_question(&tree.node(at).own_text));
    (node.interactive || node.looks_clickable) && (is_marked || is_consent_notice || is_only_button)
}
