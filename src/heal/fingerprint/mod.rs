//! Takes the fingerprints of a captured page's elements: what a person sees of each, and where.

mod names;
mod place;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

pub(super) use names::Name;
pub(super) use place::UNNAMED_DIALOG;

use crate::dom::{Fingerprint, Node, NodeId, Sort, TEST_ID, Tree, without_tokens};
use crate::naming::digest;

const TEST_IDS: [&str; 5] = [TEST_ID, "data-test", "data-test-id", "data-cy", "data-qa"];
const LONGEST_NAME: usize = 120;
const LONGEST_MARKUP: usize = 100;
const ANCESTORS_READ: usize = 6;

pub(super) struct Fingerprinter<'a> {
    pub tree: &'a Tree<'a>,
    facts: Vec<Facts>,
    /// How many elements have each id, test id, field name and address.
    handle_counts: OnceCell<HashMap<(UniqueMarkup, String), usize>>,
    titles: OnceCell<place::PageTitles>,
    heading_holders: RefCell<HashMap<String, Rc<Vec<NodeId>>>>,
}

#[derive(Default)]
struct Facts {
    /// The control that the element is, or is within.
    control: Option<NodeId>,
    /// One bit for each tag in its subtree, by hash.
    tags: u64,
    /// The last heading before it within one of its ancestors.
    heading: Option<NodeId>,
    /// Its place among its captured siblings.
    index: usize,
    name: OnceCell<Name>,
}

/// A piece of markup that may belong to one element alone.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum UniqueMarkup {
    Id,
    TestId,
    Field,
    Href,
}

fn tag_bit(node: &Node) -> u64 {
    1 << (node.tag.bytes().fold(7u32, |hash, byte| hash.wrapping_mul(31) ^ u32::from(byte)) % 61)
}

