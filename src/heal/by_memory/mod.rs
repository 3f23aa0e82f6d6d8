//! Healing from memory. An element is the remembered one if a person would see the same thing: the
//! same sort, name and place, and no other like it. No score has a say in that.
//!
//! A *namesake* has the remembered name, wherever it is. A *twin* has its place too. A *look-alike*
//! is a nearby element of the same sort with another name.

mod identity;
mod locator;
mod other_element;
pub(super) mod place;
mod repairs;
mod reworded;
mod twins;

pub(super) use identity::name_or_icon;
pub(super) use locator::Demands;
pub(crate) use other_element::{ElementChange, change_since, is_remembered_look_alike};
pub(crate) use reworded::control_digest;
pub(super) use reworded::{is_new_on_page, same_destination, worth_a_trial};

use identity::{shares_class, shares_handle};

use super::context::describe;
use super::fingerprint::Fingerprinter;
use super::same_text::{is_same_text, letters_of};
use super::{Evidence, Purpose, Request, Substitute};
use crate::dom::{Fingerprint, Likeness, MASKED, NodeId, Sort};

/// An element that has the remembered name.
pub(super) struct Candidate {
    pub node: NodeId,
    pub fingerprint: Fingerprint,
}

/// Why no element is the remembered one.
pub(super) struct NotFound {
    pub reason: String,
    /// What speaks against the closest element, if there is one.
    pub objection: Option<String>,
    /// An element of its name is on the page, so the remembered one has not been reworded.
    pub has_namesake: bool,
    /// The remembered element is there, but hidden, so no other may take its place.
    pub is_hidden: bool,
}

impl NotFound {
    fn against(page: &Fingerprinter<'_>, closest: NodeId, objection: String) -> Self {
        let reason = format!("closest was {}, but {objection}", describe(page.tree.node(closest)));
        Self { reason, objection: Some(objection), has_namesake: true, is_hidden: false }
    }
}

/// What to remember of an element.
pub(super) fn remember(page: &Fingerprinter<'_>, node: NodeId, purpose: Purpose) -> Likeness {
    // A click on an icon or a word within a control is a click on that control.
    let node = page.control_of(node).filter(|_| purpose == Purpose::Act).unwrap_or(node);
    let target = Candidate { node, fingerprint: page.fingerprint(node) };
    let look_alikes = place::look_alikes(page, node).into_iter().map(|(_, name)| name).collect();
    let mut likeness =
        Likeness { element: target.fingerprint.clone(), look_alikes, ..Likeness::default() };
    let mut alike = candidates(page, &likeness, purpose, |id| page.tree.node(id).visible);
    alike.retain(|other| {
        place::difference(page, &likeness, other.node, &other.fingerprint).is_none()
    });
    let alike = of_remembered_tag(&likeness, purpose, alike.iter().collect());
    let is_target = |other: &Candidate| is_nested(page, other.node, node);
    let twins: Vec<&Candidate> = alike.iter().copied().filter(|it| !is_target(it)).collect();
    if !twins.is_empty() {
        let position =
            alike.iter().position(|it| is_target(it)).filter(|_| !page.tree.capture.lacks_twins);
        likeness.twins = position.map_or(vec![0, 0], |at| vec![at + 1, alike.len()]);
        likeness.keys = twins::keys(page, &target, &twins);
    }
    likeness
}

fn is_nested(page: &Fingerprinter<'_>, a: NodeId, b: NodeId) -> bool {
    page.tree.within(a).contains(&b) || page.tree.within(b).contains(&a)
}

/// The elements of the remembered sort and name. Of an element and its wrappers, which all have
/// that name, only the one whose markup is most like the remembered one's is listed.
fn candidates(
    page: &Fingerprinter<'_>,
    likeness: &Likeness,
    purpose: Purpose,
    is_wanted: impl Fn(NodeId) -> bool,
) -> Vec<Candidate> {
    let (tree, old) = (page.tree, &likeness.element);
    let fit = |id: NodeId| {
        let new = page.own_fingerprint(id);

        (
            shares_handle(old, &new),
            new.role == old.role,
            new.tag == old.tag,
            shares_class(old, &new),
            new.class.is_empty() == old.class.is_empty(),
        )
    };
    let mut chosen: Vec<NodeId> = Vec::new();
    for id in identity::namesakes(page, old, purpose).into_iter().filter(|id| is_wanted(*id)) {
        let is_wrapper = |outer: &&mut NodeId| {
            tree.within(**outer).contains(&id)
                && (!identity::is_name_checked(old, purpose)
                    || tree.node(**outer).text == tree.node(id).text)
        };
        match chosen.last_mut().filter(is_wrapper) {
            Some(outer) if fit(id) >= fit(*outer) => *outer = id,
            Some(_) => {}
            None => chosen.push(id),
        }
    }
    chosen.retain(|id| page.may_be_under(*id, &old.heading));
    chosen.into_iter().map(|node| Candidate { node, fingerprint: page.fingerprint(node) }).collect()
}

