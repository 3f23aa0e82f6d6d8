//! Checks an element against what a broken locator still requires, before a heal. To *heal* is to
//! let the test's action or assertion (the *step*) go on with an element that its locator does not
//! match. The element was usually found by *memory*, which is the description of it that a passing
//! run of the test stored.
//!
//! A locator can fail because the element's state is wrong: `.todo.done` matches nothing if the app
//! forgets to mark the to-do as done. Memory would find that very element, and healing to it would
//! hide the bug. So a class or an attribute that no longer matches must look like a renamed
//! identifier, and not like a state.
//!
//! A *part* is one call in a locator, such as `get_by_label(…)` or `first()`. A *link* is all that
//! a locator says about one element: `ul.todos > li` has two links, one for the list and one for
//! the item.

use std::collections::HashSet;

use crate::dom::{
    CaptureTree, Clause, CompoundSelector, Fingerprint, Matcher, NameSource, NodeId, Query,
    SelectorPart, SimpleSelector, TEST_ID,
};
use crate::heal::heal_request::{HealRequest, Purpose};
use crate::heal::text::identifier::{IDENTIFIER_ATTRIBUTES, Identifier};
use crate::heal::text::words::is_layout_word;

/// What a broken locator still requires of the element that it is healed to.
pub(in crate::heal) struct LocatorConstraints<'a> {
    pub tree: &'a CaptureTree<'a>,
    /// Whether the step reads or asserts something. The rules are stricter then than for an action.
    is_read: bool,
    /// Whether a passing run has stored a description of the element. False when an AI model has
    /// chosen an element for a locator that has no such description.
    is_remembered: bool,
    /// The elements matched by the leading parts of the locator that still work, if any do. The
    /// healed element must be inside one of them.
    scope: Option<HashSet<NodeId>>,
    /// The constraints of each link after those leading parts. The last link is about the element
    /// itself, and the others are about its ancestors.
    pub(super) links: Vec<Vec<Constraint<'a>>>,
    /// Whether the locator picks a match by its index, with `nth()`, `first()` or `last()`.
    pub is_positional: bool,
    /// The part that the last link comes from, as the test wrote it. `None` if that part is not a
    /// CSS selector.
    pub last_css: Option<&'a str>,
}

/// One condition of a locator, such as a class, a role or a text filter.
pub(super) struct Constraint<'a> {
    /// The condition as the test wrote it.
    pub written: &'a str,
    pub kind: ConstraintKind<'a>,
}

