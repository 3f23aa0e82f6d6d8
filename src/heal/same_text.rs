//! When two texts are the same to a person, in any language.

use icu_normalizer::ComposingNormalizerBorrowed;

/// Signs that only arrange a text.
fn is_punctuation(letter: char) -> bool {
    letter.is_whitespace()
        || "-_.,:;!?'\"()[]{}*/\\|·¿¡、。「」『』・،؟".contains(letter)
        || ('\u{2000}'..='\u{2027}').contains(&letter)
        || ('\u{fe00}'..='\u{fe0f}').contains(&letter)
}

/// Arrows, shapes and emoji. A name may gain or lose them, but not swap them for others.
fn is_ornament(letter: char) -> bool {
    "«»‹›¶×".contains(letter)
        || ('\u{2190}'..='\u{2bff}').contains(&letter)
        || ('\u{1f000}'..'\u{20000}').contains(&letter)
}

/// Whether the text has a letter or a digit.
pub(super) fn has_words(text: &str) -> bool {
    text.contains(char::is_alphanumeric)
}

pub(super) fn is_question(text: &str) -> bool {
    text.trim_end().ends_with(['?', '？', '؟'])
}

/// Whether it holds a time of day or a whole date. A version or an IP address is neither.
pub(super) fn is_time(text: &str) -> bool {
    let has_numbers = |signs: &[char], are_plausible: fn(&[usize]) -> bool| {
        let runs = text.split(|letter: char| !letter.is_ascii_digit() && !signs.contains(&letter));
        let lengths =
            |run: &str| run.trim_matches(signs).split(signs).map(str::len).collect::<Vec<_>>();
        runs.map(lengths).any(|lengths| are_plausible(&lengths))
    };
    text.contains(|letter: char| letter.is_ascii_digit())
        && (has_numbers(&[':'], |lengths| matches!(lengths, [1 | 2, 2, ..]))
            || has_numbers(&['-', '/', '.'], |lengths| {
                matches!(lengths, [4, 1 | 2, 1 | 2] | [1 | 2, 1 | 2, 4] | [2, 2, 2])
            }))
}

/// The text without its times and dates, which often differ from run to run.
pub(super) fn without_times(text: &str) -> String {
    text.split(' ').filter(|word| !is_time(word)).collect::<Vec<_>>().join(" ")
}

/// What is left of a text without case, spacing, punctuation and ornaments. Digits, their signs and
/// what separates them stay: "1.50" is not "150".
pub(super) fn normalized(text: &str) -> String {
    let folded = match text.is_ascii() {
        true => text.to_ascii_lowercase(),
        false => ComposingNormalizerBorrowed::new_nfkc().normalize(text).to_lowercase(),
    };
    let mut kept = String::with_capacity(folded.len());
    let (mut letters, mut before) = (folded.chars().peekable(), ' ');
    while let Some(letter) = letters.next() {
        let precedes_digit = letters.peek().is_some_and(char::is_ascii_digit);
        let is_within_number = before.is_ascii_digit() && !letter.is_whitespace();
        let is_minus = matches!(letter, '-' | '–' | '−') && !before.is_alphanumeric();
        if letter.is_ascii_alphanumeric()
            || (precedes_digit && (is_within_number || is_minus))
            || !(is_punctuation(letter) || is_ornament(letter))
        {
            kept.push(letter);
        }
        before = letter;
    }
    kept
}

pub(super) fn is_same_text(a: &str, b: &str) -> bool {
    a == b || (normalized(a) == normalized(b) && !has_other_ornaments(a, b))
}

fn has_other_ornaments(a: &str, b: &str) -> bool {
    let ornaments = |text: &str| text.chars().filter(|it| is_ornament(*it)).collect::<String>();
    let (of_a, of_b) = (ornaments(a), ornaments(b));
    !of_a.is_empty() && !of_b.is_empty() && of_a != of_b
}

/// A name without the keyboard shortcut at its end, as in "Save (Ctrl+S)" or "Search ⌘K".
pub(super) fn without_shortcut(name: &str) -> &str {
    const MODIFIERS: [&str; 10] =
        ["Ctrl+", "Ctrl-", "Ctrl ", "Strg+", "Cmd+", "Alt+", "Shift+", "⌘", "⌥", "⇧"];
    let start = MODIFIERS.iter().filter_map(|key| name.find(key)).min();
    let start = start.filter(|start| has_words(&name[..*start]) && name.len() - start <= 20);
    &name[..start.unwrap_or(name.len())]
}

