//! Parses and validates the function that `#[resilient_test]` is on.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{
    Attribute, Error, FnArg, Item, ItemFn, LitStr, Meta, MetaNameValue, PatType, Result, Type,
};

/// The crates whose test attribute starts an async runtime, which would conflict with Mendwright's.
const RUNTIMES: [&str; 6] = ["tokio", "async_std", "actix_web", "actix_rt", "sqlx", "smol_potat"];

pub struct TestFunction {
    pub item: ItemFn,
    /// For each argument, true if Mendwright supplies it as a fixture, and false if rstest supplies
    /// it.
    pub is_our_fixture: Vec<bool>,
    /// True if another attribute already makes the function a test. Adding `#[test]` would then run
    /// it twice.
    pub has_test_attribute: bool,
    /// `None` without `#[should_panic]`. With it, `Some` of the text that the panic message must
    /// contain, if the attribute gives one.
    pub expected_panic: Option<Option<LitStr>>,
}

impl TestFunction {
    pub fn parse(tokens: TokenStream) -> Result<Self> {
        let item = match syn::parse2(tokens)? {
            Item::Fn(item) => item,
            other => {
                let first_token = other.to_token_stream().into_iter().next();
                return Err(Error::new_spanned(
                    first_token,
                    "#[resilient_test] goes on an `async fn`",
                ));
            }
        };
        item.attrs.iter().try_for_each(check_attribute)?;
        let signature = &item.sig;
        if signature.asyncness.is_none() {
            return Err(Error::new_spanned(
                signature.fn_token,
                "a #[resilient_test] must be an `async fn`",
            ));
        }
        if !signature.generics.params.is_empty() {
            return Err(Error::new_spanned(
                &signature.generics,
                "a #[resilient_test] cannot be generic",
            ));
        }
        let has_rstest = item.attrs.iter().any(|attribute| is_named(attribute, "rstest"));
        let is_our_fixture = classify_arguments(&item, has_rstest)?;
        let has_test_attribute =
            has_rstest || item.attrs.iter().any(|attribute| is_named(attribute, "test"));
        let should_panic = item.attrs.iter().find(|attribute| is_named(attribute, "should_panic"));
        let expected_panic = should_panic.map(expected_text);
        Ok(Self { item, is_our_fixture, has_test_attribute, expected_panic })
    }
}

/// Returns the text of `#[should_panic(expected = "…")]` or `#[should_panic = "…"]`.
fn expected_text(attribute: &Attribute) -> Option<LitStr> {
    let value = match &attribute.meta {
        Meta::NameValue(pair) => pair.value.clone(),
        _ => attribute.parse_args::<MetaNameValue>().ok()?.value,
    };
    syn::parse2(value.into_token_stream()).ok()
}

fn is_named(attribute: &Attribute, name: &str) -> bool {
    attribute.path().segments.last().is_some_and(|last| last.ident == name)
}

/// Returns whether the attribute is the `test` attribute of one of these crates, like
/// `#[tokio::test]`.
fn is_from(attribute: &Attribute, crates: &[&str]) -> bool {
    let first = attribute.path().segments.first();
    is_named(attribute, "test")
        && first.is_some_and(|first| crates.iter().any(|name| first.ident == name))
}

fn check_attribute(attribute: &Attribute) -> Result<()> {
    let problem = if is_named(attribute, "resilient_test") || is_from(attribute, &["mendwright"]) {
        "#[resilient_test] is given twice"
    } else if is_from(attribute, &RUNTIMES) {
        "#[resilient_test] runs the test on a tokio runtime of its own; remove this attribute"
    } else {
        return Ok(());
    };
    Err(Error::new_spanned(attribute, problem))
}

/// Validates the arguments, and returns for each whether Mendwright supplies it. Without rstest it
/// supplies all. With rstest it supplies the page and the arguments marked `#[fixture]`.
fn classify_arguments(item: &ItemFn, has_rstest: bool) -> Result<Vec<bool>> {
    let mut has_page = false;
    let classify = |input: &FnArg| {
        let FnArg::Typed(PatType { ty, attrs, .. }) = input else {
            return Err(Error::new_spanned(input, "a #[resilient_test] cannot take `self`"));
        };
        match &**ty {
            Type::Reference(reference) if is_page(&reference.elem) => {
                Err(Error::new_spanned(ty, "take the page by value: `page: Page`"))
            }
            _ if is_page(ty) && has_page => Err(Error::new_spanned(
                input,
                "a #[resilient_test] takes one `Page`; for another, take `browser: Browser`",
            )),
            _ if is_page(ty) => {
                has_page = true;
                Ok(true)
            }
            _ => Ok(!has_rstest || attrs.iter().any(|attribute| is_named(attribute, "fixture"))),
        }
    };
    item.sig.inputs.iter().map(classify).collect()
}

fn is_page(ty: &Type) -> bool {
    match ty {
        Type::Group(group) => is_page(&group.elem),
        Type::Path(path) => path.path.segments.last().is_some_and(|last| last.ident == "Page"),
        _ => false,
    }
}

/// Returns the function without its test attributes. The function is emitted beside a compile
/// error, where those attributes would cause further errors.
pub fn without_test_attributes(tokens: TokenStream) -> TokenStream {
    let Ok(mut item) = syn::parse2::<ItemFn>(tokens.clone()) else { return tokens };
    let names = ["test", "resilient_test", "should_panic", "ignore"];
    item.attrs.retain(|attribute| !names.iter().any(|name| is_named(attribute, name)));
    item.into_token_stream()
}
