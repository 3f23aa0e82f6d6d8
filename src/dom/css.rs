//! Parses a CSS selector, with Playwright's extensions such as `:has-text()`, into its simple
//! selectors.
//!
//! Our scripts in the browser page (the page scripts) need the simple selectors, such as `a` and
//! `.active`, to match a selector across shadow roots, and get them as JSON. The code that heals a
//! broken locator (finds the element that it meant) needs them to find out which one has stopped
//! matching. Standard ones are kept as text that only the browser interprets, except for `:scope`,
//! `:has()`, `:not()`, `:is()` and `:where()`, which are parsed.

use cssparser::{ParseError, ParseErrorKind, Parser, Token};
use serde::Serialize;

use super::Matcher;

/// How deeply selectors such as `:has(:not(…))` may be nested. The limit is far above real use, and
/// keeps the JSON far below the nesting that the browser's protocol allows.
const DEEPEST_NESTING: usize = 8;

/// A parsed selector list, such as `nav > a.active, button`.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Css {
    pub source: String,
    /// Whether `source` is standard CSS that can be passed to `querySelectorAll` unchanged.
    pub is_native: bool,
    /// The selectors between the commas, each as a sequence of compound selectors.
    pub alternatives: Vec<Vec<CompoundSelector>>,
}

/// Simple selectors that all apply to the same element, such as `a.active`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct CompoundSelector {
    /// The combinator before this compound. For the first compound, it gives the relation to the
    /// element in which the search starts.
    pub combinator: Combinator,
    pub simples: Vec<SimpleSelector>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) enum Combinator {
    #[serde(rename = " ")]
    Descendant,
    #[serde(rename = ">")]
    Child,
    #[serde(rename = "+")]
    NextSibling,
    #[serde(rename = "~")]
    LaterSibling,
}

/// One simple selector. In every variant, `source` is the selector's text as the user wrote it.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub(crate) enum SimpleSelector {
    /// Standard CSS that the browser matches, such as a tag, a class or `:checked`.
    Native {
        source: String,
    },
    Scope {
        source: String,
    },
    Visible {
        source: String,
    },
    HasText {
        source: String,
        matcher: Matcher,
    },
    /// `:text()`, `:text-is()` or `:text-matches()`.
    Text {
        source: String,
        matcher: Matcher,
    },
    Has {
        source: String,
        list: Css,
    },
    Not {
        source: String,
        list: Css,
    },
    Is {
        source: String,
        list: Css,
    },
    /// `:light()`, which does not look inside shadow roots.
    Light {
        source: String,
        list: Css,
    },
    /// `:nth-match()`. `position` counts from 1.
    NthMatch {
        source: String,
        list: Css,
        position: u32,
    },
    /// A selector by position on the screen, such as `:right-of()`. `relation` is the function's
    /// name, and `limit` the greatest distance in pixels.
    Layout {
        source: String,
        list: Css,
        relation: String,
        limit: Option<f32>,
    },
}

type CssResult<T> = Result<T, ParseError<String>>;

impl Css {
    /// Parses `source`. The error says what is wrong, in words for the user.
    pub fn parse(source: &str) -> Result<Self, String> {
        parse_list(&mut Parser::new(source), 0).map_err(|error| match error.kind {
            ParseErrorKind::Custom(reason) => reason,
            ParseErrorKind::Basic(_) => "it is cut short or has a stray character".to_owned(),
        })
    }
}

impl SimpleSelector {
    pub fn source(&self) -> &str {
        match self {
            Self::Native { source }
            | Self::Scope { source }
            | Self::Visible { source }
            | Self::HasText { source, .. }
            | Self::Text { source, .. }
            | Self::Light { source, .. }
            | Self::NthMatch { source, .. }
            | Self::Layout { source, .. }
            | Self::Has { source, .. }
            | Self::Not { source, .. }
            | Self::Is { source, .. } => source,
        }
    }

    /// Returns whether the browser can match this selector without the help of our page scripts.
    fn is_native(&self) -> bool {
        match self {
            Self::Native { .. } => true,
            Self::Has { list, .. } | Self::Not { list, .. } | Self::Is { list, .. } => {
                list.alternatives.iter().all(|chain| has_only_native_parts(chain))
            }
            _ => false,
        }
    }
}

fn parse_error<T>(reason: impl Into<String>) -> CssResult<T> {
    Err(ParseError::custom(reason.into()))
}

/// Parses selectors that are separated by commas. `depth` counts the enclosing pseudo-classes.
fn parse_list(parser: &mut Parser<'_>, depth: usize) -> CssResult<Css> {
    if depth > DEEPEST_NESTING {
        return parse_error(format!("it nests more than {DEEPEST_NESTING} deep"));
    }
    let start = parser.position();
    let alternatives = parser.parse_comma_separated(|parser| parse_alternative(parser, depth))?;
    Ok(from_alternatives(parser.slice_from(start), alternatives))
}

