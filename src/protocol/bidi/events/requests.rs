//! Translates the events about requests, and passes on the requests that Firefox has paused.
//!
//! Firefox reports a dedicated worker's requests as those of the worker's page. It reports none for
//! shared workers and service workers.

use std::sync::Arc;

use serde_json::{Value, json};

use super::frames::{cancel_navigation, note_navigation_without_document};
use crate::config::is_host_listed;
use crate::protocol::bidi::context::permissions;
use crate::protocol::bidi::network::{
    BidiPaused, NoBodies, body_query, network_error, read_request, read_response,
};
use crate::protocol::bidi::state::{BidiContext, BidiPage, Registry};
use crate::protocol::interface::json::text_at;
use crate::protocol::interface::{
    ConsoleEvent, ConsoleSource, Event, FrameEvent, NavigationStart, NetworkErrorKind,
    PasswordRequest, Paused, PausedEvent, REQUEST_BODY_BYTES_REPORTED, RequestChange, RequestData,
    RequestFailure, RequestStart, ResponseHead,
};
use crate::sync::lock;

/// The event for a new request lacks its body, so the body is asked for before the event is
/// handled. A large body is left out, unless the request is paused.
pub(super) fn command_needed_for(method: &str, params: &Value) -> Option<(&'static str, Value)> {
    let size =
        params["request"]["bodySize"].as_u64().filter(|_| method == "network.beforeRequestSent")?;
    let is_wanted = size <= REQUEST_BODY_BYTES_REPORTED as u64 || params["isBlocked"] == true;
    (size > 0 && is_wanted)
        .then(|| ("network.getData", body_query(&text_at(params, "/request/request"), "request")))
}

/// One event about a request of a page.
struct RequestEvent<'a> {
    context: &'a BidiContext,
    page: &'a BidiPage,
    params: &'a Value,
    id: String,
    frame: String,
    sent: RequestData,
    fragment: String,
}

/// Handles an event of the module `network`. `body` is the answer to `command_needed_for`.
pub(super) fn on_event(registry: &Registry, name: &str, params: &Value, body: &Value) {
    let (id, frame) = (text_at(params, "/request/request"), text_at(params, "/context"));
    let page = registry.page_of(&frame);
    let Some((page, context)) =
        page.as_ref().and_then(|page| Some((page, page.context.upgrade()?)))
    else {
        // The request's frame has gone, or its context is being closed.
        if params["isBlocked"] == true {
            drop(match name {
                "authRequired" => registry
                    .connection
                    .call("network.continueWithAuth", json!({ "request": id, "action": "cancel" })),
                _ => registry.connection.call("network.failRequest", json!({ "request": id })),
            });
        }
        return;
    };
    let (sent, fragment) = read_request(params, body);
    let event = RequestEvent { context: &context, page, params, id, frame, sent, fragment };
    match name {
        "beforeRequestSent" => event.on_began(),
        "responseStarted" => event.on_responded(),
        "responseCompleted" => event.on_completed(),
        "fetchError" => event.on_failed(),
        "authRequired" => event.on_password_requested(),
        _ => {}
    }
}

