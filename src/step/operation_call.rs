//! Makes one attempt at a step's operation. If the operation succeeds, notes what later steps need
//! to know, such as that the page has had mouse or keyboard input.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. A step's *operation* is
//! the part that touches the page, such as the click itself. A *check of absence* asserts that
//! something is not there, as `to_be_hidden` does.

use futures_util::future::BoxFuture;

use super::step_run::StepRun;
use crate::driver::{self, Attempt, Obstacle, Target};
use crate::operation::{AnyOperation, AttemptContext, StepKind};

/// How many times in a row a check (an assertion or a count) is made, including the first time, if
/// a document loads or the page reacts to a failed request during each one.
const MOST_REPEATS_OF_A_CHECK: u32 = 5;

/// Calls the operation on `target`. Returns `None` if the call was cut off because the step's time
/// ran out.
pub(super) async fn call_operation(
    run: &StepRun<'_>,
    operation: &mut AnyOperation<'_>,
    target: &Target,
) -> Option<Attempt<()>> {
    let call: BoxFuture<'_, _> = Box::pin(call_without_limit(run, operation, target));
    run.limit_attempt(call).await
}

async fn call_without_limit(
    run: &StepRun<'_>,
    operation: &mut AnyOperation<'_>,
    target: &Target,
) -> Attempt<()> {
    let StepRun { scope, plan, .. } = *run;
    // No check of absence passes on a document that came with a status such as 404, until that
    // document is accepted as the right page. It is accepted below, once mouse or keyboard input,
    // or an assertion that some content is there, has worked on it. The documents are listed before
    // the attempt, since an action may lead to another document.
    let error_documents = match plan.kind.is_input() || plan.asserts_content {
        true => driver::page::unconfirmed_error_documents(&scope.driver, target).await,
        false => Vec::new(),
    };
    let context = AttemptContext {
        scope: &scope.driver,
        target,
        input_sent: &run.input_sent,
        unfinished_work: run.settling.unawaited_toast_timer(),
    };
    let is_check = matches!(plan.kind, StepKind::Assert(_) | StepKind::Count | StepKind::Absence);
    match is_check && plan.options.settle != Some(false) {
        true => check_on_lasting_document(operation, context).await?,
        false => operation.attempt(context).await?,
    }
    if plan.kind.is_input() {
        if let Some(page) = scope.driver.as_page() {
            scope.test.inputs.note_input(page);
        }
        scope.test.locator_findings().note_input(&scope.driver, target);
        scope.test.drop_provisional_checks();
    }
    for document in &error_documents {
        scope.driver.accept_document(document);
    }
    if plan.expected.is_some() && plan.is_assertion() {
        scope.state.optimistic_assertions().note_pass(plan, scope.driver.input_outcome());
        scope.state.provisional_checks().note_pass(plan, run.settling.provisional_until());
    }
    Ok(())
}

/// Runs a check so that it cannot pass on a document which the page is leaving.
///
/// If a new document loads during the check, or the page reacts to a failed request, it is unknown
/// whether the check saw the page before or after that. The check is then made again.
async fn check_on_lasting_document(
    operation: &mut AnyOperation<'_>,
    context: AttemptContext<'_>,
) -> Attempt<()> {
    let AttemptContext { scope, target, .. } = context;
    let event_counts = || (scope.documents_committed(), scope.input_outcome().failures_reacted_to);
    for _ in 0..MOST_REPEATS_OF_A_CHECK {
        driver::page::require_not_navigating_away(scope, target).await?;
        let counts_before = event_counts();
        operation.attempt(context).await?;
        driver::page::require_not_navigating_away(scope, target).await?;
        if event_counts() == counts_before {
            return Ok(());
        }
    }
    Err(Obstacle::Pending("the page kept loading documents, or requests kept failing".to_owned()))
}
