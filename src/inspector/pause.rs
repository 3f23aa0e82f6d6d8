//! Opens the inspector within a running test: at `page.pause()`, before each step while the person
//! is stepping through the test, and after a failure. A *step* is one awaited call of a test.

use std::sync::Arc;

use super::session::{InspectorSession, Leaving};
use super::source_file::SourceFile;
use super::state::Purpose;
use crate::error::Result;
use crate::naming::source_path;
use crate::operation::StepPlan;
use crate::record::Call;
use crate::redact::terminal::{self, EnterKey};
use crate::session::{StepScope, TestState};

/// Stops the test at a call of `pause`, if its browser has a window.
pub(crate) async fn pause(scope: &Arc<StepScope>, call: &Call) {
    let site = call.site;
    if !scope.settings().headful {
        return scope
            .test
            .notice(&format!("skipped the pause at {site}, since the browser is headless"));
    }
    let prompt = format!("paused at {site}. Press Enter to go on.");
    inspect(scope, Purpose::Paused, Some(call), String::new(), Some(&prompt)).await;
}

/// Stops the test before a step, if the person has asked to run only the previous one.
pub(crate) async fn pause_if_stepping(scope: &Arc<StepScope>, plan: &StepPlan) {
    let is_stepping = scope.test.stepping_window().is_some();
    if is_stepping && !plan.call.is_in_handler && scope.driver.as_page().is_some() {
        let detail = format!("Next: {}", plan.summary());
        // This function runs in every step, so its future is kept small.
        Box::pin(inspect(scope, Purpose::Paused, Some(&plan.call), detail, None)).await;
    }
}

/// Keeps a failed test's window open, with the inspector on the page that the test used last.
pub(crate) async fn pause_after_failure(test: &Arc<TestState>, cause: &str) {
    let prompt =
        format!("{} failed: {cause}\nIts window stays open. Press Enter to go on.", test.info.name);
    match StepScope::of_last_used_page(test) {
        Some(scope) => {
            let call = test.record.steps.last_started();
            inspect(&scope, Purpose::Failed, call.as_ref(), cause.to_owned(), Some(&prompt)).await;
        }
        None => {
            terminal::notice(&test.record.redactor, &prompt);
            EnterKey::watch().wait().await;
        }
    }
}

/// Runs the inspector until the person goes on. Recorded code goes before the statement of `call`.
async fn inspect(
    scope: &Arc<StepScope>,
    purpose: Purpose,
    call: Option<&Call>,
    detail: String,
    prompt: Option<&str>,
) {
    let test = &scope.test;
    let enter = EnterKey::watch();
    let running = async {
        let kept = test.stepping_window().take();
        let mut window = match kept {
            Some(window) => window,
            None => InspectorSession::open_window(scope).await?,
        };
        let subject = call.map(|call| format!("{}:{}", call.site.file(), call.site.line()));
        let detail = test.record.redactor.for_message(&detail).into();
        let (subject, file) = (subject.unwrap_or_default(), source_of(test, call));
        let mut session = InspectorSession::new(Arc::clone(scope), purpose, subject, detail, file)?;
        prompt.inspect(|prompt| test.notice(prompt));
        if session.run(&mut window, &|| enter.is_pressed()).await == Leaving::Step {
            *test.stepping_window() = Some(window);
        }
        if let Err(error) = session.require_saved() {
            test.notice(&error.to_string());
        }
        if let variables @ [_, ..] = &session.password_variables()[..] {
            test.notice(&format!(
                "the recorded steps read {} from the environment",
                variables.join(", ")
            ));
        }
        Result::<()>::Ok(())
    };
    if let Err(error) = running.await {
        test.notice(&format!(
            "the inspector cannot be opened: {error}\n{}",
            prompt.unwrap_or("Press Enter to go on.")
        ));
        enter.wait().await;
    }
}

/// Returns the file that recorded code goes into, or why nothing can be recorded.
fn source_of(test: &TestState, call: Option<&Call>) -> Result<SourceFile, String> {
    let call = call.ok_or("The test has no step before which code could be added.")?;
    let path = source_path(&test.info.package_dir, call.site.file());
    let path = path.ok_or_else(|| format!("The source file {} is not here.", call.site.file()))?;
    let method = call.name.trim_start_matches("not().");
    let file = SourceFile::before_call(path, call.site.line(), method);
    let file = file.map_err(|error| error.to_string())?;
    let page_count: usize = test.contexts().iter().map(|it| it.driver.pages().len()).sum();
    if file.surroundings().0.is_none() || (method != "pause" && page_count > 1) {
        let advice = "It is not clear which variable holds this page. To record here, add a call \
                      of `pause` on that variable.";
        return Err(advice.to_owned());
    }
    Ok(file)
}
