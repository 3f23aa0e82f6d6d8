//! What has happened in a context, in order, so that a wait cannot miss it by starting late.

use std::collections::VecDeque;
use std::sync::Arc;

use super::dialogs::Prompt;
use super::downloads::Transfer;
use super::exchange::Exchange;
use super::files::Chooser;
use super::{Group, Tab};

const ENTRIES_KEPT: usize = 5000;
const ACTIONS_KEPT: usize = 500;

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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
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
        if self.entries.len() == ENTRIES_KEPT {
            self.entries.pop_front();
        }
        let at = self.mark();
        self.entries.push_back(Entry { at, happening, tab: tab.to_owned(), is_taken: false });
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

    pub fn begin_action(&self) -> Acting<'_> {
        let journal = &mut self.group().state().journal;
        if journal.actions.len() == ACTIONS_KEPT {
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
