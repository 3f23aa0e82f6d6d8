//! Lays out the message of a failed step: a first line with the cause, and then labelled rows.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. To *heal* is to go on
//! with the element that a broken locator was meant to find. A *proposal* is a replacement locator
//! that is too uncertain to use until a person accepts it. The *model* is an AI model that can be
//! shown the page and asked for advice.

use std::fmt;
use std::time::Duration;

use super::call::Call;

/// The contents of the message. A field that is empty gets no row.
#[derive(Debug)]
pub(crate) struct StepFailure {
    pub call: Call,
    /// The step's timeout, if it ran out. `None` if the step failed before that.
    pub after: Option<Duration>,
    pub cause: String,
    pub locator: Option<String>,
    pub healed_to: Option<String>,
    pub expected: Option<String>,
    pub actual: Option<String>,
    /// The page's URL.
    pub page: Option<String>,
    /// The elements that an ambiguous locator matches.
    pub matches: Vec<String>,
    /// What the step has waited for.
    pub waited: Vec<String>,
    /// The work, such as requests, that the page had not finished.
    pub busy: Vec<String>,
    pub page_errors: Vec<String>,
    /// The test's routes (its rules for intercepting requests) that no request has matched.
    pub unused_routes: Vec<String>,
    /// Why healing was refused.
    pub not_healed: Option<String>,
    /// A proposed locator, followed by how its element differs from the one that the test's own
    /// locator found in earlier passing runs.
    pub proposed: Vec<String>,
    /// The elements that come closest to matching a locator that matches nothing.
    pub nearest: Vec<String>,
    /// For a failed assertion on the number of matches: the first call in the locator's chain of
    /// calls after which nothing matches, and what another test has healed that call to.
    pub unmatched_call: Vec<String>,
    /// What the model has advised, and what happened to that advice.
    pub model: Vec<String>,
    pub advice: Option<String>,
    /// The screenshot's path, or why there is none.
    pub screenshot: Option<String>,
}

impl fmt::Display for StepFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let after = self.after.filter(|after| !after.is_zero());
        let after = after.map(|after| format!(" after {after:?}")).unwrap_or_default();
        write!(f, "{} failed{after}: {}", self.call.name, self.cause.replace('\n', "\n    "))?;
        let rows: [(&str, &[String]); 19] = [
            ("at", &[self.call.site.to_string()]),
            ("in", self.call.within.as_slice()),
            ("locator", self.locator.as_slice()),
            ("healed to", self.healed_to.as_slice()),
            ("expected", self.expected.as_slice()),
            ("actual", self.actual.as_slice()),
            ("matches", &self.matches),
            ("page", self.page.as_slice()),
            ("waited", &self.waited),
            ("still busy", &self.busy),
            ("page errors", &self.page_errors),
            ("no request", &self.unused_routes),
            ("not healed", self.not_healed.as_slice()),
            ("proposed", &self.proposed),
            ("nearest", &self.nearest),
            ("no match", &self.unmatched_call),
            ("model", &self.model),
            ("screenshot", self.screenshot.as_slice()),
            ("help", self.advice.as_slice()),
        ];
        for (label, lines) in rows {
            for (index, line) in lines.iter().enumerate() {
                let label = if index == 0 { label } else { "" };
                write!(f, "\n  {label:<11}  {}", line.replace('\n', "\n               "))?;
            }
        }
        Ok(())
    }
}