/// A longer number is more likely a year or an id.
pub(super) fn is_count(text: &str) -> bool {
    text.parse::<u32>().is_ok_and(|count| count < 1000)
}

/// A name without the count at its end, as in "Comments (5)".
pub(super) fn without_count(name: &str) -> &str {
    let counted = name.strip_suffix([')', '）']).and_then(|name| name.rsplit_once(['(', '（']));
    let counted = counted.filter(|(words, count)| has_words(words) && is_count(count));
    counted.map_or(name, |(words, _)| words)
}

/// Whether two names have the same numbers, apart from a count at their end.
pub(super) fn has_same_numbers(a: &str, b: &str) -> bool {
    numbers_in(without_count(a)) == numbers_in(without_count(b))
}

/// A text's letters, in lower case.
pub(super) fn letters_of(text: &str) -> String {
    text.replace(|letter: char| !letter.is_alphabetic(), "").to_lowercase()
}

fn numbers_in(text: &str) -> Vec<&str> {
    text.split(|letter: char| !letter.is_numeric()).filter(|run| !run.is_empty()).collect()
}

/// Whether `text` is one of `pieces`, or was split into several of them, or merged with the
/// `others` that stood beside it.
pub(super) fn is_among(text: &str, others: &[String], pieces: &[String]) -> bool {
    let wanted = normalized(text);
    let pieces: Vec<String> = pieces.iter().map(|piece| normalized(piece)).collect();
    let is_merged = |piece: &String| {
        piece.contains(&wanted)
            && is_made_of(piece, &others.iter().map(|it| normalized(it)).collect::<Vec<_>>(), false)
    };
    pieces.contains(&wanted)
        || is_made_of(&wanted, &pieces, text.ends_with('…'))
        || pieces.iter().any(is_merged)
}

/// Whether `whole` is some of the `parts` run together, each at most once and with no two numbers
/// joined. If it `is_cut`, the last part may be incomplete.
fn is_made_of(mut whole: &str, parts: &[String], is_cut: bool) -> bool {
    let mut unused: Vec<&String> = parts.iter().filter(|part| !part.is_empty()).collect();
    while !whole.is_empty() {
        let fits = |part: &str| {
            let joins_numbers =
                |rest: &str| part.ends_with(char::is_numeric) && rest.starts_with(char::is_numeric);
            whole.strip_prefix(part).is_some_and(|rest| !joins_numbers(rest))
        };
        match (0..unused.len()).filter(|at| fits(unused[*at])).max_by_key(|at| unused[*at].len()) {
            Some(at) => whole = &whole[unused.swap_remove(at).len()..],
            None => return is_cut && unused.iter().any(|part| part.starts_with(whole)),
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_case_spacing_and_punctuation_make_no_difference() {
        for (a, b) in [
            ("E-mail:", "Email"),
            ("Log in", "LOGIN"),
            ("ＯＫ", "ok"),
            ("« Zurück", "zurück"),
            ("保存。", "保存"),
        ] {
            assert!(is_same_text(a, b), "{a}");
        }
        for (a, b) in [
            ("1.50", "150"),
            ("-5", "5"),
            ("$5", "€5"),
            ("C++", "C"),
            ("Move ↑", "Move ↓"),
            ("同意", "不同意"),
            ("ไม่", "ไม้"),
            ("Да", "Нет"),
        ] {
            assert!(!is_same_text(a, b), "{a}");
        }
    }

    #[test]
    fn a_text_may_be_split_or_merged_but_not_lengthened() {
        let texts = |list: &str| list.split('|').map(str::to_owned).collect::<Vec<_>>();
        assert!(is_among("Order 1042", &[], &texts("Order|1042|Tea")));
        assert!(is_among("Ada", &texts("Ada|Lovelace"), &texts("Ada Lovelace")));
        assert!(!is_among("Green tea", &texts("Green tea"), &texts("Green tea, large")));
        assert!(!is_among("Order 104", &[], &texts("Order|1042")));
        assert!(!is_among("Item 11", &[], &texts("Item 1|1")));
    }
}
