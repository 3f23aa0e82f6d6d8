//! Writes the plain `#[test]` that hands the user's function to the runner.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{FnArg, Pat, ReturnType};

use crate::arguments::Argument;
use crate::function::TestFunction;

pub fn test(arguments: &[Argument], function: TestFunction) -> TokenStream {
    let TestFunction { mut item, page, is_marked, should_panic } = function;
    let attributes = std::mem::take(&mut item.attrs);
    let visibility = std::mem::replace(&mut item.vis, syn::Visibility::Inherited);
    let (outer_inputs, forwarded) = forward_inputs(&mut item, page);
    let name = item.sig.ident.clone();
    // `#![…]` within the body stays there; all others are about the test.
    let (inner_attributes, attributes): (Vec<_>, Vec<_>) = attributes
        .into_iter()
        .partition(|attribute| matches!(attribute.style, syn::AttrStyle::Inner(_)));
    item.attrs = inner_attributes;

    let mark = (!is_marked).then(|| quote!(#[::core::prelude::v1::test]));
    let (run, output) = match should_panic {
        true => (quote!(run_expecting_panic), quote!()),
        false => {
            (quote!(run), quote!(-> ::core::result::Result<(), ::mendwright::__private::Report>))
        }
    };
    let settings = arguments.iter().map(|Argument { name, text }| quote!((#name, #text)));
    let returned = match &item.sig.output {
        ReturnType::Type(_, returned) => returned.span(),
        ReturnType::Default => name.span(),
    };
    let mut called = name.clone();
    called.set_span(name.span().located_at(returned));
    let body = quote_spanned! {returned=>
        ::mendwright::__private::Outcome::into_result(#called(#(#forwarded),*).await)
    };

    quote! {
        #mark
        #(#attributes)*
        #visibility fn #name(#(#outer_inputs),*) #output {
            // Under its own name, since insta names snapshots after the enclosing function.
            #[deny(unused_must_use)]
            #item

            ::mendwright::__accept_headful_flag!();
            ::mendwright::__private::#run(
                ::mendwright::__private::Test {
                    path: ::core::concat!(::core::module_path!(), "::", ::core::stringify!(#name)),
                    package_dir: ::core::env!("CARGO_MANIFEST_DIR"),
                    arguments: ::std::vec![#(#settings),*],
                },
                |__page| ::std::boxed::Box::pin(async move { #body }),
            )
        }
    }
}

/// Returns the outer function's arguments, which rstest fills in, and those of the inner call.
fn forward_inputs(item: &mut syn::ItemFn, page: Option<usize>) -> (Vec<FnArg>, Vec<TokenStream>) {
    let (mut outer, mut forwarded) = (Vec::new(), Vec::new());
    for (index, input) in item.sig.inputs.iter_mut().enumerate() {
        let FnArg::Typed(input) = input else { continue };
        let attributes = std::mem::take(&mut input.attrs);
        if Some(index) == page {
            forwarded.push(quote!(__page));
            continue;
        }
        // rstest finds a fixture by the argument's name.
        let name = match &*input.pat {
            Pat::Ident(pattern) => pattern.ident.clone(),
            _ => format_ident!("argument_{index}"),
        };
        let ty = &input.ty;
        outer.push(syn::parse_quote!(#(#attributes)* #name: #ty));
        forwarded.push(quote!(#name));
    }
    (outer, forwarded)
}
