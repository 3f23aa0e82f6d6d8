//! Keeps whatever is shaped like an API key or a token out of memory.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::naming::digest;

/// Keys that no single run of letters and digits gives away: Base64, and short groups.
static SPLIT_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let base64 = r"[A-Za-z0-9+/]{16,}=+|[A-Za-z0-9/]{3,}\+[A-Za-z0-9+/]{16,}";
    let capitals = r"(?-u:\b)[A-Z0-9]{4,5}(?:[- ][A-Z0-9]{4,5}){3,}(?-u:\b)";
    Regex::new(&format!("{base64}|{capitals}")).expect("the pattern is valid")
});

const SHORTEST_TOKEN: usize = 12;
const SHORTEST_GROUPED_TOKEN: usize = 9;
/// Without a digit, only a longer run can be told from words.
const SHORTEST_TOKEN_OF_LETTERS: usize = 20;

/// Whether a run of letters, digits, `_` and `-` looks made by a machine.
pub(crate) fn is_token(run: &str) -> bool {
    let has_digit = |text: &str| text.contains(|letter: char| letter.is_ascii_digit());
    let is_jumbled = |piece: &str| {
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
    // A key may also come in short groups, as a licence key or a UUID does.
    let is_mixed = |piece: &&str| piece.len() >= 4 && has_digit(piece);
    let pieces = || run.split(['-', '_']);
    let has_scattered_digits =
        |piece: &&str| piece.split(char::is_alphabetic).filter(|it| !it.is_empty()).count() > 1;
    pieces().any(is_jumbled)
        || (run.len() >= 16 && pieces().filter(is_mixed).count() >= 2)
        || (run.len() >= SHORTEST_GROUPED_TOKEN
            && pieces().filter(has_scattered_digits).count() >= 2)
}

/// A long word, as German has them, has vowels throughout.
fn is_word(letters: &str) -> bool {
    let is_vowel = |letter: char| "aeiouy".contains(letter.to_ascii_lowercase());
    letters.len() < 32
        && letters.split(is_vowel).all(|consonants| consonants.len() <= 6)
        && letters.chars().filter(|letter| is_vowel(*letter)).count() * 4 >= letters.len()
        && !letters.bytes().all(|byte| byte.is_ascii_uppercase())
}

/// `text` with a short digest in place of each token, so that two rows that differ only in a token
/// can still be told apart.
pub(crate) fn without_tokens(text: &str) -> String {
    let is_in_run = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '_');
    let stand_in = |token: &str| format!("[token:{}]", &digest(token.as_bytes())[..4]);
    let may_be_split =
        text.len() > 10 && text.contains(|it: char| it.is_ascii_uppercase() || it.is_ascii_digit());
    let text = if may_be_split {
        SPLIT_TOKEN.replace_all(text, |found: &Captures<'_>| stand_in(&found[0]))
    } else {
        text.into()
    };
    let (mut clean, mut rest) = (String::with_capacity(text.len()), &*text);
    while rest.len() >= SHORTEST_GROUPED_TOKEN {
        let (between, tail) = rest.split_at(rest.find(is_in_run).unwrap_or(rest.len()));
        let (run, tail) =
            tail.split_at(tail.find(|letter| !is_in_run(letter)).unwrap_or(tail.len()));
        clean.push_str(between);
        match is_token(run) {
            true => clean.push_str(&stand_in(run)),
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
    fn keys_go_and_words_stay() {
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
