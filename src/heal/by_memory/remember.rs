//! Builds the record that a passing run stores about an element, so that a later run can find the
//! element again if its locator breaks.

use super::candidate::MemoryCandidate;
use super::identify::{is_nested, narrow_if_text_is_checked, same_name_candidates};
use super::look_alikes::look_alikes;
use super::same_place::place_difference;
use super::twins::distinguishing_words;
use crate::dom::{NodeId, RememberedElement};
use crate::heal::fingerprint::fingerprinter::Fingerprinter;
use crate::heal::heal_request::Purpose;

/// Returns what to store for later runs about an element: its fingerprint (its kind, name and place
/// on the page), the names of similar elements nearby (look-alikes), and how to distinguish it from
/// elements with the same name and place (twins).
pub(in crate::heal) fn remember_element(
    page: &Fingerprinter<'_>,
    node: NodeId,
    purpose: Purpose,
) -> RememberedElement {
    // An action on an icon or a word inside a control is an action on that control, so the control
    // is remembered.
    let node = page.control_of(node).filter(|_| purpose == Purpose::Act).unwrap_or(node);
    let target = MemoryCandidate { node, fingerprint: page.fingerprint(node) };
    let look_alikes = look_alikes(page, node).into_iter().map(|(_, name)| name).collect();
    let mut remembered = RememberedElement {
        element: target.fingerprint.clone(),
        look_alikes,
        ..RememberedElement::default()
    };
    let mut same_name_and_place =
        same_name_candidates(page, &remembered, purpose, &|id| page.tree.node(id).visible);
    same_name_and_place.retain(|other| {
        place_difference(page, &remembered, other.node, &other.fingerprint).is_none()
    });
    let same_name_and_place =
        narrow_if_text_is_checked(&remembered, purpose, same_name_and_place.iter().collect());
    let is_target = |other: &MemoryCandidate| is_nested(page, other.node, node);
    let mut twins: Vec<&MemoryCandidate> = Vec::new();
    for other in &same_name_and_place {
        if !is_target(other) {
            twins.push(other);
        }
    }
    if !twins.is_empty() {
        // Store the element's position among its twins, from 1, and how many they are, itself
        // included. `[0, 0]` means that there are twins but the position is unknown: either the
        // search above has not found the element itself, or the page has so many possible twins
        // that some were left out when its DOM was copied into `page`.
        let position = same_name_and_place
            .iter()
            .position(|other| is_target(other))
            .filter(|_| !page.tree.capture.lacks_twins);
        remembered.twins =
            position.map_or(vec![0, 0], |at| vec![at + 1, same_name_and_place.len()]);
        remembered.keys = distinguishing_words(page, &target, &twins);
    }
    remembered
}
