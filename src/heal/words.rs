//! Words, and when two spellings are the same.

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

/// Words that only arrange things on a page.
const LAYOUT: &str = "app area block body box col column container content contents div flex fluid \
    grid group holder inner layout legacy lg main md new old outer page panel root row section sm \
    stack view wrap wrapper xl xs form card actions controls fields toolbar";

/// Words that say what state something is in, or that it comes and goes.
const STATE: &str = "active alert busy checked closed collapsed complete completed confirm current \
    danger dialog disabled done drawer dropdown empty enabled error expanded failed focused has \
    hidden invalid is loaded loading menu modal off on open opened overlay pending popover popup \
    ready selected show shown success toast valid visible warning";

pub(super) fn is_layout_word(word: &str) -> bool {
    LAYOUT.split(' ').any(|known| known == word)
}

pub(super) fn is_state_word(word: &str) -> bool {
    STATE.split(' ').any(|known| known == word)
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

/// The letters and digits of a text, in lower case: "E-mail" and "Email" give the same.
pub(super) fn squashed(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase)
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

/// What is left of a text without its case, spacing and punctuation. Signs that change a meaning
/// stay, and so does what separates digits: "1.50" is not "150".
pub(super) fn essence(text: &str) -> String {
    let letters: Vec<char> = text.replace('&', " and ").to_lowercase().chars().collect();
    let mut kept = String::new();
    for (at, &letter) in letters.iter().enumerate() {
        let precedes_digit = letters.get(at + 1).is_some_and(|next| next.is_numeric());
        let follows_digit = at > 0 && letters[at - 1].is_numeric();
        let is_mere_punctuation =
            letter.is_whitespace() || "-‐‑–—_.,:;!?…'’‘\"“”()*/".contains(letter);
        let is_numeric_sign = precedes_digit && (follows_digit || "-–.".contains(letter));
        kept.push(if is_mere_punctuation && !is_numeric_sign { '\0' } else { letter });
    }
    kept.split('\0').map(canonical).collect()
}
