//! Translates the events about frames, their navigations and their realms. What CDP calls a loader
//! id is the id of a document.

use std::sync::Arc;

use serde_json::Value;

use crate::protocol::cdp::context::state::{Target, TargetKind};
use crate::protocol::cdp::realm::{CdpRealm, RealmIds};
use crate::protocol::interface::json::text_at;
use crate::protocol::interface::{Event, FrameEvent, ISOLATED_WORLD_NAME, Realm, RealmKind};
use crate::sync::lock;

/// Handles an event of the `Page` domain.
pub(super) fn on_page_event(target: &Target, method: &str, params: &Value, emit: &dyn Fn(Event)) {
    let text = |path| text_at(params, path);
    let frame = text("/frameId");
    emit(Event::Frame(match method {
        "Page.frameAttached" => FrameEvent::Attached { frame, parent: text("/parentFrameId") },
        // A frame that moves to another process is "swapped", and lives on.
        "Page.frameDetached" if params["reason"] != "swap" => FrameEvent::Removed { frame },
        "Page.frameRequestedNavigation" if params["disposition"] == "currentTab" => {
            FrameEvent::Requested { frame, url: text("/url") }
        }
        "Page.frameStartedNavigating"
            if !text("/navigationType").to_lowercase().contains("samedocument") =>
        {
            FrameEvent::Started { frame, url: text("/url"), document: text("/loaderId") }
        }
        "Page.frameNavigated" => FrameEvent::Committed {
            frame: text("/frame/id"),
            url: text("/frame/url") + &text("/frame/urlFragment"),
            document: text("/frame/loaderId"),
            unreachable: params["frame"]["unreachableUrl"].as_str().map(str::to_owned),
        },
        "Page.navigatedWithinDocument" => {
            FrameEvent::NavigatedWithinDocument { frame, url: text("/url") }
        }
        "Page.domContentEventFired" if target.kind == TargetKind::Page => {
            FrameEvent::Parsed { frame: target.page_id().unwrap_or_default().to_owned() }
        }
        "Page.loadEventFired" if target.kind == TargetKind::Page => {
            FrameEvent::Loaded { frame: target.page_id().unwrap_or_default().to_owned() }
        }
        "Page.frameStoppedLoading" => FrameEvent::StoppedLoading { frame },
        _ => return,
    }));
}

/// Handles an event about execution contexts. A worker's realm is reported with its target instead.
pub(super) fn on_realm_event(target: &Target, method: &str, params: &Value, emit: &dyn Fn(Event)) {
    match method {
        _ if !target.kind.has_documents() => {}
        "Runtime.executionContextCreated" => add_realm(target, &params["context"], emit),
        "Runtime.executionContextDestroyed" => {
            forget_realms(target, &|id| params["executionContextUniqueId"] == id, emit);
        }
        "Runtime.executionContextsCleared" => forget_realms(target, &|_| true, emit),
        _ => {}
    }
}

fn add_realm(target: &Target, description: &Value, emit: &dyn Fn(Event)) {
    let frame = text_at(description, "/auxData/frameId");
    let kind = if description["name"] == ISOLATED_WORLD_NAME {
        RealmKind::Isolated(frame.clone())
    } else if description["auxData"]["isDefault"] == true {
        RealmKind::Page(frame.clone())
    } else {
        return;
    };
    let number = description["id"].as_i64().unwrap_or_default();
    let ids = Some(RealmIds { number, unique: text_at(description, "/uniqueId") });
    let realm = Arc::new(CdpRealm { session: target.session.clone(), ids });
    lock(&target.realms).push((Arc::clone(&realm), frame));
    emit(Event::RealmCreated(realm, kind));
}

/// Reports the end of the target's realms whose id passes `is_gone`.
pub(super) fn forget_realms(target: &Target, is_gone: &dyn Fn(&str) -> bool, emit: &dyn Fn(Event)) {
    let gone: Vec<_> =
        lock(&target.realms).extract_if(.., |(realm, _)| is_gone(realm.id())).collect();
    for (realm, _) in gone {
        emit(Event::RealmDestroyed(realm.id().to_owned()));
    }
}
