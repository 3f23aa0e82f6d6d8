//! Prepares a browser context and its first page for the next test while the current test runs.
//!
//! Starting a page is a large part of a short test. When tests run one at a time, a core is idle
//! and can do that work in advance. The pool of browsers decides when this is worthwhile.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::BoxFuture;

use crate::protocol::cdp::commands::target::{CreateBrowserContextParams, CreateTargetParams};
use crate::protocol::cdp::{PendingReply, Session};
use crate::sync::lock;

/// How long to wait before starting the next test's page. The current test's own page needs every
/// core while it starts.
const PAGE_DELAY: Duration = Duration::from_millis(100);

/// Holds at most one prepared context for a browser.
pub(in crate::protocol::cdp) struct ContextPrewarmer {
    browser_session: Session,
    /// Whether the next call of `prepare_if_wanted` should do anything.
    is_wanted: AtomicBool,
    prepared: Mutex<Option<PreparedContext>>,
}

struct PreparedContext {
    id: String,
    /// The reply to the command that opens the page. `None` until that command has been sent.
    page: Option<PendingReply>,
}

/// A browser context that no test has used.
pub(in crate::protocol::cdp) struct UnusedContext {
    pub id: String,
    /// The target id of the context's blank page, if it has one.
    pub blank_page: Option<String>,
}

impl ContextPrewarmer {
    pub fn new(browser_session: Session) -> Self {
        Self { browser_session, is_wanted: AtomicBool::new(false), prepared: Mutex::new(None) }
    }

    pub fn set_wanted(&self, is_wanted: bool) {
        self.is_wanted.store(is_wanted, Ordering::Relaxed);
    }

    /// Creates a context unless one is prepared already, and opens its page after [`PAGE_DELAY`].
    /// Acts only once for each `set_wanted(true)`.
    pub async fn prepare_if_wanted(self: &Arc<Self>) {
        if !self.is_wanted.swap(false, Ordering::Relaxed) {
            return;
        }
        if lock(&self.prepared).is_none()
            && let Ok(reply) =
                self.browser_session.call(CreateBrowserContextParams::default()).await
            && let Some(id) = reply["browserContextId"].as_str()
        {
            *lock(&self.prepared) = Some(PreparedContext { id: id.to_owned(), page: None });
        }
        let prewarmer = Arc::downgrade(self);
        let task: BoxFuture<'static, ()> = Box::pin(async move {
            tokio::time::sleep(PAGE_DELAY).await;
            if let Some(prewarmer) = prewarmer.upgrade() {
                prewarmer.open_page();
            }
        });
        tokio::spawn(task);
    }

    /// Opens the prepared context's page, unless that has been done.
    fn open_page(&self) {
        if let Some(context) = lock(&self.prepared).as_mut()
            && context.page.is_none()
        {
            context.page = Some(self.browser_session.call(CreateTargetParams {
                browser_context_id: Some(context.id.clone().into()),
                ..CreateTargetParams::new("about:blank")
            }));
        }
    }

    /// Takes the prepared context. Returns `None` if there is none, or its page is not started yet.
    pub async fn take(&self) -> Option<UnusedContext> {
        let context = lock(&self.prepared).take_if(|context| context.page.is_some())?;
        let reply = context.page?.await.ok();
        let blank_page = reply.and_then(|reply| Some(reply["targetId"].as_str()?.to_owned()));
        Some(UnusedContext { id: context.id, blank_page })
    }
}
