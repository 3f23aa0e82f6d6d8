//! Builds replacement locators that change only the broken *links* of a chained locator, and keep
//! the rest. A link is a call that finds elements, such as `.locator("li")`, as opposed to a
//! filter.
//!
//! A page object (a test's helper type for one page of the app) often builds such a chain in
//! several places and picks a row by an argument, as in `self.row(title).locator(".delete")`. A new
//! link must therefore work for every row.

use std::ops::Range;

use super::simple_locator::{LocatorKind, SimpleLocator, simple_locators};
use crate::dom::{Clause, NodeId, Query, Selector, SelectorPart, SimpleSelector, TEST_ID};
use crate::heal::fingerprint::fingerprinter::Fingerprinter;
use crate::heal::fingerprint::rows::row_of;
use crate::heal::heal_request::{HealRequest, Property, Purpose};
use crate::heal::outcome::ReplacementLocator;
use crate::heal::text::words::words;
use crate::sorting;

/// How many of the element's containers are tried as the replacement of a broken outer link.
const CONTAINERS_TRIED: usize = 6;
/// How many locators are tried for each of those containers.
const LOCATORS_PER_CONTAINER: usize = 3;

/// Returns the range of parts that each link takes up: the call that finds elements, and the
/// `.name(…)` after it if there is one. Filters belong to no range.
fn link_ranges(parts: &[SelectorPart]) -> Vec<Range<usize>> {
    let starts = (0..parts.len()).filter(|at| parts[*at].query.starts_search());
    let is_named = |start: usize| {
        matches!(parts.get(start + 1), Some(SelectorPart { query: Query::Name(_), .. }))
    };
    starts.map(|start| start..start + 1 + usize::from(is_named(start))).collect()
}

/// Returns the texts by which the locator's filters pick an element. A `has_text` filter with a
/// regular expression gives an empty text.
fn filter_texts(parts: &[SelectorPart]) -> Vec<&str> {
    let mut texts = Vec::new();
    for part in parts {
        match &part.query {
            Query::HasText(text) => texts.push(text.text().unwrap_or_default()),
            Query::Has(inner) => {
                texts.extend(inner.parts().iter().filter_map(
                    |inner_part| match &inner_part.query {
                        Query::Text(text) | Query::Name(text) | Query::Label(text) => text.text(),
                        _ => None,
                    },
                ))
            }
            _ => {}
        }
    }
    texts
}

/// Whether the locator has a filter by text.
pub(super) fn picks_by_text(parts: &[SelectorPart]) -> bool {
    !filter_texts(parts).is_empty()
}

/// Whether the locator's last part is meant for a single element, as an id, a name or a text is,
/// and not for many, as a class or a test id is.
pub(super) fn names_one_element(parts: &[SelectorPart]) -> bool {
    let is_id = |simple: &SimpleSelector| match Clause::of(simple.source()) {
        Some(Clause::Attribute { name, .. }) => name == "id",
        _ => false,
    };
    parts.last().is_some_and(|last| match &last.query {
        Query::Css(css) => css
            .alternatives
            .iter()
            .all(|chain| chain.last().is_some_and(|compound| compound.simples.iter().any(is_id))),
        Query::Attribute(TEST_ID, _) => false,
        Query::Text(_) | Query::Label(_) | Query::Name(_) | Query::Attribute(..) => true,
        _ => false,
    })
}

