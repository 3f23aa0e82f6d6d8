//! The ways in which one call, or a role with a name, can point to an element.

use crate::dom::{
    Matcher, Node, NodeId, Part, Selector, Tree, attribute_css, identifier_css, without_tokens,
};
use crate::heal::context::NAMING_ATTRIBUTES;
use crate::heal::identifier::Identifier;
use crate::heal::{Property, Purpose};

const LONGEST_NAME: usize = 80;

/// A page has few elements with these roles, so the role says enough by itself.
const RARE_ROLES: [&str; 7] =
    ["alert", "alertdialog", "dialog", "status", "main", "progressbar", "tooltip"];

/// How Tailwind's and Bootstrap's utility classes start. They say how an element looks, not what it
/// is.
const UTILITIES: &str = "absolute align antialiased aspect bg block border bottom capitalize col container cursor d \
    divide fixed flex float font fs fw gap grid grow h hidden inline inset italic items justify leading left m max mb \
    me min ml mr ms mt mx my object opacity outline overflow p pb pe pl position pr prose ps pt pull px py relative \
    right ring rounded self shadow shrink size space sticky text top tracking transition truncate underline uppercase \
    w whitespace z";

pub(super) struct Handle {
    pub selector: Selector,
    pub kind: Kind,
    /// The text or the attribute's value that it names. Empty for a role or a tag.
    pub value: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// A name, a label or the like.
    Text,
    /// An id or an address, which no other element is meant to have.
    Unique,
    /// A test id, a field's name, a class or a rare role.
    Shared,
    /// A common role or a tag, with nothing more.
    RoleOrTag,
}

impl Handle {
    pub fn is_shared_by_design(&self) -> bool {
        matches!(self.kind, Kind::Shared | Kind::RoleOrTag)
    }
}

/// Text that is short and whole enough to stand in a locator, and is no token.
pub(super) fn usable(text: &str) -> Option<Matcher> {
    let is_plain = without_tokens(text) == text && !text.contains("[masked]");
    (!text.is_empty() && text.chars().count() <= LONGEST_NAME && is_plain)
        .then(|| Matcher::exact(text))
}

fn is_utility(class: &str) -> bool {
    let start = class.trim_start_matches('-').split('-').next().unwrap_or_default();
    class.contains([':', '[', '/', '!']) || UTILITIES.split_whitespace().any(|known| known == start)
}

/// From what a person perceives down to bare markup.
pub(super) fn of(tree: &Tree<'_>, id: NodeId, purpose: Purpose) -> Vec<Handle> {
    let node = tree.node(id);
    let mut handles = Vec::new();
    let mut add = |kind, value: &str, selector: Selector| {
        handles.push(Handle { selector, kind, value: value.to_owned() })
    };
    // A locator built on the text would make a check of that text a check of nothing.
    let reads_text = purpose == Purpose::Read(Property::Text);
    let role = (!matches!(node.role.as_str(), "" | "none"))
        .then(|| Selector::from(Part::role(&node.role)));
    let name_is_text = node.labels.is_empty() && !node.text.is_empty();
    if let (Some(role), Some(name)) =
        (&role, usable(&node.name).filter(|_| !(reads_text && name_is_text)))
    {
        add(Kind::Text, &node.name, role.clone().then(Part::name(name)));
    }
    let label = node.labels.first().map(String::as_str);
    for (text, part) in
        [(label, Part::label as fn(_) -> _), (node.attribute("placeholder"), Part::placeholder)]
    {
        if let Some((text, matcher)) = text.and_then(|text| Some((text, usable(text)?))) {
            add(Kind::Text, text, part(matcher).into());
        }
    }
    let test_id = node.attribute(tree.capture.test_id_attribute());
    if let Some(test_id) =
        test_id.filter(|id| !Identifier::parse(id).looks_generated() && usable(id).is_some())
    {
        add(Kind::Shared, test_id, Part::test_id(Matcher::exact(test_id)).into());
    }
    let is_role_rare = RARE_ROLES.contains(&node.role.as_str());
    if let Some(role) = role.clone().filter(|_| is_role_rare) {
        // By its role alone, a check that a success is shown would pass on an error too.
        let is_shown = purpose == Purpose::Read(Property::Visibility);
        match usable(&node.text).filter(|_| is_shown) {
            Some(text) => add(Kind::Text, &node.text, role.then(Part::has_text(text))),
            None => add(Kind::Shared, "", role),
        }
    }
    for (name, value) in steady_attributes(node) {
        let tag = if name == "id" { String::new() } else { identifier_css(&node.tag) };
        let kind = match name {
            "id" | "href" => Kind::Unique,
            "title" => Kind::Text,
            _ => Kind::Shared,
        };
        add(kind, value, Part::locator(&format!("{tag}{}", attribute_css(name, value))).into());
    }
    if let Some(text) = usable(&node.text).filter(|_| !reads_text && node.own_text == node.text) {
        add(Kind::Text, &node.text, Part::text(text).into());
    }
    if !is_role_rare {
        add(
            Kind::RoleOrTag,
            "",
            role.unwrap_or_else(|| Part::locator(&identifier_css(&node.tag)).into()),
        );
    }
    handles
}

/// The attributes and classes that are likely to be the same in the next build.
fn steady_attributes(node: &Node) -> Vec<(&'static str, &str)> {
    const VALUES_TRIED: usize = 3;
    let is_steady = |name: &str, value: &str| {
        let is_for_style = name == "class" && is_utility(value);
        !Identifier::parse(value).looks_generated() && !is_for_style && usable(value).is_some()
    };
    let values_of = |name: &'static str| {
        let values = node.values_of(name).into_iter().filter(move |value| is_steady(name, value));
        values.take(VALUES_TRIED).map(move |value| (name, value))
    };
    NAMING_ATTRIBUTES.into_iter().chain(["title", "href", "class"]).flat_map(values_of).collect()
}
