//! The `#[resilient_test]` attribute. Use it through the `mendwright` crate.

mod arguments;
mod expand;
mod function;

use proc_macro::TokenStream;

/// Makes an `async fn` a browser test, which gets a `Page` with cookies and storage of its own.
///
/// The function returns `()` or a `Result<(), E>` with `E: Debug`. Within it, a step that is not
/// awaited, or whose result is not used, does not compile.
///
/// | Argument | Example |
/// |---|---|
/// | `base_url` | `"http://localhost:3000"`, or any expression that gives text |
/// | `viewport` | `"390x844"` or `(390, 844)` |
/// | `timeout`, `navigation_timeout`, `test_timeout` | `"10s"`, `"500ms"` |
/// | `heal` | `"on"`, `"strict"`, `"off"`, `true` or `false` |
///
/// These take the place of `mendwright.toml` and the environment, but cannot loosen
/// `MENDWRIGHT_HEAL`.
///
/// It works with `#[ignore]` and `#[should_panic]`; under the latter, a returned error counts as a
/// panic. Put it above `#[rstest]`, and rstest supplies every argument but the page.
#[proc_macro_attribute]
pub fn resilient_test(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let item = proc_macro2::TokenStream::from(item);
    let expansion = arguments::parse(arguments.into()).and_then(|arguments| {
        Ok(expand::test(&arguments, function::TestFunction::parse(item.clone())?))
    });
    // The function is kept beside an error, so that an editor can still complete within it.
    let keep_function = |error: syn::Error| {
        let error = error.into_compile_error();
        let item = function::without_test_attributes(item);
        quote::quote!(#error #[allow(dead_code)] #item)
    };
    expansion.unwrap_or_else(keep_function).into()
}
