//! Method calls among tokens.

use std::ops::Range;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

pub(super) struct Call {
    pub name: String,
    /// From its name to its closing bracket.
    pub range: Range<usize>,
    arguments: TokenStream,
}

/// A call in a file.
pub(super) struct Found {
    /// The call, and those chained after it.
    pub chain: Vec<Call>,
    /// What it is called on, if that is a plain name such as `page` or `self.page`.
    pub receiver: Option<String>,
    /// Where that name starts, if a statement starts with it.
    pub statement_start: Option<usize>,
    /// The body of the module that it is in.
    pub module: TokenStream,
}

/// Calls joined by dots, as a run has written them.
pub(super) fn parse(text: &str) -> Vec<Call> {
    chain(&Vec::from_iter(text.parse::<TokenStream>().unwrap_or_default()))
}

fn is_punct(token: Option<&TokenTree>, sign: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == sign)
}

fn chain(mut tokens: &[TokenTree]) -> Vec<Call> {
    let mut calls = Vec::new();
    while let [TokenTree::Ident(name), TokenTree::Group(group), rest @ ..] = tokens
        && group.delimiter() == Delimiter::Parenthesis
    {
        let range = name.span().byte_range().start..group.span().byte_range().end;
        calls.push(Call { name: name.to_string(), range, arguments: group.stream() });
        tokens = if is_punct(rest.first(), '.') { &rest[1..] } else { &[] };
    }
    calls
}

/// The calls of `method` on a line.
pub(super) fn find(file: &TokenStream, method: &str, line: usize) -> Vec<Found> {
    let (mut found, mut to_visit) = (Vec::new(), vec![(file.clone(), file.clone(), false)]);
    while let Some((stream, module, is_block)) = to_visit.pop() {
        let tokens = Vec::from_iter(stream);
        for (at, token) in tokens.iter().enumerate() {
            let (before, span) = (&tokens[..at], token.span());
            match token {
                _ if !(span.start().line..=span.end().line).contains(&line) => {}
                TokenTree::Group(group) => {
                    let module = if opens_module(before) { group.stream() } else { module.clone() };
                    to_visit.push((group.stream(), module, group.delimiter() == Delimiter::Brace));
                }
                TokenTree::Ident(name) if name == method && is_punct(before.last(), '.') => {
                    let (chain, receiver) = (chain(&tokens[at..]), receiver(&tokens[..at - 1]));
                    let start = receiver
                        .as_ref()
                        .and_then(|name| at.checked_sub(2 * name.split('.').count()));
                    let is_statement = |start: &usize| match tokens[..*start].last() {
                        Some(TokenTree::Group(block)) => block.delimiter() == Delimiter::Brace,
                        Some(other) => is_punct(Some(other), ';'),
                        None => is_block,
                    };
                    let statement_start = start
                        .filter(is_statement)
                        .map(|start| tokens[start].span().byte_range().start);
                    found.extend((!chain.is_empty()).then(|| Found {
                        chain,
                        receiver,
                        statement_start,
                        module: module.clone(),
                    }));
                }
                _ => {}
            }
        }
    }
    found
}

/// Whether a group that follows these tokens is a module's body.
pub(super) fn opens_module(before: &[TokenTree]) -> bool {
    matches!(before, [.., TokenTree::Ident(keyword), TokenTree::Ident(_)] if keyword == "mod")
}

fn receiver(before: &[TokenTree]) -> Option<String> {
    let [earlier @ .., TokenTree::Ident(name)] = before else { return None };
    match earlier.split_last() {
        _ if name == "await" || is_punct(earlier.last(), '$') => None,
        Some((last, rest)) if is_punct(Some(last), '.') => {
            Some(format!("{}.{name}", receiver(rest)?))
        }
        Some((last, rest)) if is_punct(Some(last), ':') && is_punct(rest.last(), ':') => None,
        _ => Some(name.to_string()),
    }
}

impl Call {
    pub fn starts_link(&self) -> bool {
        self.name.ends_with("locator") || self.name.starts_with("get_by_")
    }

    /// The tokens of its arguments, with those of any group in the group's place.
    pub fn leaves(&self) -> Vec<TokenTree> {
        fn flatten(token: TokenTree) -> Vec<TokenTree> {
            match token {
                TokenTree::Group(group) => group.stream().into_iter().flat_map(flatten).collect(),
                leaf => vec![leaf],
            }
        }
        self.arguments.clone().into_iter().flat_map(flatten).collect()
    }

    /// Whether its arguments are the same literals as those that a run saw, however they are spelled.
    pub fn has_arguments_of(&self, seen: &Self) -> bool {
        let meaning = |call: &Self| {
            let word = |token: TokenTree| match token {
                TokenTree::Literal(literal) => Some(match syn::Lit::new(literal) {
                    syn::Lit::Str(text) => format!("{:?}", text.value()),
                    syn::Lit::Int(number) => number.base10_digits().to_owned(),
                    _ => String::new(),
                }),
                TokenTree::Ident(name) if name != "mendwright" && name != "prelude" => {
                    Some(name.to_string())
                }
                _ => None,
            };
            call.leaves().into_iter().filter_map(word).collect::<Vec<_>>()
        };
        meaning(self) == meaning(seen)
    }

    /// Whether there is a comment within it, or between it and a call that ends at `after`.
    pub fn has_comment(&self, source: &str, after: usize) -> bool {
        let start = if after == 0 { self.range.start } else { after };
        let slashes = |range: Range<usize>| source[range].matches('/').count();
        let in_tokens: usize =
            self.leaves().iter().map(|token| slashes(token.span().byte_range())).sum();
        slashes(start..self.range.end) > in_tokens
    }
}
