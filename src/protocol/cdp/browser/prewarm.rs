//! Prepares a browser context and its first page for the next test while the current test runs.
//!
//! Starting a page is a large part of a short test. When tests run one at a time, a core is idle
//! and can do that work in advance. The pool of browsers decides when this is worthwhile.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::Value;

use crate::protocol::cdp::commands::target::{
    CreateBrowserContextParams, CreateTargetParams, DisposeBrowserContextParams,
};
use crate::protocol::cdp::own_scripts::send_own_scripts;
use crate::protocol::cdp::session::SessionListener;
use crate::protocol::cdp::{PendingReply, Session, runtime};
use crate::protocol::interface::OwnScripts;
use crate::protocol::interface::json::text_at;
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
    /// The reply to the command that opens the page.
    page_opened: PendingReply,
    preparer: Arc<PagePreparer>,
}

/// A blank page that no test has used.
pub(in crate::protocol::cdp) struct PreparedPage {
    /// The parameters of the page's event `Target.attachedToTarget`.
    pub attachment: Value,
    pub session: Session,
    /// The replies to the commands that have given the page's later documents Mendwright's scripts.
    pub sent_scripts: [PendingReply; 2],
}

/// A browser context that no test has used.
pub(in crate::protocol::cdp) struct UnusedContext {
    pub id: String,
    pub blank_page: Option<PreparedPage>,
}

impl ContextPrewarmer {
    pub fn new(browser_session: Session) -> Self {
        Self { browser_session, is_wanted: AtomicBool::new(false), prepared: Mutex::new(None) }
    }

    pub fn set_wanted(&self, is_wanted: bool) {
        self.is_wanted.store(is_wanted, Ordering::Relaxed);
    }

    /// After [`PAGE_DELAY`], prepares a context whose page has `scripts`, unless one is prepared
    /// already. Acts only once for each `set_wanted(true)`.
    pub fn prepare_if_wanted(self: &Arc<Self>, scripts: &OwnScripts) {
        if !self.is_wanted.swap(false, Ordering::Relaxed) {
            return;
        }
        let (prewarmer, scripts) = (Arc::downgrade(self), scripts.clone());
        let task: BoxFuture<'static, ()> = Box::pin(async move {
            tokio::time::sleep(PAGE_DELAY).await;
            if let Some(prewarmer) = prewarmer.upgrade() {
                prewarmer.prepare(scripts).await;
            }
        });
        tokio::spawn(task);
    }

    async fn prepare(&self, scripts: OwnScripts) {
        if lock(&self.prepared).is_some() {
            return;
        }
        let session = &self.browser_session;
        let create =
            CreateBrowserContextParams { dispose_on_detach: Some(true), ..Default::default() };
        let Ok(reply) = session.call(create).await else { return };
        let id = text_at(&reply, "/browserContextId");
        let preparer = Arc::new(PagePreparer { scripts, page: Mutex::default() });
        session.watch_context(&id, Arc::downgrade(&preparer) as _);
        let page_opened = session.call(CreateTargetParams {
            browser_context_id: Some(id.clone().into()),
            ..CreateTargetParams::new("about:blank")
        });
        let earlier = lock(&self.prepared).replace(PreparedContext { id, page_opened, preparer });
        if let Some(earlier) = earlier {
            session.notify(DisposeBrowserContextParams::new(earlier.id));
        }
    }

    /// Takes the prepared context, if there is one and its page has these `scripts`.
    pub async fn take(&self, scripts: &OwnScripts) -> Option<UnusedContext> {
        let PreparedContext { id, page_opened, preparer } = lock(&self.prepared).take()?;
        // The browser usually reports a new page before it answers the command that has opened it.
        // If it has not, the context is given up.
        let _ = page_opened.await;
        let has_same_scripts = preparer.scripts.escaped_isolated == scripts.escaped_isolated;
        let page = lock(&preparer.page).take();
        let Some(page) = page.filter(|_| has_same_scripts) else {
            self.browser_session.notify(DisposeBrowserContextParams::new(id));
            return None;
        };
        Some(UnusedContext { id, blank_page: Some(page) })
    }
}

/// Sends Mendwright's scripts to the page of a prepared context, as soon as the browser reports it.
struct PagePreparer {
    scripts: OwnScripts,
    page: Mutex<Option<PreparedPage>>,
}

impl SessionListener for PagePreparer {
    fn on_event(&self, browser_session: &Session, method: &str, attachment: Value) {
        if method != "Target.attachedToTarget" {
            return;
        }
        let id = text_at(&attachment, "/sessionId");
        let session = browser_session.register_child(&id, Weak::<Self>::new());
        session.notify(runtime::RunIfWaitingForDebuggerParams {});
        if attachment["targetInfo"]["type"] == "page" {
            // This creates the blank document's realm. If the realm were created later, it would
            // run the scripts, which most tests do not need there.
            session.notify(runtime::EvaluateParams::new("0"));
            let sent_scripts = send_own_scripts(&session, &self.scripts, false);
            *lock(&self.page) = Some(PreparedPage { attachment, session, sent_scripts });
        }
    }
}
