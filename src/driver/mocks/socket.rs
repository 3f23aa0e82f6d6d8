//! Mocks the WebSockets of a page or a context.
//!
//! No protocol can intercept a socket. So `js/standalone/web-socket.js` stands in for the sockets
//! that a route may match. It reports to Rust through an exposed function. Each report is thus
//! pending work, which the test's steps wait for, until its `ExposedCall` is dropped.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::driver::network::url_filter;
use crate::driver::{Attempt, BrowserPage, ExposedCall, Obstacle, Scope};
use crate::injected::bundle;
use crate::protocol::{Realm, Reply, Returned, WebSocketMessage, call_with_argument};

/// One socket in one document.
#[derive(Clone)]
pub(crate) struct MockedSocket {
    realm: Arc<dyn Realm>,
    /// The document's own number for the socket.
    number: u64,
}

/// What a page reports about a socket.
#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum SocketReport {
    /// The page asks whether the route takes this new socket. Answer the call with true or false.
    Opening {
        url: String,
        protocols: Vec<String>,
    },
    Message {
        is_from_server: bool,
        message: EncodedMessage,
    },
    /// The socket has closed, whoever has closed it.
    Closed {
        code: u16,
        reason: String,
    },
}

/// A message as it travels between the page and Rust. Binary data is in base64.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum EncodedMessage {
    Text(String),
    Base64(String),
}

impl EncodedMessage {
    pub fn decode(self) -> WebSocketMessage {
        match self {
            Self::Text(text) => text.into(),
            Self::Base64(text) => STANDARD.decode(text).unwrap_or_default().into(),
        }
    }
}

/// What a route tells its socket to do.
pub(crate) enum SocketCommand {
    Send {
        is_to_server: bool,
        message: WebSocketMessage,
    },
    /// Report the messages of the server, or else those of the page, in place of passing them on.
    ReportMessages {
        of_server: bool,
    },
    ConnectToServer,
    Close {
        code: u16,
        reason: String,
    },
}

/// Runs on the thread that reads the browser's events, so it must only start its work and return.
pub(crate) type SocketReportHandler = dyn Fn(MockedSocket, SocketReport, ExposedCall) + Send + Sync;

/// Has the documents of `scope` report to `handler` each new socket whose URL `urls` may match, as
/// it is or with `http` in place of `ws`.
pub(crate) async fn add_route(
    scope: &Scope,
    urls: &Regex,
    handler: Arc<SocketReportHandler>,
) -> Attempt<()> {
    static ROUTE_COUNT: AtomicU64 = AtomicU64::new(0);
    let name = format!("for the socket route {}", ROUTE_COUNT.fetch_add(1, Ordering::Relaxed));
    let on_call = move |call: ExposedCall| {
        let arguments = Value::from(call.arguments());
        if let Ok((number, report)) = <(u64, SocketReport)>::deserialize(arguments) {
            handler(MockedSocket { realm: Arc::clone(call.realm()), number }, report, call);
        }
    };
    scope.expose_function(&name, Arc::new(on_call)).await?;
    let is_of_page = scope.as_page().is_some();
    let patterns = url_filter::fetch_patterns(urls);
    let route = json!({ "name": name, "isOfPage": is_of_page, "patterns": patterns });
    scope.add_script(&call_with_argument(bundle::WEB_SOCKET_SCRIPT, &route), true).await
}

impl MockedSocket {
    /// Returns a text that no other socket has.
    pub fn id(&self) -> String {
        format!("{} {}", self.realm.id(), self.number)
    }

    /// Sends a command at once. The page answers with null, or with why it cannot follow the
    /// command. A handler's command counts as an effect of the event that the handler was called
    /// for.
    pub fn send_command(&self, command: &SocketCommand, is_from_handler: bool) -> Reply<Returned> {
        let command = match command {
            SocketCommand::Send { is_to_server, message } => {
                let message = match message {
                    WebSocketMessage::Text(text) => json!({ "text": text }),
                    WebSocketMessage::Binary(bytes) => json!({ "base64": STANDARD.encode(bytes) }),
                };
                json!([if *is_to_server { "sendToServer" } else { "sendToPage" }, message])
            }
            SocketCommand::ReportMessages { of_server } => json!(["reportMessages", of_server]),
            SocketCommand::ConnectToServer => json!(["connect"]),
            SocketCommand::Close { code, reason } => {
                json!(["close", { "code": code, "reason": reason }])
            }
        };
        let function = "call => Performance[Symbol.for('mendwright.sockets')].run(...call)";
        self.realm.call(function, json!([self.number, command, is_from_handler]), None)
    }

    /// Has the socket, which is in `page`, follow a command. Returns false if the socket has
    /// closed, or its document has gone.
    pub async fn run(
        &self,
        page: &BrowserPage,
        command: &SocketCommand,
        is_from_handler: bool,
    ) -> Attempt<bool> {
        let answer = self.send_command(command, is_from_handler).await;
        page.tracker().settling.expect_queued_tasks();
        match answer.map(Returned::into_value) {
            Ok(Value::Null) => Ok(true),
            Ok(reason) if reason == "closed" => Ok(false),
            Ok(reason) => Err(Obstacle::mistake(reason.as_str().unwrap_or_default())),
            Err(error) if error.is_target_gone() => Ok(false),
            Err(error) => Err(error.into()),
        }
    }
}
