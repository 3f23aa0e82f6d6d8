//! Spells a Rust regular expression for JavaScript's `u` mode, so that it means the same in the
//! page. Flags and Unicode classes are already spelled out in the parsed form.

use regex::Regex;
use regex_syntax::hir::{Class, Hir, HirKind, Look};

const WORD: &str = r"[\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}]";

pub(super) fn translate(regex: &Regex) -> String {
    spell(&regex_syntax::parse(regex.as_str()).expect("the pattern has been compiled before"))
}

fn spell(hir: &Hir) -> String {
    let letter = |letter: char| format!(r"\u{{{:x}}}", u32::from(letter));
    let range = |start: char, end: char| format!("{}-{}", letter(start), letter(end));
    match hir.kind() {
        HirKind::Empty => String::new(),
        HirKind::Literal(text) => String::from_utf8_lossy(&text.0).chars().map(letter).collect(),
        HirKind::Class(Class::Unicode(class)) => {
            format!("[{}]", class.iter().map(|r| range(r.start(), r.end())).collect::<String>())
        }
        HirKind::Class(Class::Bytes(class)) => {
            let ranges = class.iter().map(|r| range(r.start().into(), r.end().into()));
            format!("[{}]", ranges.collect::<String>())
        }
        HirKind::Look(look) => spell_look(*look),
        HirKind::Repetition(repeat) => {
            let most = repeat.max.map(|most| most.to_string()).unwrap_or_default();
            format!("(?:{}){{{},{most}}}", spell(&repeat.sub), repeat.min)
        }
        HirKind::Capture(group) => spell(&group.sub),
        HirKind::Concat(pieces) => pieces.iter().map(spell).collect(),
        HirKind::Alternation(choices) => {
            format!("(?:{})", choices.iter().map(spell).collect::<Vec<_>>().join("|"))
        }
    }
}

fn spell_look(look: Look) -> String {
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
