//! Finds the elements that a broken locator could mean, for healing without memory. The locator is
//! a chain of *links*, each of which describes one element on the way to the target (the element
//! that the locator is meant to find). This file follows the chain through the page, and allows for
//! wrappers that were added or removed.
//!
//! An *edit* is one change to the locator that a match needs. An edit with a *veto* is unsafe, so
//! its element is only suggested to the user.
//!
//! *Healing without memory* is finding the element that a broken locator meant from the locator's
//! own words, when no passing run has stored a description of that element.

use super::edit::{LocatorEdit, SpellingCandidate};
use super::locator_chain::{ChainLink, ConditionKind, LinkCondition, LocatorChain, PositionPick};
use super::match_link::match_link;
use super::weight;
use crate::dom::{CaptureTree, Clause, Combinator, NodeId, SelectorPart};
use crate::heal::containers::{ancestor_words, enclosing_item};
use crate::heal::outcome::{ClauseMeaning, ClauseRepair};
use crate::heal::text::identifier::Identifier;
use crate::heal::text::words::is_layout_word;

/// The elements that match a link or the start of a chain, each with the edits to the locator that
/// the match needs. They are in document order, which `edits_of` relies on.
type LinkMatches = Vec<SpellingCandidate>;

/// Returns the edits with which the element `id` matches, or `None` if it is not among `matches`.
fn edits_of(matches: &[SpellingCandidate], id: NodeId) -> Option<&Vec<LocatorEdit>> {
    let index = matches.binary_search_by_key(&id, |candidate| candidate.node).ok()?;
    Some(&matches[index].edits)
}

/// Returns every element that the chain could mean. The first search leaves out the links that
/// match nothing. If it finds no element, a second search also leaves out the links that are a
/// plain `div` or `span`. The last link is never left out.
pub(super) fn spelling_candidates(
    tree: &CaptureTree<'_>,
    chain: &LocatorChain<'_>,
) -> Vec<SpellingCandidate> {
    let last = chain.links.len().saturating_sub(1);
    let mut matches: Vec<LinkMatches> = Vec::new();
    for (index, link) in chain.links.iter().enumerate() {
        let mut of_link = LinkMatches::new();
        for node in tree.ids() {
            if let Some(edits) = match_link(tree, chain, link, node, index == last) {
                of_link.push(SpellingCandidate { node, edits });
            }
        }
        matches.push(of_link);
    }
    let is_gone = |index: usize| matches[index].is_empty();
    let is_gone_or_bare = |index: usize| is_gone(index) || is_bare_tag(&chain.links[index]);

    for leaves_out in [&is_gone as &dyn Fn(usize) -> bool, &is_gone_or_bare] {
        let (left_out, kept): (Vec<usize>, Vec<usize>) =
            (0..chain.links.len()).partition(|i| *i != last && leaves_out(*i));
        let mut found = Vec::new();
        'candidates: for mut candidate in follow_chain(tree, chain, &matches, &kept) {
            for index in &left_out {
                let Some(mut edits) = leave_out(tree, chain, *index, candidate.node) else {
                    continue 'candidates;
                };
                candidate.edits.append(&mut edits);
            }
            found.push(candidate);
        }
        if !found.is_empty() {
            return found;
        }
    }
    Vec::new()
}

/// Returns the elements at the end of the chain, using only the links whose indexes are in `kept`.
/// `matches` holds what each link matches by itself. Where links were left out, the next link may
/// match any descendant.
fn follow_chain(
    tree: &CaptureTree<'_>,
    chain: &LocatorChain<'_>,
    matches: &[LinkMatches],
    kept: &[usize],
) -> LinkMatches {
    // The index of the last link followed, and the elements reached with it.
    let mut reached: Option<(usize, LinkMatches)> = None;
    for &index in kept {
        let link = &chain.links[index];
        let mut next = LinkMatches::new();
        for own in &matches[index] {
            let id = own.node;
            let earlier = match &reached {
                None => Some(Vec::new()),
                Some((before, matches)) if before + 1 == index => {
                    edits_to_reach(tree, link, id, matches)
                }
                Some((_, matches)) => {
                    tree.ancestors(id).find_map(|ancestor| edits_of(matches, ancestor)).cloned()
                }
            };
            if let Some(mut edits) = earlier {
                edits.extend_from_slice(&own.edits);
                next.push(SpellingCandidate { node: id, edits });
            }
        }
        if let Some(pick) = link.pick {
            next = apply_pick(tree, next, pick);
        }
        reached = Some((index, next));
    }
    reached.map(|(_, matches)| matches).unwrap_or_default()
}

