//! Takes the fingerprints of a captured page's elements.

use std::cell::OnceCell;

use crate::dom::{Fingerprint, Node, NodeId, TEST_ID, Tree};

const TEST_IDS: [&str; 5] = [TEST_ID, "data-test", "data-test-id", "data-cy", "data-qa"];
const LONGEST_NAME: usize = 120;
const LONGEST_CAPTION: usize = 30;
const LONGEST_LEAD: usize = 60;
const LONGEST_TEXT: usize = 160;
const LEVELS_AROUND: usize = 4;
const ANCESTORS: usize = 6;
/// How many siblings on each side are read, which keeps a long list linear.
const REACH: usize = 5;

/// The sorts of element, between most of which no heal is made.
pub(super) mod sort {
    pub const PRESS: &str = "press";
    pub const FIELD: &str = "field";
    pub const TICK: &str = "tick";
    pub const CHOICE: &str = "choice";
    pub const FRAME: &str = "frame";
    pub const CONTENT: &str = "content";
}

pub(super) struct Studio<'a> {
    pub tree: &'a Tree<'a>,
    facts: Vec<Facts>,
}

#[derive(Default)]
struct Facts {
    /// The control that it is, or is within.
    control: Option<NodeId>,
    /// One bit for each tag in its subtree, by hash.
    tags: u64,
    /// The last heading before it within one of its ancestors.
    heading: Option<NodeId>,
    place: usize,
    /// How many elements its subtree has.
    size: usize,
    lead: OnceCell<String>,
}

fn tag_bit(node: &Node) -> u64 {
    1 << (node.tag.bytes().fold(7u32, |hash, byte| hash.wrapping_mul(31) ^ u32::from(byte)) % 61)
}

fn is_heading(node: &Node) -> bool {
    node.role == "heading" || matches!(node.tag.as_str(), "legend" | "caption" | "summary")
}

/// Adds words to `text` up to about `limit` bytes, and says whether there is room for more.
fn append(text: &mut String, more: &str, limit: usize) -> bool {
    for word in more.split_whitespace() {
        if text.len() >= limit {
            return false;
        }
        if !text.is_empty() {
            text.push(' ');
        }
        match word.char_indices().nth(limit) {
            Some((end, _)) => text.extend([&word[..end], "…"]),
            None => text.push_str(word),
        }
    }
    text.len() < limit
}

/// Joins texts up to about `limit` bytes. One that is cut ends in `…`, so that the start of a
/// secret can still be recognised.
fn joined<'t>(texts: impl IntoIterator<Item = &'t str>, limit: usize) -> String {
    let mut text = String::new();
    for more in texts {
        if !append(&mut text, more, limit) {
            if !text.ends_with(more.trim_end()) && !text.ends_with('…') {
                text.push('…');
            }
            break;
        }
    }
    text
}

impl<'a> Studio<'a> {
    pub fn new(tree: &'a Tree<'a>) -> Self {
        let mut facts: Vec<Facts> = tree.ids().map(|_| Facts::default()).collect();
        for id in tree.ids().rev() {
            facts[id].tags |= tag_bit(tree.node(id));
            facts[id].size += 1;
            if let Some(parent) = tree.node(id).parent {
                facts[parent].tags |= facts[id].tags;
                facts[parent].size += facts[id].size;
            }
        }
        for id in tree.ids() {
            let node = tree.node(id);
            // A scrolling pane or a dialog may take the focus, and is no control for that.
            let is_control =
                node.interactive && tree.children(id).len() < 6 && node.text.len() < LONGEST_TEXT;
            facts[id].control =
                is_control.then_some(id).or(node.parent.and_then(|parent| facts[parent].control));
            let mut heading = facts[id].heading;
            for (place, &child) in tree.children(id).iter().enumerate() {
                facts[child].place = place;
                facts[child].heading = heading;
                heading = Self::heading_in(tree, child).or(heading);
            }
        }
        Self { tree, facts }
    }

    /// The heading that this element is, or is just a header for.
    fn heading_in(tree: &Tree<'_>, id: NodeId) -> Option<NodeId> {
        let inside = tree.within(id);
        let is_small = inside.end() - id < 12;
        let found = inside
            .take(4)
            .find(|inner| is_heading(tree.node(*inner)) && tree.node(*inner).visible)?;
        (found == id || (is_small && tree.node(id).text.len() < tree.node(found).text.len() + 30))
            .then_some(found)
    }

