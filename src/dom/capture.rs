//! Defines a capture: a copy of one document's elements, with facts that only a browser can
//! compute, such as roles, accessible names and visibility.
//!
//! A script in the page builds the capture and sends it as JSON. Rust code then studies the capture
//! without the browser, to find the element that a broken locator meant (healing), to store a
//! description of an element for later runs of the test, or to describe the page to an AI model.
#![allow(missing_docs, reason = "public only for the benchmarks")]

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::sorting;

/// The placeholder for the text of a masked element, which is an element that the user has marked
/// as private.
pub(crate) const MASKED: &str = "[masked]";

/// An element's index in [`Capture::nodes`].
pub type NodeId = usize;

/// A copy of one document, or of a part of it, taken for one locator.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Capture {
    pub url: String,
    /// The URL against which the document's relative links are resolved.
    pub base_url: String,
    pub title: String,
    /// The part of the page that is on the screen: left, top, width and height.
    pub viewport: [i32; 4],
    /// The elements in document order. The content of a shadow root counts as children of its host.
    pub nodes: Vec<Node>,
    /// One list for each call in the locator: the elements that the locator matches if it is cut
    /// off after that call. The last list holds the matches of the whole locator.
    pub matches: Vec<Vec<NodeId>>,
    /// The names of the attributes that hold test ids, joined by commas.
    pub test_id_attribute: Option<String>,
    /// True if only the surroundings of one element were captured, and the page has so many
    /// elements that may have the same name as that element (its "twins") that some were left out.
    pub lacks_twins: bool,
    /// To save time on a long list, a capture can be limited to the rows that contain a text of the
    /// remembered element's row. True if that has left out any rows.
    pub lacks_rows: bool,
    /// The classes in the locator that one of the page's style sheets or inline scripts mentions.
    pub classes_in_code: Vec<String>,
}

/// A capture of a single element, which is much cheaper than a capture of the document. It holds
/// just enough to tell whether the element is the same one that an earlier run has stored a
/// description of.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct ElementCapture {
    pub node: Node,
    /// The text of the table row, list item or article around the element, or else of its parent.
    /// Empty if that text is long.
    pub row: String,
    /// A random number that identifies the DOM node. It stays the same for as long as the node
    /// lives.
    pub serial: f64,
}

/// One captured element. Long texts in its fields are cut, and then end in `…`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Node {
    pub parent: Option<NodeId>,
    /// The element's index among all of its parent's children, including any that were not
    /// captured.
    pub position: usize,
    pub tag: String,
    pub attributes: Vec<(String, String)>,
    /// The ARIA role. Empty for a generic element such as a `<div>`.
    pub role: String,
    /// The accessible name.
    pub name: String,
    pub labels: Vec<String>,
    /// For a form field, the text beside it that a person would take for its label.
    pub caption: String,
    /// The text of the element and of all its descendants.
    pub text: String,
    /// The text of the element's own text nodes.
    pub own_text: String,
    /// A short identifier for the drawing, image or icon glyph that the element shows. Empty if the
    /// element shows none.
    pub picture: String,
    pub visible: bool,
    /// Whether the element is a number within a control, set off by its own background or position,
    /// like the count of unread messages on a button.
    pub looks_like_badge: bool,
    pub interactive: bool,
    pub editable: bool,
    pub disabled: bool,
    /// Whether the element has `cursor: pointer` although it is not marked up as a control.
    pub looks_clickable: bool,
    /// How many shadow roots enclose the element.
    pub shadow_depth: usize,
    /// Whether the user has marked the element as private, so that no model may see it.
    pub masked: bool,
    /// The locators, as the test wrote them, by which earlier calls of the test, such as clicks and
    /// assertions, have found this element.
    pub used_as: Vec<String>,
    /// The element's left, top, width and height on the page. `None` if it is not visible.
    pub bounds: Option<[i32; 4]>,
}

impl Capture {
    /// Returns the names of the attributes that `get_by_test_id` reads.
    pub(crate) fn test_id_attributes(&self) -> impl Iterator<Item = &str> {
        self.test_id_attribute.as_deref().unwrap_or(super::TEST_ID).split(',')
    }

    pub(crate) fn is_test_id_attribute(&self, name: &str) -> bool {
        self.test_id_attributes().any(|known| known == name)
    }

