//! Finds an element by what it says, when the locator's own words or its description say the same.

use super::chain::{Chain, Condition, Link, Test};
use super::{Mend, weight};
use crate::dom::{Clause, Node, NodeId, Tree};
use crate::heal::context::{NAMING_ATTRIBUTES, names_of, record_around, words_around};
use crate::heal::identifier::Identifier;
use crate::heal::words::{Kind, canonical, is_layout_word, words};
use crate::heal::{Property, Purpose};

const FILLER: [&str; 12] =
    ["the", "a", "an", "of", "in", "on", "for", "to", "at", "inside", "labelled", "labeled"];

/// Mends a stale id, test id or class of the target by the element's accessible name.
pub(super) fn by_name(
    tree: &Tree<'_>,
    chain: &Chain<'_>,
    link: &Link,
    condition: &Condition,
    id: NodeId,
) -> Option<Mend> {
    let node = tree.node(id);
    let (attribute, value) = condition.attribute()?;
    let name_is_read =
        chain.request.purpose == Purpose::Read(Property::Text) && node.labels.is_empty();
    if node.name.is_empty()
        || name_is_read
        || !(attribute == "class" || NAMING_ATTRIBUTES.contains(&attribute))
    {
        return None;
    }
    let old = Identifier::parse(value);
    // In `.tab.active`, the second class only narrows what the first one names.
    let is_named_otherwise =
        link.conditions.iter().any(|other| other.attribute().is_some() && other.holds(id));
    if (attribute == "class" && is_named_otherwise) || old.kind.is_some_and(|kind| !kind.fits(node))
    {
        return None;
    }
    let description =
        chain.request.description.filter(|description| is_described(tree, id, description));
    let mut mend = match description {
        Some(description) => {
            let reason = format!("{:?} is what the description {description:?} names", node.name);
            Mend::new(condition, None, weight::DESCRIBED, reason)
        }
        None if spells_out(chain, link, &old, node) => {
            let reason = format!("{:?} is what {} spells", node.name, condition.written);
            Mend::new(condition, None, weight::NAMED_BY_TEXT, reason)
        }
        None => return None,
    };
    let is_variant = |other: Identifier| {
        let shares_word = other.words.iter().any(|word| old.words.contains(word));
        shares_word && (other.stem() != old.stem() || other.codes != old.codes)
    };
    mend.veto = if names_of(node).any(is_variant)
        || (description.is_none() && has_other_name(node, &old))
    {
        Some("it has an id of its own, and may have been there all along".to_owned())
    } else if description.is_none()
        && tree.ancestors(id).any(|above| {
            matches!(tree.node(above).role.as_str(), "banner" | "navigation" | "contentinfo")
        })
    {
        Some("it is in a part that every page has, and may have been there all along".to_owned())
    } else {
        record_around(tree, id)
            .map(|_| "it is in a row or a card, and may not be the one meant".to_owned())
    };
    Some(mend)
}

/// Whether someone gave the element an identifier with other words than these.
pub(super) fn has_other_name(node: &Node, old: &Identifier) -> bool {
    let unique_names = NAMING_ATTRIBUTES.iter().filter(|name| **name != "name");
    let mut names = unique_names.filter_map(|name| node.attribute(name)).map(Identifier::parse);
    names.any(|name| !name.words.is_empty() && name.stem() != old.stem())
}

/// `#login-btn` and a button "Log in". The locator must also say what sort of element it wants,
/// or a link "Log in" in the header would stand in for a missing button.
fn spells_out(chain: &Chain<'_>, link: &Link, old: &Identifier, node: &Node) -> bool {
    let has_tag =
        link.conditions.iter().any(|condition| matches!(condition.test, Test::Css(Clause::Tag(_))));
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

/// The description holds the element's whole name, and all else in it is true of the element too.
fn is_described(tree: &Tree<'_>, id: NodeId, description: &str) -> bool {
    let node = tree.node(id);
    let spelled = |text: &str| words(text).iter().map(|word| canonical(word)).collect::<Vec<_>>();
    let (said, name) = (spelled(description), spelled(&node.name).concat());
    let mut spans =
        (0..said.len()).flat_map(|start| (start + 1..=said.len()).map(move |end| start..end));
    let Some(span) = spans.find(|span| said[span.clone()].concat() == name) else { return false };
    let around = words_around(tree, id);
    let rest: Vec<_> = said[..span.start].iter().chain(&said[span.end..]).collect();
    let names_sort = rest.iter().any(|word| Kind::of_word(word).is_some() || **word == node.role);
    (names_sort || node.interactive)
        && rest.into_iter().all(|word| match Kind::of_word(word) {
            Some(kind) => kind.fits(node),
            None => {
                FILLER.contains(&word.as_str())
                    || is_layout_word(word)
                    || *word == node.role
                    || around.contains(word)
            }
        })
}