    pub fn has_heading(&self, text: &str) -> bool {
        self.tree.ids().any(|id| is_heading(self.tree.node(id)) && self.lead(id) == text)
    }

    pub fn sort_of(&self, id: NodeId) -> &'static str {
        let node = self.tree.node(id);
        match (node.role.as_str(), node.tag.as_str()) {
            (_, "iframe" | "frame") => sort::FRAME,
            ("checkbox" | "radio" | "switch" | "menuitemcheckbox" | "menuitemradio", _) => {
                sort::TICK
            }
            _ if node.editable => sort::FIELD,
            ("combobox" | "listbox" | "slider", _) => sort::CHOICE,
            (_, "a") => sort::PRESS,
            _ if self.facts[id].control.is_some() => sort::PRESS,
            _ => sort::CONTENT,
        }
    }

    /// The element that stands for a control, what is inside it and its bare wrappers.
    pub fn family(&self, id: NodeId) -> NodeId {
        let mut head = self.facts[id].control.unwrap_or(id);
        while let Some(parent) = self.tree.node(head).parent {
            let (outer, inner) = (self.tree.node(parent), self.tree.node(head));
            let is_extra = |other: &NodeId| {
                let is_inert = |inner| !self.tree.node(inner).interactive;
                *other == head
                    || !self.tree.node(*other).visible
                    || (self.tree.node(*other).text.is_empty()
                        && self.tree.within(*other).all(is_inert))
            };
            let siblings = self.tree.children(parent);
            if !outer.own_text.is_empty()
                || siblings.len() > 3
                || !siblings.iter().all(is_extra)
                || (inner.text.is_empty() && siblings.len() > 1)
            {
                break;
            }
            head = parent;
        }
        head
    }

    /// A count that is pinned to a control, and changes without the control changing.
    fn is_badge(&self, id: NodeId) -> bool {
        let node = self.tree.node(id);
        let is_count = |text: &str| text.trim_matches(['(', ')', '+']).parse::<u32>().is_ok();
        let classes = node.attribute("class").unwrap_or_default();
        let is_marked = || {
            ["badge", "count", "label", "pill", "unread"].iter().any(|word| classes.contains(word))
        };
        is_count(&node.text) && (is_marked() || matches!(node.tag.as_str(), "sup" | "small"))
    }

    /// The name, and whether it is the text within the element.
    pub fn name_of(&self, id: NodeId) -> (String, bool) {
        let node = self.tree.node(id);
        let is_authored =
            !node.name.is_empty() && (node.text.is_empty() || !node.labels.is_empty());
        if is_authored {
            return (joined([node.name.as_str()], LONGEST_NAME), false);
        }
        if node.name.is_empty() && !node.caption.is_empty() {
            return (node.caption.clone(), false);
        }
        let inside = self.tree.within(id);
        if inside.end() - id > 20 {
            return (self.lead(id).to_owned(), true);
        }
        let has_value = inside
            .clone()
            .any(|inner| self.tree.node(inner).editable || self.tree.node(inner).tag == "select");
        let mut name = match () {
            _ if has_value => self.lead(id).to_owned(),
            _ if node.name.is_empty() => node.text.clone(),
            _ => node.name.clone(),
        };
        for badge in inside.skip(1).filter(|inner| self.is_badge(*inner)) {
            if let Some(at) = name.rfind(&self.tree.node(badge).text) {
                name.replace_range(at..at + self.tree.node(badge).text.len(), " ");
            }
        }
        // Icon fonts draw private-use characters.
        name.retain(|letter| !('\u{e000}'..='\u{f8ff}').contains(&letter));
        (joined([name.as_str()], LONGEST_NAME), true)
    }

    /// The first visible words within an element.
    fn lead(&self, id: NodeId) -> &str {
        self.facts[id].lead.get_or_init(|| {
            let inside = self.tree.within(id).take(40).filter(|inner| !self.is_badge(*inner));
            let shown = inside
                .map(|inner| self.tree.node(inner))
                .filter(|node| node.visible && node.tag != "option");
            joined(shown.map(|node| node.own_text.as_str()), LONGEST_LEAD)
        })
    }

    /// Whether `other` is stamped from the same template as `holder`, which holds `target`. Its
    /// text then belongs to another element of the same kind, not to this one.
    fn is_fellow(&self, other: NodeId, holder: NodeId, target: NodeId) -> bool {
        let (a, b) = (self.tree.node(other), self.tree.node(holder));
        let first_class = |node: &'a Node| {
            node.attribute("class").and_then(|class| class.split_whitespace().next())
        };
        a.tag == b.tag
            && !matches!(a.tag.as_str(), "td" | "th")
            && self.facts[other].tags & tag_bit(self.tree.node(target)) != 0
            && (matches!(
                a.tag.as_str(),
                "tr" | "li" | "article" | "section" | "fieldset" | "ul" | "form"
            ) || (holder != target
                && first_class(a) == first_class(b)
                && (first_class(a).is_some() || self.facts[other].tags == self.facts[holder].tags)))
    }

    fn neighbours(&self, id: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        let (siblings, place) = (self.tree.siblings(id), self.facts[id].place);
        let near = place.saturating_sub(REACH)..siblings.len().min(place + REACH + 1);
        let first = (near.start > 0).then_some(0);
        first.into_iter().chain(near).map(|at| siblings[at]).filter(move |other| *other != id)
    }

    /// The text beside `holder`, but for that of its fellows; and whether it has any of those.
    fn beside(&self, holder: NodeId, target: NodeId) -> (String, bool) {
        let own =
            self.tree.node(holder).parent.map(|parent| self.tree.node(parent).own_text.as_str());
        let (mut texts, mut has_fellow, mut is_past_fellow) = (Vec::from_iter(own), false, false);
        for other in self.neighbours(holder) {
            let is_fellow = self.is_fellow(other, holder, target);
            has_fellow |= is_fellow;
            if is_fellow && other < holder {
                // What comes before a fellow is that one's caption.
                texts.truncate(1);
            }
            is_past_fellow |= is_fellow && other > holder;
            if !is_fellow && !is_past_fellow {
                texts.push(self.lead(other));
            }
        }
        (joined(texts, LONGEST_TEXT), has_fellow)
    }

    /// Whether the element is so much of the page that its text is near nothing in particular.
    fn is_vast(&self, id: NodeId) -> bool {
        let size = self.facts[id].size;
        size > 60 && size * 3 > self.facts.len()
    }

    fn caption_of(&self, id: NodeId) -> &str {
        let tree = self.tree;
        let has_only_it = |holder: &NodeId| tree.node(*holder).text == tree.node(id).text;
        let outer = tree.ancestors(id).take(3).take_while(has_only_it).last().unwrap_or(id);
        let cell = std::iter::once(id)
            .chain(tree.ancestors(id))
            .take(3)
            .find(|at| tree.node(*at).tag == "td");
        let header = cell.and_then(|cell| {
            let table = tree.ancestors(cell).find(|above| tree.node(*above).tag == "table")?;
            let first_row = (table..cell).find(|inner| tree.node(*inner).tag == "tr")?;
            tree.children(first_row)
                .get(self.facts[cell].place)
                .copied()
                .filter(|header| tree.node(*header).tag == "th")
        });
        let before =
            header.or_else(|| Some(tree.siblings(outer)[self.facts[outer].place.checked_sub(1)?]));
        let beside = tree.node(outer).parent.map_or("", |parent| &tree.node(parent).own_text);
        let text = before.filter(|_| beside.is_empty()).map_or(beside, |before| self.lead(before));
        if text.len() <= LONGEST_CAPTION { text } else { "" }
    }

    fn add_surroundings(&self, id: NodeId, print: &mut Fingerprint) {
        let start = self.facts[id].control.unwrap_or(id);
        let mut has_met_item = false;
        for (depth, holder) in
            std::iter::once(start).chain(self.tree.ancestors(start)).take(12).enumerate()
        {
            let node = self.tree.node(holder);
            if matches!(node.tag.as_str(), "body" | "html") || print.around.len() == LEVELS_AROUND {
                break;
            }
            let (text, has_fellow) = self.beside(holder, id);
            let is_item =
                has_fellow || matches!(node.role.as_str(), "row" | "listitem" | "article");
            if is_item
                && !std::mem::replace(&mut has_met_item, true)
                && depth <= 5
                && self.facts[holder].size < 80
            {
                print.row = joined(print.around.iter().map(String::as_str), LONGEST_TEXT);
                print.row_number = self.facts[holder].place + 1;
            }
            if node.parent.is_some_and(|parent| self.is_vast(parent)) && !has_fellow && depth > 1 {
                break;
            }
            if !text.is_empty() {
                print.around.push(text);
            }
        }
    }

    pub fn fingerprint(&self, id: NodeId) -> Fingerprint {
        let (tree, node) = (self.tree, self.tree.node(id));
        let attribute = |name| joined(node.attribute(name), LONGEST_NAME);
        let (name, name_is_text) = self.name_of(id);
        let inside = || tree.within(id).skip(1).take(6).map(|inner| tree.node(inner));
        let control = tree.node(self.facts[id].control.unwrap_or(id));
        let hints = ["title", "placeholder", "aria-label", "alt"]
            .into_iter()
            .filter_map(|name| node.attribute(name));
        let own_text = Some(node.text.as_str()).filter(|_| !name_is_text && node.interactive);
        let hints =
            hints.chain(inside().filter_map(|inner| inner.attribute("alt"))).chain(own_text);
        let icons = inside().filter(|inner| inner.text.is_empty()).flat_map(|icon| {
            let file = icon
                .attribute("src")
                .or(icon.attribute("href"))
                .filter(|src| !src.starts_with("data:"));
            [
                icon.attribute("class"),
                file.and_then(|src| src.split('?').next()?.rsplit('/').next()),
            ]
        });
        // A field's data attributes may mirror its value.
        let is_telling = |name: &str| {
            let is_data = name.starts_with("data-") && !TEST_IDS.contains(&name) && !node.editable;
            is_data || ["rel", "for", "aria-controls", "autocomplete", "src"].contains(&name)
        };
        let data = node.attributes.iter().filter(|(name, value)| {
            is_telling(name) && value.len() < 60 && !value.starts_with("data:")
        });
        let ancestors = tree
            .ancestors(id)
            .map(|above| tree.node(above))
            .filter(|above| !matches!(above.tag.as_str(), "body" | "html"));
        let named = ancestors
            .clone()
            .take(ANCESTORS)
            .flat_map(|above| [above.attribute("id"), above.attribute("class")]);

        let mut print = Fingerprint {
            tag: node.tag.clone(),
            role: node.role.clone(),
            sort: self.sort_of(id).to_owned(),
            input_type: attribute("type"),
            hint: joined(hints.filter(|hint| *hint != name), LONGEST_NAME),
            name,
            name_is_text,
            id: attribute("id"),
            test_id: joined(
                [tree.capture.test_id_attribute()]
                    .iter()
                    .chain(&TEST_IDS)
                    .find_map(|name| node.attribute(name)),
                LONGEST_NAME,
            ),
            field: attribute("name"),
            href: control
                .attribute("href")
                .map(|href| steady_address(href, &tree.capture.url))
                .unwrap_or_default(),
            value: if node.editable { String::new() } else { attribute("value") },
            class: attribute("class"),
            icon: joined(icons.flatten(), LONGEST_LEAD),
            data: joined(
                data.map(|(_, value)| value.split('?').next().unwrap_or_default()),
                LONGEST_NAME,
            ),
            heading: self.facts[id]
                .heading
                .map(|heading| self.lead(heading).to_owned())
                .unwrap_or_default(),
            caption: if node.interactive { "" } else { self.caption_of(id) }.to_owned(),
            ancestors: joined(named.flatten(), LONGEST_TEXT),
            path: joined(ancestors.take(10).map(|above| above.tag.as_str()), LONGEST_TEXT),
            bounds: node.bounds.map(Vec::from).unwrap_or_default(),
            ..Fingerprint::default()
        };
        self.add_surroundings(id, &mut print);
        print
    }
}

/// A link's address without the page's own origin, credentials, or values long enough to be tokens.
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
    let host = if host == split_origin(page).0 { "" } else { host };
    let is_token = |piece: &str| piece.len() > 16 && piece.contains(char::is_numeric);
    let pieces = path.split_inclusive(['/', '?', '&', '=', '#']).filter(|piece| !is_token(piece));
    joined([format!("{host}{}", pieces.collect::<String>()).as_str()], LONGEST_NAME)
}
