//! The endpoints of the test server ([`Site`](super::site::Site)) that stream a response or push
//! messages: chunked bodies, server-sent events and a WebSocket.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::http::response::Builder;
use axum::http::{Result, Uri};
use axum::response::Response;
use futures_util::{SinkExt, StreamExt, stream};
use hyper_util::rt::TokioIo;
use tokio::sync::{broadcast, mpsc};
use tokio::time::sleep;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::Role;

/// Parses `MS:TEXT` into a delay in milliseconds and a text.
fn parse_delay_and_text(part: &str) -> Option<(Duration, String)> {
    let (milliseconds, text) = part.split_once(':')?;
    Some((Duration::from_millis(milliseconds.parse().ok()?), text.to_owned()))
}

/// Sends the text of each query parameter `part=MS:TEXT` as a line, MS milliseconds after the
/// previous line. With the parameter `sse` the lines are server-sent events, and with `open` the
/// response never ends.
pub fn timed_parts(uri: &Uri, response: Builder) -> Result<Response> {
    let query: Vec<_> = url::form_urlencoded::parse(uri.query().unwrap_or("").as_bytes()).collect();
    let has = |wanted: &str| query.iter().any(|(name, _)| name == wanted);
    let (is_events, stays_open) = (has("sse"), has("open"));
    let parts = query.iter().filter(|(name, _)| name == "part");
    let parts: Vec<_> = parts.map(|(_, part)| parse_delay_and_text(part).unwrap()).collect();
    let lines = stream::iter(parts).then(move |(pause, text)| async move {
        sleep(pause).await;
        if is_events { format!("data: {text}\n\n") } else { format!("{text}\n") }
    });
    let body = lines.chain(stream::pending().take(stays_open.into())).map(Ok::<_, Infallible>);
    let kind = if is_events { "text/event-stream" } else { "application/x-ndjson" };
    response.header("content-type", kind).body(Body::from_stream(body))
}

/// Streams each message that is published from now on as a server-sent event.
pub fn published_events(events: &broadcast::Sender<String>, response: Builder) -> Result<Response> {
    let body = stream::unfold(events.subscribe(), async |mut events| {
        let text = events.recv().await.ok()?;
        Some((Ok::<_, Infallible>(format!("data: {text}\n\n")), events))
    });
    response.header("content-type", "text/event-stream").body(Body::from_stream(body))
}

pub fn publish_later(events: &broadcast::Sender<String>, pause: Duration, text: String) {
    let events = events.clone();
    tokio::spawn(async move {
        sleep(pause).await;
        events.send(text)
    });
}

/// Upgrades the request to a WebSocket. The server answers a message `MS:TEXT` with TEXT after MS
/// milliseconds, as a binary message if the client's was binary. A message may ask for several
/// answers, separated by `|`. A message of any other form gets no answer. Unless `tick` is zero,
/// the server also sends "tick" at that interval.
pub fn socket(request: Request, tick: Duration, response: Builder) -> Result<Response> {
    let accept = derive_accept_key(request.headers()["sec-websocket-key"].as_bytes());
    tokio::spawn(async move {
        let Ok(upgraded) = hyper::upgrade::on(request).await else { return };
        let socket = WebSocketStream::from_raw_socket(TokioIo::new(upgraded), Role::Server, None);
        let (mut outgoing, mut incoming) = socket.await.split();
        let (queue, mut queued) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            while let Some(message) = queued.recv().await
                && outgoing.send(message).await.is_ok()
            {}
        });
        let ticks = queue.clone();
        tokio::spawn(async move {
            while !tick.is_zero() && !ticks.is_closed() {
                sleep(tick).await;
                let _ = ticks.send(Message::text("tick"));
            }
        });
        while let Some(Ok(message)) = incoming.next().await {
            let is_binary = message.is_binary();
            for (pause, text) in
                message.to_text().unwrap_or("").split('|').filter_map(parse_delay_and_text)
            {
                let queue = queue.clone();
                tokio::spawn(async move {
                    sleep(pause).await;
                    queue.send(if is_binary { Message::binary(text) } else { Message::text(text) })
                });
            }
        }
    });
    let upgrading =
        response.status(101).header("upgrade", "websocket").header("connection", "upgrade");
    upgrading.header("sec-websocket-accept", accept).body(Body::empty())
}
