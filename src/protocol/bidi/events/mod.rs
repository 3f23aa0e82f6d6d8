//! Turns Firefox's events into those of the interface.
//!
//! Everything here runs on the one thread that reads from the browser, so nothing may wait.

mod console;
mod downloads;
mod frames;
mod messages;
mod realms;
mod requests;

use std::sync::Arc;

use serde_json::{Value, json};

use super::connection::{EventHandler, done};
use super::state::{BidiPage, Registry};
use crate::protocol::interface::json::text_at;
use crate::protocol::interface::{Dialog, Event, NodeReference, ProtocolError};

impl EventHandler for Registry {
    fn command_needed_for(&self, method: &str, params: &Value) -> Option<(&'static str, Value)> {
        requests::command_needed_for(method, params)
    }

    fn on_event(&self, method: &str, params: &Value, answer: &Value) {
        let (module, name) = method.split_once('.').unwrap_or_default();
        match (module, name) {
            ("network", _) => return requests::on_event(self, name, params, answer),
            ("script", "message") => return messages::on_message(self, params),
            ("script", "realmCreated") => return realms::on_realm_created(self, params),
            ("script", "realmDestroyed") => return realms::on_realm_destroyed(self, params),
            ("log", _) => return console::on_entry(self, params),
            (_, "contextCreated") => return frames::on_frame_created(self, params),
            (_, "downloadEnd") => return downloads::on_end(self, params),
            _ => {}
        }
        let frame = text_at(params, "/context");
        if name == "navigationCommitted"
            && frame == self.first_tab
            && params["url"] != "about:blank"
        {
            // The tab has crashed, or a person has used it. It can send no more marker requests.
            self.connection.page_crashed(&frame);
        }
        let Some(page) = self.page_of(&frame) else { return };
        match name {
            "userPromptOpened" => page.emit(Event::Dialog(dialog(&page, params))),
            "userPromptClosed" => page.emit(Event::DialogClosed {
                is_accepted: params["accepted"] == true,
                text: text_at(params, "/userText"),
            }),
            "fileDialogOpened" if params["element"].is_object() => page.emit(Event::FileChooser {
                frame,
                field: NodeReference(json!({ "sharedId": params["element"]["sharedId"] })),
                takes_several: params["multiple"] == true,
            }),
            "downloadWillBegin" => downloads::on_begin(&page, frame, params),
            _ => frames::on_event(&page, name, frame, params),
        }
    }

    fn on_disconnect(&self) {
        for page in self.pages() {
            page.emit(Event::PageEnded(ProtocolError::Disconnected));
        }
    }
}

fn dialog(page: &Arc<BidiPage>, params: &Value) -> Dialog {
    let page = Arc::clone(page);
    Dialog {
        kind: text_at(params, "/type"),
        message: text_at(params, "/message"),
        default_value: text_at(params, "/defaultValue"),
        answer: Box::new(move |accept, text| {
            let answer = json!({ "accept": accept, "userText": text });
            done(page.call("browsingContext.handleUserPrompt", answer))
        }),
    }
}
