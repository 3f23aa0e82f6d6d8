//! Healing from memory: ranks a page's elements against a remembered one, and takes the best only
//! if it is good enough, clearly ahead, and more like the target than like any look-alike.

mod locator;
mod portrait;
mod profile;
mod repairs;
mod score;
mod twins;
mod vetoes;
mod vetting;

pub(super) use locator::sound_prefix;
pub use score::Tuning;
pub(super) use score::is_far;
pub(super) use vetting::{vet_remembered, vet_unremembered};

use portrait::Studio;
use profile::{Profile, Rarity};
use score::{PROPERTIES, Scorer};

use super::context::describe;
use super::{Property, Proposal, Purpose, Request};
use crate::dom::{Fingerprint, Likeness, NodeId, Tree};

const LOOK_ALIKES: usize = 5;
const NEAR_THE_TOP: usize = 12;

/// What a read or an assertion needs on top of what an action does.
const STRONGER_FOR_READS: f32 = 0.05;

/// From this score on, a heal need not wait out the timeout.
const CONFIDENT: f32 = 0.62;

/// The same, for an element whose id suggests a sister of the remembered one.
const CERTAIN: f32 = 0.85;

/// A hidden element has no box to be compared by, and is seldom the one meant.
const HIDDEN_PENALTY: f32 = 0.9;

/// The elements of a page that could be the target.
struct Field<'a> {
    studio: Studio<'a>,
    scorer: Scorer<'a>,
    candidates: Vec<Candidate>,
    without_text: bool,
}

struct Candidate {
    node: NodeId,
    family: NodeId,
    profile: Profile,
}

/// What the benchmarks may change of a fingerprint, for data that was not captured by us.
pub type Retouch<'a> = &'a dyn Fn(NodeId, &mut Fingerprint);

impl<'a> Field<'a> {
    fn new(
        tree: &'a Tree<'a>,
        target: &Fingerprint,
        purpose: Purpose,
        tuning: &'a Tuning,
        retouch: Retouch<'_>,
    ) -> Self {
        let studio = Studio::new(tree);
        let without_text = purpose == Purpose::Read(Property::Text);
        let mut candidates = Vec::new();
        for node in tree.ids() {
            let facts = tree.node(node);
            let is_part_of_picture = facts.parent.is_some_and(|parent| {
                matches!(tree.node(parent).tag.as_str(), "svg" | "g" | "select")
            });
            let is_noise = (is_part_of_picture
                || (!facts.visible && !facts.interactive && facts.own_text.is_empty()))
                && facts.tag != target.tag;
            let text = if facts.name.is_empty() { &facts.text } else { &facts.name };
            let text = if without_text { "" } else { text };
            if is_noise || !vetoes::may_be_one(target, studio.sort_of(node), text) {
                continue;
            }
            let mut print = studio.fingerprint(node);
            retouch(node, &mut print);
            candidates.push(Candidate {
                node,
                family: studio.family(node),
                profile: Profile::of(print, without_text),
            });
        }
        let visible = candidates.iter().filter(|candidate| tree.node(candidate.node).visible);
        let scorer =
            Scorer { tuning, rarity: Rarity::among(visible.map(|candidate| &candidate.profile)) };
        Self { studio, scorer, candidates, without_text }
    }

    fn profile(&self, print: &Fingerprint) -> Profile {
        Profile::of(print.clone(), self.without_text)
    }

    fn is_visible(&self, candidate: &Candidate) -> bool {
        self.studio.tree.node(candidate.node).visible
    }

    /// `best` if it is hidden, or a hidden element that would beat it but for having no box.
    fn hidden_original<'c>(
        &self,
        target: &Profile,
        best: &'c Candidate,
        ranking: &[(f32, &'c Candidate)],
    ) -> Option<&'c Candidate> {
        let outdoes =
            |other: &Candidate| self.scorer.outdoes(target, &other.profile, &best.profile);
        let near = ranking.iter().take(NEAR_THE_TOP).map(|(_, other)| *other);
        near.chain([best])
            .filter(|other| !self.is_visible(other))
            .find(|other| other.node == best.node || outdoes(other))
    }

