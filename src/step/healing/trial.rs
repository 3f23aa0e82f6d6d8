//! A *trial* clicks a control whose wording has changed, to find out whether it sends the same
//! requests as the control that the locator used to find.
//!
//! During a trial, the browser holds back every request and socket message of the context. The
//! click's requests are released only if they are the ones that memory has for the old control. If
//! they differ, or if the page sends a socket message, the step fails, and nothing more leaves the
//! context until the page is closed.
//!
//! The *first requests* of a click are those that the page sends before any of them is answered.
//! The *later requests* follow a response. Later requests that only read data are released without
//! being compared, except for the page loads and beacons that `AllowedRequests` does not allow. A
//! request that the setting `settle.ignore` matches is never compared.
//!
//! A *step* is one awaited call of a test, such as a click. To *heal* is to go on with the element
//! that a broken locator was meant to find. *Memory* is a file for each test that describes the
//! elements which its passing runs used. A *proposal* is a replacement locator that is too
//! uncertain to use until a person accepts it.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::proposal::proposal_from_heal;
use crate::dom::{ClickEffect, RequestShape};
use crate::driver::{self, Attempt, Obstacle, OutgoingHold, RequestData};
use crate::error::ErrorKind;
use crate::heal::Evidence;
use crate::memory::MemoryLookup;
use crate::operation::AnyOperation;
use crate::session::StepScope;
use crate::step::deadline::TIME_AFTER_HEAL;
use crate::step::learning::click_effects::{
    RequestRound, is_change, is_navigation, is_sent_by_input, shape_of,
};
use crate::step::operation_call::call_operation;
use crate::step::step_run::StepRun;
use crate::step::waiting::policy::WaitClass;
use crate::step::waiting::settling::Settling;

const POLL_INTERVAL: Duration = Duration::from_millis(15);
/// The longest wait for the first requests that the click is expected to send.
const FIRST_REQUESTS_TIMEOUT: Duration = Duration::from_secs(2);
/// A timer that is due this soon may still send a request that belongs with the first ones.
const SHORT_TIMER: Duration = Duration::from_millis(250);

const WAS_TRIED: &str = "was tried with its requests held";

/// How a click differs from what was expected of it, in words for the user.
type Difference = String;

fn difference_of(obstacle: Obstacle) -> Difference {
    obstacle.into_error().to_string()
}

/// If the step's click has been healed in a way that needs a trial, returns what it must send.
pub(in crate::step) fn expected_effect(run: &StepRun<'_>) -> Option<ClickEffect> {
    let heal = run.healing.applied.last().filter(|_| run.plan.is_click())?;
    match (heal.evidence, run.scope.test.memory().look_up(&heal.key)) {
        (Evidence::NeedsTrial, MemoryLookup::Found(found)) => found.effect,
        // The heal has chosen a link because it leads to the remembered address. A script on that
        // link could also change something on the server, so the click gets a trial that expects no
        // such request.
        (Evidence::SameDestination, _) => Some(ClickEffect::default()),
        _ => None,
    }
}

/// Runs the step's click as a trial. Returns `None` if the click was abandoned because it did not
/// finish in time.
pub(in crate::step) async fn click_with_requests_held(
    run: &mut StepRun<'_>,
    operation: &mut AnyOperation<'_>,
    expected: &ClickEffect,
) -> Option<Attempt<()>> {
    let scope = run.scope;
    let hold = match hold_outgoing(scope).await {
        Ok(hold) => hold,
        Err(difference) => return Some(Err(fail_trial(run, "was not tried", difference))),
    };
    let documents_before = scope.driver.documents_committed();
    let outcome = call_operation(run, operation, &run.target).await;
    if !matches!(outcome, Some(Ok(()))) {
        // The click has failed. The hold is released only if no mouse input was sent. Otherwise the
        // hold is dropped without a release, which keeps blocking whatever the click may have
        // caused.
        if !run.has_sent_input() {
            hold.release().await;
        }
        return outcome;
    }
    let trial = Trial { scope, hold: &hold, page_url: &run.url, documents_before };
    let may_navigate = match trial.release_first_requests(expected).await {
        Ok(is_navigating) => is_navigating || expected.requests.is_empty(),
        Err(difference) => return Some(Err(fail_trial(run, WAS_TRIED, difference))),
    };
    let allowed = AllowedRequests { beacons: true, navigation: may_navigate };
    let deadline = Instant::now() + run.deadline.timeout().max(TIME_AFTER_HEAL);
    let later = trial.release_later_requests(&expected.later_requests, allowed, deadline);
    if let Err(difference) = later.await {
        let what_happened = match expected.requests.is_empty() {
            true => WAS_TRIED,
            false => "sent the remembered first requests, and was then stopped",
        };
        return Some(Err(fail_trial(run, what_happened, difference)));
    }
    hold.release().await;
    add_trial_to_reasons(run, expected);
    Some(Ok(()))
}

