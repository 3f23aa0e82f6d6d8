//! Clicks a control with all that it could send held in the browser, and lets go only what is
//! expected.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::timing::HEAL_TIME;
use crate::dom::{Effect, RequestShape};
use crate::driver::{self, Attempt, Obstacle, OutgoingHold, RequestData};
use crate::error::ErrorKind;
use crate::heal::Evidence;
use crate::record::ProposalCause;
use crate::step::Scene;
use crate::step::climb::Climb;
use crate::step::effects::{is_change, is_navigation, is_of_input};
use crate::step::plan::AnyOperation;
use crate::step::waiting::{Settling, WaitClass};

const LOOK_INTERVAL: Duration = Duration::from_millis(15);
/// A timer this short may still send a request that belongs with the first ones.
const SAME_BURST: Duration = Duration::from_millis(250);

const TRIED: &str = "was tried with its requests held";

/// How a held click differs from what was expected of it, in words for the user.
type Difference = String;

fn difference_of(obstacle: Obstacle) -> Difference {
    obstacle.into_error().to_string()
}

impl Climb<'_> {
    /// Runs the step's click as a trial. If it fails, nothing leaves the context until the page
    /// closes.
    pub(in crate::step) async fn try_control(
        &mut self,
        operation: &mut dyn AnyOperation,
        expected: &Effect,
    ) -> Option<Attempt<()>> {
        let scene = self.scene;
        let hold = match async { driver::network::hold_outgoing(scene.scope.page()?).await }.await {
            Ok(hold) => hold,
            Err(obstacle) => {
                return Some(Err(self.fail_trial("was not tried", difference_of(obstacle))));
            }
        };
        let documents_before = scene.scope.documents_committed();
        let outcome = self.within_time(self.run_operation(operation, &self.target)).await;
        if !matches!(outcome, Some(Ok(()))) {
            if self.progress.last_sent_at().is_none() {
                hold.release().await;
            }
            return outcome;
        }
        let trial = Trial { scene, hold: &hold, page_url: &self.url, documents_before };
        let may_navigate = match trial.await_first_requests(expected).await {
            Ok(is_navigating) => is_navigating || expected.requests.is_empty(),
            Err(difference) => return Some(Err(self.fail_trial(TRIED, difference))),
        };
        let deadline = Instant::now() + self.timeout.max(HEAL_TIME);
        let later = trial.watch_later_requests(
            &expected.later_requests,
            Allowed { beacons: true, navigation: may_navigate },
            deadline,
        );
        if let Err(difference) = later.await {
            let what_happened = if expected.requests.is_empty() {
                TRIED
            } else {
                "sent the remembered first requests, and was then stopped"
            };
            return Some(Err(self.fail_trial(what_happened, difference)));
        }
        hold.release().await;
        self.note_trial_passed(expected);
        Some(Ok(()))
    }

    fn note_trial_passed(&mut self, expected: &Effect) {
        let requests: Vec<String> = expected.requests.iter().map(ToString::to_string).collect();
        let tried =
            self.healing.made.iter_mut().filter(|made| made.evidence == Evidence::NeedsTrial);
        for fix in tried.flat_map(|made| &mut made.fixes) {
            fix.reasons.insert(
                0,
                format!("it sends what the remembered element did ({})", requests.join(", ")),
            );
        }
    }

    /// Takes the heal back, and makes it the step's proposal.
    fn fail_trial(&mut self, what_happened: &str, difference: Difference) -> Obstacle {
        let Some(mut made) = self.healing.made.pop() else {
            return Obstacle::Fatal(ErrorKind::NotFound, difference);
        };
        made.fixes
            .iter_mut()
            .for_each(|fix| fix.reasons.push(self.scene.record.scrub(&difference)));
        self.healing.refusal = Some(format!("{} {what_happened}: {difference}", made.element));
        self.healing.proposal =
            Some(self.healing.as_proposal(&made, ProposalCause::NoMatch, false));
        Obstacle::Fatal(ErrorKind::NotFound, "no element matches".to_owned())
    }
}

/// What may leave without being compared, besides reads of data.
#[derive(Clone, Copy)]
struct Allowed {
    beacons: bool,
    /// True once an expected navigation has begun, which the server may redirect.
    navigation: bool,
}

struct Trial<'a> {
    scene: &'a Scene,
    hold: &'a OutgoingHold<'a>,
    page_url: &'a str,
    documents_before: u64,
}