    /// Returns the name and the value of the first of those attributes that `node` has.
    pub(crate) fn test_id_of<'a>(&'a self, node: &'a Node) -> Option<(&'a str, &'a str)> {
        self.test_id_attributes().find_map(|name| Some((name, node.attribute(name)?)))
    }

    /// Returns a copy in which the attribute `name` is removed from every element.
    pub(crate) fn without_attribute(&self, name: &str) -> Self {
        let mut copy = self.clone();
        for node in &mut copy.nodes {
            node.attributes.retain(|(known, _)| !known.eq_ignore_ascii_case(name));
        }
        copy
    }

    /// Returns an element's left, top, width and height relative to the viewport. Returns `None` if
    /// no part of the element is on the screen.
    pub(crate) fn bounds_in_viewport(&self, id: NodeId) -> Option<[i32; 4]> {
        let [x, y, width, height] = self.nodes[id].bounds?;
        let [scroll_x, scroll_y, viewport_width, viewport_height] = self.viewport;
        let (x, y) = (x - scroll_x, y - scroll_y);
        let overlaps = x + width > 0 && y + height > 0 && x < viewport_width && y < viewport_height;
        overlaps.then_some([x, y, width, height])
    }

    /// Returns a copy in which each masked element is empty and invisible. The `text` and the
    /// `name` of its ancestors could repeat the masked text, so each ancestor's `text` is replaced
    /// by its `own_text`, and its `name` is cleared.
    pub(crate) fn without_masked(&self) -> Self {
        let mut copy = self.clone();
        for (id, node) in self.nodes.iter().enumerate().filter(|(_, node)| node.masked) {
            copy.nodes[id] = Node { parent: node.parent, tag: node.tag.clone(), ..Node::default() };
            for ancestor_id in std::iter::successors(node.parent, |at| self.nodes[*at].parent) {
                let ancestor = &mut copy.nodes[ancestor_id];
                ancestor.text = ancestor.own_text.clone();
                ancestor.name.clear();
            }
        }
        copy
    }

    /// Returns the capture with `[masked]` in place of the text of each masked element. Where
    /// another element repeats that text, it is replaced there too, unless it is very short. A
    /// masked element also loses its labels, its picture, and all attributes but `type` and `role`.
    /// If any element is masked, a long text that the page script has cut also becomes `[masked]`,
    /// whichever element has it.
    pub(crate) fn with_masked_text_hidden(&self) -> Cow<'_, Self> {
        // The length at which the page script cuts a text.
        const LONGEST_TEXT: usize = 300;
        // A shorter private text is not replaced in other elements, where it may occur by chance.
        const SHORTEST_REPEAT: usize = 3;
        if !self.nodes.iter().any(|node| node.masked) {
            return Cow::Borrowed(self);
        }
        let mut private: Vec<&str> = Vec::new();
        for node in &self.nodes {
            if node.masked {
                private.push(&node.text);
                private.push(&node.own_text);
            }
        }
        private.retain(|text| !text.is_empty());
        // Longer texts are replaced first, since they may contain shorter ones.
        sorting::sort_by_key(&mut private, |text| std::cmp::Reverse(text.len()));
        private.dedup();
        let mut copy = self.clone();
        for node in &mut copy.nodes {
            if node.masked {
                node.attributes.retain(|(name, _)| ["type", "role"].contains(&name.as_str()));
                node.labels.clear();
                node.picture.clear();
            }
            let Node { name, caption, text, own_text, labels, attributes, masked, .. } = node;
            let mut texts = vec![name, caption, text, own_text];
            texts.extend(labels);
            if !*masked {
                for (_, value) in attributes {
                    texts.push(value);
                }
            }
            for text in texts {
                for private in private.iter().filter(|private| private.len() >= SHORTEST_REPEAT) {
                    *text = text.replace(private, MASKED);
                }
                // A long text that the page script has cut may end in the beginning of a private
                // text, which the replacement above has missed. So such a text is hidden entirely.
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

    /// Returns each class if `name` is `class`, and otherwise the attribute's whole value. The list
    /// is empty if the element lacks the attribute.
    pub fn values_of(&self, name: &str) -> Vec<&str> {
        match self.attribute(name) {
            Some(classes) if name == "class" => classes.split_whitespace().collect(),
            value => value.into_iter().collect(),
        }
    }
}
