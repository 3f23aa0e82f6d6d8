//! Judges how likely a locator is to break, although it still works. `cargo mendwright stats` and
//! the report show this as advice. `docs/healing.md` says how well the ranking foretells real
//! redesigns.

use super::text::identifier::Identifier;
use crate::dom::{Clause, Combinator, Fingerprint, Query, Selector, SelectorPart, TEST_ID};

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

/// What a locator depends on besides the roles, names and texts that a person sees.
#[derive(Debug, Default)]
pub struct MarkupUse {
    /// Each class as `.name`, and each id as `#name`.
    pub names: Vec<String>,
    positions: usize,
    child_steps: usize,
    /// Says which name looks generated, if one does.
    generated: Option<String>,
}

impl MarkupUse {
    /// Reads a selector, as it would be given to `locator`.
    #[cfg(any(test, feature = "benchmark-hooks"))]
    pub fn of_selector(selector: &str) -> Self {
        Self::of(&SelectorPart::locator(selector).into())
    }

    pub(crate) fn of(selector: &Selector) -> Self {
        let mut found = Self::default();
        selector.parts().iter().for_each(|part| found.add_part(&part.query));
        found
    }

    fn add_part(&mut self, query: &Query) {
        match query {
            Query::Attribute(TEST_ID, id) => {
                self.note_if_generated("test id", id.text().unwrap_or_default());
            }
            Query::Nth(1..) => self.positions += 1,
            Query::Xpath(path) => {
                let is_position = |rest: &&str| rest.starts_with(|it: char| it.is_ascii_digit());
                self.positions += path.split('[').skip(1).filter(is_position).count();
                self.child_steps += path.replace("//", " ").matches('/').count();
                for rest in path.split("@id=").skip(1) {
                    self.add_name("id", rest.split(['"', '\'']).nth(1).unwrap_or_default());
                }
            }
            Query::Css(css) => {
                for compound in css.alternatives.first().into_iter().flatten() {
                    self.child_steps += usize::from(compound.combinator == Combinator::Child);
                    for simple in &compound.simples {
                        match Clause::of(simple.source()) {
                            Some(Clause::Position) => self.positions += 1,
                            Some(Clause::Attribute { name, value }) => self.add_name(&name, &value),
                            _ => {}
                        }
                    }
                }
            }
            other => {
                let parts = other.inner().map(Selector::parts).unwrap_or_default();
                parts.iter().for_each(|part| self.add_part(&part.query));
            }
        }
    }

    fn add_name(&mut self, attribute: &str, value: &str) {
        let sign = match attribute {
            "id" => '#',
            "class" => '.',
            _ => return,
        };
        self.names.push(format!("{sign}{value}"));
        self.note_if_generated(attribute, value);
    }

    fn note_if_generated(&mut self, what: &str, name: &str) {
        if self.generated.is_none() && is_generated(name) {
            self.generated = Some(format!("the {what} {name:?} looks generated"));
        }
    }

    /// Returns why the locator is likely to break, in words for the user, or `None` if it looks
    /// stable.
    pub fn why_brittle(&self) -> Option<String> {
        let is_path =
            self.positions >= BRITTLE_POSITIONS || self.child_steps >= BRITTLE_CHILD_STEPS;
        let as_path =
            || "it is a long chain of positions, which any change of layout breaks".into();
        self.generated.clone().or_else(|| is_path.then(as_path))
    }

    /// Whether the locator has a class, an id, a position or a move from parent to child.
    pub fn depends_on_markup(&self) -> bool {
        self.names.len() + self.positions + self.child_steps > 0
    }
}

/// Whether a locator is just an id or a generated class, with or without a tag. Only then does an
/// assertion through it say no more than which element is meant: any other class or condition may
/// stand for a state, and a position or a container for where the element must be.
pub(crate) fn only_identifies(parts: &[SelectorPart]) -> bool {
    let [SelectorPart { query: Query::Css(css), .. }] = parts else { return false };
    let [alternative] = &css.alternatives[..] else { return false };
    let [compound] = &alternative[..] else { return false };
    let clauses = compound.simples.iter().map(|simple| Clause::of(simple.source()));
    let clauses = Vec::from_iter(clauses.filter(|it| !matches!(it, Some(Clause::Tag(_)))));
    matches!(&clauses[..], [Some(Clause::Attribute { name, value })]
        if name == "id" || (name == "class" && is_generated(value)))
}

/// Says how the markup of a locator's element differs from what it was in passing runs, or returns
/// `None` if it does not. The command's `figures.sql` knows such a reason by its first words.
pub(crate) fn markup_drift(old: &Fingerprint, new: &Fingerprint) -> Option<String> {
    let parts =
        [("tag", &old.tag, &new.tag), ("id", &old.id, &new.id), ("class", &old.class, &new.class)];
    let (what, was, is) = parts.into_iter().find(|(_, was, is)| was != is)?;
    Some(format!("its element has changed: its {what} was {was:?}, and is now {is:?}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_bare_id_or_generated_class_says_nothing_about_its_element() {
        let identifies = |css: &str| only_identifies(&[SelectorPart::locator(css)]);
        assert!(["#total", "p#total", ".css-1x2y3z"].into_iter().all(identifies));
        for css in [".done", "#a[data-state=ok]", "#a:checked", "#a p", "#a, #b", "#a >> text=Hi"] {
            assert!(!identifies(css), "{css}");
        }
    }

    #[test]
    fn generated_names_and_long_paths_are_brittle() {
        let is_brittle = |css: &str| MarkupUse::of_selector(css).why_brittle().is_some();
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
