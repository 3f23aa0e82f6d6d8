//! Whether an element stands where the remembered one did.

use super::identity::{name_or_icon, shares_handle};
use crate::dom::{Fingerprint, Likeness, NodeId, Sort};
use crate::heal::fingerprint::{Fingerprinter, UNNAMED_DIALOG};
use crate::heal::propose::is_far;
use crate::heal::same_text::{is_among, is_question, is_same_text, without_count};
use crate::heal::words::{is_layout_word, words};

const LOOK_ALIKES_KEPT: usize = 5;
/// So many of the look-alikes were right beside the element.
const NEIGHBOURS: usize = 2;

/// How the element's place differs from the remembered one, if it does.
pub(in crate::heal) fn difference(
    page: &Fingerprinter<'_>,
    likeness: &Likeness,
    id: NodeId,
    new: &Fingerprint,
) -> Option<String> {
    let old = &likeness.element;
    other_screen(page, likeness, new)
        .or_else(|| other_cell(page, likeness, id, new))
        .or_else(|| other_heading(page, old, id, new))
        .or_else(|| other_section(page, old, id, new))
        .or_else(|| other_group(old, new))
        .or_else(|| other_caption(old, new))
        .or_else(|| other_text_beside(page, old, id, new))
        .or_else(|| other_neighbours(page, likeness, id, new))
}

