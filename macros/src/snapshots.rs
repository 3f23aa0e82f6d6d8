//! Wraps the unnamed and inline insta snapshot assertions in a test's body in calls to the library.
//!
//! insta numbers the unnamed snapshots of a test with a counter. The library needs to know of each
//! such assertion, so that its name does not collide with that of a page snapshot, and stays the
//! same when the test is retried.

use proc_macro2::{Group, Ident, Spacing, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::{Expr, LitStr, Token};

const BINARY_MACRO: &str = "assert_binary_snapshot";
const TEXT_MACROS: [&str; 9] = [
    "assert_snapshot",
    "assert_debug_snapshot",
    "assert_compact_debug_snapshot",
    "assert_json_snapshot",
    "assert_compact_json_snapshot",
    "assert_yaml_snapshot",
    "assert_csv_snapshot",
    "assert_ron_snapshot",
    "assert_toml_snapshot",
];

/// Returns the tokens with each snapshot assertion wrapped. This works on tokens and not on a
/// syntax tree, so that it also finds an assertion within another macro, such as `with_settings!`.
pub fn wrap_snapshot_calls(tokens: TokenStream) -> TokenStream {
    let mut output = Vec::new();
    for token in tokens {
        let TokenTree::Group(group) = token else {
            output.push(token);
            continue;
        };
        let name = called_macro(&output).unwrap_or_default();
        // insta does not number the snapshots within `allow_duplicates!`, so they stay as they are.
        if name == "allow_duplicates" {
            output.push(group.into());
        } else if is_snapshot_macro(&name) {
            let path = output.split_off(start_of_path(&output));
            let call = wrapped_call(&path, &name, &group);
            output.extend(call.unwrap_or_else(|| quote!(#(#path)* #group)));
        } else if contains_snapshot_macro(&group) {
            output.push(with_tokens(&group, wrap_snapshot_calls(group.stream())).into());
        } else {
            // Keep the original group. A rebuilt group has one span for both of its brackets, which
            // makes compile errors less precise.
            output.push(group.into());
        }
    }
    output.into_iter().collect()
}

fn is_snapshot_macro(name: &str) -> bool {
    name == BINARY_MACRO || TEXT_MACROS.contains(&name)
}

fn contains_snapshot_macro(group: &Group) -> bool {
    group.stream().into_iter().any(|token| match token {
        TokenTree::Group(inner) => contains_snapshot_macro(&inner),
        TokenTree::Ident(name) => is_snapshot_macro(&name.to_string()),
        _ => false,
    })
}

fn is_punct(token: &TokenTree, sign: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == sign)
}

/// Returns the name of the macro, if `tokens` end with `name!`.
fn called_macro(tokens: &[TokenTree]) -> Option<String> {
    match tokens {
        [.., TokenTree::Ident(name), bang] if is_punct(bang, '!') => Some(name.to_string()),
        _ => None,
    }
}

/// Returns the index at which the macro's path begins, in tokens that end with `path::name!`.
fn start_of_path(tokens: &[TokenTree]) -> usize {
    let mut start = tokens.len() - 2;
    while let [.., TokenTree::Punct(first), second] = &tokens[..start]
        && (first.as_char(), first.spacing()) == (':', Spacing::Joint)
        && is_punct(second, ':')
    {
        start -= 2;
        match &tokens[..start] {
            [.., dollar, TokenTree::Ident(_)] if is_punct(dollar, '$') => return start - 2,
            [.., TokenTree::Ident(word)] if word != "return" && word != "break" => start -= 1,
            _ => break,
        }
    }
    start
}

/// Returns a group like `group` with other contents. It keeps the span, from which insta takes the
/// line of a snapshot.
fn with_tokens(group: &Group, tokens: TokenStream) -> Group {
    let mut changed = Group::new(group.delimiter(), tokens);
    changed.set_span(group.span());
    changed
}

/// Returns the wrapped form of one snapshot assertion. Returns `None` for a snapshot that has a
/// name, and for a macro whose path names a module other than `insta`.
fn wrapped_call(path: &[TokenTree], name: &str, arguments: &Group) -> Option<TokenStream> {
    if matches!(path, [.., TokenTree::Ident(module), _, _, _, _] if module != "insta") {
        return None;
    }
    let library = quote!(::mendwright::__private);
    let module = quote!(::core::module_path!());
    let mut tokens = arguments.stream().into_iter();
    // An `@` starts the expected text of an inline snapshot, which only needs to be counted.
    if tokens.any(|token| is_punct(&token, '@')) {
        return Some(quote!({
            #library::count_inline_snapshot(#module, || ());
            #(#path)* #arguments;
        }));
    }
    let [snapshot_name, bound_value] =
        ["name", "value"].map(|name| Ident::new(name, Span::mixed_site()));
    // The assertion is rewritten to take its name from the library. The original text of the
    // value's expression is passed too, since insta stores that text in the snapshot file.
    let written = arguments.stream();
    let (evaluated, named) = if name == BINARY_MACRO {
        let (extension, value) = unnamed_binary.parse2(arguments.stream()).ok()?;
        let name = quote!(&(#snapshot_name.unwrap_or_default() + #extension));
        (
            quote!(#value),
            quote!(#name, #bound_value, ::mendwright::__argument_text!(second: #written)),
        )
    } else {
        let (value, redactions) = unnamed_text.parse2(arguments.stream()).ok()?;
        let redactions = redactions.iter();
        let text = quote!(::mendwright::__argument_text!(first: #written));
        (quote!(&(#value)), quote!(#snapshot_name, #bound_value, #(#redactions,)* #text))
    };
    let named = with_tokens(arguments, named);
    let file = quote_spanned!(arguments.span()=> ::core::file!());
    // The value is evaluated outside the closure, since its expression may contain `.await` or `?`.
    Some(quote!({
        match #evaluated {
            #bound_value => #library::assert_unnamed_snapshot(#module, #file, |#snapshot_name| {
                #(#path)* #named;
            }),
        }
    }))
}

/// Parses `value`, or `value, { redactions }`.
fn unnamed_text(input: ParseStream<'_>) -> syn::Result<(Expr, Option<TokenStream>)> {
    let value = input.parse()?;
    input.parse::<Option<Token![,]>>()?;
    if input.is_empty() {
        return Ok((value, None));
    }
    let keyword: Option<Token![match]> = input.parse()?;
    let dots: Option<Token![..]> = input.parse()?;
    let redactions: Group = input.parse()?;
    input.parse::<Option<Token![,]>>()?;
    // Redactions contain `=>`. A block without one is the value, so the first argument was a name.
    let tokens = Vec::from_iter(redactions.stream());
    match tokens.windows(2).any(|pair| is_punct(&pair[0], '=') && is_punct(&pair[1], '>')) {
        true => Ok((value, Some(quote!(#keyword #dots #redactions)))),
        false => Err(input.error("the snapshot has a name")),
    }
}

/// Parses `".extension", value`.
fn unnamed_binary(input: ParseStream<'_>) -> syn::Result<(String, Expr)> {
    let extension = input.parse::<LitStr>()?.value();
    if !extension.starts_with('.') {
        return Err(input.error("the snapshot has a name"));
    }
    input.parse::<Token![,]>()?;
    let value = input.parse()?;
    input.parse::<Option<Token![,]>>()?;
    Ok((extension, value))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wrapped(source: &str) -> String {
        wrap_snapshot_calls(source.parse().unwrap()).to_string().replace(' ', "")
    }

    #[test]
    fn named_snapshots_and_other_macros_are_left_alone() {
        for source in [
            r#"insta::assert_snapshot!("name",value);"#,
            r#"assert_snapshot!("name",{value});"#,
            r#"assert_json_snapshot!("name",value,{".id"=>"[id]"});"#,
            r#"assert_binary_snapshot!("name.png",bytes);"#,
            "crate::support::assert_snapshot!(value);",
            "insta::allow_duplicates!{assert_snapshot!(value);}",
            "assert_snapshot!();",
        ] {
            assert_eq!(wrapped(source), source);
        }
    }

    #[test]
    fn an_unnamed_snapshot_keeps_its_redactions() {
        for redactions in [r#"{".id"=>"[id]"}"#, r#"match..{".id"=>"[id]"}"#] {
            let call =
                wrapped(&format!("::insta::assert_json_snapshot!(f::<A,B>(),{redactions},)"));
            let named = format!("{{::insta::assert_json_snapshot!(name,value,{redactions},");
            assert!(call.starts_with("{match&(f::<A,B>())") && call.contains(&named), "{call}");
        }
    }
}
