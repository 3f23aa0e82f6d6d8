//! Translates the entries of Firefox's log: console calls, uncaught exceptions, and the errors that
//! the browser reports itself.

use serde_json::Value;

use crate::protocol::bidi::state::{BidiPage, Exception, Registry, Rejection};
use crate::protocol::interface::json::{items_of, text_at};
use crate::protocol::interface::{ConsoleEvent, ConsoleSource, Event, StackFrame};

/// Firefox puts this before a thrown value that is not an `Error`.
const THROWN_VALUE_PREFIX: &str = "uncaught exception: ";

pub(super) fn on_entry(registry: &Registry, entry: &Value) {
    let frame = text_at(entry, "/source/context");
    let Some(page) = registry.page_of(&frame) else { return };
    let mut stack =
        Vec::from_iter(items_of(&entry["stackTrace"]["callFrames"]).iter().map(StackFrame::read));
    let mut text = text_at(entry, "/text");
    let mut level = text_at(entry, "/level").replace("warn", "warning");
    let is_console_call = entry["type"] == "console";
    let rejection = if is_console_call { None } else { take_rejection(registry, &frame, &text) };
    let source = if is_console_call {
        // The panic hook of a Rust app in WebAssembly logs the panic's message and then a stack.
        text.truncate(text.find("\n\nStack:\n").unwrap_or(text.len()));
        if entry["method"] == "log" {
            "log".clone_into(&mut level);
        }
        ConsoleSource::Script
    } else if rejection.is_some() || is_exception(&text, !stack.is_empty()) {
        registry.update_frame(&frame, |it| it.exceptions.retain(|known| known.text != text));
        text = text.trim_start_matches(THROWN_VALUE_PREFIX).to_owned();
        match rejection {
            Some(Rejection { is_handled: true, .. }) => return,
            Some(Rejection { id, stack: stack_of_reason, .. }) => {
                // The log has no stack for a rejection.
                stack.extend(stack_of_reason.lines().filter_map(read_stack_line));
                ConsoleSource::Rejection { id }
            }
            None => ConsoleSource::Exception,
        }
    } else {
        if text.starts_with("Content-Security-Policy") && text.contains("(connect-src)") {
            page.emit(Event::FetchRefused);
        }
        ConsoleSource::Browser
    };
    let (thread, frame) = (page.id.clone(), Some(frame));
    let is_repeated_by_browser = false;
    page.emit(Event::Console(ConsoleEvent {
        source,
        level,
        text,
        thread,
        frame,
        stack,
        is_repeated_by_browser,
    }));
}

/// Reports the exceptions that the document in `frame` has thrown, and that the browser has not
/// logged. Call this when that document goes, since the browser then logs nothing more for it.
pub(super) fn report_unlogged_exceptions(page: &BidiPage, frame: &str) {
    let exceptions = page.registry.update_frame(frame, |it| std::mem::take(&mut it.exceptions));
    for Exception { text, stack } in exceptions.unwrap_or_default() {
        page.emit(Event::Console(ConsoleEvent {
            source: ConsoleSource::Exception,
            level: "error".to_owned(),
            text: text.trim_start_matches(THROWN_VALUE_PREFIX).to_owned(),
            thread: page.id.clone(),
            frame: Some(frame.to_owned()),
            stack: stack.lines().filter_map(read_stack_line).collect(),
            is_repeated_by_browser: false,
        }));
    }
}

/// Firefox logs its own errors, such as a blocked script, with the same type as uncaught
/// exceptions. An exception usually has a stack. One without, such as a syntax error, begins with
/// its name.
fn is_exception(text: &str, has_stack: bool) -> bool {
    let is_name =
        |name: &str| name.chars().all(|letter| letter.is_alphanumeric() || "_$".contains(letter));
    let has_name = text.split_once(": ").is_some_and(|(name, _)| is_name(name));
    (has_stack && !text.starts_with("Content-Security-Policy"))
        || has_name
        || text.starts_with(THROWN_VALUE_PREFIX)
}

/// Reads a line of an `Error`'s `stack`, such as `save@https://example.com/app.js:3:14`.
fn read_stack_line(line: &str) -> Option<StackFrame> {
    let mut parts = line.split_once('@')?.1.rsplitn(3, ':');
    let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
    Some(StackFrame { url: parts.next()?.to_owned(), line, column })
}

/// Returns the rejection that the frame's document has reported for the log entry with this text.
fn take_rejection(registry: &Registry, frame: &str, text: &str) -> Option<Rejection> {
    let text = text.trim_end();
    let is_for_entry = |rejection: &mut Rejection| match rejection.message.trim_end() {
        "" => text.starts_with(THROWN_VALUE_PREFIX) || text.ends_with(':'),
        message => text.strip_suffix(message).is_some_and(|name| name.ends_with(": ")),
    };
    registry.update_frame(frame, |it| it.rejections.extract_if(.., is_for_entry).next())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exception_is_told_from_the_browsers_own_errors() {
        for text in ["SyntaxError: missing }", "Custom: no", "uncaught exception: 1"] {
            assert!(is_exception(text, false), "{text}");
        }
        assert!(is_exception("anything", true));
        assert!(!is_exception("Content-Security-Policy: The page’s settings blocked", true));
        for text in ["Cross-Origin Request Blocked: The Same", "downloadable font: failed"] {
            assert!(!is_exception(text, false), "{text}");
        }
    }
}
