//! Keeps the recent events of a browser context in order, so that a wait such as
//! `wait_for_response` cannot miss an event by starting late.
//!
//! The log also records when the test's actions happened. A wait that directly follows an action
//! looks back to the moment at which that action sent its input, which here means its mouse or
//! keyboard events or the command that starts a navigation. So a test can click first and then wait
//! for the request that the click has caused.
//!
//! A wait "takes" an event by returning the event to the test. A wait that is created later does
//! not get that event again.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use regex::Regex;

use crate::driver::network::exchange::NetworkRequest;
use crate::protocol::REQUEST_BODY_BYTES_REPORTED;

/// Old events are dropped beyond this number, unless a wait that has not ended may still return
/// them, or they came after the last action. The next two limits, for actions and for the bytes of
/// request bodies, are also exceeded if a wait that has not ended still needs the old entries.
const EVENTS_KEPT: usize = 5000;
const ACTIONS_KEPT: usize = 500;
const REQUEST_BODY_BYTES_KEPT: usize = REQUEST_BODY_BYTES_REPORTED;

/// The events since the last action are kept until the log has this many events, because the test
/// may yet start a wait that looks back to them.
const EVENTS_OF_LAST_ACTION_KEPT: usize = 50_000;

/// A position in the event log. Each position is given out once, and later positions are greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct LogPosition(u64);

#[derive(Clone)]
pub(crate) struct LoggedEvent<E> {
    pub at: LogPosition,
    pub event: E,
    /// The id of the page in which the event happened. `None` for a shared worker's request, and
    /// for the opening of a page that has no opener.
    page_id: Option<String>,
    /// Whether a wait has returned this event.
    is_taken: bool,
}

/// An action of the test, such as a click or a navigation.
struct LoggedAction {
    began: LogPosition,
    /// When the action stopped waiting for the page and sent its input. `None` until then.
    acted: Option<LogPosition>,
}

/// A wait that has been created and has not ended.
struct LoggedWait {
    created: LogPosition,
    /// The earliest position that the wait may look back to.
    since: LogPosition,
    /// The URLs that the wait is for, if it waits for a request or a response.
    url: Option<Regex>,
}

/// A request whose body is kept in memory.
struct KeptBody {
    at: LogPosition,
    request: Weak<NetworkRequest>,
    size: usize,
}

/// The log of one context. `E` is the type of the events, which the log does not look into.
pub(crate) struct EventLog<E> {
    now: LogPosition,
    events: VecDeque<LoggedEvent<E>>,
    actions: VecDeque<LoggedAction>,
    open_waits: Vec<LoggedWait>,
    /// The request bodies that are in memory, oldest first.
    bodies: VecDeque<KeptBody>,
    /// The total size of `bodies`.
    body_bytes: usize,
}

impl<E> Default for EventLog<E> {
    fn default() -> Self {
        Self {
            now: LogPosition::default(),
            events: VecDeque::new(),
            actions: VecDeque::new(),
            open_waits: Vec::new(),
            bodies: VecDeque::new(),
            body_bytes: 0,
        }
    }
}

impl<E: Clone> EventLog<E> {
    /// Returns a position that is after everything so far, and before everything to come.
    pub fn next_position(&mut self) -> LogPosition {
        self.now.0 += 1;
        self.now
    }

    /// Adds an event, after dropping old events as `EVENTS_KEPT` describes. If the event is a new
    /// request, pass that as `request`, so that its body counts against `REQUEST_BODY_BYTES_KEPT`.
    pub(in crate::driver) fn add(
        &mut self,
        page_id: Option<&str>,
        event: E,
        request: Option<&Arc<NetworkRequest>>,
    ) {
        let mut needed_since = self.oldest_needed();
        if self.events.len() < EVENTS_OF_LAST_ACTION_KEPT {
            needed_since = needed_since.min(self.last_acted().unwrap_or(self.now));
        }
        while self.events.len() >= EVENTS_KEPT && self.events[0].at < needed_since {
            self.events.pop_front();
        }
        let at = self.next_position();
        if let Some(request) = request {
            self.keep_body(at, request);
        }
        let page_id = page_id.map(str::to_owned);
        self.events.push_back(LoggedEvent { at, event, page_id, is_taken: false });
    }

