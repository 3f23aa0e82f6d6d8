//! Parses the selector string that a user passes to `locator("…")`.
//!
//! As in Playwright, the string consists of pieces that are joined by `>>`. A piece may name a
//! selector engine, as in `text=Save` or `role=button`. A piece that names none is CSS, unless it
//! looks like an XPath (`//a`) or is a text in quotes.

use super::selector_literals::{regex_literal, unquote};
use super::{
    Css, Matcher, Query, Selector, SelectorPart, attribute_css, role_selector, rust_literal,
};

/// The longest selector string that is accepted, in bytes.
const LONGEST_SELECTOR: usize = 10_000;

/// The engines that are named after an attribute: `id=save` finds the elements whose `id` is
/// exactly `save`.
const ATTRIBUTE_ENGINES: [&str; 4] = ["id", "data-testid", "data-test-id", "data-test"];

impl SelectorPart {
    /// Returns the part for a call of `locator(selector)`.
    pub fn locator(selector: &str) -> Self {
        Self::new("locator", rust_literal(selector), parse(selector))
    }
}

/// Parses a selector string. Returns [`Query::Invalid`] with the reason if the string is malformed.
pub(super) fn parse(selector: &str) -> Query {
    if selector.len() > LONGEST_SELECTOR {
        return Query::Invalid(format!(
            "the selector is over the limit of {LONGEST_SELECTOR} bytes"
        ));
    }
    match parse_pieces(&split_chain(selector)) {
        Ok(parts) => match <[SelectorPart; 1]>::try_from(parts) {
            Ok([only]) => only.query,
            Err(parts) => Query::Chain(parts.into_iter().collect()),
        },
        Err(reason) => Query::Invalid(reason),
    }
}

/// Splits the selector at each `>>` that is outside quotes. A `>>` at the very end is kept as text,
/// as in `text=Next >>`.
fn split_chain(selector: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    let mut start = 0;
    let mut open_quote = None;
    let mut letters = selector.char_indices();
    while let Some((at, letter)) = letters.next() {
        // In `text=it's`, the apostrophe is part of the text, and does not open a quotation.
        let is_within_bare_text = || {
            let text = selector[start..at].trim_start().strip_prefix("text=");
            text.is_some_and(|text| !text.trim().is_empty())
        };
        match letter {
            '\\' => drop(letters.next()),
            _ if open_quote == Some(letter) => open_quote = None,
            _ if open_quote.is_some() => {}
            '"' | '\'' | '`' if !is_within_bare_text() => open_quote = Some(letter),
            '>' if selector[at..]
                .strip_prefix(">>")
                .is_some_and(|rest| !rest.trim().is_empty()) =>
            {
                pieces.push(&selector[start..at]);
                start = at + 2;
                letters.next();
            }
            _ => {}
        }
    }
    pieces.push(&selector[start..]);
    pieces
}

fn parse_pieces(pieces: &[&str]) -> Result<Vec<SelectorPart>, String> {
    // A star marks the piece whose elements the selector returns, and the later pieces become a
    // filter. So `*css=article >> text=Hello` finds the articles that contain "Hello".
    let is_starred = |piece: &&str| engine_of(piece).is_some_and(|(name, _)| name.starts_with('*'));
    if pieces.iter().copied().filter(is_starred).count() > 1 {
        return Err("only one piece of a selector can start with `*`".to_owned());
    }
    let end = pieces.iter().position(is_starred).map_or(pieces.len(), |starred| starred + 1);
    let parts_of = |pieces: &[&str]| {
        let mut parts = Vec::new();
        for piece in pieces.iter().map(|piece| piece.trim_start()) {
            let written = format!("`{}`", piece.trim_end());
            let queries = parse_piece(piece)?.into_iter();
            parts.extend(queries.map(|query| SelectorPart {
                written: written.clone(),
                site: None,
                query,
            }));
        }
        Ok::<_, String>(parts)
    };
    let mut parts = parts_of(&pieces[..end])?;
    if end < pieces.len() {
        if pieces.iter().filter_map(|piece| engine_of(piece)).any(|(name, _)| name == "nth") {
            return Err("a selector with a piece that starts with `*` takes no `nth=`".to_owned());
        }
        parts.push(SelectorPart::has(Selector::from_iter(parts_of(&pieces[end..])?)));
    }
    Ok(parts)
}

/// Splits a piece such as `text=Save` into the engine's name and the text after the `=`. Returns
/// `None` if the piece does not start with a name and `=`.
fn engine_of(piece: &str) -> Option<(&str, &str)> {
    let (name, body) = piece.split_once('=')?;
    let name = name.trim();
    let is_name = |letter: char| letter.is_ascii_alphanumeric() || "_-:*".contains(letter);
    (!name.is_empty() && name.chars().all(is_name)).then_some((name, body))
}

/// Parses one piece. Only a `role=` piece with conditions gives more than one query.
fn parse_piece(piece: &str) -> Result<Vec<Query>, String> {
    let is_xpath = piece.trim_start_matches('(').starts_with("//") || piece.starts_with("..");
    let (engine, body) = match engine_of(piece) {
        Some((name, body)) => (name.strip_prefix('*').unwrap_or(name), body),
        None if is_xpath => ("xpath", piece),
        None if unquote(piece.trim()).is_some() => ("text", piece),
        None => ("css", piece),
    };
    let css = |source: &str| {
        let css = Css::parse(source).map(Query::Css);
        css.map_err(|reason| format!("the selector is not valid CSS: {reason}"))
    };
    Ok(vec![match (engine, body.trim()) {
        // CSS is not trimmed, since a space at its end may be part of an escape.
        ("css" | "", _) => css(body)?,
        ("xpath", path) => Query::Xpath(path.to_owned()),
        ("text", text) => Query::Text(text_matcher(text)),
        ("role", role) => return role_selector::parse(role),
        ("visible", "true") => Query::Visible(true),
        ("visible", "false") => Query::Visible(false),
        ("visible", _) => return Err("`visible=` takes true or false".to_owned()),
        ("nth", index) => match index.parse::<isize>() {
            Ok(index @ 0..) => Query::Nth(index.unsigned_abs()),
            Ok(from_end) => Query::NthFromEnd(from_end.unsigned_abs() - 1),
            Err(_) => {
                return Err(
                    "`nth=` takes an index from 0, or from -1 for the last match".to_owned()
                );
            }
        },
        (name, value) if ATTRIBUTE_ENGINES.contains(&name) => css(&attribute_css(name, value))?,
        (name, _) => {
            return Err(format!(
                "there is no selector engine `{name}=`; those are css, xpath, text, role, nth, \
                 visible, {}",
                ATTRIBUTE_ENGINES.join(", ")
            ));
        }
    }])
}

/// Parses the text after `text=`: a whole text in quotes, a `/pattern/`, or else a substring.
fn text_matcher(text: &str) -> Matcher {
    let own_text = unquote(text).map(Matcher::OwnText);
    own_text.or_else(|| regex_literal(text)).unwrap_or_else(|| Matcher::loose(text))
}
