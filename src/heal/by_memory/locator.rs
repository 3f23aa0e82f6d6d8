//! What the locator itself still demands of an element that memory proposes.
//!
//! A locator can fail because the element's state changed: `.todo.done` matches nothing while the
//! app forgets to mark the to-do. Memory would find that very element, and must not heal to it.

use std::collections::HashSet;

use crate::dom::{
    Clause, Fingerprint, Matcher, NameSource, NodeId, Part, Query, Simple, TEST_ID, Tree,
};
use crate::heal::context::NAMING_ATTRIBUTES;
use crate::heal::identifier::Identifier;
use crate::heal::words::is_layout_word;
use crate::heal::{Purpose, Request};

pub(in crate::heal) struct Demands<'a> {
    pub tree: &'a Tree<'a>,
    is_read: bool,
    is_remembered: bool,
    /// Where the part of the chain that still matches leads, if any does.
    scope: Option<HashSet<NodeId>>,
    /// The rest of the chain, by link. The last link is about the element itself.
    pub(super) links: Vec<Vec<Demand<'a>>>,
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
fn sound_prefix(tree: &Tree<'_>, parts: &[Part]) -> usize {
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
            scope: prefix
                .checked_sub(1)
                .map(|last| tree.capture.matches[last].iter().copied().collect()),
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
                        is_control && !self.is_read && matches!(simple, Simple::Has { .. })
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
                let tests_state = path.split('@').skip(1).any(|test| {
                    let name = test.split(['=', ']', ' ', ',']).next().unwrap_or_default();
                    !is_identifying(name) && (self.is_read || name != "class")
                });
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
        self.scope
            .as_ref()
            .is_none_or(|scope| self.tree.ancestors(node).any(|above| scope.contains(&above)))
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
            || self.scope.as_ref().is_some_and(|scope| {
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
            Test::Identifier(wanted) if self.is_read && is_target => {
                let found = node.attribute(tree.capture.test_id_attribute());
                !wanted
                    .text()
                    .zip(found)
                    .is_some_and(|(wanted, found)| is_other_value(wanted, found))
            }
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
                let was_said = text.matches(&old.name)
                    || old.hints.iter().any(|hint| text.matches(hint))
                    || old.name_from != NameSource::Text;
                bearers().any(says) || (!self.is_read && is_target && was_said)
            }
            Test::Css(clause, selector) => {
                if bearers().any(|bearer| tree.matches(bearer, selector)) {
                    return true;
                }
                let bearers: Vec<NodeId> = bearers().collect();
                match clause {
                    Clause::Attribute { name, value } if name == "class" => {
                        let remembered = if is_target { &old.class } else { &old.ancestors };
                        self.is_class_renamed(link, value, remembered, &bearers)
                    }
                    Clause::Attribute { name, value }
                        if self.is_read && name == tree.capture.test_id_attribute() =>
                    {
                        let mut found =
                            bearers.iter().filter_map(|it| tree.node(*it).attribute(name));
                        !(is_target && found.any(|found| is_other_value(value, found)))
                    }
                    _ => self.is_attribute_renamed(demand.written, &bearers),
                }
            }
        }
    }

    /// Whether an attribute that no longer holds was a name for the element, and not its state.
    fn is_attribute_renamed(&self, written: &str, bearers: &[NodeId]) -> bool {
        let name =
            written.trim_start_matches('[').split(['=', '~', '|', '^', '$', '*', ']']).next();
        let name = if written.starts_with('#') { "id" } else { name.unwrap_or_default().trim() };
        let values = || bearers.iter().filter_map(|bearer| self.tree.node(*bearer).attribute(name));
        let is_index = |value: &str| value.parse::<u32>().is_ok();
        match name {
            _ if NAMING_ATTRIBUTES.contains(&name) => true,
            "href" | "src" | "for" | "action" | "value" if self.is_read => false,
            _ if self.is_read => is_identifying(name) && values().next().is_none(),
            _ if name.starts_with("data-") => values().all(is_index),
            _ => is_identifying(name) || name == "class",
        }
    }

    /// Whether a class that no longer holds was renamed. If it was just taken off, or the page
    /// still knows it, it is a state that the element should be in and is not.
    fn is_class_renamed(
        &self,
        link: &[Demand<'_>],
        class: &str,
        remembered: &str,
        bearers: &[NodeId],
    ) -> bool {
        let tree = self.tree;
        let classes = || bearers.iter().flat_map(|bearer| tree.node(*bearer).values_of("class"));
        let wanted = Identifier::parse(class);
        if classes().map(Identifier::parse).any(|found| found.stem() == wanted.stem()) {
            return true;
        }
        let newcomers: Vec<&str> =
            classes().filter(|class| !remembered.split(' ').any(|known| known == *class)).collect();
        let is_known_to_page = tree.capture.classes_in_code.iter().any(|known| known == class)
            || tree.ids().any(|other| tree.node(other).values_of("class").contains(&class));
        let still_holds = |demand: &Demand<'_>| match &demand.test {
            Test::Css(Clause::Attribute { name, .. }, selector)
                if name == "class" || name == "id" =>
            {
                bearers.iter().any(|bearer| tree.matches(*bearer, selector))
            }
            _ => false,
        };
        // As in `.row.selected`, where `.row` names the element and the other class narrows that.
        let only_narrows = link.iter().any(still_holds);
        if !self.is_read {
            let is_taken_off = only_narrows || newcomers.is_empty();
            let is_for_layout = wanted.words.last().is_some_and(|word| is_layout_word(word));
            return is_for_layout || !(is_taken_off && (is_known_to_page || !self.is_remembered));
        }
        // A class that matched one element alone has not been renamed to one that its siblings
        // have.
        let was_unique =
            self.scope.is_none() && !self.is_positional && self.links.len() == 1 && link.len() == 1;
        let is_of_sibling = |class: &&str| {
            let siblings = bearers
                .iter()
                .flat_map(|bearer| tree.siblings(*bearer))
                .filter(|it| !bearers.contains(it));
            was_unique
                && siblings.into_iter().any(|it| tree.node(*it).values_of("class").contains(class))
        };
        !is_known_to_page
            && !only_narrows
            && !newcomers.iter().all(is_of_sibling)
            && !newcomers.iter().any(|found| is_other_value(class, found))
    }
}

/// Whether two names are two values of one thing, as `status-paid` and `status-due` are.
fn is_other_value(wanted: &str, found: &str) -> bool {
    let [wanted, found] = [wanted, found].map(|name| Identifier::parse(name).words);
    found != wanted && found.len() > 1 && found.len() == wanted.len() && found[0] == wanted[0]
}

/// Whether an attribute says which element this is, rather than what state it is in.
fn is_identifying(attribute: &str) -> bool {
    const DESCRIBING: [&str; 12] = [
        "href",
        "src",
        "for",
        "type",
        "role",
        "action",
        "title",
        "alt",
        "placeholder",
        "aria-label",
        "aria-controls",
        "value",
    ];
    NAMING_ATTRIBUTES.contains(&attribute) || DESCRIBING.contains(&attribute)
}

fn css_demand(simple: &Simple) -> Option<Demand<'_>> {
    let written = simple.source();
    let test = match simple {
        Simple::Visible { .. } | Simple::Scope { .. } => Test::Free,
        Simple::HasText { matcher, .. } => Test::Holds(matcher),
        _ => Test::Css(Clause::of(written)?, scraper::Selector::parse(written).ok()?),
    };
    Some(Demand { written, test })
}
