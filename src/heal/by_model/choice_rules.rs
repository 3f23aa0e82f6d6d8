//! Checks an element that an AI model has chosen for a broken locator, before the test's action or
//! assertion goes on with that element (a *heal*). The model is trusted only to judge whether two
//! names mean the same, and which element a description such as "the second button" picks. The
//! element must still be of the right kind, in the right place, and distinguishable from others
//! like it. If no description of the old element is stored, a `<canvas>` passes for any kind and
//! name, since anything may be drawn on it.
//!
//! No check depends on the page's language. The few English words here are looked for in the test's
//! own locator and description.

use super::similar_names::{is_small_change, is_variant_id};
use crate::dom::{ElementKind, Fingerprint, Node, NodeId, Query, RememberedElement};
use crate::heal::by_memory::identify::{identify_remembered, others_with_same_name};
use crate::heal::by_memory::locator_constraints::LocatorConstraints;
use crate::heal::by_memory::renamed_control::is_new_on_page;
use crate::heal::by_memory::same_name::name_or_icon;
use crate::heal::by_memory::same_place::place_difference;
use crate::heal::by_memory::twins::{is_distinct_from_twins, is_one_of_many};
use crate::heal::containers::{enclosing_item, spaced_text};
use crate::heal::fingerprint::fingerprinter::Fingerprinter;
use crate::heal::fingerprint::headings::headings_above;
use crate::heal::fingerprint::nearby_text::texts_near;
use crate::heal::heal_request::HealRequest;
use crate::heal::outcome::{Evidence, Substitute};
use crate::heal::similar_elements::LocatorTerms;
use crate::heal::text::compare::{has_same_numbers, is_same_text};
use crate::heal::text::words::{NamedKind, words};

/// Words by which a description picks one of several elements by its position.
const POSITION_WORDS: &str =
    "first second third fourth fifth last top bottom topmost left right leftmost rightmost middle";

/// Returns the objection as an error, if there is one.
fn refuse_if(objection: Option<impl Into<String>>) -> Result<(), String> {
    objection.map_or(Ok(()), |why| Err(why.into()))
}

/// Checks the model's choice `node` against `remembered`, the stored description of the element
/// that the locator found when the test last passed. Returns `node` as a substitute for that
/// element, or the reason for rejecting `node`.
pub(super) fn check_with_memory(
    page: &Fingerprinter<'_>,
    request: &HealRequest<'_>,
    remembered: &RememberedElement,
    node: NodeId,
) -> Result<Substitute, String> {
    let tree = page.tree;
    let old = &remembered.element;
    let new = page.fingerprint(node);
    let constraints = LocatorConstraints::read(tree, request)?;
    let is_pressed = |kind| matches!(kind, ElementKind::Clickable | ElementKind::Content);
    let is_password = |fingerprint: &Fingerprint| fingerprint.input_type == "password";
    let is_same_kind = old.kind == new.kind || (is_pressed(old.kind) && is_pressed(new.kind));
    if !is_same_kind || is_password(old) != is_password(&new) {
        return Err("it is another kind of element".to_owned());
    }
    refuse_if(match identify_remembered(page, remembered, request.purpose, &|_| true) {
        Ok(found) => (found.node != node).then_some("the remembered element is another one"),
        Err(failure) => failure.is_hidden.then_some("the remembered element is there, hidden"),
    })?;
    refuse_if(place_difference(page, remembered, node, &new))?;
    let is_renamed = !is_same_text(&name_or_icon(old), &name_or_icon(&new));
    let is_known = is_renamed && !is_new_on_page(remembered, request.effect, tree.node(node), &new);
    if is_known {
        return Err(
            "it was already there beside the remembered one, or is its other state".to_owned()
        );
    }
    if !is_distinct_from_twins(page, remembered, node) {
        return Err("there were several like it, and nothing says that this is the one".to_owned());
    }
    if !has_same_numbers(&old.name, &new.name) {
        return Err(format!("its number differs from that in {:?}", old.name));
    }
    refuse_if(constraints.unmet_constraint(old, node, &new))?;
    if !constraints.is_in_scope(node) {
        return Err("it is outside what the locator looks in".to_owned());
    }

    // The requests that a click sends are better evidence than any name. So if the action is a
    // click, and the old control's requests are stored and can be compared, the two checks of the
    // name below are skipped for a renamed control. `NeedsTrial` then has the control clicked while
    // the browser holds its requests back, so that they can be compared with the stored ones.
    let needs_trial = is_renamed
        && request.is_click
        && request.effect.is_some_and(|effect| effect.is_comparable());
    if !needs_trial {
        let is_other_icon = is_renamed && old.name.is_empty() && new.name.is_empty();
        if is_other_icon {
            return Err("it has another icon, and the model has not seen the old one".to_owned());
        }
        if is_small_change(&old.name, &new.name) {
            return Err(may_mean_something_else(&old.name));
        }
    }
    Ok(Substitute {
        repairs: constraints.repairs(old, node, is_one_of_many(remembered)),
        ..Substitute::new(node, if needs_trial { Evidence::NeedsTrial } else { Evidence::Model })
    })
}

fn may_mean_something_else(name: &str) -> String {
    format!("its name is a small change to {name:?}, which may mean something else")
}

