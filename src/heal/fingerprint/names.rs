//! Works out the name that a user sees for an element, and describes its icon if it shows no words.
//! Both go into the element's fingerprint, the description by which a later run finds the element
//! again if its locator breaks.

use super::classify::is_badge;
use super::fingerprinter::{ElementName, Fingerprinter};
use super::stored_text::{LONGEST_NAME, shortened};
use crate::dom::{ElementKind, NameSource, NodeId};
use crate::heal::text::compare::{has_words, is_same_text};

/// An element with more descendants than this is named by the start of its text only.
const MAX_DESCENDANTS_IN_NAME: usize = 20;
/// How many elements of a subtree are searched for an icon and its alternative text.
const ELEMENTS_OF_AN_ICON: usize = 6;

/// Whether the character is in Unicode's private use area, where icon fonts keep their glyphs.
fn is_private_use(letter: char) -> bool {
    ('\u{e000}'..='\u{f8ff}').contains(&letter)
}

impl<'a> Fingerprinter<'a> {
    /// Returns the text directly inside the element, if it is visible and has words. Badges (small
    /// counts, as of unread messages) and the options of a `<select>` do not count.
    pub(super) fn direct_text(&self, id: NodeId) -> Option<&'a str> {
        let node = self.tree.node(id);
        let is_shown = node.visible && !node.own_text.is_empty() && node.tag != "option";
        (is_shown && has_words(&node.own_text) && !is_badge(node)).then_some(&node.own_text)
    }

    /// Returns the element's name, which is computed once and cached.
    pub(in crate::heal) fn name_of(&self, id: NodeId) -> &ElementName {
        self.facts[id].name.get_or_init(|| self.read_name(id))
    }

    /// Computes the element's name from the first of these that has words: its visible text, its
    /// label, a hint such as its title, or the text next to it. The visible text is not used for a
    /// text field, a select, a list box, a slider or a frame.
    fn read_name(&self, id: NodeId) -> ElementName {
        let tree = self.tree;
        let node = self.tree.node(id);
        let takes_value = matches!(
            self.kind_of(id),
            ElementKind::Field | ElementKind::Choice | ElementKind::Frame
        );
        let shown = if takes_value { String::new() } else { self.shown_text(id) };
        let label =
            node.labels.iter().rfind(|label| Some(label.as_str()) != node.attribute("aria-label"));
        let shows_words = has_words(&shown);
        let mut possible_hints: Vec<&str> = Vec::new();
        if !shows_words && label.is_none() {
            possible_hints.push(&node.name);
        }
        for name in ["aria-label", "title", "placeholder", "alt"] {
            possible_hints.extend(node.attribute(name));
        }
        if !shows_words {
            // Also take hints from inside the element, such as the `alt` of an icon in a button.
            for inner in tree.subtree(id).take(ELEMENTS_OF_AN_ICON) {
                for name in ["alt", "title", "aria-label"] {
                    possible_hints.extend(tree.node(inner).attribute(name));
                }
            }
        }
        let mut hints: Vec<String> = Vec::new();
        for hint in possible_hints {
            let hint = shortened(&hint.replace(is_private_use, ""), LONGEST_NAME);
            if hint.contains(char::is_alphabetic)
                && !hints.iter().any(|known| is_same_text(known, &hint))
            {
                hints.push(hint);
            }
        }
        let (text, source) = match label {
            _ if shows_words => (shown, NameSource::Text),
            Some(label) if has_words(label) => (shortened(label, LONGEST_NAME), NameSource::Label),
            _ if !hints.is_empty() => (hints.remove(0), NameSource::Hint),
            _ if has_words(&node.caption) => {
                (shortened(&node.caption, LONGEST_NAME), NameSource::Label)
            }
            _ => Default::default(),
        };
        hints.retain(|hint| !is_same_text(hint, &text));
        ElementName { text, source, hints }
    }

    /// Returns the text that an element shows, without badges and the options of a `<select>`.
    /// Hidden parts are left out if the element itself is visible, and text for screen readers is
    /// left out if the element is interactive. A button that has words keeps its badge. For an
    /// element with many descendants, only the visible texts of the first ones are used.
    pub(super) fn shown_text(&self, id: NodeId) -> String {
        let tree = self.tree;
        let node = self.tree.node(id);
        let inside = tree.subtree(id);
        if inside.end() - id > MAX_DESCENDANTS_IN_NAME {
            let pieces =
                inside.take(MAX_DESCENDANTS_IN_NAME).filter_map(|inner| self.direct_text(inner));
            return shortened(&pieces.collect::<Vec<_>>().join(" "), LONGEST_NAME);
        }
        let mut text = node.text.clone();
        let mut last_skipped = id;
        // A count on a button says how many things the button acts on, and so is part of its name.
        let keeps_count = node.role == "button" && node.text.contains(char::is_alphabetic);
        for inner in inside.skip(1).filter(|inner| !tree.node(*inner).text.is_empty()) {
            let part = tree.node(inner);
            let is_for_screen_readers = node.interactive
                && part.bounds.is_some_and(|[_, _, width, height]| {
                    width * height <= 1 && part.text == part.own_text
                });
            let is_unseen =
                (node.visible && !part.visible) || is_for_screen_readers || part.tag == "select";
            if inner > last_skipped && (is_unseen || (is_badge(part) && !keeps_count)) {
                last_skipped = *tree.subtree(inner).end();
                if let Some(at) = text.rfind(&part.text) {
                    text.replace_range(at..at + part.text.len(), " ");
                }
            }
        }
        // Prefer the accessible name if it is longer and has the same words. The accessible name
        // has a space between two blocks, such as two `<div>`s, and the element's text may have
        // none.
        let is_spaced = node.name.len() > text.len() && is_same_text(&node.name, &text);
        let text = if is_spaced { &node.name } else { &text };
        let words: Vec<&str> = text
            .split(|c: char| c.is_whitespace() || is_private_use(c))
            .filter(|word| !word.is_empty())
            .collect();
        shortened(&words.join(" "), LONGEST_NAME)
    }

    /// Describes the element's icon as a list of strings: first a mark for each picture or symbol,
    /// such as `drawing:1x9fk2` or `sign:×`, then classes that may name the icon, such as
    /// `fa-trash`. Returns an empty list if the element is named by words in it, in a label or next
    /// to it, or is a form field or a frame.
    pub(super) fn icon_of(&self, id: NodeId) -> Vec<String> {
        let tree = self.tree;
        let node = self.tree.node(id);
        let name = self.name_of(id);
        let shows_words = !name.text.is_empty() && name.source != NameSource::Hint;
        if shows_words || !matches!(self.kind_of(id), ElementKind::Clickable | ElementKind::Content)
        {
            return Vec::new();
        }
        let mut pictures = Vec::new();
        let mut signs = Vec::new();
        let mut classes = Vec::new();
        for inner in tree.subtree(id).take(ELEMENTS_OF_AN_ICON) {
            let inner = tree.node(inner);
            if node.visible && !inner.visible {
                continue;
            }
            if !inner.picture.is_empty() {
                pictures.push(inner.picture.clone());
            }
            if !inner.own_text.is_empty() && !has_words(&inner.own_text) {
                signs.push(format!("sign:{}", inner.own_text.escape_debug()));
            }
            if inner.text.is_empty() && matches!(&*inner.tag, "i" | "span" | "svg") {
                for class in inner.values_of("class") {
                    if class.contains('-') {
                        classes.push(shortened(class, 40));
                    }
                }
            }
        }
        let mut icon = pictures;
        icon.append(&mut signs);
        icon.append(&mut classes);
        icon.truncate(6);
        icon
    }
}
