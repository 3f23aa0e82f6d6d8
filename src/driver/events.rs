//! Receives the browser's events, and passes each event to the parts of a page or a context that
//! need it. The parts are the pieces of state that a page or a context holds, such as its frames,
//! its requests and its console.
//!
//! Everything here runs on the one thread that reads from the browser, so nothing may wait.

use std::sync::Arc;
use std::time::Instant;

use super::context::{error_events, session_storage, worker_start};
use super::element::page_with_frame;
use super::history::{recording, unloads};
use super::network::preflight::PROBE_FRAGMENT;
use super::network::routing;
use super::owner::Owner;
use super::page::dialogs::{BrowserDialog, FileChooserField};
use super::page::exposed::{self, ExposedCall};
use super::page::tracker::UnstartedWorker;
use super::page_and_context::{BrowserContext, BrowserPage, ContextEvent};
use super::video;
use crate::injected::calls::{InputSignal, ScriptContext, Signal};
use crate::protocol::{
    ConsoleEvent, Dialog, DownloadEvent, Event, FrameEvent, Listener, ProtocolError, Realm,
    RealmKind, RequestChange,
};

impl Listener for BrowserContext {
    fn on_event(&self, page_id: Option<&str>, event: Event) {
        let Some(context) = self.if_open() else { return };
        match (event, page_id) {
            (Event::PageCreated { page, opener, lacks_scripts }, _) => {
                let opener = opener.and_then(|id| self.page_with_id(&id));
                self.add_page(BrowserPage::new(context, page, opener, lacks_scripts));
                // A popup follows the routes of its opener.
                drop(routing::declare_network_rules(self));
            }
            (Event::Download { id, change }, _) => on_download(self, id, change),
            (event, None) => on_shared_event(&Owner::Workers(context.workers_or_new()), event),
            (event, Some(id)) => {
                if let Some(page) = self.page_with_id(id) {
                    on_page_event(page, event);
                }
            }
        }
    }
}

/// Handles an event of a page, and then wakes the tasks that are waiting for a change in the page.
fn on_page_event(page: BrowserPage, event: Event) {
    let context = page.context();
    match event {
        Event::PageReady => {
            video::start(&page);
            let opener_id = page.opener().map(BrowserPage::id);
            context.log_event(opener_id, ContextEvent::Page(page.clone()));
        }
        Event::PageEnded(cause) => {
            unloads::on_page_ended(&page);
            // After a crash, a test that waits for a socket or a worker to close must not pass.
            if !matches!(cause, ProtocolError::Crashed) {
                recording::end_workers_and_sockets(&page);
            }
            page.mark_ended(cause);
        }
        Event::Frame(event) => on_frame_event(&page, &event),
        Event::RealmCreated(realm, RealmKind::Page(frame)) => {
            page.tracker().frames.set_page_context(ScriptContext { realm, frame });
        }
        Event::RealmCreated(realm, RealmKind::Isolated(frame)) => {
            let document = ScriptContext { realm, frame };
            page.tracker().frames.set_isolated_context(document.clone());
            context.clipboard().send_to(&document);
        }
        Event::Signal { frame, text } => on_signal(&page, frame.as_deref(), &text),
        Event::ExposedCall { realm, payload } => on_exposed_function_called(&page, realm, &payload),
        Event::Dialog(dialog) => on_dialog_opened(&page, dialog),
        Event::DialogClosed { is_accepted, text } => {
            if let Some(dialog) = context.history().dialogs.kept(Some(page.id())).next_back() {
                let _ = dialog.outcome.set((is_accepted, text));
            }
        }
        Event::FileChooser { frame, field, takes_several } => {
            let Some(document) = page.tracker().frames.isolated_context(&frame) else { return };
            let field = FileChooserField::new(document, field, takes_several);
            context.log_event(Some(page.id()), ContextEvent::FileChooser(field));
        }
        other => return on_shared_event(&Owner::Page(page), other),
    }
    page.changes().notify();
}

