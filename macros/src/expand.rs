//! Generates the code for `#[resilient_test]`: a plain `#[test]` function that contains the user's
//! async function and passes it to the library's runner.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{FnArg, Ident, Pat, ReturnType};

use crate::arguments::Argument;
use crate::function::TestFunction;
use crate::snapshots;

pub fn test(arguments: &[Argument], function: TestFunction) -> TokenStream {
    let TestFunction { mut item, is_our_fixture, has_test_attribute, expected_panic } = function;
    let attributes = std::mem::take(&mut item.attrs);
    let visibility = std::mem::replace(&mut item.vis, syn::Visibility::Inherited);
    let Inputs { outer, rstest_names, set_up, forwarded } =
        forward_inputs(&mut item, &is_our_fixture);
    let name = item.sig.ident.clone();
    // Inner attributes (`#![…]`) stay in the user's function. All others move to the generated
    // test.
    let (inner_attributes, attributes): (Vec<_>, Vec<_>) = attributes
        .into_iter()
        .partition(|attribute| matches!(attribute.style, syn::AttrStyle::Inner(_)));
    item.attrs = inner_attributes;

    let test_attribute = (!has_test_attribute).then(|| quote!(#[::core::prelude::v1::test]));
    let (run, expected, output) = match expected_panic {
        Some(text) => {
            let text = text.map(|text| text.value()).unwrap_or_default();
            (quote!(run_expecting_panic), quote!(#text,), quote!())
        }
        None => {
            let output =
                quote!(-> ::core::result::Result<(), ::mendwright::__private::TestFailureReport>);
            (quote!(run), quote!(), output)
        }
    };
    let settings = arguments.iter().map(|Argument { name, text }| quote!((#name, #text)));
    // The call gets the span of the return type, so that an error about that type points there.
    let returned = match &item.sig.output {
        ReturnType::Type(_, returned) => returned.span(),
        ReturnType::Default => name.span(),
    };
    let mut called = name.clone();
    called.set_span(name.span().located_at(returned));
    let body = quote_spanned! {returned=>
        ::mendwright::__private::IntoTestResult::into_result(#called(#(#forwarded),*).await)
    };

    let item = snapshots::wrap_snapshot_calls(quote!(#item));

    quote! {
        #test_attribute
        #(#attributes)*
        #visibility fn #name(#(#outer),*) #output {
            // The user's function keeps its name, since insta names snapshots after the enclosing
            // function.
            #[deny(unused_must_use)]
            #item

            ::mendwright::__accept_headful_flag!();
            #(let mut #rstest_names = ::mendwright::__private::RstestArgument(::core::option::Option::Some(#rstest_names));)*
            ::mendwright::__private::#run(
                ::mendwright::__private::TestDefinition {
                    path: ::core::concat!(::core::module_path!(), "::", ::core::stringify!(#name)),
                    package_dir: ::core::env!("CARGO_MANIFEST_DIR"),
                    arguments: ::std::vec![#(#settings),*],
                },
                #expected
                |__try| {
                    #[allow(unused_imports)]
                    use ::mendwright::__private::{CloneForTry as _, MoveIntoTry as _};
                    #(let #rstest_names = (&mut #rstest_names).for_try(&__try);)*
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

/// The code that supplies the arguments of the user's function.
#[derive(Default)]
struct Inputs {
    /// The parameters of the generated test function, which rstest fills in.
    outer: Vec<FnArg>,
    /// The names of those parameters. Their values are cloned for each retry where possible.
    rstest_names: Vec<Ident>,
    /// For each Mendwright fixture, the statement that creates it.
    set_up: Vec<TokenStream>,
    /// The arguments with which the user's function is called.
    forwarded: Vec<Ident>,
}

/// Decides where each argument of the user's function comes from, and takes the attributes off its
/// parameters.
fn forward_inputs(item: &mut syn::ItemFn, is_our_fixture: &[bool]) -> Inputs {
    let mut inputs = Inputs::default();
    let attempt = format_ident!("__try");
    for (index, input) in item.sig.inputs.iter_mut().enumerate() {
        let FnArg::Typed(input) = input else { continue };
        let attributes = std::mem::take(&mut input.attrs);
        let ty = &input.ty;
        // rstest finds a fixture by the argument's name.
        let name = match &*input.pat {
            Pat::Ident(pattern) if !is_our_fixture[index] => pattern.ident.clone(),
            _ => format_ident!("__argument_{index}"),
        };
        if is_our_fixture[index] {
            inputs
                .set_up
                .push(quote_spanned!(ty.span()=> let #name = #attempt.get::<#ty>().await?;));
        } else {
            inputs.outer.push(syn::parse_quote!(#(#attributes)* #name: #ty));
            inputs.rstest_names.push(name.clone());
        }
        inputs.forwarded.push(name);
    }
    inputs
}
