//! Parses and validates the arguments of `#[resilient_test(…)]`.
//!
//! Each argument but `serial` overrides a setting for one test. Its value is turned into an
//! expression that gives it as a `String`, which the library parses when the test runs.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprLit, Lit, Result, Token};

/// The name of each argument, and the function that reads its value.
const ARGUMENTS: &[(&str, Reader)] = &[
    ("base_url", base_url),
    ("viewport", viewport),
    ("timeout", duration),
    ("navigation_timeout", duration),
    ("test_timeout", duration),
    ("heal", heal),
    ("retries", count),
    ("serial", list),
    ("trace", text),
    ("video", text),
    ("engine", text),
    ("isolation", text),
    ("browser_args", list),
    ("sandbox", flag),
    ("test_id_attribute", list),
    ("device", text),
    ("device_scale_factor", text),
    ("is_mobile", flag),
    ("has_touch", flag),
    ("user_agent", text),
    ("locale", text),
    ("timezone_id", text),
    ("color_scheme", text),
    ("reduced_motion", text),
    ("geolocation", list),
    ("permissions", list),
    ("offline", flag),
    ("http_credentials", text),
    ("app_origins", list),
    ("storage_state", text),
    ("allowed_hosts", list),
    ("proxy", text),
    ("proxy_bypass", list),
    ("ignore_https_errors", flag),
    ("java_script_enabled", flag),
    ("page_errors.fail", flag),
    ("page_errors.allow", patterns),
];
const HEAL_MODES: [&str; 3] = ["on", "strict", "off"];

/// One argument of the attribute.
pub struct Argument {
    pub name: String,
    /// An expression that gives the setting as a `String`.
    pub text: TokenStream,
}

