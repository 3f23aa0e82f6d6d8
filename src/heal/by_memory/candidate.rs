//! The type for an element that healing compares with the one that a passing run remembered.
//! Healing is finding the element that a broken locator meant.

use crate::dom::{Fingerprint, NodeId};

/// An element of the current page that may be the remembered one, with its fingerprint: the
/// description of its kind, name and place.
pub(in crate::heal) struct MemoryCandidate {
    pub node: NodeId,
    pub fingerprint: Fingerprint,
}
