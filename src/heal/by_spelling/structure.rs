//! Follows a chain through the tree, allowing for wrappers that came or went.

use std::collections::BTreeMap;

use super::chain::{Chain, Condition, Link, Pick, Test};
use super::{Candidate, Mend, mend, weight};
use crate::dom::{Clause, Combinator, NodeId, Tree};
use crate::heal::context::{record_around, words_around};
use crate::heal::identifier::Identifier;
use crate::heal::words::is_layout_word;
use crate::heal::{Meaning, Repair};

/// The elements that fit so far, each with the mends that it took.
type Fits = BTreeMap<NodeId, Vec<Mend>>;

/// Every element that the chain could mean. Links are left out only if nothing fits otherwise.
pub(super) fn candidates(tree: &Tree<'_>, chain: &Chain<'_>) -> Vec<Candidate> {
    let last = chain.links.len().saturating_sub(1);
    let fit_link = |(index, link): (usize, &Link)| -> Fits {
        tree.ids()
            .filter_map(|id| Some((id, mend::fit(tree, chain, link, id, index == last)?)))
            .collect()
    };
    let fits: Vec<Fits> = chain.links.iter().enumerate().map(fit_link).collect();
    let is_gone = |index: usize| fits[index].is_empty();
    let is_gone_or_bare = |index: usize| is_gone(index) || is_bare_tag(&chain.links[index]);

    for leaves_out in [&is_gone as &dyn Fn(usize) -> bool, &is_gone_or_bare] {
        let (left_out, kept): (Vec<usize>, Vec<usize>) =
            (0..chain.links.len()).partition(|i| *i != last && leaves_out(*i));
        let mut found = Vec::new();
        for (node, mut mends) in follow(tree, chain, &fits, &kept) {
            let omissions = left_out.iter().map(|index| leave_out(tree, chain, *index, node));
            if let Some(omissions) = omissions.collect::<Option<Vec<_>>>() {
                mends.extend(omissions.concat());
                found.push(Candidate { node, mends });
            }
        }
        if !found.is_empty() {
            return found;
        }
    }
    Vec::new()
}

fn follow(tree: &Tree<'_>, chain: &Chain<'_>, fits: &[Fits], kept: &[usize]) -> Fits {
    let mut reached: Option<(usize, Fits)> = None;
    for &index in kept {
        let link = &chain.links[index];
        let mut next = Fits::new();
        for (&id, own) in &fits[index] {
            let earlier = match &reached {
                None => Some(Vec::new()),
                Some((before, fits)) if before + 1 == index => relate(tree, link, id, fits),
                Some((_, fits)) => {
                    tree.ancestors(id).find_map(|ancestor| fits.get(&ancestor)).cloned()
                }
            };
            next.extend(earlier.map(|earlier| (id, [earlier, own.clone()].concat())));
        }
        reached = Some((index, link.pick.map_or(next.clone(), |pick| picked(tree, next, pick))));
    }
    reached.map(|(_, fits)| fits).unwrap_or_default()
}

/// The mends up to the element that `id` stands in the right relation to.
fn relate(tree: &Tree<'_>, link: &Link, id: NodeId, earlier: &Fits) -> Option<Vec<Mend>> {
    let mut before = tree.siblings(id).iter().rev().skip_while(|sibling| **sibling != id).skip(1);
    match link.combinator {
        Combinator::Descendant => {
            tree.ancestors(id).find_map(|ancestor| earlier.get(&ancestor)).cloned()
        }
        Combinator::NextSibling => earlier.get(before.next()?).cloned(),
        Combinator::LaterSibling => before.find_map(|sibling| earlier.get(sibling)).cloned(),
        Combinator::Child => {
            let wrappers: Vec<NodeId> =
                tree.ancestors(id).take_while(|a| !earlier.contains_key(a)).collect();
            let mut mends = earlier.get(&tree.ancestors(id).nth(wrappers.len())?)?.clone();
            if wrappers.is_empty() {
                return Some(mends);
            }
            let is_told_apart = has_identity(link) || tree.node(id).interactive;
            if !is_told_apart || is_positional(link) || !wrappers.iter().all(|w| is_bare(tree, *w))
            {
                return None;
            }
            mends.push(Mend {
                repair: Repair {
                    clause: ">".to_owned(),
                    meaning: Meaning::Like(crate::dom::Part::locator("*").into()),
                    is_on_target: false,
                },
                weight: weight::LAYOUT_CHANGED,
                reason: "a wrapper was put around it".to_owned(),
                veto: None,
            });
            Some(mends)
        }
    }
}

