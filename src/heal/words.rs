//! Words, and when two spellings are the same.

use super::same_text::normalized;
use crate::dom::Node;

/// Words that say what sort of control something is, not which one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Button,
    Link,
    Field,
    Checkbox,
    Select,
    Heading,
    Image,
    Frame,
}

impl Kind {
    pub fn of_word(word: &str) -> Option<Self> {
        Some(match word {
            "btn" | "button" => Self::Button,
            "link" | "lnk" => Self::Link,
            "input" | "field" | "textbox" | "txt" | "textarea" => Self::Field,
            "checkbox" | "chk" => Self::Checkbox,
            "dropdown" | "combobox" | "ddl" => Self::Select,
            "heading" => Self::Heading,
            "img" | "image" => Self::Image,
            "frame" | "iframe" => Self::Frame,
            _ => return None,
        })
    }

    pub fn fits(self, node: &Node) -> bool {
        match self {
            Self::Button => node.role == "button",
            Self::Link => node.role == "link",
            Self::Field => node.editable || node.tag == "select",
            Self::Checkbox => matches!(node.role.as_str(), "checkbox" | "switch"),
            Self::Select => matches!(node.role.as_str(), "combobox" | "listbox"),
            Self::Heading => node.role == "heading",
            Self::Image => node.role == "img",
            Self::Frame => matches!(node.tag.as_str(), "iframe" | "frame"),
        }
    }
}

/// Words that only arrange things on a page. A word that is not listed here is taken to mean
/// something.
const LAYOUT: &str = "app area block body box col column container content contents div flex fluid \
    grid group holder inner layout lg main md outer page panel root row section sm \
    stack view wrap wrapper xl xs form card actions controls fields toolbar";

pub(super) fn is_layout_word(word: &str) -> bool {
    LAYOUT.split(' ').any(|known| known == word)
}

/// Visits the words of a text, split at punctuation, changes of case and digits.
pub(super) fn each_word<'a>(text: &'a str, mut visit: impl FnMut(&'a str)) {
    let (mut start, mut before) = (None, ' ');
    for (at, letter) in text.char_indices() {
        let is_letter = letter.is_alphanumeric();
        let starts_anew = || {
            let ends_acronym = || text[at + letter.len_utf8()..].starts_with(char::is_lowercase);
            before.is_numeric() != letter.is_numeric()
                || (letter.is_uppercase() && (before.is_lowercase() || ends_acronym()))
        };
        if let Some(from) = start.take_if(|_| !is_letter || starts_anew()) {
            visit(&text[from..at]);
        }
        if is_letter && start.is_none() {
            start = Some(at);
        }
        before = letter;
    }
    if let Some(from) = start {
        visit(&text[from..]);
    }
}

/// The words of a text, in lower case.
pub(super) fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    each_word(text, |word| words.push(word.to_lowercase()));
    words
}

/// A hash that ignores case.
pub(super) fn hash_word(word: &str) -> u32 {
    let step = |hash: u32, unit: u32| (hash ^ unit).wrapping_mul(0x0100_0193);
    if word.is_ascii() {
        return word
            .bytes()
            .fold(0x811c_9dc5, |hash, byte| step(hash, byte.to_ascii_lowercase().into()));
    }
    word.chars()
        .flat_map(char::to_lowercase)
        .fold(0x811c_9dc5, |hash, letter| step(hash, letter.into()))
}

/// One spelling for a word that has two, or a usual abbreviation.
pub(super) fn canonical(word: &str) -> String {
    match word {
        "pwd" | "passwd" => "password".to_owned(),
        "msg" => "message".to_owned(),
        "qty" => "quantity".to_owned(),
        "addr" => "address".to_owned(),
        "nav" => "navigation".to_owned(),
        _ if word.len() < 6 => word.to_owned(),
        _ => word.replace("our", "or").replace("isation", "ization").replace("ise", "ize"),
    }
}

/// A text without its case, spacing and punctuation, and with one spelling for each word.
pub(super) fn spelled_alike(text: &str) -> String {
    let text = text.replace('&', " and ").to_lowercase();
    normalized(&text.split(' ').map(canonical).collect::<Vec<_>>().join(" "))
}
