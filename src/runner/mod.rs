//! What `#[resilient_test]` calls: settings, a page, the test's body, and the verdict.

mod aftermath;
mod flag;
mod setup;
mod verdict;

use std::panic::{AssertUnwindSafe, resume_unwind};
use std::pin::pin;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{Either, select};
use tokio::time::{Instant, sleep_until};

pub use flag::take_headful_flag;
pub use verdict::{Outcome, Report};

use crate::api::Page;
use crate::error::Error;
use crate::ladder::Scene;
use crate::terminal;
use verdict::Ending;

/// A test as its attribute describes it.
pub struct Test {
    /// The module path and the function's name, from the crate's name on.
    pub path: &'static str,
    /// `CARGO_MANIFEST_DIR` when the test was built.
    pub package_dir: &'static str,
    /// The attribute's arguments, as settings.
    pub arguments: Vec<(&'static str, String)>,
}

/// A test's body at work. Boxed, so that the runner is compiled once and not for every test.
pub type Running<'a> = std::pin::Pin<Box<dyn Future<Output = Result<(), String>> + 'a>>;

type Body<'a> = Box<dyn FnOnce(Page) -> Running<'a> + 'a>;

/// Runs a test that returns its failure.
pub fn run<'a>(test: Test, body: impl FnOnce(Page) -> Running<'a> + 'a) -> Result<(), Report> {
    run_with_page(&test, Box::new(body), true)
        .unwrap_or_else(|error| Err(Report::new(error.to_string())))
}

/// Runs a `#[should_panic]` test, which the harness wants to return nothing.
#[track_caller]
pub fn run_expecting_panic<'a>(test: Test, body: impl FnOnce(Page) -> Running<'a> + 'a) {
    match run_with_page(&test, Box::new(body), false) {
        Ok(Ok(())) => {}
        Ok(Err(report)) => panic!("{report:?}"),
        // A panic here would pass a test that never ran.
        Err(error) => eprintln!("Error: {error}"),
    }
}

/// The outer error is a failure to start.
fn run_with_page(
    test: &Test,
    body: Body<'_>,
    is_meant_to_pass: bool,
) -> Result<Result<(), Report>, Error> {
    // The body stays on the test's own thread, where the harness captures output and insta finds
    // its settings.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let ending = runtime.block_on(async {
        let (_context, scene) = setup::open(test).await?;
        let ending = play(&scene, body).await;
        scene.drop_handlers();
        Ok::<_, Error>(conclude(&scene, ending, is_meant_to_pass).await)
    });
    // A blocking task that the test left behind must not keep it from ending.
    runtime.shutdown_background();
    Ok(ending?.unwrap_or_else(|panic| resume_unwind(panic)))
}

async fn play(scene: &Arc<Scene>, body: Body<'_>) -> Ending {
    let page = Page::new(Arc::clone(scene));
    let running = pin!(AssertUnwindSafe(body(page)).catch_unwind());
    match select(running, pin!(time_runs_out(scene))).await {
        Either::Left((Ok(result), _)) => Ending::Returned(result),
        Either::Left((Err(panic), _)) => Ending::Panicked(panic),
        Either::Right(_) => Ending::TimedOut,
    }
}

/// The time that a model takes is not the test's, and nor is a person's who is watching.
async fn time_runs_out(scene: &Scene) {
    if scene.settings.headful {
        return std::future::pending().await;
    }
    let usual = Instant::now() + scene.settings.test_timeout;
    while Instant::now() < usual + scene.record.model_time() {
        sleep_until(usual + scene.record.model_time()).await;
    }
}

async fn conclude(
    scene: &Scene,
    ending: Ending,
    is_meant_to_pass: bool,
) -> std::thread::Result<Result<(), Report>> {
    let verdict = verdict::judge(scene, ending, is_meant_to_pass).await;
    if !matches!(verdict, Ok(Ok(()))) && scene.settings.headful && terminal::has_person() {
        let cause = match &verdict {
            Ok(Err(report)) => format!("{report:?}"),
            _ => "it panicked".to_owned(),
        };
        let test = &scene.name;
        terminal::wait_for_enter(format!(
            "{test} failed: {cause}\nIts window stays open. Press Enter to go on."
        ))
        .await;
    }
    verdict
}
