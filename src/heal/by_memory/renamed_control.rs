//! Finds a control that may be the one that passing runs remembered, under a new name, as when
//! "Sign in" becomes "Log in". Only what the control does can prove that it is the same control. A
//! link is recognized by its destination. Any other control needs a *trial*: a click during which
//! the browser holds back all network requests, so that they can be compared with those of the
//! remembered click (its `ClickEffect`).

use url::Url;

use super::candidate::MemoryCandidate;
use super::same_name::{is_same_name, name_or_icon};
use super::same_place::place_difference;
use super::twins::is_distinct_from_twins;
use crate::dom::{ClickEffect, ElementKind, Fingerprint, Node, NodeId, RememberedElement};
use crate::heal::fingerprint::fingerprinter::Fingerprinter;
use crate::heal::text::compare::{has_same_numbers, letters_of};
use crate::naming::digest;

/// Returns the short digest under which `ClickEffect::known_controls` lists a control's name.
pub(crate) fn control_digest(name: &str) -> String {
    digest(letters_of(name).as_bytes())[..4].to_owned()
}

/// Whether passing runs never saw a control with the name of `node`, either next to the remembered
/// control or as that control's other state, such as "Following" after a click on "Follow". `new`
/// is the description of `node`.
pub(in crate::heal) fn is_new_on_page(
    remembered: &RememberedElement,
    effect: Option<&ClickEffect>,
    node: &Node,
    new: &Fingerprint,
) -> bool {
    let is_look_alike = |known: &String| is_same_name(known, &name_or_icon(new), &new.role);
    let is_known_control = |name: &String| {
        !name.is_empty()
            && effect.is_some_and(|effect| effect.known_controls.contains(&control_digest(name)))
    };
    !remembered.look_alikes.iter().any(is_look_alike)
        && ![&new.name, &node.name, &node.text].into_iter().any(is_known_control)
        && !new.hints.iter().any(is_known_control)
}

/// Whether the candidate is a visible button or link that is new on the page, is in the same place
/// as the remembered one (the same dialog, row and section, next to the same texts), and has the
/// same numbers in its name. The remembered control may have had *twins*: others with the same name
/// in the same part of the page, such as a Delete button in each row. The words near the candidate
/// must then show that it is not one of those.
fn is_new_control_in_same_place(
    page: &Fingerprinter<'_>,
    remembered: &RememberedElement,
    effect: Option<&ClickEffect>,
    candidate: &MemoryCandidate,
) -> bool {
    let old = &remembered.element;
    let new = &candidate.fingerprint;
    let node = page.tree.node(candidate.node);
    old.kind == ElementKind::Clickable
        && new.kind == ElementKind::Clickable
        && node.visible
        && has_same_numbers(&old.name, &new.name)
        && is_new_on_page(remembered, effect, node, new)
        && place_difference(page, remembered, candidate.node, new).is_none()
        && is_distinct_from_twins(page, remembered, candidate.node)
}

/// Returns the only visible link to the remembered link's destination, if it has taken that link's
/// place. The destination must be an HTTP address other than this page, reached by GET. Returns
/// `None` if another link had the same destination in passing runs, or if the remembered click did
/// more than load pages and read data.
pub(super) fn same_destination(
    page: &Fingerprinter<'_>,
    remembered: &RememberedElement,
    effect: Option<&ClickEffect>,
) -> Option<NodeId> {
    let tree = page.tree;
    let old = &remembered.element;
    if old.href.is_empty() || old.shares_href || effect.is_some_and(|effect| !effect.only_reads()) {
        return None;
    }
    // A document that was filled with `set_content` has no base address, so a made-up one is used.
    let base = Url::parse(&tree.capture.base_url).ok().filter(|url| !url.cannot_be_a_base());
    let base = base.or(Url::parse("http://localhost/page").ok())?;
    let destination = base.join(&old.href).ok()?;
    let is_this_page = (destination.host(), destination.path(), destination.query())
        == (base.host(), base.path(), base.query());
    // A stored address that was truncated (`…`), or in which a secret was masked (`[`), may stand
    // for many different ones.
    if !destination.scheme().starts_with("http") || is_this_page || old.href.contains(['…', '['])
    {
        return None;
    }
    let leads_there = |id: &NodeId| {
        let node = tree.node(*id);
        node.tag == "a"
            && node.visible
            && base.join(&page.fingerprint_without_place(*id).href).as_ref() == Ok(&destination)
    };
    let [node] = tree.ids().filter(leads_there).collect::<Vec<_>>()[..] else { return None };
    let candidate = MemoryCandidate { node, fingerprint: page.fingerprint(node) };
    (!sends_other_than_get(tree.node(node))
        && is_new_control_in_same_place(page, remembered, effect, &candidate))
    .then_some(node)
}

/// Whether the link's attributes make a script send a request other than GET, as `data-method` does
/// in Rails and `hx-post` in htmx.
fn sends_other_than_get(link: &Node) -> bool {
    link.attributes.iter().any(|(name, value)| {
        let verb = name.rsplit('-').next().unwrap_or_default();
        matches!(verb, "post" | "put" | "patch" | "delete")
            || (verb == "method" && !value.eq_ignore_ascii_case("get"))
    })
}

/// Whether the control is likely enough to be the renamed one to get a trial click.
pub(super) fn is_worth_a_trial(
    page: &Fingerprinter<'_>,
    remembered: &RememberedElement,
    effect: &ClickEffect,
    node: NodeId,
) -> bool {
    let candidate = MemoryCandidate { node, fingerprint: page.fingerprint(node) };
    // A control without a name is never tried. It may be the other state of the remembered icon,
    // such as pause for play, and passing runs store other states only by their names.
    effect.is_comparable()
        && !candidate.fingerprint.name.is_empty()
        && !page.tree.node(node).disabled
        && is_new_control_in_same_place(page, remembered, Some(effect), &candidate)
}
