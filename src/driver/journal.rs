//! What has happened in a context, in order, so that a wait cannot miss it by starting late.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use regex::Regex;

use super::dialogs::Prompt;
use super::downloads::Transfer;
use super::exchange::Exchange;
use super::files::Chooser;
use super::{Group, Tab};

/// These limits do not apply to what an open wait may still take.
const ENTRIES_KEPT: usize = 5000;
const ACTIONS_KEPT: usize = 500;
pub(super) const REQUEST_BODY_BYTES_KEPT: usize = 8 << 20;

/// A wait may yet be built for what the last action has caused, so more of that is kept.
const ENTRIES_OF_LAST_ACTION_KEPT: usize = 50_000;

#[derive(Clone)]
pub(crate) enum Happening {
    Request(Arc<Exchange>),
    Response(Arc<Exchange>),
    Page(Tab),
    Dialog(Arc<Prompt>),
    Download(Arc<Transfer>),
    Chooser(Chooser),
}

/// A moment in the journal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Mark(u64);

#[derive(Clone)]
pub(crate) struct Entry {
    pub at: Mark,
    pub happening: Happening,
    tab: String,
    is_taken: bool,
}

struct Action {
    began: Mark,
    /// When it stopped waiting for the page, and sent its input.
    acted: Option<Mark>,
}

#[derive(Default)]
pub(super) struct Journal {
    now: Mark,
    entries: VecDeque<Entry>,
    actions: VecDeque<Action>,
    open_waits: Vec<WaitFilter>,
    /// The requests whose bodies are kept, oldest first, each with the size of its body.
    bodies: VecDeque<(Mark, Weak<Exchange>, usize)>,
    body_bytes: usize,
}

/// Which entries of the journal an open wait may still take.
struct WaitFilter {
    built: Mark,
    /// The moment of the action before the wait, which it may look back to.
    since: Mark,
    /// For a wait for a request or a response.
    url: Option<Regex>,
}

/// A wait that has been built and has not ended. The journal keeps all that it may take.
pub(crate) struct OpenWait {
    group: Arc<Group>,
    pub built: Mark,
}

impl Drop for OpenWait {
    fn drop(&mut self) {
        self.group.state().journal.open_waits.retain(|wait| wait.built != self.built);
    }
}

impl Journal {
    fn mark(&mut self) -> Mark {
        self.now.0 += 1;
        self.now
    }

    pub fn all(&self) -> impl Iterator<Item = &Happening> {
        self.entries.iter().map(|entry| &entry.happening)
    }

    pub fn add(&mut self, tab: &str, happening: Happening) {
        let mut needed_since = self.oldest_needed();
        if self.entries.len() < ENTRIES_OF_LAST_ACTION_KEPT {
            needed_since = needed_since.min(self.last_acted().unwrap_or(self.now));
        }
        while self.entries.len() >= ENTRIES_KEPT && self.entries[0].at < needed_since {
            self.entries.pop_front();
        }
        let at = self.mark();
        if let Happening::Request(exchange) = &happening {
            self.keep_body(at, exchange);
        }
        self.entries.push_back(Entry { at, happening, tab: tab.to_owned(), is_taken: false });
    }

    fn last_acted(&self) -> Option<Mark> {
        self.actions.iter().rev().find_map(|action| action.acted)
    }

    /// The earliest moment that an open wait may look back to.
    fn oldest_needed(&self) -> Mark {
        self.open_waits.iter().map(|wait| wait.since).min().unwrap_or(self.now)
    }

    /// Counts the body of a request, and forgets older ones if there is no room for them.
    fn keep_body(&mut self, at: Mark, exchange: &Arc<Exchange>) {
        let size = exchange.request_body_size();
        if size == 0 {
            return;
        }
        self.body_bytes += size;
        if self.body_bytes > REQUEST_BODY_BYTES_KEPT {
            self.forget_oldest_bodies();
        }
        self.bodies.push_back((at, Arc::downgrade(exchange), size));
    }

