//! Locators for an element, from what a person perceives down to bare structure.

use super::context::{NAMING_ATTRIBUTES, record_around};
use super::identifier::Identifier;
use super::words::is_state_word;
use super::{Property, Purpose, Request, warm};
use crate::dom::{
    Matcher, Node, NodeId, Part, Query, Selector, Tree, attribute_css, identifier_css,
};

const LONGEST_NAME: usize = 80;
const SCOPES_TRIED: usize = 4;

/// Those that keep the sound start of the old locator come first, since that may be a variable or
/// a helper's argument. Then come those without CSS. The last is a path from the root, which nearly
/// always is unique.
pub(super) fn candidates(tree: &Tree<'_>, id: NodeId, request: &Request<'_>) -> Vec<Selector> {
    let (node, purpose) = (tree.node(id), request.purpose);
    if purpose == Purpose::EnterFrame {
        let css = by_attributes(node).into_iter().chain([path_to(tree, id)]);
        return css.map(|css| Part::locator(&css).into()).collect();
    }
    let own = handles(tree, id, purpose);
    let sort = match node.role.as_str() {
        "" | "none" => Part::locator(&identifier_css(&node.tag)),
        role => Part::role(role),
    };
    let kept = &request.parts[..warm::sound_prefix(tree, request.parts)];
    let kept =
        (!kept.is_empty()).then(|| kept.iter().cloned().fold(Selector::default(), Selector::then));
    let with_kept_start = if kept.is_some() { own.len() + 1 } else { 0 };
    let mut all = Vec::new();
    for scope in kept.into_iter().chain([Selector::default()]).chain(scopes(
        tree,
        id,
        purpose == Purpose::Read(Property::Text),
    )) {
        // A bare role or tag is unique only by luck, unless it is within something.
        let sort = (!scope.parts().is_empty()).then(|| sort.clone().into());
        for handle in own.iter().cloned().chain(sort) {
            all.push(handle.parts().iter().cloned().fold(scope.clone(), Selector::then));
        }
    }
    let has_css = |selector: &Selector| {
        selector.parts().iter().any(|part| matches!(part.query, Query::Css(_)))
    };
    all[with_kept_start..].sort_by_key(has_css);
    all.push(Part::locator(&path_to(tree, id)).into());
    all
}

/// Text that is short and whole enough to stand in a locator.
fn usable(text: &str) -> Option<Matcher> {
    (!text.is_empty() && text.chars().count() <= LONGEST_NAME).then(|| Matcher::exact(text))
}

/// Ways to name the element by itself.
pub(super) fn handles(tree: &Tree<'_>, id: NodeId, purpose: Purpose) -> Vec<Selector> {
    let node = tree.node(id);
    // A locator built on the text would make a check of that text a check of nothing.
    let reads_text = purpose == Purpose::Read(Property::Text);
    let has_role = !matches!(node.role.as_str(), "" | "none");
    let name_is_text = node.labels.is_empty() && !node.text.is_empty();
    let name = usable(&node.name).filter(|_| has_role && !(reads_text && name_is_text));
    let attribute = |name| node.attribute(name).and_then(usable);

    let mut handles = Vec::new();
    handles.extend(name.map(|name| Selector::from(Part::role(&node.role)).then(Part::name(name))));
    let label = node.labels.first().and_then(|label| usable(label)).map(Part::label);
    let test_id = node
        .attribute(tree.capture.test_id_attribute())
        .filter(|id| !Identifier::parse(id).looks_generated());
    let parts = [
        label,
        attribute("placeholder").map(Part::placeholder),
        test_id.and_then(usable).map(Part::test_id),
    ];
    handles.extend(parts.into_iter().flatten().map(Selector::from));
    handles.extend(by_attributes(node).iter().map(|css| Part::locator(css).into()));
    let text = usable(&node.text).filter(|_| !reads_text && node.own_text == node.text);
    handles.extend(text.map(|text| Part::text(text).into()));
    handles
}

fn by_attributes(node: &Node) -> Vec<String> {
    let is_steady = |name: &str, value: &str| {
        let identifier = Identifier::parse(value);
        let is_state = name == "class" && identifier.words.iter().any(|word| is_state_word(word));
        !identifier.looks_generated() && !is_state && !value.ends_with('…')
    };
    let mut found = Vec::new();
    for name in NAMING_ATTRIBUTES.iter().chain(&["title", "href", "class"]) {
        let tag = if *name == "id" { String::new() } else { identifier_css(&node.tag) };
        let values = node.values_of(name).into_iter().filter(|value| is_steady(name, value));
        found.extend(values.take(3).map(|value| format!("{tag}{}", attribute_css(name, value))));
    }
    found
}

/// Locators for what holds the element: its row by a text in it, then its named ancestors.
fn scopes(tree: &Tree<'_>, id: NodeId, reads_text: bool) -> Vec<Selector> {
    let mut scopes = Vec::new();
    if let Some(record) = record_around(tree, id).filter(|record| *record != id) {
        let node = tree.node(record);
        let css = by_attributes(node).pop().unwrap_or_else(|| identifier_css(&node.tag));
        let sort = if node.role.is_empty() { Part::locator(&css) } else { Part::role(&node.role) };
        let texts = tree
            .within(record)
            .filter(|inner| !tree.within(id).contains(inner))
            .filter_map(|inner| usable(&tree.node(inner).own_text));
        for text in texts.take(SCOPES_TRIED) {
            scopes.push(Selector::from(sort.clone()).then(Part::has(Part::text(text).into())));
        }
        // Text directly within the row is in no element of its own.
        let whole = usable(&node.text).filter(|_| !node.own_text.is_empty() && !reads_text);
        scopes.extend(whole.map(|text| Selector::from(sort).then(Part::has_text(text))));
    }
    let named = tree.ancestors(id).filter_map(|ancestor| {
        // Not by its text, which is no steadier than the element within it.
        handles(tree, ancestor, Purpose::Read(Property::Text)).into_iter().next()
    });
    scopes.extend(named.take(SCOPES_TRIED));
    scopes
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