fn from_alternatives(source: &str, alternatives: Vec<Vec<CompoundSelector>>) -> Css {
    let is_native = alternatives
        .iter()
        .all(|chain| chain[0].combinator == Combinator::Descendant && has_only_native_parts(chain));
    Css { source: source.to_owned(), is_native, alternatives }
}

/// Whether a browser understands every simple selector of the chain.
fn has_only_native_parts(chain: &[CompoundSelector]) -> bool {
    chain.iter().all(|compound| compound.simples.iter().all(SimpleSelector::is_native))
}

/// Parses a list of selectors that may end in a number, like the arguments of `:nth-match(a, b,
/// 3)`.
fn parse_list_and_number(parser: &mut Parser<'_>, depth: usize) -> CssResult<(Css, Option<f32>)> {
    let mut lists = Vec::new();
    let mut number = None;
    parser.parse_comma_separated(|parser| {
        if number.is_some() {
            return parse_error("a number must be the last argument");
        }
        match parser.try_parse(Parser::expect_number) {
            Ok(value) => number = Some(value),
            Err(_) => lists.push(parse_list(parser, depth)?),
        }
        Ok(())
    })?;
    if lists.is_empty() {
        return parse_error("a selector must come before the number");
    }
    let source = lists.iter().map(|list| list.source.as_str()).collect::<Vec<_>>().join(",");
    let mut alternatives = Vec::new();
    for mut list in lists {
        alternatives.append(&mut list.alternatives);
    }
    Ok((from_alternatives(&source, alternatives), number))
}

/// Parses one selector without commas, such as `nav > a.active`, into its compound selectors.
fn parse_alternative(parser: &mut Parser<'_>, depth: usize) -> CssResult<Vec<CompoundSelector>> {
    let mut chain: Vec<CompoundSelector> = Vec::new();
    // The combinator that was read since the last simple selector. While it is `None`, the next
    // simple selector belongs to the same compound.
    let mut pending_combinator = Some(Combinator::Descendant);
    loop {
        let start = parser.state();
        let combinator = match parser.next_including_whitespace() {
            Err(_) => break,
            Ok(Token::WhiteSpace(_)) => {
                pending_combinator.get_or_insert(Combinator::Descendant);
                continue;
            }
            Ok(Token::Delim('>')) => Combinator::Child,
            Ok(Token::Delim('+')) => Combinator::NextSibling,
            Ok(Token::Delim('~')) => Combinator::LaterSibling,
            Ok(_) => {
                parser.reset(&start);
                let simple = parse_simple(parser, depth)?;
                match (pending_combinator.take(), chain.last_mut()) {
                    (None, Some(compound)) => compound.simples.push(simple),
                    (pending_combinator, _) => chain.push(CompoundSelector {
                        combinator: pending_combinator.unwrap_or(Combinator::Descendant),
                        simples: vec![simple],
                    }),
                }
                continue;
            }
        };
        // White space before `>`, `+` or `~` was read as a descendant combinator. Replace that.
        let previous = pending_combinator.replace(combinator);
        if previous.is_some_and(|previous| previous != Combinator::Descendant) {
            return parse_error("it has two combinators in a row");
        }
    }
    match pending_combinator {
        _ if chain.is_empty() => parse_error("it is empty, or a part of it is"),
        None | Some(Combinator::Descendant) => Ok(chain),
        Some(_) => parse_error("it ends in a combinator"),
    }
}

fn parse_simple(parser: &mut Parser<'_>, depth: usize) -> CssResult<SimpleSelector> {
    let start = parser.position();
    match parser.next_including_whitespace()?.clone() {
        Token::Colon => return parse_pseudo(parser, start, depth),
        Token::Delim('.') => drop(parser.next_including_whitespace()?),
        Token::SquareBracketBlock => skip_block(parser)?,
        Token::Ident(_) | Token::IDHash(_) | Token::Delim('*') => {}
        Token::Hash(id) => {
            return parse_error(format!("CSS cannot spell this id after `#`; write [id=\"{id}\"]"));
        }
        _ => {
            return parse_error(format!("`{}` has no place in CSS here", parser.slice_from(start)));
        }
    }
    Ok(SimpleSelector::Native { source: parser.slice_from(start).to_owned() })
}

