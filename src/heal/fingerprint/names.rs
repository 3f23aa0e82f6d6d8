//! What an element is called, and what its icon shows.

use super::{Fingerprinter, LONGEST_NAME, shortened};
use crate::dom::{NameSource, Node, NodeId, Sort};
use crate::heal::same_text::{has_words, is_count, is_same_text};

/// The name of a larger element is the start of its text.
const LARGEST_NAMED_WHOLE: usize = 20;
const ELEMENTS_OF_AN_ICON: usize = 6;

#[derive(Clone, Default)]
pub(in crate::heal) struct Name {
    pub text: String,
    pub source: NameSource,
    pub hints: Vec<String>,
}

/// Icon fonts draw private-use characters.
fn is_private_use(letter: char) -> bool {
    ('\u{e000}'..='\u{f8ff}').contains(&letter)
}

/// A count that is pinned to a control, and changes without the control changing.
pub(super) fn is_badge(node: &Node) -> bool {
    is_count(node.text.trim_matches(['(', ')', '+']))
        && !node.interactive
        && (node.looks_like_badge || matches!(node.tag.as_str(), "sup" | "small"))
}

impl Fingerprinter<'_> {
    pub(in crate::heal) fn name_of(&self, id: NodeId) -> &Name {
        self.facts[id].name.get_or_init(|| self.read_name(id))
    }

    fn read_name(&self, id: NodeId) -> Name {
        let (tree, node) = (self.tree, self.tree.node(id));
        let takes_value = matches!(self.sort_of(id), Sort::Field | Sort::Choice | Sort::Frame);
        let shown = if takes_value { String::new() } else { self.shown_text(id) };
        let label =
            node.labels.iter().rfind(|label| Some(label.as_str()) != node.attribute("aria-label"));
        let attributes = ["aria-label", "title", "placeholder", "alt"];
        let inner = tree.within(id).take(ELEMENTS_OF_AN_ICON).filter(|_| !has_words(&shown));
        let of_pictures = inner.flat_map(|inner| {
            ["alt", "title", "aria-label"].map(|name| tree.node(inner).attribute(name))
        });
        let accessible = Some(node.name.as_str()).filter(|_| !has_words(&shown) && label.is_none());
        let mut hints: Vec<String> = Vec::new();
        let own = attributes.map(|name| node.attribute(name));
        for hint in [accessible].into_iter().chain(own).chain(of_pictures).flatten() {
            let hint = shortened(&hint.replace(is_private_use, ""), LONGEST_NAME);
            if hint.contains(char::is_alphabetic)
                && !hints.iter().any(|known| is_same_text(known, &hint))
            {
                hints.push(hint);
            }
        }
        let (text, source) = match label {
            _ if has_words(&shown) => (shown, NameSource::Text),
            Some(label) if has_words(label) => (shortened(label, LONGEST_NAME), NameSource::Label),
            _ if !hints.is_empty() => (hints.remove(0), NameSource::Hint),
            _ if has_words(&node.caption) => {
                (shortened(&node.caption, LONGEST_NAME), NameSource::Label)
            }
            _ => Default::default(),
        };
        hints.retain(|hint| !is_same_text(hint, &text));
        Name { text, source, hints }
    }

    /// The text that an element shows, without badges and the values of its fields.
    pub(super) fn shown_text(&self, id: NodeId) -> String {
        let (tree, node) = (self.tree, self.tree.node(id));
        let inside = tree.within(id);
        if inside.end() - id > LARGEST_NAMED_WHOLE {
            let pieces = inside.take(LARGEST_NAMED_WHOLE).filter_map(|inner| self.piece_of(inner));
            return shortened(&pieces.collect::<Vec<_>>().join(" "), LONGEST_NAME);
        }
        let mut text = node.text.clone();
        let mut left_out_until = id;
        // A count on a button says how many things it acts on, and so is part of its name.
        let keeps_count = node.role == "button" && node.text.contains(char::is_alphabetic);
        for inner in inside.skip(1).filter(|inner| !tree.node(*inner).text.is_empty()) {
            let part = tree.node(inner);
            let is_for_screen_readers = node.interactive
                && part.bounds.is_some_and(|[_, _, width, height]| {
                    width * height <= 1 && part.text == part.own_text
                });
            let is_unseen =
                (node.visible && !part.visible) || is_for_screen_readers || part.tag == "select";
            if inner > left_out_until && (is_unseen || (is_badge(part) && !keeps_count)) {
                left_out_until = *tree.within(inner).end();
                if let Some(at) = text.rfind(&part.text) {
                    text.replace_range(at..at + part.text.len(), " ");
                }
            }
        }
        // The accessible name has spaces between blocks, which the text lacks.
        let is_spaced = node.name.len() > text.len() && is_same_text(&node.name, &text);
        let text = if is_spaced { &node.name } else { &text };
        let words: Vec<&str> = text
            .split(|c: char| c.is_whitespace() || is_private_use(c))
            .filter(|it| !it.is_empty())
            .collect();
        shortened(&words.join(" "), LONGEST_NAME)
    }

    /// The marks of an element's pictures, then the classes that may name them. Empty if it shows
    /// words.
    pub(super) fn icon_of(&self, id: NodeId) -> Vec<String> {
        let (tree, node) = (self.tree, self.tree.node(id));
        let name = self.name_of(id);
        let shows_words = !name.text.is_empty() && name.source != NameSource::Hint;
        if shows_words || !matches!(self.sort_of(id), Sort::Press | Sort::Content) {
            return Vec::new();
        }
        let inside = || tree.within(id).take(ELEMENTS_OF_AN_ICON).map(|inner| tree.node(inner));
        let inside = || inside().filter(|inner| inner.visible || !node.visible);
        let pictures = inside().map(|inner| inner.picture.clone());
        let signs = inside().filter(|inner| !has_words(&inner.own_text)).map(|inner| match &*inner
            .own_text
        {
            "" => String::new(),
            sign => format!("sign:{}", sign.escape_debug()),
        });
        let is_icon =
            |inner: &&Node| inner.text.is_empty() && matches!(&*inner.tag, "i" | "span" | "svg");
        let classes = inside().filter(is_icon).flat_map(|icon| icon.values_of("class"));
        let classes = classes.filter(|class| class.contains('-')).map(|class| shortened(class, 40));
        pictures.chain(signs).filter(|mark| !mark.is_empty()).chain(classes).take(6).collect()
    }
}
