//! Finds and compares chains of method calls, such as `.locator("a").first()`, in Rust tokens.

use std::ops::Range;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// One method call.
pub(super) struct Call {
    pub name: String,
    /// The bytes from the method's name to the closing parenthesis.
    pub range: Range<usize>,
    arguments: TokenStream,
}

/// A call that `find` has found in a file, with its surroundings.
pub(super) struct CallInFile {
    /// The call, followed by the calls that are chained after it.
    pub chain: Vec<Call>,
    /// The value that the method is called on, if that is a plain name such as `page` or
    /// `self.page`.
    pub receiver: Option<String>,
    /// The byte offset of the receiver, if a statement starts with it.
    pub statement_start: Option<usize>,
    /// The body of the innermost module around the call.
    pub module: TokenStream,
}

/// Parses calls that are joined by dots, as a test run records them: `locator("a").first()`.
pub(super) fn parse(text: &str) -> Vec<Call> {
    chain(&Vec::from_iter(text.parse::<TokenStream>().unwrap_or_default()))
}

fn is_punct(token: Option<&TokenTree>, sign: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == sign)
}

/// Parses the chain of calls at the start of `tokens`, which begin with a method's name.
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

/// Returns every call of `method` whose name is on the given line, counted from 1.
pub(super) fn find(file: &TokenStream, method: &str, line: usize) -> Vec<CallInFile> {
    let mut found = Vec::new();
    // Each entry holds a group's tokens, the module around them, and whether the group is in
    // braces.
    let mut to_visit = vec![(file.clone(), file.clone(), false)];
    while let Some((stream, module, is_block)) = to_visit.pop() {
        let tokens = Vec::from_iter(stream);
        for (at, token) in tokens.iter().enumerate() {
            let before = &tokens[..at];
            let span = token.span();
            match token {
                _ if !(span.start().line..=span.end().line).contains(&line) => {}
                TokenTree::Group(group) => {
                    let module = if opens_module(before) { group.stream() } else { module.clone() };
                    to_visit.push((group.stream(), module, group.delimiter() == Delimiter::Brace));
                }
                TokenTree::Ident(name) if name == method && is_punct(before.last(), '.') => {
                    let chain = chain(&tokens[at..]);
                    let receiver = receiver(&tokens[..at - 1]);
                    // Each part of the receiver takes two tokens: its name and the dot after it.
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
                    if !chain.is_empty() {
                        found.push(CallInFile {
                            chain,
                            receiver,
                            statement_start,
                            module: module.clone(),
                        });
                    }
                }
                _ => {}
            }
        }
    }
    found
}

/// Returns whether a group that follows these tokens is the body of a module.
pub(super) fn opens_module(before: &[TokenTree]) -> bool {
    matches!(before, [.., TokenTree::Ident(keyword), TokenTree::Ident(_)] if keyword == "mod")
}

/// Returns the plain name, such as `self.page`, that the tokens end with. Returns `None` if they
/// end with anything else, such as a call, `.await`, a path or a macro variable.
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
    /// Returns whether the call searches for other elements, as `locator` and `get_by_text` do.
    /// Calls such as `first` and `exact` only narrow the search before them.
    pub fn starts_new_search(&self) -> bool {
        self.name.ends_with("locator") || self.name.starts_with("get_by_")
    }

    /// Returns the tokens of the call's arguments, with all brackets removed.
    pub fn argument_tokens(&self) -> Vec<TokenTree> {
        fn flatten(token: TokenTree) -> Vec<TokenTree> {
            match token {
                TokenTree::Group(group) => group.stream().into_iter().flat_map(flatten).collect(),
                leaf => vec![leaf],
            }
        }
        self.arguments.clone().into_iter().flat_map(flatten).collect()
    }

    /// Returns whether the call has the same arguments as `seen`, the call that a test run
    /// recorded. Literals are compared by value, and `mendwright::` and `prelude::` in paths are
    /// ignored.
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
            call.argument_tokens().into_iter().filter_map(word).collect::<Vec<_>>()
        };
        meaning(self) == meaning(seen)
    }

    /// Returns whether there is a comment within this call, or between it and the previous call,
    /// which ends at the offset `after`. `after` is 0 if there is no previous call.
    pub fn has_comment(&self, source: &str, after: usize) -> bool {
        let start = if after == 0 { self.range.start } else { after };
        // Comments are not tokens, so a slash that belongs to no token is part of a comment.
        let slashes = |range: Range<usize>| source[range].matches('/').count();
        let in_tokens: usize =
            self.argument_tokens().iter().map(|token| slashes(token.span().byte_range())).sum();
        slashes(start..self.range.end) > in_tokens
    }
}
