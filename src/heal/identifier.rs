//! An id, a class or a test id, taken apart into what a person chose and what a machine made.

use std::sync::LazyLock;

use regex::Regex;

use super::words::{Kind, canonical, words};

#[derive(Debug, Default)]
pub(super) struct Identifier {
    /// Without the words for a kind of control.
    pub words: Vec<String>,
    pub kind: Option<Kind>,
    /// Numbers and hashes, which may be noise or may be an identity.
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
                match Kind::of_word(&word) {
                    _ if word.starts_with(char::is_numeric) => identifier.codes.push(word),
                    Some(kind) if identifier.kind.is_none() => identifier.kind = Some(kind),
                    _ => identifier.words.push(canonical(&word)),
                }
            }
        }
        identifier
    }

    /// The words run together, so that `log-in`, `logIn` and `login` are one.
    pub fn stem(&self) -> String {
        self.words.concat()
    }

    /// Whether it is likely to differ in the next build or the next run.
    pub fn looks_generated(&self) -> bool {
        self.codes.iter().any(|code| code.len() > 1)
            || (self.words.is_empty() && self.kind.is_none())
    }
}

/// Letters and digits in a jumble, unlike `step2` or `h1`.
fn is_hash(piece: &str) -> bool {
    let bytes = piece.as_bytes();
    let switches =
        bytes.windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
    let switches = switches.count();
    let is_hex = bytes.iter().all(u8::is_ascii_hexdigit);
    // `address1Line` and `user42name` switch twice, but have whole words in them.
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