/// Handles the events that pages and workers both have, and then wakes the tasks that are waiting
/// for a change in the page or context. An arm that returns early wakes none, because its event
/// cannot end a wait, or because logging the event wakes them.
fn on_shared_event(owner: &Owner, event: Event) {
    let context = owner.context();
    match event {
        Event::Request { id, change: RequestChange::BodyReceived(bytes) } => {
            return owner.request_index().add_received_bytes(&id, bytes);
        }
        Event::Socket { id, change } => return recording::apply_socket_change(owner, id, change),
        Event::Request { id, change } => on_request_changed(owner, &id, change),
        Event::RealmCreated(realm, RealmKind::Worker { url }) => {
            owner.worker_realms().push(Arc::clone(&realm));
            recording::add_worker(owner, realm, url);
        }
        Event::RealmDestroyed(id) => {
            owner.worker_realms().retain(|realm| realm.id() != id);
            let worker = recording::end_worker(owner, &id);
            if let Some(page) = owner.page() {
                page.tracker().frames.forget_context(&id);
                if let Some(worker) = worker {
                    page.tracker().requests.note_running_worker_ended(&worker.url);
                }
            }
        }
        Event::RequestPaused(paused) => return routing::on_request_paused(owner, paused),
        Event::PasswordRequested(request) => return routing::on_password_requested(owner, request),
        Event::FetchRefused => return context.failed_requests().note_refused_fetch(),
        Event::Console(message) => return on_console_message(owner, &message),
        Event::RejectionHandled(id) => {
            context.history().errors.remove_values(&|it| it.rejection_id.as_ref() == Some(&id));
            return context.page_errors().revoke(&id);
        }
        _ => return,
    }
    owner.changes().notify();
}

fn on_console_message(owner: &Owner, message: &ConsoleEvent) {
    // Of a message that is reported twice, only the browser's own copy is kept.
    if !message.is_repeated_by_browser {
        owner.context().console_history().add(message);
        owner.console().add(message);
        recording::add_message(owner, message);
    }
    error_events::on_console_message(owner, message);
}

fn on_frame_event(page: &BrowserPage, event: &FrameEvent) {
    // A browser may report the load of one document more than once.
    let is_first_load = matches!(event, FrameEvent::Loaded { frame } if frame == page.id())
        && page.tracker().frames.get(page.id()).is_some_and(|main| !main.has_loaded);
    unloads::on_frame_event(page, event);
    page.tracker().apply_frame_event(event);
    session_storage::on_frame_event(page, event);
    if is_first_load {
        page.context().log_event(Some(page.id()), ContextEvent::Loaded);
    }
    let FrameEvent::Committed { frame, url, unreachable: None, .. } = event else { return };
    if frame == page.id() && page.tracker().is_following_goto() {
        page.context().page_errors().add_redirect_target(url);
    }
    let origin = url::Url::parse(url).map(|url| url.origin().ascii_serialization());
    if let Some(origin) = origin.ok().filter(|origin| origin.starts_with("http")) {
        page.context().storage_origins().insert(&origin);
    }
}

/// Passes a change of a request to every part that keeps track of requests. Also collects the
/// credentials in the request's headers, and adds requests and responses to the context's log.
fn on_request_changed(owner: &Owner, id: &str, change: RequestChange) {
    let context = owner.context();
    let settle = &context.settings().settle;
    match &change {
        RequestChange::Began(start) if start.fragment == PROBE_FRAGMENT => return,
        RequestChange::Began(start) => {
            context.sent_credentials().add_from_headers(&start.sent.headers);
        }
        RequestChange::SentHeaders(headers) => context.sent_credentials().add_from_headers(headers),
        RequestChange::Failed(failure) => error_events::on_request_failed(owner, id, failure),
        _ => {}
    }
    match owner {
        Owner::Page(page) => page.tracker().apply_request_change(id, &change, settle),
        Owner::Workers(workers) => {
            workers.requests().apply_change(id, &change, settle);
            // A page requests a shared worker's script, but Chromium reports the end of that
            // request only for the worker. So the end is passed to every page too.
            if matches!(change, RequestChange::Finished(_) | RequestChange::Failed(_)) {
                for page in context.pages() {
                    page.tracker().apply_request_change(id, &change, settle);
                    page.changes().notify();
                }
            }
        }
    }
    let network_events = owner.request_index().apply_change(id, change);
    for event in network_events {
        recording::add_network_event(owner, event);
    }
    if let Owner::Page(page) = owner {
        report_unstarted_workers(page);
    }
}

