//! Parses one message from the browser, in the Chrome DevTools Protocol (CDP). A message is either
//! an event or the reply to a command.

use crate::protocol::interface::json::{id_after, parse_message, text_at};
use crate::protocol::interface::{LARGEST_MESSAGE, ProtocolError};
use serde_json::Value;

/// In an event of more bytes than this, it pays to cut out the redundant copy of a request's body
/// before parsing.
const LONG_EVENT: usize = 1 << 20;

#[derive(Debug)]
pub(super) enum IncomingMessage {
    /// The outcome of the command that was sent with this `id`.
    Reply { id: u64, result: Result<Value, ProtocolError> },
    /// `session_id` is empty for an event of the browser itself.
    Event { session_id: String, method: String, params: Value },
}

/// Parts of the messages with which Chromium refuses a command whose document has gone.
const DOCUMENT_GONE: &[&str] = &[
    "Cannot find context",
    "context was destroyed",
    "navigated or closed",
    "Not attached to an active page",
    "does not belong to the document",
    "Could not find object",
    "No node with given id",
];

/// Parses a message. Returns `None` for an event that cannot be parsed. A reply that cannot be
/// parsed becomes a reply with an error, so that its command fails and does not hang.
pub(super) fn decode(bytes: &[u8]) -> Option<IncomingMessage> {
    // Only replies have a size limit. An event of any size is read, since the browser may be
    // waiting for us to respond to it, as it does for a paused request.
    if bytes.len() > LARGEST_MESSAGE
        && let Some(id) = reply_id(bytes)
    {
        let result = Err(ProtocolError::TooLarge("the browser's answer"));
        return Some(IncomingMessage::Reply { id, result });
    }
    let shortened = if bytes.len() > LONG_EVENT { without_post_data_text(bytes) } else { None };
    let bytes = shortened.as_deref().unwrap_or(bytes);
    let mut message = match parse_message(bytes) {
        Ok(message) if message.is_object() => message,
        Ok(_) => return None,
        Err(error) => {
            let result = Err(ProtocolError::Unreadable(error.to_string()));
            return reply_id(bytes).map(|id| IncomingMessage::Reply { id, result });
        }
    };
    Some(match (message["id"].as_u64(), message.get("error")) {
        (Some(id), None) => IncomingMessage::Reply { id, result: Ok(message["result"].take()) },
        (Some(id), Some(error)) => IncomingMessage::Reply { id, result: Err(refusal(error)) },
        (None, _) => IncomingMessage::Event {
            session_id: text_at(&message, "/sessionId"),
            method: text_at(&message, "/method"),
            params: message["params"].take(),
        },
    })
}

/// Reads the `error` field in the reply to a command that the browser has refused.
fn refusal(error: &Value) -> ProtocolError {
    let message = text_at(error, "/message");
    let reason =
        error["data"].as_str().map_or(message.clone(), |data| format!("{message}: {data}"));
    if reason.contains("uniqueContextId not found") {
        ProtocolError::RealmNotFound(reason)
    } else if DOCUMENT_GONE.iter().any(|words| reason.contains(words)) {
        ProtocolError::DocumentGone(reason)
    } else {
        ProtocolError::Refused(reason)
    }
}

/// Returns a request event without its `postData` field, or `None` if `bytes` is not a request
/// event that has the body in both of the forms below.
///
/// The browser reports a request's body twice: as text in `postData`, and then as base64 in
/// `postDataEntries`. With its escapes, the text may be six times as long as the body.
fn without_post_data_text(bytes: &[u8]) -> Option<Vec<u8>> {
    const EVENTS: [&str; 2] =
        [r#"{"method":"Fetch.requestPaused""#, r#"{"method":"Network.requestWillBeSent""#];
    EVENTS.iter().find(|start| bytes.starts_with(start.as_bytes()))?;
    let event = std::str::from_utf8(bytes).ok()?;
    // The keys are found through their opening quote, because a search for one character is fast
    // even in a debug build. Text in the body cannot match a key, since its quotes are escaped.
    let quotes = || event.match_indices('"').map(|(at, _)| at);
    let end =
        quotes().rfind(|at| event[*at..].starts_with(r#""hasPostData":true,"postDataEntries""#))?;
    let start = quotes()
        .take_while(|at| *at < end)
        .find(|at| event[*at..].starts_with(r#""postData":"#))?;
    Some([&bytes[..start], &bytes[end..]].concat())
}

/// Reads the id at the start of a reply without parsing the rest. Returns `None` for an event.
fn reply_id(bytes: &[u8]) -> Option<u64> {
    id_after(br#"{"id":"#, bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_surrogate_pair_is_replaced_and_all_else_is_kept() {
        let reply = decode(br#"{"id":1,"result":"\ud83d \ud83d\ude00 \\ud83d \ude00"}"#);
        let Some(IncomingMessage::Reply { result, .. }) = reply else { panic!("{reply:?}") };
        assert_eq!(result.unwrap(), "\u{fffd} 😀 \\ud83d \u{fffd}");
    }

    #[test]
    fn a_reply_nested_too_deeply_fails_its_own_call() {
        let text = format!(r#"{{"id":7,"result":{}{}}}"#, "[".repeat(200), "]".repeat(200));
        let reply = decode(text.as_bytes());
        assert!(
            matches!(reply, Some(IncomingMessage::Reply { id: 7, result: Err(_) })),
            "{reply:?}"
        );
    }
}
