//! A scope is where a step (one awaited call of a test) runs: in one page, as a click does, or in a
//! whole browser context, as `cookies` does.
//!
//! This file has the basic operations that make sense for both. The rules (routes, scripts and
//! headers) are in `configure.rs`, and the check for pending work (unfinished requests, timers and
//! the like) is in `page/pending_work.rs`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, MutexGuard};

use tokio::sync::watch;

use super::input::tracker::InputOutcome;
use super::page_and_context::{BrowserContext, BrowserPage};
use super::rules::Rules;
use super::{Attempt, Obstacle};
use crate::error::ErrorKind;
use crate::protocol::Reported;

#[derive(Clone)]
pub(crate) enum Scope {
    Page(BrowserPage),
    /// A context with all of its pages.
    Context(Arc<BrowserContext>),
}

/// One step's exclusive right to send mouse and keyboard input in a scope. Dropping the lock
/// releases that right.
pub(crate) struct InputLock<'a> {
    is_locked: &'a AtomicBool,
}

impl Drop for InputLock<'_> {
    fn drop(&mut self) {
        self.is_locked.store(false, Ordering::SeqCst);
    }
}

impl Scope {
    /// Returns the page, or `None` for a context.
    pub fn as_page(&self) -> Option<&BrowserPage> {
        match self {
            Self::Page(page) => Some(page),
            Self::Context(_) => None,
        }
    }

    /// Returns the page for an operation that needs one, and fails for a context.
    pub fn page(&self) -> Attempt<&BrowserPage> {
        self.as_page().ok_or_else(|| Obstacle::mistake("this step needs a page, not a context"))
    }

    /// Returns the page's id, or `None` for a context.
    pub fn page_id(&self) -> Option<&str> {
        self.as_page().map(BrowserPage::id)
    }

    /// Returns the context itself, or the context that the page belongs to.
    pub fn context(&self) -> &Arc<BrowserContext> {
        match self {
            Self::Page(page) => page.context(),
            Self::Context(context) => context,
        }
    }

    /// Returns the one page, or all the open pages of the context.
    pub fn pages(&self) -> Vec<BrowserPage> {
        match self {
            Self::Page(page) => vec![page.clone()],
            Self::Context(context) => context.pages(),
        }
    }

    /// Returns the rules that were set on this very page or context.
    pub(super) fn rules(&self) -> MutexGuard<'_, Rules> {
        match self {
            Self::Page(page) => page.rules(),
            Self::Context(context) => context.rules(),
        }
    }

    /// Fails if the page or the context can no longer be used.
    pub fn check_alive(&self) -> Attempt<()> {
        match self {
            Self::Page(page) => page.check_alive(),
            Self::Context(context) => context.check_alive(),
        }
    }

    /// Fails if the browser does not report all of `what` in this scope's context.
    pub fn check_reports(&self, what: Reported) -> Attempt<()> {
        Ok(self.context().in_browser().check_reports(what)?)
    }

    /// Returns a receiver that wakes whenever something happens in the scope from now on.
    pub fn changes(&self) -> watch::Receiver<()> {
        match self {
            Self::Page(page) => page.changes().subscribe(),
            Self::Context(context) => context.changes().subscribe(),
        }
    }

    /// Returns the page's URL as the browser last reported it. A context has no URL, and returns an
    /// empty string.
    pub fn last_url(&self) -> String {
        self.as_page().map(BrowserPage::last_url).unwrap_or_default()
    }

    /// Returns how many documents the page's frames have loaded so far, or 0 for a context.
    pub fn documents_committed(&self) -> u64 {
        self.as_page().map_or(0, |page| page.tracker().frames.navigation_counts().commits)
    }

    /// Like [`Self::documents_committed`], for the main frame alone.
    pub fn main_documents_committed(&self) -> u64 {
        self.as_page().map_or(0, |page| page.tracker().frames.navigation_counts().documents)
    }

    /// Returns what has become of the requests that the page's last input, such as a click, has
    /// started. For a context, returns the outcome of a page that has had no input.
    pub fn input_outcome(&self) -> InputOutcome {
        self.as_page().map(|page| page.tracker().input_outcome()).unwrap_or_default()
    }

    /// Marks a document as one that the test means to be on, so that an HTTP status from 400 to 499
    /// no longer makes it a suspected error page. Some servers send a healthy single-page app with
    /// status 404. `id` is the browser's id for that document.
    pub fn accept_document(&self, id: &str) {
        for page in self.pages() {
            page.tracker().frames.accept_document(id);
        }
    }

    /// Takes the right to send mouse and keyboard input, or fails with `Obstacle::Pending` if
    /// another step has that right. Two steps at once would share one mouse and one focus.
    pub fn lock_input(&self) -> Attempt<InputLock<'_>> {
        let is_locked = match self {
            Self::Page(page) => page.is_input_locked(),
            Self::Context(context) => context.is_input_locked(),
        };
        if is_locked.swap(true, Ordering::SeqCst) {
            return Err(Obstacle::Pending("another step is giving this page input".to_owned()));
        }
        Ok(InputLock { is_locked })
    }

    /// Waits until a request of the page turns out to be too large to intercept, and returns the
    /// failure. For a context, the wait never ends.
    pub async fn next_request_over_limit(&self) -> Obstacle {
        let Self::Page(page) = self else { return std::future::pending().await };
        loop {
            page.changes().until(|| page.interception().has_size_error()).await;
            if let Some(reason) = page.interception().take_size_error() {
                return Obstacle::Fatal(ErrorKind::Browser, reason);
            }
        }
    }
}
