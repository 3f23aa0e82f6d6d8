//! Receives the browser's events, and passes each event to the parts of a page or a context that
//! need it.
//!
//! Everything here runs on the one thread that reads from the browser, so nothing may wait.
//!
//! A session is a DevTools protocol channel to one page, one frame in another process, or one
//! worker. The parts are the pieces of state that a page or a context holds, such as its frames,
//! its requests and its console.

use std::sync::Arc;

use serde_json::Value;

use super::context::{error_events, pages};
use super::json::text_at;
use super::network::exchange::NetworkEvent;
use super::network::preflight::PROBE_FRAGMENT;
use super::network::routing;
use super::page::dialogs::{BrowserDialog, FileChooserField};
use super::page::exposed::{self, ExposedCall};
use super::page_and_context::{
    BrowserContext, BrowserPage, ContextEvent, ContextWorkers, PageParts,
};
use super::session_owner::SessionOwner;
use super::sessions::SessionKind;
use super::{emulation, setup};
use crate::injected::bundle;
use crate::injected::calls::{ScriptContext, Signal};
use crate::protocol::cdp::commands::target;
use crate::protocol::cdp::{CdpError, Listener, Session, runtime};

impl Listener for BrowserContext {
    fn on_event(&self, _: &Session, method: &str, params: Value) {
        match method {
            "Target.attachedToTarget" if params["targetInfo"]["type"] == "page" => {
                pages::on_page_attached(self, params)
            }
            "Target.attachedToTarget" => pages::on_shared_worker_attached(self, &params),
            "Browser.downloadWillBegin" => on_download_began(self, &params),
            "Browser.downloadProgress" => self.downloads().apply_progress(&params),
            _ => return,
        }
        self.changes().notify();
    }

    fn on_session_end(&self, _: &Session, _: &CdpError) {}
}

impl Listener for PageParts {
    fn on_event(&self, session: &Session, method: &str, params: Value) {
        let Some(page) = self.page() else { return };
        match method {
            "Page.javascriptDialogOpening" => on_dialog_opened(&page, session, &params),
            "Page.fileChooserOpened" => on_file_chooser_opened(&page, &params),
            "Input.dragIntercepted" => page.devices().set_intercepted_drag(params["data"].clone()),
            "Runtime.bindingCalled" if params["name"] == exposed::BINDING => {
                on_exposed_function_called(&page, session, &params)
            }
            "Runtime.bindingCalled" => on_signal(&page, session, &params),
            _ => return on_session_event(&SessionOwner::Page(page), session, method, params),
        }
        page.changes().notify();
    }

    fn on_session_end(&self, session: &Session, cause: &CdpError) {
        if let Some(page) = self.page() {
            page.session_ended(session, cause);
        }
    }
}

impl Listener for ContextWorkers {
    fn on_event(&self, session: &Session, method: &str, params: Value) {
        if let Some(workers) = self.weak().upgrade() {
            on_session_event(&SessionOwner::Workers(workers), session, method, params);
        }
    }

    fn on_session_end(&self, session: &Session, _: &CdpError) {
        self.session_ended(session);
    }
}

