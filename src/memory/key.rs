//! What an entry is filed under, with all that changes from run to run taken out.

use std::sync::LazyLock;

use regex::{Captures, Regex};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Key {
    /// The locator with `*` for its numbers and hashes.
    pub locator: String,
    pub route: String,
    /// The locator with `*` only for what no person would have typed.
    pub written: String,
}

impl Key {
    pub fn new(locator: &str, url: &str) -> Self {
        Self {
            locator: pattern_of(locator),
            route: route_of(url),
            written: without_generated(locator),
        }
    }
}

fn mask(text: &str, is_masked: fn(&str) -> bool) -> String {
    static PIECE: LazyLock<Regex> = LazyLock::new(|| {
        let uuid = "[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}";
        let react = "[:«][rR][0-9a-z]{1,6}[:»]|_[rR]_[0-9a-z]{1,6}_";
        Regex::new(&format!("({uuid}|{react})|[[:alnum:]]+")).expect("a valid pattern")
    });
    static DIGITS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("[0-9]+").expect("a valid pattern"));
    let replace = |piece: &Captures| match piece.get(1).is_some() || is_jumble(&piece[0]) {
        true => "*".to_owned(),
        false => {
            let number =
                |digits: &Captures| if is_masked(&digits[0]) { "*" } else { &digits[0] }.to_owned();
            DIGITS.replace_all(&piece[0], number).into_owned()
        }
    };
    PIECE.replace_all(text, replace).into_owned()
}

/// A hash or a token: hexadecimal, or letters and digits that keep changing places.
fn is_jumble(piece: &str) -> bool {
    let bytes = piece.as_bytes();
    let switches = bytes
        .windows(2)
        .filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit())
        .count();
    let is_hex = bytes.iter().all(u8::is_ascii_hexdigit);
    (is_hex && (bytes.len() >= 8 || (bytes.len() >= 6 && switches > 0)))
        || (bytes.len() >= 5 && switches >= 3)
}

/// `text` with `*` for each hash, and each number of two digits or more.
pub(crate) fn pattern_of(text: &str) -> String {
    mask(text, |digits| digits.len() >= 2)
}

/// `text` with `*` for each hash, and each number as long as a timestamp.
pub(super) fn without_generated(text: &str) -> String {
    mask(text, |digits| digits.len() >= 8)
}

pub(super) fn without_numbers(text: &str) -> String {
    mask(text, |_| true)
}

/// The path, and a fragment that is a path, with `*` for each step that names one record.
fn route_of(url: &str) -> String {
    let Ok(url) = url::Url::parse(url) else { return String::new() };
    let path = match url.scheme() {
        "http" | "https" => url.path(),
        // The folder differs from machine to machine.
        "file" => url.path().rsplit('/').next().unwrap_or_default(),
        scheme => return format!("{scheme}:"),
    };
    let fragment = url.fragment().map(|fragment| fragment.trim_start_matches('!'));
    let inner = fragment
        .filter(|fragment| fragment.starts_with('/'))
        .and_then(|inner| inner.split('?').next());
    let whole = format!("{path}{}", inner.map(|inner| format!("#{inner}")).unwrap_or_default());
    let names_record = |step: &str| {
        let is_number = step.parse::<u64>().is_ok();
        let is_token = step.len() >= 8
            && step.contains(|letter: char| letter.is_ascii_digit())
            && !step.contains('.');
        is_number || is_token || pattern_of(step) != step
    };
    let steps = whole.split('/').map(|step| if names_record(step) { "*" } else { step });
    let route = steps.collect::<Vec<_>>().join("/");
    let route = route.trim_end_matches("index.html").trim_end_matches('/');
    if route.is_empty() { "/" } else { route }.to_owned()
}
