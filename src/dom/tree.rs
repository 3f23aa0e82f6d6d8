//! Navigates a [`Capture`], which is a copy of a document held as a flat list of elements. Finds an
//! element's children, ancestors and descendants, and matches elements against CSS selectors
//! without a browser.

use std::cell::OnceCell;

use html5ever::{Attribute, LocalName, QualName, ns};
use scraper::{ElementRef, Html};

use super::{Capture, Node, NodeId};

/// A capture, with the indexes that are needed to walk it.
pub(crate) struct CaptureTree<'a> {
    pub capture: &'a Capture,
    children: Vec<Vec<NodeId>>,
    /// For each element, its last descendant in document order, or itself if it has no children.
    last_descendants: Vec<NodeId>,
    /// The capture as a `scraper` document, and each element's id in that document. Built when a
    /// CSS selector is first matched.
    html: OnceCell<(Html, Vec<ego_tree::NodeId>)>,
}

impl<'a> CaptureTree<'a> {
    pub fn new(capture: &'a Capture) -> Self {
        let mut children = vec![Vec::new(); capture.nodes.len()];
        for (id, node) in capture.nodes.iter().enumerate() {
            if let Some(parent) = node.parent {
                children[parent].push(id);
            }
        }
        let mut last_descendants: Vec<NodeId> = (0..capture.nodes.len()).collect();
        for id in (0..capture.nodes.len()).rev() {
            last_descendants[id] = children[id].last().map_or(id, |last| last_descendants[*last]);
        }
        Self { capture, children, last_descendants, html: OnceCell::new() }
    }

    /// Builds the `scraper` document node by node. Parsing HTML text would not do: the parser moves
    /// elements that a script has nested against the rules of HTML.
    fn build_html(&self) -> (Html, Vec<ego_tree::NodeId>) {
        let mut html = Html::new_document();
        let mut html_ids = Vec::with_capacity(self.capture.nodes.len());
        for node in &self.capture.nodes {
            let attributes = node.attributes.iter().map(|(name, value)| Attribute {
                name: QualName::new(None, ns!(), LocalName::from(name.as_str())),
                value: value.as_str().into(),
            });
            let name = QualName::new(None, ns!(html), LocalName::from(node.tag.as_str()));
            let element = scraper::node::Element::new(name, attributes.collect());
            let mut html_node = html.tree.orphan(scraper::Node::Element(element));
            if !node.own_text.is_empty() {
                let text = node.own_text.as_str().into();
                html_node.append(scraper::Node::Text(scraper::node::Text { text }));
            }
            let html_id = html_node.id();
            let parent = node.parent.map_or(html.tree.root().id(), |parent| html_ids[parent]);
            if let Some(mut parent) = html.tree.get_mut(parent) {
                parent.append_id(html_id);
            }
            html_ids.push(html_id);
        }
        (html, html_ids)
    }

    pub fn ids(&self) -> std::ops::Range<NodeId> {
        0..self.capture.nodes.len()
    }

    pub fn node(&self, id: NodeId) -> &'a Node {
        &self.capture.nodes[id]
    }

    pub fn matches(&self, id: NodeId, selector: &scraper::Selector) -> bool {
        let (html, html_ids) = self.html.get_or_init(|| self.build_html());
        let element = html.tree.get(html_ids[id]).and_then(ElementRef::wrap);
        element.is_some_and(|element| selector.matches(&element))
    }

    /// Returns the element's ancestors, starting with its parent.
    pub fn ancestors(&self, id: NodeId) -> Ancestors<'a> {
        Ancestors { nodes: &self.capture.nodes, next: self.node(id).parent }
    }

    /// Returns the element and then its ancestors, nearest first.
    pub fn self_and_ancestors(&self, id: NodeId) -> Ancestors<'a> {
        Ancestors { nodes: &self.capture.nodes, next: Some(id) }
    }

    /// Returns the element and all its descendants. Their ids form a range, since ids are in
    /// document order.
    pub fn subtree(&self, id: NodeId) -> std::ops::RangeInclusive<NodeId> {
        id..=self.last_descendants[id]
    }

    pub fn children(&self, id: NodeId) -> &[NodeId] {
        &self.children[id]
    }

    /// Returns all children of the element's parent, including the element. Empty for the root.
    pub fn siblings(&self, id: NodeId) -> &[NodeId] {
        self.node(id).parent.map_or(&[], |parent| self.children(parent))
    }
}

/// An iterator that goes from an element up to the root of its document.
pub(crate) struct Ancestors<'a> {
    nodes: &'a [Node],
    next: Option<NodeId>,
}

impl Iterator for Ancestors<'_> {
    type Item = NodeId;

    fn next(&mut self) -> Option<NodeId> {
        let id = self.next?;
        self.next = self.nodes[id].parent;
        Some(id)
    }
}
