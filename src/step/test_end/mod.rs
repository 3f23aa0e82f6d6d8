//! Makes the final checks on a test's steps when its body has returned, or when one of its pages is
//! about to be closed. An app can break after the last assertion has passed, and the test must not
//! miss that.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. A *fault* is a failure
//! that no step returns, and that fails the test at its end. *Memory* is a file for each test that
//! describes the elements which its passing runs used.

mod last_work;
mod optimistic;
mod provisional;

use std::sync::Arc;

pub(crate) use last_work::await_last_work;
pub(crate) use provisional::confirm_provisional_checks;

use crate::session::{ContextState, StepScope, TestState};
use crate::step::learning::click_effects;

/// Runs again the assertions on one page that may have passed too early, such as one that saw
/// "Saved" before the request to save failed. An assertion that no longer holds adds a fault to the
/// test. Also stores in memory which requests the page's last click has sent.
pub(crate) async fn finish_page(scope: &StepScope) {
    confirm_assertions(scope).await;
    click_effects::learn_final_click(scope).await;
}

/// Does the part of [`finish_page`] that runs assertions again.
pub(crate) async fn confirm_assertions(scope: &StepScope) {
    optimistic::confirm_optimistic_assertions(scope).await;
    provisional::confirm_provisional_checks(scope).await;
}

/// Calls [`finish_page`] for each page of a context.
pub(crate) async fn finish_context(test: &Arc<TestState>, context: &Arc<ContextState>) {
    for scope in StepScope::all_in(test, context) {
        finish_page(&scope).await;
    }
}

/// Calls [`finish_page`] for each page of the test.
pub(crate) async fn finish_all_pages(test: &Arc<TestState>) {
    for context in test.contexts() {
        finish_context(test, &context).await;
    }
}
