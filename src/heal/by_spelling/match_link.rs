//! Matches one *link* of a broken locator against one element, for healing without memory. A link
//! describes one element on the way to the target, as `button#log-in` does in
//! `form > button#log-in`. Where the element fails a condition of the link, this file looks for a
//! small *edit* that would make it match: another spelling, another attribute, or dropping the
//! condition.
//!
//! A condition is *stale* if no element of the page meets it. A *veto* marks an edit as unsafe: the
//! element is then only suggested to the user.
//!
//! *Healing without memory* is finding the element that a broken locator meant from the locator's
//! own words, when no passing run has stored a description of that element.

use super::edit::LocatorEdit;
use super::generated_codes::why_code_is_meaningful;
use super::locator_chain::{ChainLink, ConditionKind, LinkCondition, LocatorChain, TextSource};
use super::match_name::{has_other_identifier, match_by_name};
use super::weight;
use crate::dom::{
    CaptureTree, Clause, Matcher, NodeId, Selector, SelectorPart, attribute_css, identifier_css,
};
use crate::heal::heal_request::{Property, Purpose};
use crate::heal::text::identifier::{IDENTIFIER_ATTRIBUTES, Identifier};
use crate::heal::text::words::{is_layout_word, spelling_key};

/// Returns the edits that make the element `id` match `link`: an empty list if it matches as
/// written, and `None` if no edits can make it match. `is_target` is true for the locator's last
/// link.
pub(super) fn match_link(
    tree: &CaptureTree<'_>,
    chain: &LocatorChain<'_>,
    link: &ChainLink,
    id: NodeId,
    is_target: bool,
) -> Option<Vec<LocatorEdit>> {
    let (met, failed): (Vec<_>, Vec<_>) =
        link.conditions.iter().partition(|condition| condition.holds(id));
    let mut edits = Vec::new();
    let mut still_failed = Vec::new();
    // Once an id or a test id identifies the element, a tag or a class that the element fails may
    // be dropped from the link.
    let mut is_identified = met.iter().any(|condition| condition.is_id_or_test_id());
    for condition in failed {
        match condition.is_stale.then(|| respell(tree, chain, condition, id)).flatten() {
            Some(edit) => {
                is_identified |= condition.is_id_or_test_id();
                edits.push(edit);
            }
            None => still_failed.push(condition),
        }
    }
    for condition in still_failed {
        let edit = match is_identified {
            true => drop_condition(tree, condition, id),
            false if is_target && condition.is_stale => {
                match_by_name(tree, chain, link, condition, id)
            }
            false => None,
        };
        edits.push(edit?);
    }
    for edit in &mut edits {
        edit.repair.is_on_target = is_target;
    }
    Some(edits)
}

