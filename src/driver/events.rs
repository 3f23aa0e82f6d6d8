//! Sorts a tab's events to the parts of its state.

use serde_json::Value;

use super::tab::Tracker;
use super::world::text_at;
use crate::cdp::protocol::{page, target};
use crate::cdp::{CdpError, Listener, Session, runtime};

impl Listener for Tracker {
    fn event(&self, session: &Session, method: &str, params: Value) {
        match method {
            "Target.attachedToTarget" => self.attached(session, &params),
            // An open dialog would block the click that opened it.
            "Page.javascriptDialogOpening" => session
                .notify(page::HandleJavaScriptDialogParams::new(params["type"] == "beforeunload")),
            "Runtime.bindingCalled" => {
                let payload = text_at(&params, "/payload");
                if let Some(input) = payload.strip_prefix("landed ").and_then(|n| n.parse().ok()) {
                    self.state().landed = input;
                }
            }
            "Runtime.consoleAPICalled" | "Runtime.exceptionThrown" => {
                return self.state().console.note(method, &params);
            }
            "Network.dataReceived" => return,
            _ => self.track(session, method, &params),
        }
        self.changes.send_replace(());
    }

    fn ended(&self, session: &Session, cause: &CdpError) {
        let mut state = self.state();
        if state.frames.is_main_session(session) {
            state.ended = Some(cause.clone());
        }
        state.frames.forget_contexts_of(session);
        state.network.forget_session(session);
        drop(state);
        self.changes.send_replace(());
    }
}

impl Tracker {
    /// The target is paused until we let it run, so nothing that it does is missed.
    fn attached(&self, parent: &Session, params: &Value) {
        let id = text_at(params, "/sessionId");
        let session = parent.child(&id, self.listener());
        let kind = text_at(params, "/targetInfo/type");
        match kind.as_str() {
            "iframe" => self.prepare_frames(&session),
            "worker" => self.prepare_worker(&session),
            _ => {}
        }
        session.notify(runtime::RunIfWaitingForDebuggerParams {});
        if !matches!(kind.as_str(), "iframe" | "worker") {
            parent.notify(target::DetachFromTargetParams { session_id: Some(id.into()) });
        }
    }

    fn track(&self, session: &Session, method: &str, params: &Value) {
        let state = &mut *self.state();
        state.frames.note(session, method, params, state.network.input_in_document());
        match method {
            "Page.frameNavigated" | "Page.frameDetached" => {
                if params["frame"]["id"] == state.frames.main_id() {
                    state.network.document_replaced();
                    state.given_up.clear();
                }
                state.network.keep_only_current(&state.frames);
                state.needs_frame = true;
            }
            _ => {
                let settle = &self.settings.settle;
                state.needs_frame |= state.network.note(session, method, params, settle);
            }
        }
    }
}
