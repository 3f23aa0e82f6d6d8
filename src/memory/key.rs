//! Builds the key under which a test's memory file stores a locator's elements. A memory file
//! describes the elements that the test's locators found in passing runs.
//!
//! A key consists of the locator and the path of the page's URL. Whatever changes from run to run,
//! such as record ids and generated hashes, is replaced by `*`. Below, "hash" also covers UUIDs and
//! the ids that React generates. Keys are stored in committed files, so the rules for what is
//! replaced must not change.

use std::cell::RefCell;

use crate::redact::Redactor;

/// Identifies one locator on one page within a memory file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct MemoryKey {
    /// The locator with `*` for each hash and each number of two or more digits, as in `#cancel-*`.
    /// Together with `route`, it selects an entry of the file.
    pub locator: String,
    /// The path of the page's URL with `*` for each record id, as in `/orders/*/edit`.
    pub route: String,
    /// The locator with `*` only for hashes and numbers of eight or more digits, which no person
    /// would have typed. Shorter numbers stay, so `#cancel-1042` is unchanged. This form tells
    /// apart locators that share an entry.
    pub written: String,
}

thread_local! {
    /// Caches the last URL and its route, because each action or assertion builds several keys, and
    /// a debug build parses a URL slowly.
    static LAST_ROUTE: RefCell<(String, String)> = RefCell::default();
}

impl MemoryKey {
    /// Keys are written to the memory file, so the secrets in `locator` and `url` are masked.
    pub fn new(locator: &str, url: &str, redactor: &Redactor) -> Self {
        let locator = redactor.mask_secrets(locator);
        let url = redactor.mask_secrets(url);
        Self {
            locator: pattern_of(&locator),
            route: LAST_ROUTE.with_borrow_mut(|(cached_url, route)| {
                if **cached_url != *url {
                    *route = route_of(&url);
                    *cached_url = url.into();
                }
                route.clone()
            }),
            written: without_generated(&locator),
        }
    }
}

/// Returns `text` with `*` for each UUID, React id and hash, and for each run of digits that
/// `should_mask_digits` accepts.
///
/// This function uses no regular expression, since in a debug build that would take much of the
/// time of an action or an assertion.
fn mask(text: &str, should_mask_digits: fn(&str) -> bool) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let word = &rest[..rest.bytes().take_while(u8::is_ascii_alphanumeric).count()];
        let generated = after_uuid(rest).or_else(|| after_react_id(rest));
        if let Some(after) = generated.or(looks_like_hash(word).then(|| &rest[word.len()..])) {
            masked.push('*');
            rest = after;
        } else if word.is_empty() {
            masked.push(first);
            rest = &rest[first.len_utf8()..];
        } else {
            for run in word.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
                let (piece, after) = rest.split_at(run.len());
                masked.push_str(if run[0].is_ascii_digit() && should_mask_digits(piece) {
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

/// If `text` starts with a UUID, returns the text after it.
fn after_uuid(text: &str) -> Option<&str> {
    let (uuid, after) = text.split_at_checked(36)?;
    let fits = |(at, byte): (usize, u8)| match at {
        8 | 13 | 18 | 23 => byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    uuid.bytes().enumerate().all(fits).then_some(after)
}

/// If `text` starts with an id from React's `useId`, such as `:r1:`, `«r1»` or `_r_1_`, returns the
/// text after it.
fn after_react_id(text: &str) -> Option<&str> {
    let (id, ends) = match text.strip_prefix('_') {
        Some(rest) => (rest.strip_prefix(['r', 'R'])?.strip_prefix('_')?, ['_'; 2]),
        None => (text.strip_prefix([':', '«'])?.strip_prefix(['r', 'R'])?, [':', '»']),
    };
    let length = id.bytes().take_while(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'z')).count();
    id[length..].strip_prefix(ends).filter(|_| (1..=6).contains(&length))
}

/// Returns whether a word looks like a hash or a random token: it is long and hexadecimal, or it
/// switches often between letters and digits.
fn looks_like_hash(piece: &str) -> bool {
    let bytes = piece.as_bytes();
    let switches = bytes
        .windows(2)
        .filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit())
        .count();
    let is_hex = bytes.iter().all(u8::is_ascii_hexdigit);
    (is_hex && (bytes.len() >= 8 || (bytes.len() >= 6 && switches > 0)))
        || (bytes.len() >= 5 && switches >= 3)
}

/// Returns `text` with `*` for each hash, and for each number of two or more digits.
pub(crate) fn pattern_of(text: &str) -> String {
    mask(text, |digits| digits.len() >= 2)
}

/// Returns `text` with `*` for each hash, and for each number of eight or more digits, such as a
/// timestamp.
pub(crate) fn without_generated(text: &str) -> String {
    mask(text, |digits| digits.len() >= 8)
}

/// Returns `text` with `*` for each hash and each number.
pub(super) fn without_numbers(text: &str) -> String {
    mask(text, |_| true)
}

/// Returns the URL's path, with `*` for each segment that looks like a record's id, and without a
/// final `index.html` or `/`, except that the root is `/`. A fragment that is a path, as in
/// `#/users/7`, is included. A `file:` URL gives only the file's name, and a scheme other than
/// `http`, `https` and `file` gives only the scheme, as in `about:`. Returns an empty text if `url`
/// is not a URL.
pub(crate) fn route_of(url: &str) -> String {
    let Ok(url) = url::Url::parse(url) else { return String::new() };
    let path = match url.scheme() {
        "http" | "https" => url.path(),
        // Only the file's name is used, since its folder differs from machine to machine.
        "file" => url.path().rsplit('/').next().unwrap_or_default(),
        scheme => return format!("{scheme}:"),
    };
    let fragment = url.fragment().map(|fragment| fragment.trim_start_matches('!'));
    let fragment_path = fragment
        .filter(|fragment| fragment.starts_with('/'))
        .and_then(|fragment_path| fragment_path.split('?').next());
    let whole = format!(
        "{path}{}",
        fragment_path.map(|fragment_path| format!("#{fragment_path}")).unwrap_or_default()
    );
    let is_record_id = |segment: &str| {
        let is_number = segment.parse::<u64>().is_ok();
        let is_token = segment.len() >= 8
            && segment.contains(|letter: char| letter.is_ascii_digit())
            && !segment.contains('.');
        is_number || is_token || pattern_of(segment) != segment
    };
    let segments =
        whole.split('/').map(|segment| if is_record_id(segment) { "*" } else { segment });
    let route = segments.collect::<Vec<_>>().join("/");
    let route = route.trim_end_matches("index.html").trim_end_matches('/');
    if route.is_empty() { "/" } else { route }.to_owned()
}

#[cfg(test)]
mod tests {
    use regex::{Captures, Regex};

    use super::{looks_like_hash, pattern_of};

    /// Compares the hand-written masking with its definition as regular expressions. Keys are
    /// stored in committed files, so the result must never change.
    #[test]
    fn masking_agrees_with_its_regular_expressions() {
        let uuid = "[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}";
        let react = "[:«][rR][0-9a-z]{1,6}[:»]|_[rR]_[0-9a-z]{1,6}_";
        let piece = Regex::new(&format!("({uuid}|{react})|[[:alnum:]]+")).unwrap();
        let number = Regex::new("[0-9]{2,}").unwrap();
        let masked = |found: &Captures| match found.get(1).is_some() || looks_like_hash(&found[0]) {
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