/// Handles the events that pages and workers both have, and then wakes the tasks that are waiting
/// for a change in the page or context. An arm that returns early wakes none, because its event
/// cannot end a wait.
fn on_session_event(owner: &SessionOwner, session: &Session, method: &str, params: Value) {
    let is_worker = || owner.kind_of(session).is_some_and(|kind| !kind.has_documents());
    match method {
        "Target.attachedToTarget" => on_child_attached(owner, session, &params),
        "Fetch.requestPaused" => return routing::on_request_paused(owner, session, params),
        "Fetch.authRequired" => return routing::on_auth_required(owner, session, &params),
        "Log.entryAdded" if text_at(&params, "/entry/url").ends_with("/favicon.ico") => return,
        "Log.entryAdded" => {
            record_console_message(owner, session, method, &params);
            return owner.context().failed_requests().apply_log_entry(&params);
        }
        "Runtime.consoleAPICalled" => {
            record_console_message(owner, session, method, &params);
            return error_events::on_console_call(owner, session, &params);
        }
        "Runtime.exceptionThrown" => {
            record_console_message(owner, session, method, &params);
            return error_events::on_exception_thrown(owner, session, &params);
        }
        "Runtime.exceptionRevoked" => {
            return error_events::on_exception_revoked(owner, session, &params);
        }
        "Runtime.executionContextCreated" if is_worker() => return,
        "Runtime.executionContextCreated" => {
            track(owner, session, method, &params);
            if let Some(page) = owner.page() {
                send_clipboard_to_new_context(page, session, &params["context"]);
            }
        }
        "Debugger.paused" if is_worker() => {
            emulation::set_user_agent_in_paused_worker(owner, session);
            return bundle::install_in_paused_worker(session);
        }
        "Network.requestWillBeSent" if params["request"]["urlFragment"] == PROBE_FRAGMENT => return,
        "Network.requestWillBeSentExtraInfo" => {
            owner.context().sent_credentials().add_from_headers(&params["headers"]);
            track(owner, session, method, &params);
        }
        "Network.dataReceived" => return,
        _ => track(owner, session, method, &params),
    }
    owner.changes().notify();
}

/// Sets up a new frame or worker, which the browser keeps paused until it is set up. Any other kind
/// of child is resumed and ignored.
fn on_child_attached(owner: &SessionOwner, parent: &Session, params: &Value) {
    let id = text_at(params, "/sessionId");
    let session = parent.register_child(&id, owner.listener());
    match text_at(params, "/targetInfo/type").as_str() {
        "iframe" => setup::prepare_session(owner, &session, SessionKind::Frame),
        "worker" => setup::prepare_session(owner, &session, SessionKind::Worker),
        _ => {
            session.notify(runtime::RunIfWaitingForDebuggerParams {});
            parent.notify(target::DetachFromTargetParams { session_id: Some(id.into()) });
        }
    }
}

fn record_console_message(owner: &SessionOwner, session: &Session, method: &str, params: &Value) {
    // The browser repeats a dedicated worker's messages in the log of the worker's page. The
    // worker's own copy is skipped, so that each message is kept once.
    if owner.kind_of(session) != Some(SessionKind::Worker) {
        owner.context().console_history().add(method, params);
        owner.console().add(method, params);
    }
}

/// Passes an event about frames or requests to every part that keeps track of frames or requests.
/// Also collects the credentials in a request's headers and the origin of a frame, and adds
/// requests and responses to the context's log of events.
fn track(owner: &SessionOwner, session: &Session, method: &str, params: &Value) {
    let context = owner.context();
    let settle = &context.settings().settle;
    match owner {
        SessionOwner::Page(page) => page.tracker().apply_event(session, method, params, settle),
        SessionOwner::Workers(workers) => {
            workers.requests().apply_event(session, method, params, settle);
        }
    }
    if method == "Network.loadingFailed" {
        error_events::on_request_failed(owner, params);
    }
    match owner {
        SessionOwner::Page(page) => {
            if params["frame"]["id"] == page.id() && page.tracker().is_following_goto() {
                context.page_errors().add_redirect_target(&text_at(params, "/frame/url"));
            }
        }
        // A page requests a shared worker's script, but the end of that request is reported only in
        // the worker's session. So the end of a worker's request is passed to every page too.
        SessionOwner::Workers(_) => {
            if matches!(method, "Network.loadingFinished" | "Network.loadingFailed") {
                for page in context.pages() {
                    page.tracker().apply_event(session, method, params, settle);
                    page.changes().notify();
                }
            }
        }
    }
    context.sent_credentials().add_from_headers(&params["request"]["headers"]);
    let network_events = owner.request_index().apply_event(session, method, params);
    for event in network_events {
        let event = match event {
            NetworkEvent::Request(request) => ContextEvent::Request(request),
            NetworkEvent::Response(request) => ContextEvent::Response(request),
        };
        context.log_event(owner.page_id(), event);
    }
    if let Some(origin) = params["frame"]["securityOrigin"].as_str()
        && origin.starts_with("http")
    {
        context.storage_origins().insert(origin);
    }
}

