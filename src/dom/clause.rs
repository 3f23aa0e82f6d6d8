//! Classifies a simple CSS selector, such as `#save` or `.primary`, and writes such selectors. The
//! code that heals a broken locator (finds the element that it meant) uses this module to learn
//! what each piece of the locator demands, and to write a replacement.

use scraper::selector::Parser;
use selectors::attr::AttrSelectorOperator;
use selectors::parser::{Component, ParseRelative, SelectorList};

/// The condition that one simple CSS selector puts on an element.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Clause {
    Tag(String),
    /// An attribute must have exactly this value, as in `#save` or `[type="submit"]`. If `name` is
    /// `class`, the selector was one such as `.primary`, and the value need only be one of the
    /// element's classes.
    Attribute {
        name: String,
        value: String,
    },
    /// The element must have a certain position among its siblings, as in `:first-child`.
    Position,
    Other,
}

impl Clause {
    /// Classifies the simple selector `simple`. Returns `None` if the selector cannot be parsed
    /// here, as with `:checked` and other states that only a browser knows.
    pub fn of(simple: &str) -> Option<Self> {
        let mut tokens = cssparser::Parser::new(simple);
        let list = SelectorList::parse(&Parser, &mut tokens, ParseRelative::No).ok()?;
        let attribute = |name: &str, value: &str| Self::Attribute {
            name: name.to_owned(),
            value: value.to_owned(),
        };
        Some(match list.slice().first()?.iter_raw_match_order().next()? {
            Component::LocalName(tag) => Self::Tag(tag.lower_name.0.to_string()),
            Component::ID(id) => attribute("id", &id.0),
            Component::Class(class) => attribute("class", &class.0),
            Component::AttributeInNoNamespace {
                local_name,
                operator: AttrSelectorOperator::Equal,
                value,
                ..
            } if &*local_name.0 != "class" => attribute(&local_name.0, &value.0),
            Component::Nth(_) | Component::NthOf(_) => Self::Position,
            _ => Self::Other,
        })
    }
}

/// Returns `text` as a CSS identifier, with escapes where CSS needs them.
pub(crate) fn identifier_css(text: &str) -> String {
    let mut css = String::new();
    let _ = cssparser::serialize_identifier(text, &mut css);
    css
}

/// Returns the simplest CSS selector for an attribute's value: `.value` for a class, `#value` for
/// an id that needs no escapes, and otherwise `[name="value"]`.
pub(crate) fn attribute_css(name: &str, value: &str) -> String {
    let identifier = identifier_css(value);
    match name {
        "class" => format!(".{identifier}"),
        "id" if identifier == value => format!("#{value}"),
        _ => {
            let mut quoted = String::new();
            let _ = cssparser::serialize_string(value, &mut quoted);
            format!("[{}={quoted}]", identifier_css(name))
        }
    }
}