    /// Forgets bodies until the rest fit. The body of a request that an open wait may take stays.
    fn forget_oldest_bodies(&mut self) {
        self.bodies.retain(|(at, exchange, size)| {
            let exchange = exchange.upgrade();
            let is_awaited = |wait: &WaitFilter| {
                let pair = wait.url.as_ref().zip(exchange.as_ref());
                *at > wait.since && pair.is_some_and(|(url, it)| url.is_match(&it.sent.url))
            };
            let is_kept = self.body_bytes <= REQUEST_BODY_BYTES_KEPT
                || self.open_waits.iter().any(is_awaited);
            if !is_kept {
                exchange.iter().for_each(|exchange| exchange.forget_request_body());
                self.body_bytes -= size;
            }
            is_kept
        });
    }
}

/// An action from its start on. What happens before it has acted is not its doing.
pub(crate) struct Acting<'a>(&'a Group, Mark);

impl Acting<'_> {
    pub fn set_acted(&self, has_acted: bool) {
        let journal = &mut self.0.state().journal;
        let acted = has_acted.then(|| journal.mark());
        if let Some(action) = journal.actions.iter_mut().rfind(|action| action.began == self.1) {
            action.acted = if has_acted { action.acted.or(acted) } else { None };
        }
    }
}

impl Drop for Acting<'_> {
    fn drop(&mut self) {
        self.set_acted(true);
    }
}

impl Tab {
    pub fn mark(&self) -> Mark {
        self.group().state().journal.mark()
    }

    /// Starts a wait, which with `url` is for a request or a response.
    pub fn open_wait(&self, url: Option<Regex>) -> OpenWait {
        let journal = &mut self.group().state().journal;
        let built = journal.mark();
        let since = journal.last_acted().unwrap_or(built);
        journal.open_waits.push(WaitFilter { built, since, url });
        OpenWait { group: Arc::clone(self.group()), built }
    }

    /// Gets the body of the request that came at `at`, if the journal does not have it.
    pub async fn complete_request(&self, at: Mark, exchange: &Arc<Exchange>) {
        if exchange.fetch_request_body().await {
            self.group().state().journal.keep_body(at, exchange);
        }
    }

    pub fn begin_action(&self) -> Acting<'_> {
        let journal = &mut self.group().state().journal;
        // The action that a wait looks back to has begun before the moment that it needs.
        let needed_since = journal.oldest_needed();
        while journal.actions.len() >= ACTIONS_KEPT && journal.actions[1].began < needed_since {
            journal.actions.pop_front();
        }
        let began = journal.mark();
        journal.actions.push_back(Action { began, acted: None });
        Acting(self.group(), began)
    }

    /// What a wait that was built at `built` may take. If it `looks_back`, that includes what the
    /// action before it caused, unless another wait has taken it.
    pub fn happenings(&self, built: Mark, looks_back: bool) -> Vec<Entry> {
        let journal = &self.group().state().journal;
        let last =
            journal.actions.iter().filter_map(|action| action.acted).filter(|at| *at < built);
        let earliest = last.max().filter(|_| looks_back).unwrap_or(built);
        // The next action first lets the page finish what earlier ones began.
        let next = journal.actions.iter().find(|action| action.began > built);
        let is_prelude = |at: Mark| {
            next.is_some_and(|next| at > next.began && next.acted.is_none_or(|acted| at < acted))
        };
        let recent = journal.entries.range(journal.entries.partition_point(|e| e.at < earliest)..);
        recent
            .filter(|entry| self.is_lobby() || entry.tab == self.id())
            .filter(|entry| !is_prelude(entry.at) && (entry.at > built || !entry.is_taken))
            .cloned()
            .collect()
    }

    /// All that has happened in the context after `mark`, in order.
    pub fn happenings_since(&self, mark: Mark) -> Vec<Happening> {
        let entries = &self.group().state().journal.entries;
        let recent = entries.range(entries.partition_point(|entry| entry.at < mark)..);
        recent.map(|entry| entry.happening.clone()).collect()
    }

    pub fn take_happening(&self, at: Mark) {
        let entries = &mut self.group().state().journal.entries;
        entries.iter_mut().filter(|entry| entry.at == at).for_each(|entry| entry.is_taken = true);
    }
}
