//! Handles the messages that our scripts in a document send through their channels.

use std::sync::atomic::Ordering::SeqCst;

use serde_json::Value;

use super::realms::add_realm;
use crate::protocol::bidi::context::scripts::{
    DOCUMENT_CHANNEL, EXPOSED_CALL_CHANNEL, ISOLATED_REALM_CHANNEL, PAGE_REALM_CHANNEL,
    SIGNAL_CHANNEL,
};
use crate::protocol::bidi::realm::BidiRealm;
use crate::protocol::bidi::state::{BidiPage, Registry};
use crate::protocol::interface::json::text_at;
use crate::protocol::interface::{Event, FrameEvent};

/// A frame keeps this many rejections that the browser has not logged. It never logs one whose event
/// the page has cancelled.
const REJECTIONS_KEPT: usize = 100;

pub(super) fn on_message(registry: &Registry, params: &Value) {
    let (frame, realm_id) = (text_at(params, "/source/context"), text_at(params, "/source/realm"));
    let Some(page) = registry.page_of(&frame) else { return };
    let mut realm = None;
    registry.update_frame(&frame, &mut |it| realm = it.realm(&realm_id).cloned());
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
        "leaving" => page.emit(Event::Frame(FrameEvent::Requested { frame, url: rest.to_owned() })),
        "complete" => page.emit(Event::Frame(FrameEvent::Loaded { frame })),
        "controlled" => realm.has_service_worker.store(true, SeqCst),
        "rejected" => {
            let (number, message) = rest.split_once(' ').unwrap_or((rest, ""));
            page.registry.update_frame(&frame, &mut |it| {
                it.rejections.drain(..it.rejections.len().saturating_sub(REJECTIONS_KEPT));
                it.rejections.push((rejection_id(number), message.to_owned()));
            });
        }
        "handled" => page.emit(Event::RejectionHandled(rejection_id(rest))),
        _ => {}
    }
}