fn other_screen(
    page: &Fingerprinter<'_>,
    likeness: &Likeness,
    new: &Fingerprint,
) -> Option<String> {
    let old = &likeness.element;
    if likeness.is_from_format_1 {
        return None;
    }
    let has_lost_its_text =
        !old.dialog.is_empty() && new.dialog == UNNAMED_DIALOG && shares_handle(old, new);
    if !is_same_text(&old.dialog, &new.dialog) && !has_lost_its_text {
        return Some(match (&*old.dialog, &*new.dialog) {
            ("", is) => format!("it is in the dialog {is:?}, and the remembered one was in none"),
            (was, _) => format!("it is not in the dialog {was:?}"),
        });
    }
    if !old.step.is_empty() && !new.step.is_empty() && !is_same_text(&old.step, &new.step) {
        return Some(format!("the current step is {:?}, not {:?}", new.step, old.step));
    }
    // The heading has only been reworded if the section's is the same, and the tab's title still
    // has the old one.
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

/// A page's heading may lose words that the tab's title still has. Any other word may have been a
/// "not", and a heading that gains words may be another page's.
fn is_same_title(page: &Fingerprinter<'_>, old: &str, new: &str) -> bool {
    let (was, is) = (words(without_count(old)), words(without_count(new)));
    let in_tab = words(&page.tree.capture.title);
    let is_kept = |word: &String| is.contains(word) || in_tab.contains(word);
    is_same_text(old, new)
        || (!is.is_empty() && is.iter().all(|word| was.contains(word)) && was.iter().all(is_kept))
}

fn other_cell(
    page: &Fingerprinter<'_>,
    likeness: &Likeness,
    id: NodeId,
    new: &Fingerprint,
) -> Option<String> {
    let old = &likeness.element;
    if !old.column.is_empty() && !new.column.is_empty() && !is_same_text(&old.column, &new.column) {
        return Some(format!("it is in the column {:?}, not {:?}", new.column, old.column));
    }
    let is_in_same_row = match (old.row.is_empty(), page.row_of(id)) {
        (true, None) => true,
        // What stood beside it may have become a row's text.
        (true, Some((row, texts))) => {
            let known = [&old.beside[..], &[old.heading.clone(), old.caption.clone()]].concat();
            shares_handle(old, new) || texts.iter().any(|text| is_among(text, &texts, &known))
                // The element's own name may be what says which row this is, as a file's name does.
                || (page.is_title_of_row(id, row) && neighbours_kept(page, likeness, id) > 0)
        }
        (false, row) => {
            let mut texts = row.map_or_else(|| page.texts_up_to_title(id), |(_, texts)| texts);
            if likeness.is_from_format_1 {
                // Its rows held the names of the other controls too.
                texts.extend(page.texts_near(id));
            }
            old.row.iter().all(|text| is_among(text, &old.row, &texts))
        }
    };
    (!is_in_same_row).then(|| match old.row.join(" ") {
        row if row.is_empty() => format!("it is in the row {:?}", new.row.join(" ")),
        row => format!("it is in another row than {row:?}"),
    })
}

fn other_heading(
    page: &Fingerprinter<'_>,
    old: &Fingerprint,
    id: NodeId,
    new: &Fingerprint,
) -> Option<String> {
    let is_same =
        |heading: &String| is_same_text(without_count(heading), without_count(&old.heading));
    let is_title = old.screen.is_empty() && new.screen.is_empty();
    let is_kept = old.heading.is_empty()
        || page.headings_above(id).iter().any(is_same)
        || (is_title && page.is_under_main_heading(id) && is_same_title(page, &old.heading, &new.heading))
        // The heading may have become plain text.
        || new.beside.iter().take(1).chain(new.row.first()).any(is_same)
        || (new.heading.is_empty() && page.texts_near(id).iter().any(is_same));
    (!is_kept).then(|| match &*new.heading {
        "" => format!("it is not under {:?}", old.heading),
        heading => format!("it is under {heading:?}, not under {:?}", old.heading),
    })
}

/// Two sections may each have a part with one heading, as Billing and Shipping each have an
/// Address.
fn other_section(
    page: &Fingerprinter<'_>,
    old: &Fingerprint,
    id: NodeId,
    new: &Fingerprint,
) -> Option<String> {
    let is_same =
        |heading: &String| is_same_text(without_count(heading), without_count(&old.section));
    // An element under no other heading is in another section only if the remembered one is still
    // there.
    let is_elsewhere = !new.section.is_empty() || !page.may_be_under(id, &old.section);
    (!old.section.is_empty() && is_elsewhere && !page.headings_above(id).iter().any(is_same))
        .then(|| format!("it is not in the section {:?}", old.section))
}

fn other_group(old: &Fingerprint, new: &Fingerprint) -> Option<String> {
    let both_have_one = !old.group.is_empty() && !new.group.is_empty();
    (both_have_one && !is_same_text(without_count(&old.group), without_count(&new.group)))
        .then(|| format!("it is in {:?}, not in {:?}", new.group, old.group))
}

/// A button such as "OK" means whatever the text beside it says. So none of those texts may have
/// given way to another, and no question may have come.
fn other_text_beside(
    page: &Fingerprinter<'_>,
    old: &Fingerprint,
    id: NodeId,
    new: &Fingerprint,
) -> Option<String> {
    if old.sort != Sort::Press || !old.row.is_empty() {
        return None;
    }
    let known =
        [&old.beside[..], &[old.heading.clone(), old.dialog.clone(), old.screen.clone()]].concat();
    let is_new = |text: &&String| !is_among(text, &new.beside, &known);
    let near = [page.texts_near(id), page.headings_above(id)].concat();
    let lost = old.beside.iter().find(|text| !is_among(text, &old.beside, &near));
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

fn other_caption(old: &Fingerprint, new: &Fingerprint) -> Option<String> {
    let both_are_content = old.sort == Sort::Content && new.sort == Sort::Content;
    let both_have_one = !old.caption.is_empty() && !new.caption.is_empty();
    (both_are_content && both_have_one && !is_same_text(&old.caption, &new.caption))
        .then(|| format!("its caption is {:?}, not {:?}", new.caption, old.caption))
}

/// Whether what stood beside the element shows this to be another one of its name.
fn other_neighbours(
    page: &Fingerprinter<'_>,
    likeness: &Likeness,
    id: NodeId,
    new: &Fingerprint,
) -> Option<String> {
    let old = &likeness.element;
    if !old.row.is_empty() {
        return None;
    }
    let mut near = page.texts_near(id);
    near.extend(page.headings_above(id));
    let remains = |text: &String| is_among(text, &old.beside, &near);
    // "Confirm" means whatever the question above it asks.
    let lost_question = old.beside.iter().find(|text| is_question(text) && !remains(text));
    let lost_all = old.beside.first().filter(|_| !old.beside.iter().any(remains));
    let is_in_same_menu = matches!(&*old.role, "link" | "tab")
        && (neighbours_kept(page, likeness, id) > 0 || shares_containers(old, new));
    // A link in its old menu leads where it did when a text has gone from beside it. If another
    // text has come instead, the menu may be about something else.
    let can_do_without = shares_handle(old, new) || (is_in_same_menu && new.beside.is_empty());
    if let Some(text) = lost_question.or(lost_all.filter(|_| !can_do_without)) {
        return Some(format!("it is not beside {text:?}"));
    }
    let has_new_heading = !new.heading.is_empty()
        && !page.is_under_main_heading(id)
        && !is_same_text(without_count(&old.heading), without_count(&new.heading));
    let has_moved = is_far(&old.bounds, &new.bounds) || !is_same_text(&old.heading, &new.heading);
    let has_same_surroundings = shares_handle(old, new)
        || old.beside.iter().any(|text| is_among(text, &old.beside, &new.beside))
        || (is_same_text(&old.heading, &new.heading)
            && (is_in_same_menu || has_same_containers(old, new)));
    let has_lost_neighbours = (has_new_heading || !likeness.look_alikes.is_empty())
        && neighbours_kept(page, likeness, id) == 0;
    (has_moved && !has_same_surroundings && has_lost_neighbours)
        .then(|| "it is in another part of the page".to_owned())
}

/// Whether the ancestors have kept two ids or classes that say more than how they are laid out.
fn shares_containers(old: &Fingerprint, new: &Fingerprint) -> bool {
    let is_telling =
        |name: &&str| !words(name).iter().all(|word| is_layout_word(word) || word.len() < 3);
    let is_kept = |name: &&str| new.ancestors.split(' ').any(|other| other == *name);
    old.ancestors.split(' ').filter(is_telling).filter(is_kept).count() >= 2
}

/// Whether the two nearest ancestors that have an id or a class have the remembered ones.
fn has_same_containers(old: &Fingerprint, new: &Fingerprint) -> bool {
    let [was, is] = [old, new].map(|it| it.ancestors.split(' ').take(2).collect::<Vec<_>>());
    was.len() == 2 && was == is
}

/// How many of the elements that were right beside the remembered one are near this one, under its
/// heading.
pub(super) fn neighbours_kept(page: &Fingerprinter<'_>, likeness: &Likeness, id: NodeId) -> usize {
    let mut now = look_alikes(page, id);
    now.retain(|(other, _)| page.share_heading(id, *other));
    let is_kept = |name: &&String| now.iter().any(|(_, other)| is_same_text(name, other));
    likeness.look_alikes.iter().take(NEIGHBOURS).filter(is_kept).count()
}

/// The visible elements of the same sort that are nearest in the tree, with their names or icons.
pub(super) fn look_alikes(page: &Fingerprinter<'_>, id: NodeId) -> Vec<(NodeId, String)> {
    let (tree, sort) = (page.tree, page.sort_of(id));
    let is_alike = |other: &NodeId| {
        let node = tree.node(*other);
        node.visible
            && page.sort_of(*other) == sort
            && (sort != Sort::Content
                || (node.tag == tree.node(id).tag && !node.own_text.is_empty()))
    };
    let own = name_or_icon(&page.own_fingerprint(id));
    let (mut names, mut searched) = (Vec::new(), tree.within(id));
    for holder in tree.ancestors(id) {
        let inside = tree.within(holder);
        let before = (holder + 1..*searched.start()).rev().filter(is_alike).take(LOOK_ALIKES_KEPT);
        let after = (searched.end() + 1..=*inside.end()).filter(is_alike).take(LOOK_ALIKES_KEPT);
        let mut others: Vec<(usize, NodeId)> =
            before.enumerate().chain(after.enumerate()).collect();
        others.sort_unstable();
        for (_, other) in others {
            let name = name_or_icon(&page.own_fingerprint(other));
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
