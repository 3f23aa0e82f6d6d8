//! Notices that a locator still matches, but not the element that it matched in passing runs. For
//! example, `:nth-child(2)` may have moved from "Archive" to "Delete". The caller can then give
//! advice, or keep the test from acting on the wrong control.

use super::same_name::{is_name_asserted, looks_the_same};
use crate::dom::{ElementKind, Fingerprint, Query, SelectorPart};
use crate::heal::heal_request::Purpose;
use crate::heal::text::compare::{appears_in, letters_of};

/// How the element that a locator matches differs from the remembered one.
pub(crate) enum ElementChange {
    /// There is no difference worth mentioning.
    None,
    /// A difference that only deserves a line of advice in the report, with its description.
    Slight(String),
    /// The element has another name or icon and may be another control. Holds the description.
    Renamed(String),
}

/// Compares the element that the locator `parts` matches (`new`) with the one that it matched in
/// passing runs (`old`). Reports no change if the element is not a control, if the test checks its
/// text, or if the locator picks the first or last match.
pub(crate) fn compare_with_remembered(
    old: &Fingerprint,
    new: &Fingerprint,
    parts: &[SelectorPart],
    purpose: Purpose,
) -> ElementChange {
    if old.kind == ElementKind::Content
        || is_name_asserted(old, purpose)
        || picks_first_or_last(parts)
    {
        return ElementChange::None;
    }
    if !looks_the_same(old, new) {
        let change =
            format!("it used to match {}, and now matches {}", old.describe(), new.describe());
        // The name of a control in a table row, a list item or a card is data, which may differ
        // from run to run. So is a name without letters, such as a day in a calendar. A change in
        // either is only slight.
        let is_number = !old.name.is_empty() && letters_of(&old.name).is_empty();
        return if old.row.is_empty() && !is_number {
            ElementChange::Renamed(change)
        } else {
            ElementChange::Slight(change)
        };
    }
    let is_by_id = !old.id.is_empty() && old.id == new.id;
    match (old.row.first(), new.row.first()) {
        (Some(was), Some(is)) if is_by_id && !appears_in(was, &old.row, &new.row) => {
            ElementChange::Slight(format!(
                "its id used to be in the row {was:?}, and is now in the row {is:?}"
            ))
        }
        _ => ElementChange::None,
    }
}

/// Whether the locator picks the first or last match, and so means no particular element.
fn picks_first_or_last(parts: &[SelectorPart]) -> bool {
    parts.iter().any(|part| match &part.query {
        Query::Nth(0) | Query::NthFromEnd(0) => true,
        Query::Css(css) => css.source.contains(":first-") || css.source.contains(":last-"),
        _ => false,
    })
}