impl Trial<'_> {
    async fn require_no_message(&self) -> Result<(), Difference> {
        match self.hold.messages().await.map_err(difference_of)? {
            Some(1..) => {
                Err("it sends a socket message, or opens a connection or a worker".to_owned())
            }
            _ => Ok(()),
        }
    }

    /// Removes a request from the expected ones, or says how it differs from them.
    fn remove_expected(
        &self,
        sent: &RequestData,
        expected: &mut Vec<RequestShape>,
        is_later: bool,
    ) -> Result<(), Difference> {
        let shape = self.scene.shape_of(sent, self.page_url, is_later);
        let shape = shape
            .ok_or_else(|| format!("it sends a {} whose body cannot be compared", sent.method))?;
        if let Some(at) = expected.iter().position(|one| *one == shape) {
            expected.remove(at);
            return Ok(());
        }
        let same_address =
            expected.iter().find(|one| (&one.method, &one.route) == (&shape.method, &shape.route));
        Err(match same_address {
            Some(one) => format!(
                "its {shape} differs from the remembered one in {}",
                shape.fields_unlike(one).join(", ")
            ),
            None => format!("it sends {shape}, which the remembered element did not"),
        })
    }

    /// Waits until the page has sent all of the `expected` requests and nothing else, and lets them
    /// go.
    /// Returns whether one of them is a navigation.
    async fn await_first_requests(&self, expected: &Effect) -> Result<bool, Difference> {
        let (page, began) = (self.hold.page(), Instant::now());
        let mut was_complete = false;
        while !expected.requests.is_empty() {
            // The page is asked first, so that whatever it has sent by then is among `caused`.
            let is_burst_over = was_complete && !self.may_send_more(began).await;
            self.require_no_message().await?;
            let (held, caused) = (self.hold.requests(), driver::page::last_input_effects(page));
            let mut missing = [&expected.requests[..], &expected.optional_reads].concat();
            // A request that changes state counts, whoever has sent it.
            let compared =
                held.iter().filter(|sent| is_of_input(sent, &caused) || sent.changes_state());
            for sent in compared.filter(|sent| !self.scene.settings.settle.ignores(&sent.url)) {
                self.remove_expected(sent, &mut missing, false)?;
            }
            let has_all_arrived = held.iter().filter(|sent| is_of_input(sent, &caused)).count()
                >= caused.requests.len();
            missing.retain(|request| expected.requests.contains(request));
            match missing.first() {
                Some(request) if began.elapsed() > HEAL_TIME => {
                    return Err(format!(
                        "it does not send {request}, as the remembered element did"
                    ));
                }
                None if is_burst_over && (has_all_arrived || began.elapsed() > HEAL_TIME) => {
                    if self.hold.has_storage_changed().await.map_err(difference_of)? {
                        return Err(
                            "it changes a cookie or the page's storage, which cannot be compared"
                                .to_owned(),
                        );
                    }
                    self.hold.release_oldest(held.len());
                    return Ok(held.iter().any(|sent| is_navigation(sent)));
                }
                _ => was_complete = missing.is_empty(),
            }
            sleep(LOOK_INTERVAL).await;
        }
        Ok(false)
    }

    async fn may_send_more(&self, began: Instant) -> bool {
        let page = self.hold.page();
        began.elapsed() < 2 * SAME_BURST
            && !page.is_leaving()
            && driver::page::has_timer_within(page, SAME_BURST).await
    }

    /// Until the page has settled or been left, lets go only what is `expected` or `allowed`.
    async fn watch_later_requests(
        &self,
        expected: &[RequestShape],
        mut allowed: Allowed,
        deadline: Instant,
    ) -> Result<(), Difference> {
        let (scope, mut missing) = (&self.scene.scope, expected.to_vec());
        let mut settling = Settling::new(self.scene, WaitClass::Action, deadline - Instant::now());
        while scope.documents_committed() == self.documents_before {
            let held = self.hold.requests();
            for sent in held.iter().filter(|sent| !self.scene.settings.settle.ignores(&sent.url)) {
                let is_compared = is_change(sent)
                    || (sent.is_beacon() && !allowed.beacons)
                    || (is_navigation(sent) && !allowed.navigation);
                // The next document may have come, and sent this, since the loop's test.
                if is_compared && scope.documents_committed() == self.documents_before {
                    self.remove_expected(sent, &mut missing, true)?;
                    allowed.navigation |= is_navigation(sent);
                }
            }
            self.hold.release_oldest(held.len());
            self.require_no_message().await?;
            let is_idle = settling.look(None, deadline).await.map_err(difference_of)?.is_empty();
            let is_over = Instant::now() >= deadline;
            if is_over || (missing.is_empty() && is_idle && self.hold.requests().is_empty()) {
                break;
            }
            sleep(LOOK_INTERVAL).await;
        }
        missing.first().map_or(Ok(()), |request| {
            Err(format!("it does not go on to send {request}, as the remembered element did"))
        })
    }
}

impl Scene {
    /// Makes a move that should only open or close something, and fails if it would change any
    /// state.
    pub(in crate::step) async fn without_changing_state(
        &self,
        deadline: Instant,
        make_move: impl Future<Output = Result<(), String>>,
    ) -> Result<(), String> {
        let page = self.scope.page().map_err(difference_of)?;
        let hold = driver::network::hold_outgoing(page).await.map_err(difference_of)?;
        let (page_url, documents_before) =
            (self.scope.last_url(), self.scope.documents_committed());
        let moved = make_move.await;
        let trial = Trial { scene: self, hold: &hold, page_url: &page_url, documents_before };

        let watched = trial
            .watch_later_requests(&[], Allowed { beacons: false, navigation: false }, deadline)
            .await;
        watched
            .map_err(|_| "a move of its plan would change something on the server".to_owned())?;
        hold.release().await;
        moved
    }
}