pub fn parse(tokens: TokenStream) -> Result<Vec<Argument>> {
    let mut arguments: Vec<Argument> = Vec::new();
    for argument in Punctuated::<Expr, Token![,]>::parse_terminated.parse2(tokens)? {
        // A name with a dot, such as `page_errors.fail`, is parsed as a field access, so the name
        // may be any expression.
        let (path, value) = match &argument {
            Expr::Assign(pair) => (&*pair.left, Some(&*pair.right)),
            Expr::Call(call) => (&*call.func, None),
            other => (other, None),
        };
        let name = quote!(#path).to_string().replace(' ', "");
        let Some((_, read)) = ARGUMENTS.iter().find(|(known, _)| *known == name) else {
            let message = format!(
                "unknown argument `{name}`; did you mean `{}`?",
                most_similar_argument(&name)
            );
            return Err(Error::new_spanned(path, message));
        };
        if arguments.iter().any(|argument| argument.name == name) {
            return Err(Error::new_spanned(path, format!("`{name}` is given twice")));
        }
        let Some(value) = value.map(ungrouped) else {
            let message = format!("`{name}` needs a value: `{name} = …`");
            return Err(Error::new_spanned(&argument, message));
        };
        let text = read(value).map_err(|expected| {
            Error::new_spanned(value, format!("`{name}` must be {expected}"))
        })?;
        arguments.push(Argument { name, text });
    }
    Ok(arguments)
}

type Reader = fn(&Expr) -> ReadResult;

/// The expression that gives a value as a `String`. The error describes what the value should have
/// been, and completes the sentence "`name` must be …".
type ReadResult = std::result::Result<TokenStream, String>;

/// Removes the invisible groups around a value that was passed through a `macro_rules!` macro.
fn ungrouped(value: &Expr) -> &Expr {
    match value {
        Expr::Group(group) => ungrouped(&group.expr),
        other => other,
    }
}

fn literal(value: &Expr) -> Option<&Lit> {
    match ungrouped(value) {
        Expr::Lit(ExprLit { lit, .. }) => Some(lit),
        _ => None,
    }
}

fn string(value: &Expr) -> Option<String> {
    match literal(value)? {
        Lit::Str(text) => Some(text.value()),
        _ => None,
    }
}

fn string_expression(text: &str) -> TokenStream {
    quote!(::std::string::String::from(#text))
}

fn base_url(value: &Expr) -> ReadResult {
    if literal(value).is_some() && !string(value).is_some_and(|url| url.contains("://")) {
        return Err("a whole URL such as \"http://localhost:3000\"".to_owned());
    }
    text(value)
}

/// Accepts any expression that implements `ToString`. The value is validated when the test runs.
fn text(value: &Expr) -> ReadResult {
    Ok(quote_spanned!(value.span()=> ::std::string::ToString::to_string(&#value)))
}

fn list(value: &Expr) -> ReadResult {
    list_of(value, text)
}

/// Reads a list of patterns. The list is passed on joined by commas, so a comma within a pattern is
/// replaced with the wildcard `*`.
fn patterns(value: &Expr) -> ReadResult {
    list_of(value, |pattern| text(pattern).map(|text| quote!(#text.replace(',', "*"))))
}

/// Reads each item of an array or a tuple with `read`, and joins the items with commas. Any other
/// expression is read as a single item.
fn list_of(value: &Expr, read: Reader) -> ReadResult {
    let items = match value {
        Expr::Array(array) => &array.elems,
        Expr::Tuple(tuple) => &tuple.elems,
        _ => return read(value),
    };
    let items = items.iter().map(read).collect::<std::result::Result<Vec<_>, _>>()?;
    Ok(quote!(<[::std::string::String]>::join(&[#(#items),*], ",")))
}

fn flag(value: &Expr) -> ReadResult {
    match literal(value) {
        Some(Lit::Bool(_)) | None => text(value),
        _ => Err("true or false".to_owned()),
    }
}

fn count(value: &Expr) -> ReadResult {
    match literal(value) {
        Some(Lit::Int(_)) | None => text(value),
        _ => Err("a whole number".to_owned()),
    }
}

fn viewport(value: &Expr) -> ReadResult {
    let number = |side: &Expr| match literal(side) {
        Some(Lit::Int(number)) => number.base10_digits().to_owned(),
        _ => String::new(),
    };
    let sides: Vec<String> = match value {
        Expr::Tuple(pair) => pair.elems.iter().map(number).collect(),
        _ => string(value).unwrap_or_default().split(['x', 'X', '×']).map(str::to_owned).collect(),
    };
    let is_side =
        |side: &String| side.trim().parse().is_ok_and(|side: u32| (1..=16_384).contains(&side));
    if sides.len() != 2 || !sides.iter().all(is_side) {
        return Err(
            "a size such as \"1280x720\" or (1280, 720), with sides from 1 to 16384".to_owned()
        );
    }
    Ok(string_expression(&sides.join("x")))
}

fn duration(value: &Expr) -> ReadResult {
    let is_duration =
        |text: &String| humantime::parse_duration(text).is_ok_and(|duration| !duration.is_zero());
    let text = string(value).filter(is_duration);
    text.map(|text| string_expression(&text))
        .ok_or_else(|| "a duration in quotes, such as \"5s\" or \"500ms\"".to_owned())
}

fn heal(value: &Expr) -> ReadResult {
    match (literal(value), string(value)) {
        (Some(Lit::Bool(flag)), _) => Ok(string_expression(if flag.value { "on" } else { "off" })),
        (_, Some(mode)) if HEAL_MODES.contains(&mode.as_str()) => Ok(string_expression(&mode)),
        _ => Err("\"on\", \"strict\" or \"off\"".to_owned()),
    }
}

/// Returns the known argument whose name is most like `given`, for "did you mean".
fn most_similar_argument(given: &str) -> &'static str {
    let similarity = |name: &str| strsim::jaro_winkler(given, name);
    let names = ARGUMENTS.iter().map(|(name, _)| *name);
    names.max_by(|a, b| similarity(a).total_cmp(&similarity(b))).unwrap_or_default()
}
