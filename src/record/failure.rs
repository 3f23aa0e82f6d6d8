//! The report of a failed step.

use std::fmt;
use std::time::Duration;

use super::Call;

#[derive(Debug)]
pub(crate) struct Failure {
    pub call: Call,
    /// The time that ran out, unless the step failed at once.
    pub after: Option<Duration>,
    pub cause: String,
    pub locator: Option<String>,
    pub healed_to: Option<String>,
    pub expected: Option<String>,
    pub actual: Option<String>,
    pub page: Option<String>,
    pub matches: Vec<String>,
    pub log: Vec<String>,
    pub busy: Vec<String>,
    pub page_errors: Vec<String>,
    /// The routes that no request has matched.
    pub unused_routes: Vec<String>,
    pub not_healed: Option<String>,
    /// The best candidate's locator, and then what differs.
    pub proposed: Vec<String>,
    pub nearest: Vec<String>,
    /// For a count: the link of its locator that matches nothing, and any heal of that link.
    pub stale_link: Vec<String>,
    pub model: Vec<String>,
    pub advice: Option<String>,
    pub screenshot: Option<String>,
}

impl fmt::Display for Failure {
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
            ("waited", &self.log),
            ("still busy", &self.busy),
            ("page errors", &self.page_errors),
            ("no request", &self.unused_routes),
            ("not healed", self.not_healed.as_slice()),
            ("proposed", &self.proposed),
            ("nearest", &self.nearest),
            ("no match", &self.stale_link),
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
