//! Finds an element's *look-alikes*: nearby elements of the same kind with other names, such as the
//! other buttons of a toolbar. A passing test stores a description of each element that it uses
//! (the *remembered* element), with the names of its look-alikes. When a locator breaks, the search
//! for the remembered element uses those names to confirm an element's place, and never takes a
//! look-alike for the remembered element under a new name.

use super::same_name::{is_same_name, name_or_icon};
use crate::dom::{ElementKind, Fingerprint, NodeId, RememberedElement};
use crate::heal::fingerprint::fingerprinter::Fingerprinter;
use crate::heal::fingerprint::headings::share_heading;
use crate::heal::text::compare::is_same_text;

/// How many look-alikes are stored for an element.
const LOOK_ALIKES_KEPT: usize = 5;

/// How many of the nearest look-alikes count as the element's direct neighbours.
const NEIGHBOURS: usize = 2;

/// Returns the element's look-alikes, nearest in the tree first, each with its name or icon. No two
/// of them have the same name.
pub(super) fn look_alikes(page: &Fingerprinter<'_>, id: NodeId) -> Vec<(NodeId, String)> {
    let tree = page.tree;
    let kind = page.kind_of(id);
    let is_alike = |other: &NodeId| {
        let node = tree.node(*other);
        node.visible
            && page.kind_of(*other) == kind
            && (kind != ElementKind::Content
                || (node.tag == tree.node(id).tag && !node.own_text.is_empty()))
    };
    let own = name_or_icon(&page.fingerprint_without_place(id));
    let mut names = Vec::new();
    let mut searched = tree.subtree(id);
    for ancestor in tree.ancestors(id) {
        let inside = tree.subtree(ancestor);
        let mut before = (ancestor + 1..*searched.start()).rev();
        let mut after = searched.end() + 1..inside.end() + 1;
        // Take elements from before and after in turn, nearest first.
        let mut others = Vec::new();
        for _ in 0..LOOK_ALIKES_KEPT {
            others.extend(before.find(is_alike));
            others.extend(after.find(is_alike));
        }
        for other in others {
            let name = name_or_icon(&page.fingerprint_without_place(other));
            if !name.is_empty() && name != own && names.iter().all(|(_, known)| *known != name) {
                names.push((other, name));
            }
            if names.len() == LOOK_ALIKES_KEPT {
                return names;
            }
        }
        searched = inside;
    }
    names
}

/// Counts how many of the remembered element's nearest look-alikes (at most `NEIGHBOURS`) are now
/// look-alikes of the element `id`, and are under the same heading as `id`.
pub(super) fn neighbours_kept(
    page: &Fingerprinter<'_>,
    remembered: &RememberedElement,
    id: NodeId,
) -> usize {
    let mut now = look_alikes(page, id);
    now.retain(|(other, _)| share_heading(page, id, *other));
    let is_kept = |name: &&String| now.iter().any(|(_, other)| is_same_text(name, other));
    remembered.look_alikes.iter().take(NEIGHBOURS).filter(is_kept).count()
}

/// Whether the element `new` has the name or icon of one of the remembered element's look-alikes.
pub(crate) fn is_remembered_look_alike(remembered: &RememberedElement, new: &Fingerprint) -> bool {
    remembered.look_alikes.iter().any(|known| is_same_name(known, &name_or_icon(new), &new.role))
}
