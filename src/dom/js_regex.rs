//! Translates a Rust regular expression into a JavaScript one for the `u` flag, so that a user's
//! `Regex` matches the same texts in the page.
//!
//! The translation starts from the parsed form of the pattern, in which flags such as `(?i)` and
//! classes such as `\d` have been expanded into plain character ranges.

use regex::Regex;
use regex_syntax::hir::{Class, Hir, HirKind, Look};

/// The characters that Rust's Unicode `\w` matches. JavaScript's `\w` matches only ASCII.
const WORD: &str = r"[\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}]";

/// Returns the source of the equivalent JavaScript pattern. That pattern only tests for a match:
/// capture groups and lazy repetition are not kept.
pub(super) fn translate(regex: &Regex) -> String {
    translate_hir(
        &regex_syntax::parse(regex.as_str()).expect("the pattern has been compiled before"),
    )
}

fn translate_hir(hir: &Hir) -> String {
    let escape = |letter: char| format!(r"\u{{{:x}}}", u32::from(letter));
    let range = |start: char, end: char| format!("{}-{}", escape(start), escape(end));
    match hir.kind() {
        HirKind::Empty => String::new(),
        HirKind::Literal(text) => String::from_utf8_lossy(&text.0).chars().map(escape).collect(),
        HirKind::Class(Class::Unicode(class)) => {
            format!("[{}]", class.iter().map(|r| range(r.start(), r.end())).collect::<String>())
        }
        HirKind::Class(Class::Bytes(class)) => {
            let ranges = class.iter().map(|r| range(r.start().into(), r.end().into()));
            format!("[{}]", ranges.collect::<String>())
        }
        HirKind::Look(look) => translate_assertion(*look),
        HirKind::Repetition(repeat) => {
            let max = repeat.max.map(|max| max.to_string()).unwrap_or_default();
            format!("(?:{}){{{},{max}}}", translate_hir(&repeat.sub), repeat.min)
        }
        HirKind::Capture(group) => translate_hir(&group.sub),
        HirKind::Concat(pieces) => pieces.iter().map(translate_hir).collect(),
        HirKind::Alternation(choices) => {
            format!("(?:{})", choices.iter().map(translate_hir).collect::<Vec<_>>().join("|"))
        }
    }
}

/// Translates an anchor or a word boundary.
fn translate_assertion(look: Look) -> String {
    // A lookbehind and a lookahead. `before` and `after` are `=` where a word character must be on
    // that side, and `!` where none may be.
    let edge =
        |word: &str, before: char, after: char| format!("(?<{before}{word})(?{after}{word})");
    let boundary = || format!("(?:{}|{})", edge(WORD, '!', '='), edge(WORD, '=', '!'));
    match look {
        Look::Start => "^".to_owned(),
        Look::End => "$".to_owned(),
        Look::StartLF => r"(?<![^\n])".to_owned(),
        Look::EndLF => r"(?![^\n])".to_owned(),
        Look::StartCRLF => r"(?<![^\r\n])(?!(?<=\r)\n)".to_owned(),
        Look::EndCRLF => r"(?![^\r\n])(?!(?<=\r)\n)".to_owned(),
        Look::WordAscii => r"\b".to_owned(),
        Look::WordAsciiNegate => r"\B".to_owned(),
        Look::WordUnicode => boundary(),
        Look::WordUnicodeNegate => format!("(?!{})", boundary()),
        Look::WordStartAscii => edge(r"\w", '!', '='),
        Look::WordEndAscii => edge(r"\w", '=', '!'),
        Look::WordStartUnicode => edge(WORD, '!', '='),
        Look::WordEndUnicode => edge(WORD, '=', '!'),
        Look::WordStartHalfAscii => r"(?<!\w)".to_owned(),
        Look::WordEndHalfAscii => r"(?!\w)".to_owned(),
        Look::WordStartHalfUnicode => format!("(?<!{WORD})"),
        Look::WordEndHalfUnicode => format!("(?!{WORD})"),
    }
}
