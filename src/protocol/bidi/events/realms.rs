//! Keeps track of the realms of documents and workers.
//!
//! Firefox's own event for a document's new realm is not used. Each realm announces itself instead,
//! with its anchor (see `realm.rs`), as Mendwright's script starts in it.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use serde_json::{Value, json};

use crate::protocol::bidi::connection::Outcome;
use crate::protocol::bidi::realm::WorkerRealm;
use crate::protocol::bidi::state::{BidiPage, Registry, WorkerOwner};
use crate::protocol::interface::json::text_at;
use crate::protocol::interface::{Event, RealmKind};
use crate::sync::lock;

/// Makes the realm with this id one of the two realms of `frame`, unless it is that already.
pub(super) fn add_realm(
    page: &BidiPage,
    frame: &str,
    is_isolated: bool,
    id: String,
    anchor: &Value,
) {
    let realm = Arc::new(page.current_realm(frame, is_isolated).anchored(id, anchor));
    let is_new = page.registry.update_frame(frame, |known| {
        let is_new = known.realm(&realm.id).is_none();
        let slot = if is_isolated { &mut known.isolated_realm } else { &mut known.page_realm };
        if is_new {
            *slot = Some(Arc::clone(&realm));
        }
        is_new
    });
    let frame = frame.to_owned();
    let kind = if is_isolated { RealmKind::Isolated(frame) } else { RealmKind::Page(frame) };
    if is_new == Some(true) {
        page.emit(Event::RealmCreated(realm, kind));
    }
}

/// Asks the document in a page's main frame for the ids and the anchors of its two realms.
pub(super) fn ask_for_realms(page: &Arc<BidiPage>) {
    for is_isolated in [false, true] {
        let params = json!({
            "functionDeclaration": "() => ({})",
            "awaitPromise": false,
            "resultOwnership": "root",
            "target": page.current_realm(&page.id, is_isolated).target(),
        });
        let asked = Arc::clone(page);
        let on_reply = move |outcome: Outcome| {
            // After an error the document has gone, and the next one announces its realms itself.
            if let Ok(reply) = outcome {
                add_realm(
                    &asked,
                    &asked.id,
                    is_isolated,
                    text_at(&reply, "/realm"),
                    &reply["result"],
                );
            }
        };
        let connection = &page.registry.connection;
        connection.send(
            Some(&page.id),
            "script.callFunction",
            &params.to_string(),
            Box::new(on_reply),
        );
    }
}

/// Reports a new worker. Firefox does not say which context a shared worker or a service worker
/// belongs to, so it is reported to every context of the one test that is using the browser.
pub(super) fn on_realm_created(registry: &Registry, params: &Value) {
    if params["type"] == "window" {
        return;
    }
    if params["type"] == "shared-worker" || params["type"] == "service-worker" {
        for context in registry.open_contexts() {
            context.has_background_worker.store(true, SeqCst);
        }
    }
    let id = text_at(params, "/realm");
    let owner_realm = params["owners"][0].as_str().unwrap_or_default();
    let owner = lock(&registry.frames)
        .iter()
        .find(|(_, frame)| frame.realm(owner_realm).is_some())
        .map(|(id, frame)| WorkerOwner { page: Arc::clone(&frame.page), frame: id.clone() });
    lock(&registry.workers).insert(id.clone(), owner.clone());
    emit_for_worker(registry, owner, &|| {
        Event::RealmCreated(
            Arc::new(WorkerRealm(id.clone())),
            RealmKind::Worker { url: text_at(params, "/origin") },
        )
    });
}

pub(super) fn on_realm_destroyed(registry: &Registry, params: &Value) {
    let id = text_at(params, "/realm");
    let worker = lock(&registry.workers).remove(&id);
    if let Some(owner) = worker {
        return emit_for_worker(registry, owner, &|| Event::RealmDestroyed(id.clone()));
    }
    let mut page = None;
    for frame in lock(&registry.frames).values_mut() {
        for slot in [&mut frame.page_realm, &mut frame.isolated_realm] {
            if slot.take_if(|realm| realm.id == id).is_some() {
                page = Some(Arc::clone(&frame.page));
            }
        }
    }
    if let Some(page) = page {
        page.emit(Event::RealmDestroyed(id));
    }
}

/// Reports the end of the workers of a frame whose document has gone. Firefox itself may not.
pub(super) fn end_workers_of(page: &BidiPage, frame: &str) {
    let is_of_frame = |_: &String, owner: &mut Option<WorkerOwner>| {
        owner.as_ref().is_some_and(|owner| owner.frame == frame)
    };
    let ended = Vec::from_iter(lock(&page.registry.workers).extract_if(is_of_frame));
    for (id, _) in ended {
        page.emit(Event::RealmDestroyed(id));
    }
}

fn emit_for_worker(registry: &Registry, owner: Option<WorkerOwner>, event: &dyn Fn() -> Event) {
    match owner {
        Some(owner) => owner.page.emit(event()),
        None => registry.open_contexts().iter().for_each(|context| context.emit(None, event())),
    }
}
