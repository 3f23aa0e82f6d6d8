//! Reads and checks the function that the attribute is on.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{
    Attribute, Error, FnArg, Item, ItemFn, LitStr, Meta, MetaNameValue, PatType, Result, Type,
};

/// Crates whose test attribute brings a runtime of its own.
const RUNTIMES: [&str; 6] = ["tokio", "async_std", "actix_web", "actix_rt", "sqlx", "smol_potat"];

pub struct TestFunction {
    pub item: ItemFn,
    /// For each argument, whether it is a fixture of ours, rather than rstest's to supply.
    pub is_ours: Vec<bool>,
    /// Another attribute marks it as a test, and a second mark would run it twice.
    pub is_marked: bool,
    /// With `#[should_panic]`, `Some` of the text that the panic must hold, if that is given.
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
        let is_ours = sort_arguments(&item, has_rstest)?;
        let is_marked =
            has_rstest || item.attrs.iter().any(|attribute| is_named(attribute, "test"));
        let should_panic = item.attrs.iter().find(|attribute| is_named(attribute, "should_panic"));
        let expected_panic = should_panic.map(expected_text);
        Ok(Self { item, is_ours, is_marked, expected_panic })
    }
}

/// The text of `#[should_panic(expected = "…")]` or `#[should_panic = "…"]`.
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

fn sort_arguments(item: &ItemFn, has_rstest: bool) -> Result<Vec<bool>> {
    let mut has_page = false;
    let sort = |input: &FnArg| {
        let FnArg::Typed(PatType { ty, attrs, .. }) = input else {
            return Err(Error::new_spanned(input, "a #[resilient_test] cannot take `self`"));
        };
        match &**ty {
            Type::Reference(reference) if is_page(&reference.elem) => {
                Err(Error::new_spanned(ty, "take the page by value: `page: Page`"))
            }
            _ if is_page(ty) && std::mem::replace(&mut has_page, true) => Err(Error::new_spanned(
                input,
                "a #[resilient_test] takes one `Page`; for another, take `browser: Browser`",
            )),
            _ => Ok(!has_rstest || is_page(ty) || attrs.iter().any(|it| is_named(it, "fixture"))),
        }
    };
    item.sig.inputs.iter().map(sort).collect()
}

fn is_page(ty: &Type) -> bool {
    match ty {
        Type::Group(group) => is_page(&group.elem),
        Type::Path(path) => path.path.segments.last().is_some_and(|last| last.ident == "Page"),
        _ => false,
    }
}

/// The item without the attributes that would add errors of their own to ours.
pub fn without_test_attributes(tokens: TokenStream) -> TokenStream {
    let Ok(mut item) = syn::parse2::<ItemFn>(tokens.clone()) else { return tokens };
    let names = ["test", "resilient_test", "should_panic", "ignore"];
    item.attrs.retain(|attribute| !names.iter().any(|name| is_named(attribute, name)));
    item.into_token_stream()
}
