//! Decides whether an element is in the same place as the one that passing runs remembered, as a
//! user would see it: in the same dialog, screen, row and section, and next to the same texts. A
//! "Delete" button in another row is another button.
//!
//! Throughout, `old` is the fingerprint (the stored description) of the remembered element, and
//! `new` is that of the element `id` on the current page. Each `different_…` function returns a
//! phrase for the user if it finds a difference. *Look-alikes* are the elements of the same kind
//! that were near the remembered one.

use super::look_alikes::neighbours_kept;
use super::same_markup::shares_identifier;
use crate::dom::{ElementKind, Fingerprint, NodeId, RememberedElement};
use crate::heal::fingerprint::fingerprinter::Fingerprinter;
use crate::heal::fingerprint::headings::{
    UNNAMED_DIALOG, headings_above, is_under_main_heading, may_be_under,
};
use crate::heal::fingerprint::nearby_text::{texts_near, texts_up_to_title};
use crate::heal::fingerprint::rows::{is_title_of_row, row_of};
use crate::heal::geometry::is_far;
use crate::heal::text::compare::{appears_in, is_question, is_same_text, without_count};
use crate::heal::text::words::{is_layout_word, words};

/// Returns the first way in which the element's place differs from the remembered one, or `None` if
/// the place is the same.
pub(in crate::heal) fn place_difference(
    page: &Fingerprinter<'_>,
    remembered: &RememberedElement,
    id: NodeId,
    new: &Fingerprint,
) -> Option<String> {
    let old = &remembered.element;
    different_screen(page, remembered, new)
        .or_else(|| different_row_or_column(page, remembered, id, new))
        .or_else(|| different_heading(page, old, id, new))
        .or_else(|| different_section(page, old, id, new))
        .or_else(|| different_group(old, new))
        .or_else(|| different_caption(old, new))
        .or_else(|| different_text_beside(page, old, id, new))
        .or_else(|| different_neighbours(page, remembered, id, new))
}

/// Compares the dialog, the current step of a multi-step form, and the page's `<h1>`. A dialog that
/// now has neither a name nor any text counts as the old dialog if the element has kept its id,
/// test id or field name.
fn different_screen(
    page: &Fingerprinter<'_>,
    remembered: &RememberedElement,
    new: &Fingerprint,
) -> Option<String> {
    let old = &remembered.element;
    // There is nothing to compare if the fingerprint is from format 1, the older format of the
    // files that store fingerprints, which had no dialog, step or `<h1>`.
    if remembered.is_from_format_1 {
        return None;
    }
    let has_lost_its_text =
        !old.dialog.is_empty() && new.dialog == UNNAMED_DIALOG && shares_identifier(old, new);
    if !is_same_text(&old.dialog, &new.dialog) && !has_lost_its_text {
        return Some(match (&*old.dialog, &*new.dialog) {
            ("", is) => format!("it is in the dialog {is:?}, and the remembered one was in none"),
            (was, _) => format!("it is not in the dialog {was:?}"),
        });
    }
    if !old.step.is_empty() && !new.step.is_empty() && !is_same_text(&old.step, &new.step) {
        return Some(format!("the current step is {:?}, not {:?}", new.step, old.step));
    }
    // Besides the changes that `is_same_title` allows, a changed `<h1>` (`screen`) counts as a
    // rewording if the element's own heading is unchanged, the old `<h1>` had no number, and the
    // document's title has all the words of the old `<h1>` without being equal to it.
    let is_reworded = || {
        !old.heading.is_empty()
            && is_same_text(&old.heading, &new.heading)
            && !old.screen.contains(char::is_numeric)
            && {
                let in_title = words(&page.tree.capture.title);
                words(&old.screen).iter().all(|word| in_title.contains(word))
                    && !is_same_text(&old.screen, &page.tree.capture.title)
            }
    };
    let is_other = !old.screen.is_empty()
        && !new.screen.is_empty()
        && !is_same_title(page, &old.screen, &new.screen)
        && !is_reworded();
    is_other.then(|| format!("the page is {:?}, not {:?}", new.screen, old.screen))
}

/// Whether two main headings name the same page. The heading may lose words that the document's
/// title still has. Any other lost word may have been a "not", and a heading that gains words may
/// belong to another page.
fn is_same_title(page: &Fingerprinter<'_>, old: &str, new: &str) -> bool {
    let (was, is) = (words(without_count(old)), words(without_count(new)));
    let in_document_title = words(&page.tree.capture.title);
    let is_kept = |word: &String| is.contains(word) || in_document_title.contains(word);
    is_same_text(old, new)
        || (!is.is_empty() && is.iter().all(|word| was.contains(word)) && was.iter().all(is_kept))
}

