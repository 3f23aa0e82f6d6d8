//! Works out what each broken clause of a locator, such as `.old-class`, corresponds to on the
//! current page. The results are called *repairs*. They are made after a *heal*, in which an action
//! or an assertion went on with the element that its broken locator meant (the healed element).
//!
//! When the test later counts elements with the same clause, or asserts that they are absent, the
//! repair is used, so that a renamed element is not mistaken for one that has gone. The healed
//! element alone is not always the answer: a clause such as `.row` names many elements.

use super::locator_constraints::{Constraint, ConstraintKind, LocatorConstraints};
use crate::dom::{
    CaptureTree, Clause, Fingerprint, Matcher, NodeId, Selector, SelectorPart, attribute_css,
    identifier_css,
};
use crate::heal::outcome::{ClauseMeaning, ClauseRepair};

impl LocatorConstraints<'_> {
    /// Returns the repairs for the locator's broken clauses. A clause about the element itself is
    /// broken if it fails on `node`, the healed element. A clause about a container is broken if it
    /// fails on all ancestors of `node`. `old` describes the element as passing runs saw it, and
    /// `has_twins` says whether it was one of several alike.
    pub fn repairs(&self, old: &Fingerprint, node: NodeId, has_twins: bool) -> Vec<ClauseRepair> {
        let tree = self.tree;
        let last = self.links.len().saturating_sub(1);
        let is_one_of_many = has_twins || self.is_positional;
        let mut repairs = Vec::new();
        for (at, link) in self.links.iter().enumerate() {
            let is_on_target = at == last;
            let elements: Vec<NodeId> =
                if is_on_target { vec![node] } else { tree.ancestors(node).collect() };
            for constraint in link.iter().filter(|constraint| {
                !elements.iter().any(|element| is_met(tree, constraint, *element))
            }) {
                let known = if is_on_target {
                    format!("{} {}", old.class, old.id)
                } else {
                    old.ancestors.clone()
                };
                let mut successors = elements.iter().filter_map(|element| {
                    successor_of(tree, constraint, *element, &known, is_on_target)
                });
                let is_id = match &constraint.kind {
                    ConstraintKind::Css(Clause::Attribute { name, .. }, _) => name == "id",
                    _ => false,
                };
                let meaning = match (successors.next(), successors.next()) {
                    _ if is_on_target && is_id => ClauseMeaning::Target,
                    (Some(successor_of), None) => ClauseMeaning::AllMatching(successor_of),
                    _ if is_on_target && !is_one_of_many => ClauseMeaning::Target,
                    // Record nothing for a container's tag or position, unless the element is one
                    // of many. Other locators may have the same clause, such as `div`, and mean
                    // something else by it.
                    _ if !is_one_of_many
                        && matches!(
                            constraint.kind,
                            ConstraintKind::Css(Clause::Tag(_) | Clause::Position, _)
                        ) =>
                    {
                        continue;
                    }
                    _ => ClauseMeaning::Unknown,
                };
                repairs.push(ClauseRepair {
                    clause: constraint.written.to_owned(),
                    meaning,
                    is_on_target,
                });
            }
        }
        // If the last call that searches is a CSS selector, add a repair for that selector as a
        // whole, since it may be broken only in a combinator such as `>`. For an element that is
        // one of many, do so only if no clause has got a repair.
        if let Some(css) = self.last_css.filter(|_| !is_one_of_many || repairs.is_empty()) {
            let meaning =
                if is_one_of_many { ClauseMeaning::Unknown } else { ClauseMeaning::Target };
            repairs.push(ClauseRepair { clause: css.to_owned(), meaning, is_on_target: true });
        }
        repairs
    }
}

/// Whether the element still meets the constraint as written. Text filters, and parts such as
/// `first()` that ask nothing of the element itself, count as met. Constraints that only the
/// browser can test count as not met.
fn is_met(tree: &CaptureTree<'_>, constraint: &Constraint<'_>, id: NodeId) -> bool {
    let node = tree.node(id);
    match &constraint.kind {
        ConstraintKind::Css(_, selector) => tree.matches(id, selector),
        ConstraintKind::TestId(wanted) => tree
            .capture
            .test_id_attributes()
            .any(|name| node.attribute(name).is_some_and(|found| wanted.matches(found))),
        ConstraintKind::Role(role) => node.role == *role,
        ConstraintKind::NamingText(text) => text.matches(&node.name) || text.matches(&node.text),
        ConstraintKind::ContainsText(_) | ConstraintKind::Unrestricted => true,
        ConstraintKind::Untestable => false,
    }
}

/// Returns a selector for what has replaced the broken clause on the element `id`, such as its new
/// class. Returns `None` if nothing has, or if the clause is of a kind that is not handled here,
/// such as a position. `known` lists the ids and classes that passing runs saw. `is_target` is
/// false if the element is an ancestor of the healed one.
fn successor_of(
    tree: &CaptureTree<'_>,
    constraint: &Constraint<'_>,
    id: NodeId,
    known: &str,
    is_target: bool,
) -> Option<Selector> {
    let node = tree.node(id);
    let is_new = |name: &&str| !known.split(' ').any(|known| known == *name);
    let css = match &constraint.kind {
        ConstraintKind::Css(Clause::Attribute { name, .. }, _) if name == "class" => {
            let mut classes = node.values_of("class");
            classes.retain(is_new);
            // Keep only the new classes that all peers share. A peer has this element's tag and at
            // least one of its new classes. A peer of an ancestor must also be its sibling. A peer
            // of the healed element must also have the same text, or else be a sibling of a healed
            // element that is not interactive.
            let is_peer = |other: &NodeId| {
                let other = tree.node(*other);
                let is_alike = if is_target {
                    other.text == node.text || other.parent == node.parent && !node.interactive
                } else {
                    other.parent == node.parent
                };
                other.tag == node.tag
                    && is_alike
                    && other.values_of("class").iter().any(|class| classes.contains(class))
            };
            let peers: Vec<NodeId> = tree.ids().filter(is_peer).collect();
            classes.retain(|class| {
                peers.iter().all(|peer| tree.node(*peer).values_of("class").contains(class))
            });
            // Use a single class: it matches more elements than several would, and a class that
            // marks a state may come and go.
            attribute_css("class", classes.first()?)
        }
        ConstraintKind::Css(Clause::Attribute { name, .. }, _) if name == "id" => {
            attribute_css("id", node.attribute("id").filter(is_new)?)
        }
        ConstraintKind::Css(Clause::Tag(_), _) if is_target => identifier_css(&node.tag),
        ConstraintKind::TestId(_) => {
            let (name, test_id) = tree.capture.test_id_of(node)?;
            attribute_css(name, test_id)
        }
        ConstraintKind::NamingText(_)
            if is_target && !node.role.is_empty() && !node.name.is_empty() =>
        {
            return Some(
                Selector::from(SelectorPart::role(&node.role))
                    .then(SelectorPart::name(Matcher::exact(&node.name))),
            );
        }
        _ => return None,
    };
    Some(SelectorPart::locator(&css).into())
}
