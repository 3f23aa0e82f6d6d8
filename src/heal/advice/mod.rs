//! What a model may choose from, and the checks on its choice. It supplies the judgement that two
//! names mean the same; every other rule of healing binds it.

mod listing;
mod moves;
mod vetting;

pub(crate) use listing::{are_same_peers, line_of, listing, peers_of};
pub(crate) use moves::{check_move, open_dialogs};
pub(super) use vetting::is_variant_id;

use super::context::describe;
use super::fingerprint::Fingerprinter;
use super::{Purpose, Request, Substitute, by_spelling, replacement};
use crate::config::ActionKind;
use crate::dom::{Capture, Node, NodeId, Tree};

/// What the model has chosen.
pub(crate) struct Choice {
    pub node: NodeId,
    /// It means a point within that element.
    pub is_point: bool,
    pub action: Option<ActionKind>,
}

/// A substitute without reasons or confidence, or why the choice is refused.
pub(crate) fn vet(
    capture: &Capture,
    request: &Request<'_>,
    choice: &Choice,
) -> Result<Substitute, String> {
    let (tree, id) = (Tree::new(capture), choice.node);
    let page = Fingerprinter::new(&tree);
    let checked =
        check_action(tree.node(id), request.purpose, choice).and_then(|()| match request.memory {
            Some(likeness) => vetting::vet_remembered(&page, request, likeness, id),
            None => {
                by_spelling::objection(&tree, request, id).map_or(Ok(()), Err)?;
                vetting::vet_unremembered(&page, request, id)
            }
        });
    let substitute =
        checked.map_err(|why| format!("it chose {}, but {why}", describe(tree.node(id))))?;
    Ok(Substitute { offers: replacement::offers(&page, id, request), ..substitute })
}

fn check_action(node: &Node, purpose: Purpose, choice: &Choice) -> Result<(), String> {
    let is_pointed_at = matches!(choice.action, Some(ActionKind::Click | ActionKind::Hover));
    let is_able = match (purpose, choice.action) {
        _ if choice.is_point => node.tag == "canvas" && is_pointed_at && purpose == Purpose::Act,
        (Purpose::EnterFrame, _) => matches!(node.tag.as_str(), "iframe" | "frame"),
        (Purpose::Fill, _) => node.editable,
        (_, Some(ActionKind::Fill)) => node.tag == "select",
        (_, Some(ActionKind::Check)) => matches!(
            node.role.as_str(),
            "checkbox" | "radio" | "switch" | "menuitemcheckbox" | "menuitemradio"
        ),
        (_, Some(ActionKind::Click)) => {
            node.interactive || node.looks_clickable || node.tag == "label"
        }
        (_, Some(ActionKind::Press)) => node.interactive,
        _ => true,
    };
    match (node.visible, is_able, node.disabled && matches!(purpose, Purpose::Act | Purpose::Fill))
    {
        (false, ..) => Err("it is hidden".to_owned()),
        (_, false, _) if choice.is_point => {
            Err("a point may only be clicked or hovered, within a canvas".to_owned())
        }
        (_, false, _) => Err("it cannot take this action".to_owned()),
        (.., true) => Err("it is disabled".to_owned()),
        _ => Ok(()),
    }
}