/// Compares the table column, and the texts of the row or card.
fn different_row_or_column(
    page: &Fingerprinter<'_>,
    remembered: &RememberedElement,
    id: NodeId,
    new: &Fingerprint,
) -> Option<String> {
    let old = &remembered.element;
    if !old.column.is_empty() && !new.column.is_empty() && !is_same_text(&old.column, &new.column) {
        return Some(format!("it is in the column {:?}, not {:?}", new.column, old.column));
    }
    let is_in_same_row = match (old.row.is_empty(), row_of(page, id)) {
        (true, None) => true,
        // The element was not in a row before, and now is. Its place is the same if it has kept its
        // id, test id or field name, or if a text that was next to it is now in the row.
        (true, Some((row, texts))) => {
            let known = [&old.beside[..], &[old.heading.clone(), old.caption.clone()]].concat();
            shares_identifier(old, new) || texts.iter().any(|text| appears_in(text, &texts, &known))
                // The element's own name may be what identifies the row, as a file's name does.
                || (is_title_of_row(page, id, row) && neighbours_kept(page, remembered, id) > 0)
        }
        (false, row) => {
            let mut texts = row.map_or_else(|| texts_up_to_title(page, id), |(_, texts)| texts);
            if remembered.is_from_format_1 {
                // Format 1, the older file format, also stored other controls' names as row texts.
                texts.extend(texts_near(page, id));
            }
            old.row.iter().all(|text| appears_in(text, &old.row, &texts))
        }
    };
    (!is_in_same_row).then(|| match old.row.join(" ") {
        row if row.is_empty() => format!("it is in the row {:?}", new.row.join(" ")),
        row => format!("it is in another row than {row:?}"),
    })
}

/// Checks that the element is still under the remembered heading, if it had one. That heading may
/// also have become plain text next to the element or, if it is the page's `<h1>`, have changed in
/// a way that `is_same_title` allows.
fn different_heading(
    page: &Fingerprinter<'_>,
    old: &Fingerprint,
    id: NodeId,
    new: &Fingerprint,
) -> Option<String> {
    let is_same =
        |heading: &String| is_same_text(without_count(heading), without_count(&old.heading));
    // `screen` is empty when the page's `<h1>` is the element's own `heading`.
    let is_title = old.screen.is_empty() && new.screen.is_empty();
    let is_kept = old.heading.is_empty()
        || headings_above(page, id).iter().any(is_same)
        || (is_title
            && is_under_main_heading(page, id)
            && is_same_title(page, &old.heading, &new.heading))
        // The heading may have become plain text.
        || new.beside.first().is_some_and(is_same)
        || new.row.first().is_some_and(is_same)
        || (new.heading.is_empty() && texts_near(page, id).iter().any(is_same));
    (!is_kept).then(|| match &*new.heading {
        "" => format!("it is not under {:?}", old.heading),
        heading => format!("it is under {heading:?}, not under {:?}", old.heading),
    })
}

/// Checks the heading one level further out. Two sections may each have a part with the same
/// heading, as "Billing" and "Shipping" each have an "Address".
fn different_section(
    page: &Fingerprinter<'_>,
    old: &Fingerprint,
    id: NodeId,
    new: &Fingerprint,
) -> Option<String> {
    let is_same =
        |heading: &String| is_same_text(without_count(heading), without_count(&old.section));
    // If the element has no section now, that is a difference only when the heading of the
    // remembered section is still on the page and the element is outside that section.
    let is_elsewhere = !new.section.is_empty() || !may_be_under(page, id, &old.section);
    (!old.section.is_empty() && is_elsewhere && !headings_above(page, id).iter().any(is_same))
        .then(|| format!("it is not in the section {:?}", old.section))
}

/// Compares the name of the enclosing tab panel, region, group or form, if both elements have one.
fn different_group(old: &Fingerprint, new: &Fingerprint) -> Option<String> {
    let both_have_one = !old.group.is_empty() && !new.group.is_empty();
    (both_have_one && !is_same_text(without_count(&old.group), without_count(&new.group)))
        .then(|| format!("it is in {:?}, not in {:?}", new.group, old.group))
}

