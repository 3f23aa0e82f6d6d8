//! Sorts a tab's events to the parts of its state.

use serde_json::Value;

use super::exposed;
use super::preflight::TRIAL_FRAGMENT;
use super::setup::Process;
use super::tab::Tracker;
use super::world::text_at;
use crate::injected::bundle;
use crate::protocol::cdp::commands::target;
use crate::protocol::cdp::{CdpError, Listener, Session, runtime};
use crate::sync::lock;

impl Listener for Tracker {
    fn event(&self, session: &Session, method: &str, params: Value) {
        match method {
            "Target.attachedToTarget" => self.attached(session, &params),
            "Page.javascriptDialogOpening" => self.dialog_opened(session, &params),
            "Page.fileChooserOpened" => _ = self.chooser_opened(&params),
            "Fetch.requestPaused" => return self.request_paused(session, params),
            "Fetch.authRequired" => return self.challenged(session, &params),
            "Input.dragIntercepted" => self.state().held.intercepted = Some(params["data"].clone()),
            "Log.entryAdded" if text_at(&params, "/entry/url").ends_with("/favicon.ico") => return,
            "Network.requestWillBeSentExtraInfo" => {
                self.group.note_credentials(&params["headers"]);
                self.track(session, method, &params);
            }
            "Runtime.bindingCalled" if params["name"] == exposed::BINDING => {
                self.page_called(session, &params);
            }
            "Runtime.bindingCalled" => self.signalled(session, &params),
            "Runtime.consoleAPICalled" => {
                self.note_console_message(session, method, &params);
                return self.note_logged_panic(session, &params);
            }
            "Runtime.exceptionThrown" => {
                self.note_console_message(session, method, &params);
                return self.note_exception(session, &params);
            }
            "Log.entryAdded" => {
                self.note_console_message(session, method, &params);
                return self.note_refused_fetch(&params);
            }
            "Runtime.exceptionRevoked" => return self.revoke_exception(session, &params),
            "Runtime.executionContextCreated" if self.is_worker(session) => return,
            "Runtime.executionContextCreated" => {
                self.track(session, method, &params);
                self.send_clipboard_to_new_context(session, &params["context"]);
            }
            "Network.requestWillBeSent" if params["request"]["urlFragment"] == TRIAL_FRAGMENT => {
                return;
            }
            "Debugger.paused" if self.is_worker(session) => {
                self.set_user_agent_in_paused_worker(session);
                return bundle::install_in_paused_worker(session);
            }
            "Network.dataReceived" => return,
            _ => self.track(session, method, &params),
        }
        self.announce_change();
    }

    fn ended(&self, session: &Session, cause: &CdpError) {
        let is_main = *session == self.session;
        let mut state = self.state();
        if is_main {
            state.ended = Some(cause.clone());
            state.interception = Default::default();
        }
        state.sessions.retain(|(known, _)| known != session);
        state.frames.forget_contexts_of(session);
        state.network.forget_session(session);
        drop(state);
        if is_main && !matches!(cause, CdpError::Crashed) {
            self.group.state().tabs.retain(|tab| tab.id() != self.id);
            // A handler may hold the tab.
            let rules = std::mem::take(&mut *lock(&self.rules));
            drop(rules);
        }
        self.announce_change();
    }
}

impl Tracker {
    /// The target is paused until we let it run, so nothing that it does is missed.
    fn attached(&self, parent: &Session, params: &Value) {
        let id = text_at(params, "/sessionId");
        let session = parent.child(&id, self.listener());
        match text_at(params, "/targetInfo/type").as_str() {
            "iframe" => self.prepare(&session, Process::Frame),
            "worker" => self.prepare(&session, Process::Worker),
            _ => {
                session.notify(runtime::RunIfWaitingForDebuggerParams {});
                parent.notify(target::DetachFromTargetParams { session_id: Some(id.into()) });
            }
        }
    }

    pub fn process_of(&self, session: &Session) -> Option<Process> {
        let sessions = &self.state().sessions;
        sessions.iter().find(|(known, _)| known == session).map(|(_, process)| *process)
    }

    fn is_worker(&self, session: &Session) -> bool {
        self.process_of(session).is_some_and(|process| !process.has_documents())
    }

    fn note_console_message(&self, session: &Session, method: &str, params: &Value) {
        // The messages of a page's worker reach that page's log too.
        if self.process_of(session) != Some(Process::Worker) {
            self.group.note_message(method, params);
            self.state().console.note(method, params);
        }
    }

    /// Our scripts have called the binding.
    fn signalled(&self, session: &Session, params: &Value) {
        let signal = params["payload"].as_str().unwrap_or_default();
        if let Some(url) = signal.strip_prefix("uploading ") {
            self.note_large_upload(url);
        } else if let Some(url) = signal.strip_prefix("sending with credentials ") {
            self.state().interception.preflights.credentialed_urls.add(url);
        } else if let Some(url) = signal.strip_prefix("sending synchronously ") {
            self.state().interception.preflights.synchronous_urls.add(url);
        } else if let Some(content) = signal.strip_prefix("copied ") {
            self.group.set_clipboard(content);
        } else if signal == "reading clipboard" {
            self.answer_clipboard_read(session, &params["executionContextId"]);
        } else {
            self.state().note_signal(signal, &self.group.settings.settle);
        }
    }

    fn track(&self, session: &Session, method: &str, params: &Value) {
        self.track_work(session, method, params);
        if method == "Network.loadingFailed" {
            self.note_failed_request(params);
        }
        if params["frame"]["id"] == self.id && self.state().is_following_goto {
            self.note_redirect_target(&text_at(params, "/frame/url"));
        }
        // A page asks for a shared worker's script, and only the worker hears that it has come.
        if self.id.is_empty()
            && matches!(method, "Network.loadingFinished" | "Network.loadingFailed")
        {
            for tab in self.group.tabs() {
                tab.tracker.track_work(session, method, params);
                tab.tracker.announce_change();
            }
        }
        self.group.note_credentials(&params["request"]["headers"]);
        let happenings = self.state().exchanges.note(session, method, params);
        happenings.into_iter().for_each(|happening| self.group.note(&self.id, happening));
        let origin = params["frame"]["securityOrigin"].as_str().filter(|o| o.starts_with("http"));
        self.group.state().origins.extend(origin.map(str::to_owned));
    }

    fn track_work(&self, session: &Session, method: &str, params: &Value) {
        let state = &mut *self.state();
        state.frames.note(session, method, params, state.network.input_in_document());
        match method {
            "Page.frameNavigated" | "Page.frameDetached" => {
                if params["frame"]["id"] == state.frames.main_id() {
                    state.network.document_replaced();
                    state.outlasted.clear();
                    state.is_bare = false;
                }
                state.network.keep_only_current(&state.frames);
                state.needs_frame = true;
            }
            _ => {
                let settle = &self.group.settings.settle;
                state.needs_frame |= state.network.note(session, method, params, settle);
            }
        }
    }
}
