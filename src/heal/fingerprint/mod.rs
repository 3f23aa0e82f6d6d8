//! Takes the *fingerprints* of the elements in a copy of a page. A fingerprint describes an element
//! as a user sees it (its kind, its name or icon, and its place on the page), plus a little of its
//! markup. Passing runs store fingerprints, and when a locator breaks, they are compared with those
//! of the current page to find its element again.
//!
//! `fingerprinter` indexes the page, and `assemble` puts a fingerprint together from the other
//! files.

mod assemble;
mod classify;
pub(super) mod fingerprinter;
pub(super) mod headings;
mod names;
pub(super) mod nearby_text;
pub(super) mod rows;
mod search_limits;
mod stored_text;
