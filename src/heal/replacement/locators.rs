//! Lists the locators that may replace a broken one once the element that it meant has been found,
//! from the most stable to the most brittle. The caller tries them in the browser, and suggests one
//! that matches the element alone as the fix for the test.

use super::simple_locator::{LocatorKind, SimpleLocator, exact_matcher_if_usable, simple_locators};
use super::stale_links::{names_one_element, picks_by_text, with_stale_links_replaced};
use crate::dom::{
    Capture, CaptureTree, Fingerprint, Matcher, Node, NodeId, Query, Selector, SelectorPart,
    attribute_css, identifier_css,
};
use crate::heal::containers::enclosing_item;
use crate::heal::fingerprint::fingerprinter::Fingerprinter;
use crate::heal::heal_request::{HealRequest, Property, Purpose};
use crate::heal::outcome::ReplacementLocator;
use crate::heal::text::identifier::Identifier;
use crate::sorting;

/// A scope is a locator for a container, within which the element is then looked up. At most this
/// many scopes are built from the texts of other elements in the row or card around the element,
/// and at most this many more from the element's ancestors. The row's whole text may give one
/// further scope.
const SCOPES_TRIED: usize = 4;

/// Returns locators for the element `id` that may replace the request's locator, best first.
///
/// For a chain such as `locator(…).get_by_text(…)`, the locators that change only its broken calls
/// come first, since the other calls may be written elsewhere in the test's source, or be built
/// from variables. The last locator is a CSS path, which is nearly always unique. An iframe that
/// the locator enters gets only CSS locators.
pub(in crate::heal) fn replacement_locators(
    page: &Fingerprinter<'_>,
    id: NodeId,
    request: &HealRequest<'_>,
) -> Vec<ReplacementLocator> {
    let tree = page.tree;
    let purpose = request.purpose;
    let path = ReplacementLocator::from(Selector::from(SelectorPart::locator(&path_to(tree, id))));
    if purpose == Purpose::EnterFrame {
        let mut offers = Vec::new();
        for locator in simple_locators(tree, id, purpose) {
            if matches!(locator.selector.parts(), [SelectorPart { query: Query::Css(_), .. }]) {
                offers.push(ReplacementLocator::from(locator.selector));
            }
        }
        offers.push(path);
        return offers;
    }
    let mut offers = with_stale_links_replaced(page, id, request);
    let own = simple_locators(tree, id, purpose);
    let is_for_one_element = names_one_element(request.parts);
    let as_offer = |locator: &SimpleLocator| ReplacementLocator {
        selector: locator.selector.clone(),
        matches_same_elements: request.parts.len() <= 2
            && (is_for_one_element || locator.is_shared_by_design()),
        depends_on_text: locator.kind == LocatorKind::Text,
    };
    // A role or a tag alone is unique only by luck, so it comes after every other way to name the
    // element, except the CSS path.
    let mut bare = Vec::new();
    let mut rewritten = Vec::new();
    for locator in &own {
        if locator.kind == LocatorKind::RoleOrTag {
            bare.push(as_offer(locator));
        } else {
            rewritten.push(as_offer(locator));
        }
    }
    // If the broken locator picks its row by a text, that text is often the argument of a helper
    // function that the test calls for several rows. A replacement that named a text of this one
    // row would break the other calls, so the row is not used as a scope.
    let mut scopes =
        if picks_by_text(request.parts) { Vec::new() } else { row_scopes(tree, id, purpose) };
    scopes.append(&mut named_ancestors(tree, id));
    for scope in &scopes {
        for locator in &own {
            let parts = [scope.parts(), locator.selector.parts()].concat();
            rewritten.push(ReplacementLocator::from(Selector::from_iter(parts)));
        }
    }
    let has_css = |offer: &ReplacementLocator| {
        offer.selector.parts().iter().any(|part| matches!(part.query, Query::Css(_)))
    };
    sorting::sort_by_key(&mut rewritten, has_css);
    offers.append(&mut rewritten);
    offers.append(&mut bare);
    offers.push(path);
    offers
}

/// Returns locators that are built from the element alone, most stable first. Locators that are
/// only a common role or a tag are left out.
pub(in crate::heal) fn own_locators(
    tree: &CaptureTree<'_>,
    id: NodeId,
    purpose: Purpose,
) -> Vec<Selector> {
    let specific = simple_locators(tree, id, purpose)
        .into_iter()
        .filter(|locator| locator.kind != LocatorKind::RoleOrTag);
    specific.map(|locator| locator.selector).collect()
}

