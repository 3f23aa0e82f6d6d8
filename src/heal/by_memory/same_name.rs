//! Decides whether an element is of the same kind as the one that passing runs remembered, and has
//! the same name or, lacking a name, the same icon. The element's place on the page is not
//! considered here.
//!
//! Throughout, `old` is the fingerprint (the stored description) of the remembered element. A
//! *hint* is a name that is not shown as text, such as an `aria-label`, a title or a placeholder.

use super::same_icon::{is_renumbered_glyph, is_same_icon};
use crate::dom::{ElementKind, Fingerprint, NameSource, NodeId};
use crate::heal::fingerprint::fingerprinter::{ElementName, Fingerprinter};
use crate::heal::heal_request::{Property, Purpose};
use crate::heal::text::compare::{is_same_text, normalized, without_count, without_shortcut};
use crate::sorting;

/// Whether the test reads or asserts the text of an element that has no other name than that text.
/// Only buttons, links and the like, and elements that are not controls, count. For such an element
/// the name must not be used to find it, or the assertion would prove nothing.
pub(super) fn is_name_asserted(old: &Fingerprint, purpose: Purpose) -> bool {
    purpose == Purpose::Read(Property::Text)
        && matches!(old.kind, ElementKind::Content | ElementKind::Clickable)
        && (old.name_from == NameSource::Text || old.name.is_empty())
}

/// Returns all elements with the remembered kind and name (or icon), including hidden ones. For an
/// action such as a click, if none of those is visible, plain text and buttons or links with the
/// same words may stand in for each other. If the test checks the name itself, returns all elements
/// with the remembered kind and role instead.
///
/// If the remembered element is not a control and has a role such as `alert`, a match of that kind
/// must have the role too. The exception is a heading, which plain text may match.
pub(super) fn elements_with_same_name(
    page: &Fingerprinter<'_>,
    old: &Fingerprint,
    purpose: Purpose,
) -> Vec<NodeId> {
    let tree = page.tree;
    if is_name_asserted(old, purpose) {
        let mut found = Vec::new();
        for id in tree.ids() {
            if page.kind_of(id) == old.kind && has_role_of(page, id, old) {
                found.push(id);
            }
        }
        return found;
    }
    let of_kind = |kind: ElementKind| -> Vec<NodeId> {
        let is_match =
            |id: &NodeId| page.kind_of(*id) == kind && has_same_name_or_icon(page, *id, old);
        // For an action, text is not a match if it is inside a control, or only wraps a control
        // with the same text. Such text is the control's name, and not a separate element to act
        // on.
        let is_separate_target = |id: &NodeId| {
            let wraps_control = || {
                tree.subtree(*id).take(4).any(|inner| {
                    page.control_of(inner).is_some() && tree.node(inner).text == tree.node(*id).text
                })
            };
            kind != ElementKind::Content
                || purpose != Purpose::Act
                || (page.control_of(*id).is_none() && !wraps_control())
        };
        let mut matches = Vec::new();
        for id in tree.ids() {
            if is_separate_target(&id) && is_match(&id) {
                matches.push(id);
            }
        }
        matches
    };
    let mut found = of_kind(old.kind);
    if old.kind == ElementKind::Content && !is_plain_text_role(&old.role) {
        found.retain(|id| {
            tree.node(*id).role == old.role
                || (old.role == "heading" && is_plain_text_role(&tree.node(*id).role))
        });
    }
    // A script can make any text clickable. So if an action finds no visible match, plain text may
    // replace a button or link with the same words, and the other way round.
    let other_kind = match old.kind {
        ElementKind::Clickable => ElementKind::Content,
        ElementKind::Content => ElementKind::Clickable,
        _ => return found,
    };
    if purpose == Purpose::Act
        && !old.name.is_empty()
        && !found.iter().any(|id| tree.node(*id).visible)
    {
        for id in of_kind(other_kind) {
            if page.name_of(id).source == NameSource::Text {
                found.push(id);
            }
        }
        sorting::sort(&mut found);
    }
    found
}

/// Whether a role stands for plain text, as that of a paragraph or of an element with no role does.
fn is_plain_text_role(role: &str) -> bool {
    matches!(role, "" | "none" | "paragraph" | "strong" | "emphasis")
}

/// Whether the element has the remembered role. All roles of plain text count as one, but such an
/// element must have the remembered tag or some text directly inside it.
fn has_role_of(page: &Fingerprinter<'_>, id: NodeId, old: &Fingerprint) -> bool {
    let node = page.tree.node(id);
    match is_plain_text_role(&old.role) {
        true => {
            is_plain_text_role(&node.role) && (node.tag == old.tag || !node.own_text.is_empty())
        }
        false => node.role == old.role,
    }
}