/// Returns versions of the request's locator that may lead to the element `id`. Each replaces the
/// first link that finds neither the element nor an ancestor of it, or the last link if there is no
/// such link. If the broken link is not the last, some versions replace the last link as well.
/// Returns none if the locator has no link, or is a single link without a filter.
pub(super) fn with_stale_links_replaced(
    page: &Fingerprinter<'_>,
    id: NodeId,
    request: &HealRequest<'_>,
) -> Vec<ReplacementLocator> {
    let parts = request.parts;
    let links = link_ranges(parts);
    let leads_to_element = |link: &Range<usize>| {
        let found = page.tree.capture.matches.get(link.end - 1);
        let mut self_and_ancestors = page.tree.self_and_ancestors(id);
        found.is_some_and(|found| self_and_ancestors.any(|node| found.binary_search(&node).is_ok()))
    };
    let Some(last) = links.last().filter(|last| last.len() < parts.len()) else {
        return Vec::new();
    };
    let stale = links.iter().find(|link| !leads_to_element(link)).unwrap_or(last);
    let offer = |changes: &[(&Range<usize>, &SimpleLocator)]| {
        let mut new = parts.to_vec();
        for (link, locator) in changes.iter().rev() {
            new.splice((*link).clone(), locator.selector.parts().iter().cloned());
        }
        let stands_for_all = |(link, locator): &(&Range<usize>, &SimpleLocator)| {
            locator.is_shared_by_design()
                || row_of(page, id).is_some()
                || names_one_element(&parts[..link.end])
        };
        ReplacementLocator {
            selector: Selector::from_iter(new),
            matches_same_elements: changes.iter().all(stands_for_all),
            depends_on_text: changes.iter().any(|(_, locator)| locator.kind == LocatorKind::Text),
        }
    };
    let of_element = locators_for_any_row(page, id, id, request.purpose, parts);
    if stale == last {
        return of_element.iter().map(|locator| offer(&[(last, locator)])).collect();
    }
    let row = row_of(page, id).map(|(row, _)| row);
    let mut containers = Vec::new();
    containers.extend(row);
    for above in page.tree.ancestors(id) {
        if Some(above) != row {
            containers.push(above);
        }
    }
    containers.truncate(CONTAINERS_TRIED);
    let mut of_containers: Vec<SimpleLocator> = Vec::new();
    for container in containers {
        let mut locators =
            locators_for_any_row(page, container, id, Purpose::Read(Property::Text), parts);
        // A row's role is more stable than its class, so it goes first.
        let has_role = !page.tree.node(container).role.is_empty();
        sorting::sort_by_key(&mut locators, |locator| {
            !(locator.kind == LocatorKind::RoleOrTag && has_role && Some(container) == row)
        });
        locators.retain(|locator| locator.kind != LocatorKind::RoleOrTag || has_role);
        locators.truncate(LOCATORS_PER_CONTAINER);
        of_containers.append(&mut locators);
    }
    let mut offers = Vec::new();
    for outer in &of_containers {
        offers.push(offer(&[(stale, outer)]));
    }
    for outer in &of_containers {
        for inner in of_element.iter().take(2) {
            offers.push(offer(&[(stale, outer), (last, inner)]));
        }
    }
    offers
}

/// Returns the locators for the element `id`, without those that would work only in the row of
/// `target`. `id` is `target` or one of its ancestors, and `parts` is the broken locator.
fn locators_for_any_row(
    page: &Fingerprinter<'_>,
    id: NodeId,
    target: NodeId,
    purpose: Purpose,
    parts: &[SelectorPart],
) -> Vec<SimpleLocator> {
    let tree = page.tree;
    let mut locators = simple_locators(tree, id, purpose);
    let mut argument_words: Vec<String> = Vec::new();
    for text in filter_texts(parts) {
        argument_words.extend(words(text));
    }
    locators
        .retain(|locator| !words(&locator.value).iter().any(|word| argument_words.contains(word)));
    let row = row_of(page, target).map(|(row, _)| row);
    let row = row.or(Some(target).filter(|_| !argument_words.is_empty()));
    let Some(row) = row.filter(|row| tree.subtree(*row).contains(&id)) else {
        return locators;
    };
    let other_rows = || {
        tree.siblings(row)
            .iter()
            .filter(|other| **other != row && tree.node(**other).tag == tree.node(row).tag)
    };
    let is_in_other_row = |value: &str| {
        let has_value = |inner: NodeId| {
            let node = tree.node(inner);
            node.name == value
                || node.text == value
                || node.labels.iter().any(|label| label == value)
                || node
                    .attributes
                    .iter()
                    .any(|(_, found)| found == value || found.split(' ').any(|word| word == value))
        };
        other_rows().any(|other| tree.subtree(*other).any(has_value))
    };
    let suits_every_row = |locator: &SimpleLocator| match locator.kind {
        LocatorKind::Unique => false,
        // With no other row to compare, a text is assumed to be the same in every row only if it
        // belongs to a control, such as a button, that is not a hyperlink.
        LocatorKind::Text if other_rows().next().is_none() => {
            tree.node(id).interactive && tree.node(id).role != "link"
        }
        _ => {
            locator.value.is_empty()
                || other_rows().next().is_none()
                || is_in_other_row(&locator.value)
        }
    };
    locators.retain(suits_every_row);
    locators
}