/// `text` without tokens, and with at most `limit` characters. One that is cut ends in `…`, so that
/// the start of a secret can still be recognised.
fn shortened(text: &str, limit: usize) -> String {
    let text = without_tokens(text.trim());
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

impl<'a> Fingerprinter<'a> {
    pub fn new(tree: &'a Tree<'a>) -> Self {
        let mut facts: Vec<Facts> = tree.ids().map(|_| Facts::default()).collect();
        for id in tree.ids().rev() {
            facts[id].tags |= tag_bit(tree.node(id));
            if let Some(parent) = tree.node(id).parent {
                facts[parent].tags |= facts[id].tags;
            }
        }
        for id in tree.ids() {
            let node = tree.node(id);
            // A scrolling pane or a dialog may take the focus, and is no control for that.
            let is_control = (node.interactive || node.tag == "a")
                && (node.tag == "select"
                    || (tree.children(id).len() < 6 && node.text.chars().count() < LONGEST_NAME));
            facts[id].control =
                is_control.then_some(id).or(node.parent.and_then(|parent| facts[parent].control));
            let mut heading = facts[id].heading;
            for (index, &child) in tree.children(id).iter().enumerate() {
                facts[child].index = index;
                facts[child].heading = heading;
                heading = place::heading_in(tree, child).or(heading);
            }
        }
        let (handle_counts, titles, heading_holders) = Default::default();
        Self { tree, facts, handle_counts, titles, heading_holders }
    }

    /// The control that the element is, or is within.
    pub fn control_of(&self, id: NodeId) -> Option<NodeId> {
        self.facts[id].control
    }

    pub fn sort_of(&self, id: NodeId) -> Sort {
        let node = self.tree.node(id);
        match (node.role.as_str(), node.tag.as_str()) {
            (_, "iframe" | "frame") => Sort::Frame,
            ("checkbox" | "radio" | "switch" | "menuitemcheckbox" | "menuitemradio", _) => {
                Sort::Tick
            }
            _ if node.editable => Sort::Field,
            ("combobox" | "listbox" | "slider", _) => Sort::Choice,
            _ if self.facts[id].control == Some(id) => Sort::Press,
            _ => Sort::Content,
        }
    }

    fn handle_of(&self, id: NodeId, handle: UniqueMarkup) -> Option<String> {
        let node = self.tree.node(id);
        let value = match handle {
            UniqueMarkup::Id => node.attribute("id"),
            UniqueMarkup::TestId => {
                let names = [self.tree.capture.test_id_attribute()].into_iter().chain(TEST_IDS);
                names.into_iter().find_map(|name| node.attribute(name))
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

    /// The handle, if the element has it and no other does.
    fn unique_handle(&self, id: NodeId, handle: UniqueMarkup) -> Option<String> {
        let value = self.handle_of(id, handle)?;
        let counts = self.handle_counts.get_or_init(|| {
            let mut counts = HashMap::new();
            for id in self.tree.ids().filter(|id| !self.tree.node(*id).attributes.is_empty()) {
                for handle in [
                    UniqueMarkup::Id,
                    UniqueMarkup::TestId,
                    UniqueMarkup::Field,
                    UniqueMarkup::Href,
                ] {
                    if let Some(value) = self.handle_of(id, handle) {
                        *counts.entry((handle, value)).or_default() += 1;
                    }
                }
            }
            counts
        });
        (counts[&(handle, value.clone())] == 1).then(|| shortened(&value, LONGEST_MARKUP))
    }

    /// The element by itself, without its place.
    pub fn own_fingerprint(&self, id: NodeId) -> Fingerprint {
        let (tree, node) = (self.tree, self.tree.node(id));
        let Name { text, source, hints, .. } = self.name_of(id).clone();
        let unique = |handle| self.unique_handle(id, handle).unwrap_or_default();
        let href = node.attribute("href").map(|href| steady_address(href, &tree.capture.url));
        let href = href.unwrap_or_default();
        let ancestors = tree.ancestors(id).map(|above| tree.node(above));
        let ancestors = ancestors
            .filter(|above| !matches!(above.tag.as_str(), "body" | "html"))
            .flat_map(|above| [above.attribute("id"), above.attribute("class")])
            .flatten();
        Fingerprint {
            sort: self.sort_of(id),
            role: node.role.clone(),
            name: text,
            name_from: source,
            hints,
            icon: self.icon_of(id),
            shares_href: !href.is_empty() && self.unique_handle(id, UniqueMarkup::Href).is_none(),
            href,
            tag: node.tag.clone(),
            input_type: node.attribute("type").unwrap_or_default().to_lowercase(),
            id: unique(UniqueMarkup::Id),
            test_id: unique(UniqueMarkup::TestId),
            field: unique(UniqueMarkup::Field),
            class: shortened(node.attribute("class").unwrap_or_default(), LONGEST_MARKUP),
            ancestors: shortened(
                &ancestors.take(ANCESTORS_READ).collect::<Vec<_>>().join(" "),
                LONGEST_MARKUP,
            ),
            bounds: node.bounds.map(Vec::from).unwrap_or_default(),
            ..Fingerprint::default()
        }
    }

    pub fn fingerprint(&self, id: NodeId) -> Fingerprint {
        let mut fingerprint = self.own_fingerprint(id);
        self.add_place(id, &mut fingerprint);
        fingerprint
    }
}

/// A link's address without the page's own origin or tokens, and with a digest for each value of
/// its query that is more than a small number.
fn steady_address(href: &str, page: &str) -> String {
    fn split_origin(url: &str) -> (&str, &str) {
        let Some((_, rest)) =
            url.split_once("//").filter(|(scheme, _)| !scheme.contains(['/', '?', '#']))
        else {
            return ("", url);
        };
        let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        let host = authority.rsplit('@').next().unwrap_or_default();
        (host.split(':').next().unwrap_or_default(), path)
    }
    if href == "#" || href.starts_with("javascript:") || href.starts_with("data:") {
        return String::new();
    }
    let (host, path) = split_origin(href);
    let (path, query) =
        path.split_once('?').map_or((path, None), |(path, query)| (path, Some(query)));
    let steady_pair = |pair: &str| match pair.split_once('=') {
        Some((name, value)) if value.parse::<u8>().is_err() => {
            format!("{name}={}", &digest(value.as_bytes())[..6])
        }
        _ => pair.to_owned(),
    };
    let query = query.map(|query| query.split('&').map(steady_pair).collect::<Vec<_>>().join("&"));
    let path = query.map_or(path.to_owned(), |query| format!("{path}?{query}"));
    let is_own_host = host.is_empty() || host == split_origin(page).0;
    let address = if is_own_host { path } else { format!("//{host}{path}") };
    shortened(&address, LONGEST_NAME)
}
