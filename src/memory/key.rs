//! What an entry is filed under, with all that changes from run to run taken out.

use std::cell::RefCell;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Key {
    /// The locator with `*` for its numbers and hashes.
    pub locator: String,
    pub route: String,
    /// The locator with `*` only for what no person would have typed.
    pub written: String,
}

thread_local! {
    /// A URL and its route. Each step asks several times, and a debug build parses a URL slowly.
    static LAST_ROUTE: RefCell<(String, String)> = RefCell::default();
}

impl Key {
    pub fn new(locator: &str, url: &str) -> Self {
        Self {
            locator: pattern_of(locator),
            route: LAST_ROUTE.with_borrow_mut(|(known, route)| {
                if known != url {
                    (*known, *route) = (url.to_owned(), route_of(url));
                }
                route.clone()
            }),
            written: without_generated(locator),
        }
    }
}

/// Without a regex, which in a debug build would be much of the cost of a step.
fn mask(text: &str, is_masked: fn(&str) -> bool) -> String {
    let (mut masked, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(first) = rest.chars().next() {
        let word = &rest[..rest.bytes().take_while(u8::is_ascii_alphanumeric).count()];
        let generated = after_uuid(rest).or_else(|| after_react_id(rest));
        if let Some(after) = generated.or(is_jumble(word).then(|| &rest[word.len()..])) {
            masked.push('*');
            rest = after;
        } else if word.is_empty() {
            masked.push(first);
            rest = &rest[first.len_utf8()..];
        } else {
            for run in word.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
                let (piece, after) = rest.split_at(run.len());
                masked.push_str(if run[0].is_ascii_digit() && is_masked(piece) {
                    "*"
                } else {
                    piece
                });
                rest = after;
            }
        }
    }
    masked
}

fn after_uuid(text: &str) -> Option<&str> {
    let (uuid, after) = text.split_at_checked(36)?;
    let fits = |(at, byte): (usize, u8)| match at {
        8 | 13 | 18 | 23 => byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    uuid.bytes().enumerate().all(fits).then_some(after)
}

/// Such as `:r1:`, `«r1»` or `_r_1_`.
fn after_react_id(text: &str) -> Option<&str> {
    let (id, ends) = match text.strip_prefix('_') {
        Some(rest) => (rest.strip_prefix(['r', 'R'])?.strip_prefix('_')?, ['_'; 2]),
        None => (text.strip_prefix([':', '«'])?.strip_prefix(['r', 'R'])?, [':', '»']),
    };
    let length = id.bytes().take_while(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'z')).count();
    id[length..].strip_prefix(ends).filter(|_| (1..=6).contains(&length))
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

#[cfg(test)]
mod tests {
    use regex::{Captures, Regex};

    use super::{is_jumble, pattern_of};

    /// Keys are stored, so what is masked may never change.
    #[test]
    fn masking_keeps_to_its_definition() {
        let uuid = "[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}";
        let react = "[:«][rR][0-9a-z]{1,6}[:»]|_[rR]_[0-9a-z]{1,6}_";
        let piece = Regex::new(&format!("({uuid}|{react})|[[:alnum:]]+")).unwrap();
        let number = Regex::new("[0-9]{2,}").unwrap();
        let masked = |found: &Captures| match found.get(1).is_some() || is_jumble(&found[0]) {
            true => "*".to_owned(),
            false => number.replace_all(&found[0], "*").into_owned(),
        };
        let parts = "123e4567-e89b-12d3-a456-42661417400 0 7 a f x R r _ _r_ : :r «R » - é face";
        let parts: Vec<_> = parts.split(' ').collect();
        for seed in 0..20_000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let text: String = (0..seed % 12).map(|_| parts[random.usize(..parts.len())]).collect();
            assert_eq!(pattern_of(&text), piece.replace_all(&text, masked), "of {text}");
        }
    }
}
