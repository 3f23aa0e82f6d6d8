//! Checks the element that an AI model has chosen for a step (an action, a read or an assertion)
//! whose locator matches nothing. The element must be able to take the step's action, and must pass
//! the rules of healing (going on with another element), such as being of the right kind and in the
//! right place.

use super::choice_rules::{check_with_memory, check_without_memory};
use crate::config::ActionKind;
use crate::dom::{Capture, CaptureTree, Node, NodeId};
use crate::heal::by_spelling::decide::spelling_objection;
use crate::heal::describe::describe;
use crate::heal::fingerprint::fingerprinter::Fingerprinter;
use crate::heal::heal_request::{HealRequest, Purpose};
use crate::heal::outcome::Substitute;
use crate::heal::replacement::locators::replacement_locators;

/// The element that an AI model has chosen for a step, and what the model wants done with it.
pub(crate) struct ModelChoice {
    pub node: NodeId,
    /// Whether the model chose a point inside the element, as on a canvas, and not the whole
    /// element.
    pub is_point: bool,
    pub action: Option<ActionKind>,
}

/// Returns the chosen element as a substitute for the one that the locator fails to find, or the
/// reason for rejecting the choice. The caller fills in the model's own reasons and confidence.
pub(in crate::heal) fn check_choice(
    capture: &Capture,
    request: &HealRequest<'_>,
    choice: &ModelChoice,
) -> Result<Substitute, String> {
    let tree = CaptureTree::new(capture);
    let id = choice.node;
    let page = Fingerprinter::new(&tree);
    let checked =
        check_action(tree.node(id), request.purpose, choice).and_then(|()| match request.memory {
            Some(remembered) => check_with_memory(&page, request, remembered, id),
            None => {
                if let Some(objection) = spelling_objection(&tree, request, id) {
                    return Err(objection);
                }
                check_without_memory(&page, request, id)
            }
        });
    let substitute =
        checked.map_err(|why| format!("it chose {}, but {why}", describe(tree.node(id))))?;
    Ok(Substitute { replacements: replacement_locators(&page, id, request), ..substitute })
}

/// Checks that the element is visible and supports the action. The element must also be enabled if
/// the step acts on it or fills it. A point may only be clicked or hovered, within a canvas.
fn check_action(node: &Node, purpose: Purpose, choice: &ModelChoice) -> Result<(), String> {
    let is_pointer_action = matches!(choice.action, Some(ActionKind::Click | ActionKind::Hover));
    let supports_action = match (purpose, choice.action) {
        _ if choice.is_point => {
            node.tag == "canvas" && is_pointer_action && purpose == Purpose::Act
        }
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
    if !node.visible {
        Err("it is hidden".to_owned())
    } else if !supports_action && choice.is_point {
        Err("a point may only be clicked or hovered, within a canvas".to_owned())
    } else if !supports_action {
        Err("it cannot take this action".to_owned())
    } else if node.disabled && matches!(purpose, Purpose::Act | Purpose::Fill) {
        Err("it is disabled".to_owned())
    } else {
        Ok(())
    }
}
