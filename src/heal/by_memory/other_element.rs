//! Notices that a locator still matches, but no longer the element that it used to.

use super::identity::{is_name_checked, is_same_name, looks_the_same, name_or_icon};
use crate::dom::{Fingerprint, Likeness, Part, Query, Sort};
use crate::heal::Purpose;
use crate::heal::same_text::{is_among, letters_of};

/// How the element that a locator matches differs from the remembered one.
pub(crate) enum ElementChange {
    None,
    /// It is worth a line of advice.
    Slight(String),
    /// It has another name, and may be another control.
    Renamed(String),
}

pub(crate) fn change_since(
    old: &Fingerprint,
    new: &Fingerprint,
    parts: &[Part],
    purpose: Purpose,
) -> ElementChange {
    if old.sort == Sort::Content || is_name_checked(old, purpose) || picks_first_or_last(parts) {
        return ElementChange::None;
    }
    if !looks_the_same(old, new) {
        let change =
            format!("it used to match {}, and now matches {}", old.describe(), new.describe());
        // What a row holds is data, which differs from run to run, and so is a calendar's day.
        let is_number = !old.name.is_empty() && letters_of(&old.name).is_empty();
        return if old.row.is_empty() && !is_number {
            ElementChange::Renamed(change)
        } else {
            ElementChange::Slight(change)
        };
    }
    let is_by_id = !old.id.is_empty() && old.id == new.id;
    match (old.row.first(), new.row.first()) {
        (Some(was), Some(is)) if is_by_id && !is_among(was, &old.row, &new.row) => {
            ElementChange::Slight(format!(
                "its id used to be in the row {was:?}, and is now in the row {is:?}"
            ))
        }
        _ => ElementChange::None,
    }
}

/// Whether the locator picks the first or last match, and so means no particular element.
fn picks_first_or_last(parts: &[Part]) -> bool {
    parts.iter().any(|part| match &part.query {
        Query::Nth(0) | Query::Last => true,
        Query::Css(css) => css.source.contains(":first-") || css.source.contains(":last-"),
        _ => false,
    })
}

/// Whether an element has the name of one that stood beside the remembered element.
pub(crate) fn is_remembered_look_alike(likeness: &Likeness, new: &Fingerprint) -> bool {
    likeness.look_alikes.iter().any(|known| is_same_name(known, &name_or_icon(new), &new.role))
}
