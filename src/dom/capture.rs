//! A copy of one document, with what only a browser knows about each element.
#![allow(missing_docs, reason = "public only for the benchmarks")]

use std::borrow::Cow;
use std::cell::OnceCell;

use html5ever::{Attribute, LocalName, QualName, ns};
use scraper::{ElementRef, Html};
use serde::{Deserialize, Serialize};

/// What stands for a text that the user has masked.
pub(crate) const MASKED: &str = "[masked]";

/// An element's place in [`Capture::nodes`].
pub type NodeId = usize;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Capture {
    pub url: String,
    /// What its relative links start from.
    pub base_url: String,
    pub title: String,
    /// The part of the page that is on the screen: left, top, width and height.
    pub viewport: [i32; 4],
    /// In document order. The content of a shadow root hangs from its host.
    pub nodes: Vec<Node>,
    /// What the locator matched up to each of its parts.
    pub matches: Vec<Vec<NodeId>>,
    pub test_id_attribute: Option<String>,
    /// It holds only one element's surroundings, and not all of the elements that have its name.
    pub lacks_twins: bool,
    /// Rows of long lists are left out, which lack the text that was asked for.
    pub lacks_rows: bool,
    /// Those of the locator's classes that a style sheet or an inline script mentions.
    pub classes_in_code: Vec<String>,
}

/// One element, with just enough around it to tell whether memory still has it.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Glance {
    pub node: Node,
    /// The text of its row, or of a small parent.
    pub row: String,
    /// The same for as long as it is the same DOM node.
    pub serial: f64,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Node {
    pub parent: Option<NodeId>,
    /// Its place among all of its parent's children, from 0.
    pub position: usize,
    pub tag: String,
    pub attributes: Vec<(String, String)>,
    /// Empty for a generic element.
    pub role: String,
    pub name: String,
    pub labels: Vec<String>,
    /// For a field, the words beside it.
    pub caption: String,
    /// All the text within it. Long texts, here and elsewhere, are cut and end in `…`.
    pub text: String,
    /// The text directly within it.
    pub own_text: String,
    /// The mark of the drawing, image or glyph that it shows, if it shows one.
    pub picture: String,
    pub visible: bool,
    /// It is a count within a control, with a background or a position of its own.
    pub looks_like_badge: bool,
    pub interactive: bool,
    pub editable: bool,
    pub disabled: bool,
    /// It is not marked as a control, but the mouse turns into a hand over it.
    pub looks_clickable: bool,
    /// How many shadow roots are around it.
    pub shadow_depth: usize,
    /// The user keeps it from models.
    pub masked: bool,
    /// The locators by which steps have used it, as the test wrote them.
    pub used_as: Vec<String>,
    /// Left, top, width and height on the page, if it is visible.
    pub bounds: Option<[i32; 4]>,
}

impl Capture {
    /// The attribute that `get_by_test_id` reads.
    pub(crate) fn test_id_attribute(&self) -> &str {
        self.test_id_attribute.as_deref().unwrap_or(super::TEST_ID)
    }

    /// A copy in which no element has this attribute.
    pub(crate) fn without_attribute(&self, name: &str) -> Self {
        let mut copy = self.clone();
        for node in &mut copy.nodes {
            node.attributes.retain(|(known, _)| !known.eq_ignore_ascii_case(name));
        }
        copy
    }

    /// An element's box from the viewport's corner, if any of it is on the screen.
    pub(crate) fn on_screen(&self, id: NodeId) -> Option<[i32; 4]> {
        let ([x, y, width, height], [left, top, across, down]) =
            (self.nodes[id].bounds?, self.viewport);
        let (x, y) = (x - left, y - top);
        (x + width > 0 && y + height > 0 && x < across && y < down).then_some([x, y, width, height])
    }

    /// A copy in which masked elements are not there, and what holds one has only its own text.
    pub(crate) fn without_masked(&self) -> Self {
        let mut copy = self.clone();
        for (id, node) in self.nodes.iter().enumerate().filter(|(_, node)| node.masked) {
            copy.nodes[id] = Node { parent: node.parent, tag: node.tag.clone(), ..Node::default() };
            for above in std::iter::successors(node.parent, |at| self.nodes[*at].parent) {
                let holder = &mut copy.nodes[above];
                holder.text = holder.own_text.clone();
                holder.name.clear();
            }
        }
        copy
    }

