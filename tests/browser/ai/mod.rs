//! The model's rung, against a scripted server that speaks each API.

mod canvas_points;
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
use mock_provider::Wire::{Anthropic, Gemini, OpenAi};
use mock_provider::{Server, Wire};

/// A test's history, and the model that its runs ask.
struct Rig {
    history: TestRuns,
    server: Server,
    settings: Vec<(&'static str, &'static str)>,
}

impl Rig {
    fn new(wire: Wire, answers: impl IntoIterator<Item = Value>) -> Self {
        let server = Server::start(wire);
        answers.into_iter().for_each(|answer| server.will_say(answer));
        Self { history: TestRuns::new(), server, settings: Vec::new() }
    }

    fn with(mut self, key: &'static str, value: &'static str) -> Self {
        self.settings.push((key, value));
        self
    }

    fn run(&self, body: impl AsyncFnOnce(Page) -> Result) -> Result<(), String> {
        let mut settings = vec![
            ("ai.provider", self.server.wire.name()),
            ("ai.model", "seer"),
            ("ai.base_url", &self.server.url),
            // All of this suite's tests are one run.
            ("ai.max_calls_per_run", "100000"),
            ("timeout", "400ms"),
        ];
        settings.extend(&self.settings);
        let outcome = self.history.run_with(&settings, body);
        self.server.check();
        outcome
    }

    #[track_caller]
    fn pass(&self, body: impl AsyncFnOnce(Page) -> Result) {
        self.run(body).unwrap_or_else(|report| panic!("{report}"));
    }

    #[track_caller]
    fn fail(&self, words: &str, body: impl AsyncFnOnce(Page) -> Result) -> String {
        let report = self.run(body).expect_err(words);
        assert!(report.contains(words), "no {words:?} in:\n{report}");
        report
    }

    fn calls(&self) -> usize {
        self.server.asked().len()
    }
}

/// A verdict for this pixel of the default viewport, in the unit of the wire's models.
fn point_at(wire: Wire, x: u32, y: u32) -> Value {
    let thousandths = |at: u32, size: u32| (at * 1000 + size / 2) / size;
    let (x, y) = if wire == Gemini { (thousandths(x, 1280), thousandths(y, 720)) } else { (x, y) };
    mock_provider::verdict("point", serde_json::json!({ "x": x, "y": y }))
}

/// Shows `html` settled, with `clicked` listing the text of all that gets a click.
async fn show(page: &Page, html: &str) -> Result<Site> {
    let watch = "<script>clicked = []; addEventListener('click', event => clicked.push(event.target.textContent), true)</script>";
    let site = Site::show(page, &format!("{watch}{html}")).await?;
    page.wait_for_settled().timeout(Duration::from_secs(10)).await?;
    Ok(site)
}

/// Clicks `selector`, and checks that the page got these clicks and no others, whatever the outcome.
async fn click(page: Page, html: &str, selector: &str, clicks: &[&str]) -> Result {
    show(&page, html).await?;
    let outcome = page.locator(selector).click().await;
    assert_eq!(page.evaluate::<Vec<String>>("clicked").await?, clicks, "{outcome:?}");
    outcome
}

const SIGN_IN: &str = "<h1>Welcome</h1><button id=a>Sign in</button> <button>Help</button>";
const LOG_IN: &str = "<h1>Welcome</h1><button id=z>Log in</button> <button>Help</button>";
