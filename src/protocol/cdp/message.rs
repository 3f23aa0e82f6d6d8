//! Parses one message from the browser, in the Chrome DevTools Protocol (CDP). A message is either
//! an event or the reply to a command.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::Value;

use super::error::{CdpError, LARGEST_MESSAGE};

/// In an event of more bytes than this, it pays to cut out the redundant copy of a request's body
/// before parsing.
const LONG_EVENT: usize = 1 << 20;

#[derive(Debug)]
pub(super) enum IncomingMessage {
    /// The outcome of the command that was sent with this `id`.
    Reply { id: u64, result: Result<Value, CdpError> },
    /// `session_id` is empty for an event of the browser itself.
    Event { session_id: String, method: String, params: Value },
}

/// The fields that a message may have. A reply has an `id`, and an event has none.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Envelope {
    id: Option<u64>,
    session_id: String,
    method: String,
    params: Value,
    result: Value,
    error: Option<ErrorReply>,
}

/// The `error` field in the reply to a command that the browser has refused.
#[derive(Deserialize)]
struct ErrorReply {
    message: String,
    data: Option<String>,
}

/// Parses a message. Returns `None` for an event that cannot be parsed. A reply that cannot be
/// parsed becomes a reply with an error, so that its command fails and does not hang.
pub(super) fn decode(bytes: &[u8]) -> Option<IncomingMessage> {
    // Only replies have a size limit. An event of any size is read, since the browser may be
    // waiting for us to respond to it, as it does for a paused request.
    if bytes.len() > LARGEST_MESSAGE
        && let Some(id) = reply_id(bytes)
    {
        let result = Err(CdpError::TooLarge("the browser's answer"));
        return Some(IncomingMessage::Reply { id, result });
    }
    let shortened = if bytes.len() > LONG_EVENT { without_post_data_text(bytes) } else { None };
    let bytes = shortened.as_deref().unwrap_or(bytes);
    let parsed: serde_json::Result<Envelope> =
        match std::str::from_utf8(bytes).map(serde_json::from_str) {
            Ok(Ok(envelope)) => Ok(envelope),
            _ => serde_json::from_str(&without_lone_surrogates(bytes)),
        };
    let envelope = match parsed {
        Ok(envelope) => envelope,
        Err(error) => {
            let result = Err(CdpError::Unreadable(error.to_string()));
            return reply_id(bytes).map(|id| IncomingMessage::Reply { id, result });
        }
    };
    let Envelope { id, session_id, method, params, result, error } = envelope;
    Some(match (id, error) {
        (Some(id), None) => IncomingMessage::Reply { id, result: Ok(result) },
        (Some(id), Some(ErrorReply { message, data })) => {
            let reason = data.map_or(message.clone(), |data| format!("{message}: {data}"));
            IncomingMessage::Reply { id, result: Err(CdpError::Refused(reason)) }
        }
        (None, _) => IncomingMessage::Event { session_id, method, params },
    })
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

/// Replaces each escaped half of a surrogate pair that stands alone with U+FFFD. JavaScript strings
/// may hold such a half, but Rust strings cannot, so the JSON parser rejects it.
fn without_lone_surrogates(bytes: &[u8]) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        // Matches a whole pair, a lone half (group 1), or any other escape. The last case keeps an
        // escaped backslash from being read as the start of an escape.
        Regex::new(r"(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.").expect("a valid pattern")
    });
    let replace = |escape: &Captures| match escape.get(1) {
        Some(_) => "\u{fffd}".to_owned(),
        None => escape[0].to_owned(),
    };
    ESCAPE.replace_all(&String::from_utf8_lossy(bytes), replace).into_owned()
}

/// Reads the id at the start of a reply without parsing the rest. Returns `None` for an event.
fn reply_id(bytes: &[u8]) -> Option<u64> {
    let rest = bytes.strip_prefix(br#"{"id":"#)?;
    let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    std::str::from_utf8(&rest[..digits]).ok()?.parse().ok()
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
