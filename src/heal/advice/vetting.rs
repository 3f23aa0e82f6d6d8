//! The rules of healing, put to an element that a model has chosen. The model judges whether two
//! names mean the same. None of these checks depends on the page's language. The few
//! English words here are those of the test's own description of an element.

use crate::dom::{Fingerprint, Likeness, Node, NodeId, Query, Sort};
use crate::heal::by_memory::{self, Demands, place};
use crate::heal::context::{record_around, spaced_text};
use crate::heal::fingerprint::Fingerprinter;
use crate::heal::identifier::Identifier;
use crate::heal::nearest::Wanted;
use crate::heal::same_text::{has_same_numbers, is_same_text, normalized};
use crate::heal::words::{Kind, words};
use crate::heal::{Evidence, Request, Substitute};

/// Words by which a description picks one of several rows without naming it.
const PLACES: &str =
    "first second third fourth fifth last top bottom topmost left right leftmost rightmost middle";

fn refuse_if(objection: Option<impl Into<String>>) -> Result<(), String> {
    objection.map_or(Ok(()), |why| Err(why.into()))
}

/// An opposite or a wider action is mostly written as a small change to the same name: a prefix, an
/// added word, another object, or one word of a sentence. A model is not trusted with those.
fn is_small_change(old: &str, new: &str) -> bool {
    let (was, is) = (words(old), words(new));
    let shared = was.iter().filter(|word| is.contains(word)).count();
    let holds = |whole: &str, part: &str| part.len() > 2 && whole != part && whole.contains(part);
    let is_within = |a: &str, b: &str| holds(a, b) || holds(b, a);
    !is_same_text(old, new)
        && (is_within(&normalized(old), &normalized(new))
            || was.iter().any(|a| is.iter().any(|b| a.len().min(b.len()) > 3 && is_within(a, b)))
            || shared >= 2
            || (shared == 1 && was.first() == is.first()))
}

/// Whether two ids are variants of one, as `export-invoice` and `export-index` are.
pub(in crate::heal) fn is_variant_id(old: &str, new: &str, name: &str) -> bool {
    let (old, new, name) =
        (Identifier::parse(old).words, Identifier::parse(new).words, words(name));
    let has_own_word = |own: &[String], other: &[String]| {
        own.iter().any(|word| !other.contains(word) && !name.contains(word))
    };
    old.first() == new.first() && has_own_word(&old, &new) && has_own_word(&new, &old)
}

pub(super) fn vet_remembered(
    page: &Fingerprinter<'_>,
    request: &Request<'_>,
    likeness: &Likeness,
    node: NodeId,
) -> Result<Substitute, String> {
    let (tree, old, new) = (page.tree, &likeness.element, page.fingerprint(node));
    let demands = Demands::read(tree, request)?;
    let is_pressed = |sort| matches!(sort, Sort::Press | Sort::Content);
    let is_password = |fingerprint: &Fingerprint| fingerprint.input_type == "password";
    let is_same_sort = old.sort == new.sort || (is_pressed(old.sort) && is_pressed(new.sort));
    refuse_if(
        (!is_same_sort || is_password(old) != is_password(&new))
            .then_some("it is another sort of element"),
    )?;
    refuse_if(match by_memory::identify(page, likeness, request.purpose, |_| true) {
        Ok(found) => (found.node != node).then_some("the remembered element is another one"),
        Err(not_found) => not_found.is_hidden.then_some("the remembered element is there, hidden"),
    })?;
    refuse_if(place::difference(page, likeness, node, &new))?;
    let is_renamed = !is_same_text(&by_memory::name_or_icon(old), &by_memory::name_or_icon(&new));
    let is_known =
        is_renamed && !by_memory::is_new_on_page(likeness, request.effect, tree.node(node), &new);
    refuse_if(
        is_known.then_some("it was already there beside the remembered one, or is its other state"),
    )?;
    refuse_if(
        (!by_memory::is_told_from_twins(page, likeness, node))
            .then_some("there were several like it, and nothing says that this is the one"),
    )?;
    refuse_if(
        (!has_same_numbers(&old.name, &new.name))
            .then(|| format!("its number differs from that in {:?}", old.name)),
    )?;
    refuse_if(demands.unmet(old, node, &new))?;
    refuse_if((!demands.is_in_scope(node)).then_some("it is outside what the locator looks in"))?;

    // What a click does is better evidence than any name.
    let needs_trial =
        is_renamed && request.is_click && request.effect.is_some_and(|it| it.is_comparable());
    if !needs_trial {
        let is_other_icon = is_renamed && old.name.is_empty() && new.name.is_empty();
        refuse_if(
            is_other_icon.then_some("it has another icon, and the model has not seen the old one"),
        )?;
        refuse_if(
            is_small_change(&old.name, &new.name).then(|| may_mean_something_else(&old.name)),
        )?;
    }
    Ok(Substitute {
        repairs: demands.repairs(old, node, by_memory::is_one_of_many(likeness)),
        ..Substitute::new(node, if needs_trial { Evidence::NeedsTrial } else { Evidence::Model })
    })
}

