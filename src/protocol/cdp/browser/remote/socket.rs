//! The WebSocket that carries DevTools (CDP) messages to and from a remote browser.
//!
//! The socket is opened with the HTTP client and not by the WebSocket library. That way it uses the
//! TLS implementation that the user chose with a Cargo feature, and no second one is needed.

use std::pin::pin;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures_util::future::select;
use futures_util::{SinkExt, StreamExt};
use reqwest::{StatusCode, Upgraded, header};
use tokio::sync::oneshot;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use super::endpoint::Endpoint;
use super::http::{NO_ANSWER, client, describe_error};
use crate::naming::random_generator;
use crate::protocol::cdp::Connection;
use crate::protocol::cdp::router::OutgoingQueue;

type Socket = WebSocketStream<Upgraded>;

/// Does the WebSocket handshake. An error is a phrase in which "it" is the remote server.
pub(super) async fn open(endpoint: &Endpoint, timeout: Duration) -> Result<Socket, String> {
    let mut url = endpoint.socket.clone();
    let _ = url.set_scheme(&url.scheme().replace("ws", "http"));
    let key = STANDARD.encode(random_generator().u128(..).to_le_bytes());
    let mut request = (client(&url)?.get(url))
        .header(header::CONNECTION, "Upgrade")
        .header(header::UPGRADE, "websocket")
        .header(header::SEC_WEBSOCKET_VERSION, "13")
        .header(header::SEC_WEBSOCKET_KEY, key);
    if endpoint.needs_localhost_header {
        request = request.header(header::HOST, "localhost");
    }
    let response = tokio::time::timeout(timeout, request.send()).await;
    let response = response.map_err(|_| NO_ANSWER)?.map_err(describe_error)?;
    if response.status() != StatusCode::SWITCHING_PROTOCOLS {
        return Err(format!("it opened no WebSocket, and answered {}", response.status()));
    }
    // Messages of any size are accepted here. `Connection` has a limit of its own, which fails only
    // one command, whereas a limit here would close the socket.
    let config = WebSocketConfig::default().max_frame_size(None).max_message_size(None);
    let stream = response.upgrade().await.map_err(describe_error)?;
    Ok(WebSocketStream::from_raw_socket(stream, Role::Client, Some(config)).await)
}

/// Sends the `outgoing` commands, and passes incoming messages to `connection`, until the socket
/// closes or `stop` completes. When the socket closes, the browser itself disposes of the browser
/// contexts that were opened through it.
pub(super) async fn relay(
    socket: Socket,
    connection: &Connection,
    mut outgoing: OutgoingQueue,
    stop: oneshot::Receiver<()>,
) {
    let (mut sink, mut stream) = socket.split();
    let send = async {
        while let Some(message) = outgoing.recv().await
            && sink.send(Message::text(message)).await.is_ok()
        {}
    };
    let receive = async {
        while let Some(Ok(message)) = stream.next().await {
            if message.is_text() || message.is_binary() {
                connection.receive(&message.into_data());
            }
        }
    };
    select(select(pin!(send), pin!(receive)), stop).await;
}
