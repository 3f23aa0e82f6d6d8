//! The wording of the failures that belong to a test as a whole, and not to one of its steps (a
//! step is one awaited call, such as a click). The caller masks the secrets in these texts.

use crate::record::{Call, Heal};
use crate::session::TestState;

/// Returns a line for each route (a mock that the test has added with `route`) that no request has
/// matched. Routes that `failure` mentions already are left out.
///
/// The error of a failed step lists these routes too. But the test's own code decides whether that
/// error is returned, wrapped in another error or dropped, so only a search of the final text shows
/// whether the user is going to see them.
pub(super) fn unused_routes(test: &TestState, failure: &str) -> String {
    let routes = test.record.unused_routes();
    let not_mentioned = routes.iter().filter(|route| !failure.contains(*route));
    not_mentioned.map(|route| format!("\n  no request   {route}")).collect()
}

/// Says that the test has run out of time. Lists the steps that were still running. Also lists the
/// step that started last, unless a running step was called from the same place in the code.
pub(super) fn timeout(test: &TestState, running_steps: &[Call]) -> String {
    let limit = test.settings.test_timeout;
    let mut text = format!("the test did not end within its test_timeout of {limit:?}");
    for step in running_steps {
        text += &format!("\n  still in     {step}");
    }
    if let Some(last) = test.record.steps.last_started()
        && running_steps.iter().all(|step| step.site != last.site)
    {
        text += &format!("\n  last step    {last}");
    }
    text
}

/// Explains why a test that has reached its end fails under `heal = "try"`. Lists the proposals
/// that it has followed, each of which is a locator that Mendwright suggests in place of a broken
/// one.
pub(super) fn try_mode(test: &TestState) -> String {
    let mut followed = String::new();
    for fix in test.record.healing.proposals() {
        if fix.proposed.as_ref().is_some_and(|details| details.was_followed) {
            followed += &format!("\n  - {}\n  + {}", fix.old(), fix.proposal());
        }
    }
    let summary = if followed.is_empty() {
        "It needed no proposal.".to_owned()
    } else {
        format!(
            "It followed these proposals:{followed}\n\
             Accept or reject each with `cargo mendwright review`."
        )
    };
    format!("the test reached its end, but `heal` is `try`, under which no test passes. {summary}")
}

/// Explains why a test fails under `heal = "strict"`. Lists its heals: the steps whose locator
/// matched nothing, and for which Mendwright found the element in another way.
pub(super) fn strict_mode(heals: &[Heal]) -> String {
    let listed: String = heals.iter().map(|heal| format!("\n{heal}")).collect();
    let next_command = Heal::NEXT_COMMAND;
    format!("the test passed only by healing, and `heal` is `strict`:{listed}\n{next_command}")
}
