//! Translates the events about console calls, uncaught exceptions and the browser's own log.

use serde_json::Value;

use crate::protocol::cdp::context::state::{Target, TargetKind};
use crate::protocol::cdp::realm::{describe_exception, describe_value};
use crate::protocol::interface::json::{items_of, text_at};
use crate::protocol::interface::{ConsoleEvent, ConsoleSource, Event, StackFrame};

pub(super) fn on_event(target: &Target, method: &str, params: &Value, emit: &dyn Fn(Event)) {
    let exception_id =
        |details: &Value| format!("{} {}", target.session.id(), details["exceptionId"]);
    match method {
        "Runtime.consoleAPICalled" => {
            let printed: Vec<_> = items_of(&params["args"]).iter().map(describe_value).collect();
            let level = text_at(params, "/type").replace("assert", "error");
            emit(message(target, ConsoleSource::Script, level, printed.join(" "), params));
        }
        "Runtime.exceptionThrown" => {
            let details = &params["exceptionDetails"];
            let source = match text_at(details, "/text").starts_with("Uncaught (in promise)") {
                true => ConsoleSource::Rejection { id: exception_id(details) },
                false => ConsoleSource::Exception,
            };
            // For some exceptions, the browser's description begins with these words.
            let description = describe_exception(details);
            let text =
                description.trim_start_matches("Uncaught ").trim_start_matches("(in promise) ");
            emit(message(target, source, "error".to_owned(), text.to_owned(), details));
        }
        "Runtime.exceptionRevoked" => emit(Event::RejectionHandled(exception_id(params))),
        "Log.entryAdded" => on_log_entry(target, &params["entry"], emit),
        _ => {}
    }
}

fn on_log_entry(target: &Target, entry: &Value, emit: &dyn Fn(Event)) {
    let (url, mut text) = (text_at(entry, "/url"), text_at(entry, "/text"));
    if url.ends_with("/favicon.ico") {
        return;
    }
    if text.starts_with("Fetch API cannot load") {
        emit(Event::FetchRefused);
    }
    if entry["source"] == "network" {
        text = format!("{text}: {url}");
    }
    emit(message(target, ConsoleSource::Browser, text_at(entry, "/level"), text, &Value::Null));
}

/// `details` is the protocol's description of the exception or the console call. If it names a
/// script itself, as the place of an error, that place is the stack's last frame.
fn message(
    target: &Target,
    source: ConsoleSource,
    level: String,
    text: String,
    details: &Value,
) -> Event {
    let mut stack = Vec::new();
    for frame in items_of(&details["stackTrace"]["callFrames"]) {
        stack.push(StackFrame::read(frame));
    }
    if details["url"].is_string() {
        stack.push(StackFrame::read(details));
    }
    let realm = target.realm_with_number(details["executionContextId"].as_i64());
    Event::Console(ConsoleEvent {
        source,
        level,
        text,
        thread: target.session.id().to_owned(),
        frame: realm.map(|(_, frame)| frame),
        stack,
        // The browser repeats a dedicated worker's messages in the log of the worker's page.
        is_repeated_by_browser: target.kind == TargetKind::Worker,
    })
}
