//! [`AssertionBuilder`], which turns what a `to_…` method expects into a step.
//!
//! A step is one awaited call of a test. A soft assertion lets the test go on after a failure.
//! `.holds()` turns an assertion into a question, which gives a `bool` and does not fail. A
//! `mistake` is a message that says how the test has misused the API; the step fails with it when
//! awaited.

use std::sync::Arc;

use crate::api::step::builder::StepBuilder;
use crate::api::step::options::StepOption;
use crate::api::{Step, UrlPattern};
use crate::assertions::check::ExpectationCheck;
use crate::assertions::expectation::Expectation;
use crate::assertions::soft::defer_soft_failure;
use crate::operation::{AnyOperation, StepKind};
use crate::session::PassedAssertion;
use crate::step::AppearanceCheck;

/// An assertion that has its subject (a page or a locator), but does not know yet what to check.
pub(crate) struct AssertionBuilder {
    pub builder: StepBuilder,
    pub is_negated: bool,
    pub is_soft: bool,
}

impl AssertionBuilder {
    /// Builds the step that checks `expectation`.
    pub fn check(mut self, expectation: Expectation) -> Step {
        let builder = &mut self.builder;
        expectation.fill_in_plan(&mut builder.plan, self.is_negated);
        builder.accepted_options = match expectation {
            Expectation::Text(..) | Expectation::Texts(..) => &[StepOption::UseInnerText],
            Expectation::Css(..) => &[StepOption::Pseudo],
            _ => &[],
        };
        let check = Box::new(ExpectationCheck {
            expectation: Arc::new(expectation),
            is_negated: self.is_negated,
            has_element: builder.plan.locator.is_some(),
            record: Arc::clone(builder.scope.record()),
        });
        self.check_with(check)
    }

    /// Builds the step whose attempts `check` makes. The plan must already say what is expected.
    pub fn check_with(self, mut check: Box<AnyOperation<'static>>) -> Step {
        let Self { mut builder, is_soft, .. } = self;
        builder.plan.can_check_again = !builder.scope.test.info.is_standalone;
        let step = Step::new(
            builder,
            Box::new(|builder| {
                Box::pin(async move {
                    let scope = Arc::clone(&builder.scope);
                    let plan = builder.plan.clone();
                    builder.run(&mut *check).await?;
                    // A passed assertion is stored, so that the end of the test can check it again
                    // if it may have passed before the page had finished reacting. A question is
                    // not stored, since it cannot fail the test.
                    if !plan.is_question {
                        scope
                            .state
                            .store_passed_assertion(PassedAssertion { plan, operation: check });
                    }
                    Ok(())
                })
            }),
        );
        apply_softness(step, is_soft)
    }

    /// Builds the step for `to_match_aria_snapshot`.
    pub fn match_aria_template(mut self, template: &str) -> Step {
        match Expectation::from_aria_template(template, self.is_negated) {
            Ok(expectation) => self.check(expectation),
            Err(mistake) => {
                self.builder.plan.kind = StepKind::Snapshot;
                self.invalid_step(mistake)
            }
        }
    }

    /// Builds the step for `to_have_url_matching`.
    pub fn match_url(self, pattern: UrlPattern) -> Step {
        match pattern.compile(&self.builder.scope) {
            Ok(matcher) => {
                self.check(Expectation::UrlMatching { pattern: format!("{pattern:?}"), matcher })
            }
            Err(mistake) => self.invalid_step(mistake),
        }
    }

    /// Builds the step for `to_look_like`.
    pub fn look_like(self, description: &str) -> Step {
        let Self { mut builder, is_negated, is_soft } = self;
        builder.plan.expected =
            Some(format!("{}{description:?}", if is_negated { "not " } else { "" }));
        let check =
            AppearanceCheck::new(Arc::clone(&builder.scope), description.to_owned(), is_negated);
        let step = Step::new(
            builder,
            Box::new(|mut builder| {
                // An AI model judges this step from a screenshot, so `.ai(false)` is a mistake.
                // Once that is ruled out, the option `ai` is turned off. The model still judges the
                // screenshot, but is not also asked why the step has failed.
                if builder.plan.options.ai == Some(false) {
                    builder.plan.mistake =
                        Some("it needs a vision model, and the step has `.ai(false)`".to_owned());
                }
                builder.plan.options.ai = Some(false);
                builder.run_for_output(Box::new(check))
            }),
        );
        apply_softness(step, is_soft)
    }

    pub fn invalid_step(self, mistake: String) -> Step {
        apply_softness(self.builder.invalid_step(mistake), self.is_soft)
    }
}

/// Makes a soft assertion put off its failure until the end of the test (`defer_soft_failure` has
/// the exceptions), and lets any other assertion accept `.holds()`.
pub(super) fn apply_softness(mut step: Step, is_soft: bool) -> Step {
    step.builder.can_be_question = !is_soft;
    let test_state = Arc::clone(&step.builder.scope.test);
    step.map(Box::new(move |outcome| defer_soft_failure(&test_state, is_soft, outcome)))
}
