//! The last rung: says what went wrong, with the evidence.

use tokio::time::Instant;

use super::Intent;
use super::climb::{Climb, Stop};
use crate::driver::{self, Obstacle, RequestSummary, Target, Work, WorkKind};
use crate::error::{Error, ErrorKind};
use crate::record::Failure;

const LINES_SHOWN: usize = 5;
const LONGEST_ERROR_SHOWN: usize = 1000;

const PROPOSAL_ADVICE: &str = "accept or reject the proposal with `cargo mendwright review`, or try it with `cargo mendwright mend`";

/// What is busy, but for the passing changes that any page has between two frames.
pub(super) fn worth_naming<'a>(
    busy: impl IntoIterator<Item = &'a Work>,
) -> impl Iterator<Item = &'a str> {
    busy.into_iter().filter(|work| !work.kind.is_fleeting()).map(|work| work.what.as_str())
}

/// The cause and the advice for a step that cannot go on without this work.
fn explain_required(busy: &[Work]) -> (String, &'static str) {
    let find = |is_wanted: fn(WorkKind) -> bool| busy.iter().find(|work| is_wanted(work.kind));
    if find(|kind| kind == WorkKind::Wasm).is_some() {
        let advice = "the page's controls may be dead until it has started; \
                      if the step does not depend on it, add its URL to settle.ignore";
        return ("WebAssembly is still loading".to_owned(), advice);
    }
    if let Some(request) = find(WorkKind::is_loading) {
        let advice = "its answer could still change the page; allow more time with .timeout(…), \
                      or if it is meant to stay open, add its URL to settle.ignore";
        return (
            format!("{}, which the last input started, has no answer yet", request.what),
            advice,
        );
    }
    if let Some(retry) = find(|kind| kind == WorkKind::Retry) {
        let advice = "the page may show an error once it gives up; allow more time with \
                      .timeout(…), or if the request does not matter, add its URL to settle.ignore";
        return (
            format!("a request of the last input has failed, and {} is pending", retry.what),
            advice,
        );
    }
    let sign = busy.first().map_or("", |sign| &sign.what);
    let advice = "allow more time with .timeout(…), or to check the page while it is busy, \
                  use .settle(false)";
    (format!("the page still shows that it is busy, with {sign}"), advice)
}

fn missing(target: &Target, segment: usize) -> &'static str {
    if segment + 1 < target.selector.segments().len() { "frame" } else { "element" }
}

pub(super) fn log_line(obstacle: &Obstacle, target: &Target) -> Option<String> {
    Some(match obstacle {
        Obstacle::Missing { segment } => format!("for the {} to appear", missing(target, *segment)),
        Obstacle::Mismatch(actual) if actual.contains('\n') => return None,
        Obstacle::Mismatch(actual) => format!("while it was {actual}"),
        Obstacle::Unready(reason) | Obstacle::Pending(reason) | Obstacle::Many { reason, .. } => {
            format!("while {reason}")
        }
        Obstacle::Transient(_, reason) => reason.clone(),
        Obstacle::Fatal(..) | Obstacle::Unjudged => return None,
    })
}