/// Finds the element of `earlier` to which `id` is related as the link's combinator requires, and
/// returns the edits needed so far. Returns `None` if there is no such element. `>` may skip plain
/// `<div>` and `<span>` wrappers at the cost of one more edit, but only if the link does not select
/// by position, and either the link identifies its element (see `has_identity`) or `id` is
/// interactive.
fn edits_to_reach(
    tree: &CaptureTree<'_>,
    link: &ChainLink,
    id: NodeId,
    earlier: &LinkMatches,
) -> Option<Vec<LocatorEdit>> {
    let mut before = tree.siblings(id).iter().rev().skip_while(|sibling| **sibling != id).skip(1);
    match link.combinator {
        Combinator::Descendant => {
            tree.ancestors(id).find_map(|ancestor| edits_of(earlier, ancestor)).cloned()
        }
        Combinator::NextSibling => edits_of(earlier, *before.next()?).cloned(),
        Combinator::LaterSibling => before.find_map(|sibling| edits_of(earlier, *sibling)).cloned(),
        Combinator::Child => {
            let mut wrappers = Vec::new();
            let mut above = tree.node(id).parent?;
            while edits_of(earlier, above).is_none() {
                wrappers.push(above);
                above = tree.node(above).parent?;
            }
            let mut edits = edits_of(earlier, above)?.clone();
            if wrappers.is_empty() {
                return Some(edits);
            }
            let is_distinctive = has_identity(link) || tree.node(id).interactive;
            if !is_distinctive
                || is_positional(link)
                || !wrappers.iter().all(|wrapper| is_plain_wrapper(tree, *wrapper))
            {
                return None;
            }
            edits.push(LocatorEdit {
                repair: ClauseRepair {
                    clause: ">".to_owned(),
                    meaning: ClauseMeaning::AllMatching(SelectorPart::locator("*").into()),
                    is_on_target: false,
                },
                weight: weight::LAYOUT_CHANGED,
                reason: "a wrapper was put around it".to_owned(),
                veto: None,
            });
            Some(edits)
        }
    }
}

/// Applies `nth()` or `last()` to the matches. The result is empty unless all matches needed the
/// same edits and are equally deep in shadow roots. Otherwise they may not be the list in which the
/// original locator counted.
fn apply_pick(tree: &CaptureTree<'_>, matches: LinkMatches, pick: PositionPick) -> LinkMatches {
    let reasons = |candidate: &SpellingCandidate| {
        candidate.edits.iter().map(|edit| edit.reason.clone()).collect::<Vec<_>>()
    };
    let first = matches.first().map(reasons);
    if matches.iter().any(|candidate| Some(reasons(candidate)) != first) {
        return LinkMatches::new();
    }
    // A locator lists matches inside a shadow root after the others, while our copy of the page has
    // them in document order. So if the matches are at different depths of shadow roots, an index
    // could mean another element here than in the browser.
    let depth = |candidate: &SpellingCandidate| tree.node(candidate.node).shadow_depth;
    if matches.iter().any(|candidate| depth(candidate) != depth(&matches[0])) {
        return LinkMatches::new();
    }
    let picked = match pick {
        PositionPick::Nth(index) => matches.get(index),
        PositionPick::Last => matches.last(),
    };
    picked.map(|candidate| vec![candidate.clone()]).unwrap_or_default()
}