    /// Returns the events of all pages after `position`, in order.
    pub fn events_since(&self, position: LogPosition) -> Vec<E> {
        self.logged_since(position).map(|logged| logged.event.clone()).collect()
    }

    fn logged_since(&self, position: LogPosition) -> impl Iterator<Item = &LoggedEvent<E>> {
        self.events.range(self.events.partition_point(|logged| logged.at < position)..)
    }

    /// Records the start of an action, and returns the position that identifies the action.
    pub(super) fn begin_action(&mut self) -> LogPosition {
        // Drop the oldest action only if the second oldest also began before the earliest position
        // that an open wait looks back to. That wait needs the last action before this position.
        let needed_since = self.oldest_needed();
        while self.actions.len() >= ACTIONS_KEPT && self.actions[1].began < needed_since {
            self.actions.pop_front();
        }
        let began = self.next_position();
        self.actions.push_back(LoggedAction { began, acted: None });
        began
    }

    /// Records whether the action that began at `began` has sent its input. With `true`, the
    /// current position is stored unless one is stored already. With `false`, the stored position
    /// is cleared.
    pub(super) fn set_acted(&mut self, began: LogPosition, has_acted: bool) {
        let acted = has_acted.then(|| self.next_position());
        if let Some(action) = self.actions.iter_mut().rfind(|action| action.began == began) {
            action.acted = if has_acted { action.acted.or(acted) } else { None };
        }
    }

    /// Records a new wait, and returns the position that identifies the wait.
    pub(super) fn open_wait(&mut self, url: Option<Regex>) -> LogPosition {
        let created = self.next_position();
        let since = self.last_acted().unwrap_or(created);
        self.open_waits.push(LoggedWait { created, since, url });
        created
    }

    pub(super) fn close_wait(&mut self, created: LogPosition) {
        self.open_waits.retain(|wait| wait.created != created);
    }

    /// Returns the events that the wait which was created at `created` may take: those of the page
    /// `page_id`, or with `None` those of the whole context.
    ///
    /// With `looks_back`, the events since the previous action are included, except those that
    /// another wait has taken.
    pub(super) fn events_for_wait(
        &self,
        page_id: Option<&str>,
        created: LogPosition,
        looks_back: bool,
    ) -> Vec<LoggedEvent<E>> {
        let all_acted = self.actions.iter().filter_map(|action| action.acted);
        let previous_action = all_acted.filter(|at| *at < created).max();
        let earliest = previous_action.filter(|_| looks_back).unwrap_or(created);
        // The first action after `created` lets the page finish earlier work before it sends its
        // input. The events between the start of that action and its input are not caused by the
        // action, and are left out.
        let next_action = self.actions.iter().find(|action| action.began > created);
        let is_before_next_input = |at: LogPosition| {
            next_action
                .is_some_and(|next| at > next.began && next.acted.is_none_or(|acted| at < acted))
        };
        let mut events = Vec::new();
        for logged in self.logged_since(earliest) {
            if (page_id.is_none() || logged.page_id.as_deref() == page_id)
                && !is_before_next_input(logged.at)
                && (logged.at > created || !logged.is_taken)
            {
                events.push(logged.clone());
            }
        }
        events
    }

    /// Records that a wait has returned the event at this position.
    pub(super) fn mark_taken(&mut self, at: LogPosition) {
        if let Some(logged) = self.events.iter_mut().find(|logged| logged.at == at) {
            logged.is_taken = true;
        }
    }

    fn last_acted(&self) -> Option<LogPosition> {
        self.actions.iter().rev().find_map(|action| action.acted)
    }

