//! Turns the bytes of one protocol message into a reply or an event.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::Value;

use super::CdpError;

/// At 100 MiB the browser closes the connection, which other tests share.
pub(crate) const LARGEST_MESSAGE: usize = 96 << 20;

/// An event that is longer than this is worth searching for text that need not be parsed.
const LONG_EVENT: usize = 1 << 20;

#[derive(Debug)]
pub(super) enum Message {
    Reply { id: u64, result: Result<Value, CdpError> },
    Event { session: String, method: String, params: Value },
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Envelope {
    id: Option<u64>,
    session_id: String,
    method: String,
    params: Value,
    result: Value,
    error: Option<Refusal>,
}

#[derive(Deserialize)]
struct Refusal {
    message: String,
    data: Option<String>,
}

/// `None` for an event that cannot be read. A reply that cannot be read fails its call.
pub(super) fn decode(bytes: &[u8]) -> Option<Message> {
    // An event of any size is read, since the browser may be waiting for our answer to it.
    if let Some(id) = leading_id(bytes).filter(|_| bytes.len() > LARGEST_MESSAGE) {
        return Some(Message::Reply {
            id,
            result: Err(CdpError::TooLarge("the browser's answer")),
        });
    }
    let shorter = (bytes.len() > LONG_EVENT).then(|| without_post_data_text(bytes)).flatten();
    let bytes = shorter.as_deref().unwrap_or(bytes);
    let parsed = serde_json::from_slice::<Envelope>(bytes)
        .or_else(|_| serde_json::from_str(&without_lone_surrogates(bytes)));
    let envelope = match parsed {
        Ok(envelope) => envelope,
        Err(error) => {
            let result = Err(CdpError::Unreadable(error.to_string()));
            return leading_id(bytes).map(|id| Message::Reply { id, result });
        }
    };
    let Envelope { id, session_id, method, params, result, error } = envelope;
    Some(match (id, error) {
        (Some(id), None) => Message::Reply { id, result: Ok(result) },
        (Some(id), Some(Refusal { message, data })) => {
            let reason = data.map_or(message.clone(), |data| format!("{message}: {data}"));
            Message::Reply { id, result: Err(CdpError::Refused(reason)) }
        }
        (None, _) => Message::Event { session: session_id, method, params },
    })
}

/// The browser reports a request's body twice: as base64, and before that as text, which may be six
/// times as long as the body. Returns such an event without the text.
fn without_post_data_text(bytes: &[u8]) -> Option<Vec<u8>> {
    const EVENTS: [&str; 2] =
        [r#"{"method":"Fetch.requestPaused""#, r#"{"method":"Network.requestWillBeSent""#];
    EVENTS.iter().find(|start| bytes.starts_with(start.as_bytes()))?;
    let event = std::str::from_utf8(bytes).ok()?;
    // A search for one character is fast even in a debug build. Within a string, a quote is
    // escaped, so it cannot be taken for the start of a key.
    let quotes = || event.match_indices('"').map(|(at, _)| at);
    let end =
        quotes().rfind(|at| event[*at..].starts_with(r#""hasPostData":true,"postDataEntries""#))?;
    let start = quotes()
        .take_while(|at| *at < end)
        .find(|at| event[*at..].starts_with(r#""postData":"#))?;
    Some([&bytes[..start], &bytes[end..]].concat())
}

/// JavaScript strings may hold half a surrogate pair, which Rust strings cannot.
fn without_lone_surrogates(bytes: &[u8]) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.").expect("a valid pattern")
    });
    let replace = |escape: &Captures| match escape.get(1) {
        Some(_) => "\u{fffd}".to_owned(),
        None => escape[0].to_owned(),
    };
    ESCAPE.replace_all(&String::from_utf8_lossy(bytes), replace).into_owned()
}

fn leading_id(bytes: &[u8]) -> Option<u64> {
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
        let Some(Message::Reply { result, .. }) = reply else { panic!("{reply:?}") };
        assert_eq!(result.unwrap(), "\u{fffd} 😀 \\ud83d \u{fffd}");
    }

    #[test]
    fn a_reply_nested_too_deeply_fails_its_own_call() {
        let text = format!(r#"{{"id":7,"result":{}{}}}"#, "[".repeat(200), "]".repeat(200));
        let reply = decode(text.as_bytes());
        assert!(matches!(reply, Some(Message::Reply { id: 7, result: Err(_) })), "{reply:?}");
    }
}
