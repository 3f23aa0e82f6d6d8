//! The state of a context, its pages and its targets. They refer to each other, and so share this
//! file.
//!
//! A target is a page, a frame that runs in another process than its parent, or a worker. Each has
//! a session of its own.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use futures_util::FutureExt;

use super::opening::PageOpening;
use crate::protocol::cdp::browser::handle::CdpBrowser;
use crate::protocol::cdp::browser::prewarm::PreparedPage;
use crate::protocol::cdp::input::PageInput;
use crate::protocol::cdp::network::AwaitedResponses;
use crate::protocol::cdp::realm::CdpRealm;
use crate::protocol::cdp::{PendingReply, Session};
use crate::protocol::interface::{
    ContextFacts, ContextSetup, DeclaredRules, Event, Listener, ProtocolError,
};
use crate::sync::lock;

pub(in crate::protocol::cdp) struct CdpContext {
    pub id: String,
    pub this: Weak<Self>,
    /// Keeps the browser running. `None` once the context has been closed.
    pub browser: Mutex<Option<Arc<CdpBrowser>>>,
    /// The session of the browser as a whole.
    pub browser_session: Session,
    /// The browser's own user agent.
    pub user_agent: String,
    pub facts: ContextFacts,
    pub setup: ContextSetup,
    /// The folder in which the browser saves each download under its id. `None` for a remote
    /// browser, where downloads are denied.
    pub downloads: Option<PathBuf>,
    pub listener: OnceLock<Weak<dyn Listener>>,
    pub rules: Mutex<DeclaredRules>,
    pub targets: Mutex<Vec<Arc<Target>>>,
    pub opening: PageOpening,
    /// A blank page that was created in advance with the context, until it is used.
    pub blank_page: Mutex<Option<PreparedPage>>,
    /// The id of the session that has reported each request that has not ended, by the request's
    /// id.
    pub open_requests: Mutex<HashMap<String, String>>,
    /// The permissions that the test has granted, by their names in the protocol.
    pub permissions: Mutex<Vec<&'static str>>,
    /// The origins of the mocked documents, which have been allowed to reach this machine.
    pub local_origins: Arc<Mutex<Vec<String>>>,
}

pub(in crate::protocol::cdp) struct CdpPage {
    pub id: String,
    pub this: Weak<Self>,
    pub context: Weak<CdpContext>,
    pub session: Session,
    pub rules: Mutex<DeclaredRules>,
    pub input: PageInput,
    /// The set-up commands whose replies have not been checked, each with a description of what the
    /// command sets up.
    pub required_commands: Mutex<Vec<(&'static str, PendingReply)>>,
    /// The error for the first set-up command that the browser has refused.
    pub setup_error: OnceLock<ProtocolError>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::protocol::cdp) enum TargetKind {
    Page,
    /// A frame that runs in another process than its parent.
    Frame,
    /// A dedicated worker.
    Worker,
    /// A service worker or a shared worker, which belongs to the context and not to a page.
    SharedWorker,
}

impl TargetKind {
    pub fn has_documents(self) -> bool {
        matches!(self, Self::Page | Self::Frame)
    }
}

pub(in crate::protocol::cdp) struct Target {
    pub session: Session,
    pub kind: TargetKind,
    pub context: Weak<CdpContext>,
    /// `None` for a shared worker or a service worker.
    pub page: Option<Arc<CdpPage>>,
    /// The realms of the target's documents, each with the id of its frame.
    pub realms: Mutex<Vec<(Arc<CdpRealm>, String)>>,
    pub awaited_responses: Arc<AwaitedResponses>,
}

impl CdpContext {
    /// Passes an event to the context's listener. No lock may be held, since the listener may call
    /// back.
    pub fn emit(&self, page: Option<&str>, event: Event) {
        if let Some(listener) = self.listener.get().and_then(Weak::upgrade) {
            listener.on_event(page, event);
        }
    }

    pub fn is_closed(&self) -> bool {
        lock(&self.browser).is_none()
    }

    /// Returns the full Chromium version that the user agent names.
    pub fn browser_version(&self) -> &str {
        let after_name = self.user_agent.split("Chrome/").nth(1);
        after_name.and_then(|rest| rest.split(' ').next()).unwrap_or_default()
    }
}

impl CdpPage {
    /// Returns the error for the first required set-up command that the browser has refused. A
    /// command whose frame has gone does not count. Does not wait for replies.
    pub fn check_required_commands(&self) -> Option<ProtocolError> {
        lock(&self.required_commands).retain_mut(|(what, reply)| {
            let Some(outcome) = reply.now_or_never() else { return true };
            if let Err(ProtocolError::Refused(reason)) = outcome {
                let report = format!("the browser refused to set up {what} for a page: {reason}");
                let _ = self.setup_error.set(ProtocolError::Refused(report));
            }
            false
        });
        self.setup_error.get().cloned()
    }
}

impl Target {
    pub fn new(
        session: Session,
        kind: TargetKind,
        context: &CdpContext,
        page: Option<Arc<CdpPage>>,
    ) -> Self {
        let context = context.this.clone();
        Self {
            session,
            kind,
            context,
            page,
            realms: Mutex::default(),
            awaited_responses: Arc::default(),
        }
    }

    pub fn page_id(&self) -> Option<&str> {
        self.page.as_ref().map(|page| page.id.as_str())
    }

    /// Makes the page report a set-up error if the browser refuses a command. `what` names the
    /// setting or the feature in that error. For a shared worker or a service worker, a refusal is
    /// ignored.
    pub fn require(&self, what: &'static str, reply: PendingReply) {
        if let Some(page) = &self.page {
            lock(&page.required_commands).push((what, reply));
        }
    }

    /// Returns the realm that has this number in the target's session, and the id of its frame.
    pub fn realm_with_number(&self, number: Option<i64>) -> Option<(Arc<CdpRealm>, String)> {
        let has_number = |realm: &CdpRealm| realm.ids.as_ref().map(|ids| ids.number) == number;
        lock(&self.realms).iter().find(|(realm, _)| has_number(realm)).cloned()
    }
}
