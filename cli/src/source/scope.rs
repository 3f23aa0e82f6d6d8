//! Decides how a rewritten locator should name Mendwright's `Role` type in a user's module. Many
//! apps have a `Role` type of their own, so the short name is only used where it is certain to be
//! right.

use proc_macro2::{TokenStream, TokenTree};

use super::calls::opens_module;

/// Returns `Role` or `mendwright::Role`, for the module with this body.
pub(super) fn name_of_role(module: &TokenStream) -> &'static str {
    if has_our_role(module) { "Role" } else { "mendwright::Role" }
}

/// Returns whether `Role` certainly means Mendwright's type throughout the module. That holds if
/// the module has no other `Role`, and either already calls `get_by_role(Role::…)` or imports the
/// type with no glob import that could conflict.
fn has_our_role(module: &TokenStream) -> bool {
    let words = words_of(module.clone());
    let is_word = |at: usize, word: &str| words.get(at).is_some_and(|(found, _)| found == word);
    let (mut is_imported, mut is_used, mut has_other_glob) = (false, false, false);
    for (at, (word, depth)) in words.iter().enumerate() {
        match word.as_str() {
            "enum" | "struct" | "type" | "trait" if is_word(at + 1, "Role") => return false,
            "get_by_role" => is_used |= is_word(at + 1, "Role"),
            "use" => {
                let path = words[at + 1..].iter().map(|(word, _)| word.as_str());
                let path: Vec<&str> = path.take_while(|word| *word != ";").collect();
                let is_ours = path.first() == Some(&"mendwright") && !path.contains(&"as");
                // An import at a depth above 0 is inside a function or a block, and may not apply
                // where the locator is.
                if !is_ours && path.contains(&"Role") || is_ours && *depth > 0 {
                    return false;
                }
                is_imported |=
                    is_ours && (path.contains(&"Role") || path.ends_with(&["prelude", "*"]));
                has_other_glob |= !is_ours && path.contains(&"*");
            }
            _ => {}
        }
    }
    is_used || (is_imported && !has_other_glob)
}

/// Returns the identifiers, stars and semicolons in the tokens, each with the number of brackets
/// around it. The bodies of inner modules are skipped.
fn words_of(stream: TokenStream) -> Vec<(String, usize)> {
    let tokens = Vec::from_iter(stream);
    let words = |(at, token): (usize, &TokenTree)| match token {
        TokenTree::Group(group) if !opens_module(&tokens[..at]) => {
            words_of(group.stream()).into_iter().map(|(word, depth)| (word, depth + 1)).collect()
        }
        TokenTree::Ident(name) => vec![(name.to_string(), 0)],
        TokenTree::Punct(sign) if "*;".contains(sign.as_char()) => vec![(sign.to_string(), 0)],
        _ => Vec::new(),
    };
    tokens.iter().enumerate().flat_map(words).collect()
}
