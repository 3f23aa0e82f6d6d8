//! Runs the cases in `fixtures/cases`, each with default settings and no added waits. A case is a
//! folder with a page that tends to break browser tests, and a `case.json` that lists the steps and
//! says whether they must pass or fail. The tests in `ai` reuse the cases.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use mendwright::prelude::*;
use mendwright::{ErrorKind, Regex};
use serde_json::Value;

use crate::support::parallel::{LARGE_POOL, in_parallel};
use crate::support::site::Site;
use crate::support::test_runs::TestRuns;

fn cases_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/cases")
}

/// Runs one entry of a case's `steps`, such as `{ "fill": "#name", "value": "Ada" }`.
async fn run_step(page: &Page, site: &Site, step: &Value) -> Result {
    let is_verb = |key: &&String| !["value", "key", "frame"].contains(&key.as_str());
    let verb = step.as_object().unwrap().keys().find(is_verb).unwrap();
    let text = |key: &str| step[key].as_str().unwrap();
    let locator = match step["frame"].as_str() {
        Some(frame) => page.frame_locator(frame).locator(text(verb)),
        None => page.locator(text(verb)),
    };
    match verb.as_str() {
        "goto" => page.goto(site.url(&format!("/{}", text(verb)))),
        "click" => locator.click(),
        "dblclick" => locator.dblclick(),
        "hover" => locator.hover(),
        "check" => locator.check(),
        "fill" => locator.fill(text("value")),
        "type" => locator.press_sequentially(text("value")),
        "select" => locator.select_option(text("value")),
        "press" => locator.press(text("key")),
        "expect_text" => expect(locator).to_have_text(text("value")),
        "expect_value" => expect(locator).to_have_value(text("value")),
        "expect_count" => expect(locator).to_have_count(step["value"].as_u64().unwrap() as usize),
        "expect_visible" => expect(locator).to_be_visible(),
        "expect_hidden" => expect(locator).to_be_hidden(),
        "expect_url_ends" => {
            expect(page).to_have_url(Regex::new(&format!("{}$", regex::escape(text(verb))))?)
        }
        other => panic!("unknown step {other}"),
    }
    .await
}

/// Returns the names of all cases, sorted.
pub fn case_names() -> impl Iterator<Item = String> {
    let folders = std::fs::read_dir(cases_folder()).unwrap();
    BTreeSet::from_iter(folders.map(|folder| folder.unwrap().file_name().display().to_string()))
        .into_iter()
}

/// A case's folder name and its parsed `case.json`.
pub struct Case {
    pub name: String,
    json: Value,
}

impl Case {
    pub fn read(name: &str) -> Self {
        let mut case = Self { name: name.to_owned(), json: Value::Null };
        case.json = serde_json::from_str(&case.file("case.json")).unwrap();
        case
    }

    fn file(&self, name: &str) -> String {
        std::fs::read_to_string(cases_folder().join(&self.name).join(name)).unwrap()
    }

    pub fn must_fail(&self) -> bool {
        self.json["outcome"] == "fail"
    }

    /// Returns whether the case may end with this error: either the case must fail, or the error
    /// proposes the replacement locator that the case names under `proposal`.
    fn allows_error(&self, error: &mendwright::Error) -> bool {
        let message = error.to_string();
        let proposes = |text: &str| {
            message
                .lines()
                .any(|line| line.trim_start().starts_with("proposed") && line.contains(text))
        };
        self.must_fail() || self.json["proposal"].as_str().is_some_and(proposes)
    }

    /// Returns whether the case's outcome depends on timing, and not on which element a step uses.
    pub fn is_about_timing(&self) -> bool {
        let kinds = [
            "event-stream",
            "navigation-in-flight",
            "optimistic",
            "retry",
            "service-worker",
            "slow-load",
            "socket",
            "streamed-body",
            "worker",
        ];
        kinds.iter().any(|kind| self.json["kind"] == *kind)
    }

    pub fn is_about_page_error(&self) -> bool {
        self.json["kind"] == "page-error"
    }

    pub fn has_slow_requests(&self) -> bool {
        self.file("index.html").contains("/api/delay")
    }

    /// Returns whether the case first needs a passing run on the old page, `before.html`.
    pub fn learns(&self) -> bool {
        self.json["learn"] == true
    }

    pub async fn serve(&self) -> Site {
        Site::of_folder(&cases_folder().join(&self.name)).await
    }

    /// Runs the steps on `before.html`, so that the elements that they find are remembered.
    pub fn learn(&self, runs: &TestRuns) {
        runs.assert_passes(async |page| {
            let site = self.serve().await;
            site.put("/index.html", &self.file("before.html"));
            self.run_steps(&page, &site).await
        });
    }

    async fn run_steps(&self, page: &Page, site: &Site) -> Result {
        for step in self.json["steps"].as_array().unwrap() {
            run_step(page, site, step).await?;
        }
        Ok(())
    }

    fn false_pass_message(&self) -> String {
        format!("passed, though the app is broken: {}", self.json["about"])
    }

    /// Runs the steps. Returns true if a step failed in a way that the case allows, false if all
    /// passed, and any other failure as an error.
    async fn run(&self, page: &Page, site: &Site) -> Result<bool> {
        let has_failed = match self.run_steps(page, site).await {
            Ok(()) => false,
            Err(error) if !self.allows_error(&error) => return Err(error),
            Err(error) => {
                use ErrorKind::{Assertion, NotActionable, NotFound, Timeout};
                let kinds = [Assertion, NotActionable, NotFound, Timeout];
                assert!(kinds.contains(&error.kind()), "{error}");
                true
            }
        };
        // Reading the URL waits for the page's pending work, so any request to `/api/forbidden` has
        // reached the server before it is counted.
        page.url().timeout(Duration::from_secs(5)).await?;
        assert_eq!(site.requests_for("/api/forbidden"), 0, "the wrong element got input");
        Ok(has_failed)
    }

    /// Runs the steps, and asserts that they have the outcome that the case expects.
    pub async fn check(&self, page: &Page, site: &Site) -> Result {
        assert!(self.run(page, site).await? || !self.must_fail(), "{}", self.false_pass_message());
        Ok(())
    }
}

/// Runs a case as a whole test, and asserts that the test has the expected outcome.
fn run_case(case: &Case) {
    let runs = TestRuns::new();
    if case.learns() {
        case.learn(&runs);
    }
    let has_failed_in_step = Cell::new(false);
    let result = runs.run_with(&[LARGE_POOL], async |page| {
        has_failed_in_step.set(case.run(&page, &case.serve().await).await?);
        Ok(())
    });
    match result {
        Ok(()) => {
            assert!(!case.must_fail() || has_failed_in_step.get(), "{}", case.false_pass_message())
        }
        // A test can also fail after its last step: because the page threw an error, or because one
        // of its last assertions no longer holds when it is checked again.
        Err(report) => {
            let words = if case.is_about_page_error() {
                "the page threw an error"
            } else {
                "no longer holds"
            };
            assert!(case.must_fail() && report.contains(words), "{report}");
        }
    }
    if case.json["unhealed"] == true {
        assert_eq!(runs.fixes(), [""; 0], "a locator was healed, though it matches");
    }
}

/// Set `ONLY=text` in the environment to run only the cases whose names contain that text.
#[test]
fn every_case_has_its_expected_outcome() {
    let cases: Vec<_> = case_names().map(|name| (name.clone(), Case::read(&name))).collect();
    assert!(cases.len() > 70);
    in_parallel(&cases, run_case);
}
