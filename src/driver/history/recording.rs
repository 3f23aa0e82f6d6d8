//! Adds the browser's reports of requests, console messages, errors, sockets and workers to the
//! history of their context, and logs each as an event that a test can wait for or listen to.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use super::entries::{LoggedError, LoggedMessage, RunningWorker, SocketFrame, WatchedSocket};
use crate::driver::BrowserPage;
use crate::driver::network::exchange::NetworkEvent;
use crate::driver::owner::Owner;
use crate::driver::page::console::listed_text;
use crate::driver::page_and_context::ContextEvent;
use crate::protocol::{ConsoleEvent, ConsoleSource, Realm, SocketChange, StackFrame};
use crate::sync::lock;

pub(in crate::driver) fn add_network_event(owner: &Owner, event: NetworkEvent) {
    let event = match event {
        NetworkEvent::Request(request) => {
            let bytes = request.sent.url.len();
            owner.context().history().requests.add(owner.page_id(), &request, bytes);
            ContextEvent::Request(request)
        }
        NetworkEvent::Response(request) => ContextEvent::Response(request),
        NetworkEvent::End(request) => ContextEvent::RequestEnded(request),
    };
    owner.context().log_event(owner.page_id(), event);
}

fn place_of(StackFrame { url, line, column }: &StackFrame) -> String {
    format!("{url}:{line}:{column}")
}

/// Adds a console message, unless it reports an uncaught error.
pub(in crate::driver) fn add_message(owner: &Owner, event: &ConsoleEvent) {
    if !matches!(event.source, ConsoleSource::Script | ConsoleSource::Browser) {
        return;
    }
    let message = Arc::new(LoggedMessage {
        page_id: owner.page_id().map(str::to_owned),
        level: event.level.clone(),
        text: listed_text(event),
        location: event.stack.first().map(place_of),
    });
    owner.context().history().messages.add(owner.page_id(), &message, message.text.len());
    owner.context().log_event(owner.page_id(), ContextEvent::Console(Arc::downgrade(&message)));
}

/// Adds the uncaught error with this text, which `event` has reported.
pub(in crate::driver) fn add_error(owner: &Owner, event: &ConsoleEvent, text: &str) {
    let mut stack = Vec::from_iter(event.stack.iter().map(place_of));
    stack.dedup();
    let error = Arc::new(LoggedError {
        page_id: owner.page_id().map(str::to_owned),
        text: text.to_owned(),
        stack,
        rejection_id: match &event.source {
            ConsoleSource::Rejection { id } => Some(id.clone()),
            _ => None,
        },
    });
    owner.context().history().errors.add(owner.page_id(), &error, text.len());
    owner.context().log_event(owner.page_id(), ContextEvent::PageError(Arc::downgrade(&error)));
}

pub(in crate::driver) fn apply_socket_change(owner: &Owner, id: String, change: SocketChange) {
    let (context, page_id) = (owner.context(), owner.page_id());
    let known = context.history().sockets.kept(page_id).rfind(|it| it.id == id).cloned();
    let event = match (change, known) {
        (SocketChange::Opened { url }, _) => {
            let (frames, error, is_closed) = Default::default();
            let socket = Arc::new(WatchedSocket { id, url, frames, error, is_closed });
            context.history().sockets.add(page_id, &socket, 0);
            ContextEvent::Socket(socket)
        }
        (SocketChange::Message { is_sent, message }, Some(socket)) => {
            let bytes = message.as_bytes().len();
            let frames = &mut *lock(&socket.frames);
            let number = frames.kept(None).next_back().map_or(0, |last| last.number + 1);
            frames.add(None, &Arc::new(SocketFrame { number, is_sent, message }), bytes);
            ContextEvent::StateChanged
        }
        (SocketChange::Failed(reason), Some(socket)) => return drop(socket.error.set(reason)),
        (SocketChange::Closed, Some(socket)) => {
            socket.is_closed.store(true, SeqCst);
            ContextEvent::StateChanged
        }
        (_, None) => return,
    };
    context.log_event(page_id, event);
}

pub(in crate::driver) fn add_worker(owner: &Owner, realm: Arc<dyn Realm>, url: String) {
    let page_id = owner.page_id().map(str::to_owned);
    let worker = Arc::new(RunningWorker { page_id, url, realm, is_closed: false.into() });
    owner.context().history().workers.push(Arc::clone(&worker));
    owner.context().log_event(owner.page_id(), ContextEvent::Worker(worker));
}

/// Marks the worker whose realm has this id as closed and returns it, if there is such a worker.
pub(in crate::driver) fn end_worker(owner: &Owner, realm_id: &str) -> Option<Arc<RunningWorker>> {
    let is_meant = |worker: &mut Arc<RunningWorker>| worker.realm.id() == realm_id;
    let worker = owner.context().history().workers.extract_if(.., is_meant).next()?;
    worker.is_closed.store(true, SeqCst);
    owner.context().log_event(owner.page_id(), ContextEvent::StateChanged);
    Some(worker)
}

/// Marks the workers and the sockets of a page that has closed as closed too. The browser reports
/// no end for them.
pub(in crate::driver) fn end_workers_and_sockets(page: &BrowserPage) {
    let history = &mut *page.context().history();
    let is_of_page = |worker: &mut Arc<RunningWorker>| worker.page_id.as_deref() == Some(page.id());
    for worker in history.workers.extract_if(.., is_of_page) {
        worker.is_closed.store(true, SeqCst);
    }
    for socket in history.sockets.kept(Some(page.id())) {
        socket.is_closed.store(true, SeqCst);
    }
}