impl RequestEvent<'_> {
    /// Returns the id of the document that the request loads, if it loads one.
    fn navigation(&self) -> Option<&str> {
        self.params["navigation"].as_str()
    }

    /// A WebSocket's handshake is not reported as a request. Nor is the request for a shared
    /// worker's script, whose end Firefox never reports.
    fn emit(&self, change: RequestChange) {
        let is_for_shared_worker = self.params["request"]["destination"] == "sharedworker";
        if self.sent.resource_type != "websocket" && !is_for_shared_worker {
            self.page.emit(Event::Request { id: self.id.clone(), change });
        }
    }

    fn on_began(self) {
        let mut document = self.navigation().unwrap_or_default().to_owned();
        if document.is_empty() {
            self.page.registry.update_frame(&self.frame, |it| document.clone_from(&it.document));
        } else {
            permissions::grant_to_origin_of(self.context, &self.sent.url);
        }
        let connection = &self.page.registry.connection;
        self.emit(RequestChange::Began(Box::new(RequestStart {
            sent: self.sent.clone(),
            fragment: self.fragment.clone(),
            frame: self.frame.clone(),
            document,
            is_preflight: self.sent.resource_type == "preflight",
            redirect: None,
            bodies: Arc::clone(connection) as _,
        })));
        if self.params["isBlocked"] == true {
            self.on_paused();
        }
    }

    fn on_paused(self) {
        let Self { context, page, id, frame, sent, fragment, .. } = self;
        let hosts = context.setup.allowed_hosts.as_deref();
        let paused = Box::new(BidiPaused {
            connection: Arc::clone(&page.registry.connection),
            requests: Arc::clone(&context.requests),
            id: id.clone(),
            is_allowed: hosts.is_none_or(|hosts| is_host_listed(hosts, &sent.url)),
            original: sent,
        });
        let sent = paused.as_the_page_made_it();
        let page_intercepts =
            lock(&page.rules).interception.as_ref().is_some_and(|it| !it.patterns.is_empty());
        // No route gets a preflight or a WebSocket's handshake. Firefox sends a preflight only
        // after the routes have let its request go to the network, so the real server must answer
        // it.
        let can_be_routed = !matches!(sent.resource_type.as_str(), "preflight" | "websocket");
        if page.is_hidden {
            let headers = vec![("content-type".to_owned(), "text/html".to_owned())];
            drop(paused.fulfill(200, "OK", &headers, b"<!doctype html>"));
        } else if page_intercepts && can_be_routed {
            page.emit(Event::RequestPaused(PausedEvent {
                request_id: id,
                sent,
                fragment,
                frame,
                paused,
            }));
        } else {
            drop(paused.resume(&sent));
        }
    }

    fn on_responded(self) {
        let response = &self.params["response"];
        let head = read_response(response);
        if let Some(document) = self.navigation().map(str::to_owned) {
            let status = Some(head.status.into());
            self.page.emit(Event::Frame(FrameEvent::ResponseReceived { document, status }));
        }
        if head.status >= 400 {
            let ResponseHead { status, status_text, .. } = &head;
            self.log_failure(&format!(
                "the server responded with a status of {status} ({status_text})"
            ));
        }
        let mime_type =
            text_at(response, "/mimeType").split(';').next().unwrap_or_default().to_owned();
        self.emit(RequestChange::Responded { head, mime_type });
    }

    fn on_completed(self) {
        let head = read_response(&self.params["response"]);
        let has_location = head.headers.iter().any(|(name, _)| name == "location");
        if (300..400).contains(&head.status) && has_location {
            return self.emit(RequestChange::Finished(Arc::new(NoBodies)));
        }
        // After a challenge, Firefox may send the request again with a password.
        if head.status != 401 {
            lock(&self.context.requests).remove(&self.id);
        }
        self.emit(RequestChange::Finished(Arc::clone(&self.page.registry.connection) as _));
    }

    fn on_failed(self) {
        let mut error = network_error(text_at(self.params, "/errorText"));
        // Firefox shows no error page for a navigation that was stopped, or that we have failed.
        let keeps_document = error.kind == NetworkErrorKind::Aborted;
        let changes = lock(&self.context.requests).remove(&self.id);
        error.kind = changes.and_then(|changes| changes.failed_as).unwrap_or(error.kind);
        if let Some(document) = self.navigation() {
            note_navigation_without_document(
                self.page,
                &self.frame,
                document,
                NavigationStart::Failed(error.clone()),
            );
            if keeps_document {
                cancel_navigation(self.page, &self.frame, document);
            } else {
                let document = document.to_owned();
                self.page.emit(Event::Frame(FrameEvent::Truncated { document }));
            }
        }
        let is_cancelled = error.kind == NetworkErrorKind::Aborted;
        if !is_cancelled && self.navigation().is_none() {
            self.log_failure(&error.name);
        }
        let resource_type = self.sent.resource_type.clone();
        self.emit(RequestChange::Failed(RequestFailure { error, is_cancelled, resource_type }));
    }

    /// Chromium logs each failed request as an error, and Firefox logs none. Without this message,
    /// an assertion that a page has no console errors would pass on a page with broken resources.
    fn log_failure(&self, reason: &str) {
        if self.sent.resource_type == "preflight" {
            return;
        }
        self.page.emit(Event::Console(ConsoleEvent {
            source: ConsoleSource::Browser,
            level: "error".to_owned(),
            text: format!("Failed to load resource: {reason}: {}", self.sent.url),
            thread: self.page.id.clone(),
            frame: Some(self.frame.clone()),
            stack: Vec::new(),
            is_repeated_by_browser: false,
        }));
    }

    fn on_password_requested(self) {
        let (connection, id) = (Arc::clone(&self.page.registry.connection), self.id.clone());
        let answer = move |credentials: Option<(String, String)>| {
            let params = match credentials {
                Some((user, password)) => json!({
                    "request": id,
                    "action": "provideCredentials",
                    "credentials": { "type": "password", "username": user, "password": password },
                }),
                None => json!({ "request": id, "action": "cancel" }),
            };
            drop(connection.call("network.continueWithAuth", params));
        };
        let url = (self.params["response"]["status"] != 407).then_some(self.sent.url);
        let request = PasswordRequest { request_id: self.id, url, answer: Box::new(answer) };
        self.page.emit(Event::PasswordRequested(request));
    }
}