fn may_mean_something_else(name: &str) -> String {
    format!("its name is a small change to {name:?}, which may mean something else")
}

/// With no memory, the locator's own words and its description stand in for a fingerprint.
pub(super) fn vet_unremembered(
    page: &Fingerprinter<'_>,
    request: &Request<'_>,
    node: NodeId,
) -> Result<Substitute, String> {
    let (tree, new, facts) = (page.tree, page.fingerprint(node), page.tree.node(node));
    let demands = Demands::read(tree, request)?;
    let Wanted { words: mut said, sort, id } = Wanted::of(request.parts);
    let is_described = request.parts.iter().any(|part| matches!(part.query, Query::Described(_)));
    let own_words = said.len();
    said.extend(request.description.into_iter().flat_map(words));

    let is_drawn = facts.tag == "canvas";
    refuse_if(
        (names_another_kind(&said, sort.as_deref(), facts) && !is_drawn)
            .then_some("it is another sort of element than the locator names"),
    )?;
    let is_content_word = |word: &&String| {
        Kind::of_word(word).is_none() && !["the", "a", "an"].contains(&word.as_str())
    };
    let in_locator: Vec<String> =
        said[..own_words].iter().filter(is_content_word).cloned().collect();
    let said: Vec<String> = said.iter().filter(is_content_word).cloned().collect();
    refuse_if(
        (!demands.is_in_scope(node) || !demands.is_within_containers(node))
            .then_some("it is outside what the locator looks in"),
    )?;
    let is_hidden_original = |other: &Node| {
        !other.visible && other.interactive && !said.is_empty() && words(&other.name) == said
    };
    refuse_if(
        tree.capture
            .nodes
            .iter()
            .any(is_hidden_original)
            .then_some("the element that is meant is there, hidden"),
    )?;

    let record = record_around(tree, node).filter(|record| *record != node);
    let words_around = |id: NodeId| {
        let text = match record_around(tree, id).filter(|record| *record != id) {
            Some(record) => spaced_text(tree, record),
            None => [page.texts_near(id), page.headings_above(id)].concat().join(" "),
        };
        words(&text)
    };
    let (around, name_words) = (words_around(node), words(&new.name));
    let twins: Vec<NodeId> =
        by_memory::others_of_its_name(page, node).filter(|it| demands.is_in_scope(*it)).collect();
    // Words that say which one is meant are no part of its name.
    let is_of_place = |word: &String| around.contains(word) && !name_words.contains(word);
    let is_position = |word: &String| PLACES.split(' ').any(|place| place == word);
    let names_row = said.iter().any(|word| {
        is_of_place(word) && twins.iter().all(|twin| !words_around(*twin).contains(word))
    });
    let is_singled_out = names_row
        || (is_described && said.iter().any(is_position))
        || (twins.is_empty() && record.is_none_or(|record| demands.singles_out(record)));
    refuse_if(
        (!is_singled_out).then_some(
            "it is one of several or in a row, and nothing says that it is the one meant",
        ),
    )?;

    let own = words(&format!("{} {} {} {}", new.name, new.id, new.test_id, new.href));
    let is_number = |word: &String| word.starts_with(char::is_numeric);
    let is_numbered = record.is_some() || own.iter().any(is_number);
    let is_missing = |number: &&String| {
        is_number(number) && !own.contains(number) && !(record.is_some() && around.contains(number))
    };
    refuse_if(
        said.iter()
            .find(is_missing)
            .filter(|_| is_numbered)
            .map(|number| format!("it has another number than {number}")),
    )?;

    let of_name = in_locator
        .into_iter()
        .filter(|word| !is_number(word) && !is_of_place(word) && !is_position(word));
    let old =
        Fingerprint { name: of_name.collect::<Vec<_>>().join(" "), id, ..Fingerprint::default() };
    refuse_if(
        is_variant_id(&old.id, &new.id, &new.name)
            .then_some("its id is a variant of the one meant"),
    )?;
    let is_doubtful = !is_described && !is_drawn && is_small_change(&old.name, &new.name);
    refuse_if(is_doubtful.then(|| may_mean_something_else(&old.name)))?;
    refuse_if(demands.unmet(&old, node, &new))?;
    Ok(Substitute {
        repairs: demands.repairs(&old, node, record.is_some() || !twins.is_empty()),
        ..Substitute::new(node, Evidence::Model)
    })
}

/// Whether the words of the locator, or its role or tag, name a kind of element that this is not.
fn names_another_kind(said: &[String], sort: Option<&str>, node: &Node) -> bool {
    let sort =
        sort.map(|sort| if sort == "a" { "link" } else { sort }).filter(|sort| *sort != "input");
    let mut kinds =
        said.iter().map(String::as_str).chain(sort).filter_map(Kind::of_word).peekable();
    kinds.peek().is_some()
        && !kinds.any(|kind| kind.fits(node) || (kind == Kind::Button && node.role.is_empty()))
}
