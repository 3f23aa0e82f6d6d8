//! Says whom a protocol session belongs to: a page, or the service workers and shared workers of a
//! browser context. Requests, console messages and errors come from both kinds of owner, and the
//! code that handles them takes this type.
//!
//! A session is a DevTools protocol channel to one page, one frame in another process, or one
//! worker.

use std::sync::{Arc, MutexGuard, Weak};

use super::changes::ChangeNotifier;
use super::network::exchange::RequestIndex;
use super::network::interception::Interception;
use super::page::console::ConsoleProblems;
use super::page_and_context::{BrowserContext, BrowserPage, ContextWorkers};
use super::sessions::{SessionKind, Sessions};
use crate::protocol::cdp::{Listener, PendingReply, Session};

#[derive(Clone)]
pub(super) enum SessionOwner {
    /// A page, with its frames and its dedicated workers.
    Page(BrowserPage),
    /// The service workers and shared workers of a context.
    Workers(Arc<ContextWorkers>),
}

impl SessionOwner {
    /// Returns every open page of the context. If the context has had service workers or shared
    /// workers, one owner for all of them follows.
    pub fn all_in(context: &BrowserContext) -> Vec<Self> {
        let mut owners = Vec::new();
        for page in context.pages() {
            owners.push(Self::Page(page));
        }
        if let Some(workers) = context.workers() {
            owners.push(Self::Workers(workers));
        }
        owners
    }

    pub fn page(&self) -> Option<&BrowserPage> {
        match self {
            Self::Page(page) => Some(page),
            Self::Workers(_) => None,
        }
    }

    pub fn page_id(&self) -> Option<&str> {
        self.page().map(BrowserPage::id)
    }

    pub fn context(&self) -> &Arc<BrowserContext> {
        match self {
            Self::Page(page) => page.context(),
            Self::Workers(workers) => workers.context(),
        }
    }

    /// Returns the listener for the events of a new session of this owner.
    pub fn listener(&self) -> Weak<dyn Listener> {
        match self {
            Self::Page(page) => page.weak(),
            Self::Workers(workers) => workers.weak(),
        }
    }

    pub fn changes(&self) -> &ChangeNotifier {
        match self {
            Self::Page(page) => page.changes(),
            Self::Workers(workers) => workers.context().changes(),
        }
    }

    pub fn sessions(&self) -> MutexGuard<'_, Sessions> {
        match self {
            Self::Page(page) => page.sessions(),
            Self::Workers(workers) => workers.sessions(),
        }
    }

    pub fn console(&self) -> MutexGuard<'_, ConsoleProblems> {
        match self {
            Self::Page(page) => page.console(),
            Self::Workers(workers) => workers.console(),
        }
    }

    pub fn request_index(&self) -> MutexGuard<'_, RequestIndex> {
        match self {
            Self::Page(page) => page.request_index(),
            Self::Workers(workers) => workers.request_index(),
        }
    }

    pub fn interception(&self) -> MutexGuard<'_, Interception> {
        match self {
            Self::Page(page) => page.interception(),
            Self::Workers(workers) => workers.interception(),
        }
    }

    pub fn kind_of(&self, session: &Session) -> Option<SessionKind> {
        self.sessions().kind_of(session)
    }

    /// Makes the page's next step (a call of the test, such as a click) fail if the browser refuses
    /// a set-up command. `what` names the setting or the feature in that error. If the owner is a
    /// context's service workers and shared workers, a refusal makes no step fail.
    pub fn require(&self, what: &'static str, answer: PendingReply) {
        self.sessions().require(what, answer);
    }
}
