//! Judges from a locator's text alone whether it is likely to break: it names a generated id or
//! class, or is a long path through the page. The test's report shows this as advice.

use super::text::identifier::Identifier;
use crate::dom::{Clause, Combinator, Query, Selector, TEST_ID};

/// A locator with at least this many positions, such as `:nth-child(2)` or `.nth(1)`, is brittle.
/// `.nth(0)` does not count.
const BRITTLE_POSITIONS: usize = 2;
/// A locator with at least this many moves from parent to child (`>` in CSS, `/` in XPath) is
/// brittle.
const BRITTLE_CHILD_STEPS: usize = 3;

/// How the ids and classes that UI frameworks generate begin.
const FRAMEWORK_PREFIXES: [&str; 9] = [
    "ember",
    "mui-",
    "ext-gen",
    "jss",
    "mat-input-",
    "cdk-",
    "radix-",
    "headlessui-",
    "react-select-",
];

/// Whether an id or class contains a hash, a long number or an id that React has generated, or is a
/// numbered name from a known UI framework.
fn is_generated(name: &str) -> bool {
    // The `codes` of a name are its numbers, hashes and React ids (such as `:r1:`). A code counts
    // as generated if it is a React id, has five or more characters, or has four that are not all
    // digits. Other codes do not count: the number in `order-1042` is more likely an item's own
    // number, and `h-12` or `p2` is a utility class.
    let is_code = |code: &String| {
        code.len() >= 5
            || code.contains([':', '«', '_'])
            || (code.len() == 4 && code.parse::<u32>().is_err())
    };
    // Every action and assertion has its locator judged. To save time, the many names that are
    // plain words are not parsed.
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-');
    let is_from_framework = |prefix: &&str| {
        name.starts_with(prefix) && name.contains(|letter: char| letter.is_ascii_digit())
    };
    (!is_plain && Identifier::parse(name).codes.iter().any(is_code))
        || FRAMEWORK_PREFIXES.iter().any(is_from_framework)
}

/// Returns why the locator is likely to break, in words for the user, or `None` if it looks stable.
pub(crate) fn why_brittle(selector: &Selector) -> Option<String> {
    let mut positions = 0;
    let mut children = 0;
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
                    .filter(|rest| rest.starts_with(|letter: char| letter.is_ascii_digit()))
                    .count();
                children += path.replace("//", " ").matches('/').count();
                None
            }
            Query::Css(css) => {
                let mut found = None;
                let first_alternative = css.alternatives.first().map_or(&[][..], Vec::as_slice);
                for compound in first_alternative {
                    children += usize::from(compound.combinator == Combinator::Child);
                    for simple in &compound.simples {
                        match Clause::of(simple.source()) {
                            Some(Clause::Position) => positions += 1,
                            Some(Clause::Attribute { name, value })
                                if name == "id" || name == "class" =>
                            {
                                found = found.or_else(|| generated(&name, &value));
                            }
                            _ => {}
                        }
                    }
                }
                found
            }
            _ => None,
        };
        if found.is_some() {
            return found;
        }
    }
    (positions >= BRITTLE_POSITIONS || children >= BRITTLE_CHILD_STEPS)
        .then(|| "it is a long chain of positions, which any change of layout breaks".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dom::SelectorPart;

    #[test]
    fn generated_names_and_long_paths_are_brittle() {
        let is_brittle = |css: &str| why_brittle(&SelectorPart::locator(css).into()).is_some();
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
