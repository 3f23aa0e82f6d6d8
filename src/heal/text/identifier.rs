//! Splits an id, a class or a test id into the words that a person chose and the codes that a
//! program may have generated. Healing, the search for the element that a broken locator meant,
//! compares the words. It cannot rely on the codes, which may change with each build or page load.

use std::sync::LazyLock;

use regex::Regex;

use super::words::{NamedKind, standard_spelling, words};
use crate::dom::{Node, TEST_ID};

/// A parsed id, class or test id. `login-btn-4821` has the word `login`, the kind "button" and the
/// code `4821`.
#[derive(Debug, Default)]
pub(in crate::heal) struct Identifier {
    /// The words, without the word that gave `kind`. Each is in its standard spelling, so that
    /// different spellings of one word compare equal.
    pub words: Vec<String>,
    /// The kind of element that a word such as `btn` or `link` names. If there are several such
    /// words, the first one counts.
    pub kind: Option<NamedKind>,
    /// Numbers, hashes, UUIDs and React's generated ids. A code may be meaningless, or may say
    /// which data the element shows, as the `1042` of `order-1042` does.
    pub codes: Vec<String>,
}

impl Identifier {
    pub fn parse(text: &str) -> Self {
        static PIECE: LazyLock<Regex> = LazyLock::new(|| {
            let uuid = "[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}";
            let react = "[:«_][rR]_?[0-9a-z]{1,6}[:»]|_[rR]_[0-9a-z]{1,6}_";
            Regex::new(&format!(r"({uuid}|{react})|[\p{{L}}\p{{N}}]+")).expect("a valid pattern")
        });
        let mut identifier = Self::default();
        for piece in PIECE.captures_iter(text) {
            if piece.get(1).is_some() || is_hash(&piece[0]) {
                identifier.codes.push(piece[0].to_lowercase());
                continue;
            }
            for word in words(&piece[0]) {
                match NamedKind::of_word(&word) {
                    _ if word.starts_with(char::is_numeric) => identifier.codes.push(word),
                    Some(kind) if identifier.kind.is_none() => identifier.kind = Some(kind),
                    _ => identifier.words.push(standard_spelling(&word)),
                }
            }
        }
        identifier
    }

    /// Returns the words joined together, so that `log-in`, `logIn` and `login` compare equal.
    pub fn stem(&self) -> String {
        self.words.concat()
    }

    /// Whether the identifier is likely to differ in the next build of the app or the next test
    /// run.
    pub fn looks_generated(&self) -> bool {
        self.codes.iter().any(|code| code.len() > 1)
            || (self.words.is_empty() && self.kind.is_none())
    }
}

/// Whether the text is a jumble of letters and digits, like `x7Ab2` and unlike `step2` or `h1`.
fn is_hash(piece: &str) -> bool {
    let bytes = piece.as_bytes();
    let switches =
        bytes.windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
    let switches = switches.count();
    let is_hex = bytes.iter().all(u8::is_ascii_hexdigit);
    // `address1Line` and `user42name` also switch twice between letters and digits. They differ
    // from a hash in that real words make up most of them.
    let word_letters: usize = words(piece)
        .iter()
        .filter(|word| word.len() >= 4 && word.contains(['a', 'e', 'i', 'o', 'u', 'y']))
        .map(String::len)
        .sum();
    match switches {
        0 => false,
        _ if is_hex && bytes.len() >= 6 => true,
        1 => bytes.len() >= 5 && bytes[0].is_ascii_digit() && word_letters == 0,
        _ => bytes.len() >= 4 && word_letters * 3 < bytes.len() * 2,
    }
}
/// The attributes whose purpose is to identify an element.
pub(in crate::heal) const IDENTIFIER_ATTRIBUTES: [&str; 7] =
    ["id", TEST_ID, "data-test", "data-test-id", "data-cy", "data-qa", "name"];

/// Returns the element's id, test ids and `name` attribute, parsed.
pub(in crate::heal) fn identifiers_of(node: &Node) -> impl Iterator<Item = Identifier> {
    IDENTIFIER_ATTRIBUTES.iter().filter_map(|name| node.attribute(name)).map(Identifier::parse)
}
