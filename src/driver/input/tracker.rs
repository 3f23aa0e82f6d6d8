//! Follows a page's inputs from the signals (short messages) of Mendwright's scripts in the page:
//! whether the latest input has reached its element, and which requests it has caused.
//!
//! An input is one click, one fill, one key press or the like. A page's inputs are numbered from 1,
//! and the number 0 stands for no input.

use crate::injected::calls::InputSignal;

const CAUSED_REQUESTS_KEPT: usize = 200;

/// What the app's own scripts have sent to servers because of the last input.
#[derive(Clone, Debug, Default)]
pub(crate) struct InputEffects {
    /// The method and URL of each `fetch` and XHR, up to `CAUSED_REQUESTS_KEPT` of them.
    pub requests: Vec<String>,
    pub has_sent_socket_message: bool,
}

/// What has become of the requests that a page's last input started.
#[derive(Clone, Debug, Default)]
pub(crate) struct InputOutcome {
    /// The input's number, or 0 if there has been no input.
    pub input: u64,
    /// How often one of the requests has failed.
    pub failures: u64,
    /// How many of those failures the page has visibly reacted to.
    pub failures_reacted_to: u64,
    /// Whether one of the requests has failed, and a `fetch` or XHR that began since the input is
    /// still open.
    pub has_open_request: bool,
    /// The method and URL of a request that has failed, and that has had no successful retry.
    pub failed_request: Option<String>,
}

#[derive(Default)]
pub(in crate::driver) struct InputTracker {
    /// The last number that was given out. An action may take a number and then send no input, so
    /// this can be ahead of `last_begun`.
    last_numbered: u64,
    /// The number of the last input that Mendwright has announced to its scripts in the page, which
    /// it does just before it sends the input.
    last_begun: u64,
    /// The last input whose first event has reached the intended element.
    last_landed: u64,
    /// The last input of which all the events that the scripts check, such as both press and
    /// release, have reached the intended element.
    last_done: u64,
    /// How often a request of the last input has failed.
    failures: u64,
    /// How many of those failures had happened when the page last changed in reaction to a failure.
    failures_reacted_to: u64,
    /// The method and URL of each failed request that has had no successful retry.
    failed_requests: Vec<String>,
    effects: InputEffects,
}

impl InputTracker {
    /// Returns the number for a new input.
    pub fn next_number(&mut self) -> u64 {
        self.last_numbered += 1;
        self.last_numbered
    }

    /// Makes `input` the last input, and forgets the requests of the input before it. Returns
    /// false, and does nothing, if `input` is the last input already.
    pub fn begin(&mut self, input: u64) -> bool {
        if input == self.last_begun {
            return false;
        }
        self.last_begun = input;
        self.failures = 0;
        self.failures_reacted_to = 0;
        self.failed_requests.clear();
        self.effects = InputEffects::default();
        true
    }

    /// Updates the tracker with what a signal reports. The failure or recovery of a request does
    /// not count if `is_ignored` is true for its URL.
    pub fn apply_signal(&mut self, signal: InputSignal<'_>, is_ignored: &dyn Fn(&str) -> bool) {
        match signal {
            InputSignal::Begun(input) => {
                self.begin(input);
            }
            InputSignal::Landed(input) => self.last_landed = input,
            InputSignal::Done(input) => {
                self.last_landed = input;
                self.last_done = input;
            }
            InputSignal::CausedRequest(request) => {
                if self.effects.requests.len() < CAUSED_REQUESTS_KEPT {
                    self.effects.requests.push(request.to_owned());
                }
            }
            InputSignal::SentSocketMessage => self.effects.has_sent_socket_message = true,
            InputSignal::RequestFailed(request) | InputSignal::RequestRecovered(request)
                if is_ignored(url_of(request)) => {}
            InputSignal::RequestFailed(request) => {
                self.forget_failures_of(request);
                self.failures += 1;
                self.failed_requests.push(request.to_owned());
            }
            InputSignal::RequestRecovered(request) => self.forget_failures_of(request),
            InputSignal::ReactedToFailure => self.failures_reacted_to = self.failures,
        }
    }

    /// Removes the failed requests with the same method and URL as `request`. The URL's query is
    /// not compared, since a retry may have another query than the failed request.
    fn forget_failures_of(&mut self, request: &str) {
        self.failed_requests.retain(|other| other.split('?').next() != request.split('?').next());
    }

    pub fn last_begun(&self) -> u64 {
        self.last_begun
    }

    /// Returns whether the first event of this input has reached the intended element.
    pub fn has_landed(&self, input: u64) -> bool {
        self.last_landed == input
    }

    /// Returns whether all the checked events of this input have reached the intended element.
    pub fn is_done(&self, input: u64) -> bool {
        self.last_done == input
    }

    pub fn effects(&self) -> InputEffects {
        self.effects.clone()
    }

    /// Returns the outcome so far. The caller must fill in `has_open_request`, since the signals do
    /// not report open requests.
    pub fn outcome(&self) -> InputOutcome {
        InputOutcome {
            input: self.last_begun,
            failures: self.failures,
            failures_reacted_to: self.failures_reacted_to,
            has_open_request: false,
            failed_request: self.failed_requests.first().cloned(),
        }
    }
}

/// Returns the URL of a request that is given as its method and URL.
fn url_of(request: &str) -> &str {
    request.split_once(' ').map_or(request, |(_method, url)| url)
}

#[cfg(test)]
mod tests {
    use super::InputSignal::*;
    use super::*;

    fn after(signals: Vec<InputSignal<'_>>) -> InputTracker {
        let mut tracker = InputTracker::default();
        for signal in signals {
            tracker.apply_signal(signal, &|url| url.starts_with("/analytics"));
        }
        tracker
    }

    #[test]
    fn an_input_that_is_done_has_landed() {
        let landed = after(vec![Begun(1), Landed(1)]);
        assert!(landed.has_landed(1) && !landed.is_done(1));
        let done = after(vec![Begun(1), Done(1)]);
        assert!(done.has_landed(1) && done.is_done(1) && !done.has_landed(2));
    }

    #[test]
    fn a_retry_with_another_query_makes_up_for_a_failure() {
        let outcome =
            after(vec![RequestFailed("GET /a?1"), RequestRecovered("GET /a?2")]).outcome();
        assert_eq!((outcome.failures, outcome.failed_request), (1, None));
    }

    #[test]
    fn an_ignored_request_is_no_failure() {
        assert_eq!(after(vec![RequestFailed("POST /analytics")]).outcome().failures, 0);
    }

    #[test]
    fn a_reaction_covers_only_the_failures_before_it() {
        let outcome =
            after(vec![RequestFailed("GET /a"), ReactedToFailure, RequestFailed("GET /b")])
                .outcome();
        assert_eq!((outcome.failures, outcome.failures_reacted_to), (2, 1));
    }

    #[test]
    fn only_a_new_input_forgets_the_requests_of_the_last() {
        let effects = |next| after(vec![Begun(1), CausedRequest("GET /a"), Begun(next)]).effects();
        assert_eq!(effects(1).requests, ["GET /a"]);
        assert!(effects(2).requests.is_empty());
    }
}
