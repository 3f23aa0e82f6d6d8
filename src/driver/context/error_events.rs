//! Decides which of the browser's reports of exceptions and panics are page errors, which fail the
//! test.
//!
//! An error does not count if only code from outside the app's origins threw it, if the settings
//! allow it, or if it is only a notice from the browser. Nor does it count if it is about a request
//! that the test made fail, or that was cut off because the document is navigating away.

use serde_json::Value;
use url::Url;

use super::page_errors::{ErrorSource, ThrownError};
use crate::driver::BrowserContext;
use crate::driver::json::{items_of, text_at};
use crate::driver::network::failed_requests::FailureCircumstances;
use crate::driver::page::console;
use crate::driver::session_owner::SessionOwner;
use crate::injected::calls::describe_exception;
use crate::protocol::cdp::Session;

/// The beginnings of what the browser says when it has postponed a resize callback, or skipped the
/// animation of a view transition. The browser reports these as errors, though the page works.
const BROWSER_NOTICES: [&str; 3] = [
    "ResizeObserver loop",
    "AbortError: Transition was skipped",
    "InvalidStateError: Transition was aborted",
];

/// Handles the event `Runtime.exceptionThrown`.
pub(in crate::driver) fn on_exception_thrown(
    owner: &SessionOwner,
    session: &Session,
    params: &Value,
) {
    let details = &params["exceptionDetails"];
    let description = describe_exception(details);
    // For some exceptions, the browser's description already begins with these words.
    let text = description.trim_start_matches("Uncaught ").trim_start_matches("(in promise) ");
    let was_panicking = owner.context().page_errors().take_panicking(session);
    // A WebAssembly panic was already counted when its message was logged, so the exception that
    // ends the panic is skipped.
    let is_end_of_panic = was_panicking && text.starts_with("RuntimeError: unreachable");
    let is_notice =
        BROWSER_NOTICES.iter().any(|notice| text.trim_start_matches("Error: ").starts_with(notice));
    if is_end_of_panic || is_notice || is_caused_by_test(owner, session, details, text) {
        return;
    }
    let is_rejection = text_at(details, "/text").starts_with("Uncaught (in promise)");
    let source = if is_rejection { ErrorSource::Rejection } else { ErrorSource::Exception };
    add_if_it_counts(owner, session, details, source, text);
}

/// Handles the event `Runtime.exceptionRevoked`, which says that the page has handled a rejection
/// after all.
pub(in crate::driver) fn on_exception_revoked(
    owner: &SessionOwner,
    session: &Session,
    params: &Value,
) {
    if let Some(id) = params["exceptionId"].as_i64() {
        owner.context().page_errors().revoke(&(session.clone(), id));
    }
}

/// Handles the event `Runtime.consoleAPICalled`, which may be the message of a Rust panic in
/// WebAssembly. The exception that follows a panic says only "unreachable", and the app's
/// JavaScript may even catch that exception.
pub(in crate::driver) fn on_console_call(owner: &SessionOwner, session: &Session, params: &Value) {
    let (level, text) = console::level_and_text("Runtime.consoleAPICalled", params);
    let Some(start) = text.find("panicked at ").filter(|_| level == "error") else { return };
    // A logger may put words before a panic's message, but a page may also quote a server's panic.
    // So a message with words before it counts only if WebAssembly has logged it.
    let stack = items_of(&params["stackTrace"]["callFrames"]);
    if start > 0 && !stack.iter().any(|frame| text_at(frame, "/url").contains("wasm")) {
        return;
    }
    owner.context().page_errors().mark_panicking(session);
    add_if_it_counts(owner, session, params, ErrorSource::Panic, text[start..].trim_end());
}

/// Handles the event `Network.loadingFailed`, to learn whether the test has caused the failure.
pub(in crate::driver) fn on_request_failed(owner: &SessionOwner, params: &Value) {
    let context = owner.context();
    let is_navigating =
        owner.page().is_some_and(|page| page.tracker().frames.navigations().next().is_some());
    let is_offline = context.overrides().is_offline;
    let has_allowed_hosts = context.settings().profile.allowed_hosts.is_some();
    let circumstances = FailureCircumstances { is_navigating, is_offline, has_allowed_hosts };
    context.failed_requests().apply_failure(params, circumstances);
}

