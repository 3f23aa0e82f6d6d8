//! Decides whether two texts on a page are the same to a reader, in any language. Case, spacing and
//! punctuation make no difference, except for punctuation in a number, as in "1.50" or "-5". Every
//! word and every number does make a difference. Healing, the search for the element that a broken
//! locator meant, compares the names of elements, and the texts around them, with these functions.

use icu_normalizer::ComposingNormalizerBorrowed;

/// Whether the character is whitespace, punctuation or an invisible formatting character.
fn is_punctuation(letter: char) -> bool {
    letter.is_whitespace()
        || "-_.,:;!?'\"()[]{}*/\\|·¿¡、。「」『』・،؟".contains(letter)
        || ('\u{2000}'..='\u{2027}').contains(&letter)
        || ('\u{fe00}'..='\u{fe0f}').contains(&letter)
}

/// Whether the character is an arrow, a shape or an emoji. An element's name may gain or lose these
/// and stay the same, but may not swap them for others: "Move ↑" is not "Move ↓".
fn is_decoration(letter: char) -> bool {
    "«»‹›¶×".contains(letter)
        || ('\u{2190}'..='\u{2bff}').contains(&letter)
        || ('\u{1f000}'..'\u{20000}').contains(&letter)
}

/// Whether the text has a letter or a digit.
pub(in crate::heal) fn has_words(text: &str) -> bool {
    text.contains(char::is_alphanumeric)
}

pub(in crate::heal) fn is_question(text: &str) -> bool {
    text.trim_end().ends_with(['?', '？', '؟'])
}

/// Whether the text contains a time of day or a full date. IP addresses do not count, and neither
/// do version numbers, unless they have the shape of a date, as "10.12.14" has.
pub(in crate::heal) fn is_time(text: &str) -> bool {
    // Tests the lengths of the digit groups in each stretch of digits and `separators`: "9:30" has
    // the lengths 1 and 2.
    let has_numbers = |separators: &[char], are_plausible: fn(&[usize]) -> bool| {
        let runs =
            text.split(|letter: char| !letter.is_ascii_digit() && !separators.contains(&letter));
        let lengths = |run: &str| {
            run.trim_matches(separators).split(separators).map(str::len).collect::<Vec<_>>()
        };
        runs.map(lengths).any(|lengths| are_plausible(&lengths))
    };
    text.contains(|letter: char| letter.is_ascii_digit())
        && (has_numbers(&[':'], |lengths| matches!(lengths, [1 | 2, 2, ..]))
            || has_numbers(&['-', '/', '.'], |lengths| {
                matches!(lengths, [4, 1 | 2, 1 | 2] | [1 | 2, 1 | 2, 4] | [2, 2, 2])
            }))
}

/// Returns the text without its times and dates, which often differ each time a test is run.
pub(in crate::heal) fn without_times(text: &str) -> String {
    text.split(' ').filter(|word| !is_time(word)).collect::<Vec<_>>().join(" ")
}

/// Returns the text in lower case, without spacing, punctuation and decorations. Minus signs and
/// separators within numbers are kept, so that "1.50" differs from "150".
pub(in crate::heal) fn normalized(text: &str) -> String {
    let folded = match text.is_ascii() {
        true => text.to_ascii_lowercase(),
        false => ComposingNormalizerBorrowed::new_nfkc().normalize(text).to_lowercase(),
    };
    let mut kept = String::with_capacity(folded.len());
    let mut letters = folded.chars().peekable();
    let mut before = ' ';
    while let Some(letter) = letters.next() {
        let precedes_digit = letters.peek().is_some_and(char::is_ascii_digit);
        let is_within_number = before.is_ascii_digit() && !letter.is_whitespace();
        let is_minus = matches!(letter, '-' | '–' | '−') && !before.is_alphanumeric();
        if letter.is_ascii_alphanumeric()
            || (precedes_digit && (is_within_number || is_minus))
            || !(is_punctuation(letter) || is_decoration(letter))
        {
            kept.push(letter);
        }
        before = letter;
    }
    kept
}

/// Whether two texts differ at most in case, spacing, punctuation that is not part of a number, and
/// decorations. If both texts have decorations, those must be the same.
pub(in crate::heal) fn is_same_text(a: &str, b: &str) -> bool {
    a == b || (normalized(a) == normalized(b) && !has_different_decorations(a, b))
}

