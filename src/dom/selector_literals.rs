//! Parses the quoted texts and regular expressions in Playwright's selector strings, as in
//! `text="Save"` and `role=button[name=/save/i]`.

use super::Matcher;

/// Returns the text between a pair of single or double quotes, without the backslashes that escape
/// its characters. Returns `None` if `text` is not in quotes.
pub(super) fn unquote(text: &str) -> Option<String> {
    let quote = text.chars().next().filter(|first| ['"', '\''].contains(first))?;
    let mut letters = text[1..].strip_suffix(quote)?.chars();
    let mut unquoted = String::new();
    while let Some(letter) = letters.next() {
        unquoted.push(if letter == '\\' { letters.next().unwrap_or(letter) } else { letter });
    }
    Some(unquoted)
}

/// Parses a JavaScript regular expression such as `/^total/i`. Returns `None` if `text` does not
/// have that form.
pub(super) fn regex_literal(text: &str) -> Option<Matcher> {
    let (source, flags) = text.strip_prefix('/')?.rsplit_once('/')?;
    let is_regex = flags.chars().all(|flag| "dgimsuvy".contains(flag));
    is_regex.then(|| Matcher::JsRegex { source: source.to_owned(), flags: flags.to_owned() })
}