/// An element whose text is checked has no name to go by, so many may have its place. Only those
/// with its caption or its id are kept, and of them those with its tag, if there are any.
fn of_remembered_tag<'c>(
    likeness: &Likeness,
    purpose: Purpose,
    mut all: Vec<&'c Candidate>,
) -> Vec<&'c Candidate> {
    let old = &likeness.element;
    if identity::is_name_checked(old, purpose) {
        all.retain(|it| {
            shares_handle(old, &it.fingerprint)
                || is_same_text(&it.fingerprint.caption, &old.caption)
        });
        if all.iter().any(|it| it.fingerprint.tag == old.tag) {
            all.retain(|it| it.fingerprint.tag == old.tag);
        }
    }
    all
}

/// The element that a person would take for the remembered one.
pub(super) fn identify(
    page: &Fingerprinter<'_>,
    likeness: &Likeness,
    purpose: Purpose,
    is_in_scope: impl Fn(NodeId) -> bool,
) -> Result<Candidate, NotFound> {
    let (tree, old) = (page.tree, &likeness.element);
    let name = |candidate: &Candidate| describe(tree.node(candidate.node));
    let difference = |it: &Candidate| place::difference(page, likeness, it.node, &it.fingerprint);
    let refusal = |closest: &Candidate, why| NotFound::against(page, closest.node, why);
    let shown = candidates(page, likeness, purpose, |id| tree.node(id).visible);
    let in_place = shown.iter().filter(|it| difference(it).is_none()).collect();
    let in_place = of_remembered_tag(likeness, purpose, in_place);
    let chosen = match in_place.first().copied() {
        Some(first) => twins::choose(page, likeness, in_place.clone())
            .or_else(|why| {
                // The part of the locator that still matches may say which of several is meant.
                let mut in_scope = in_place.iter().filter(|it| is_in_scope(it.node));
                let only =
                    in_scope.next().filter(|_| in_scope.next().is_none() && in_place.len() > 1);
                only.copied().filter(|it| twins::has_keys(page, likeness, it)).ok_or(why)
            })
            .map_err(|why| refusal(first, why)),
        None => Err(no_candidate(page, likeness, purpose)),
    };
    if let Some(original) = hidden_original(page, likeness, purpose, chosen.as_ref().ok().copied())
    {
        let reason = format!("{} is there, but hidden", name(&original));
        return Err(NotFound { reason, objection: None, has_namesake: true, is_hidden: true });
    }
    let chosen = chosen?;
    if let Some(why) =
        missing_identity(old, purpose).filter(|_| !shares_handle(old, &chosen.fingerprint))
    {
        return Err(refusal(chosen, why.to_owned()));
    }
    match is_in_scope(chosen.node) {
        true => Ok(Candidate { node: chosen.node, fingerprint: chosen.fingerprint.clone() }),
        false => Err(refusal(chosen, "it is outside what the locator looks in".to_owned())),
    }
}

/// A hidden element of the remembered name and place that is more like the remembered one than the
/// `chosen` one is.
fn hidden_original(
    page: &Fingerprinter<'_>,
    likeness: &Likeness,
    purpose: Purpose,
    chosen: Option<&Candidate>,
) -> Option<Candidate> {
    let old = &likeness.element;
    let similarities = |it: &Candidate| {
        twins::similarities(page, likeness, it).into_iter().filter(|it| *it).count()
    };
    let is_original = |hidden: &Candidate| {
        let has_handle = shares_handle(old, &hidden.fingerprint);
        let is_likelier = |chosen: &Candidate| {
            !shares_handle(old, &chosen.fingerprint)
                && (has_handle || similarities(hidden) > similarities(chosen))
        };
        (has_handle || !identity::is_name_checked(old, purpose))
            && place::difference(page, likeness, hidden.node, &hidden.fingerprint).is_none()
            && chosen.is_none_or(is_likelier)
    };
    candidates(page, likeness, purpose, |id| !page.tree.node(id).visible)
        .into_iter()
        .find(is_original)
}