/// Compares the texts next to a button or link that was not in a row. A button such as "OK" means
/// whatever the text beside it says. So no new question may have appeared beside the element, and
/// none of the old texts may have been replaced by another. The second rule does not apply to a
/// link outside a dialog.
fn different_text_beside(
    page: &Fingerprinter<'_>,
    old: &Fingerprint,
    id: NodeId,
    new: &Fingerprint,
) -> Option<String> {
    if old.kind != ElementKind::Clickable || !old.row.is_empty() {
        return None;
    }
    let known =
        [&old.beside[..], &[old.heading.clone(), old.dialog.clone(), old.screen.clone()]].concat();
    let is_new = |text: &&String| !appears_in(text, &new.beside, &known);
    let near = [texts_near(page, id), headings_above(page, id)].concat();
    let lost = old.beside.iter().find(|text| !appears_in(text, &old.beside, &near));
    let is_button = old.role != "link" || !old.dialog.is_empty();
    match (lost, new.beside.iter().find(is_new)) {
        (Some(lost), Some(came)) if is_button => {
            Some(format!("it is beside {came:?}, not {lost:?}"))
        }
        _ => {
            let question = new.beside.iter().filter(is_new).find(|text| is_question(text))?;
            Some(format!("it now answers {question:?}"))
        }
    }
}

/// Compares the short text just before an element that is not a control, if both have one.
fn different_caption(old: &Fingerprint, new: &Fingerprint) -> Option<String> {
    let both_are_content = old.kind == ElementKind::Content && new.kind == ElementKind::Content;
    let both_have_one = !old.caption.is_empty() && !new.caption.is_empty();
    (both_are_content && both_have_one && !is_same_text(&old.caption, &new.caption))
        .then(|| format!("its caption is {:?}, not {:?}", new.caption, old.caption))
}

/// For a remembered element that was not in a row, checks whether the texts and controls around the
/// element `id` show that it is a different element with the same name.
fn different_neighbours(
    page: &Fingerprinter<'_>,
    remembered: &RememberedElement,
    id: NodeId,
    new: &Fingerprint,
) -> Option<String> {
    let old = &remembered.element;
    if !old.row.is_empty() {
        return None;
    }
    let mut near = texts_near(page, id);
    near.extend(headings_above(page, id));
    let remains = |text: &String| appears_in(text, &old.beside, &near);
    // A button such as "Confirm" means whatever the question above it asks.
    let lost_question = old.beside.iter().find(|text| is_question(text) && !remains(text));
    let lost_all = old.beside.first().filter(|_| !old.beside.iter().any(remains));
    let is_in_same_menu = matches!(&*old.role, "link" | "tab")
        && (neighbours_kept(page, remembered, id) > 0 || shares_containers(old, new));
    // A lost question always counts as a difference. Otherwise it is no difference that all the
    // texts beside the element have gone, if the element has kept its id, test id or field name.
    // Nor is it for a link or tab that is still in its old menu and now has no text beside it. If
    // another text has appeared there instead, the menu may be about something else.
    let may_lose_texts = shares_identifier(old, new) || (is_in_same_menu && new.beside.is_empty());
    if let Some(text) = lost_question.or(lost_all.filter(|_| !may_lose_texts)) {
        return Some(format!("it is not beside {text:?}"));
    }
    let has_new_heading = !new.heading.is_empty()
        && !is_under_main_heading(page, id)
        && !is_same_text(without_count(&old.heading), without_count(&new.heading));
    let has_moved = is_far(&old.bounds, &new.bounds) || !is_same_text(&old.heading, &new.heading);
    let has_same_surroundings = shares_identifier(old, new)
        || old.beside.iter().any(|text| appears_in(text, &old.beside, &new.beside))
        || (is_same_text(&old.heading, &new.heading)
            && (is_in_same_menu || has_same_containers(old, new)));
    let has_lost_neighbours = (has_new_heading || !remembered.look_alikes.is_empty())
        && neighbours_kept(page, remembered, id) == 0;
    (has_moved && !has_same_surroundings && has_lost_neighbours)
        .then(|| "it is in another part of the page".to_owned())
}

/// Whether the ancestors still have at least two of their ids or classes, not counting those that
/// only describe layout.
fn shares_containers(old: &Fingerprint, new: &Fingerprint) -> bool {
    let is_meaningful =
        |name: &&str| !words(name).iter().all(|word| is_layout_word(word) || word.len() < 3);
    let is_kept = |name: &&str| new.ancestors.split(' ').any(|other| other == *name);
    old.ancestors.split(' ').filter(is_meaningful).filter(is_kept).count() >= 2
}

/// Whether the two nearest ids or classes among the ancestors are the remembered ones.
fn has_same_containers(old: &Fingerprint, new: &Fingerprint) -> bool {
    let [was, is] =
        [old, new].map(|fingerprint| fingerprint.ancestors.split(' ').take(2).collect::<Vec<_>>());
    was.len() == 2 && was == is
}