/// An index counts among like elements, so all of them must have been mended in the same way.
fn picked(tree: &Tree<'_>, fits: Fits, pick: Pick) -> Fits {
    let reasons =
        |mends: &Vec<Mend>| mends.iter().map(|mend| mend.reason.clone()).collect::<Vec<_>>();
    let first = fits.values().next().map(reasons);
    if fits.values().any(|mends| Some(reasons(mends)) != first) {
        return Fits::new();
    }
    // A locator lists matches in a shadow root after the others, which is not a capture's order.
    let depths: Vec<_> = fits.keys().map(|id| tree.node(*id).shadow_depth).collect();
    if depths.windows(2).any(|pair| pair[0] != pair[1]) {
        return Fits::new();
    }
    let mut fits = fits.into_iter();
    match pick {
        Pick::Nth(index) => fits.nth(index),
        Pick::Last => fits.next_back(),
    }
    .into_iter()
    .collect()
}

/// The mends for doing without a link, if the target is well enough known without it.
fn leave_out(
    tree: &Tree<'_>,
    chain: &Chain<'_>,
    index: usize,
    target: NodeId,
) -> Option<Vec<Mend>> {
    let (link, target_link) = (&chain.links[index], chain.links.last()?);
    let leads_down =
        |link: &Link| matches!(link.combinator, Combinator::Descendant | Combinator::Child);
    let words = chosen_words(link)?;
    if chain.links[index..].iter().any(|link| is_positional(link) || !leads_down(link))
        || !has_identity(target_link)
    {
        return None;
    }
    let written: String =
        link.conditions.iter().map(|condition| condition.written.as_str()).collect();
    let names = || link.conditions.iter().filter_map(Condition::attribute);
    let meaningful: Vec<&String> = words.iter().filter(|word| !is_layout_word(word)).collect();
    let around = words_around(tree, target);
    let has_id =
        target_link.conditions.iter().any(|c| c.attribute().is_some_and(|(name, _)| name == "id"));
    let is_in_record = record_around(tree, target).is_some();
    // A form or a <main> that is missing is no change of layout.
    let is_layout = meaningful.is_empty() && (names().next().is_some() || is_bare_tag(link));
    let is_known = is_layout
        || (!meaningful.is_empty() && meaningful.iter().all(|word| around.contains(word)));
    let weight = if is_layout { weight::LAYOUT_CHANGED } else { weight::PART_LEFT_OUT };
    let veto = if is_in_record && !(is_layout && has_id) {
        Some("it is in a row or a card, and may not be the one meant".to_owned())
    } else {
        (!is_known).then(|| format!("it may be another one than that in {written}"))
    };
    let mut mends: Vec<Mend> = link
        .conditions
        .iter()
        .map(|condition| {
            Mend::leaving_out(condition, 1.0, format!("{written} is no longer around it"))
        })
        .collect();
    let first = mends.first_mut()?;
    (first.weight, first.veto) = (weight, veto);
    Some(mends)
}

/// The words of a link that is made of tags and identifiers. `None` if it also has a number or a
/// text, either of which says which element is meant.
fn chosen_words(link: &Link) -> Option<Vec<String>> {
    let mut words = Vec::new();
    for condition in &link.conditions {
        match &condition.test {
            Test::Css(Clause::Tag(tag)) if tag == "span" => {}
            Test::Css(Clause::Tag(tag)) => words.push(tag.clone()),
            Test::Css(Clause::Attribute { name, value })
                if name == "class" || condition.is_unique_name() =>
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

/// A link such as `div`, which names no place.
fn is_bare_tag(link: &Link) -> bool {
    let is_bare = |condition: &Condition| matches!(&condition.test, Test::Css(Clause::Tag(tag)) if tag == "div" || tag == "span");
    link.conditions.iter().all(is_bare)
}

fn is_positional(link: &Link) -> bool {
    link.pick.is_some()
        || link.conditions.iter().any(|c| matches!(c.test, Test::Css(Clause::Position)))
}

fn has_identity(link: &Link) -> bool {
    link.conditions.iter().any(|condition| {
        matches!(condition.test, Test::Text(..))
            || condition.attribute().is_some_and(|(name, _)| name != "type")
    })
}

/// A wrapper with no meaning of its own.
fn is_bare(tree: &Tree<'_>, id: NodeId) -> bool {
    let node = tree.node(id);
    matches!(node.tag.as_str(), "div" | "span")
        && node.role.is_empty()
        && record_around(tree, id) != Some(id)
}
