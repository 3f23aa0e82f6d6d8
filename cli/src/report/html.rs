//! Builds the report as one self-contained HTML page.
//!
//! The data is embedded as JSON and never as markup, so text from a tested page cannot inject HTML.
//! Each test has a JSON block of its own, which the page parses only when the test is opened.

use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use mendwright::__private::{joined_modules, locator_script, unique_id};
use serde_json::{Value, json};

use super::contents::{ReportContents, StepEntry, TestEntry};
use crate::history::Figures;

/// The page's scripts. They are joined into one scope in this order, so each comes after those that
/// it imports.
const MODULES: &[&str] = &[
    include_str!("js/data.js"),
    include_str!("js/elements.js"),
    include_str!("js/tables.js"),
    include_str!("js/address.js"),
    include_str!("js/theme.js"),
    include_str!("js/zoom.js"),
    include_str!("js/pictures.js"),
    include_str!("js/test/heals.js"),
    include_str!("js/test/activity.js"),
    include_str!("js/trace/dom-data.js"),
    include_str!("js/trace/styles.js"),
    include_str!("js/trace/build-document.js"),
    include_str!("js/trace/page-view.js"),
    include_str!("js/trace/locator-box.js"),
    include_str!("js/trace/viewer.js"),
    include_str!("js/test/comparison.js"),
    include_str!("js/test/step-details.js"),
    include_str!("js/test/timeline.js"),
    include_str!("js/test/video.js"),
    include_str!("js/test/test.js"),
    include_str!("js/list.js"),
    include_str!("js/history.js"),
    include_str!("js/main.js"),
];

const STYLES: &str = concat!(
    include_str!("css/base.css"),
    include_str!("css/layout.css"),
    include_str!("css/test.css"),
    include_str!("css/history.css"),
    include_str!("css/print.css")
);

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
    let mut words = BTreeSet::from_iter(test.heals.iter().cloned());
    words.extend(test.skipped.map(str::to_owned));
    for test_try in &test.tries {
        words.extend(test_try.message.clone());
        for StepEntry { step, end, .. } in &test_try.steps {
            words.extend([step.name.clone(), format!("{}:{}", step.file, step.source_line)]);
            words.extend(step.locator.clone());
            words.extend(end.and_then(|end| end.error.clone()));
            let heals = end.iter().flat_map(|end| &end.heals);
            words.extend(heals.filter_map(|heal| heal.replacement.clone()));
        }
    }
    json!({
        "package": test.package,
        "name": test.name,
        "project": test.project,
        "run": test.run,
        "status": test.status,
        "skipped": test.skipped,
        "duration": test.duration,
        "note": message.or(test.heals.first().map(String::as_str)).and_then(|text| text.lines().next()),
        "words": Vec::from_iter(words).join("\n"),
    })
}

/// Returns the HTML page. `embedded` has the screenshots, videos and DOM snapshots by their names.
pub fn of(
    contents: &ReportContents<'_>,
    embedded: &BTreeMap<String, Vec<u8>>,
    figures: &Figures,
) -> String {
    let tests: Vec<_> = contents.tests.iter().map(summary).collect();
    let mut data =
        data_block("data-run", &json!({ "overview": contents.overview, "tests": tests }));
    data += &data_block("data-history", &json!(figures));
    for (at, test) in contents.tests.iter().enumerate() {
        data += &data_block(&format!("data-test-{at}"), &json!(test.tries));
    }
    for (name, bytes) in embedded {
        data += &data_block(&format!("data-{name}"), &BASE64_STANDARD.encode(bytes).into());
    }
    format!(
        include_str!("page.html"),
        nonce = unique_id(),
        style = STYLES,
        locator_script = locator_script(),
        // A page that is opened from a file cannot import modules, so they are joined into one.
        script = joined_modules(MODULES),
        data = data,
    )
}