/// What a constraint asks of an element.
pub(super) enum ConstraintKind<'a> {
    /// A simple CSS selector, such as `.done`. The `Clause` says whether it tests a tag, an
    /// attribute or a position, and the parsed selector tests elements against it.
    Css(Clause, scraper::Selector),
    /// A test id.
    TestId(&'a Matcher),
    Role(&'a str),
    /// A text that names the element: its content, label, accessible name or the like.
    NamingText(&'a Matcher),
    /// A text that the element must contain, as with `has_text`, to say which of several is meant.
    ContainsText(&'a Matcher),
    /// An XPath or a description in plain words, which cannot be tested without a browser.
    Untestable,
    /// A part that asks nothing of the element's identity, such as `first()` or `:visible`.
    Unrestricted,
}

/// Returns how many parts at the start of the locator still match something. A search is a part
/// that looks for new elements, such as `get_by_role(…)`, as opposed to a filter such as `first()`.
/// The count ends just before a search, so a search is never separated from its filters. The last
/// search is never counted.
fn matching_prefix_length(tree: &CaptureTree<'_>, parts: &[SelectorPart]) -> usize {
    let has_matches = |length: &usize| {
        tree.capture.matches.get(length - 1).is_some_and(|found| !found.is_empty())
    };
    (1..parts.len())
        .rev()
        .filter(|length| parts[*length].query.starts_search())
        .find(has_matches)
        .unwrap_or(0)
}

impl<'a> LocatorConstraints<'a> {
    /// Collects the constraints of the request's locator. Returns an error with a reason for the
    /// user if a part may be checking a state, in which case the locator must not be healed.
    pub fn read(tree: &'a CaptureTree<'a>, request: &HealRequest<'a>) -> Result<Self, String> {
        let prefix = matching_prefix_length(tree, request.parts);
        let mut constraints = Self {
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
            let refusal = || {
                format!(
                    "{} may be there to check a state, which memory cannot confirm",
                    part.written
                )
            };
            constraints.add(part).ok_or_else(refusal)?;
        }
        Ok(constraints)
    }

    /// Adds the constraints of one part of the locator. Returns `None` if the part may be checking
    /// a state.
    fn add(&mut self, SelectorPart { written, query, .. }: &'a SelectorPart) -> Option<()> {
        if query.starts_search() {
            self.last_css = matches!(query, Query::Css(_)).then_some(written);
        }
        let kind = match query {
            Query::Css(css) => {
                // In a selector list such as `.a, .b`, it is unknown which alternative used to
                // match. So for an action, the links of all of them are joined as if the selector
                // were `.a .b`, and only the last counts as the element itself. A read or an
                // assertion with such a list is refused below.
                for alternative in &css.alternatives {
                    for compound in alternative {
                        self.add_compound(compound)?;
                    }
                }
                return (css.alternatives.len() == 1 || !self.is_read).then_some(());
            }
            Query::Xpath(path) => {
                let tests_content = ["text()", "contains(", ".=", "normalize-space", "not("]
                    .iter()
                    .any(|sign| path.contains(sign));
                let tests_state = path.split('@').skip(1).any(|after_at| {
                    let name = after_at.split(['=', ']', ' ', ',']).next().unwrap_or_default();
                    !is_identifying(name) && (self.is_read || name != "class")
                });
                (!tests_content && !tests_state).then_some(ConstraintKind::Untestable)?
            }
            Query::Role(role) => ConstraintKind::Role(role),
            // In a read or an assertion of a remembered element, the words of a `page.find("…")`
            // may be there to check the element's text. That case goes to the last arm, which
            // returns `None`.
            Query::Described(_) if !(self.is_read && self.is_remembered) => {
                ConstraintKind::Untestable
            }
            Query::Attribute(TEST_ID, id) => ConstraintKind::TestId(id),
            Query::Text(text)
            | Query::Label(text)
            | Query::Attribute(_, text)
            | Query::Name(text) => ConstraintKind::NamingText(text),
            Query::HasText(text) => ConstraintKind::ContainsText(text),
            Query::Nth(_) | Query::NthFromEnd(_) => {
                self.is_positional = true;
                ConstraintKind::Unrestricted
            }
            Query::Visible(true) => ConstraintKind::Unrestricted,
            _ => return None,
        };
        if query.starts_search() {
            self.links.push(Vec::new());
        }
        self.links.last_mut()?.push(Constraint { written, kind });
        Some(())
    }

    /// Adds a link with the constraints of one compound CSS selector, such as `a.next`. Returns
    /// `None` if one of its simple selectors cannot be turned into a constraint.
    fn add_compound(&mut self, compound: &'a CompoundSelector) -> Option<()> {
        // In an action, a `:has()` on an `a` or a `button` is not a constraint. It is taken to
        // describe only how the control looks, as in `button:has(.icon-save)`.
        let is_control =
            compound.simples.iter().any(|simple| ["a", "button"].contains(&simple.source()));
        let mut link = Vec::new();
        for simple in &compound.simples {
            let describes_appearance =
                is_control && !self.is_read && matches!(simple, SimpleSelector::Has { .. });
            if !describes_appearance {
                link.push(css_constraint(simple)?);
            }
        }
        self.links.push(link);
        Some(())
    }

    /// Whether the element is inside a match of the leading parts of the locator that still work.
    /// Returns true if no leading part works.
    pub fn is_in_scope(&self, node: NodeId) -> bool {
        self.scope
            .as_ref()
            .is_none_or(|scope| self.tree.ancestors(node).any(|above| scope.contains(&above)))
    }

    /// Whether each condition that the locator puts on the element's containers is met by some
    /// ancestor, with no allowance for renaming. The classes and attributes of one link must be on
    /// the same ancestor. A text may also be met by the element itself. Returns false if the
    /// locator names an ancestor by a `TestId` or an `Untestable` constraint, which this function
    /// does not test.
    pub fn is_within_containers(&self, node: NodeId) -> bool {
        let above = || self.tree.ancestors(node);
        self.links.iter().rev().skip(1).all(|link| {
            self.met_only_by_another_ancestor(link, node).is_none()
                && link.iter().all(|constraint| match &constraint.kind {
                    ConstraintKind::Css(_, selector) => {
                        above().any(|above| self.tree.matches(above, selector))
                    }
                    ConstraintKind::Role(role) => {
                        above().any(|above| self.tree.node(above).role == *role)
                    }
                    ConstraintKind::NamingText(_) | ConstraintKind::ContainsText(_) => {
                        self.allows(link, constraint, false, &Fingerprint::default(), node)
                    }
                    ConstraintKind::TestId(_) | ConstraintKind::Untestable => false,
                    ConstraintKind::Unrestricted => true,
                })
        })
    }

    /// Whether the locator says which row of a list or a table it means: it names a text in one of
    /// the element's containers, or its leading parts that still work match only `row` or elements
    /// inside `row`.
    pub fn singles_out(&self, row: NodeId) -> bool {
        let is_text = |constraint: &Constraint<'_>| {
            matches!(
                constraint.kind,
                ConstraintKind::ContainsText(_) | ConstraintKind::NamingText(_)
            )
        };
        let outer_links = &self.links[..self.links.len().saturating_sub(1)];
        let names_text = outer_links.iter().any(|link| link.iter().any(is_text));
        names_text
            || self.scope.as_ref().is_some_and(|scope| {
                scope.iter().all(|outer| self.tree.subtree(row).contains(outer))
            })
    }

    /// Returns why the locator rules out the element `node`, or `None` if it allows it. `old` is
    /// the fingerprint (the stored description) of the remembered element, and `new` is that of
    /// `node`.
    pub fn unmet_constraint(
        &self,
        old: &Fingerprint,
        node: NodeId,
        new: &Fingerprint,
    ) -> Option<String> {
        let is_position = |constraint: &Constraint<'_>| {
            matches!(constraint.kind, ConstraintKind::Css(Clause::Position, _))
        };
        let has_position = self.links.iter().any(|link| link.iter().any(is_position));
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
        for (at, link) in self.links.iter().enumerate() {
            let is_target = at == last;
            let mut unmet =
                link.iter().find(|constraint| !self.allows(link, constraint, is_target, old, node));
            if unmet.is_none() && !is_target {
                unmet = self.met_only_by_another_ancestor(link, node);
            }
            if let Some(Constraint { written, .. }) = unmet {
                return Some(format!(
                    "it does not meet {written}, which may be what the test is there to check"
                ));
            }
        }
        None
    }

    /// Returns a class or an attribute in `link` that some ancestor of `node` has, though no
    /// ancestor has it together with the classes and attributes before it in `link`. Those that no
    /// ancestor has at all are ignored. In `.item.active .title`, an outer `.tab.active` must not
    /// make up for an item that is not active.
    fn met_only_by_another_ancestor<'link>(
        &self,
        link: &'link [Constraint<'link>],
        node: NodeId,
    ) -> Option<&'link Constraint<'link>> {
        let mut candidates: Vec<NodeId> = self.tree.ancestors(node).collect();
        for constraint in link {
            let ConstraintKind::Css(clause, selector) = &constraint.kind else { continue };
            let is_met = |above: NodeId| self.tree.matches(above, selector);
            if matches!(clause, Clause::Tag(_) | Clause::Position)
                || !self.tree.ancestors(node).any(is_met)
            {
                continue;
            }
            candidates.retain(|above| is_met(*above));
            if candidates.is_empty() {
                return Some(constraint);
            }
        }
        None
    }

    /// Whether one constraint of `link` allows a heal to the element `id`, because it is still met
    /// or because it failed only through a harmless renaming. A tag, a position and an
    /// `Unrestricted` or `Untestable` constraint always allow the heal. So do a role and a
    /// `TestId`, unless the step reads or asserts and `is_target` is true. `is_target` says whether
    /// the constraint is about the element itself; otherwise the element or any of its ancestors
    /// may meet it.
    fn allows(
        &self,
        link: &[Constraint<'_>],
        constraint: &Constraint<'_>,
        is_target: bool,
        old: &Fingerprint,
        id: NodeId,
    ) -> bool {
        let tree = self.tree;
        let node = tree.node(id);
        let elements = || tree.self_and_ancestors(id).take(if is_target { 1 } else { usize::MAX });
        match &constraint.kind {
            ConstraintKind::TestId(wanted) if self.is_read && is_target => {
                let found = tree.capture.test_id_of(node).map(|(_, id)| id);
                !wanted
                    .text()
                    .zip(found)
                    .is_some_and(|(wanted, found)| is_other_value(wanted, found))
            }
            ConstraintKind::Unrestricted
            | ConstraintKind::Untestable
            | ConstraintKind::TestId(_)
            | ConstraintKind::Css(Clause::Tag(_) | Clause::Position, _) => true,
            ConstraintKind::Role(role) => !(self.is_read && is_target) || node.role == *role,
            ConstraintKind::ContainsText(text) => {
                let near = tree
                    .self_and_ancestors(id)
                    .take_while(|above| *above == id || tree.subtree(*above).count() < 80);
                // The nearest container with the text must not also contain a duplicate of the
                // element, or the text would not say which of them is meant.
                let mut containers = near.filter(|above| text.matches(&tree.node(*above).text));
                let is_duplicate = |other: NodeId| {
                    other != id
                        && tree.node(other).tag == node.tag
                        && tree.node(other).text == node.text
                };
                containers
                    .next()
                    .is_some_and(|container| !tree.subtree(container).any(is_duplicate))
            }
            ConstraintKind::NamingText(text) => {
                let has_text = |id: NodeId| {
                    let node = tree.node(id);
                    let has_hint =
                        |name: &&str| node.attribute(name).is_some_and(|hint| text.matches(hint));
                    text.matches(&node.name)
                        || text.matches(&node.text)
                        || node.labels.iter().any(|label| text.matches(label))
                        || ["placeholder", "title", "alt"].iter().any(has_hint)
                };
                // An action may heal to an element without the text only if the text was the name
                // or a hint (such as the title) of the remembered element, or if that element's
                // name did not come from its own text. If the remembered element showed a text that
                // the locator does not match, the test probably builds the locator's text as it
                // runs, as in `get_by_text(order_id)`. Memory may then describe another run's
                // element.
                let named_remembered = text.matches(&old.name)
                    || old.hints.iter().any(|hint| text.matches(hint))
                    || old.name_from != NameSource::Text;
                elements().any(has_text) || (!self.is_read && is_target && named_remembered)
            }
            ConstraintKind::Css(clause, selector) => {
                if elements().any(|element| tree.matches(element, selector)) {
                    return true;
                }
                let elements: Vec<NodeId> = elements().collect();
                match clause {
                    Clause::Attribute { name, value } if name == "class" => {
                        let remembered = if is_target { &old.class } else { &old.ancestors };
                        self.is_class_renamed(link, value, remembered, &elements)
                    }
                    Clause::Attribute { name, value }
                        if self.is_read && tree.capture.is_test_id_attribute(name) =>
                    {
                        let mut found = elements
                            .iter()
                            .filter_map(|element| tree.node(*element).attribute(name));
                        !(is_target && found.any(|found| is_other_value(value, found)))
                    }
                    _ => self.is_attribute_renamed(constraint.written, &elements),
                }
            }
        }
    }

    /// Whether an attribute selector that fails on `elements` was only identifying the element, as
    /// opposed to checking its state.
    fn is_attribute_renamed(&self, written: &str, elements: &[NodeId]) -> bool {
        let name =
            written.trim_start_matches('[').split(['=', '~', '|', '^', '$', '*', ']']).next();
        let name = if written.starts_with('#') { "id" } else { name.unwrap_or_default().trim() };
        let values =
            || elements.iter().filter_map(|element| self.tree.node(*element).attribute(name));
        let is_index = |value: &str| value.parse::<u32>().is_ok();
        match name {
            _ if IDENTIFIER_ATTRIBUTES.contains(&name) => true,
            "href" | "src" | "for" | "action" | "value" if self.is_read => false,
            _ if self.is_read => is_identifying(name) && values().next().is_none(),
            _ if name.starts_with("data-") => values().all(is_index),
            _ => is_identifying(name) || name == "class",
        }
    }

    /// Whether a class that `elements` lack counts as renamed, and not as a state that the element
    /// should be in and is not. `remembered` lists the classes that passing runs saw.
    ///
    /// Another spelling of the class, such as `log-in` for `login`, always counts as a renaming.
    /// Otherwise a read or an assertion needs a new class in its place that is not just another
    /// value (`status-due` for `status-paid`). The page must also no longer use the old class, and
    /// no other class or id in `link` may still match. For an action, the class looks removed if
    /// there is no new class, or another class or id in `link` still matches. The action takes the
    /// class for a state only if it looks removed, and either the page still uses it or no element
    /// is remembered. Even then, an action accepts the loss of a layout class such as
    /// `cart-wrapper`.
    fn is_class_renamed(
        &self,
        link: &[Constraint<'_>],
        class: &str,
        remembered: &str,
        elements: &[NodeId],
    ) -> bool {
        let tree = self.tree;
        let wanted = Identifier::parse(class);
        let mut new_classes: Vec<&str> = Vec::new();
        for element in elements {
            for found in tree.node(*element).values_of("class") {
                if Identifier::parse(found).stem() == wanted.stem() {
                    return true;
                }
                if !remembered.split(' ').any(|known| known == found) {
                    new_classes.push(found);
                }
            }
        }
        let is_used_by_page = tree.capture.classes_in_code.iter().any(|known| known == class)
            || tree.ids().any(|other| tree.node(other).values_of("class").contains(&class));
        let still_holds = |constraint: &Constraint<'_>| match &constraint.kind {
            ConstraintKind::Css(Clause::Attribute { name, .. }, selector)
                if name == "class" || name == "id" =>
            {
                elements.iter().any(|element| tree.matches(*element, selector))
            }
            _ => false,
        };
        // In `.row.selected`, if `.row` still matches, the missing class only narrowed the match
        // and is probably a state.
        let only_narrows = link.iter().any(still_holds);
        if !self.is_read {
            let is_removed = only_narrows || new_classes.is_empty();
            let is_for_layout = wanted.words.last().is_some_and(|word| is_layout_word(word));
            return is_for_layout || !(is_removed && (is_used_by_page || !self.is_remembered));
        }
        // If the class is the whole locator, it used to match a single element. So a new class that
        // the element's siblings have too cannot be its new name.
        let was_unique =
            self.scope.is_none() && !self.is_positional && self.links.len() == 1 && link.len() == 1;
        let is_of_sibling = |class: &&str| {
            let has_class = |sibling: &NodeId| {
                !elements.contains(sibling)
                    && tree.node(*sibling).values_of("class").contains(class)
            };
            was_unique
                && elements.iter().any(|element| tree.siblings(*element).iter().any(has_class))
        };
        !is_used_by_page
            && !only_narrows
            && !new_classes.iter().all(is_of_sibling)
            && !new_classes.iter().any(|found| is_other_value(class, found))
    }
}

/// Whether two identifiers look like two values of one property, as `status-paid` and `status-due`
/// do.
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
    IDENTIFIER_ATTRIBUTES.contains(&attribute) || DESCRIBING.contains(&attribute)
}

/// Returns the constraint for one simple CSS selector, or `None` for one that only a browser can
/// test, such as `:checked`. `:visible` and `:scope` are exceptions, and give `Unrestricted`.
fn css_constraint(simple: &SimpleSelector) -> Option<Constraint<'_>> {
    let written = simple.source();
    let kind = match simple {
        SimpleSelector::Visible { .. } | SimpleSelector::Scope { .. } => {
            ConstraintKind::Unrestricted
        }
        SimpleSelector::HasText { matcher, .. } => ConstraintKind::ContainsText(matcher),
        _ => ConstraintKind::Css(Clause::of(written)?, scraper::Selector::parse(written).ok()?),
    };
    Some(Constraint { written, kind })
}
