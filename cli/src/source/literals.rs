//! The string literals in Rust source, and the methods that they are passed to.

use std::ops::Range;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

pub struct StringLiteral {
    pub value: String,
    pub range: Range<usize>,
    /// The method calls that it stands within, the outermost first, each with its name's offset.
    pub methods: Vec<(String, usize)>,
    /// It is an argument of the last of `methods` by itself, not a part of a block or a macro call.
    pub is_argument: bool,
}

impl StringLiteral {
    /// The method that takes it as an argument.
    pub fn method(&self) -> Option<&str> {
        self.methods.last().filter(|_| self.is_argument).map(|(name, _)| name.as_str())
    }
}

pub(super) fn find(tokens: TokenStream) -> Vec<StringLiteral> {
    let (mut found, mut to_visit) = (Vec::new(), vec![(tokens, Vec::new(), false)]);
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
                        let (range, methods) = (literal.span().byte_range(), methods.clone());
                        found.push(StringLiteral {
                            value: text.value(),
                            range,
                            methods,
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

/// The name and its offset, if the tokens end with a dot and a name.
fn method_ending(tokens: &[TokenTree]) -> Option<(String, usize)> {
    let [.., TokenTree::Punct(dot), TokenTree::Ident(name)] = tokens else { return None };
    (dot.as_char() == '.').then(|| (name.to_string(), name.span().byte_range().start))
}
