//! Prepares texts and link addresses for a fingerprint, the description of an element that a
//! passing test stores in a file of the project. Stored text must be short, free of secrets, and
//! the same in every run.

use crate::dom::without_tokens;
use crate::heal::text::compare::{has_words, is_time, normalized, without_times};
use crate::naming::digest;

/// The most characters that a fingerprint keeps of a name or of a link's address.
pub(super) const LONGEST_NAME: usize = 120;

/// The most characters that a fingerprint keeps of an id, a class list or similar markup.
pub(super) const LONGEST_MARKUP: usize = 100;

/// The most characters that a fingerprint keeps of a heading or another text near the element.
pub(super) const LONGEST_TEXT_NEARBY: usize = 60;

/// The most characters in a caption, the short text just before an element.
pub(super) const LONGEST_CAPTION: usize = 30;

/// Returns `text` with anything that looks like an access token masked, cut to `limit` characters.
/// A cut text ends in `…`, so that the code which masks secrets before the file is written knows
/// that the text may end in the first part of a secret.
pub(super) fn shortened(text: &str, limit: usize) -> String {
    let text = without_tokens(text.trim());
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// Returns a nearby text as a fingerprint stores it: shortened, and without times and dates.
/// Returns `None` if no words are left.
pub(super) fn stored_text(piece: &str) -> Option<String> {
    Some(shortened(&without_times(piece), LONGEST_TEXT_NEARBY)).filter(|text| has_words(text))
}

/// Returns the first text of a row (a table row, list item or card) as a fingerprint stores it.
/// Dates and times are kept, because they identify a slot in a calendar. A time with seconds is
/// dropped, unless the text has no other words. A long text is cut and ends in a digest of the
/// whole, so that rows that start alike still differ.
pub(super) fn title_of_row(piece: &str) -> String {
    let words = piece.split(' ').filter(|word| !is_time(word) || word.matches(':').count() < 2);
    let whole = words.collect::<Vec<_>>().join(" ");
    let title = shortened(if has_words(&whole) { &whole } else { piece }, LONGEST_TEXT_NEARBY);
    match whole.chars().count() > LONGEST_TEXT_NEARBY {
        true => format!("{title} [{}]", &digest(normalized(&whole).as_bytes())[..4]),
        false => title,
    }
}

/// Returns a link's address in a form that is the same in every run and safe to store. The scheme,
/// port, credentials and the page's own host are dropped, access tokens are masked, and a long
/// address is cut. Each query value other than a number from 0 to 255 becomes a digest. Returns an
/// empty string for `#`, and for a `javascript:` or `data:` address.
pub(super) fn stable_address(href: &str, page_url: &str) -> String {
    /// Returns the URL's host and all that follows its origin. A relative URL has an empty host.
    fn split_origin(url: &str) -> (&str, &str) {
        let Some((_, rest)) =
            url.split_once("//").filter(|(scheme, _)| !scheme.contains(['/', '?', '#']))
        else {
            return ("", url);
        };
        let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        let host = authority.rsplit('@').next().unwrap_or_default();
        (host.split(':').next().unwrap_or_default(), path)
    }
    if href == "#" || href.starts_with("javascript:") || href.starts_with("data:") {
        return String::new();
    }
    let (host, path) = split_origin(href);
    let (path, query) =
        path.split_once('?').map_or((path, None), |(path, query)| (path, Some(query)));
    let stable_pair = |pair: &str| match pair.split_once('=') {
        Some((name, value)) if value.parse::<u8>().is_err() => {
            format!("{name}={}", &digest(value.as_bytes())[..6])
        }
        _ => pair.to_owned(),
    };
    let query = query.map(|query| query.split('&').map(stable_pair).collect::<Vec<_>>().join("&"));
    let path = query.map_or(path.to_owned(), |query| format!("{path}?{query}"));
    let is_own_host = host.is_empty() || host == split_origin(page_url).0;
    let address = if is_own_host { path } else { format!("//{host}{path}") };
    shortened(&address, LONGEST_NAME)
}
