//! Describes an element of a captured page (a copy of its DOM) in a few words, for messages to the
//! user or to an AI model.

use super::text::identifier::IDENTIFIER_ATTRIBUTES;
use crate::dom::Node;

/// Returns a short description of an element for messages, such as `button "Log in" (#login)`.
pub(crate) fn describe(node: &Node) -> String {
    let role_or_tag = if node.role.is_empty() { &node.tag } else { &node.role };
    let text = if node.name.is_empty() { &node.text } else { &node.name };
    let mut shown: String = text.chars().take(40).collect();
    if shown.len() < text.len() {
        shown.push('…');
    }
    let name = if shown.is_empty() { String::new() } else { format!(" {shown:?}") };
    let selector = IDENTIFIER_ATTRIBUTES.iter().chain(&["class"]).find_map(|name| {
        Some(format!(" ({})", crate::dom::attribute_css(name, node.values_of(name).first()?)))
    });
    format!("{role_or_tag}{name}{}", selector.unwrap_or_default())
}