/// Returns the edits that drop the link at `index`. The edits have a veto if `target` might not be
/// the element that the dropped link led to.
///
/// Returns `None` if the link must stay: `words_of_link` refuses it, it or a later link selects by
/// position or uses `+` or `~`, or the last link does not identify its element (see
/// `has_identity`).
fn leave_out(
    tree: &CaptureTree<'_>,
    chain: &LocatorChain<'_>,
    index: usize,
    target: NodeId,
) -> Option<Vec<LocatorEdit>> {
    let link = &chain.links[index];
    let target_link = chain.links.last()?;
    let leads_down =
        |link: &ChainLink| matches!(link.combinator, Combinator::Descendant | Combinator::Child);
    let words = words_of_link(link)?;
    if chain.links[index..].iter().any(|link| is_positional(link) || !leads_down(link))
        || !has_identity(target_link)
    {
        return None;
    }
    let written: String =
        link.conditions.iter().map(|condition| condition.written.as_str()).collect();
    let names = || link.conditions.iter().filter_map(LinkCondition::attribute);
    let meaningful: Vec<&String> = words.iter().filter(|word| !is_layout_word(word)).collect();
    let around = ancestor_words(tree, target);
    let has_id = target_link
        .conditions
        .iter()
        .any(|condition| condition.attribute().is_some_and(|(name, _)| name == "id"));
    let is_in_item = enclosing_item(tree, target).is_some();
    // The link describes only layout if it is a plain `div` or `span`, or if it has a class or an
    // id and all its words are layout words such as `wrapper`. A link that is only the tag `form`
    // or `main` does not count, although those are layout words too.
    let is_layout = meaningful.is_empty() && (names().next().is_some() || is_bare_tag(link));
    let is_known = is_layout
        || (!meaningful.is_empty() && meaningful.iter().all(|word| around.contains(word)));
    let weight = if is_layout { weight::LAYOUT_CHANGED } else { weight::PART_LEFT_OUT };
    let veto = if is_in_item && !(is_layout && has_id) {
        Some("it is in a row or a card, and may not be the one meant".to_owned())
    } else {
        (!is_known).then(|| format!("it may be another one than that in {written}"))
    };
    let mut edits: Vec<LocatorEdit> = link
        .conditions
        .iter()
        .map(|condition| {
            LocatorEdit::leaving_out(condition, 1.0, format!("{written} is no longer around it"))
        })
        .collect();
    // The weight and the veto apply once to the whole link, so only its first edit carries them.
    let first = edits.first_mut()?;
    (first.weight, first.veto) = (weight, veto);
    Some(edits)
}

/// Returns the words of a link that consists of tags, classes, ids and test ids. Returns `None` if
/// the link has anything else, such as a text, or a number as in `#order-17`. A text or a number
/// says which element is meant, so such a link must not be dropped. The small numbers of grid
/// classes such as `col-6` are allowed.
fn words_of_link(link: &ChainLink) -> Option<Vec<String>> {
    let mut words = Vec::new();
    for condition in &link.conditions {
        match &condition.kind {
            ConditionKind::Css(Clause::Tag(tag)) if tag == "span" => {}
            ConditionKind::Css(Clause::Tag(tag)) => words.push(tag.clone()),
            ConditionKind::Css(Clause::Attribute { name, value })
                if name == "class" || condition.is_id_or_test_id() =>
            {
                let identifier = Identifier::parse(value);
                let is_grid =
                    name == "class" && identifier.words.iter().all(|word| is_layout_word(word));
                if !identifier.codes.iter().all(|code| is_grid && code.len() <= 2) {
                    return None;
                }
                words.extend(identifier.words);
            }
            _ => return None,
        }
    }
    Some(words)
}

/// Whether the link is only `div` or `span`, which says nothing about a place on the page.
fn is_bare_tag(link: &ChainLink) -> bool {
    let is_plain_wrapper = |condition: &LinkCondition| match &condition.kind {
        ConditionKind::Css(Clause::Tag(tag)) => tag == "div" || tag == "span",
        _ => false,
    };
    link.conditions.iter().all(is_plain_wrapper)
}

/// Whether the link selects by position, as `nth()` and `:first-child` do.
fn is_positional(link: &ChainLink) -> bool {
    link.pick.is_some()
        || link
            .conditions
            .iter()
            .any(|condition| matches!(condition.kind, ConditionKind::Css(Clause::Position)))
}

/// Whether the link identifies its element by a text, or by an attribute other than `type`.
fn has_identity(link: &ChainLink) -> bool {
    link.conditions.iter().any(|condition| {
        matches!(condition.kind, ConditionKind::Text(..))
            || condition.attribute().is_some_and(|(name, _)| name != "type")
    })
}

/// Whether the element is a `<div>` or `<span>` that has no role and is not a card (one item of a
/// list of data).
fn is_plain_wrapper(tree: &CaptureTree<'_>, id: NodeId) -> bool {
    let node = tree.node(id);
    matches!(node.tag.as_str(), "div" | "span")
        && node.role.is_empty()
        && enclosing_item(tree, id) != Some(id)
}
