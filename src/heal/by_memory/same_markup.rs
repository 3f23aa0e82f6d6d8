//! Compares the ids and classes in the fingerprints (stored descriptions) of two elements. Healing,
//! the search for the element that a broken locator meant, uses markup only as supporting evidence,
//! as in breaking a tie.

use crate::dom::Fingerprint;

/// Whether both elements have the same id, test id or field name. A fingerprint holds these only if
/// they are unique on their page.
pub(super) fn shares_identifier(old: &Fingerprint, new: &Fingerprint) -> bool {
    let pairs = [(&old.id, &new.id), (&old.test_id, &new.test_id), (&old.field, &new.field)];
    pairs.into_iter().any(|(was, is)| !was.is_empty() && was == is)
}

/// Whether the elements have at least one class in common.
pub(super) fn shares_class(old: &Fingerprint, new: &Fingerprint) -> bool {
    old.class.split_whitespace().any(|class| new.class.split(' ').any(|other| other == class))
}