/// Whether the element has the remembered name. If either element lacks a name and neither shows
/// its name as text, their icons are compared instead.
fn has_same_name_or_icon(page: &Fingerprinter<'_>, id: NodeId, old: &Fingerprint) -> bool {
    let node = page.tree.node(id);
    let is_password = node
        .attribute("type")
        .is_some_and(|input_type| input_type.eq_ignore_ascii_case("password"));
    // A password field never matches a remembered field of another type, or the reverse. The same
    // goes for a `<select>`, since a test must operate it differently from a drop-down list that a
    // script draws.
    if is_password != (old.input_type == "password")
        || (node.tag == "select") != (old.tag == "select")
    {
        return false;
    }
    let new = page.name_of(id);
    if !old.name.is_empty() && !new.text.is_empty() {
        // A number in brackets, as in "Comments (5)", is usually a count that may change. But two
        // links that differ both in that number and in their address are different links.
        let has_other_number = || {
            numbers_differ(&old.name, &new.text)
                && page.fingerprint_without_place(id).href != old.href
        };
        return has_name_of(new, old) && !has_other_number() && !has_other_full_name(new, old);
    }
    let shows_words = |name: &str, source| !name.is_empty() && source != NameSource::Hint;
    if shows_words(&old.name, old.name_from) || shows_words(&new.text, new.source) {
        return false;
    }
    let new = page.fingerprint_without_place(id);
    match (old.icon.is_empty(), new.icon.is_empty()) {
        (false, false) => {
            is_same_icon(&old.icon, &new.icon) || is_renumbered_glyph(page, &old.icon, &new.icon)
        }
        // If the remembered element has neither name nor icon, as with a row's checkbox, any
        // element without an icon that has the same role and tag passes here. Only their places on
        // the page can tell such elements apart.
        (true, true) => old.name.is_empty() && (old.role == new.role && old.tag == new.tag),
        _ => false,
    }
}

/// For two elements whose names match: whether `old` shows its name as text, and the two have hints
/// that extend that name differently, as "Remove Ada" and "Remove Bob" do for "Remove".
fn has_other_full_name(new: &ElementName, old: &Fingerprint) -> bool {
    let full_name = |name: &str, hints: &[String]| {
        hints
            .iter()
            .map(|hint| normalized(without_shortcut(hint)))
            .find(|hint| hint.contains(&normalized(name)))
    };
    let full_names = full_name(&old.name, &old.hints).zip(full_name(&new.text, &new.hints));
    old.name_from == NameSource::Text && full_names.is_some_and(|(was, is)| was != is)
}

/// Whether both names end in a number in brackets, and the names are not the same. For names that
/// otherwise match, this means that the numbers differ.
fn numbers_differ(a: &str, b: &str) -> bool {
    without_count(a) != a && without_count(b) != b && !is_same_text(a, b)
}

/// Whether `new` is the remembered name. If both elements show their names as words, those must be
/// equal. Otherwise it is enough that the name of one is a hint of the other.
fn has_name_of(new: &ElementName, old: &Fingerprint) -> bool {
    let is_same = |a: &str, b: &str| is_same_name(a, b, &old.role);
    let both_show_words = old.name_from != NameSource::Hint && new.source != NameSource::Hint;
    is_same(&old.name, &new.text)
        || (!both_show_words
            && (new.hints.iter().any(|hint| is_same(&old.name, hint))
                || old.hints.iter().any(|hint| is_same(hint, &new.text))))
}

/// Whether two names are equal, ignoring a keyboard shortcut. A count at the end is ignored for
/// links, tabs and tree items, where it only counts what they lead to, as in "Comments (5)". For
/// other roles the count must be equal too: on a button it says how many things the button acts on.
pub(super) fn is_same_name(a: &str, b: &str, role: &str) -> bool {
    let (a, b) = (without_shortcut(a), without_shortcut(b));
    match role {
        "link" | "tab" | "treeitem" => is_same_text(without_count(a), without_count(b)),
        _ => is_same_text(a, b),
    }
}

/// Whether two fingerprints have the same name or, if either has no name, the same icon.
pub(super) fn looks_the_same(old: &Fingerprint, new: &Fingerprint) -> bool {
    let name =
        ElementName { text: new.name.clone(), source: new.name_from, hints: new.hints.clone() };
    match old.name.is_empty() || new.name.is_empty() {
        true => old.icon == new.icon || is_same_icon(&old.icon, &new.icon),
        false => has_name_of(&name, old),
    }
}

/// Returns the element's name, or the first entry of its icon if it has no name. Passing runs store
/// the names of nearby elements in this form.
pub(in crate::heal) fn name_or_icon(fingerprint: &Fingerprint) -> String {
    match fingerprint.icon.first() {
        Some(mark) if fingerprint.name.is_empty() => mark.clone(),
        _ => fingerprint.name.clone(),
    }
}
