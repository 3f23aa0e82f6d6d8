//! Says whom a request, a console message or a worker belongs to: a page, or the service workers
//! and shared workers of a browser context. The code that handles those takes this type.

use std::sync::{Arc, MutexGuard};

use super::changes::ChangeNotifier;
use super::network::exchange::RequestIndex;
use super::network::interception::Interception;
use super::page::console::ConsoleProblems;
use super::page_and_context::{BrowserContext, BrowserPage, ContextWorkers};
use crate::protocol::Realm;

#[derive(Clone)]
pub(super) enum Owner {
    /// A page, with its frames and its dedicated workers.
    Page(BrowserPage),
    /// The service workers and shared workers of a context.
    Workers(Arc<ContextWorkers>),
}

impl Owner {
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

    pub fn changes(&self) -> &ChangeNotifier {
        match self {
            Self::Page(page) => page.changes(),
            Self::Workers(workers) => workers.context().changes(),
        }
    }

    /// Returns the realms of the owner's running workers.
    pub fn worker_realms(&self) -> MutexGuard<'_, Vec<Arc<dyn Realm>>> {
        match self {
            Self::Page(page) => page.worker_realms(),
            Self::Workers(workers) => workers.realms(),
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
}
