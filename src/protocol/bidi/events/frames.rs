//! Translates the events about pages, frames and their navigations. A document has the id of the
//! navigation that loads it.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

use serde_json::Value;

use super::{console, realms};
use crate::protocol::bidi::state::{BidiPage, Frame, Registry};
use crate::protocol::interface::json::text_at;
use crate::protocol::interface::{Event, FrameEvent, NavigationStart, ProtocolError};
use crate::sync::lock;

/// The schemes of the URLs that lead to a document. Firefox also reports the start of a navigation
/// for a link such as `mailto:`, but never its end.
const DOCUMENT_SCHEMES: [&str; 6] = ["http:", "https:", "about:", "blob:", "data:", "file:"];

pub(super) fn on_frame_created(registry: &Registry, params: &Value) {
    let id = text_at(params, "/context");
    let Some(parent) = params["parent"].as_str() else { return add_page(registry, id, params) };
    let Some(page) = registry.page_of(parent) else { return };
    let frame = Frame::new(Arc::clone(&page), &id, Some(parent.to_owned()));
    lock(&registry.frames).insert(id.clone(), frame);
    page.emit(Event::Frame(FrameEvent::Attached { frame: id, parent: parent.to_owned() }));
}

fn add_page(registry: &Registry, id: String, params: &Value) {
    let contexts = registry.open_contexts();
    let Some(context) = contexts.iter().find(|context| params["userContext"] == context.id) else {
        return;
    };
    let opener_frame = params["originalOpener"].as_str().map(str::to_owned);
    let opener = opener_frame.as_deref().and_then(|frame| registry.page_of(frame));
    let is_hidden = opener_frame.is_none() && context.opens_hidden_page.swap(false, SeqCst);
    let others = if is_hidden { Vec::new() } else { registry.pages() };
    for other in &others {
        other.may_lack_focus.store(true, SeqCst);
    }
    let page = Arc::new_cyclic(|this| BidiPage {
        id: id.clone(),
        this: this.clone(),
        context: Arc::downgrade(context),
        registry: Arc::clone(&context.registry),
        opener_frame,
        is_hidden,
        rules: Mutex::default(),
        bypasses_cache: false.into(),
        may_lack_focus: (!others.is_empty()).into(),
        knows_mouse_position: false.into(),
        navigation_without_document: Mutex::default(),
        drag: Mutex::default(),
    });
    lock(&registry.frames).insert(id.clone(), Frame::new(Arc::clone(&page), &id, None));
    let opener = opener.map(|opener| opener.id.clone());
    page.emit(Event::PageCreated { page: page.clone(), opener, lacks_scripts: false });
    // The realms of a popup's first document announce themselves before the popup has an id.
    realms::ask_for_realms(&page);
    page.emit(Event::PageReady);
}

/// Handles an event of the module `browsingContext` that concerns one frame of `page`.
pub(super) fn on_event(page: &Arc<BidiPage>, name: &str, frame: String, params: &Value) {
    let (url, document) = (text_at(params, "/url"), text_at(params, "/navigation"));
    let event = match name {
        "navigationStarted" if DOCUMENT_SCHEMES.iter().any(|scheme| url.starts_with(scheme)) => {
            let navigation = Some((document.clone(), url.clone()));
            page.registry.update_frame(&frame, |it| it.navigation = navigation);
            FrameEvent::Started { frame, url, document }
        }
        "navigationCommitted" => return on_committed(page, frame, url, document),
        "navigationFailed" | "navigationAborted" => {
            return cancel_navigation(page, &frame, &document);
        }
        "fragmentNavigated" | "historyUpdated" => {
            if name == "fragmentNavigated" {
                note_navigation_without_document(
                    page,
                    &frame,
                    &document,
                    NavigationStart::SameDocument,
                );
            }
            FrameEvent::NavigatedWithinDocument { frame, url }
        }
        "domContentLoaded" => FrameEvent::Parsed { frame },
        "load" => FrameEvent::Loaded { frame },
        "contextDestroyed" => {
            forget_document(page, &frame);
            lock(&page.registry.frames).remove(&frame);
            if frame == page.id {
                return page.emit(Event::PageEnded(ProtocolError::Detached));
            }
            FrameEvent::Removed { frame }
        }
        _ => return,
    };
    page.emit(Event::Frame(event));
}

fn on_committed(page: &BidiPage, frame: String, mut url: String, document: String) {
    // Firefox reports a crash only by showing this page.
    if url.starts_with("about:tabcrashed") {
        page.emit(Event::PageEnded(ProtocolError::Crashed));
        return page.registry.connection.page_crashed(&page.id);
    }
    forget_document(page, &frame);
    let requested = page.registry.update_frame(&frame, |it| {
        it.document.clone_from(&document);
        (it.is_leaving, it.is_complete) = (false, false);
        it.navigation.take().map(|(_, url)| url)
    });
    if frame == page.id {
        page.knows_mouse_position.store(false, SeqCst);
    }
    let address = url.split('?').next().unwrap_or_default();
    let is_error_page = address.starts_with("about:")
        && ["error", "blocked", "crashed"].iter().any(|end| address.ends_with(end));
    let unreachable = is_error_page.then(|| requested.flatten().unwrap_or_else(|| url.clone()));
    if is_error_page {
        url = address.to_owned();
    }
    page.emit(Event::Frame(FrameEvent::Committed {
        frame: frame.clone(),
        url,
        document,
        unreachable,
    }));
    // An error page fires no `load` event.
    if is_error_page {
        page.emit(Event::Frame(FrameEvent::Loaded { frame }));
    }
}

/// Reports that the navigation with the id `document` has ended, and has left the frame as it was.
pub(super) fn cancel_navigation(page: &BidiPage, frame: &str, document: &str) {
    let has_stopped_loading = page.registry.update_frame(frame, |it| {
        let was_under_way = it.navigation.take_if(|(id, _)| id == document).is_some();
        was_under_way && std::mem::take(&mut it.is_leaving) && it.is_complete
    });
    page.emit(Event::Frame(FrameEvent::Cancelled { document: document.to_owned() }));
    if has_stopped_loading == Some(true) {
        page.emit(Event::Frame(FrameEvent::Loaded { frame: frame.to_owned() }));
    }
}

/// Keeps what has become of a navigation that leads to no document, for the test's `goto`.
pub(super) fn note_navigation_without_document(
    page: &BidiPage,
    frame: &str,
    document: &str,
    outcome: NavigationStart,
) {
    if frame == page.id {
        *lock(&page.navigation_without_document) = Some((document.to_owned(), outcome));
    }
}

/// Forgets the frames and the workers of the document that the frame with this id has shown so far.
fn forget_document(page: &BidiPage, id: &str) {
    console::report_unlogged_exceptions(page, id);
    realms::end_workers_of(page, id);
    let mut children = Vec::new();
    for (child, frame) in &*lock(&page.registry.frames) {
        children.extend((frame.parent.as_deref() == Some(id)).then(|| child.clone()));
    }
    for child in children {
        forget_document(page, &child);
        lock(&page.registry.frames).remove(&child);
    }
}
