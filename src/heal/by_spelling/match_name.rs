//! When a locator's id, test id or class no longer matches anything, checks by an element's
//! accessible name whether that element is the one that was meant. The name must be spelled out by
//! the identifier, as `#register-btn` spells the button "Register", or by the description that the
//! test gave with `.describe(…)`.
//!
//! The result is an *edit*, a change to the locator. An edit with a *veto* is unsafe, so its
//! element is only suggested to the user.

use super::edit::LocatorEdit;
use super::locator_chain::{ChainLink, ConditionKind, LinkCondition, LocatorChain};
use super::weight;
use crate::dom::{CaptureTree, Clause, Node, NodeId};
use crate::heal::containers::{ancestor_words, enclosing_item};
use crate::heal::heal_request::{Property, Purpose};
use crate::heal::text::identifier::{IDENTIFIER_ATTRIBUTES, Identifier, identifiers_of};
use crate::heal::text::words::{NamedKind, is_layout_word, standard_spelling, words};

/// Words in a description that say nothing about the element.
const FILLER_WORDS: [&str; 12] =
    ["the", "a", "an", "of", "in", "on", "for", "to", "at", "inside", "labelled", "labeled"];

/// Returns an edit that lets the element `id` meet `condition`, a failing id, test id, `name` or
/// class in the locator, because of its accessible name. Returns `None` if the name does not fit.
/// Also returns `None` if the test is reading the element's text and the element has no label: the
/// name then comes from that text, so the element would be chosen by the very text that the test is
/// checking. The edit has a veto if the element may well be a different one that was on the page
/// all along, or if it is in a row or a card.
pub(super) fn match_by_name(
    tree: &CaptureTree<'_>,
    chain: &LocatorChain<'_>,
    link: &ChainLink,
    condition: &LinkCondition,
    id: NodeId,
) -> Option<LocatorEdit> {
    let node = tree.node(id);
    let (attribute, value) = condition.attribute()?;
    let name_is_read =
        chain.request.purpose == Purpose::Read(Property::Text) && node.labels.is_empty();
    if node.name.is_empty()
        || name_is_read
        || !(attribute == "class" || IDENTIFIER_ATTRIBUTES.contains(&attribute))
    {
        return None;
    }
    let old = Identifier::parse(value);
    // A missing class is not compared with the element's name if the element still has another
    // class or attribute that the selector asks for. In `.tab.active`, if `.tab` still matches,
    // `.active` stands for a state of the element and not for its name.
    let is_named_otherwise =
        link.conditions.iter().any(|other| other.attribute().is_some() && other.holds(id));
    if (attribute == "class" && is_named_otherwise) || old.kind.is_some_and(|kind| !kind.fits(node))
    {
        return None;
    }
    let description =
        chain.request.description.filter(|description| is_described(tree, id, description));
    let mut edit = match description {
        Some(description) => {
            let reason = format!("{:?} is what the description {description:?} names", node.name);
            LocatorEdit::new(condition, None, weight::DESCRIBED, reason)
        }
        None if spells_out(chain, link, &old, node) => {
            let reason = format!("{:?} is what {} spells", node.name, condition.written);
            LocatorEdit::new(condition, None, weight::NAMED_BY_TEXT, reason)
        }
        None => return None,
    };
    let is_variant = |other: Identifier| {
        let shares_word = other.words.iter().any(|word| old.words.contains(word));
        shares_word && (other.stem() != old.stem() || other.codes != old.codes)
    };
    let is_in_site_wide_part = || {
        tree.ancestors(id).any(|above| {
            matches!(tree.node(above).role.as_str(), "banner" | "navigation" | "contentinfo")
        })
    };
    edit.veto = if identifiers_of(node).any(is_variant)
        || (description.is_none() && has_other_identifier(node, &old))
    {
        Some("it has an id of its own, and may have been there all along".to_owned())
    } else if description.is_none() && is_in_site_wide_part() {
        Some("it is in a part that every page has, and may have been there all along".to_owned())
    } else {
        enclosing_item(tree, id)
            .map(|_| "it is in a row or a card, and may not be the one meant".to_owned())
    };
    Some(edit)
}

/// Whether the element has an id or a test id whose words differ from those of `old`.
pub(super) fn has_other_identifier(node: &Node, old: &Identifier) -> bool {
    let unique_names = IDENTIFIER_ATTRIBUTES.iter().filter(|name| **name != "name");
    let mut names = unique_names.filter_map(|name| node.attribute(name)).map(Identifier::parse);
    names.any(|name| !name.words.is_empty() && name.stem() != old.stem())
}

/// Whether the identifier `old` spells the control's name, as `#login-btn` does "Log in". The kind
/// of element that is wanted must also be known: from a word such as `btn`, from a tag in the
/// locator, or because the test fills a field or reads its value. Without that rule, a link "Log
/// in" in the header could replace a missing button. Returns false if the element is not
/// interactive, or if the identifier or the name contains a number or a hash.
fn spells_out(chain: &LocatorChain<'_>, link: &ChainLink, old: &Identifier, node: &Node) -> bool {
    let has_tag = link
        .conditions
        .iter()
        .any(|condition| matches!(condition.kind, ConditionKind::Css(Clause::Tag(_))));
    let needs_field =
        matches!(chain.request.purpose, Purpose::Fill | Purpose::Read(Property::Value));
    let name = Identifier::parse(&node.name);
    (old.kind.is_some() || has_tag || needs_field)
        && node.interactive
        && old.codes.is_empty()
        && name.codes.is_empty()
        && !old.words.is_empty()
        && old.stem() == name.stem()
}

/// Whether the description contains the element's whole name, and every other word in it is filler,
/// is a layout word such as "panel", names the element's kind or role, or describes one of its
/// ancestors. For an element that is not interactive, the description must name its kind or role.
fn is_described(tree: &CaptureTree<'_>, id: NodeId, description: &str) -> bool {
    let node = tree.node(id);
    let spelled =
        |text: &str| words(text).iter().map(|word| standard_spelling(word)).collect::<Vec<_>>();
    let described = spelled(description);
    let name = spelled(&node.name).concat();
    let Some(rest) = words_around_name(&described, &name) else { return false };
    let around = ancestor_words(tree, id);
    let names_kind =
        rest.iter().any(|word| NamedKind::of_word(word).is_some() || *word == node.role);
    (names_kind || node.interactive)
        && rest.iter().all(|word| match NamedKind::of_word(word) {
            Some(kind) => kind.fits(node),
            None => {
                FILLER_WORDS.contains(&word.as_str())
                    || is_layout_word(word)
                    || *word == node.role
                    || around.contains(word)
            }
        })
}

/// Finds the first run of words that spells `name` when joined, and returns all the other words.
/// Returns `None` if there is no such run.
fn words_around_name(words: &[String], name: &str) -> Option<Vec<String>> {
    for start in 0..words.len() {
        for end in start + 1..=words.len() {
            if words[start..end].concat() == name {
                return Some([&words[..start], &words[end..]].concat());
            }
        }
    }
    None
}
