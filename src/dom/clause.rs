//! What one simple CSS selector asks of an element.

use scraper::selector::Parser;
use selectors::attr::AttrSelectorOperator;
use selectors::parser::{Component, ParseRelative, SelectorList};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Clause {
    Tag(String),
    /// An attribute with exactly this value, such as an id. For `class`, one of the classes.
    Attribute {
        name: String,
        value: String,
    },
    /// A place among siblings, such as `:first-child`.
    Position,
    Other,
}

impl Clause {
    /// `None` for what only a browser can judge, such as `:checked`.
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

/// `text` as a CSS identifier, escaped where it must be.
pub(crate) fn identifier_css(text: &str) -> String {
    let mut css = String::new();
    let _ = cssparser::serialize_identifier(text, &mut css);
    css
}

/// The plainest CSS for an attribute's value, or for one class.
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