/// Whether both texts have decorations, and those differ.
fn has_different_decorations(a: &str, b: &str) -> bool {
    let decorations =
        |text: &str| text.chars().filter(|letter| is_decoration(*letter)).collect::<String>();
    let (of_a, of_b) = (decorations(a), decorations(b));
    !of_a.is_empty() && !of_b.is_empty() && of_a != of_b
}

/// Returns a name without the keyboard shortcut at its end, as in "Save (Ctrl+S)" or "Search ⌘K".
pub(in crate::heal) fn without_shortcut(name: &str) -> &str {
    const MODIFIERS: [&str; 10] =
        ["Ctrl+", "Ctrl-", "Ctrl ", "Strg+", "Cmd+", "Alt+", "Shift+", "⌘", "⌥", "⇧"];
    let start = MODIFIERS.iter().filter_map(|key| name.find(key)).min();
    let start = start.filter(|start| has_words(&name[..*start]) && name.len() - start <= 20);
    &name[..start.unwrap_or(name.len())]
}

/// Whether the text is a whole number from 0 to 999. A larger number is more likely a year or an id
/// than a count.
pub(in crate::heal) fn is_count(text: &str) -> bool {
    text.parse::<u32>().is_ok_and(|count| count < 1000)
}

/// Returns a name without the count at its end, as in "Comments (5)".
pub(in crate::heal) fn without_count(name: &str) -> &str {
    let counted = name.strip_suffix([')', '）']).and_then(|name| name.rsplit_once(['(', '（']));
    let counted = counted.filter(|(words, count)| has_words(words) && is_count(count));
    counted.map_or(name, |(words, _)| words)
}

/// Whether two names have the same numbers, apart from a count at their end.
pub(in crate::heal) fn has_same_numbers(a: &str, b: &str) -> bool {
    numbers_in(without_count(a)) == numbers_in(without_count(b))
}

/// Returns only the letters of a text, in lower case.
pub(in crate::heal) fn letters_of(text: &str) -> String {
    text.replace(|letter: char| !letter.is_alphabetic(), "").to_lowercase()
}

fn numbers_in(text: &str) -> Vec<&str> {
    text.split(|letter: char| !letter.is_numeric()).filter(|run| !run.is_empty()).collect()
}

/// Whether `text` can be found in `pieces`, allowing for markup that splits text differently. That
/// is so if `text` equals one piece, or is several pieces joined, or if one piece contains `text`
/// and is some of `neighbours` joined. `neighbours` are `text` itself and the texts that stood
/// beside it: with the neighbours "Ada" and "Lovelace", "Ada" appears in the piece "Ada Lovelace".
/// A `text` that ends in "…" has been cut off, and so may end in the middle of a piece.
pub(in crate::heal) fn appears_in(text: &str, neighbours: &[String], pieces: &[String]) -> bool {
    let wanted = normalized(text);
    let pieces: Vec<String> = pieces.iter().map(|piece| normalized(piece)).collect();
    let is_merged = |piece: &String| {
        piece.contains(&wanted)
            && is_concatenation_of(
                piece,
                &neighbours.iter().map(|neighbour| normalized(neighbour)).collect::<Vec<_>>(),
                false,
            )
    };
    pieces.contains(&wanted)
        || is_concatenation_of(&wanted, &pieces, text.ends_with('…'))
        || pieces.iter().any(is_merged)
}

/// Whether `whole` is some of the `parts` joined together, each used at most once. Two numbers are
/// never joined into one. If `is_cut`, `whole` was truncated and may end in the middle of a part.
fn is_concatenation_of(mut whole: &str, parts: &[String], is_cut: bool) -> bool {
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
        assert!(appears_in("Order 1042", &[], &texts("Order|1042|Tea")));
        assert!(appears_in("Ada", &texts("Ada|Lovelace"), &texts("Ada Lovelace")));
        assert!(!appears_in("Green tea", &texts("Green tea"), &texts("Green tea, large")));
        assert!(!appears_in("Order 104", &[], &texts("Order|1042")));
        assert!(!appears_in("Item 11", &[], &texts("Item 1|1")));
    }
}