impl Climb<'_> {
    pub(super) async fn fail(&self, stop: Stop) -> Error {
        self.scene.learn_credentials().await;
        let (scene, plan) = (self.scene, self.plan);
        let (kind, cause, advice) = self.explain(&stop);
        let ran_out = Instant::now() >= self.deadline;
        let has_no_page = kind == ErrorKind::Navigation && self.progress.last_sent_at().is_none();
        let is_about_page = !has_no_page && !matches!(kind, ErrorKind::Usage | ErrorKind::Browser);
        let mut busy: Vec<String> =
            worth_naming(self.settling.still_busy()).map(str::to_owned).collect();
        busy.sort();
        busy.dedup();
        busy.truncate(LINES_SHOWN);

        let mut failure = Failure {
            call: plan.call.clone(),
            after: ran_out.then(|| self.time_allowed()),
            cause,
            locator: plan.subject.as_ref().map(|subject| match &subject.description {
                Some(description) => format!("{} ({description})", subject.selector),
                None => subject.selector.to_string(),
            }),
            healed_to: self.healing.has_healed().then(|| self.target.selector.to_string()),
            expected: plan.expected.clone(),
            actual: None,
            matches: Vec::new(),
            page: (is_about_page && scene.scope.as_page().is_some())
                .then(|| scene.scope.last_url()),
            log: if ran_out || matches!(stop, Stop::Obstacle(Obstacle::Transient(..))) {
                self.log.lines()
            } else {
                Vec::new()
            },
            busy,
            page_errors: if is_about_page { self.page_errors() } else { Vec::new() },
            unused_routes: scene.record.unused_routes(),
            not_healed: None,
            proposed: Vec::new(),
            nearest: Vec::new(),
            stale_link: Vec::new(),
            model: self.advising.notes.clone(),
            advice: advice.map(str::to_owned),
            screenshot: None,
        };
        match stop {
            Stop::Obstacle(Obstacle::Mismatch(actual)) => {
                failure.actual = Some(actual);
                failure.stale_link = self.explain_empty_count().await;
            }
            Stop::Obstacle(Obstacle::Many { matches, .. }) => failure.matches = matches,
            Stop::Obstacle(Obstacle::Missing { .. }) => {
                failure.not_healed = self.healing.refusal.clone();
                failure.nearest = self.healing.nearest.clone();
            }
            _ => {}
        }
        if let Some(proposal) = self.healing.proposal.as_ref() {
            failure.not_healed = self.healing.refusal.clone();
            failure.proposed.clone_from(&proposal.lines);
            failure.nearest.clear();
            failure.advice = Some(PROPOSAL_ADVICE.to_owned());
            proposal.fixes.iter().for_each(|fix| scene.record.proposed(fix.clone()));
        }
        if is_about_page {
            failure.screenshot = Some(
                match scene.keep_screenshot(Some(self.telling.number), self.mark().await).await {
                    Ok(path) => path.display().to_string(),
                    Err(reason) => format!("none: {reason}"),
                },
            );
        }
        let report = scene.record.printable(&failure.to_string());
        tracing::debug!(?kind, "failed");
        Error::new(kind, report)
    }

    pub(super) fn explain(&self, stop: &Stop) -> (ErrorKind, String, Option<&'static str>) {
        let intent = self.plan.intent;
        let out_of_time =
            if intent == Intent::Navigate { ErrorKind::Navigation } else { ErrorKind::Timeout };
        let obstacle = match stop {
            Stop::Obstacle(obstacle) => obstacle,
            Stop::Busy(busy) => {
                let (cause, advice) = explain_required(busy);
                return (out_of_time, cause, Some(advice));
            }
            Stop::NoAnswer => {
                let cause = match (intent, self.progress.last_sent_at()) {
                    (Intent::Navigate, _) => "the server did not answer",
                    (Intent::Poll, _) => "the closure did not finish",
                    (Intent::Act(None, _), Some(_)) => "the script did not finish",
                    (_, Some(_)) => "the page did not answer after the input was sent",
                    (_, None) => "the page did not answer",
                };
                return (out_of_time, cause.to_owned(), None);
            }
        };
        match obstacle {
            Obstacle::Missing { segment } => (
                ErrorKind::NotFound,
                format!("no {} matches", missing(&self.target, *segment)),
                None,
            ),
            Obstacle::Many { reason, .. } => {
                let advice = "narrow the locator with .filter(…), .name(…) or .exact(), or pick one with .first() or .nth(…)";
                (ErrorKind::Ambiguous, format!("{reason}, and one is needed"), Some(advice))
            }
            Obstacle::Unready(reason) => (ErrorKind::NotActionable, reason.clone(), None),
            Obstacle::Mismatch(_) if intent == Intent::Poll => {
                (ErrorKind::Assertion, "the closure's result is not as expected".to_owned(), None)
            }
            Obstacle::Mismatch(_) => {
                (ErrorKind::Assertion, "the page is not as expected".to_owned(), None)
            }
            Obstacle::Pending(reason)
                if self.plan.expected.is_some() && intent != Intent::Navigate =>
            {
                (ErrorKind::Assertion, reason.clone(), None)
            }
            Obstacle::Unjudged => (out_of_time, "the model was not asked in time".to_owned(), None),
            Obstacle::Pending(reason) => (out_of_time, reason.clone(), None),
            Obstacle::Transient(kind, reason) | Obstacle::Fatal(kind, reason) => {
                (*kind, reason.clone(), None)
            }
        }
    }

    pub(super) fn failed_requests(&self) -> Vec<String> {
        let failed = driver::page::diagnostics(&self.scene.scope).failed;
        let latest = failed.iter().skip(failed.len().saturating_sub(LINES_SHOWN));
        let describe = |request: &RequestSummary| {
            let outcome = request.error.clone().or(request.status.map(|status| status.to_string()));
            format!("{} {} ({})", request.method, request.url, outcome.unwrap_or_default())
        };
        latest.map(describe).collect()
    }

    /// The latest failed requests and console errors, which often are the real cause.
    fn page_errors(&self) -> Vec<String> {
        let activity = driver::page::diagnostics(&self.scene.scope);
        let messages = activity.errors.iter().map(|message| {
            let scrubbed = self.scene.record.scrub(message);
            let mut shown: String = scrubbed.chars().take(LONGEST_ERROR_SHOWN).collect();
            shown.extend((shown.len() < scrubbed.len()).then_some('…'));
            shown
        });
        let mut errors: Vec<String> = self.failed_requests().into_iter().chain(messages).collect();
        errors.dedup();
        errors.split_off(errors.len().saturating_sub(LINES_SHOWN))
    }
}
