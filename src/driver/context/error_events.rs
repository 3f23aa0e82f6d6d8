//! Decides which of the browser's reports of exceptions and panics are page errors, which fail the
//! test.
//!
//! An error does not count if only code from outside the app's origins threw it, if the settings
//! allow it, or if it is only a notice from the browser. Nor does it count if it is about a request
//! that the test made fail, or that was cut off because the document is navigating away.

use url::Url;

use super::page_errors::{ErrorSource, ThrownError};
use crate::driver::BrowserContext;
use crate::driver::history::recording;
use crate::driver::network::failed_requests::FailureCircumstances;
use crate::driver::owner::Owner;
use crate::protocol::{ConsoleEvent, ConsoleSource, RequestFailure, StackFrame};

/// The beginnings of what the browser says when it has postponed a resize callback, or skipped the
/// animation of a view transition. The browser reports these as errors, though the page works.
const BROWSER_NOTICES: [&str; 5] = [
    "ResizeObserver loop",
    "AbortError: Skipped ViewTransition",
    "AbortError: Transition was skipped",
    "InvalidStateError: Skipped ViewTransition",
    "InvalidStateError: Transition was aborted",
];

/// Adds a console message to the page errors if it is an exception, a rejection or a panic that
/// counts.
pub(in crate::driver) fn on_console_message(owner: &Owner, message: &ConsoleEvent) {
    match message.source {
        ConsoleSource::Exception => on_exception(owner, message, ErrorSource::Exception),
        ConsoleSource::Rejection { .. } => on_exception(owner, message, ErrorSource::Rejection),
        ConsoleSource::Script => on_console_call(owner, message),
        ConsoleSource::Browser => {}
    }
}

fn on_exception(owner: &Owner, message: &ConsoleEvent, source: ErrorSource) {
    let text = &message.text;
    let was_panicking = owner.context().page_errors().take_panicking(&message.thread);
    // A WebAssembly panic was already counted when its message was logged, so the exception that
    // ends the panic is skipped.
    let is_end_of_panic = was_panicking && text.starts_with("RuntimeError: unreachable");
    let is_notice =
        BROWSER_NOTICES.iter().any(|notice| text.trim_start_matches("Error: ").starts_with(notice));
    if is_end_of_panic || is_notice {
        return;
    }
    if !is_caused_by_test(owner, message) {
        add_if_it_counts(owner, message, source, text);
    }
    // This comes last, since a listener that is told of the error may mark it as read.
    recording::add_error(owner, message, text);
}

/// Handles a call of `console`, which may be the message of a Rust panic in WebAssembly. The
/// exception that follows a panic says only "unreachable", and the app's JavaScript may even catch
/// that exception.
fn on_console_call(owner: &Owner, message: &ConsoleEvent) {
    let text = &message.text;
    let Some(start) = text.find("panicked at ").filter(|_| message.level == "error") else {
        return;
    };
    // A logger may put words before a panic's message, but a page may also quote a server's panic.
    // So a message with words before it counts only if WebAssembly has logged it.
    if start > 0 && !message.stack.iter().any(|frame| is_webassembly(&frame.url)) {
        return;
    }
    owner.context().page_errors().mark_panicking(&message.thread);
    let panic = text[start..].trim_end();
    add_if_it_counts(owner, message, ErrorSource::Panic, panic);
    recording::add_error(owner, message, panic);
}

/// Firefox names a module that was compiled from bytes after the script that has compiled it, as in
/// `app.js line 3 > WebAssembly.instantiate`.
fn is_webassembly(script_url: &str) -> bool {
    script_url.contains("wasm") || script_url.contains("> WebAssembly")
}

/// Notes a failed request, and whether the test has caused the failure.
pub(in crate::driver) fn on_request_failed(owner: &Owner, id: &str, failure: &RequestFailure) {
    let context = owner.context();
    let is_navigating =
        owner.page().is_some_and(|page| page.tracker().frames.navigations().next().is_some());
    let is_offline = context.overrides().network.is_offline;
    let has_allowed_hosts = context.settings().profile.allowed_hosts.is_some();
    let circumstances = FailureCircumstances { is_navigating, is_offline, has_allowed_hosts };
    context.failed_requests().apply_failure(id, failure, circumstances);
}

/// Returns whether the error is about a request that the test made fail, for example by going
/// offline, or that was cut off because the document which threw the error is navigating away.
fn is_caused_by_test(owner: &Owner, message: &ConsoleEvent) -> bool {
    let is_document_leaving = owner.page().is_some_and(|page| {
        let own_frame = message.frame.as_deref();
        let frames = &page.tracker().frames;
        frames.navigations().any(|(frame, _)| frame == page.id() || Some(frame) == own_frame)
    });
    owner.context().failed_requests().has_test_caused(&message.text, is_document_leaving)
}

/// Adds an error to the context's log if the app's code has thrown the error. Nothing is added if
/// `page_errors.fail` is off, or if `page_errors.allow` matches the error's message or location.
fn add_if_it_counts(owner: &Owner, logged: &ConsoleEvent, source: ErrorSource, text: &str) {
    let context = owner.context();
    let app_frame = logged.stack.iter().find(|frame| is_app_code(context, &frame.url));
    let is_from_app = match logged.stack.iter().any(is_from_server) {
        true => app_frame.is_some(),
        false => document_url(owner, logged).is_none_or(|url| is_app_code(context, &url)),
    };
    let location =
        app_frame.map(|StackFrame { url, line, column }| format!("{url}:{line}:{column}"));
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
        id: if let ConsoleSource::Rejection { id } = &logged.source {
            Some(id.clone())
        } else {
            None
        },
        actions_started: context.record().steps.action_attempts(),
    };
    context.page_errors().add(error);
}

/// Returns whether a stack frame is in a script that has come from a server.
fn is_from_server(frame: &StackFrame) -> bool {
    Url::parse(&frame.url).is_ok_and(|url| url.origin().is_tuple())
}

/// Returns the URL of the document in which the error was thrown, for code that has no URL of its
/// own. If that is not an HTTP URL, as with `about:blank`, returns the URL of the nearest frame
/// around the document that has one.
fn document_url(owner: &Owner, message: &ConsoleEvent) -> Option<String> {
    let frames = &owner.page()?.tracker().frames;
    frames.nearest_served_url(message.frame.as_deref()?).map(str::to_owned)
}

fn is_app_code(context: &BrowserContext, url: &str) -> bool {
    context.belongs_to_app(url) || context.page_errors().is_redirect_target(url)
}