/// Reports a worker that has not started, once the worker's requests are known. Until then the
/// worker counts as pending work, which steps and the end of a test wait for.
fn on_worker_not_started(page: &BrowserPage, frame: Option<&str>, url: &str) {
    let (frame, url) = (frame.map(str::to_owned), url.to_owned());
    let worker = UnstartedWorker { frame, url, reported_at: Instant::now() };
    let requests_reported = worker_start::requests_reported(page, &worker);
    page.tracker().workers_being_asked += 1;
    let runtime = page.context().runtime();
    let page = page.clone();
    runtime.spawn(async move {
        requests_reported.await;
        page.tracker().unstarted_workers.push(worker);
        report_unstarted_workers(&page);
        page.tracker().workers_being_asked -= 1;
        page.changes().notify();
    });
}

fn report_unstarted_workers(page: &BrowserPage) {
    for error in worker_start::take_exceptions(page) {
        on_console_message(&Owner::Page(page.clone()), &error);
    }
}

/// Handles a signal: a short message that Mendwright's own scripts in `frame` have sent unasked.
fn on_signal(page: &BrowserPage, frame: Option<&str>, text: &str) {
    let context = page.context();
    match Signal::parse(text) {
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
            let document = frame.and_then(|frame| page.tracker().frames.isolated_context(frame));
            if let Some(document) = document {
                context.clipboard().answer_read(&document);
            }
        }
        Signal::WorkerNotStarted(url) => on_worker_not_started(page, frame, url),
        Signal::WorkerTerminated(url) => page.tracker().requests.note_worker_terminated(url),
        Signal::Input(signal) => {
            if let InputSignal::CausedRequest(request) = signal {
                let entry = Arc::new((Instant::now(), request.to_owned()));
                context.history().caused_requests.add(Some(page.id()), &entry, request.len());
            }
            page.tracker().apply_input_signal(signal, &page.settings().settle);
        }
        Signal::Inspector(json) => {
            let (frame, message) = (frame.unwrap_or(page.id()).to_owned(), Arc::from(json));
            context.log_event(
                Some(page.id()),
                ContextEvent::Inspector { page: page.clone(), frame, message },
            );
        }
        Signal::Changed => {}
    }
}

fn on_dialog_opened(page: &BrowserPage, dialog: Dialog) {
    let refusals = page.tracker().frames.refusal_counter();
    let dialog = Arc::new(BrowserDialog::new(dialog, refusals));
    page.context().history().dialogs.add(Some(page.id()), &dialog, dialog.message.len());
    match page.find_rule(|rules| rules.dialog_handler()) {
        Some(handler) => handler(Arc::clone(&dialog)),
        None => dialog.answer_by_default(),
    }
    page.context().log_event(Some(page.id()), ContextEvent::Dialog(dialog));
}

fn on_exposed_function_called(page: &BrowserPage, realm: Arc<dyn Realm>, payload: &str) {
    let Some(request) = exposed::CallRequest::read(realm, payload) else { return };
    let Some(function) = page.find_rule(|rules| rules.exposed_function(request.name())) else {
        return;
    };
    function(ExposedCall::begin(request, page.shared_tracker(), page.changes().clone()));
}

fn on_download(context: &BrowserContext, id: String, change: DownloadEvent) {
    let (frame, url, suggested_name, path) = match change {
        DownloadEvent::Began { frame, url, suggested_name, path } => {
            (frame, url, suggested_name, path)
        }
        DownloadEvent::Ended { has_succeeded } => {
            context.downloads().end(&id, has_succeeded);
            return context.changes().notify();
        }
    };
    let page = context.page_with_id(&frame).or_else(|| page_with_frame(context, &frame));
    let Some(page) = &page else { return };
    // A link with `target="_blank"` opens a page that never gets a document if the link turns out
    // to be a download. The download then belongs to the opener, and the empty page is hidden from
    // the test. A page that the test has used is not empty: its opener has written into it.
    let has_no_document = page.tracker().frames.navigation_counts().documents == 0;
    let is_empty = has_no_document && page.tracker().inputs.last_begun() == 0;
    let owner = page.opener().filter(|_| is_empty).unwrap_or(page);
    if owner.id() != page.id() {
        context.hide_page(page);
    }
    let download = context.downloads().begin(id, url, suggested_name, path);
    context.log_event(Some(owner.id()), ContextEvent::Download(download));
}
