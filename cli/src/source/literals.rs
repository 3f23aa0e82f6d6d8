//! Finds the string literals in Rust source, and the methods that they are passed to.

use std::ops::Range;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

pub struct StringLiteral {
    pub value: String,
    pub range: Range<usize>,
    /// The method calls whose arguments contain the literal, outermost first. Each is the method's
    /// name and the byte offset of that name.
    pub methods: Vec<(String, usize)>,
    /// True if the literal is directly an argument of the last of `methods`, and not inside a block
    /// or a macro call there.
    pub is_argument: bool,
}

impl StringLiteral {
    /// Returns the method that takes the literal directly as an argument, if there is one.
    pub fn method(&self) -> Option<&str> {
        self.methods.last().filter(|_| self.is_argument).map(|(name, _)| name.as_str())
    }
}

/// Returns all string literals in the tokens, at any depth and in no particular order.
pub(super) fn find(tokens: TokenStream) -> Vec<StringLiteral> {
    let mut found = Vec::new();
    // Each entry holds a group's tokens, and the `methods` and `is_argument` of the literals in it.
    let mut to_visit = vec![(tokens, Vec::new(), false)];
    while let Some((stream, methods, is_argument)) = to_visit.pop() {
        let tokens = Vec::from_iter(stream);
        for (at, token) in tokens.iter().enumerate() {
            match token {
                TokenTree::Group(group) => {
                    let is_call = group.delimiter() == Delimiter::Parenthesis;
                    let method = method_ending(&tokens[..at]).filter(|_| is_call);
                    let inner = methods.iter().cloned().chain(method.clone()).collect();
                    to_visit.push((group.stream(), inner, method.is_some()));
                }
                TokenTree::Literal(literal) => {
                    if let syn::Lit::Str(text) = syn::Lit::new(literal.clone()) {
                        found.push(StringLiteral {
                            value: text.value(),
                            range: literal.span().byte_range(),
                            methods: methods.clone(),
                            is_argument,
                        });
                    }
                }
                _ => {}
            }
        }
    }
    found
}

/// If the tokens end with a dot and a name, returns the name and its byte offset.
fn method_ending(tokens: &[TokenTree]) -> Option<(String, usize)> {
    let [.., TokenTree::Punct(dot), TokenTree::Ident(name)] = tokens else { return None };
    (dot.as_char() == '.').then(|| (name.to_string(), name.span().byte_range().start))
}
