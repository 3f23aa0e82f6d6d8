//! Fits one link of a chain to one element, by its attributes or its text.

use super::chain::{Chain, Condition, Link, Source, Test};
use super::{Mend, codes, naming, weight};
use crate::dom::{Clause, Matcher, NodeId, Part, Selector, Tree, attribute_css, identifier_css};
use crate::heal::context::NAMING_ATTRIBUTES;
use crate::heal::identifier::Identifier;
use crate::heal::words::{is_layout_word, spelled_alike};
use crate::heal::{Meaning, Property, Purpose, Repair};

impl Mend {
    pub(super) fn new(
        condition: &Condition,
        meaning: Option<Selector>,
        weight: f64,
        reason: String,
    ) -> Self {
        let meaning = meaning.map_or(Meaning::Target, Meaning::Like);
        let repair = Repair { clause: condition.written.clone(), meaning, is_on_target: false };
        Self { repair, weight, reason, veto: None }
    }

    /// A mend after which the condition asks for nothing.
    pub(super) fn leaving_out(condition: &Condition, weight: f64, reason: String) -> Self {
        Self::new(condition, Some(Part::locator("*").into()), weight, reason)
    }
}

/// The mends that make `link` hold for the element: none if it holds as written.
pub(super) fn fit(
    tree: &Tree<'_>,
    chain: &Chain<'_>,
    link: &Link,
    id: NodeId,
    is_target: bool,
) -> Option<Vec<Mend>> {
    let (held, failed): (Vec<_>, Vec<_>) =
        link.conditions.iter().partition(|condition| condition.holds(id));
    let mut mends = Vec::new();
    let mut unmended = Vec::new();
    let mut is_pinned = held.iter().any(|condition| condition.is_unique_name());
    for condition in failed {
        match condition.is_stale.then(|| respell(tree, chain, condition, id)).flatten() {
            Some(mend) => {
                is_pinned |= condition.is_unique_name();
                mends.push(mend);
            }
            None => unmended.push(condition),
        }
    }
    for condition in unmended {
        let mend = match is_pinned {
            true => waive(tree, condition, id),
            false if is_target && condition.is_stale => {
                naming::by_name(tree, chain, link, condition, id)
            }
            false => None,
        };
        mends.push(mend?);
    }
    for mend in &mut mends {
        mend.repair.is_on_target = is_target;
    }
    Some(mends)
}

fn respell(tree: &Tree<'_>, chain: &Chain<'_>, condition: &Condition, id: NodeId) -> Option<Mend> {
    match &condition.test {
        Test::Css(Clause::Attribute { name, .. }) => {
            let is_naming = NAMING_ATTRIBUTES.contains(&name.as_str())
                || name == tree.capture.test_id_attribute();
            // Any other attribute is a state or a value, which the locator may be there to check.
            let same = (is_naming || name == "class").then_some(name.as_str());
            let others = NAMING_ATTRIBUTES.into_iter().filter(|other| is_naming && other != name);
            same.into_iter()
                .chain(others)
                .find_map(|attribute| respell_identifier(tree, condition, id, attribute))
        }
        Test::Text(source, matcher) => {
            // An assertion on a locator that names text asserts that text.
            let is_allowed = match chain.request.purpose {
                Purpose::Read(Property::Value | Property::Checked | Property::State) => {
                    chain.request.was_healed_before
                }
                Purpose::Read(_) => false,
                _ => true,
            };
            is_allowed
                .then(|| respell_text(tree, condition, id, *source, matcher.text()?))
                .flatten()
        }
        _ => None,
    }
}

