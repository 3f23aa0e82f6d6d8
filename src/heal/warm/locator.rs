//! What the locator itself still demands of an element that memory proposes.
//!
//! A locator can fail because the element's state changed: `.todo.done` matches nothing while the
//! app forgets to mark the to-do. Memory would find that very element, and must not heal to it.

use crate::dom::{Clause, Fingerprint, Matcher, NodeId, Part, Query, Simple, TEST_ID, Tree};
use crate::heal::context::NAMING_ATTRIBUTES;
use crate::heal::identifier::Identifier;
use crate::heal::words::{is_state_word, words};
use crate::heal::{Purpose, Request};

pub(super) struct Demands<'a> {
    pub tree: &'a Tree<'a>,
    is_read: bool,
    is_remembered: bool,
    /// Where the part of the chain that still matches leads, if any does.
    scope: Option<&'a [NodeId]>,
    /// The rest of the chain, by link. The last link is about the element itself.
    pub links: Vec<Vec<Demand<'a>>>,
    pub is_positional: bool,
    /// The last part that is CSS, if the last link is in it.
    pub last_css: Option<&'a str>,
}

pub(super) struct Demand<'a> {
    pub written: &'a str,
    pub test: Test<'a>,
}

pub(super) enum Test<'a> {
    Css(Clause, scraper::Selector),
    /// A test id.
    Identifier(&'a Matcher),
    Role(&'a str),
    /// Text that names the element.
    Named(&'a Matcher),
    /// Text that says which one is meant.
    Holds(&'a Matcher),
    /// An XPath or plain words, which only the page can test.
    Opaque,
    Free,
}

/// How many parts at the start of the locator still match, up to one that starts a new link.
pub(in crate::heal) fn sound_prefix(tree: &Tree<'_>, parts: &[Part]) -> usize {
    let has_matches = |length: &usize| {
        tree.capture.matches.get(length - 1).is_some_and(|found| !found.is_empty())
    };
    (1..parts.len())
        .rev()
        .filter(|length| parts[*length].query.starts_link())
        .find(has_matches)
        .unwrap_or(0)
}

impl<'a> Demands<'a> {
    pub fn read(tree: &'a Tree<'a>, request: &Request<'a>) -> Result<Self, String> {
        let prefix = sound_prefix(tree, request.parts);
        let mut demands = Self {
            tree,
            is_read: matches!(request.purpose, Purpose::Read(_)),
            is_remembered: request.memory.is_some(),
            scope: prefix.checked_sub(1).map(|last| tree.capture.matches[last].as_slice()),
            links: Vec::new(),
            is_positional: false,
            last_css: None,
        };
        for part in &request.parts[prefix..] {
            let unsure = || {
                format!(
                    "{} may be there to check a state, which memory cannot vouch for",
                    part.written
                )
            };
            demands.add(part).ok_or_else(unsure)?;
        }
        Ok(demands)
    }

    fn add(&mut self, Part { written, query, .. }: &'a Part) -> Option<()> {
        if query.starts_link() {
            self.last_css = matches!(query, Query::Css(_)).then_some(written);
        }
        let test = match query {
            Query::Css(css) => {
                // Of a list, nothing says which alternative matched; so all must be mere names.
                for compound in css.alternatives.iter().flatten() {
                    // `button:has(.icon-save)` names a control by what it shows.
                    let is_control = compound
                        .simples
                        .iter()
                        .any(|simple| ["a", "button"].contains(&simple.source()));
                    let is_look = |simple: &&Simple| {
                        let is_stateless =
                            |inner| !words(inner).iter().any(|word| is_state_word(word));
                        is_control
                            && !self.is_read
                            && simple.source().strip_prefix(":has(").is_some_and(is_stateless)
                    };
                    let demands = compound.simples.iter().filter(|simple| !is_look(simple));
                    let link = demands.map(css_demand).collect::<Option<Vec<_>>>()?;
                    self.links.push(link);
                }
                return (css.alternatives.len() == 1 || !self.is_read).then_some(());
            }
            Query::Xpath(path) => {
                let tests_content = ["text()", "contains(", ".=", "normalize-space", "not("]
                    .iter()
                    .any(|sign| path.contains(sign));
                let tests_state = words(path).iter().any(|word| is_state_word(word))
                    || (self.is_read && path.contains("@class"));
                (!tests_content && !tests_state).then_some(Test::Opaque)?
            }
            Query::Role(role) => Test::Role(role),
            // Words that memory has seen name an element's text assert that text.
            Query::Described(_) if !(self.is_read && self.is_remembered) => Test::Opaque,
            Query::Attribute(TEST_ID, id) => Test::Identifier(id),
            Query::Text(text)
            | Query::Label(text)
            | Query::Attribute(_, text)
            | Query::Name(text) => Test::Named(text),
            Query::HasText(text) => Test::Holds(text),
            Query::Nth(_) | Query::Last => {
                self.is_positional = true;
                Test::Free
            }
            Query::Visible(true) => Test::Free,
            _ => return None,
        };
        if query.starts_link() {
            self.links.push(Vec::new());
        }
        self.links.last_mut()?.push(Demand { written, test });
        Some(())
    }

    pub fn is_in_scope(&self, node: NodeId) -> bool {
        self.scope.is_none_or(|scope| {
            self.tree.ancestors(node).any(|above| scope.binary_search(&above).is_ok())
        })
    }

    /// Whether all that the locator says of the element's containers still holds.
    pub fn is_within_containers(&self, node: NodeId) -> bool {
        let above = || self.tree.ancestors(node);
        self.links.iter().rev().skip(1).all(|link| {
            link.iter().all(|demand| match &demand.test {
                Test::Css(_, selector) => above().any(|above| self.tree.matches(above, selector)),
                Test::Role(role) => above().any(|above| self.tree.node(above).role == *role),
                Test::Named(_) | Test::Holds(_) => {
                    self.allows(link, demand, false, &Fingerprint::default(), node)
                }
                Test::Identifier(_) | Test::Opaque => false,
                Test::Free => true,
            })
        })
    }

    /// Whether the locator, as far as it still holds, leads into this row and no other.
    pub fn singles_out(&self, row: NodeId) -> bool {
        let names_text = self
            .links
            .iter()
            .rev()
            .skip(1)
            .flatten()
            .any(|demand| matches!(demand.test, Test::Holds(_) | Test::Named(_)));
        names_text
            || self.scope.is_some_and(|scope| {
                scope.iter().all(|outer| self.tree.within(row).contains(outer))
            })
    }

    /// Why the locator rules the element out, if it does.
    pub fn unmet(&self, old: &Fingerprint, node: NodeId, new: &Fingerprint) -> Option<String> {
        let has_position = self
            .links
            .iter()
            .flatten()
            .any(|demand| matches!(demand.test, Test::Css(Clause::Position, _)));
        let is_in_table =
            self.tree.ancestors(node).any(|above| self.tree.node(above).role == "row");
        if (self.is_positional || (has_position && is_in_table))
            && old.row_number != new.row_number
            && !old.row.is_empty()
        {
            return Some(
                "the locator goes by position, and its row is in another place".to_owned(),
            );
        }
        let last = self.links.len().saturating_sub(1);
        let mut demands = self
            .links
            .iter()
            .enumerate()
            .flat_map(|(at, link)| link.iter().map(move |demand| (at, link, demand)));
        let (.., broken) = demands
            .find(|(at, link, demand)| !self.allows(link, demand, *at == last, old, node))?;
        Some(format!(
            "it does not meet {}, which may be what the test is there to check",
            broken.written
        ))
    }

    fn allows(
        &self,
        link: &[Demand<'_>],
        demand: &Demand<'_>,
        is_target: bool,
        old: &Fingerprint,
        id: NodeId,
    ) -> bool {
        let tree = self.tree;
        let node = tree.node(id);
        let line = || std::iter::once(id).chain(tree.ancestors(id));
        let bearers = || line().take(if is_target { 1 } else { usize::MAX });
        match &demand.test {
            Test::Free
            | Test::Opaque
            | Test::Identifier(_)
            | Test::Css(Clause::Tag(_) | Clause::Position, _) => true,
            Test::Role(role) => !(self.is_read && is_target) || node.role == *role,
            Test::Holds(text) => {
                let near =
                    line().take_while(|above| *above == id || tree.within(*above).count() < 80);
                // The nearest that holds it must not also hold the element's fellows.
                let mut holders = near.filter(|above| text.matches(&tree.node(*above).text));
                let is_fellow = |other: NodeId| {
                    other != id
                        && tree.node(other).tag == node.tag
                        && tree.node(other).text == node.text
                };
                holders.next().is_some_and(|holder| !tree.within(holder).any(is_fellow))
            }
            Test::Named(text) => {
                let says = |id: NodeId| {
                    let node = tree.node(id);
                    let hints = ["placeholder", "title", "alt"]
                        .into_iter()
                        .filter_map(|name| node.attribute(name));
                    [&node.name, &node.text]
                        .into_iter()
                        .chain(&node.labels)
                        .map(String::as_str)
                        .chain(hints)
                        .any(|said| text.matches(said))
                };
                // The memory may be of the element that another run's text named.
                let was_said =
                    text.matches(&old.name) || text.matches(&old.hint) || !old.name_is_text;
                bearers().any(says) || (!self.is_read && is_target && was_said)
            }
            Test::Css(clause, selector) => {
                if bearers().any(|bearer| tree.matches(bearer, selector)) {
                    return true;
                }
                let (name, value) = match clause {
                    Clause::Attribute { name, value } => (name.as_str(), value.as_str()),
                    _ => ("", demand.written),
                };
                if NAMING_ATTRIBUTES.contains(&name) {
                    return true;
                }
                let is_state_attribute = ["aria-", "data-state", "data-status"]
                    .iter()
                    .any(|start| name.starts_with(start))
                    && name != "aria-label";
                let states: Vec<String> = words(value)
                    .into_iter()
                    .filter(|word| is_state_word(word) && !is_place_word(word))
                    .collect();
                if is_state_attribute || demand.written.starts_with(":not") {
                    return false;
                }
                if name == "class" || name.is_empty() {
                    let classes = || {
                        line()
                            .take(if is_target { 3 } else { usize::MAX })
                            .flat_map(|above| tree.node(above).values_of("class"))
                    };
                    let is_shown =
                        |state: &String| classes().any(|class| words(class).contains(state));
                    if !states.iter().all(is_shown) {
                        return false;
                    }
                }
                !self.is_read || self.is_renamed(link, name, value, is_target, old, id)
            }
        }
    }

    /// For a read: whether a class or an attribute that no longer holds was renamed, and has not
    /// just been taken off or given another value.
    fn is_renamed(
        &self,
        link: &[Demand<'_>],
        name: &str,
        value: &str,
        is_target: bool,
        old: &Fingerprint,
        id: NodeId,
    ) -> bool {
        let tree = self.tree;
        let bearers = || {
            std::iter::once(id).chain(tree.ancestors(id)).take(if is_target {
                1
            } else {
                usize::MAX
            })
        };
        let values = || bearers().flat_map(|bearer| tree.node(bearer).values_of(name));
        let wanted = Identifier::parse(value);
        if name == "class"
            && values().map(Identifier::parse).any(|found| found.stem() == wanted.stem())
        {
            return true;
        }
        if name != "class" {
            return !name.is_empty() && values().next().is_none() && !name.starts_with("data-");
        }
        let is_in_use =
            tree.ids().any(|other| tree.node(other).values_of("class").contains(&value));
        let still_holds = |demand: &Demand<'_>| match &demand.test {
            Test::Css(Clause::Attribute { .. }, selector) => {
                bearers().any(|bearer| tree.matches(bearer, selector))
            }
            _ => false,
        };
        // `status-paid` and `status-due` are two values of one thing.
        let is_sister = |found: &str| {
            let found = Identifier::parse(found).words;
            found.len() > 1 && found.len() == wanted.words.len() && found[0] == wanted.words[0]
        };
        let remembered = if is_target { &old.class } else { &old.ancestors };
        let newcomers: Vec<&str> =
            values().filter(|class| !remembered.split(' ').any(|known| known == *class)).collect();
        !is_in_use
            && !link.iter().any(still_holds)
            && !newcomers.is_empty()
            && !newcomers.into_iter().any(is_sister)
    }
}

/// Words for a part of a page that comes and goes, which say nothing of an element's own state.
fn is_place_word(word: &str) -> bool {
    [
        "menu", "dropdown", "has", "is", "on", "alert", "dialog", "drawer", "modal", "overlay",
        "popover", "popup", "toast", "confirm",
    ]
    .contains(&word)
}

fn css_demand(simple: &Simple) -> Option<Demand<'_>> {
    let written = simple.source();
    let test = match simple {
        Simple::Visible { .. } | Simple::Scope { .. } => Test::Free,
        Simple::HasText { matcher, .. } => Test::Holds(matcher),
        Simple::Has { .. } => return None,
        _ => Test::Css(Clause::of(written)?, scraper::Selector::parse(written).ok()?),
    };
    Some(Demand { written, test })
}
