//! Translates the events about WebSockets.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use crate::protocol::interface::json::text_at;
use crate::protocol::interface::{Event, SocketChange, WebSocketMessage};

/// The numbers by which the WebSocket protocol marks a frame's kind.
const TEXT_FRAME: u64 = 1;
const BINARY_FRAME: u64 = 2;

pub(super) fn read_event(method: &str, params: Value) -> Option<Event> {
    let message = |is_sent| {
        let payload = params["response"]["payloadData"].as_str()?;
        let message = match params["response"]["opcode"].as_u64()? {
            TEXT_FRAME => WebSocketMessage::Text(payload.to_owned()),
            BINARY_FRAME => WebSocketMessage::Binary(STANDARD.decode(payload).ok()?),
            _ => return None,
        };
        Some(SocketChange::Message { is_sent, message })
    };
    let change = match method {
        "Network.webSocketCreated" => SocketChange::Opened { url: text_at(&params, "/url") },
        "Network.webSocketFrameSent" => message(true)?,
        "Network.webSocketFrameReceived" => message(false)?,
        "Network.webSocketFrameError" => SocketChange::Failed(text_at(&params, "/errorMessage")),
        "Network.webSocketClosed" => SocketChange::Closed,
        _ => return None,
    };
    Some(Event::Socket { id: text_at(&params, "/requestId"), change })
}
