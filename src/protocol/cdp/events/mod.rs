//! Turns Chromium's events into those of the interface.
//!
//! Everything here runs on the one thread that reads from the browser, so nothing may wait.

mod console;
mod frames;
mod requests;
mod sockets;

use std::sync::Arc;

use serde_json::Value;

use super::commands::page::HandleJavaScriptDialogParams;
use super::context::state::{CdpContext, Target, TargetKind};
use super::context::{pages, setup};
use super::{Session, SessionListener};
use crate::protocol::interface::json::text_at;
use crate::protocol::interface::{
    Dialog, DownloadEvent, EXPOSED_BINDING, Event, NodeReference, ProtocolError,
};
use crate::sync::lock;

/// Receives the events of the browser's own session.
impl SessionListener for CdpContext {
    fn on_event(&self, session: &Session, method: &str, params: Value) {
        let change = match method {
            "Target.attachedToTarget" if params["targetInfo"]["type"] == "page" => {
                return pages::on_page_attached(self, params);
            }
            "Target.attachedToTarget" => {
                return pages::on_other_target_attached(self, session, None, &params);
            }
            "Browser.downloadWillBegin" => DownloadEvent::Began {
                frame: text_at(&params, "/frameId"),
                url: text_at(&params, "/url"),
                suggested_name: text_at(&params, "/suggestedFilename"),
                path: self.downloads.as_ref().map(|folder| folder.join(text_at(&params, "/guid"))),
            },
            "Browser.downloadProgress" if params["state"] != "inProgress" => {
                DownloadEvent::Ended { has_succeeded: params["state"] == "completed" }
            }
            _ => return,
        };
        self.emit(None, Event::Download { id: text_at(&params, "/guid"), change });
    }
}

impl SessionListener for Target {
    fn on_event(&self, session: &Session, method: &str, mut params: Value) {
        let Some(context) = self.context.upgrade() else { return };
        let emit = |event| context.emit(self.page_id(), event);
        match method {
            "Runtime.bindingCalled" => binding_call(self, &params).into_iter().for_each(emit),
            "Target.attachedToTarget" => {
                pages::on_other_target_attached(&context, session, self.page.clone(), &params);
            }
            "Debugger.paused" if !self.kind.has_documents() => {
                setup::on_worker_paused(&context, self);
            }
            "Page.javascriptDialogOpening" => emit(Event::Dialog(dialog(session, &params))),
            "Page.javascriptDialogClosed" => emit(Event::DialogClosed {
                is_accepted: params["result"] == true,
                text: text_at(&params, "/userInput"),
            }),
            // A chooser that no `<input>` has opened has no `backendNodeId`.
            "Page.fileChooserOpened" if params["backendNodeId"].is_i64() => {
                emit(Event::FileChooser {
                    frame: text_at(&params, "/frameId"),
                    field: NodeReference(params["backendNodeId"].take()),
                    takes_several: params["mode"] == "selectMultiple",
                })
            }
            "Input.dragIntercepted" => {
                if let Some(page) = &self.page {
                    page.input.on_drag_reported(params["data"].take());
                }
            }
            _ if method.starts_with("Network.webSocket") => {
                sockets::read_event(method, params).into_iter().for_each(emit);
            }
            _ if method.starts_with("Network.") || method.starts_with("Fetch.") => {
                requests::on_event(&context, self, method, params);
            }
            _ if method.starts_with("Page.") => {
                frames::on_page_event(self, method, &params, &emit);
            }
            _ if method.starts_with("Runtime.executionContext") => {
                frames::on_realm_event(self, method, &params, &emit);
            }
            _ => console::on_event(self, method, &params, &emit),
        }
    }

    fn on_session_end(&self, session: &Session, cause: &ProtocolError) {
        let Some(context) = self.context.upgrade() else { return };
        let emit = |event| context.emit(self.page_id(), event);
        // A target gets events only while `context.targets` holds it. A crashed target is kept
        // there, since the browser still reports when that target closes.
        if !matches!(cause, ProtocolError::Crashed) {
            lock(&context.targets).retain(|target| target.session != *session);
        }
        lock(&self.awaited_responses).clear();
        if self.kind == TargetKind::Page {
            emit(Event::PageEnded(cause.clone()));
        }
        frames::forget_realms(self, &|_| true, &emit);
        if !self.kind.has_documents() {
            emit(Event::RealmDestroyed(session.id().to_owned()));
        }
        requests::abandon_requests_of(&context, self);
    }
}

fn binding_call(target: &Target, params: &Value) -> Option<Event> {
    let caller = target.realm_with_number(params["executionContextId"].as_i64());
    let payload = text_at(params, "/payload");
    match params["name"] == EXPOSED_BINDING {
        true => Some(Event::ExposedCall { realm: caller?.0 as Arc<_>, payload }),
        false => Some(Event::Signal { frame: caller.map(|(_, frame)| frame), text: payload }),
    }
}

fn dialog(session: &Session, params: &Value) -> Dialog {
    let session = session.clone();
    Dialog {
        kind: text_at(params, "/type"),
        message: text_at(params, "/message"),
        default_value: text_at(params, "/defaultPrompt"),
        answer: Box::new(move |accept, text| {
            session.call(HandleJavaScriptDialogParams { accept, prompt_text: Some(text) }).done()
        }),
    }
}
