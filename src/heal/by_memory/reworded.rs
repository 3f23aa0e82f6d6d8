//! Finds the control that may be the remembered one under a new name. Only what it does can show
//! that it is: a link by its destination, and any other control by a trial.

use url::Url;

use super::identity::is_same_name;
use super::{Candidate, is_told_from_twins, name_or_icon, place};
use crate::dom::{Effect, Fingerprint, Likeness, Node, NodeId, Sort};
use crate::heal::fingerprint::Fingerprinter;
use crate::heal::same_text::{has_same_numbers, letters_of};
use crate::naming::digest;

/// How `Effect::known_controls` lists a name.
pub(crate) fn control_digest(name: &str) -> String {
    digest(letters_of(name).as_bytes())[..4].to_owned()
}

/// Whether no passing run saw this control, be it beside the remembered one or as its other state.
pub(in crate::heal) fn is_new_on_page(
    likeness: &Likeness,
    effect: Option<&Effect>,
    node: &Node,
    new: &Fingerprint,
) -> bool {
    let is_look_alike = |known: &String| is_same_name(known, &name_or_icon(new), &new.role);
    let names = [&new.name, &node.name, &node.text].into_iter().chain(&new.hints);
    let mut digests = names.filter(|name| !name.is_empty()).map(|name| control_digest(name));
    !likeness.look_alikes.iter().any(is_look_alike)
        && !effect
            .is_some_and(|effect| digests.any(|digest| effect.known_controls.contains(&digest)))
}

/// Whether the control is new on the page, and stands where the remembered one did.
fn has_taken_its_place(
    page: &Fingerprinter<'_>,
    likeness: &Likeness,
    effect: Option<&Effect>,
    candidate: &Candidate,
) -> bool {
    let (old, new, node) =
        (&likeness.element, &candidate.fingerprint, page.tree.node(candidate.node));
    old.sort == Sort::Press
        && new.sort == Sort::Press
        && node.visible
        && has_same_numbers(&old.name, &new.name)
        && is_new_on_page(likeness, effect, node, new)
        && place::difference(page, likeness, candidate.node, new).is_none()
        && is_told_from_twins(page, likeness, candidate.node)
}

/// The only link to the remembered destination, if that is another HTTP address reached by GET.
pub(in crate::heal) fn same_destination(
    page: &Fingerprinter<'_>,
    likeness: &Likeness,
    effect: Option<&Effect>,
) -> Option<NodeId> {
    let (tree, old) = (page.tree, &likeness.element);
    if old.href.is_empty() || old.shares_href || effect.is_some_and(|it| !it.only_reads()) {
        return None;
    }
    // A document that was given as text has no address for its links to start from.
    let base = Url::parse(&tree.capture.base_url).ok().filter(|url| !url.cannot_be_a_base());
    let base = base.or(Url::parse("http://localhost/page").ok())?;
    let destination = base.join(&old.href).ok()?;
    let is_this_page = (destination.host(), destination.path(), destination.query())
        == (base.host(), base.path(), base.query());
    // An address that was cut or masked may stand for many.
    if !destination.scheme().starts_with("http") || is_this_page || old.href.contains(['…', '['])
    {
        return None;
    }
    let leads_there = |id: &NodeId| {
        let node = tree.node(*id);
        node.tag == "a"
            && node.visible
            && base.join(&page.own_fingerprint(*id).href).as_ref() == Ok(&destination)
    };
    let [node] = tree.ids().filter(leads_there).collect::<Vec<_>>()[..] else { return None };
    let candidate = Candidate { node, fingerprint: page.fingerprint(node) };
    (!names_another_method(tree.node(node))
        && has_taken_its_place(page, likeness, effect, &candidate))
    .then_some(node)
}

/// Whether the link's markup has a script send something else than a GET, as Rails and htmx do.
fn names_another_method(link: &Node) -> bool {
    link.attributes.iter().any(|(name, value)| {
        let verb = name.rsplit('-').next().unwrap_or_default();
        matches!(verb, "post" | "put" | "patch" | "delete")
            || (verb == "method" && !value.eq_ignore_ascii_case("get"))
    })
}

/// Whether a control may be clicked with all that it could send held back.
pub(in crate::heal) fn worth_a_trial(
    page: &Fingerprinter<'_>,
    likeness: &Likeness,
    effect: &Effect,
    node: NodeId,
) -> bool {
    let candidate = Candidate { node, fingerprint: page.fingerprint(node) };
    // An icon's other state has no name by which memory could know it.
    effect.is_comparable()
        && !candidate.fingerprint.name.is_empty()
        && !page.tree.node(node).disabled
        && has_taken_its_place(page, likeness, Some(effect), &candidate)
}
