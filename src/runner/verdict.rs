//! Whether a test passed, and what is said about it.

use std::any::Any;
use std::fmt;

use super::aftermath;
use crate::ladder::Scene;
use crate::record::Heal;

/// What a test may return.
#[diagnostic::on_unimplemented(
    message = "a #[resilient_test] must return `()` or `Result<(), E>` where `E: Debug`",
    label = "returns `{Self}`"
)]
pub trait Outcome {
    /// The failure, as it will be printed.
    fn into_result(self) -> Result<(), String>;
}

impl Outcome for () {
    fn into_result(self) -> Result<(), String> {
        Ok(())
    }
}

impl<E: fmt::Debug> Outcome for Result<(), E> {
    fn into_result(self) -> Result<(), String> {
        self.map_err(|error| format!("{error:?}"))
    }
}

/// Why a test failed. The harness prints its `Debug`.
pub struct Report(String);

impl Report {
    pub(super) fn new(text: String) -> Self {
        Self(text)
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

pub(super) enum Ending {
    Returned(Result<(), String>),
    Panicked(Box<dyn Any + Send>),
    TimedOut,
}

/// The outer error is the test's own panic, to be resumed.
pub(super) async fn judge(
    scene: &Scene,
    ending: Ending,
    is_meant_to_pass: bool,
) -> std::thread::Result<Result<(), Report>> {
    let record = &scene.record;
    let heals = record.heals();
    let has_failed = !matches!(ending, Ending::Returned(Ok(())));
    let fails_for_heals = !has_failed && heals.iter().any(|heal| heal.strict);
    if !fails_for_heals {
        aftermath::announce(scene, &heals);
    }
    aftermath::annotate(scene, &heals);
    aftermath::announce_cost(scene);
    let mut evidence = String::new();
    if has_failed
        && !record.has_evidence()
        && let Ok(path) = scene.keep_screenshot().await
    {
        evidence = format!("\n  screenshot   {}", path.display());
    }
    let problem = match ending {
        Ending::Panicked(panic) => {
            eprintln!("{}", evidence.trim_start_matches('\n'));
            return Err(panic);
        }
        Ending::Returned(Err(problem)) => problem,
        Ending::TimedOut => {
            let step = record.last_started().map(|call| format!("\n  last step    {call}"));
            let limit = scene.settings.test_timeout;
            format!(
                "the test did not end within its test_timeout of {limit:?}{}",
                step.unwrap_or_default()
            )
        }
        Ending::Returned(Ok(())) => {
            let never_run = never_run(scene);
            if never_run.is_none() && is_meant_to_pass {
                aftermath::leave_run(scene, &heals);
            }
            let problems = [never_run, fails_for_heals.then(|| strict_failure(&heals))];
            let problems: Vec<String> = problems.into_iter().flatten().collect();
            if problems.is_empty() {
                if is_meant_to_pass {
                    aftermath::remember(scene);
                }
                return Ok(Ok(()));
            }
            problems.join("\n")
        }
    };
    Ok(Err(Report(record.scrub(&(problem + &evidence)))))
}

fn never_run(scene: &Scene) -> Option<String> {
    let steps: String = scene.record.never_run().iter().map(|call| format!("\n  {call}")).collect();
    (!steps.is_empty()).then(|| format!("a step was built but never run; add `.await?` to:{steps}"))
}

fn strict_failure(heals: &[Heal]) -> String {
    let fixes: String = heals.iter().map(|heal| format!("\n{heal}")).collect();
    let next = Heal::NEXT_COMMAND;
    format!("the test passed only by healing, and `heal` is `strict`:{fixes}\n{next}")
}
