//! Splits texts and identifiers into words, and classifies the English words that are common in ids
//! and class names. Healing, the search for the element that a broken locator meant, uses these
//! words to compare a locator with the markup of a page.

use super::compare::normalized;
use crate::dom::Node;

/// A kind of element that a word in an identifier can name, as `btn` does in `login-btn`. Such a
/// word says what type of element is meant, but not which one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::heal) enum NamedKind {
    Button,
    Link,
    Field,
    Checkbox,
    Select,
    Heading,
    Image,
    Frame,
}

impl NamedKind {
    /// Returns the kind that a lowercase word names, or `None` for any other word.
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

    /// Whether the element is of this kind.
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

/// Words in ids and classes that only describe layout. Any word that is not listed here is assumed
/// to carry meaning.
const LAYOUT_WORDS: &str = "\
    app area block body box col column container content contents div flex fluid grid group \
    holder inner layout lg main md outer page panel root row section sm stack view wrap wrapper \
    xl xs form card actions controls fields toolbar";

pub(in crate::heal) fn is_layout_word(word: &str) -> bool {
    LAYOUT_WORDS.split(' ').any(|known| known == word)
}

/// Calls `visit` with each word of the text. Words end at white space and punctuation, before a
/// capital that starts a new word (`parseHTMLTable` has three words), and between letters and
/// digits.
pub(in crate::heal) fn for_each_word<'a>(text: &'a str, mut visit: impl FnMut(&'a str)) {
    let mut start = None;
    let mut previous = ' ';
    for (at, letter) in text.char_indices() {
        let is_alphanumeric = letter.is_alphanumeric();
        let starts_new_word = || {
            let ends_acronym = || text[at + letter.len_utf8()..].starts_with(char::is_lowercase);
            previous.is_numeric() != letter.is_numeric()
                || (letter.is_uppercase() && (previous.is_lowercase() || ends_acronym()))
        };
        if let Some(from) = start.take_if(|_| !is_alphanumeric || starts_new_word()) {
            visit(&text[from..at]);
        }
        if is_alphanumeric && start.is_none() {
            start = Some(at);
        }
        previous = letter;
    }
    if let Some(from) = start {
        visit(&text[from..]);
    }
}

/// Returns the words of a text, in lower case.
pub(in crate::heal) fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for_each_word(text, |word| words.push(word.to_lowercase()));
    words
}

/// Returns the FNV-1a hash of the word in lower case.
pub(in crate::heal) fn hash_word(word: &str) -> u32 {
    let step = |hash: u32, unit: u32| (hash ^ unit).wrapping_mul(0x0100_0193);
    if word.is_ascii() {
        return word
            .bytes()
            .fold(0x811c_9dc5, |hash, byte| step(hash, byte.to_ascii_lowercase().into()));
    }
    let mut hash = 0x811c_9dc5;
    for letter in word.chars() {
        for lowercase in letter.to_lowercase() {
            hash = step(hash, lowercase.into());
        }
    }
    hash
}

/// Returns one standard form of a lowercase word: common abbreviations are written out, and British
/// spellings with "our", "ise" or "isation" become American. A word of under six bytes that is not
/// one of the abbreviations, such as "four" or "rise", stays as it is.
pub(in crate::heal) fn standard_spelling(word: &str) -> String {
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

/// Returns a key that is equal for two spellings of the same text. The key reads `&` as "and", puts
/// each piece between spaces into its standard form, and then drops case, spacing and punctuation.
/// So `Qty` is written out, but `Qty:` is not. It keeps minus signs and the separators within
/// numbers, so that "1.50" differs from "150".
pub(in crate::heal) fn spelling_key(text: &str) -> String {
    let text = text.replace('&', " and ").to_lowercase();
    normalized(&text.split(' ').map(standard_spelling).collect::<Vec<_>>().join(" "))
}