/// Parses a pseudo-class whose colon has been read already. `start` is the position of that colon.
fn parse_pseudo(
    parser: &mut Parser<'_>,
    start: cssparser::SourcePosition,
    depth: usize,
) -> CssResult<SimpleSelector> {
    let source = |parser: &Parser<'_>| parser.slice_from(start).to_owned();
    let function = match parser.next_including_whitespace()?.clone() {
        Token::Colon => {
            return parse_error("a pseudo-element is not an element that can be located");
        }
        Token::Ident(name) if name.eq_ignore_ascii_case("visible") => {
            return Ok(SimpleSelector::Visible { source: source(parser) });
        }
        Token::Ident(name) if name.eq_ignore_ascii_case("scope") => {
            return Ok(SimpleSelector::Scope { source: source(parser) });
        }
        Token::Function(name) => name.to_ascii_lowercase(),
        _ => return Ok(SimpleSelector::Native { source: source(parser) }),
    };
    match function.as_str() {
        "has-text" | "text" | "text-is" | "text-matches" => {
            let texts = parser.parse_nested_block(|parser| {
                parser.parse_comma_separated(|parser| -> CssResult<String> {
                    Ok(parser.expect_string()?.to_string())
                })
            });
            let (source, texts) = (source(parser), texts.unwrap_or_default());
            let matcher = match (function.as_str(), texts.as_slice()) {
                ("has-text", [text]) => {
                    return Ok(SimpleSelector::HasText { source, matcher: Matcher::loose(text) });
                }
                ("text", [text]) => Matcher::loose(text),
                ("text-is", [text]) => Matcher::OwnText(text.clone()),
                ("text-matches", [pattern, flags @ ..]) if flags.len() <= 1 => {
                    Matcher::JsRegex { source: pattern.clone(), flags: flags.concat() }
                }
                _ => return parse_error(format!(":{function}() takes one text in quotes")),
            };
            Ok(SimpleSelector::Text { source, matcher })
        }
        "nth-match" | "right-of" | "left-of" | "above" | "below" | "near" => {
            let (list, number) =
                parser.parse_nested_block(|parser| parse_list_and_number(parser, depth + 1))?;
            let source = source(parser);
            match (function.as_str(), number) {
                ("nth-match", Some(position)) if position >= 1.0 && position.fract() == 0.0 => {
                    Ok(SimpleSelector::NthMatch { source, list, position: position as u32 })
                }
                ("nth-match", _) => {
                    parse_error(":nth-match() takes a selector and a position from 1")
                }
                (_, limit) => {
                    Ok(SimpleSelector::Layout { source, list, relation: function, limit })
                }
            }
        }
        "has" | "not" | "is" | "where" | "light" => {
            let list = parser.parse_nested_block(|parser| parse_list(parser, depth + 1))?;
            let source = source(parser);
            Ok(match function.as_str() {
                "has" => SimpleSelector::Has { source, list },
                "not" => SimpleSelector::Not { source, list },
                "light" => SimpleSelector::Light { source, list },
                _ => SimpleSelector::Is { source, list },
            })
        }
        _ => {
            skip_block(parser)?;
            Ok(SimpleSelector::Native { source: source(parser) })
        }
    }
}

/// Skips the content of the brackets or parentheses that the parser has just opened.
fn skip_block(parser: &mut Parser<'_>) -> CssResult<()> {
    parser.parse_nested_block(|parser| {
        while parser.next().is_ok() {}
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pieces(source: &str) -> Vec<Vec<String>> {
        let css = Css::parse(source).unwrap();
        let sources =
            |c: &CompoundSelector| c.simples.iter().map(|s| s.source().to_owned()).collect();
        css.alternatives.iter().flatten().map(sources).collect()
    }

    #[test]
    fn escaped_and_quoted_punctuation_is_not_syntax() {
        assert_eq!(pieces(r"#\33 -a>.b\,c\:d"), [[r"#\33 -a"], [r".b\,c\:d"]]);
        assert_eq!(
            pieces(r#"a[title="x > y, :visible"]"#),
            [["a", r#"[title="x > y, :visible"]"#]]
        );
    }

    #[test]
    fn standard_css_is_native_and_extensions_are_not() {
        assert!(Css::parse("li:not(.done):has(> a), p:nth-child(2n + 1)").unwrap().is_native);
        for source in ["li:not(:visible)", "p:has(a:has-text('x'))", "> li", ":scope > li"] {
            assert!(!Css::parse(source).unwrap().is_native, "{source}");
        }
    }

    #[test]
    fn malformed_css_is_refused() {
        let deep = format!("{}a{}", ":is(".repeat(5000), ")".repeat(5000));
        for source in ["", "a,", "a >", "a >> b", "#3a", "a::before", ":has-text(x)", "a)", &deep] {
            assert!(Css::parse(source).is_err(), "{source}");
        }
    }
}