/// Checks the model's choice `node` when no passing run of the test has stored a description of the
/// element. The words of the locator, and of the description that the test gives it, then say what
/// the element should be. Returns `node` as a substitute, or the reason for rejecting it.
pub(super) fn check_without_memory(
    page: &Fingerprinter<'_>,
    request: &HealRequest<'_>,
    node: NodeId,
) -> Result<Substitute, String> {
    let tree = page.tree;
    let new = page.fingerprint(node);
    let element = tree.node(node);
    let constraints = LocatorConstraints::read(tree, request)?;
    let LocatorTerms { words: mut test_words, role_or_tag, id } = LocatorTerms::of(request.parts);
    let is_described = request.parts.iter().any(|part| matches!(part.query, Query::Described(_)));
    let locator_word_count = test_words.len();
    test_words.extend(words(request.description.unwrap_or_default()));

    let is_canvas = element.tag == "canvas";
    if names_another_kind(&test_words, role_or_tag.as_deref(), element) && !is_canvas {
        return Err("it is another kind of element than the locator names".to_owned());
    }
    let is_content_word = |word: &&String| {
        NamedKind::of_word(word).is_none() && !["the", "a", "an"].contains(&word.as_str())
    };
    let in_locator: Vec<String> =
        test_words[..locator_word_count].iter().filter(is_content_word).cloned().collect();
    let test_words: Vec<String> = test_words.iter().filter(is_content_word).cloned().collect();
    if !constraints.is_in_scope(node) || !constraints.is_within_containers(node) {
        return Err("it is outside what the locator looks in".to_owned());
    }
    let is_hidden_original = |other: &Node| {
        !other.visible
            && other.interactive
            && !test_words.is_empty()
            && words(&other.name) == test_words
    };
    if tree.capture.nodes.iter().any(is_hidden_original) {
        return Err("the element that is meant is there, hidden".to_owned());
    }

    // If the element is in a row (a table row, list item or card), or others have its name, the
    // test must say which one is meant.
    let item = enclosing_item(tree, node).filter(|item| *item != node);
    let surrounding_words = |id: NodeId| {
        let text = match enclosing_item(tree, id).filter(|item| *item != id) {
            Some(item) => spaced_text(tree, item),
            None => [texts_near(page, id), headings_above(page, id)].concat().join(" "),
        };
        words(&text)
    };
    let (around, name_words) = (surrounding_words(node), words(&new.name));
    let same_name: Vec<NodeId> =
        others_with_same_name(page, node).filter(|other| constraints.is_in_scope(*other)).collect();
    // A word that appears around the element, and not in its name, says where the element is.
    let is_of_place = |word: &String| around.contains(word) && !name_words.contains(word);
    let is_position = |word: &String| POSITION_WORDS.split(' ').any(|place| place == word);
    let names_row = test_words.iter().any(|word| {
        is_of_place(word) && same_name.iter().all(|other| !surrounding_words(*other).contains(word))
    });
    let is_singled_out = names_row
        || (is_described && test_words.iter().any(is_position))
        || (same_name.is_empty() && item.is_none_or(|item| constraints.singles_out(item)));
    if !is_singled_out {
        return Err("it is one of several or in a row, and nothing says that it is the one meant"
            .to_owned());
    }

    // If the element is in a row, or has a number in its name, id, test id or `href`, each number
    // in the test's words must occur in one of those four or in the text of the row.
    let own = words(&format!("{} {} {} {}", new.name, new.id, new.test_id, new.href));
    let is_number = |word: &String| word.starts_with(char::is_numeric);
    let is_numbered = item.is_some() || own.iter().any(is_number);
    let is_missing = |number: &&String| {
        is_number(number) && !own.contains(number) && !(item.is_some() && around.contains(number))
    };
    if is_numbered && let Some(number) = test_words.iter().find(is_missing) {
        return Err(format!("it has another number than {number}"));
    }

    // The locator's words, without numbers and words that say where the element is, are the name
    // that the test expects. The last checks compare the choice with a description of the old
    // element, so `old` is made up from that name and the locator's id.
    let mut expected_name_words = in_locator;
    expected_name_words.retain(|word| !is_number(word) && !is_of_place(word) && !is_position(word));
    let old = Fingerprint { name: expected_name_words.join(" "), id, ..Fingerprint::default() };
    if is_variant_id(&old.id, &new.id, &new.name) {
        return Err("its id is a variant of the one meant".to_owned());
    }
    if !is_described && !is_canvas && is_small_change(&old.name, &new.name) {
        return Err(may_mean_something_else(&old.name));
    }
    refuse_if(constraints.unmet_constraint(&old, node, &new))?;
    Ok(Substitute {
        repairs: constraints.repairs(&old, node, item.is_some() || !same_name.is_empty()),
        ..Substitute::new(node, Evidence::Model)
    })
}

/// Whether the test's words, or the locator's role or tag, name kinds of element, such as "button",
/// and the element is none of them. An element with no role may pass for a button. The tag `input`
/// names no kind, since an `<input>` can be a field, a checkbox or a button.
fn names_another_kind(test_words: &[String], role_or_tag: Option<&str>, node: &Node) -> bool {
    let role_or_tag = role_or_tag
        .map(|role_or_tag| if role_or_tag == "a" { "link" } else { role_or_tag })
        .filter(|role_or_tag| *role_or_tag != "input");
    let mut kinds = Vec::new();
    for word in test_words {
        kinds.extend(NamedKind::of_word(word));
    }
    kinds.extend(role_or_tag.and_then(NamedKind::of_word));
    let fits =
        |kind: &NamedKind| kind.fits(node) || (*kind == NamedKind::Button && node.role.is_empty());
    !kinds.is_empty() && !kinds.iter().any(fits)
}
