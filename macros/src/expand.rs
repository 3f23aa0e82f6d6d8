//! Writes the plain `#[test]` that hands the user's function to the runner.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{FnArg, Ident, Pat, ReturnType};

use crate::arguments::Argument;
use crate::function::TestFunction;
use crate::snapshots;

pub fn test(arguments: &[Argument], function: TestFunction) -> TokenStream {
    let TestFunction { mut item, is_ours, is_marked, expected_panic } = function;
    let attributes = std::mem::take(&mut item.attrs);
    let visibility = std::mem::replace(&mut item.vis, syn::Visibility::Inherited);
    let Inputs { outer, reused, set_up, forwarded } = forward_inputs(&mut item, &is_ours);
    let name = item.sig.ident.clone();
    // `#![…]` within the body stays there; all others are about the test.
    let (inner_attributes, attributes): (Vec<_>, Vec<_>) = attributes
        .into_iter()
        .partition(|attribute| matches!(attribute.style, syn::AttrStyle::Inner(_)));
    item.attrs = inner_attributes;

    let mark = (!is_marked).then(|| quote!(#[::core::prelude::v1::test]));
    let (run, expected, output) = match expected_panic {
        Some(text) => {
            let text = text.map(|text| text.value()).unwrap_or_default();
            (quote!(run_expecting_panic), quote!(#text,), quote!())
        }
        None => {
            let output = quote!(-> ::core::result::Result<(), ::mendwright::__private::Report>);
            (quote!(run), quote!(), output)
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

    let item = snapshots::report_calls(quote!(#item));

    quote! {
        #mark
        #(#attributes)*
        #visibility fn #name(#(#outer),*) #output {
            // Under its own name, since insta names snapshots after the enclosing function.
            #[deny(unused_must_use)]
            #item

            ::mendwright::__accept_headful_flag!();
            #(let mut #reused = ::mendwright::__private::Reusable(::core::option::Option::Some(#reused));)*
            ::mendwright::__private::#run(
                ::mendwright::__private::Test {
                    path: ::core::concat!(::core::module_path!(), "::", ::core::stringify!(#name)),
                    package_dir: ::core::env!("CARGO_MANIFEST_DIR"),
                    arguments: ::std::vec![#(#settings),*],
                },
                #expected
                |__try| {
                    #[allow(unused_imports)]
                    use ::mendwright::__private::{Cloned as _, Moved as _};
                    #(let #reused = (&mut #reused).for_try(&__try);)*
                    ::std::boxed::Box::pin(async move {
                        #(#set_up)*
                        __try.begin();
                        #body
                    })
                },
            )
        }
    }
}

#[derive(Default)]
struct Inputs {
    /// The outer function's arguments, which rstest fills in, and their names.
    outer: Vec<FnArg>,
    reused: Vec<Ident>,
    /// A statement for each fixture.
    set_up: Vec<TokenStream>,
    /// The arguments of the inner call.
    forwarded: Vec<Ident>,
}

fn forward_inputs(item: &mut syn::ItemFn, is_ours: &[bool]) -> Inputs {
    let (mut inputs, attempt) = (Inputs::default(), format_ident!("__try"));
    for (index, input) in item.sig.inputs.iter_mut().enumerate() {
        let FnArg::Typed(input) = input else { continue };
        let (attributes, ty) = (std::mem::take(&mut input.attrs), &input.ty);
        // rstest finds a fixture by the argument's name.
        let name = match &*input.pat {
            Pat::Ident(pattern) if !is_ours[index] => pattern.ident.clone(),
            _ => format_ident!("__argument_{index}"),
        };
        if is_ours[index] {
            inputs
                .set_up
                .push(quote_spanned!(ty.span()=> let #name = #attempt.get::<#ty>().await?;));
        } else {
            inputs.outer.push(syn::parse_quote!(#(#attributes)* #name: #ty));
            inputs.reused.push(name.clone());
        }
        inputs.forwarded.push(name);
    }
    inputs
}
