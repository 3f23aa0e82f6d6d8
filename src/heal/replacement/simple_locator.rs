//! Lists the simple locators that can point to an element: a role with a name, a label, a test id,
//! an id, a class and so on. They are the building blocks of the fixes that are suggested to the
//! user for a broken locator.

use crate::dom::{
    CaptureTree, Matcher, Node, NodeId, Selector, SelectorPart, attribute_css, identifier_css,
    without_tokens,
};
use crate::heal::heal_request::{Property, Purpose};
use crate::heal::text::identifier::{IDENTIFIER_ATTRIBUTES, Identifier};

/// A text with more characters than this is never put into a locator.
const LONGEST_TEXT: usize = 80;

/// A page has few elements with these roles, so the role alone makes a good locator.
const RARE_ROLES: [&str; 7] =
    ["alert", "alertdialog", "dialog", "status", "main", "progressbar", "tooltip"];

/// The first words of Tailwind's and Bootstrap's utility classes. Such classes say how an element
/// looks and not what it is, so they are never put into a locator.
const UTILITY_PREFIXES: &str = "\
    absolute align antialiased aspect bg block border bottom capitalize col container cursor d \
    divide fixed flex float font fs fw gap grid grow h hidden inline inset italic items justify \
    leading left m max mb me min ml mr ms mt mx my object opacity outline overflow p pb pe pl \
    position pr prose ps pt pull px py relative right ring rounded self shadow shrink size space \
    sticky text top tracking transition truncate underline uppercase w whitespace z";

/// A locator for an element that searches by one thing, such as a label or a CSS selector, or by a
/// role together with a name or a text.
pub(super) struct SimpleLocator {
    pub selector: Selector,
    pub kind: LocatorKind,
    /// The text or attribute value that the locator names. Empty for a role or a tag.
    pub value: String,
}

/// What a simple locator finds its element by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LocatorKind {
    /// A name, a label or another text that users see.
    Text,
    /// An id or a link address, which no other element is meant to have.
    Unique,
    /// A test id, a field's name, a class or a rare role, which similar elements may share.
    Shared,
    /// A common role or a tag, with nothing more.
    RoleOrTag,
}

impl SimpleLocator {
    /// Whether the locator is of a kind that also matches the elements similar to this one.
    pub fn is_shared_by_design(&self) -> bool {
        matches!(self.kind, LocatorKind::Shared | LocatorKind::RoleOrTag)
    }
}

/// Returns an exact matcher for the text, or `None` if it is unfit for a locator: empty, too long,
/// marked as private (`[masked]`), or containing something like an access token.
pub(super) fn exact_matcher_if_usable(text: &str) -> Option<Matcher> {
    let is_plain = without_tokens(text) == text && !text.contains("[masked]");
    (!text.is_empty() && text.chars().count() <= LONGEST_TEXT && is_plain)
        .then(|| Matcher::exact(text))
}

fn is_utility(class: &str) -> bool {
    let start = class.trim_start_matches('-').split('-').next().unwrap_or_default();
    class.contains([':', '[', '/', '!'])
        || UTILITY_PREFIXES.split_whitespace().any(|known| known == start)
}

/// Returns the simple locators for an element, starting with what a user perceives (role and name,
/// label) and ending with bare markup. They may match other elements too.
pub(super) fn simple_locators(
    tree: &CaptureTree<'_>,
    id: NodeId,
    purpose: Purpose,
) -> Vec<SimpleLocator> {
    let node = tree.node(id);
    let mut locators = Vec::new();
    let mut add = |kind, value: &str, selector: Selector| {
        locators.push(SimpleLocator { selector, kind, value: value.to_owned() })
    };
    // If the test checks the element's text, no locator is built on that text, since such a locator
    // would make the check meaningless.
    let reads_text = purpose == Purpose::Read(Property::Text);
    let role = (!matches!(node.role.as_str(), "" | "none"))
        .then(|| Selector::from(SelectorPart::role(&node.role)));
    let name_is_text = node.labels.is_empty() && !node.text.is_empty();
    if let (Some(role), Some(name)) =
        (&role, exact_matcher_if_usable(&node.name).filter(|_| !(reads_text && name_is_text)))
    {
        add(LocatorKind::Text, &node.name, role.clone().then(SelectorPart::name(name)));
    }
    let label = node.labels.first().map(String::as_str);
    for (text, part) in [
        (label, SelectorPart::label as fn(_) -> _),
        (node.attribute("placeholder"), SelectorPart::placeholder),
    ] {
        if let Some((text, matcher)) =
            text.and_then(|text| Some((text, exact_matcher_if_usable(text)?)))
        {
            add(LocatorKind::Text, text, part(matcher).into());
        }
    }
    let test_id = tree.capture.test_id_of(node).map(|(_, id)| id);
    if let Some(test_id) = test_id.filter(|id| {
        !Identifier::parse(id).looks_generated() && exact_matcher_if_usable(id).is_some()
    }) {
        add(LocatorKind::Shared, test_id, SelectorPart::test_id(Matcher::exact(test_id)).into());
    }
    let is_role_rare = RARE_ROLES.contains(&node.role.as_str());
    if let Some(role) = role.clone().filter(|_| is_role_rare) {
        // If the test checks that the element is visible, the locator includes the element's text
        // where that is usable. By role alone, a check that a success message is shown would pass
        // on an error message too.
        let is_shown = purpose == Purpose::Read(Property::Visibility);
        match exact_matcher_if_usable(&node.text).filter(|_| is_shown) {
            Some(text) => {
                add(LocatorKind::Text, &node.text, role.then(SelectorPart::has_text(text)))
            }
            None => add(LocatorKind::Shared, "", role),
        }
    }
    for (name, value) in stable_attributes(node) {
        let tag = if name == "id" { String::new() } else { identifier_css(&node.tag) };
        let kind = match name {
            "id" | "href" => LocatorKind::Unique,
            "title" => LocatorKind::Text,
            _ => LocatorKind::Shared,
        };
        add(
            kind,
            value,
            SelectorPart::locator(&format!("{tag}{}", attribute_css(name, value))).into(),
        );
    }
    if let Some(text) =
        exact_matcher_if_usable(&node.text).filter(|_| !reads_text && node.own_text == node.text)
    {
        add(LocatorKind::Text, &node.text, SelectorPart::text(text).into());
    }
    if !is_role_rare {
        add(
            LocatorKind::RoleOrTag,
            "",
            role.unwrap_or_else(|| SelectorPart::locator(&identifier_css(&node.tag)).into()),
        );
    }
    locators
}

/// Returns the names and values of the attributes and classes that are likely to be the same in the
/// app's next build. Returns at most three values for each attribute, such as three classes.
fn stable_attributes(node: &Node) -> Vec<(&'static str, &str)> {
    const VALUES_TRIED: usize = 3;
    let is_stable = |name: &str, value: &str| {
        let is_for_style = name == "class" && is_utility(value);
        !Identifier::parse(value).looks_generated()
            && !is_for_style
            && exact_matcher_if_usable(value).is_some()
    };
    let mut stable = Vec::new();
    for name in [&IDENTIFIER_ATTRIBUTES[..], &["title", "href", "class"]].concat() {
        let values = node.values_of(name).into_iter().filter(|value| is_stable(name, value));
        for value in values.take(VALUES_TRIED) {
            stable.push((name, value));
        }
    }
    stable
}
