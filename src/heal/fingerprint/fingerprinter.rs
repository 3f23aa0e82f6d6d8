//! Indexes a captured page (a copy of its DOM), so that fingerprints of many elements can be taken
//! quickly. A *fingerprint* is the description of an element that is stored when a test passes, so
//! that the test can find the element again if its locator breaks later. The index knows the
//! control (a button, link or field) that each element is in, the heading before each element, and
//! which ids are unique.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use super::classify::heading_in;
use super::stored_text::{LONGEST_MARKUP, LONGEST_NAME, shortened};
use crate::dom::{CaptureTree, ElementKind, NameSource, Node, NodeId, TEST_ID};

/// The attributes that are commonly used for test ids.
const TEST_IDS: [&str; 5] = [TEST_ID, "data-test", "data-test-id", "data-cy", "data-qa"];

/// A captured page with indexes and caches, from which fingerprints of its elements are taken.
pub(crate) struct Fingerprinter<'a> {
    pub tree: &'a CaptureTree<'a>,
    /// Precomputed facts about each element, indexed by its `NodeId`.
    pub(super) facts: Vec<NodeFacts>,
    /// How many elements have each id, test id, field name and link address.
    markup_counts: OnceCell<HashMap<(UniqueMarkup, String), usize>>,
    /// The page's `<h1>` headings and the text that it marks with `aria-current="step"`, found on
    /// first use.
    pub(super) page_titles: OnceCell<PageTitles>,
    /// For each heading text that was asked about, the sections (container elements) that have a
    /// heading with that text.
    pub(super) heading_sections: RefCell<HashMap<String, Rc<Vec<NodeId>>>>,
}

/// What is computed once for each element of the page.
#[derive(Default)]
pub(super) struct NodeFacts {
    /// The control that the element is, or is inside.
    control: Option<NodeId>,
    /// A set of the tags in the element's subtree, with one bit for each hashed tag name. Used to
    /// compare the structure of siblings cheaply.
    pub(super) tags: u64,
    /// The last heading among the earlier siblings of the element or of its ancestors. A heading in
    /// a small wrapper with little other text counts too.
    pub(super) heading: Option<NodeId>,
    /// The element's position among its captured siblings.
    pub(super) index: usize,
    /// The element's name, computed on first use.
    pub(super) name: OnceCell<ElementName>,
}

/// A kind of attribute that identifies an element if no other element has the same value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum UniqueMarkup {
    Id,
    TestId,
    /// The `name` attribute, together with the `value` that a button or a checkbox submits.
    Field,
    Href,
}

/// Returns the bit that stands for the element's tag in a set of tags. Two tags may share a bit.
pub(super) fn tag_bit(node: &Node) -> u64 {
    1 << (node.tag.bytes().fold(7u32, |hash, byte| hash.wrapping_mul(31) ^ u32::from(byte)) % 61)
}

impl<'a> Fingerprinter<'a> {
    /// Indexes the page in two passes: tag sets from the leaves up, then controls and headings from
    /// the root down.
    pub fn new(tree: &'a CaptureTree<'a>) -> Self {
        let mut facts: Vec<NodeFacts> = tree.ids().map(|_| NodeFacts::default()).collect();
        for id in tree.ids().rev() {
            facts[id].tags |= tag_bit(tree.node(id));
            if let Some(parent) = tree.node(id).parent {
                facts[parent].tags |= facts[id].tags;
            }
        }
        for id in tree.ids() {
            let node = tree.node(id);
            // A scrolling pane or a dialog may be focusable, which does not make it a control. Such
            // containers are recognized by having many children or much text. A `<select>` is a
            // control however many options it has.
            let is_control = (node.interactive || node.tag == "a")
                && (node.tag == "select"
                    || (tree.children(id).len() < 6 && node.text.chars().count() < LONGEST_NAME));
            facts[id].control =
                is_control.then_some(id).or(node.parent.and_then(|parent| facts[parent].control));
            let mut heading = facts[id].heading;
            for (index, &child) in tree.children(id).iter().enumerate() {
                facts[child].index = index;
                facts[child].heading = heading;
                heading = heading_in(tree, child).or(heading);
            }
        }
        Self {
            tree,
            facts,
            markup_counts: OnceCell::new(),
            page_titles: OnceCell::new(),
            heading_sections: RefCell::default(),
        }
    }