/// Returns whether the error is about a request that the test made fail, for example by going
/// offline, or that was cut off because the document which threw the error is navigating away.
fn is_caused_by_test(owner: &SessionOwner, session: &Session, details: &Value, text: &str) -> bool {
    let is_document_leaving = owner.page().is_some_and(|page| {
        let frames = &page.tracker().frames;
        let script_context = details["executionContextId"].as_i64().unwrap_or_default();
        let own_frame = frames.frame_of_context(session, script_context);
        frames.navigations().any(|(frame, _)| frame == page.id() || Some(frame) == own_frame)
    });
    owner.context().failed_requests().has_test_caused(text, is_document_leaving)
}

/// Adds an error to the context's log if the app's code has thrown the error. Nothing is added if
/// `page_errors.fail` is off, or if `page_errors.allow` matches the error's message or location.
/// `details` is the protocol's description of the exception or the console call.
fn add_if_it_counts(
    owner: &SessionOwner,
    session: &Session,
    details: &Value,
    source: ErrorSource,
    text: &str,
) {
    let context = owner.context();
    let stack = stack_frames_from_servers(details);
    let app_frame = stack.iter().find(|frame| is_app_code(context, &text_at(frame, "/url")));
    let is_from_app = match stack.is_empty() {
        true => document_url(owner, session, details).is_none_or(|url| is_app_code(context, &url)),
        false => app_frame.is_some(),
    };
    let location = app_frame.map(|frame| describe_location(frame));
    let settings = &context.settings().page_errors;
    let is_allowed = |text: &str| settings.allow.iter().any(|pattern| pattern.is_match(text));
    let message = format!("{}{text}", source.prefix());
    if !settings.fail
        || !is_from_app
        || is_allowed(&message)
        || location.as_deref().is_some_and(is_allowed)
    {
        return;
    }
    let mut lines = context.record().steps.describe_current_position();
    lines.extend(location.map(|location| format!("thrown at    {location}")));
    let error = ThrownError {
        page_id: owner.page_id().map(str::to_owned),
        source,
        text: text.to_owned(),
        details: lines,
        id: details["exceptionId"].as_i64().map(|id| (session.clone(), id)),
        actions_started: context.record().steps.action_attempts(),
    };
    context.page_errors().add(error);
}

/// Returns the frames of an exception's or a console call's stack that are in a script from a
/// server. If `details` itself names such a script, as the place of the error, it is the last
/// frame.
fn stack_frames_from_servers(details: &Value) -> Vec<&Value> {
    let is_from_server = |frame: &Value| {
        Url::parse(&text_at(frame, "/url")).is_ok_and(|url| url.origin().is_tuple())
    };
    let mut frames = Vec::new();
    for frame in items_of(&details["stackTrace"]["callFrames"]) {
        if is_from_server(frame) {
            frames.push(frame);
        }
    }
    if is_from_server(details) {
        frames.push(details);
    }
    frames
}

/// Returns the URL, the line and the column of a stack frame.
fn describe_location(frame: &Value) -> String {
    let number = |name: &str| frame[name].as_u64().unwrap_or_default() + 1;
    format!("{}:{}:{}", text_at(frame, "/url"), number("lineNumber"), number("columnNumber"))
}

/// Returns the URL of the document in which the error was thrown, for code that has no URL of its
/// own. If that is not an HTTP URL, as with `about:blank`, returns the URL of the nearest frame
/// around the document that has one.
fn document_url(owner: &SessionOwner, session: &Session, details: &Value) -> Option<String> {
    let frames = &owner.page()?.tracker().frames;
    let frame = frames.frame_of_context(session, details["executionContextId"].as_i64()?)?;
    frames.nearest_served_url(frame).map(str::to_owned)
}

fn is_app_code(context: &BrowserContext, url: &str) -> bool {
    context.belongs_to_app(url) || context.page_errors().is_redirect_target(url)
}
