//! The WebSocket to a remote browser. The HTTP client opens it, and so brings the user's own TLS.

use std::pin::pin;
use std::sync::Arc;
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

use super::endpoint::{Endpoint, causes, client};
use crate::protocol::cdp::{Connection, Outgoing};

type Socket = WebSocketStream<Upgraded>;

pub(super) async fn open(endpoint: &Endpoint, time: Duration) -> Result<Socket, String> {
    let mut url = endpoint.socket.clone();
    let _ = url.set_scheme(&url.scheme().replace("ws", "http"));
    let key = STANDARD.encode(&crate::naming::unique_id().repeat(16).as_bytes()[..16]);
    let mut request = (client(&url)?.get(url))
        .header(header::CONNECTION, "Upgrade")
        .header(header::UPGRADE, "websocket")
        .header(header::SEC_WEBSOCKET_VERSION, "13")
        .header(header::SEC_WEBSOCKET_KEY, key);
    if endpoint.poses_as_local {
        request = request.header(header::HOST, "localhost");
    }
    let answer = tokio::time::timeout(time, request.send()).await;
    let answer = answer.map_err(|_| "it did not answer in time")?.map_err(causes)?;
    if answer.status() != StatusCode::SWITCHING_PROTOCOLS {
        return Err(format!("it opened no WebSocket, and answered {}", answer.status()));
    }
    // The router has a limit of its own, which fails one call and not the whole connection.
    let config = WebSocketConfig::default().max_frame_size(None).max_message_size(None);
    let stream = answer.upgrade().await.map_err(causes)?;
    Ok(WebSocketStream::from_raw_socket(stream, Role::Client, Some(config)).await)
}

/// Until the socket ends or it is told to stop. The browser then drops our contexts by itself.
pub(super) async fn carry(
    socket: Socket,
    connection: &Arc<Connection>,
    mut outgoing: Outgoing,
    stopped: oneshot::Receiver<()>,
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
    select(select(pin!(send), pin!(receive)), stopped).await;
}
