//! Replaces the stale links of a chain and keeps the rest. A page object builds such a chain in
//! several places, and picks a row by an argument, so a new link must suit every row.

use std::ops::Range;

use super::handles::{self, Handle, Kind};
use super::{Offer, joined};
use crate::dom::{Clause, NodeId, Part, Query, Simple, TEST_ID};
use crate::heal::fingerprint::Fingerprinter;
use crate::heal::words::words;
use crate::heal::{Property, Purpose, Request};

const CONTAINERS_TRIED: usize = 6;
const HANDLES_OF_A_CONTAINER: usize = 3;

/// The calls that find elements, each with the `.name(…)` that follows it. Filters are left between
/// them.
fn links(parts: &[Part]) -> Vec<Range<usize>> {
    let starts = (0..parts.len()).filter(|at| parts[*at].query.starts_link());
    let is_named =
        |start: usize| matches!(parts.get(start + 1), Some(Part { query: Query::Name(_), .. }));
    starts.map(|start| start..start + 1 + usize::from(is_named(start))).collect()
}

/// The texts by which the locator's filters pick an element.
fn filter_texts(parts: &[Part]) -> Vec<&str> {
    let mut texts = Vec::new();
    for part in parts {
        match &part.query {
            Query::HasText(text) => texts.push(text.text().unwrap_or_default()),
            Query::Has(inner) => {
                texts.extend(inner.parts().iter().filter_map(|it| match &it.query {
                    Query::Text(text) | Query::Name(text) | Query::Label(text) => text.text(),
                    _ => None,
                }))
            }
            _ => {}
        }
    }
    texts
}

pub(super) fn picks_by_text(parts: &[Part]) -> bool {
    !filter_texts(parts).is_empty()
}

/// Whether the locator's last link is meant for one element, as an id or a name is, and not for all
/// of a class.
pub(super) fn names_one_element(parts: &[Part]) -> bool {
    let is_id = |simple: &Simple| matches!(Clause::of(simple.source()), Some(Clause::Attribute { name, .. }) if name == "id");
    parts.last().is_some_and(|last| match &last.query {
        Query::Css(css) => css
            .alternatives
            .iter()
            .all(|chain| chain.last().is_some_and(|it| it.simples.iter().any(is_id))),
        Query::Attribute(TEST_ID, _) => false,
        Query::Text(_) | Query::Label(_) | Query::Name(_) | Query::Attribute(..) => true,
        _ => false,
    })
}

pub(super) fn with_stale_links_replaced(
    page: &Fingerprinter<'_>,
    id: NodeId,
    request: &Request<'_>,
) -> Vec<Offer> {
    let (parts, links) = (request.parts, links(request.parts));
    let leads_to_element = |link: &Range<usize>| {
        let found = page.tree.capture.matches.get(link.end - 1);
        let mut line = std::iter::once(id).chain(page.tree.ancestors(id));
        found.is_some_and(|found| line.any(|it| found.binary_search(&it).is_ok()))
    };
    let Some(last) = links.last().filter(|last| last.len() < parts.len()) else {
        return Vec::new();
    };
    let stale = links.iter().find(|link| !leads_to_element(link)).unwrap_or(last);
    let offer = |changes: &[(&Range<usize>, &Handle)]| {
        let mut new = parts.to_vec();
        for (link, handle) in changes.iter().rev() {
            new.splice((*link).clone(), handle.selector.parts().iter().cloned());
        }
        let stands_for_all = |(link, handle): &(&Range<usize>, &Handle)| {
            handle.is_shared_by_design()
                || page.row_of(id).is_some()
                || names_one_element(&parts[..link.end])
        };
        Offer {
            selector: joined(new),
            stands_for_all: changes.iter().all(stands_for_all),
            names_text: changes.iter().any(|(_, handle)| handle.kind == Kind::Text),
        }
    };
    let of_element = handles_for_any_row(page, id, id, request.purpose, parts);
    if stale == last {
        return of_element.iter().map(|handle| offer(&[(last, handle)])).collect();
    }
    let row = page.row_of(id).map(|(row, _)| row);
    let containers = row.into_iter().chain(page.tree.ancestors(id).filter(|it| Some(*it) != row));
    let of_container = |container: NodeId| {
        let mut handles =
            handles_for_any_row(page, container, id, Purpose::Read(Property::Text), parts);
        // A row's role is steadier than its class.
        let has_role = !page.tree.node(container).role.is_empty();
        handles
            .sort_by_key(|it| !(it.kind == Kind::RoleOrTag && has_role && Some(container) == row));
        handles.retain(|it| it.kind != Kind::RoleOrTag || has_role);
        handles.into_iter().take(HANDLES_OF_A_CONTAINER)
    };
    let of_containers: Vec<Handle> =
        containers.take(CONTAINERS_TRIED).flat_map(of_container).collect();
    let one_link = of_containers.iter().map(|outer| offer(&[(stale, outer)]));
    let pairs = of_containers
        .iter()
        .flat_map(|outer| of_element.iter().take(2).map(move |inner| (outer, inner)));
    one_link.chain(pairs.map(|(outer, inner)| offer(&[(stale, outer), (last, inner)]))).collect()
}

/// The handles of `id`, but for those that only the row of `target` has.
fn handles_for_any_row(
    page: &Fingerprinter<'_>,
    id: NodeId,
    target: NodeId,
    purpose: Purpose,
    parts: &[Part],
) -> Vec<Handle> {
    let tree = page.tree;
    let mut handles = handles::of(tree, id, purpose);
    let argument_words: Vec<String> = filter_texts(parts).into_iter().flat_map(words).collect();
    handles.retain(|handle| !words(&handle.value).iter().any(|word| argument_words.contains(word)));
    let rows = [
        page.row_of(target).map(|(row, _)| row),
        Some(target).filter(|_| !argument_words.is_empty()),
    ];
    let Some(row) = rows.into_iter().flatten().next().filter(|row| tree.within(*row).contains(&id))
    else {
        return handles;
    };
    let other_rows = || {
        tree.siblings(row)
            .iter()
            .filter(|it| **it != row && tree.node(**it).tag == tree.node(row).tag)
    };
    let is_in_other_row = |value: &str| {
        other_rows().flat_map(|other| tree.within(*other)).map(|it| tree.node(it)).any(|node| {
            node.name == value
                || node.text == value
                || node.labels.iter().any(|label| label == value)
                || node
                    .attributes
                    .iter()
                    .any(|(_, found)| found == value || found.split(' ').any(|it| it == value))
        })
    };
    let suits_every_row = |handle: &Handle| match handle.kind {
        Kind::Unique => false,
        // With no other row to compare, only a button's or a field's name is taken to be every
        // row's.
        Kind::Text if other_rows().next().is_none() => {
            tree.node(id).interactive && tree.node(id).role != "link"
        }
        _ => {
            handle.value.is_empty()
                || other_rows().next().is_none()
                || is_in_other_row(&handle.value)
        }
    };
    handles.retain(suits_every_row);
    handles
}