/// Why the remembered element's name and place cannot say which element it is, if they cannot.
fn missing_identity(old: &Fingerprint, purpose: Purpose) -> Option<&'static str> {
    if old.row.iter().chain([&old.name]).any(|text| text.contains(MASKED)) {
        return Some("the text that it would be known by is masked");
    }
    let is_featureless =
        old.name.is_empty() && old.icon.is_empty() && !identity::is_name_checked(old, purpose);
    let is_placed = !old.row.is_empty()
        || !old.column.is_empty()
        || old.tag == "canvas"
        || (old.sort != Sort::Press && (old.sort != Sort::Content || !old.role.is_empty()));
    (is_featureless && !is_placed).then_some("it has no name or icon to be known by")
}

/// Says why the first element of the remembered name is not the one, if there is any.
fn no_candidate(page: &Fingerprinter<'_>, likeness: &Likeness, purpose: Purpose) -> NotFound {
    let (tree, old) = (page.tree, &likeness.element);
    let mut namesakes = identity::namesakes(page, old, purpose);
    namesakes
        .retain(|id| page.sort_of(*id) == old.sort && !identity::is_name_checked(old, purpose));
    let difference = |id: &NodeId| {
        let why = place::difference(page, likeness, *id, &page.fingerprint(*id))?;
        Some(NotFound::against(page, *id, why))
    };
    let elsewhere = namesakes.iter().filter(|id| tree.node(**id).visible).find_map(difference);
    elsewhere.unwrap_or_else(|| NotFound {
        reason: format!("nothing on the page is the {}", old.describe()),
        objection: None,
        has_namesake: !namesakes.is_empty(),
        is_hidden: false,
    })
}

/// A heal to the remembered element, if it is on the page and the locator allows it.
pub(super) fn heal(
    page: &Fingerprinter<'_>,
    request: &Request<'_>,
    likeness: &Likeness,
    demands: &Demands<'_>,
) -> Result<Substitute, NotFound> {
    let old = &likeness.element;
    let Candidate { node, fingerprint } =
        identify(page, likeness, request.purpose, |id| demands.is_in_scope(id))?;
    // An element that was healed to earlier in the test may since have come to say anything.
    let is_first_heal = !request.was_healed_before;
    let objection = says_something_else(old, &fingerprint, request.purpose)
        .filter(|_| is_first_heal)
        .or_else(|| demands.unmet(old, node, &fingerprint));
    if let Some(why) = objection {
        return Err(NotFound::against(page, node, why));
    }
    let known_by = match () {
        _ if identity::is_name_checked(old, request.purpose) => "role and place",
        _ if !old.name.is_empty() && !fingerprint.name.is_empty() => "name and place",
        _ if !old.icon.is_empty() => "icon and place",
        _ => "type and place",
    };
    Ok(Substitute {
        reasons: vec![format!("it has the remembered element's {known_by}")],
        repairs: demands.repairs(old, node, is_one_of_many(likeness)),
        ..Substitute::new(node, Evidence::SameThing)
    })
}

/// Whether the words near an element show it not to be one of the remembered element's twins.
pub(super) fn is_told_from_twins(
    page: &Fingerprinter<'_>,
    likeness: &Likeness,
    node: NodeId,
) -> bool {
    let candidate = Candidate { node, fingerprint: page.fingerprint(node) };
    (likeness.twins.is_empty() || !likeness.keys.is_empty())
        && twins::has_keys(page, likeness, &candidate)
}

/// The other visible elements of the same sort and name, wherever they are.
pub(super) fn others_of_its_name<'p>(
    page: &'p Fingerprinter<'_>,
    node: NodeId,
) -> impl Iterator<Item = NodeId> + 'p {
    let namesakes = identity::namesakes(page, &page.own_fingerprint(node), Purpose::Act);
    namesakes
        .into_iter()
        .filter(move |other| page.tree.node(*other).visible && !is_nested(page, *other, node))
}

pub(super) fn is_one_of_many(likeness: &Likeness) -> bool {
    !likeness.twins.is_empty() || !likeness.element.row.is_empty()
}

/// The text that a step checks is no evidence for an element, but other words are evidence against
/// it: when an app fails, another message often stands where the right one would.
pub(super) fn says_something_else(
    old: &Fingerprint,
    new: &Fingerprint,
    purpose: Purpose,
) -> Option<String> {
    let is_open_to_doubt = identity::is_name_checked(old, purpose) && !shares_handle(old, new);
    (is_open_to_doubt && letters_of(&old.name) != letters_of(&new.name))
        .then(|| format!("it says something else than {:?}", old.name))
}