fn respell_identifier(
    tree: &Tree<'_>,
    condition: &Condition,
    id: NodeId,
    attribute: &str,
) -> Option<Mend> {
    let node = tree.node(id);
    let values = node.values_of(attribute);
    let (name, value) = condition.attribute().filter(|_| !values.is_empty())?;
    let old = Identifier::parse(value);
    let (found, new) =
        values.into_iter().map(|value| (value, Identifier::parse(value))).find(|(_, new)| {
            let kinds_agree = match (old.kind, new.kind) {
                (Some(old), Some(new)) => old == new,
                (Some(kind), None) | (None, Some(kind)) => kind.fits(node),
                (None, None) => true,
            };
            !old.words.is_empty() && old.stem() == new.stem() && kinds_agree
        })?;

    let css = attribute_css(attribute, found);
    let has_new_code = old.codes != new.codes;
    let mut weight = if has_new_code { weight::NEW_CODE } else { weight::RESPELLED };
    weight *= if old.kind == new.kind { 1.0 } else { weight::KIND_WORD };
    weight *= if attribute == name { 1.0 } else { weight::MOVED_ATTRIBUTE };
    let difference = if has_new_code { "in a generated part" } else { "in spelling" };
    let reason = format!("{css} differs from {} only {difference}", attribute_css(name, value));
    let meaning =
        if has_new_code { with_any_code(attribute, found, &new).unwrap_or(css) } else { css };
    let mut mend = Mend::new(condition, Some(Part::locator(&meaning).into()), weight, reason);
    if has_new_code {
        mend.veto = codes::why_identity(tree, id, attribute, &old, &new);
    } else if attribute != name && attribute == "name" && naming::has_other_name(node, &old) {
        mend.veto = Some("it has an id of its own, and may have been there all along".to_owned());
    }
    Some(mend)
}

/// CSS that still finds the element when it is drawn again with yet another code.
fn with_any_code(attribute: &str, value: &str, identifier: &Identifier) -> Option<String> {
    let start = value.to_ascii_lowercase().find(identifier.codes.first()?)?;
    let exact = attribute_css("x", &value[..start]);
    let operator = if attribute == "class" { '*' } else { '^' };
    let quoted = exact.strip_prefix("[x=").filter(|_| start > 0)?;
    Some(format!("[{}{operator}={quoted}", identifier_css(attribute)))
}

fn respell_text(
    tree: &Tree<'_>,
    condition: &Condition,
    id: NodeId,
    source: Source,
    old: &str,
) -> Option<Mend> {
    // A field's caption moves between its label and its placeholder as designs change.
    let also = match source {
        Source::Label => Some(Source::Attribute("placeholder")),
        Source::Attribute(_) => Some(Source::Label),
        _ => None,
    };
    let wanted = Some(spelled_alike(old)).filter(|wanted| !wanted.is_empty())?;
    let (found_in, found) = [Some(source), also].into_iter().flatten().find_map(|source| {
        let is_near =
            |text: &&str| text.len() <= 2 * old.len() + 8 && spelled_alike(text) == wanted;
        Some((source, source.texts(tree, id).into_iter().find(is_near)?))
    })?;
    let exact = Matcher::exact(found);
    let (meaning, place) = match found_in {
        Source::Content => (Part::text(exact).into(), "text"),
        Source::Name => (Selector::from(Part::locator("*")).then(Part::name(exact)), "name"),
        Source::Label => (Part::label(exact).into(), "label"),
        Source::Attribute(name) => (Part::locator(&attribute_css(name, found)).into(), name),
    };
    let (weight, reason) = match found_in == source {
        true => (
            weight::TEXT_RESPELLED,
            format!("the {place} {found:?} is another spelling of {old:?}"),
        ),
        false => (weight::PART_LEFT_OUT, format!("{old:?} is now the {place}")),
    };
    Some(Mend::new(condition, Some(meaning), weight, reason))
}

/// For an element that its id identifies: does without its old tag, or a class that is gone.
fn waive(tree: &Tree<'_>, condition: &Condition, id: NodeId) -> Option<Mend> {
    match &condition.test {
        Test::Css(Clause::Tag(tag)) => {
            let node = tree.node(id);
            let was_control =
                matches!(tag.as_str(), "a" | "button" | "input" | "select" | "textarea");
            let reason = format!("the <{tag}> is now a <{}>", node.tag);
            (was_control == node.interactive)
                .then(|| Mend::new(condition, None, weight::TAG_CHANGED, reason))
        }
        Test::Css(Clause::Attribute { name, value }) if name == "class" && condition.is_stale => {
            let reason = format!("the class {} is gone from the page", condition.written);
            let mut mend = Mend::new(condition, None, weight::PART_LEFT_OUT, reason);
            if !Identifier::parse(value).words.iter().all(|word| is_layout_word(word)) {
                mend.veto =
                    Some(format!("{} may be a state that it should be in", condition.written));
            }
            Some(mend)
        }
        _ => None,
    }
}
