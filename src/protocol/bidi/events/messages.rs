//! Handles the messages that our scripts in a document send through their channels.

use serde_json::Value;

use super::realms::add_realm;
use crate::protocol::bidi::context::scripts::{
    DOCUMENT_CHANNEL, EXPOSED_CALL_CHANNEL, ISOLATED_REALM_CHANNEL, PAGE_REALM_CHANNEL,
    SIGNAL_CHANNEL,
};
use crate::protocol::bidi::realm::BidiRealm;
use crate::protocol::bidi::state::{BidiPage, Exception, Registry, Rejection};
use crate::protocol::interface::json::text_at;
use crate::protocol::interface::{Event, FrameEvent};

/// A frame keeps this many rejections, and as many exceptions, that the browser has not logged.
const ERRORS_KEPT: usize = 100;

pub(super) fn on_message(registry: &Registry, params: &Value) {
    let (frame, realm_id) = (text_at(params, "/source/context"), text_at(params, "/source/realm"));
    let Some(page) = registry.page_of(&frame) else { return };
    let realm = registry.update_frame(&frame, |it| it.realm(&realm_id).cloned()).flatten();
    let text = text_at(params, "/data/value");
    match (params["channel"].as_str().unwrap_or_default(), realm) {
        (SIGNAL_CHANNEL, _) => page.emit(Event::Signal { frame: Some(frame), text }),
        (PAGE_REALM_CHANNEL, _) => add_realm(&page, &frame, false, realm_id, &params["data"]),
        (ISOLATED_REALM_CHANNEL, _) => add_realm(&page, &frame, true, realm_id, &params["data"]),
        (EXPOSED_CALL_CHANNEL, Some(realm)) => {
            page.emit(Event::ExposedCall { realm, payload: text })
        }
        (DOCUMENT_CHANNEL, Some(realm)) => on_document_message(&page, frame, &realm, &text),
        _ => {}
    }
}

/// Handles a message of `js/missing-events.js`.
fn on_document_message(page: &BidiPage, frame: String, realm: &BidiRealm, message: &str) {
    let (word, rest) = message.split_once(' ').unwrap_or((message, ""));
    let rejection_id = |number: &str| format!("{} {number}", realm.id);
    match word {
        "leaving" => {
            page.registry.update_frame(&frame, |it| it.is_leaving = true);
            page.emit(Event::Frame(FrameEvent::Requested { frame, url: rest.to_owned() }));
        }
        "moved" => {
            let url = rest.to_owned();
            page.emit(Event::Frame(FrameEvent::NavigatedWithinDocument { frame, url }));
        }
        "complete" => {
            // A document that redirects stops loading too, but `goto` must wait for the next one.
            let is_leaving = page.registry.update_frame(&frame, |it| {
                it.is_complete = true;
                it.is_leaving
            });
            if is_leaving != Some(true) {
                page.emit(Event::Frame(FrameEvent::Loaded { frame }));
            }
        }
        "rejected" => {
            let Ok([number, message, stack]) = serde_json::from_str::<[String; 3]>(rest) else {
                return;
            };
            let rejection =
                Rejection { id: rejection_id(&number), message, stack, is_handled: false };
            page.registry.update_frame(&frame, |it| {
                it.rejections.drain(..it.rejections.len().saturating_sub(ERRORS_KEPT));
                it.rejections.push(rejection);
            });
        }
        "threw" => {
            let Ok([text, stack]) = serde_json::from_str::<[String; 2]>(rest) else { return };
            page.registry.update_frame(&frame, |it| {
                if it.exceptions.len() < ERRORS_KEPT {
                    it.exceptions.push(Exception { text, stack });
                }
            });
        }
        "handled" => {
            let id = rejection_id(rest);
            page.registry.update_frame(&frame, |it| {
                for rejection in &mut it.rejections {
                    rejection.is_handled |= rejection.id == id;
                }
            });
            page.emit(Event::RejectionHandled(id));
        }
        _ => {}
    }
}
