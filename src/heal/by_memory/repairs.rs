//! What each stale clause of a healed locator now means, so that counts and checks of absence can
//! follow. A clause such as `.row` names many elements, and the healed one is only one of them.

use super::locator::{Demand, Demands, Test};
use crate::dom::{
    Clause, Fingerprint, Matcher, NodeId, Part, Selector, Tree, attribute_css, identifier_css,
};
use crate::heal::{Meaning, Repair};

impl Demands<'_> {
    /// `has_twins` says whether the remembered element was one of several.
    pub fn repairs(&self, old: &Fingerprint, node: NodeId, has_twins: bool) -> Vec<Repair> {
        let (tree, last) = (self.tree, self.links.len().saturating_sub(1));
        let is_one_of_many = has_twins || self.is_positional;
        let mut repairs = Vec::new();
        for (at, link) in self.links.iter().enumerate() {
            let is_on_target = at == last;
            let bearers: Vec<NodeId> =
                if is_on_target { vec![node] } else { tree.ancestors(node).collect() };
            for demand in link
                .iter()
                .filter(|demand| !bearers.iter().any(|bearer| holds(tree, demand, *bearer)))
            {
                let known = if is_on_target {
                    format!("{} {}", old.class, old.id)
                } else {
                    old.ancestors.clone()
                };
                let mut heirs = bearers
                    .iter()
                    .filter_map(|bearer| heir(tree, demand, *bearer, &known, is_on_target));
                let is_id = matches!(&demand.test, Test::Css(Clause::Attribute { name, .. }, _) if name == "id");
                let meaning = match (heirs.next(), heirs.next()) {
                    _ if is_on_target && is_id => Meaning::Target,
                    (Some(heir), None) => Meaning::Like(heir),
                    _ if is_on_target && !is_one_of_many => Meaning::Target,
                    // Any other locator may have such a clause, in its own sense.
                    _ if !is_one_of_many
                        && matches!(
                            demand.test,
                            Test::Css(Clause::Tag(_) | Clause::Position, _)
                        ) =>
                    {
                        continue;
                    }
                    _ => Meaning::Unknown,
                };
                repairs.push(Repair { clause: demand.written.to_owned(), meaning, is_on_target });
            }
        }
        // The selector as a whole, since what is stale in it may be only a combinator.
        if let Some(css) = self.last_css.filter(|_| !is_one_of_many || repairs.is_empty()) {
            let meaning = if is_one_of_many { Meaning::Unknown } else { Meaning::Target };
            repairs.push(Repair { clause: css.to_owned(), meaning, is_on_target: true });
        }
        repairs
    }
}

fn holds(tree: &Tree<'_>, demand: &Demand<'_>, id: NodeId) -> bool {
    let node = tree.node(id);
    match &demand.test {
        Test::Css(_, selector) => tree.matches(id, selector),
        Test::Identifier(wanted) => node
            .attribute(tree.capture.test_id_attribute())
            .is_some_and(|found| wanted.matches(found)),
        Test::Role(role) => node.role == *role,
        Test::Named(text) => text.matches(&node.name) || text.matches(&node.text),
        Test::Holds(_) | Test::Free => true,
        Test::Opaque => false,
    }
}

/// What has taken the clause's place on this element, if anything has. `known` has the ids and
/// classes that were there before.
fn heir(
    tree: &Tree<'_>,
    demand: &Demand<'_>,
    id: NodeId,
    known: &str,
    is_target: bool,
) -> Option<Selector> {
    let node = tree.node(id);
    let is_new = |name: &&str| !known.split(' ').any(|known| known == *name);
    let css = match &demand.test {
        Test::Css(Clause::Attribute { name, .. }, _) if name == "class" => {
            let mut classes: Vec<&str> =
                node.values_of("class").into_iter().filter(is_new).collect();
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
            // One class finds more than several would, and a state's class may come and go.
            attribute_css("class", classes.first()?)
        }
        Test::Css(Clause::Attribute { name, .. }, _) if name == "id" => {
            attribute_css("id", node.attribute("id").filter(is_new)?)
        }
        Test::Css(Clause::Tag(_), _) if is_target => identifier_css(&node.tag),
        Test::Identifier(_) => {
            let name = tree.capture.test_id_attribute();
            attribute_css(name, node.attribute(name)?)
        }
        Test::Named(_) if is_target && !node.role.is_empty() && !node.name.is_empty() => {
            return Some(
                Selector::from(Part::role(&node.role)).then(Part::name(Matcher::exact(&node.name))),
            );
        }
        _ => return None,
    };
    Some(Part::locator(&css).into())
}
