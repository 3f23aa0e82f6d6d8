//! The vetoes, put to an element that something other than the scores has chosen.

use super::locator::Demands;
use super::portrait::Studio;
use super::{Field, Tuning, twins, vetoes};
use crate::dom::{Fingerprint, Likeness, Node, NodeId, Tree};
use crate::heal::context::{record_around, spaced_text};
use crate::heal::nearest::Wanted;
use crate::heal::words::{Kind, squashed, words};
use crate::heal::{Purpose, Repair, Request};

/// Even a control that was renamed and restyled keeps this much of its sort and place.
const LEAST_LIKENESS: f32 = 0.3;

/// Words by which a description picks one of several rows without naming it.
const PLACES: &str =
    "first second third fourth fifth last top bottom topmost left right leftmost rightmost middle";

/// What was wanted, what was chosen, and what that would mend.
type Vetted = Result<(Fingerprint, Fingerprint, Vec<Repair>), String>;

fn refuse_if(veto: Option<impl Into<String>>) -> Result<(), String> {
    veto.map_or(Ok(()), |why| Err(why.into()))
}

pub(in crate::heal) fn vet_remembered(
    tree: &Tree<'_>,
    request: &Request<'_>,
    likeness: &Likeness,
    node: NodeId,
) -> Vetted {
    let (demands, tuning, old) =
        (Demands::read(tree, request)?, Tuning::default(), &likeness.element);
    let field = Field::new(tree, old, request.purpose, &tuning, &|_, _| {});
    let chosen = field
        .candidates
        .iter()
        .find(|candidate| candidate.node == node)
        .ok_or("it is another sort of element")?;
    let (target, new) = (field.profile(old), &chosen.profile);
    let look_alikes: Vec<_> =
        likeness.look_alikes.iter().map(|print| field.profile(print)).collect();
    let (score, ranking) = (field.scorer.score(&target, new), field.ranking(&target));

    let is_hidden_original = |(its, other): &&(f32, &super::Candidate)| {
        !field.is_visible(other)
            && (*its >= score.max(tuning.threshold)
                || field.scorer.outdoes(&target, &other.profile, new))
    };
    refuse_if(
        ranking.iter().find(is_hidden_original).map(|_| "the remembered element is there, hidden"),
    )?;
    let is_the_twin = twins::judge(&field, likeness, (&target, &look_alikes), chosen)?;
    let was_there = look_alikes
        .iter()
        .filter(|other| !(is_the_twin && twins::is_twin(&field, &target, other)))
        .any(|other| {
            let fit = field.scorer.score(other, new);
            let has_its_name = !other.name.is_empty()
                && squashed(&other.print.name).eq(squashed(&new.print.name))
                && !squashed(&old.name).eq(squashed(&new.print.name));
            let is_elsewhere = || {
                field.candidates.iter().any(|rival| {
                    rival.family != chosen.family && field.scorer.score(other, &rival.profile) > fit
                })
            };
            has_its_name || (fit > score - tuning.look_alike_margin && !is_elsewhere())
        });
    refuse_if(was_there.then_some("it was already there beside the remembered one"))?;
    refuse_if(vetoes::of_place(
        &field.scorer,
        &target,
        new,
        field.studio.has_heading(&old.heading),
    ))?;
    refuse_if(vetoes::of_conflict(&field.scorer, &target, new))?;
    refuse_if(
        (score < LEAST_LIKENESS)
            .then_some("it has next to nothing in common with the remembered one"),
    )?;
    refuse_if(demands.unmet(old, node, &new.print))?;
    refuse_if((!demands.is_in_scope(node)).then_some("it is outside what the locator looks in"))?;
    Ok((old.clone(), new.print.clone(), demands.repairs(old, node, !likeness.twins.is_empty())))
}

/// With no memory, the locator's own words and its description stand in for a fingerprint.
pub(in crate::heal) fn vet_unremembered(
    tree: &Tree<'_>,
    request: &Request<'_>,
    node: NodeId,
) -> Vetted {
    let (demands, tuning) = (Demands::read(tree, request)?, Tuning::default());
    let new = Studio::new(tree).fingerprint(node);
    let field = Field::new(tree, &new, Purpose::Act, &tuning, &|_, _| {});
    let Wanted { words: mut said, sort, id } = Wanted::of(request.parts);
    said.extend(request.description.into_iter().flat_map(words));

    let facts = tree.node(node);
    let is_drawn = facts.tag == "canvas";
    let named_kind = sort
        .as_deref()
        .map(|sort| if sort == "a" { "link" } else { sort })
        .filter(|sort| *sort != "input");
    let mut kinds =
        said.iter().map(String::as_str).chain(named_kind).filter_map(Kind::of_word).peekable();
    let is_other_kind = kinds.peek().is_some()
        && !kinds.any(|kind| kind.fits(facts) || (kind == Kind::Button && facts.role.is_empty()));
    refuse_if(
        (is_other_kind && !is_drawn)
            .then_some("it is another sort of element than the locator names"),
    )?;
    said.retain(|word| {
        Kind::of_word(word).is_none() && !["the", "a", "an"].contains(&word.as_str())
    });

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
    let (chosen, family) = (field.profile(&new), field.studio.family(node));
    let mut others = twins::twins_of(&field, &chosen);
    others.retain(|twin| twin.family != family && demands.is_in_scope(twin.node));
    let record = record_around(tree, node).filter(|record| *record != node);
    let row = record.map(|record| words(&spaced_text(tree, record))).unwrap_or_default();
    let is_placed =
        said.iter().any(|word| PLACES.split(' ').any(|place| place == word)) && id.is_empty();
    // Words that say which one is meant are no part of its name.
    let is_of_place = |word: &String| {
        !chosen.captions.has(word)
            && (row.contains(word) || chosen.around.has(word) || chosen.heading.has(word))
    };
    let names_row = said.iter().any(|word| {
        let is_own = if record.is_some() { row.contains(word) } else { is_of_place(word) };
        is_own
            && !chosen.captions.has(word)
            && others.iter().all(|twin| !twins::is_as_near(word, &chosen, &twin.profile))
    });
    let is_singled_out = names_row
        || is_placed
        || (others.is_empty() && record.is_none_or(|record| demands.singles_out(record)));
    refuse_if(
        (!is_singled_out).then_some(
            "it is one of several or in a row, and nothing says that it is the one meant",
        ),
    )?;

    let own = words(&format!("{} {} {} {}", new.name, new.id, new.test_id, new.href));
    let is_number = |word: &&String| word.starts_with(char::is_numeric);
    let is_numbered = record.is_some() || own.iter().any(|word| is_number(&word));
    let missing =
        said.iter().filter(is_number).find(|number| !own.contains(number) && !row.contains(number));
    refuse_if(
        missing
            .filter(|_| is_numbered)
            .map(|number| format!("it has another number than {number}")),
    )?;

    said.retain(|word| {
        !is_number(&word) && !is_of_place(word) && !PLACES.split(' ').any(|place| place == word)
    });
    let old = Fingerprint {
        name: said.join(" "),
        id,
        sort: new.sort.clone(),
        input_type: new.input_type.clone(),
        ..Fingerprint::default()
    };
    refuse_if(
        vetoes::of_conflict(&field.scorer, &field.profile(&old), &chosen).filter(|_| !is_drawn),
    )?;
    refuse_if(
        vetoes::has_sister_id(&old, &new).then_some("its id names a sister of the one meant"),
    )?;
    refuse_if(demands.unmet(&old, node, &new))?;
    let repairs = demands.repairs(&old, node, record.is_some() || !others.is_empty());
    Ok((old, new, repairs))
}
