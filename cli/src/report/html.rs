//! Builds the report as one self-contained HTML page.
//!
//! The data is embedded as JSON and never as markup, so text from a tested page cannot inject HTML.
//! Each test has a JSON block of its own, which the page parses only when the test is opened.

use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use mendwright::__private::{joined_modules, unique_id};
use serde_json::{Value, json};

use super::contents::{ReportContents, TestEntry};
use crate::history::Figures;

/// The page's scripts. They are joined into one scope in this order, so each comes after those that
/// it imports.
const MODULES: [&str; 9] = [
    include_str!("js/data.js"),
    include_str!("js/elements.js"),
    include_str!("js/pictures.js"),
    include_str!("js/heals.js"),
    include_str!("js/timeline.js"),
    include_str!("js/test.js"),
    include_str!("js/list.js"),
    include_str!("js/history.js"),
    include_str!("js/main.js"),
];

/// Returns a `<script>` element that holds `data` as JSON. `<` is escaped so that no text in the
/// data can close the element.
fn data_block(id: &str, data: &Value) -> String {
    let json = data.to_string().replace('<', "\\u003c");
    format!("<script type=\"application/json\" id=\"{id}\">{json}</script>\n")
}

/// Returns what the page's list shows of a test, and the words that its search box matches.
fn summary(test: &TestEntry<'_>) -> Value {
    let message = test.tries.iter().rev().find_map(|test_try| test_try.message.as_deref());
    let message = test.skipped.or(message);
    let steps = test.tries.iter().flat_map(|test_try| &test_try.steps).map(|entry| entry.step);
    let words = steps.flat_map(|step| [Some(&step.file), step.locator.as_ref()]).flatten();
    let words = words.chain(&test.heals).map(String::as_str).chain(message);
    json!({
        "package": test.package,
        "name": test.name,
        "project": test.project,
        "status": test.status,
        "skipped": test.skipped,
        "duration": test.duration,
        "note": message.or(test.heals.first().map(String::as_str)).and_then(|text| text.lines().next()),
        "words": Vec::from_iter(BTreeSet::from_iter(words)).join("\n"),
    })
}

/// Returns the HTML page. `pictures` are the PNG screenshots by their digests.
pub fn of(
    contents: &ReportContents<'_>,
    pictures: &BTreeMap<String, Vec<u8>>,
    figures: &Figures,
) -> String {
    let tests: Vec<_> = contents.tests.iter().map(summary).collect();
    let mut data =
        data_block("data-run", &json!({ "overview": contents.overview, "tests": tests }));
    data += &data_block("data-history", &json!(figures));
    for (at, test) in contents.tests.iter().enumerate() {
        data += &data_block(&format!("data-test-{at}"), &json!(test.tries));
    }
    for (digest, png) in pictures {
        data += &data_block(&format!("data-picture-{digest}"), &BASE64_STANDARD.encode(png).into());
    }
    format!(
        include_str!("page.html"),
        nonce = unique_id(),
        style = include_str!("page.css"),
        // A page that is opened from a file cannot import modules, so they are joined into one.
        script = joined_modules(&MODULES),
        data = data,
    )
}