/// Handles a signal: a short message that Mendwright's own scripts in a document send unasked.
fn on_signal(page: &BrowserPage, session: &Session, params: &Value) {
    let context = page.context();
    match Signal::parse(params["payload"].as_str().unwrap_or_default()) {
        Signal::LargeUpload(url) => routing::on_large_upload(page, url),
        Signal::RequestWithCredentials(url) => {
            page.interception().preflights().add_credentialed_url(url)
        }
        Signal::SynchronousRequest(url) => {
            page.interception().preflights().add_synchronous_url(url)
        }
        Signal::Copied(content) => {
            context.clipboard().set(content);
            for page in context.pages() {
                let documents = page.tracker().frames.isolated_contexts();
                for document in &documents {
                    context.clipboard().send_to(document);
                }
            }
        }
        Signal::ReadingClipboard => {
            if let Some(document) = isolated_context(page, session, &params["executionContextId"]) {
                context.clipboard().answer_read(&document);
            }
        }
        Signal::Input(signal) => page.tracker().apply_input_signal(signal, &page.settings().settle),
        Signal::Changed => {}
    }
}

/// Gives a new document the content of the browser context's clipboard. `description` is the
/// protocol's description of a script context (a JavaScript global scope) that has just been
/// created. A document has several, and only the one for Mendwright's scripts gets the content.
fn send_clipboard_to_new_context(page: &BrowserPage, session: &Session, description: &Value) {
    if description["name"] == bundle::ISOLATED_WORLD_NAME
        && let Some(document) = isolated_context(page, session, &description["id"])
    {
        page.context().clipboard().send_to(&document);
    }
}

/// Returns the script context (the JavaScript global scope) in which Mendwright's scripts run, in
/// the frame that has the script context `id`.
fn isolated_context(page: &BrowserPage, session: &Session, id: &Value) -> Option<ScriptContext> {
    let frames = &page.tracker().frames;
    frames.isolated_context(frames.frame_of_context(session, id.as_i64()?)?)
}

fn on_dialog_opened(page: &BrowserPage, session: &Session, params: &Value) {
    let refusals = page.tracker().frames.refusal_counter();
    let dialog = Arc::new(BrowserDialog::new(session.clone(), params, refusals));
    match page.find_rule(|rules| rules.dialog_handler()) {
        Some(handler) => handler(Arc::clone(&dialog)),
        None => dialog.answer_by_default(),
    }
    page.context().log_event(Some(page.id()), ContextEvent::Dialog(dialog));
}

fn on_file_chooser_opened(page: &BrowserPage, params: &Value) {
    let document = page.tracker().frames.isolated_context(&text_at(params, "/frameId"));
    if let Some(field) = document.and_then(|document| FileChooserField::new(document, params)) {
        page.context().log_event(Some(page.id()), ContextEvent::FileChooser(field));
    }
}

fn on_exposed_function_called(page: &BrowserPage, session: &Session, params: &Value) {
    let Some(request) = exposed::CallRequest::read(params) else { return };
    let Some(function) = page.find_rule(|rules| rules.exposed_function(request.name())) else {
        return;
    };
    function(ExposedCall::begin(
        request,
        session.clone(),
        page.shared_tracker(),
        page.changes().clone(),
    ));
}

fn on_download_began(context: &BrowserContext, params: &Value) {
    let frame = text_at(params, "/frameId");
    let pages = context.pages();
    let Some(page) = pages.iter().find(|page| page.tracker().frames.get(&frame).is_some()) else {
        return;
    };
    // A link with `target="_blank"` opens a page that never gets a document if the link turns out
    // to be a download. The download then belongs to the opener, and the empty page is hidden from
    // the test.
    let has_no_document = page.tracker().frames.navigation_counts().documents == 0;
    let owner = page.opener().filter(|_| has_no_document).unwrap_or(page);
    if owner.id() != page.id() {
        context.remove_page(page);
    }
    let download = context.downloads().begin(params, context.info().downloads.as_deref());
    context.log_event(Some(owner.id()), ContextEvent::Download(download));
}
