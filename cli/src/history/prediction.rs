//! Picks the locators that still work but are likely to break, and ranks them. A locator is picked
//! if its element has drifted from its fingerprint, if it rests on a generated name or a long path,
//! or if it shares a class or an id with a locator that has broken.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use mendwright::__private::{DRIFT_REASON, MarkupUse};
use proc_macro2::{TokenStream, TokenTree};
use serde_json::Value;

use super::figures::Table;

/// The key of the table of predictions.
pub const TABLE_KEY: &str = "brittle";

/// Reads what a locator depends on from its Rust code, such as `locator(".row").nth(2)`.
fn markup_use_of(code: &str) -> MarkupUse {
    let tokens = Vec::from_iter(code.parse::<TokenStream>().unwrap_or_default());
    let (mut selectors, mut nth_count) = (Vec::new(), 0);
    for pair in tokens.windows(2) {
        let [TokenTree::Ident(method), TokenTree::Group(arguments)] = pair else { continue };
        if method == "nth" && arguments.stream().to_string() != "0" {
            nth_count += 1;
        } else if method == "locator" || method == "frame_locator" {
            selectors.extend(syn::parse2::<syn::LitStr>(arguments.stream()).map(|it| it.value()));
        }
    }
    MarkupUse::of_calls(&selectors, nth_count)
}

fn texts_in(json_array: &Value) -> Vec<String> {
    serde_json::from_str(json_array.as_str().unwrap_or_default()).unwrap_or_default()
}

/// Turns the rows of the query `brittle` in `figures.sql` into the table of predictions.
pub(super) fn pick_and_rank(table: &mut Table) {
    let mut names_by_list: HashMap<Value, BTreeSet<String>> = HashMap::new();
    let mut ranked = Vec::new();
    for row in std::mem::take(&mut table.rows) {
        let Ok([locator, at, reasons, steadier, broken]) = <[Value; 5]>::try_from(row) else {
            continue;
        };
        let code = locator.as_str().unwrap_or_default();
        let markup = markup_use_of(code);
        let broken_names = names_by_list.entry(broken).or_insert_with_key(|broken| {
            texts_in(broken).iter().flat_map(|code| markup_use_of(code).names).collect()
        });
        let reasons = texts_in(&reasons);
        let drift = reasons.iter().find(|reason| reason.starts_with(DRIFT_REASON));
        let shared = markup.names.iter().find(|name| broken_names.contains(*name));
        let likeness = shared.map(|name| format!("a locator with {name} has broken"));
        let all = Vec::from_iter(drift.or(reasons.first()).cloned().into_iter().chain(likeness));
        if !all.is_empty() {
            let rank = Reverse((drift.is_some(), markup.risk(broken_names)));
            ranked.push((rank, vec![locator, at, all.join("; ").into(), steadier]));
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    table.columns = ["locator", "at", "reason", "steadier"].map(String::from).into();
    table.rows = ranked.into_iter().map(|(_, row)| row).collect();
}
