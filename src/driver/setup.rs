//! Takes on a tab, and prepares each of its processes before any of the page's code runs there.

use std::sync::{Arc, Mutex, Weak};

use futures_util::FutureExt;
use serde_json::Value;
use tokio::sync::watch;

use super::frames::Frames;
use super::journal::REQUEST_BODY_BYTES_KEPT;
use super::rules::Aspect;
use super::tab::{State, Tab, Tracker};
use super::{Attempt, Group, Obstacle, world::text_at};
use crate::error::ErrorKind;
use crate::injected::bundle;
use crate::protocol::cdp::commands::{log, network, page, target};
use crate::protocol::cdp::{Answer, CdpError, Listener, Session, runtime};

pub(super) const BODY_BYTES_KEPT: i64 = 64 << 20;

/// What a session is attached to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Process {
    Page,
    Frame,
    Worker,
    /// A service worker or a shared one, which belongs to the context and not to a page.
    SharedWorker,
}

impl Process {
    pub fn has_documents(self) -> bool {
        matches!(self, Self::Page | Self::Frame)
    }
}

impl Tab {
    /// For a page that has arrived, and is paused.
    pub(super) fn attach(group: Arc<Group>, arrival: &Value) -> Self {
        let id = text_at(arrival, "/targetInfo/targetId");
        let opener = text_at(arrival, "/targetInfo/openerId");
        let opener = group.tabs().into_iter().find(|tab| tab.id() == opener);
        let tracker = Arc::new_cyclic(|this: &Weak<Tracker>| {
            let session =
                group.grounds.browser.child(&text_at(arrival, "/sessionId"), this.clone());
            let frames = Frames::new(id.clone(), session.clone());
            Tracker {
                id,
                session,
                opener,
                group,
                this: this.clone(),
                rules: Arc::default(),
                state: Mutex::new(State { frames, ..State::default() }),
                changes: watch::Sender::new(()),
            }
        });
        Self { session: tracker.session.clone(), tracker }
    }

    /// Gives our scripts to a blank first document, now that it turns out to be used.
    pub async fn equip(&self) {
        for tab in self.members().iter().filter(|tab| std::mem::take(&mut tab.state().is_bare)) {
            for added in bundle::install(&tab.session, &tab.settings().test_id_attribute, true) {
                // Later documents have theirs already.
                let id =
                    added.await.map(|added| text_at(&added, "/identifier")).unwrap_or_default();
                tab.session.notify(page::RemoveScriptToEvaluateOnNewDocumentParams::new(id));
            }
        }
    }

    /// Fails if the browser has refused part of the set-up of this tab, its frames or its workers.
    pub(super) fn check_setup(&self) -> Attempt<()> {
        let state = &mut *self.state();
        state.setup_answers.retain_mut(|(what, answer)| {
            let Some(outcome) = answer.now_or_never() else { return true };
            // A frame may go at any time, and then needs no set-up.
            if let Err(refusal @ CdpError::Refused(_)) = outcome
                && let Obstacle::Fatal(_, reason) = refusal.into()
            {
                let report = format!("the browser refused to set up {what} for a page: {reason}");
                state.setup_failure.get_or_insert(report);
            }
            false
        });
        let failure = state.setup_failure.clone();
        failure.map_or(Ok(()), |report| Err(Obstacle::Fatal(ErrorKind::Browser, report)))
    }

    pub fn lobby_of(group: &Arc<Group>) -> Self {
        let tracker = Arc::new_cyclic(|this| Tracker {
            id: String::new(),
            session: group.grounds.browser.clone(),
            opener: None,
            group: Arc::clone(group),
            this: this.clone(),
            rules: Arc::clone(&group.rules),
            state: Mutex::default(),
            changes: group.changes.clone(),
        });
        Self { session: tracker.session.clone(), tracker }
    }
}

impl Tracker {
    pub fn listener(&self) -> Weak<dyn Listener> {
        self.this.clone()
    }

    /// Prepares a paused process, and lets it run.
    pub fn prepare(&self, session: &Session, process: Process) {
        self.state().sessions.push((session.clone(), process));
        if process.has_documents() {
            self.prepare_documents(session);
        } else {
            bundle::pause_worker_for_hooks(session);
            session.notify(runtime::EnableParams {});
        }
        // With these, a body can still be read when its document has been left.
        let network = session.call(network::EnableParams {
            enable_durable_messages: Some(true),
            max_total_buffer_size: Some(BODY_BYTES_KEPT),
            max_post_data_size: Some(REQUEST_BODY_BYTES_KEPT as i64),
            ..Default::default()
        });
        self.require("the reports of requests", network);
        session.notify(target::SetAutoAttachParams {
            flatten: Some(true),
            filter: Some(target::TargetFilter::new(
                ["iframe", "worker"].map(|kind| target::FilterEntry {
                    exclude: None,
                    r#type: Some(kind.to_owned()),
                }),
            )),
            ..target::SetAutoAttachParams::new(true, true)
        });
        if process.has_documents() {
            self.emulate(session, process);
        } else if process == Process::SharedWorker {
            // A page's own worker takes the user agent from its page.
            self.emulate_user_agent(session, process);
        }
        for (aspect, name) in Aspect::ALL {
            let answers = self.apply(aspect, session, process, true);
            answers.into_iter().for_each(|answer| self.require(name, answer));
        }
        session.notify(runtime::RunIfWaitingForDebuggerParams {});
    }

    /// Keeps the answer to a command that sets the page up, so that `check_setup` fails the test if
    /// the browser has refused it. `what` names the setting or the feature in that error.
    pub fn require(&self, what: &'static str, answer: Answer) {
        self.state().setup_answers.push((what, answer));
    }

    fn prepare_documents(&self, session: &Session) {
        self.require("the reports of frames", session.call(page::EnableParams::default()));
        self.require("the reports of errors", session.call(runtime::EnableParams {}));
        self.require("the reports of errors", session.call(log::EnableParams {}));
        // No test can answer the system's own file dialog.
        session.notify(page::SetInterceptFileChooserDialogParams::new(true));
        session.notify(runtime::AddBindingParams {
            execution_context_name: Some(bundle::WORLD.to_owned()),
            ..runtime::AddBindingParams::new(bundle::BINDING)
        });
        let runs_now = !self.state().is_bare;
        for added in bundle::install(session, &self.group.settings.test_id_attribute, runs_now) {
            self.require("Mendwright's scripts", added);
        }
        self.add_standing_scripts(session);
    }
}
