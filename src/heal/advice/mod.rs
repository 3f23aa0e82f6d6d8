//! What a model may choose from, and the checks on its choice. It supplies the judgement that two
//! names mean the same; every other rule of healing binds it.

mod listing;
mod moves;

pub(crate) use listing::{line_of, listing};
pub(crate) use moves::check_move;

use super::context::describe;
use super::{Proposal, Purpose, Request, acts, cold, replacement, warm};
use crate::config::ActionKind;
use crate::dom::{Capture, Node, NodeId, Tree};

/// What the model has chosen.
pub(crate) struct Choice {
    pub node: NodeId,
    /// It means a point within that element.
    pub is_point: bool,
    pub action: Option<ActionKind>,
}

/// A proposal without reasons or confidence, or why the choice is refused.
pub(crate) fn vet(
    capture: &Capture,
    request: &Request<'_>,
    choice: &Choice,
) -> Result<Proposal, String> {
    let (tree, id) = (Tree::new(capture), choice.node);
    let checked = check_action(tree.node(id), request.purpose, choice).and_then(|()| {
        let (old, new, repairs) = match request.memory {
            Some(likeness) => warm::vet_remembered(&tree, request, likeness, id)?,
            None => {
                cold::objection(&tree, request, id).map_or(Ok(()), Err)?;
                warm::vet_unremembered(&tree, request, id)?
            }
        };
        acts::conflict(&old, &new).filter(|_| !choice.is_point).map_or(Ok(repairs), Err)
    });
    let repairs =
        checked.map_err(|why| format!("it chose {}, but {why}", describe(tree.node(id))))?;
    let replacements = replacement::candidates(&tree, id, request);
    Ok(Proposal {
        node: id,
        confidence: 0.0,
        is_confident: true,
        reasons: Vec::new(),
        repairs,
        replacements,
    })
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
