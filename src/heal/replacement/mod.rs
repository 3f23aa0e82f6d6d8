//! The locators that may replace a stale one, from the steadiest to the most brittle.

mod chain;
mod handles;

use handles::{Handle, Kind, usable};

use super::context::record_around;
use super::fingerprint::Fingerprinter;
use super::identifier::Identifier;
use super::{Property, Purpose, Request};
use crate::dom::{
    Fingerprint, Matcher, NodeId, Part, Query, Selector, Tree, attribute_css, identifier_css,
};

const SCOPES_TRIED: usize = 4;

/// A locator for the whole of one stretch.
#[derive(Clone, Debug)]
pub(crate) struct Offer {
    pub selector: Selector,
    /// Its new calls find all that the replaced ones did, so a count or a check of absence may
    /// take them too.
    pub stands_for_all: bool,
    /// Its new calls name text, which may change while the element stays.
    pub names_text: bool,
}

impl From<Selector> for Offer {
    fn from(selector: Selector) -> Self {
        Self { selector, stands_for_all: false, names_text: true }
    }
}

fn joined(parts: impl IntoIterator<Item = Part>) -> Selector {
    parts.into_iter().collect::<Selector>()
}

/// Those that change only the stale links of a chain come first, since the other links may be
/// written elsewhere or take arguments. The last is a path from the root, which nearly always is
/// unique.
pub(super) fn offers(page: &Fingerprinter<'_>, id: NodeId, request: &Request<'_>) -> Vec<Offer> {
    let (tree, purpose) = (page.tree, request.purpose);
    let path = Offer::from(Selector::from(Part::locator(&path_to(tree, id))));
    if purpose == Purpose::EnterFrame {
        let css = handles::of(tree, id, purpose).into_iter().map(|handle| handle.selector);
        let css = css.filter(|it| matches!(it.parts(), [Part { query: Query::Css(_), .. }]));
        return css.map(Offer::from).chain([path]).collect();
    }
    let mut offers = chain::with_stale_links_replaced(page, id, request);
    let own = handles::of(tree, id, purpose);
    let is_about_one = chain::names_one_element(request.parts);
    let whole = |handle: &Handle| Offer {
        selector: handle.selector.clone(),
        stands_for_all: request.parts.len() <= 2 && (is_about_one || handle.is_shared_by_design()),
        names_text: handle.kind == Kind::Text,
    };
    // A bare role or tag is unique only by luck, so it comes after every other way to name the
    // element.
    let (bare, telling): (Vec<&Handle>, Vec<&Handle>) =
        own.iter().partition(|it| it.kind == Kind::RoleOrTag);
    let mut anew: Vec<Offer> = telling.iter().copied().map(whole).collect();
    // A locator that picks its row by an argument must not be tied to this run's row.
    let rows =
        row_scopes(tree, id, purpose).into_iter().filter(|_| !chain::picks_by_text(request.parts));
    for scope in rows.chain(named_ancestors(tree, id)) {
        let within =
            |handle: &Handle| joined(scope.parts().iter().chain(handle.selector.parts()).cloned());
        anew.extend(own.iter().map(within).map(Offer::from));
    }
    let has_css =
        |offer: &Offer| offer.selector.parts().iter().any(|it| matches!(it.query, Query::Css(_)));
    anew.sort_by_key(has_css);
    offers.extend(anew.into_iter().chain(bare.into_iter().map(whole)).chain([path]));
    offers
}

/// Ways to name the element by itself.
pub(super) fn own_locators(tree: &Tree<'_>, id: NodeId, purpose: Purpose) -> Vec<Selector> {
    let telling =
        handles::of(tree, id, purpose).into_iter().filter(|it| it.kind != Kind::RoleOrTag);
    telling.map(|handle| handle.selector).collect()
}

/// The call that best names all elements like this one, or else just this one, without their text.
pub(super) fn wordless_locator(
    tree: &Tree<'_>,
    id: NodeId,
    is_one_of_many: bool,
) -> Option<Selector> {
    let suits = |it: &Handle| it.kind != Kind::Text && (!is_one_of_many || it.kind != Kind::Unique);
    handles::of(tree, id, Purpose::Act).into_iter().find(suits).map(|handle| handle.selector)
}

/// A locator for a remembered element that is no longer on the page.
pub(crate) fn by_role_and_name(fingerprint: &Fingerprint) -> Option<Selector> {
    let name = usable(&fingerprint.name).filter(|_| !fingerprint.role.is_empty())?;
    Some(Selector::from(Part::role(&fingerprint.role)).then(Part::name(name)))
}

/// Locators for the element's row, each by a text in it.
fn row_scopes(tree: &Tree<'_>, id: NodeId, purpose: Purpose) -> Vec<Selector> {
    let Some(record) = record_around(tree, id).filter(|record| *record != id) else {
        return Vec::new();
    };
    let node = tree.node(record);
    let sort = match node.role.as_str() {
        "" => wordless_locator(tree, record, true).unwrap_or_default(),
        role => Part::role(role).into(),
    };
    let others = tree.within(record).filter(|inner| !tree.within(id).contains(inner));
    let texts = others.filter_map(|inner| usable(&tree.node(inner).own_text)).take(SCOPES_TRIED);
    let mut scopes: Vec<Selector> =
        texts.map(|text| sort.clone().then(Part::has(Part::text(text).into()))).collect();
    // Text directly within the row is in no element of its own.
    let reads_text = purpose == Purpose::Read(Property::Text);
    let whole: Option<Matcher> =
        usable(&node.text).filter(|_| !node.own_text.is_empty() && !reads_text);
    scopes.extend(whole.map(|text| sort.then(Part::has_text(text))));
    scopes
}

/// Not by their text, which is no steadier than the element within them.
fn named_ancestors<'t>(tree: &'t Tree<'_>, id: NodeId) -> impl Iterator<Item = Selector> + 't {
    let name =
        |ancestor| own_locators(tree, ancestor, Purpose::Read(Property::Text)).into_iter().next();
    tree.ancestors(id).filter_map(name).take(SCOPES_TRIED)
}

fn path_to(tree: &Tree<'_>, id: NodeId) -> String {
    let mut links = Vec::new();
    for at in std::iter::once(id).chain(tree.ancestors(id)) {
        let node = tree.node(at);
        let steady_id = node.attribute("id").filter(|id| !Identifier::parse(id).looks_generated());
        if let Some(steady_id) = steady_id.filter(|_| at != id) {
            links.push(attribute_css("id", steady_id));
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