    /// The same page with `[masked]` for each text of a masked element, wherever it is repeated.
    pub(crate) fn with_masked_text_hidden(&self) -> Cow<'_, Self> {
        const LONGEST_TEXT: usize = 300;
        const SHORTEST_REPEAT: usize = 3;
        if !self.nodes.iter().any(|node| node.masked) {
            return Cow::Borrowed(self);
        }
        let masked = self.nodes.iter().filter(|node| node.masked);
        let mut private: Vec<&str> =
            masked.flat_map(|node| [&*node.text, &*node.own_text]).collect();
        private.retain(|text| !text.is_empty());
        private.sort_by_key(|text| std::cmp::Reverse(text.len()));
        private.dedup();
        let mut copy = self.clone();
        for node in &mut copy.nodes {
            if node.masked {
                node.attributes.retain(|(name, _)| ["type", "role"].contains(&name.as_str()));
                node.labels.clear();
                node.picture.clear();
            }
            let Node { name, caption, text, own_text, labels, attributes, masked, .. } = node;
            let values = attributes.iter_mut().map(|(_, value)| value).filter(|_| !*masked);
            for text in [name, caption, text, own_text].into_iter().chain(labels).chain(values) {
                for private in private.iter().filter(|it| it.len() >= SHORTEST_REPEAT) {
                    *text = text.replace(private, MASKED);
                }
                // A text that was cut may end within a private one.
                let is_cut = text.len() > LONGEST_TEXT && text.ends_with('…');
                if (*masked || is_cut) && !text.is_empty() {
                    MASKED.clone_into(text);
                }
            }
        }
        Cow::Owned(copy)
    }
}

impl Node {
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// The attribute's value, or for `class` each class.
    pub fn values_of(&self, name: &str) -> Vec<&str> {
        match self.attribute(name) {
            Some(classes) if name == "class" => classes.split_whitespace().collect(),
            value => value.into_iter().collect(),
        }
    }
}

/// A capture as a tree that can be walked, and matched against CSS.
pub(crate) struct Tree<'a> {
    pub capture: &'a Capture,
    children: Vec<Vec<NodeId>>,
    /// For each element, the last one within it.
    ends: Vec<NodeId>,
    html: OnceCell<(Html, Vec<ego_tree::NodeId>)>,
}

impl<'a> Tree<'a> {
    pub fn new(capture: &'a Capture) -> Self {
        let mut children = vec![Vec::new(); capture.nodes.len()];
        for (id, node) in capture.nodes.iter().enumerate() {
            if let Some(parent) = node.parent {
                children[parent].push(id);
            }
        }
        let mut ends: Vec<NodeId> = (0..capture.nodes.len()).collect();
        for id in (0..capture.nodes.len()).rev() {
            ends[id] = children[id].last().map_or(id, |last| ends[*last]);
        }
        Self { capture, children, ends, html: OnceCell::new() }
    }

    /// Built node by node: parsing markup would move what scripts nested against HTML's rules.
    fn build_html(&self) -> (Html, Vec<ego_tree::NodeId>) {
        let mut html = Html::new_document();
        let mut handles = Vec::with_capacity(self.capture.nodes.len());
        for node in &self.capture.nodes {
            let attributes = node.attributes.iter().map(|(name, value)| Attribute {
                name: QualName::new(None, ns!(), LocalName::from(name.as_str())),
                value: value.as_str().into(),
            });
            let name = QualName::new(None, ns!(html), LocalName::from(node.tag.as_str()));
            let element = scraper::node::Element::new(name, attributes.collect());
            let mut handle = html.tree.orphan(scraper::Node::Element(element));
            if !node.own_text.is_empty() {
                let text = node.own_text.as_str().into();
                handle.append(scraper::Node::Text(scraper::node::Text { text }));
            }
            let handle = handle.id();
            let parent = node.parent.map_or(html.tree.root().id(), |parent| handles[parent]);
            if let Some(mut parent) = html.tree.get_mut(parent) {
                parent.append_id(handle);
            }
            handles.push(handle);
        }
        (html, handles)
    }

    pub fn ids(&self) -> std::ops::Range<NodeId> {
        0..self.capture.nodes.len()
    }

    pub fn node(&self, id: NodeId) -> &'a Node {
        &self.capture.nodes[id]
    }

    pub fn matches(&self, id: NodeId, selector: &scraper::Selector) -> bool {
        let (html, handles) = self.html.get_or_init(|| self.build_html());
        let element = html.tree.get(handles[id]).and_then(ElementRef::wrap);
        element.is_some_and(|element| selector.matches(&element))
    }

    /// From the parent outwards.
    pub fn ancestors(&self, id: NodeId) -> impl Iterator<Item = NodeId> + Clone + '_ {
        std::iter::successors(self.node(id).parent, |parent| self.node(*parent).parent)
    }

    /// The element and all that is within it, which in document order are one range.
    pub fn within(&self, id: NodeId) -> std::ops::RangeInclusive<NodeId> {
        id..=self.ends[id]
    }

    pub fn children(&self, id: NodeId) -> &[NodeId] {
        &self.children[id]
    }

    /// The children of its parent, itself among them.
    pub fn siblings(&self, id: NodeId) -> &[NodeId] {
        self.node(id).parent.map_or(&[], |parent| self.children(parent))
    }
}
