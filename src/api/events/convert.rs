//! Turns a context's events into the values that waits and listeners give to a test. Each function
//! returns `None` for an event of another kind.

use std::sync::Arc;

use crate::api::{
    ConsoleMessage, Download, FileChooser, Page, PageError, Request, Response, WebSocket, Worker,
};
use crate::driver::{ContextEvent, NetworkRequest};
use crate::session::StepScope;

pub(crate) fn request(scope: &Arc<StepScope>, event: &ContextEvent) -> Option<Request> {
    let ContextEvent::Request(request) = event else { return None };
    Some(Request::reported(scope, request))
}

pub(crate) fn response(scope: &Arc<StepScope>, event: &ContextEvent) -> Option<Response> {
    let ContextEvent::Response(request) = event else { return None };
    Response::reported(scope, request)
}

fn ended_request(event: &ContextEvent, has_failed: bool) -> Option<&Arc<NetworkRequest>> {
    let ContextEvent::RequestEnded(request) = event else { return None };
    (request.failure().is_some() == has_failed).then_some(request)
}

pub(crate) fn finished_request(scope: &Arc<StepScope>, event: &ContextEvent) -> Option<Request> {
    Some(Request::reported(scope, ended_request(event, false)?))
}

pub(crate) fn failed_request(scope: &Arc<StepScope>, event: &ContextEvent) -> Option<Request> {
    Some(Request::reported(scope, ended_request(event, true)?))
}

pub(crate) fn console_message(
    scope: &Arc<StepScope>,
    event: &ContextEvent,
) -> Option<ConsoleMessage> {
    let ContextEvent::Console(message) = event else { return None };
    Some(ConsoleMessage { scope: Arc::clone(scope), logged: message.upgrade()? })
}

pub(crate) fn page_error(scope: &Arc<StepScope>, event: &ContextEvent) -> Option<PageError> {
    let ContextEvent::PageError(error) = event else { return None };
    Some(PageError { scope: Arc::clone(scope), logged: error.upgrade()? })
}

pub(crate) fn web_socket(scope: &Arc<StepScope>, event: &ContextEvent) -> Option<WebSocket> {
    let ContextEvent::Socket(socket) = event else { return None };
    Some(WebSocket { scope: Arc::clone(scope), watched: Arc::clone(socket) })
}

pub(crate) fn worker(scope: &Arc<StepScope>, event: &ContextEvent) -> Option<Worker> {
    let ContextEvent::Worker(worker) = event else { return None };
    Some(Worker { scope: Arc::clone(scope), running: Arc::clone(worker) })
}

pub(crate) fn opened_page(scope: &Arc<StepScope>, event: &ContextEvent) -> Option<Page> {
    let ContextEvent::Page(page) = event else { return None };
    Some(Page::new(scope.page_scope(page)))
}

pub(crate) fn loaded_page(scope: &Arc<StepScope>, event: &ContextEvent) -> Option<Page> {
    matches!(event, ContextEvent::Loaded).then(|| Page::new(Arc::clone(scope)))
}

pub(crate) fn download(scope: &Arc<StepScope>, event: &ContextEvent) -> Option<Download> {
    let ContextEvent::Download(transfer) = event else { return None };
    Some(Download { context_scope: scope.context_scope(), transfer: Arc::clone(transfer) })
}

pub(crate) fn file_chooser(scope: &Arc<StepScope>, event: &ContextEvent) -> Option<FileChooser> {
    let ContextEvent::FileChooser(chooser) = event else { return None };
    Some(FileChooser { page: Page::new(Arc::clone(scope)), chooser: chooser.clone() })
}
