//! Tests of the features that ask a vision model: recovering a step that is about to fail, `find`
//! and `to_look_like`. The model is a mock server with scripted answers, which speaks the API of
//! each provider. This file has the helpers that the tests share.
//!
//! A test of what is sent to a provider, or of how its answer is read, runs with every API. A test
//! of what Mendwright then does with the answer runs with one.

mod canvas_points;
mod consensus;
mod find_and_look_like;
mod mock_provider;
mod privacy;
mod provider_errors;
mod recovery;
mod refused_answers;
mod wrong_answers;

use mendwright::prelude::*;
use rstest::rstest;
use serde_json::Value;

use crate::support::site::Site;
use crate::support::test_runs::TestRuns;
use mock_provider::ProviderApi::{Anthropic, Gemini, OpenAi};
use mock_provider::{MockProvider, ProviderApi};

/// Successive runs of one test, and the mock provider that they ask.
struct AiSetup {
    runs: TestRuns,
    provider: MockProvider,
    settings: Vec<(&'static str, &'static str)>,
}

impl AiSetup {
    /// Starts a mock provider that speaks `api`, and gives these answers in order.
    fn new(api: ProviderApi, answers: impl IntoIterator<Item = Value>) -> Self {
        let provider = MockProvider::start(api);
        answers.into_iter().for_each(|answer| provider.queue_answer(answer));
        Self { runs: TestRuns::new(), provider, settings: Vec::new() }
    }

    /// Adds a Mendwright setting to all later runs.
    fn with(mut self, key: &'static str, value: &'static str) -> Self {
        self.settings.push((key, value));
        self
    }

    /// Runs `body` as a test, and asserts that all requests to the provider were well-formed.
    /// Returns the report if the test fails.
    fn run(&self, body: impl AsyncFnOnce(Page) -> Result) -> Result<(), String> {
        let mut settings = vec![
            ("ai.provider", self.provider.api.name()),
            ("ai.model", "seer"),
            ("ai.base_url", &self.provider.url),
            // This limit is shared by all tests in the process.
            ("ai.max_calls_per_run", "100000"),
            ("timeout", "400ms"),
        ];
        settings.extend(&self.settings);
        let outcome = self.runs.run_with(&settings, body);
        self.provider.assert_requests_were_valid();
        outcome
    }

    #[track_caller]
    fn assert_passes(&self, body: impl AsyncFnOnce(Page) -> Result) {
        self.run(body).unwrap_or_else(|report| panic!("{report}"));
    }

    /// Asserts that the test fails with a report that contains `words`, and returns the report.
    #[track_caller]
    fn assert_fails(&self, words: &str, body: impl AsyncFnOnce(Page) -> Result) -> String {
        let report = self.run(body).expect_err(words);
        assert!(report.contains(words), "no {words:?} in:\n{report}");
        report
    }

    /// Returns how many requests the provider has accepted, over all runs.
    fn calls(&self) -> usize {
        self.provider.requests().len()
    }
}

/// Returns an answer that points at this pixel of the default viewport, in the unit that the
/// provider's models use: thousandths of the size for Gemini, and pixels for the others.
fn point_at(api: ProviderApi, x: u32, y: u32) -> Value {
    let thousandths = |at: u32, size: u32| (at * 1000 + size / 2) / size;
    let (x, y) = if api == Gemini { (thousandths(x, 1280), thousandths(y, 720)) } else { (x, y) };
    mock_provider::verdict("point", serde_json::json!({ "x": x, "y": y }))
}

/// Opens `html` and waits for its pending work. The page's `clicked` array lists the text of each
/// element that gets a click.
async fn show(page: &Page, html: &str) -> Result<Site> {
    let watch = "<script>clicked = []; addEventListener('click', event => clicked.push(event.target.textContent), true)</script>";
    let site = Site::show(page, &format!("{watch}{html}")).await?;
    page.wait_for_settled().timeout(Duration::from_secs(10)).await?;
    Ok(site)
}

/// Opens `html`, clicks `selector`, and returns the result of that step. Whether or not the step
/// fails, asserts that exactly the elements with the texts in `clicks` were clicked.
async fn click(page: Page, html: &str, selector: &str, clicks: &[&str]) -> Result {
    show(&page, html).await?;
    let outcome = page.locator(selector).click().await;
    assert_eq!(page.evaluate::<Vec<String>>("clicked").await?, clicks, "{outcome:?}");
    outcome
}

/// A page before and, in `LOG_IN`, after its button got another id and another text.
const SIGN_IN: &str = "<h1>Welcome</h1><button id=a>Sign in</button> <button>Help</button>";
const LOG_IN: &str = "<h1>Welcome</h1><button id=z>Log in</button> <button>Help</button>";
