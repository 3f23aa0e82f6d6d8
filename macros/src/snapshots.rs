//! Reports the unnamed and inline insta snapshots in a test's body to the library, which keeps their
//! names apart from those of page snapshots, and the same in every try.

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

/// Works on tokens, so that it also finds a call within another macro, such as `with_settings!`.
pub fn report_calls(tokens: TokenStream) -> TokenStream {
    let mut output = Vec::new();
    for token in tokens {
        let TokenTree::Group(group) = token else {
            output.push(token);
            continue;
        };
        let name = called_macro(&output).unwrap_or_default();
        // insta numbers nothing in this block.
        if name == "allow_duplicates" {
            output.push(group.into());
        } else if is_snapshot_macro(&name) {
            let path = output.split_off(start_of_path(&output));
            let call = reported_call(&path, &name, &group);
            output.extend(call.unwrap_or_else(|| quote!(#(#path)* #group)));
        } else if names_a_macro(&group) {
            output.push(with_tokens(&group, report_calls(group.stream())).into());
        } else {
            // A group that is made anew has one span for both of its brackets, which blurs errors.
            output.push(group.into());
        }
    }
    output.into_iter().collect()
}

fn is_snapshot_macro(name: &str) -> bool {
    name == BINARY_MACRO || TEXT_MACROS.contains(&name)
}

fn names_a_macro(group: &Group) -> bool {
    group.stream().into_iter().any(|token| match token {
        TokenTree::Group(inner) => names_a_macro(&inner),
        TokenTree::Ident(name) => is_snapshot_macro(&name.to_string()),
        _ => false,
    })
}

fn is_punct(token: &TokenTree, sign: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == sign)
}

/// The name of the macro, if `tokens` end with `name!`.
fn called_macro(tokens: &[TokenTree]) -> Option<String> {
    match tokens {
        [.., TokenTree::Ident(name), bang] if is_punct(bang, '!') => Some(name.to_string()),
        _ => None,
    }
}

/// Where the path begins, in tokens that end with `path::name!`.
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

/// Keeps the group's span, from which insta takes the line of a snapshot.
fn with_tokens(group: &Group, tokens: TokenStream) -> Group {
    let mut changed = Group::new(group.delimiter(), tokens);
    changed.set_span(group.span());
    changed
}

/// `None` for a snapshot that has a name, and for a macro of another module than `insta`.
fn reported_call(path: &[TokenTree], name: &str, arguments: &Group) -> Option<TokenStream> {
    if matches!(path, [.., TokenTree::Ident(module), _, _, _, _] if module != "insta") {
        return None;
    }
    let (library, module) = (quote!(::mendwright::__private), quote!(::core::module_path!()));
    let mut tokens = arguments.stream().into_iter();
    if tokens.any(|token| is_punct(&token, '@')) {
        return Some(quote!({
            #library::count_inline_snapshot(#module, || ());
            #(#path)* #arguments;
        }));
    }
    let [chosen, held] = ["name", "value"].map(|name| Ident::new(name, Span::mixed_site()));
    let written = arguments.stream();
    let (evaluated, named) = if name == BINARY_MACRO {
        let (extension, value) = unnamed_binary.parse2(arguments.stream()).ok()?;
        let name = quote!(&(#chosen.unwrap_or_default() + #extension));
        (quote!(#value), quote!(#name, #held, ::mendwright::__argument_text!(second: #written)))
    } else {
        let (value, redactions) = unnamed_text.parse2(arguments.stream()).ok()?;
        let redactions = redactions.iter();
        let text = quote!(::mendwright::__argument_text!(first: #written));
        (quote!(&(#value)), quote!(#chosen, #held, #(#redactions,)* #text))
    };
    let named = with_tokens(arguments, named);
    let file = quote_spanned!(arguments.span()=> ::core::file!());
    // The value is evaluated outside of the closure, since it may hold an `.await` or a `?`.
    Some(quote!({
        match #evaluated {
            #held => #library::assert_unnamed_snapshot(#module, #file, |#chosen| {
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
    // Without a `=>`, the block is the value of a snapshot that has a name.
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

    fn reported(source: &str) -> String {
        report_calls(source.parse().unwrap()).to_string().replace(' ', "")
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
            assert_eq!(reported(source), source);
        }
    }

    #[test]
    fn an_unnamed_snapshot_keeps_its_redactions() {
        for redactions in [r#"{".id"=>"[id]"}"#, r#"match..{".id"=>"[id]"}"#] {
            let call =
                reported(&format!("::insta::assert_json_snapshot!(f::<A,B>(),{redactions},)"));
            let named = format!("{{::insta::assert_json_snapshot!(name,value,{redactions},");
            assert!(call.starts_with("{match&(f::<A,B>())") && call.contains(&named), "{call}");
        }
    }
}