    /// Returns the control (a button, link, field and so on) that the element is, or is inside.
    pub fn control_of(&self, id: NodeId) -> Option<NodeId> {
        self.facts[id].control
    }

    /// Returns the broad kind of the element: something to press, to type into, to read, and so on.
    pub fn kind_of(&self, id: NodeId) -> ElementKind {
        let node = self.tree.node(id);
        match (node.role.as_str(), node.tag.as_str()) {
            (_, "iframe" | "frame") => ElementKind::Frame,
            ("checkbox" | "radio" | "switch" | "menuitemcheckbox" | "menuitemradio", _) => {
                ElementKind::Checkable
            }
            _ if node.editable => ElementKind::Field,
            ("combobox" | "listbox" | "slider", _) => ElementKind::Choice,
            _ if self.facts[id].control == Some(id) => ElementKind::Clickable,
            _ => ElementKind::Content,
        }
    }

    /// Returns the element's value for one kind of identifying attribute, if it has one. The `href`
    /// of an element that is not visible is ignored.
    fn markup_value(&self, id: NodeId, kind: UniqueMarkup) -> Option<String> {
        let node = self.tree.node(id);
        let value = match kind {
            UniqueMarkup::Id => node.attribute("id"),
            UniqueMarkup::TestId => {
                let configured = self.tree.capture.test_id_of(node).map(|(_, id)| id);
                configured.or_else(|| TEST_IDS.iter().find_map(|name| node.attribute(name)))
            }
            UniqueMarkup::Href => node.attribute("href").filter(|_| node.visible),
            UniqueMarkup::Field => {
                let name = node.attribute("name")?;
                let submitted = node.attribute("value").filter(|_| !node.editable);
                return Some(submitted.map_or(name.to_owned(), |value| format!("{name}={value}")));
            }
        };
        value.map(str::to_owned)
    }

    /// Returns the element's value for one kind of identifying attribute, shortened if it is long.
    /// Returns `None` if the element has no such value, or if another element has the same one.
    pub(super) fn unique_markup_value(&self, id: NodeId, kind: UniqueMarkup) -> Option<String> {
        let value = self.markup_value(id, kind)?;
        let counts = self.markup_counts.get_or_init(|| {
            let mut counts = HashMap::new();
            for id in self.tree.ids().filter(|id| !self.tree.node(*id).attributes.is_empty()) {
                for kind in [
                    UniqueMarkup::Id,
                    UniqueMarkup::TestId,
                    UniqueMarkup::Field,
                    UniqueMarkup::Href,
                ] {
                    if let Some(value) = self.markup_value(id, kind) {
                        *counts.entry((kind, value)).or_default() += 1;
                    }
                }
            }
            counts
        });
        (counts[&(kind, value.clone())] == 1).then(|| shortened(&value, LONGEST_MARKUP))
    }
}

/// The name of an element as a user sees it.
#[derive(Clone, Default)]
pub(in crate::heal) struct ElementName {
    /// The name itself. Empty if the element has none.
    pub text: String,
    pub source: NameSource,
    /// Other texts that name the element: its `aria-label`, title, placeholder or alternative text.
    pub hints: Vec<String>,
}

/// The titles that apply to the page as a whole.
pub(super) struct PageTitles {
    /// Each visible `<h1>` that has text, in document order.
    pub(super) main_headings: Vec<NodeId>,
    /// The text of the element with `aria-current="step"`, as in a checkout. Empty if there is
    /// none.
    pub(super) current_step: String,
}