/// Runs a click that an AI model has advised to open a menu or close a dialog. Its requests are
/// held as in a trial. It fails if any of them would change something on the server, load a page or
/// send a beacon (an analytics report), or if the page sends a socket message.
pub(in crate::step) async fn without_changing_state(
    scope: &StepScope,
    deadline: Instant,
    click: impl Future<Output = Result<(), String>>,
) -> Result<(), String> {
    let hold = hold_outgoing(scope).await?;
    let page_url = scope.driver.last_url();
    let documents_before = scope.driver.documents_committed();
    let outcome = click.await;
    let trial = Trial { scope, hold: &hold, page_url: &page_url, documents_before };
    let only_reads = AllowedRequests { beacons: false, navigation: false };
    if trial.release_later_requests(&[], only_reads, deadline).await.is_err() {
        return Err("a move of its plan would change something on the server".to_owned());
    }
    hold.release().await;
    outcome
}

async fn hold_outgoing(scope: &StepScope) -> Result<OutgoingHold<'_>, Difference> {
    let page = scope.driver.page().map_err(difference_of)?;
    driver::network::hold_outgoing(page).await.map_err(difference_of)
}

fn add_trial_to_reasons(run: &mut StepRun<'_>, expected: &ClickEffect) {
    let requests: Vec<String> = expected.requests.iter().map(ToString::to_string).collect();
    let reason = format!("it sends what the remembered element did ({})", requests.join(", "));
    let tried = run.healing.applied.iter_mut().filter(|heal| heal.evidence == Evidence::NeedsTrial);
    for fix in tried.flat_map(|heal| &mut heal.fixes) {
        fix.reasons.insert(0, reason.clone());
    }
}

/// Takes the step's last heal back and makes it a proposal. Returns the obstacle that fails the
/// step.
fn fail_trial(run: &mut StepRun<'_>, what_happened: &str, difference: Difference) -> Obstacle {
    let Some(mut heal) = run.healing.applied.pop() else {
        return Obstacle::Fatal(ErrorKind::NotFound, difference);
    };
    for fix in &mut heal.fixes {
        fix.reasons.push(difference.clone());
    }
    run.healing.refusal = Some(format!("{} {what_happened}: {difference}", heal.element));
    run.healing.proposal = Some(proposal_from_heal(run, &heal, false));
    Obstacle::Fatal(ErrorKind::NotFound, "no element matches".to_owned())
}

/// The kinds of later request that are released without being compared: beacons (analytics reports,
/// as from `navigator.sendBeacon`) and page loads. Any other request that only reads data is always
/// released.
#[derive(Clone, Copy)]
struct AllowedRequests {
    beacons: bool,
    /// This is true from the start for a trial that expects no first requests, as with a link. It
    /// also becomes true once an expected navigation has begun, since the server may redirect it.
    navigation: bool,
}

struct Trial<'a> {
    scope: &'a StepScope,
    hold: &'a OutgoingHold<'a>,
    /// The page's URL before the click.
    page_url: &'a str,
    /// How many documents the page had loaded before the click.
    documents_before: u64,
}

