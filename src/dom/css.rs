//! Splits CSS into its simple selectors, so that the page can match it across shadow roots and the
//! healer can weigh each piece. What a piece means is left to the browser.

use cssparser::{ParseError, ParseErrorKind, Parser, Token};
use serde::Serialize;

use super::Matcher;

/// Far above real use, and far below the nesting that the protocol's JSON allows.
const DEEPEST_NESTING: usize = 8;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Css {
    pub source: String,
    /// Whether `querySelectorAll` understands it as it stands.
    pub is_native: bool,
    pub alternatives: Vec<Vec<Compound>>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Compound {
    /// How it relates to the compound before it, or to the scope.
    pub combinator: Combinator,
    pub simples: Vec<Simple>,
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

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub(crate) enum Simple {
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
    /// `:light()`, which does not pierce shadow roots.
    Light {
        source: String,
        list: Css,
    },
    /// `:nth-match()`, whose position counts from one.
    NthMatch {
        source: String,
        list: Css,
        position: u32,
    },
    /// Such as `:right-of()`, perhaps with a greatest distance in pixels.
    Layout {
        source: String,
        list: Css,
        relation: String,
        limit: Option<f32>,
    },
}

type Parsed<T> = Result<T, ParseError<String>>;

impl Css {
    /// Fails with a reason for the user.
    pub fn parse(source: &str) -> Result<Self, String> {
        parse_list(&mut Parser::new(source), 0).map_err(|error| match error.kind {
            ParseErrorKind::Custom(reason) => reason,
            ParseErrorKind::Basic(_) => "it is cut short or has a stray character".to_owned(),
        })
    }
}

impl Simple {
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

    fn is_native(&self) -> bool {
        match self {
            Self::Native { .. } => true,
            Self::Has { list, .. } | Self::Not { list, .. } | Self::Is { list, .. } => {
                list.alternatives.iter().flatten().flat_map(|c| &c.simples).all(Self::is_native)
            }
            _ => false,
        }
    }
}

fn refuse<T>(reason: impl Into<String>) -> Parsed<T> {
    Err(ParseError::custom(reason.into()))
}

fn parse_list(parser: &mut Parser<'_>, depth: usize) -> Parsed<Css> {
    if depth > DEEPEST_NESTING {
        return refuse(format!("it nests more than {DEEPEST_NESTING} deep"));
    }
    let start = parser.position();
    let alternatives = parser.parse_comma_separated(|parser| parse_chain(parser, depth))?;
    Ok(css_of(parser.slice_from(start), alternatives))
}

fn css_of(source: &str, alternatives: Vec<Vec<Compound>>) -> Css {
    let is_native = alternatives.iter().all(|chain| {
        chain[0].combinator == Combinator::Descendant
            && chain.iter().flat_map(|compound| &compound.simples).all(Simple::is_native)
    });
    Css { source: source.to_owned(), is_native, alternatives }
}

/// A list of selectors that may end in a number, as in `:nth-match(a, b, 3)`.
fn parse_list_and_number(parser: &mut Parser<'_>, depth: usize) -> Parsed<(Css, Option<f32>)> {
    let (mut lists, mut number) = (Vec::new(), None);
    parser.parse_comma_separated(|parser| {
        if number.is_some() {
            return refuse("a number must be the last argument");
        }
        match parser.try_parse(Parser::expect_number) {
            Ok(value) => number = Some(value),
            Err(_) => lists.push(parse_list(parser, depth)?),
        }
        Ok(())
    })?;
    if lists.is_empty() {
        return refuse("a selector must come before the number");
    }
    let source = lists.iter().map(|list| list.source.as_str()).collect::<Vec<_>>().join(",");
    Ok((css_of(&source, lists.into_iter().flat_map(|list| list.alternatives).collect()), number))
}

fn parse_chain(parser: &mut Parser<'_>, depth: usize) -> Parsed<Vec<Compound>> {
    let mut chain: Vec<Compound> = Vec::new();
    let mut gap = Some(Combinator::Descendant);
    loop {
        let start = parser.state();
        let combinator = match parser.next_including_whitespace() {
            Err(_) => break,
            Ok(Token::WhiteSpace(_)) => {
                gap.get_or_insert(Combinator::Descendant);
                continue;
            }
            Ok(Token::Delim('>')) => Combinator::Child,
            Ok(Token::Delim('+')) => Combinator::NextSibling,
            Ok(Token::Delim('~')) => Combinator::LaterSibling,
            Ok(_) => {
                parser.reset(&start);
                let simple = parse_simple(parser, depth)?;
                match (gap.take(), chain.last_mut()) {
                    (None, Some(compound)) => compound.simples.push(simple),
                    (gap, _) => chain.push(Compound {
                        combinator: gap.unwrap_or(Combinator::Descendant),
                        simples: vec![simple],
                    }),
                }
                continue;
            }
        };
        if gap.replace(combinator).is_some_and(|gap| gap != Combinator::Descendant) {
            return refuse("it has two combinators in a row");
        }
    }
    match gap {
        _ if chain.is_empty() => refuse("it is empty, or a part of it is"),
        None | Some(Combinator::Descendant) => Ok(chain),
        Some(_) => refuse("it ends in a combinator"),
    }
}

fn parse_simple(parser: &mut Parser<'_>, depth: usize) -> Parsed<Simple> {
    let start = parser.position();
    match parser.next_including_whitespace()?.clone() {
        Token::Colon => return parse_pseudo(parser, start, depth),
        Token::Delim('.') => drop(parser.next_including_whitespace()?),
        Token::SquareBracketBlock => skip_block(parser)?,
        Token::Ident(_) | Token::IDHash(_) | Token::Delim('*') => {}
        Token::Hash(id) => {
            return refuse(format!("CSS cannot spell this id after `#`; write [id=\"{id}\"]"));
        }
        _ => return refuse(format!("`{}` has no place in CSS here", parser.slice_from(start))),
    }
    Ok(Simple::Native { source: parser.slice_from(start).to_owned() })
}

fn parse_pseudo(
    parser: &mut Parser<'_>,
    start: cssparser::SourcePosition,
    depth: usize,
) -> Parsed<Simple> {
    let source = |parser: &Parser<'_>| parser.slice_from(start).to_owned();
    let function = match parser.next_including_whitespace()?.clone() {
        Token::Colon => return refuse("a pseudo-element is not an element that can be located"),
        Token::Ident(name) if name.eq_ignore_ascii_case("visible") => {
            return Ok(Simple::Visible { source: source(parser) });
        }
        Token::Ident(name) if name.eq_ignore_ascii_case("scope") => {
            return Ok(Simple::Scope { source: source(parser) });
        }
        Token::Function(name) => name.to_ascii_lowercase(),
        _ => return Ok(Simple::Native { source: source(parser) }),
    };
    match function.as_str() {
        "has-text" | "text" | "text-is" | "text-matches" => {
            let texts = parser.parse_nested_block(|parser| {
                parser.parse_comma_separated(|parser| -> Parsed<String> {
                    Ok(parser.expect_string()?.to_string())
                })
            });
            let (source, texts) = (source(parser), texts.unwrap_or_default());
            let matcher = match (function.as_str(), texts.as_slice()) {
                ("has-text", [text]) => {
                    return Ok(Simple::HasText { source, matcher: Matcher::loose(text) });
                }
                ("text", [text]) => Matcher::loose(text),
                ("text-is", [text]) => Matcher::OwnText(text.clone()),
                ("text-matches", [pattern, flags @ ..]) if flags.len() <= 1 => {
                    Matcher::JsRegex { source: pattern.clone(), flags: flags.concat() }
                }
                _ => return refuse(format!(":{function}() takes one text in quotes")),
            };
            Ok(Simple::Text { source, matcher })
        }
        "nth-match" | "right-of" | "left-of" | "above" | "below" | "near" => {
            let (list, number) =
                parser.parse_nested_block(|parser| parse_list_and_number(parser, depth + 1))?;
            let source = source(parser);
            match (function.as_str(), number) {
                ("nth-match", Some(position)) if position >= 1.0 && position.fract() == 0.0 => {
                    Ok(Simple::NthMatch { source, list, position: position as u32 })
                }
                ("nth-match", _) => refuse(":nth-match() takes a selector and a position from 1"),
                (_, limit) => Ok(Simple::Layout { source, list, relation: function, limit }),
            }
        }
        "has" | "not" | "is" | "where" | "light" => {
            let list = parser.parse_nested_block(|parser| parse_list(parser, depth + 1))?;
            let source = source(parser);
            Ok(match function.as_str() {
                "has" => Simple::Has { source, list },
                "not" => Simple::Not { source, list },
                "light" => Simple::Light { source, list },
                _ => Simple::Is { source, list },
            })
        }
        _ => {
            skip_block(parser)?;
            Ok(Simple::Native { source: source(parser) })
        }
    }
}

fn skip_block(parser: &mut Parser<'_>) -> Parsed<()> {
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
        let sources = |c: &Compound| c.simples.iter().map(|s| s.source().to_owned()).collect();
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
    fn only_our_own_pseudo_classes_need_our_own_matching() {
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
