//! The assertions about requests and responses.

use super::builder::apply_softness;
use crate::api::step::builder::StepBuilder;
use crate::api::{Context, Expect, Page, RequestAssertion, Response, Step, UrlPattern};
use crate::assertions::wording::clip;
use crate::driver::{Attempt, Obstacle};
use crate::error::ErrorKind;
use crate::operation::StepKind;
use crate::session::evidence;

macro_rules! to_have_requested {
    ($($subject:ty),*) => {$(
        impl Expect<$subject> {
            /// A request for `url` has been sent since the page or the context was opened, or since
            /// `clear_requests`. It counts whatever became of it. A page's requests include those
            /// of its frames and workers, and not those of its popups.
            ///
            /// With `.not()`, this is a check of absence, which first waits for everything that
            /// could still send the request. A glob then also covers its URLs with any query, so
            /// that `**/track` does not overlook `/track?id=1`. The same goes for `times`.
            ///
            /// ```no_run
            /// # use mendwright::prelude::*;
            /// # async fn example(page: Page) -> Result {
            /// expect(&page).to_have_requested("**/api/orders").method("POST").times(1).await?;
            /// expect(&page).not().to_have_requested("https://analytics.example.com/**").await?;
            /// # Ok(()) }
            /// ```
            #[track_caller]
            pub fn to_have_requested(self, url: impl Into<UrlPattern>) -> RequestAssertion {
                let name = self.step_name("to_have_requested");
                let scope = &self.subject.scope;
                RequestAssertion::new(scope, &name, url.into(), self.is_negated, self.is_soft)
            }
        }
    )*};
}

to_have_requested!(Page, Context);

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
