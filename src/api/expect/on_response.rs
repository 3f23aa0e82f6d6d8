//! The assertion about a response.

use super::builder::apply_softness;
use crate::api::step::builder::StepBuilder;
use crate::api::{Expect, Response, Step};
use crate::assertions::wording::clip;
use crate::driver::{Attempt, Obstacle};
use crate::error::ErrorKind;
use crate::operation::StepKind;
use crate::session::evidence;

impl Expect<Response> {
    /// The status is from 200 to 299. A failure shows the start of the body.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let response = page.goto("/orders").response().await?;
    /// expect(&response).to_be_ok().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_be_ok(self) -> Step {
        let scope = &self.subject.request.context_scope;
        let mut builder =
            StepBuilder::new(scope, &self.step_name("to_be_ok"), StepKind::Wait, None)
                .observing_only()
                .waiting_for_outcome();
        let not = if self.is_negated { "not " } else { "" };
        builder.plan.expected = Some(format!("{not}a status from 200 to 299"));
        let step = builder
            .step_with((self.subject, self.is_negated), |_, (response, is_negated)| {
                Box::pin(check_status(response, *is_negated))
            });
        apply_softness(step, self.is_soft)
    }
}

/// A status never changes, so a wrong one fails at once.
async fn check_status(response: &Response, is_negated: bool) -> Attempt<()> {
    if response.ok() != is_negated {
        return Ok(());
    }
    let scope = &response.request.context_scope;
    let body = response.body.read().await.unwrap_or_default();
    // Secrets are masked before the body is cut, so that the cut cannot go through one.
    evidence::learn_credentials(&scope.test).await;
    let body = scope.record().redactor.mask_secrets(String::from_utf8_lossy(&body).trim());
    let body = if body.is_empty() { String::new() } else { format!(": {}", clip(&body)) };
    let answer = format!("the server answered {}{body}", response.summary());
    Err(Obstacle::Fatal(ErrorKind::Assertion, answer))
}
