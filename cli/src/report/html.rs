//! The report as one page that needs nothing else. Data goes in as JSON, never as markup, and each
//! test's is parsed only when it is opened.

use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use mendwright::__private::{joined_modules, unique_id};
use serde_json::{Value, json};

use super::contents::{Contents, TestEntry};
use crate::history::Figures;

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

fn data_block(id: &str, data: &Value) -> String {
    let json = data.to_string().replace('<', "\\u003c");
    format!("<script type=\"application/json\" id=\"{id}\">{json}</script>\n")
}

/// What the list shows of a test, and what the search looks in.
fn summary(test: &TestEntry<'_>) -> Value {
    let message = test.tries.iter().rev().find_map(|one| one.message.as_deref());
    let steps = test.tries.iter().flat_map(|one| &one.steps).map(|entry| entry.step);
    let words = steps.flat_map(|step| [Some(&step.file), step.locator.as_ref()]).flatten();
    let words = words.chain(&test.heals).map(String::as_str).chain(message);
    json!({
        "package": test.package,
        "name": test.name,
        "status": test.status,
        "duration": test.duration,
        "note": message.or(test.heals.first().map(String::as_str)).and_then(|it| it.lines().next()),
        "words": Vec::from_iter(BTreeSet::from_iter(words)).join("\n"),
    })
}

pub fn of(
    contents: &Contents<'_>,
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
        // A page opened from a file cannot import.
        script = joined_modules(&MODULES),
        data = data,
    )
}