    /// Returns the earliest position that any open wait may look back to.
    fn oldest_needed(&self) -> LogPosition {
        self.open_waits.iter().map(|wait| wait.since).min().unwrap_or(self.now)
    }

    /// Adds the size of the request's body to `body_bytes`, and forgets older bodies if the total
    /// is over `REQUEST_BODY_BYTES_KEPT`. `at` is the position of the request's event.
    pub(in crate::driver) fn keep_body(&mut self, at: LogPosition, request: &Arc<NetworkRequest>) {
        let size = request.request_body_size();
        if size == 0 {
            return;
        }
        self.body_bytes += size;
        if self.body_bytes > REQUEST_BODY_BYTES_KEPT {
            self.forget_oldest_bodies();
        }
        self.bodies.push_back(KeptBody { at, request: Arc::downgrade(request), size });
    }

    /// Forgets bodies until the rest fit. The body of a request that an open wait may take stays.
    fn forget_oldest_bodies(&mut self) {
        self.bodies.retain(|body| {
            let request = body.request.upgrade();
            let may_take = |wait: &LoggedWait| match (&wait.url, &request) {
                (Some(url), Some(request)) => {
                    body.at > wait.since && url.is_match(&request.sent.url)
                }
                _ => false,
            };
            if self.body_bytes <= REQUEST_BODY_BYTES_KEPT || self.open_waits.iter().any(may_take) {
                return true;
            }
            if let Some(request) = request {
                request.forget_request_body();
            }
            self.body_bytes -= body.size;
            false
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Log = EventLog<&'static str>;

    fn act(log: &mut Log) {
        let action = log.begin_action();
        log.set_acted(action, true);
    }

    fn offered(log: &Log, wait: LogPosition, looks_back: bool) -> Vec<&'static str> {
        let events = log.events_for_wait(Some("page"), wait, looks_back);
        events.into_iter().map(|logged| logged.event).collect()
    }

    #[test]
    fn a_wait_looks_back_to_the_input_of_the_last_action() {
        let mut log = Log::default();
        let action = log.begin_action();
        log.add(Some("page"), "before the input", None);
        log.set_acted(action, true);
        log.add(Some("page"), "caused", None);
        let wait = log.open_wait(None);
        log.add(Some("page"), "later", None);
        assert_eq!(offered(&log, wait, true), ["caused", "later"]);
        assert_eq!(offered(&log, wait, false), ["later"]);
    }

    #[test]
    fn a_later_wait_does_not_get_a_taken_event_again() {
        let mut log = Log::default();
        act(&mut log);
        log.add(Some("page"), "caused", None);
        let first = log.open_wait(None);
        log.mark_taken(log.events_for_wait(None, first, true)[0].at);
        let second = log.open_wait(None);
        assert!(offered(&log, second, true).is_empty());
    }

    #[test]
    fn events_while_the_next_action_waits_for_the_page_are_left_out() {
        let mut log = Log::default();
        let wait = log.open_wait(None);
        let action = log.begin_action();
        log.add(Some("page"), "left over", None);
        log.set_acted(action, true);
        log.add(Some("page"), "caused", None);
        assert_eq!(offered(&log, wait, false), ["caused"]);
    }

    #[test]
    fn only_a_wait_of_the_context_gets_the_events_of_others() {
        let mut log = Log::default();
        let wait = log.open_wait(None);
        log.add(Some("other"), "of another page", None);
        log.add(None, "of a shared worker", None);
        assert!(offered(&log, wait, false).is_empty());
        assert_eq!(log.events_for_wait(None, wait, false).len(), 2);
    }

    #[test]
    fn old_events_stay_while_a_wait_may_take_them() {
        let mut log = Log::default();
        let wait = log.open_wait(None);
        for _ in 0..=EVENTS_KEPT {
            log.add(Some("page"), "event", None);
        }
        assert_eq!(log.events.len(), EVENTS_KEPT + 1);
        log.close_wait(wait);
        log.add(Some("page"), "event", None);
        assert_eq!(log.events.len(), EVENTS_KEPT);
    }
}
