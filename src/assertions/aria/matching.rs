//! Decides whether a page's accessibility tree contains what an ARIA template lists.
//!
//! The template is the argument of `to_match_aria_snapshot`. The page's tree arrives as an outline:
//! a flat list with one line for each node, which has the node's depth, role, name and text.

use super::template::{ChildrenRule, TemplateNode, TemplateText};
use crate::dom::normalise;
use crate::driver::OutlineLine;
use crate::redact::MASK;

/// For these roles, a name in the template also matches a node of the page that has no name, if
/// that node's content matches.
const TABLE_PARTS: [&str; 5] = ["row", "cell", "gridcell", "columnheader", "rowheader"];

/// A node of the page's accessibility tree.
struct PageNode<'a> {
    role: &'a str,
    /// The accessible name or, for a node with the role `text`, the text.
    name: &'a str,
    line: &'a OutlineLine,
    children: Vec<PageNode<'a>>,
}

/// Whether the template's top-level items, the children of `root`, are found in order among the
/// outline's top-level nodes, or among the children of any one node of the outline.
pub(super) fn is_found_in(root: &TemplateNode, lines: &[OutlineLine]) -> bool {
    fn anywhere(root: &TemplateNode, nodes: &[PageNode<'_>]) -> bool {
        root.fits_children(nodes, ChildrenRule::Contain)
            || nodes.iter().any(|node| anywhere(root, &node.children))
    }
    anywhere(root, &tree_of(lines))
}

/// Builds a tree from an outline's flat lines, by their depths.
fn tree_of(lines: &[OutlineLine]) -> Vec<PageNode<'_>> {
    let mut nodes = Vec::new();
    let mut rest = lines;
    while let [line, after @ ..] = rest {
        let within;
        (within, rest) =
            after.split_at(after.iter().take_while(|inner| inner.depth > line.depth).count());
        let text_node = |name| PageNode { role: "text", name, line, children: Vec::new() };
        nodes.push(match line.text.as_deref().map(text_node) {
            Some(text) if line.role == "text" => text,
            text => {
                let children = text.into_iter().chain(tree_of(within)).collect();
                PageNode { role: &line.role, name: &line.name, line, children }
            }
        });
    }
    nodes
}

impl PageNode<'_> {
    /// Returns the name or, if that is empty, the content. An outline leaves out the name of a row
    /// or a cell if it only repeats the content.
    fn name_or_content(&self) -> String {
        match self.name {
            "" => self.children.iter().map(Self::name_or_content).collect::<Vec<_>>().join(" "),
            name => name.to_owned(),
        }
    }

    /// Whether the node has a state with this value in either of two lists. `marks` has the states
    /// that a printed outline shows in brackets, such as `[checked]` or `[level=2]`. `states` has
    /// the node's ARIA states as Playwright computes them, and also has the states that are
    /// `false`.
    fn has_state(&self, state: &str, value: &str) -> bool {
        let marks =
            self.line.marks.iter().map(|mark| mark.split_once('=').unwrap_or((mark, "true")));
        let states = self.line.states.iter().map(|(state, value)| (state.as_str(), value.as_str()));
        marks.chain(states).any(|known| known == (state, value))
    }
}

impl TemplateText {
    fn matches(&self, actual: &str) -> bool {
        // The mask that stands in for a password is not text of the page, so no regex may match it.
        self.regex.as_ref().is_some_and(|regex| actual != MASK && regex.is_match(actual))
            || normalise(actual) == self.literal
    }
}

impl TemplateNode {
    fn fits(&self, node: &PageNode<'_>, inherited: ChildrenRule) -> bool {
        let allows = |wanted: &Option<TemplateText>, actual: Option<&str>| {
            wanted.as_ref().is_none_or(|wanted| actual.is_some_and(|actual| wanted.matches(actual)))
        };
        self.role == node.role
            && (allows(&self.name, Some(node.name))
                || (TABLE_PARTS.contains(&node.role)
                    && allows(&self.name, Some(&node.name_or_content()))))
            && allows(&self.url, node.line.url.as_deref())
            && allows(&self.placeholder, node.line.placeholder.as_deref())
            && self.states.iter().all(|(state, value)| node.has_state(state, value))
            && self.fits_children(&node.children, inherited)
    }

    /// Whether this node's children are found among `nodes`, in order. Only the rule `Contain` lets
    /// `nodes` have other nodes as well. `inherited` is the rule that applies if this node sets
    /// none.
    fn fits_children(&self, nodes: &[PageNode<'_>], inherited: ChildrenRule) -> bool {
        let rule = self.children_rule.unwrap_or(inherited);
        let passed_on = if rule == ChildrenRule::DeepEqual { rule } else { ChildrenRule::Contain };
        let mut rest = nodes.iter();
        (rule == ChildrenRule::Contain || nodes.len() == self.children.len())
            && self.children.iter().all(|wanted| rest.any(|node| wanted.fits(node, passed_on)))
    }
}