impl Trial<'_> {
    /// Socket messages cannot be compared, so any of them fails the trial.
    async fn require_no_socket_message(&self) -> Result<(), Difference> {
        match self.hold.messages().await.map_err(difference_of)? {
            Some(1..) => {
                Err("it sends a socket message, or opens a connection or a worker".to_owned())
            }
            _ => Ok(()),
        }
    }

    fn is_ignored(&self, request: &RequestData) -> bool {
        self.scope.settings().settle.ignores(&request.url)
    }

    fn is_on_same_document(&self) -> bool {
        self.scope.driver.documents_committed() == self.documents_before
    }

    /// Removes `request` from the expected ones, or says how it differs from them.
    fn remove_expected(
        &self,
        request: &RequestData,
        expected: &mut Vec<RequestShape>,
        round: RequestRound,
    ) -> Result<(), Difference> {
        let Some(shape) = shape_of(self.scope, request, self.page_url, round) else {
            return Err(format!("it sends a {} whose body cannot be compared", request.method));
        };
        if let Some(index) = expected.iter().position(|known| *known == shape) {
            expected.remove(index);
            return Ok(());
        }
        let to_same_path = expected
            .iter()
            .find(|known| known.method == shape.method && known.route == shape.route);
        Err(match to_same_path {
            Some(known) => {
                let fields = shape.differing_fields(known).join(", ");
                format!("its {shape} differs from the remembered one in {fields}")
            }
            None => format!("it sends {shape}, which the remembered element did not"),
        })
    }

    /// Waits until the page has sent all of the expected first requests and nothing else, and then
    /// releases them. Returns whether one of them is a navigation. Fails if the click sends another
    /// request or a socket message, changes a cookie or the storage, or does not send an expected
    /// request in time. If no first request is expected, returns false at once.
    async fn release_first_requests(&self, expected: &ClickEffect) -> Result<bool, Difference> {
        if expected.requests.is_empty() {
            return Ok(false);
        }
        let began = Instant::now();
        let mut was_complete = false;
        loop {
            // `may_send_more` is called before `held` and `input` are read, so that they include
            // all that the page had sent when it answered.
            let has_finished_sending = was_complete && !self.may_send_more(began).await;
            self.require_no_socket_message().await?;
            let held = self.hold.requests();
            let input = driver::page::last_input_effects(self.hold.page());
            let mut missing = [&expected.requests[..], &expected.optional_reads].concat();
            for request in &held {
                // A request that changes state is compared even if the click is not known to have
                // sent it.
                let is_compared = is_sent_by_input(request, &input) || request.changes_state();
                if is_compared && !self.is_ignored(request) {
                    self.remove_expected(request, &mut missing, RequestRound::First)?;
                }
            }
            missing.retain(|request| expected.requests.contains(request));
            // The page reports a request (in `input`) before the browser has paused it (in `held`).
            // So the counts are compared, to wait until every reported request is held.
            let held_count =
                held.iter().filter(|request| is_sent_by_input(request, &input)).count();
            let are_all_held = held_count >= input.requests.len();
            let has_timed_out = began.elapsed() > FIRST_REQUESTS_TIMEOUT;
            match missing.first() {
                Some(request) if has_timed_out => {
                    return Err(format!(
                        "it does not send {request}, as the remembered element did"
                    ));
                }
                None if has_finished_sending && (are_all_held || has_timed_out) => {
                    if self.hold.has_storage_changed().await.map_err(difference_of)? {
                        let difference =
                            "it changes a cookie or the page's storage, which cannot be compared";
                        return Err(difference.to_owned());
                    }
                    self.hold.release_oldest(held.len());
                    return Ok(held.iter().any(|request| is_navigation(request)));
                }
                _ => was_complete = missing.is_empty(),
            }
            sleep(POLL_INTERVAL).await;
        }
    }

    /// Whether a short timer could still add to the first requests.
    async fn may_send_more(&self, began: Instant) -> bool {
        let page = self.hold.page();
        began.elapsed() < 2 * SHORT_TIMER
            && !page.is_leaving()
            && driver::page::has_timer_within(page, SHORT_TIMER).await
    }

    /// Releases the requests that are `expected`, `allowed` or ignored, and those that only read
    /// data and are neither a page load nor a beacon. Goes on until the expected ones have come and
    /// the page has no work left, the page has loaded another document, or `deadline` has passed.
    /// Fails on any other request, on a socket message, and if an expected request has not come.
    async fn release_later_requests(
        &self,
        expected: &[RequestShape],
        mut allowed: AllowedRequests,
        deadline: Instant,
    ) -> Result<(), Difference> {
        let mut missing = expected.to_vec();
        let mut settling = Settling::new(self.scope, WaitClass::Action, deadline - Instant::now());
        while self.is_on_same_document() {
            let held = self.hold.requests();
            for request in held.iter().filter(|request| !self.is_ignored(request)) {
                let is_compared = is_change(request)
                    || (request.is_beacon() && !allowed.beacons)
                    || (is_navigation(request) && !allowed.navigation);
                // The document is checked again, since the next one may have loaded since the top
                // of the loop. A request of that document is not the click's, and is not compared.
                if is_compared && self.is_on_same_document() {
                    self.remove_expected(request, &mut missing, RequestRound::Later)?;
                    allowed.navigation |= is_navigation(request);
                }
            }
            self.hold.release_oldest(held.len());
            self.require_no_socket_message().await?;
            let is_idle = settling.look(None, deadline).await.map_err(difference_of)?.is_empty();
            let is_done = missing.is_empty() && is_idle && self.hold.requests().is_empty();
            if is_done || Instant::now() >= deadline {
                break;
            }
            sleep(POLL_INTERVAL).await;
        }
        match missing.first() {
            Some(request) => {
                Err(format!("it does not go on to send {request}, as the remembered element did"))
            }
            None => Ok(()),
        }
    }
}