/// Returns an edit if the element has another spelling of the identifier or text that a stale
/// condition asks for, or has it in another attribute, such as `name` in place of `id`.
fn respell(
    tree: &CaptureTree<'_>,
    chain: &LocatorChain<'_>,
    condition: &LinkCondition,
    id: NodeId,
) -> Option<LocatorEdit> {
    match &condition.kind {
        ConditionKind::Css(Clause::Attribute { name, .. }) => {
            let is_naming = IDENTIFIER_ATTRIBUTES.contains(&name.as_str())
                || tree.capture.is_test_id_attribute(name);
            // Only classes and attributes that identify an element, such as `id`, `name` or a test
            // id, are respelled. Any other attribute is a state or a value, which the locator may
            // be there to check.
            if (is_naming || name == "class")
                && let Some(edit) = respell_identifier(tree, condition, id, name)
            {
                return Some(edit);
            }
            if !is_naming {
                return None;
            }
            let mut others = IDENTIFIER_ATTRIBUTES.into_iter().filter(|other| other != name);
            others.find_map(|attribute| respell_identifier(tree, condition, id, attribute))
        }
        ConditionKind::Text(source, matcher) => {
            // An assertion on a locator that names a text also asserts that text. So the text is
            // not respelled for an assertion, or for a call that reads from the element. The
            // exception is a call that asserts or reads a value or a state, such as being checked,
            // if an earlier call of the test has healed this locator and succeeded.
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

/// Returns an edit if the element's `attribute` has the same words as the identifier in
/// `condition`. These may differ: the spelling, a generated code such as the `4821` in
/// `login-4821`, and whether or how a word such as `btn` names the kind of element.
fn respell_identifier(
    tree: &CaptureTree<'_>,
    condition: &LinkCondition,
    id: NodeId,
    attribute: &str,
) -> Option<LocatorEdit> {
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
    let mut edit =
        LocatorEdit::new(condition, Some(SelectorPart::locator(&meaning).into()), weight, reason);
    if has_new_code {
        edit.veto = why_code_is_meaningful(tree, id, attribute, &old, &new);
    } else if attribute != name && attribute == "name" && has_other_identifier(node, &old) {
        edit.veto = Some("it has an id of its own, and may have been there all along".to_owned());
    }
    Some(edit)
}

/// Returns CSS that matches the identifier by the part before its first generated code, so that it
/// still matches when the page is rendered with another code. Returns `None` if there is no such
/// part.
fn with_any_code(attribute: &str, value: &str, identifier: &Identifier) -> Option<String> {
    let start = value.to_ascii_lowercase().find(identifier.codes.first()?)?;
    // Build a selector for a dummy attribute, only to get the value quoted and escaped.
    let exact = attribute_css("x", &value[..start]);
    let operator = if attribute == "class" { '*' } else { '^' };
    let quoted = exact.strip_prefix("[x=").filter(|_| start > 0)?;
    Some(format!("[{}{operator}={quoted}", identifier_css(attribute)))
}

/// Returns an edit if the element has another spelling of the text `old`, as "Email" is of
/// "E-mail".
fn respell_text(
    tree: &CaptureTree<'_>,
    condition: &LinkCondition,
    id: NodeId,
    source: TextSource,
    old: &str,
) -> Option<LocatorEdit> {
    // A redesign may move a field's caption between its label and its placeholder.
    let also = match source {
        TextSource::Label => Some(TextSource::Attribute("placeholder")),
        TextSource::Attribute(_) => Some(TextSource::Label),
        _ => None,
    };
    let wanted = Some(spelling_key(old)).filter(|wanted| !wanted.is_empty())?;
    let find_in = |source: TextSource| {
        let is_near = |text: &&str| text.len() <= 2 * old.len() + 8 && spelling_key(text) == wanted;
        Some((source, source.texts(tree, id).into_iter().find(is_near)?))
    };
    let (found_in, found) = find_in(source).or_else(|| find_in(also?))?;
    let exact = Matcher::exact(found);
    let (meaning, place) = match found_in {
        TextSource::Content => (SelectorPart::text(exact).into(), "text"),
        TextSource::Name => {
            (Selector::from(SelectorPart::locator("*")).then(SelectorPart::name(exact)), "name")
        }
        TextSource::Label => (SelectorPart::label(exact).into(), "label"),
        TextSource::Attribute(name) => {
            (SelectorPart::locator(&attribute_css(name, found)).into(), name)
        }
    };
    let (weight, reason) = match found_in == source {
        true => (
            weight::TEXT_RESPELLED,
            format!("the {place} {found:?} is another spelling of {old:?}"),
        ),
        false => (weight::PART_LEFT_OUT, format!("{old:?} is now the {place}")),
    };
    Some(LocatorEdit::new(condition, Some(meaning), weight, reason))
}

/// Returns an edit that drops a tag or a stale class from the link, for an element that its id or
/// test id already identifies. A tag is dropped only if the old tag and the element are both
/// controls, or neither is. Dropping a class has a veto unless the class only describes layout.
fn drop_condition(
    tree: &CaptureTree<'_>,
    condition: &LinkCondition,
    id: NodeId,
) -> Option<LocatorEdit> {
    match &condition.kind {
        ConditionKind::Css(Clause::Tag(tag)) => {
            let node = tree.node(id);
            let was_control =
                matches!(tag.as_str(), "a" | "button" | "input" | "select" | "textarea");
            let reason = format!("the <{tag}> is now a <{}>", node.tag);
            (was_control == node.interactive)
                .then(|| LocatorEdit::new(condition, None, weight::TAG_CHANGED, reason))
        }
        ConditionKind::Css(Clause::Attribute { name, value })
            if name == "class" && condition.is_stale =>
        {
            let reason = format!("the class {} is gone from the page", condition.written);
            let mut edit = LocatorEdit::new(condition, None, weight::PART_LEFT_OUT, reason);
            if !Identifier::parse(value).words.iter().all(|word| is_layout_word(word)) {
                edit.veto =
                    Some(format!("{} may be a state that it should be in", condition.written));
            }
            Some(edit)
        }
        _ => None,
    }
}