/// Returns the best locator for the element that does not depend on its text. If `is_one_of_many`,
/// the locator must be able to match similar elements too, so an id or a link address is not used.
pub(in crate::heal) fn locator_without_text(
    tree: &CaptureTree<'_>,
    id: NodeId,
    is_one_of_many: bool,
) -> Option<Selector> {
    let is_suitable = |locator: &SimpleLocator| {
        locator.kind != LocatorKind::Text
            && (!is_one_of_many || locator.kind != LocatorKind::Unique)
    };
    simple_locators(tree, id, Purpose::Act)
        .into_iter()
        .find(is_suitable)
        .map(|locator| locator.selector)
}

/// Returns a locator by role and name from the stored description of an element that is not on the
/// page, or `None` if it lacks a role or a usable name.
pub(crate) fn by_role_and_name(fingerprint: &Fingerprint) -> Option<Selector> {
    let name =
        exact_matcher_if_usable(&fingerprint.name).filter(|_| !fingerprint.role.is_empty())?;
    Some(Selector::from(SelectorPart::role(&fingerprint.role)).then(SelectorPart::name(name)))
}

/// Returns locators for the row or card that contains the element, each by one text in that row.
fn row_scopes(tree: &CaptureTree<'_>, id: NodeId, purpose: Purpose) -> Vec<Selector> {
    let Some(row) = enclosing_item(tree, id).filter(|row| *row != id) else {
        return Vec::new();
    };
    let node = tree.node(row);
    let any_row = match node.role.as_str() {
        "" => locator_without_text(tree, row, true).unwrap_or_default(),
        role => SelectorPart::role(role).into(),
    };
    let others = tree.subtree(row).filter(|inner| !tree.subtree(id).contains(inner));
    let texts = others
        .filter_map(|inner| exact_matcher_if_usable(&tree.node(inner).own_text))
        .take(SCOPES_TRIED);
    let mut scopes: Vec<Selector> = texts
        .map(|text| any_row.clone().then(SelectorPart::has(SelectorPart::text(text).into())))
        .collect();
    // Text directly inside the row has no element of its own, so it needs `has_text` on the row.
    // That filter holds the row's whole text, and is left out if the test is reading the element's
    // text: a check must not find its element by the text that it checks.
    let reads_text = purpose == Purpose::Read(Property::Text);
    let whole: Option<Matcher> =
        exact_matcher_if_usable(&node.text).filter(|_| !node.own_text.is_empty() && !reads_text);
    scopes.extend(whole.map(|text| any_row.then(SelectorPart::has_text(text))));
    scopes
}

/// Returns a locator for each of the nearest ancestors for which `own_locators` gives one. The
/// purpose `Read(Text)` keeps an ancestor's text content out of its locator, since that text is no
/// more stable than the element inside the ancestor.
fn named_ancestors(tree: &CaptureTree<'_>, id: NodeId) -> Vec<Selector> {
    let mut locators = Vec::new();
    for ancestor in tree.ancestors(id) {
        locators
            .extend(own_locators(tree, ancestor, Purpose::Read(Property::Text)).into_iter().next());
        if locators.len() == SCOPES_TRIED {
            break;
        }
    }
    locators
}

/// Returns a CSS path of tags and positions to the element, from `<body>` or from the nearest
/// ancestor with a stable id.
fn path_to(tree: &CaptureTree<'_>, id: NodeId) -> String {
    let mut links = Vec::new();
    for at in tree.self_and_ancestors(id) {
        let node = tree.node(at);
        let stable_id = node.attribute("id").filter(|id| !Identifier::parse(id).looks_generated());
        if let Some(stable_id) = stable_id.filter(|_| at != id) {
            links.push(attribute_css("id", stable_id));
            break;
        }
        let alike: Vec<_> =
            tree.siblings(at).iter().filter(|other| tree.node(**other).tag == node.tag).collect();
        let place = alike.iter().position(|other| **other == at).filter(|_| alike.len() > 1);
        let place = place.map(|place| format!(":nth-of-type({})", place + 1)).unwrap_or_default();
        links.push(format!("{}{place}", identifier_css(&node.tag)));
        if node.tag == "body" {
            break;
        }
    }
    links.reverse();
    links.join(" > ")
}
/// Returns locators that are built from the element's own role, name and attributes. The rest of
/// the page is not consulted, so they may match other elements too.
pub(crate) fn standalone_locators(
    node: Node,
    purpose: Purpose,
    test_id_attribute: &str,
) -> Vec<Selector> {
    let nodes = vec![Node { parent: None, ..node }];
    let capture = Capture {
        nodes,
        test_id_attribute: Some(test_id_attribute.to_owned()),
        ..Capture::default()
    };
    own_locators(&CaptureTree::new(&capture), 0, purpose)
}

/// Returns locators that a test could use to act on the element, most stable first.
pub(crate) fn locators_for(capture: &Capture, node: NodeId) -> Vec<ReplacementLocator> {
    let capture = capture.with_masked_text_hidden();
    replacement_locators(
        &Fingerprinter::new(&CaptureTree::new(&capture)),
        node,
        &HealRequest::for_purpose(Purpose::Act),
    )
}
