//! Whether a locator looks as if it will break, going by its text alone.

use super::identifier::Identifier;
use crate::dom::{Clause, Combinator, Query, Selector, TEST_ID};

/// From this many places among siblings, or steps from parent to child, a chain is a path.
const POSITIONS: usize = 2;
const CHILDREN: usize = 3;

fn is_generated(name: &str) -> bool {
    // A short number is likelier an item's own, and `h-12` or `p2` is a utility class.
    let is_code = |code: &String| {
        code.len() >= 5
            || code.contains([':', '«', '_'])
            || (code.len() == 4 && code.parse::<u32>().is_err())
    };
    // Most names are plain words, which are not worth taking apart at every step.
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-');
    (!is_plain && Identifier::parse(name).codes.iter().any(is_code))
        || [
            "ember",
            "mui-",
            "ext-gen",
            "jss",
            "mat-input-",
            "cdk-",
            "radix-",
            "headlessui-",
            "react-select-",
        ]
        .iter()
        .any(|start| {
            name.starts_with(start) && name.contains(|letter: char| letter.is_ascii_digit())
        })
}

/// In words for the user.
pub(crate) fn brittleness(selector: &Selector) -> Option<String> {
    let (mut positions, mut children) = (0, 0);
    let generated = |what: &str, name: &str| {
        is_generated(name).then(|| format!("the {what} {name:?} looks generated"))
    };
    for part in selector.parts() {
        let found = match &part.query {
            Query::Attribute(TEST_ID, id) => id.text().and_then(|id| generated("test id", id)),
            Query::Nth(1..) => {
                positions += 1;
                None
            }
            Query::Xpath(path) => {
                positions += path
                    .split('[')
                    .skip(1)
                    .filter(|rest| rest.starts_with(|it: char| it.is_ascii_digit()))
                    .count();
                children += path.replace("//", " ").matches('/').count();
                None
            }
            Query::Css(css) => css.alternatives.iter().take(1).flatten().find_map(|compound| {
                children += usize::from(compound.combinator == Combinator::Child);
                compound.simples.iter().find_map(|simple| match Clause::of(simple.source())? {
                    Clause::Position => {
                        positions += 1;
                        None
                    }
                    Clause::Attribute { name, value } if name == "id" || name == "class" => {
                        generated(&name, &value)
                    }
                    _ => None,
                })
            }),
            _ => None,
        };
        if found.is_some() {
            return found;
        }
    }
    (positions >= POSITIONS || children >= CHILDREN)
        .then(|| "it is a long chain of positions, which any change of layout breaks".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dom::Part;

    #[test]
    fn generated_names_and_long_paths_are_brittle() {
        let is_brittle = |css: &str| brittleness(&Part::locator(css).into()).is_some();
        for css in [
            "#input-3f9a2c1d",
            ".css-1x2y3z",
            r"#\:r1\:",
            "#mui-12",
            "div > ul > li > a",
            "tr:nth-child(2) td:nth-child(3)",
            "xpath=/html/body/div[2]/a",
        ] {
            assert!(is_brittle(css), "{css}");
        }
        for css in [
            "#login-btn",
            "#order-1042",
            ".col-12",
            "ul > li:first-child",
            "#address2",
            "[name=q]",
            "xpath=//a[@id='x']",
            "#oauth2",
        ] {
            assert!(!is_brittle(css), "{css}");
        }
    }
}
