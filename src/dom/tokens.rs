//! Recognises text that looks like an API key, an access token or a similar random string, all of
//! which are called tokens here.
//!
//! A page's text is stored in memory files, which describe a test's elements and which users
//! commit. Tokens are removed from that text first.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::naming::digest;

/// Matches the tokens that [`is_token`] would miss because separators cut them into short pieces:
/// Base64, and groups of capitals such as `JBSW Y3DP EHPK 3PXP`.
static TOKEN_WITH_SEPARATORS: LazyLock<Regex> = LazyLock::new(|| {
    let base64 = r"[A-Za-z0-9+/]{16,}=+|[A-Za-z0-9/]{3,}\+[A-Za-z0-9+/]{16,}";
    let capitals = r"(?-u:\b)[A-Z0-9]{4,5}(?:[- ][A-Z0-9]{4,5}){3,}(?-u:\b)";
    Regex::new(&format!("{base64}|{capitals}")).expect("the pattern is valid")
});

/// The least length of a token without `-` or `_` that has a digit or mixes upper and lower case.
const SHORTEST_TOKEN: usize = 12;
/// The least length of a token that is made of groups, such as `a7f3k-9x2mq`.
const SHORTEST_GROUPED_TOKEN: usize = 9;
/// The least length of any other token. A shorter run of letters cannot be told from a word.
const SHORTEST_TOKEN_OF_LETTERS: usize = 20;

/// Returns whether `run`, which consists of letters, digits, `_` and `-`, looks like a token.
pub(crate) fn is_token(run: &str) -> bool {
    let has_digit = |text: &str| text.contains(|letter: char| letter.is_ascii_digit());
    let looks_random = |piece: &str| {
        let capitals = piece.bytes().skip(1).filter(u8::is_ascii_uppercase).count();
        let is_mixed_case = capitals * 4 > piece.len() && capitals + 1 < piece.len();
        let is_long = piece.len() >= SHORTEST_TOKEN_OF_LETTERS;
        match has_digit(piece) {
            true => piece.len() >= SHORTEST_TOKEN,
            false => {
                (is_mixed_case && piece.len() >= SHORTEST_TOKEN) || (is_long && !is_word(piece))
            }
        }
    };
    // A token may also consist of short groups, like a licence key or a UUID.
    let is_group_with_digit = |piece: &&str| piece.len() >= 4 && has_digit(piece);
    let pieces = || run.split(['-', '_']);
    let has_scattered_digits = |piece: &&str| {
        piece.split(char::is_alphabetic).filter(|digits| !digits.is_empty()).count() > 1
    };
    pieces().any(looks_random)
        || (run.len() >= 16 && pieces().filter(is_group_with_digit).count() >= 2)
        || (run.len() >= SHORTEST_GROUPED_TOKEN
            && pieces().filter(has_scattered_digits).count() >= 2)
}

/// Returns whether a long run of letters could be a word, such as a German compound. A word is
/// shorter than 32 letters, has vowels throughout, and is not all in capitals.
fn is_word(letters: &str) -> bool {
    let is_vowel = |letter: char| "aeiouy".contains(letter.to_ascii_lowercase());
    letters.len() < 32
        && letters.split(is_vowel).all(|consonants| consonants.len() <= 6)
        && letters.chars().filter(|letter| is_vowel(*letter)).count() * 4 >= letters.len()
        && !letters.bytes().all(|byte| byte.is_ascii_uppercase())
}

/// Returns `text` with a placeholder such as `[token:1a2b]` for each token. The placeholder holds a
/// short digest of the token, so that two texts that differ only in a token, such as two rows of a
/// table, can still be told apart.
pub(crate) fn without_tokens(text: &str) -> String {
    let is_in_run = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '_');
    let placeholder = |token: &str| format!("[token:{}]", &digest(token.as_bytes())[..4]);
    // This cheap test saves running the regular expression on most texts.
    let may_be_split =
        text.len() > 10 && text.contains(|c: char| c.is_ascii_uppercase() || c.is_ascii_digit());
    let text = if may_be_split {
        TOKEN_WITH_SEPARATORS.replace_all(text, |found: &Captures<'_>| placeholder(&found[0]))
    } else {
        text.into()
    };
    let mut clean = String::with_capacity(text.len());
    let mut rest = &*text;
    while rest.len() >= SHORTEST_GROUPED_TOKEN {
        let (between, tail) = rest.split_at(rest.find(is_in_run).unwrap_or(rest.len()));
        let (run, tail) =
            tail.split_at(tail.find(|letter| !is_in_run(letter)).unwrap_or(tail.len()));
        clean.push_str(between);
        match is_token(run) {
            true => clean.push_str(&placeholder(run)),
            false => clean.push_str(run),
        }
        rest = tail;
    }
    clean + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_are_replaced_and_words_are_kept() {
        for key in [
            "sk_live_4eC39HqLyjWDarjtT1zdp7dc",
            "ghp_abcdefghijklmnopqrstuvwxyzABCDEFGHIJ",
            "AKIAIOSFODNNEXAMPLEKEY",
            "0b9e3c52-5a1f-4c6e-9d27-81f0a6b3c4de",
            "7K2M-9QX4-B8RT-3WZP",
            "4111111111111111",
            "xQzRtYpLmNbV",
            "q8Zr+T1x/9aLm2Pw+Vd7/Ks3Yb0=",
            "JBSW Y3DP EHPK 3PXP",
            "XKQP-MWZR-7TBN-HJVC",
            "a7f3k-9x2mq",
        ] {
            let clean = without_tokens(&format!("Key: {key}."));
            assert!(clean.starts_with("Key: [token:") && clean.len() == 18, "{clean}");
        }
        for text in [
            "Order 1042, due 2026-12-29",
            "Donaudampfschifffahrt btn-outline-secondary",
            "stBaseButton-secondary MuiButtonBase-root",
            "変更を保存する",
        ] {
            assert_eq!(without_tokens(text), text);
        }
    }
}
