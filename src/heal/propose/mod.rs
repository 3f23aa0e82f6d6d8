//! Ranks a page's elements by their similarity to a remembered one. The ranking orders proposals
//! and a model's short list. It never decides a heal, since opposite actions are as similar as
//! rewordings.

mod profile;
mod score;

pub(super) use score::is_far;

use profile::{Profile, Rarity};

use super::by_memory::{is_remembered_look_alike, place};
use super::fingerprint::Fingerprinter;
use super::same_text::is_same_text;
use super::{Property, Purpose};
use crate::dom::{Fingerprint, Likeness, NameSource, NodeId, Sort};

/// An element that is less alike than this is not worth a person's time.
const LEAST_SCORE: f32 = 0.3;
/// So many elements are ranked again with their places, which cost more to read.
const RANKED_WITH_PLACE: usize = 60;

/// What the benchmarks may change of a fingerprint, for data that was not captured by us.
pub type Retouch<'a> = &'a dyn Fn(NodeId, &mut Fingerprint);

pub(super) struct Ranked {
    pub node: NodeId,
    /// From 0 to 1.
    pub score: f32,
    pub fingerprint: Fingerprint,
}

/// The visible elements that could stand in for the remembered one, the most alike first.
pub(super) fn rank(
    page: &Fingerprinter<'_>,
    likeness: &Likeness,
    purpose: Purpose,
    retouch: Retouch<'_>,
) -> Vec<Ranked> {
    let (tree, old) = (page.tree, &likeness.element);
    let is_pressable_or_text = |sort| matches!(sort, Sort::Press | Sort::Content);
    let could_stand_in = |id: &NodeId| {
        let (node, sort) = (tree.node(*id), page.sort_of(*id));
        let is_part_of_control = sort == Sort::Content && page.control_of(*id).is_some();
        let is_worth_a_look =
            old.sort == Sort::Content || sort != Sort::Content || !node.own_text.is_empty();
        node.visible
            && is_worth_a_look
            && !(is_part_of_control && purpose == Purpose::Act)
            && (sort == old.sort || (is_pressable_or_text(sort) && is_pressable_or_text(old.sort)))
    };
    let profile = |mut fingerprint: Fingerprint| {
        if purpose == Purpose::Read(Property::Text) && fingerprint.name_from == NameSource::Text {
            fingerprint.name.clear();
        }
        Profile::of(fingerprint)
    };
    let mut others: Vec<(NodeId, Profile)> = tree
        .ids()
        .filter(could_stand_in)
        .map(|id| (id, profile(page.own_fingerprint(id))))
        .collect();
    let (target, rarity) = (profile(old.clone()), Rarity::among(others.iter().map(|(_, it)| it)));
    // Each element of a long list has the same name, and only its place can bring it forward.
    let first_score = |(id, other): &(NodeId, Profile)| {
        score::score(&target, other, &rarity)
            + f32::from(page.may_be_under(*id, &old.heading)) * 0.1
    };
    others.sort_by_cached_key(|other| std::cmp::Reverse((first_score(other) * 1e6) as u32));
    let with_place = |(node, _): (NodeId, Profile)| {
        let mut fingerprint = page.fingerprint(node);
        retouch(node, &mut fingerprint);
        let placed = profile(fingerprint.clone());
        Ranked { node, score: score::score(&target, &placed, &rarity), fingerprint }
    };
    let mut ranked: Vec<Ranked> =
        others.into_iter().take(RANKED_WITH_PLACE).map(with_place).collect();
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
    ranked
}

/// The likeliest element that was not there beside the remembered one all along.
pub(super) fn best<'r>(
    likeness: &Likeness,
    ranking: &'r [Ranked],
    is_allowed: impl Fn(NodeId) -> bool,
) -> Option<&'r Ranked> {
    let alike = ranking.iter().take_while(|other| other.score >= LEAST_SCORE);
    alike.into_iter().find(|other| {
        is_allowed(other.node) && !is_remembered_look_alike(likeness, &other.fingerprint)
    })
}

/// What a person would see as different about an element.
pub(super) fn differences(
    page: &Fingerprinter<'_>,
    likeness: &Likeness,
    other: &Ranked,
) -> Vec<String> {
    let (old, new) = (&likeness.element, &other.fingerprint);
    let name = match (old.name.is_empty(), new.name.is_empty()) {
        (true, true) => (old.icon != new.icon).then(|| "it has another icon".to_owned()),
        (true, false) => {
            Some(format!("it is named {:?}, and the remembered one had no name", new.name))
        }
        (false, true) => Some(format!("it has no name, and the remembered one was {:?}", old.name)),
        (false, false) => (!is_same_text(&old.name, &new.name))
            .then(|| format!("it is named {:?}, not {:?}", new.name, old.name)),
    };
    let sort = (old.sort != new.sort).then(|| "it is another sort of element".to_owned());
    [name, sort, place::difference(page, likeness, other.node, new)].into_iter().flatten().collect()
}

/// The best few, each with its score and how it compares.
pub(super) fn explain(
    page: &Fingerprinter<'_>,
    likeness: &Likeness,
    purpose: Purpose,
    few: usize,
) -> Vec<(NodeId, f64, String)> {
    let explain = |other: &Ranked| {
        let mut reasons = differences(page, likeness, other);
        if is_remembered_look_alike(likeness, &other.fingerprint) {
            reasons.push("it was already there beside the remembered one".to_owned());
        }
        reasons
            .extend(reasons.is_empty().then(|| "it has the remembered name and place".to_owned()));
        (other.node, f64::from(other.score), reasons.join(", and "))
    };
    rank(page, likeness, purpose, &|_, _| {}).iter().take(few).map(explain).collect()
}