    /// The best member of each family, best first.
    fn ranking(&self, target: &Profile) -> Vec<(f32, &Candidate)> {
        let score = |candidate: &Candidate| {
            self.scorer.score(target, &candidate.profile)
                * if self.is_visible(candidate) { 1.0 } else { HIDDEN_PENALTY }
        };
        let mut ranked: Vec<_> =
            self.candidates.iter().map(|candidate| (score(candidate), candidate)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut is_seen = vec![false; self.studio.tree.ids().len()];
        ranked.retain(|(_, candidate)| !std::mem::replace(&mut is_seen[candidate.family], true));
        ranked
    }
}

/// What to remember of an element, with its look-alikes.
pub(super) fn remember(
    tree: &Tree<'_>,
    node: NodeId,
    purpose: Purpose,
    tuning: &Tuning,
    retouch: Retouch<'_>,
) -> Likeness {
    let mut element = Studio::new(tree).fingerprint(node);
    retouch(node, &mut element);
    let field = Field::new(tree, &element, purpose, tuning, retouch);
    let (target, family) = (field.profile(&element), field.studio.family(node));
    let mut others = field.ranking(&target);
    others.retain(|(_, other)| other.family != family && field.is_visible(other));
    // What holds the target, or is held by it, is told from it by far more than a score.
    others.retain(|(_, other)| {
        !tree.within(other.node).contains(&node) && !tree.within(node).contains(&other.node)
    });
    let look_alikes =
        others.iter().take(LOOK_ALIKES).map(|(_, other)| other.profile.print.clone()).collect();
    let (twins, keys) = twins::note(&field, &target, family);
    Likeness { element, look_alikes, twins, keys }
}

/// The page's elements by their likeness to the remembered one, with no veto applied.
pub(super) fn rank(
    tree: &Tree<'_>,
    likeness: &Likeness,
    tuning: &Tuning,
    retouch: Retouch<'_>,
) -> Vec<NodeId> {
    let field = Field::new(tree, &likeness.element, Purpose::Act, tuning, retouch);
    field
        .ranking(&field.profile(&likeness.element))
        .iter()
        .map(|(_, candidate)| candidate.node)
        .collect()
}

pub(super) fn propose(
    tree: &Tree<'_>,
    request: &Request<'_>,
    likeness: &Likeness,
    tuning: &Tuning,
    retouch: Retouch<'_>,
) -> Result<Proposal, String> {
    let demands = locator::Demands::read(tree, request)?;
    let field = Field::new(tree, &likeness.element, request.purpose, tuning, retouch);
    let target = field.profile(&likeness.element);
    let look_alikes: Vec<Profile> =
        likeness.look_alikes.iter().map(|print| field.profile(print)).collect();
    let is_read = matches!(request.purpose, Purpose::Read(_));
    let threshold = tuning.threshold + if is_read { STRONGER_FOR_READS } else { 0.0 };

    let mut ranking = field.ranking(&target);
    ranking.retain(|(_, candidate)| demands.is_in_scope(candidate.node));
    let name = |candidate: &Candidate| describe(tree.node(candidate.node));
    let &(_, closest) = ranking.first().ok_or("the page has no element of its sort")?;

    let has_old_section = field.studio.has_heading(&likeness.element.heading);

    // A candidate that is plainly some other element is set aside; the rest compete.
    let why_other = |score: f32, candidate: &Candidate| {
        let was_there = |other: &Profile| {
            let fit = field.scorer.score(other, &candidate.profile);
            // A look-alike that is clearly somewhere else on the page cannot be this one too.
            let is_elsewhere = |(its_score, rival): &(f32, &Candidate)| {
                *its_score < score
                    && field.scorer.score(other, &rival.profile) > fit + tuning.look_alike_margin
            };
            fit > score - tuning.look_alike_margin
                && (fit > score + tuning.look_alike_margin
                    || !ranking.iter().take(NEAR_THE_TOP).any(is_elsewhere))
        };
        let twin = twins::judge(&field, likeness, (&target, &look_alikes), candidate);
        // Twins differ by little, so one that its words or its place identify needs no margin.
        let is_outdone = |other: &Profile| match twin {
            Ok(true) if twins::is_twin(&field, &target, other) => {
                field.scorer.score(other, &candidate.profile) > score + 0.1
            }
            _ => was_there(other),
        };
        if field.is_visible(candidate) && look_alikes.iter().any(is_outdone) {
            return Some("which was already there beside it".to_owned());
        }
        let place = twin.err().or_else(|| {
            vetoes::of_place(&field.scorer, &target, &candidate.profile, has_old_section)
        });
        place.map(|reason| format!("but {reason}"))
    };
    let in_reach = ranking.iter().take_while(|(score, _)| *score >= threshold - tuning.lead);
    let mut contenders =
        in_reach.filter(|(score, candidate)| why_other(*score, candidate).is_none());
    let Some(&(score, best)) = contenders.next().filter(|(score, _)| *score >= threshold) else {
        let (score, _) = ranking[0];
        let reason = why_other(score, closest)
            .unwrap_or_else(|| format!("but it is only {:.0}% alike", score * 100.0));
        return Err(format!("closest was {}, {reason}", name(closest)));
    };

    if let Some(hidden) = field.hidden_original(&target, best, &ranking) {
        return Err(format!("{} is there, but hidden", name(hidden)));
    }
    let conflict = vetoes::of_meaning(&field.scorer, &target, &best.profile).or_else(|| {
        // With its text, which is no evidence for a heal but may be against one.
        let new = field.studio.fingerprint(best.node);
        vetoes::of_outcome(&likeness.element, &new, request).filter(|_| is_read)
    });
    if let Some(conflict) =
        conflict.or_else(|| demands.unmet(&likeness.element, best.node, &best.profile.print))
    {
        return Err(format!("closest was {}, but {conflict}", name(best)));
    }
    let is_nested = |other: &Candidate| {
        tree.within(other.node).contains(&best.node) || tree.within(best.node).contains(&other.node)
    };
    let is_rival = |(_, other): &&(f32, &Candidate)| {
        field.is_visible(other)
            && !is_nested(other)
            && vetoes::of_meaning(&field.scorer, &target, &other.profile).is_none()
    };
    if let Some((_, rival)) =
        contenders.take_while(|(other, _)| score - other < tuning.lead).find(is_rival)
    {
        return Err(format!("{} and {} fit about equally", name(best), name(rival)));
    }
    Ok(Proposal {
        node: best.node,
        confidence: f64::from(score),
        is_confident: score >= CERTAIN
            || (score >= CONFIDENT
                && !vetoes::has_sister_id(&likeness.element, &best.profile.print)),
        reasons: reasons(&field.scorer, &target, &best.profile),
        repairs: demands.repairs(&likeness.element, best.node, !likeness.twins.is_empty()),
        replacements: Vec::new(),
    })
}

/// The best few, each with its score and how it compares.
pub(super) fn explain(
    tree: &Tree<'_>,
    request: &Request<'_>,
    likeness: &Likeness,
    few: usize,
) -> Vec<(NodeId, f64, String)> {
    let tuning = Tuning::default();
    let field = Field::new(tree, &likeness.element, request.purpose, &tuning, &|_, _| {});
    let target = field.profile(&likeness.element);
    let look_alikes: Vec<_> =
        likeness.look_alikes.iter().map(|print| field.profile(print)).collect();
    let explain = |(score, candidate): (f32, &Candidate)| {
        let was_there =
            look_alikes.iter().any(|other| field.scorer.score(other, &candidate.profile) > score);
        let against = vetoes::of_meaning(&field.scorer, &target, &candidate.profile)
            .or_else(|| {
                was_there.then(|| "it is more like an element that was beside it".to_owned())
            })
            .or_else(|| (!field.is_visible(candidate)).then(|| "it is hidden".to_owned()));
        let against = against.map(|reason| format!("; but {reason}")).unwrap_or_default();
        (
            candidate.node,
            f64::from(score),
            reasons(&field.scorer, &target, &candidate.profile).join(", and ") + &against,
        )
    };
    field.ranking(&target).into_iter().take(few).map(explain).collect()
}

fn reasons(scorer: &Scorer<'_>, old: &Profile, new: &Profile) -> Vec<String> {
    let agreements = scorer.agreements(old, new);
    let those = |test: fn(f32) -> bool| {
        let telling = PROPERTIES
            .iter()
            .zip(agreements)
            .filter(|(name, _)| !["words", "tag", "place in the tree"].contains(name));
        let names =
            telling.filter(|(_, agreement)| agreement.is_some_and(|(likeness, _)| test(likeness)));
        names.map(|(name, _)| *name).take(5).collect::<Vec<_>>().join(", ")
    };
    let (same, changed) = (those(|likeness| likeness >= 0.8), those(|likeness| likeness < 0.4));
    let mut reasons = vec![format!(
        "it has the remembered element's {}",
        if same.is_empty() { "general look" } else { &same }
    )];
    reasons.extend((!changed.is_empty()).then(|| format!("differs in its {changed}")));
    reasons
}
