//! The connection to a Firefox. It passes each message on: a reply to the sender of the command,
//! and an event to the one handler.
//!
//! Messages are handled on the thread that reads them, one after another, so a test never sees a
//! reply before an event that the browser sent earlier.

use std::collections::{HashMap, VecDeque};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use serde_json::Value;
use tokio::sync::oneshot;

use crate::config::Engine;
use crate::protocol::interface::json::{id_after, parse_message, text_at};
use crate::protocol::interface::{LARGEST_MESSAGE, ProtocolError, Reply};
use crate::sync::lock;

/// Parts of the messages with which Firefox fails a command whose document has gone meanwhile. The
/// last is for a tab that has crashed, which shows a page of the browser's main process.
const DOCUMENT_GONE: [&str; 4] = [
    "destroyed before query",
    "AbortError",
    "DiscardedBrowsingContext",
    "not supported for parent process",
];

pub(super) type Outcome = Result<Value, ProtocolError>;

/// Returns the error for something that Firefox cannot do.
pub(super) fn unsupported(feature: impl Into<String>) -> ProtocolError {
    ProtocolError::Unsupported { feature: feature.into(), engine: Engine::Firefox }
}

/// Receives the browser's events, in order. Its methods must not block.
pub(super) trait EventHandler: Send + Sync {
    /// Returns the method and the parameters of a command whose result is needed to handle an
    /// event. The event, and all later messages, wait for that result. So the browser must be able
    /// to give it at once.
    fn command_needed_for(&self, method: &str, params: &Value) -> Option<(&'static str, Value)>;

    /// `answer` is the result of the command from `command_needed_for`, or null.
    fn on_event(&self, method: &str, params: &Value, answer: &Value);

    fn on_disconnect(&self);
}

/// Something that the transport has to send to the browser.
pub(super) enum Outgoing {
    Command(String),
    /// See [`Connection::acknowledge`].
    Acknowledgement,
}

pub(super) struct Connection {
    outgoing: Sender<Outgoing>,
    calls: Mutex<Calls>,
    handler: OnceLock<Weak<dyn EventHandler>>,
}

struct Calls {
    last_id: u64,
    pending: HashMap<u64, PendingCall>,
    /// The pages that have crashed. Firefox may never answer a command for such a page.
    crashed_pages: Vec<String>,
    is_disconnected: bool,
}

struct PendingCall {
    /// The id of the page that the command is for, if it is for one.
    page: Option<String>,
    on_reply: Box<dyn FnOnce(Outcome) + Send>,
}

impl Connection {
    /// Makes a connection without a transport. The caller sends the commands in the returned queue
    /// to the browser, and passes the browser's messages to an [`Inbox`].
    pub fn new(last_call_id: u64) -> (Arc<Self>, Receiver<Outgoing>) {
        let (outgoing, queue) = channel();
        let calls = Calls {
            last_id: last_call_id,
            pending: HashMap::new(),
            crashed_pages: Vec::new(),
            is_disconnected: false,
        };
        (Arc::new(Self { outgoing, calls: Mutex::new(calls), handler: OnceLock::new() }), queue)
    }

    pub fn set_handler(&self, handler: Weak<dyn EventHandler>) {
        let _ = self.handler.set(handler);
    }

    pub fn is_open(&self) -> bool {
        !lock(&self.calls).is_disconnected
    }

    /// Sends a command at once, not when the returned future is first polled.
    pub fn call(&self, method: &str, params: Value) -> Reply<Value> {
        self.call_with_json(None, method, &params.to_string())
    }

    /// Like `call`, for a command that fails if the page with the id `page` crashes.
    pub fn call_for_page(&self, page: &str, method: &str, params: Value) -> Reply<Value> {
        self.call_with_json(Some(page), method, &params.to_string())
    }

    /// Like `call_for_page`, with parameters that are JSON text already.
    pub fn call_with_json(&self, page: Option<&str>, method: &str, params: &str) -> Reply<Value> {
        let (sender, receiver) = oneshot::channel();
        self.send(page, method, params, Box::new(move |outcome| drop(sender.send(outcome))));
        Box::pin(async move { receiver.await.unwrap_or(Err(ProtocolError::Disconnected)) })
    }

    /// Sends a command, and returns its id. `on_reply` is normally called on the reading thread,
    /// before any later message is handled. It is called at once if the command cannot be sent.
    pub fn send(
        &self,
        page: Option<&str>,
        method: &str,
        params: &str,
        on_reply: Box<dyn FnOnce(Outcome) + Send>,
    ) -> Option<u64> {
        let mut calls = lock(&self.calls);
        let error = if calls.is_disconnected {
            ProtocolError::Disconnected
        } else if calls.crashed_pages.iter().any(|crashed| Some(crashed.as_str()) == page) {
            ProtocolError::Crashed
        } else if params.len() > LARGEST_MESSAGE {
            ProtocolError::TooLarge("what was to go to the browser")
        } else {
            calls.last_id += 1;
            let id = calls.last_id;
            calls.pending.insert(id, PendingCall { page: page.map(str::to_owned), on_reply });
            // If the transport is broken, its reading side notices that and fails the call.
            let command = format!(r#"{{"id":{id},"method":"{method}","params":{params}}}"#);
            let _ = self.outgoing.send(Outgoing::Command(command));
            return Some(id);
        };
        drop(calls);
        on_reply(Err(error));
        None
    }

    /// Lets the browser send its next message at once.
    ///
    /// Firefox's socket holds a small message back until TCP has acknowledged the one before, and
    /// the system delays an acknowledgement by 40 ms or more unless there is data to send with it.
    /// So the transport sends some data that means nothing.
    pub fn acknowledge(&self) {
        let _ = self.outgoing.send(Outgoing::Acknowledgement);
    }

    /// Fails the pending and the later commands for a page.
    pub fn page_crashed(&self, page: &str) {
        lock(&self.calls).crashed_pages.push(page.to_owned());
        self.fail_calls(&|call| call.page.as_deref() == Some(page), &ProtocolError::Crashed);
    }

    /// Fails every pending and every later command.
    pub fn disconnect(&self) {
        lock(&self.calls).is_disconnected = true;
        if let Some(handler) = self.handler() {
            handler.on_disconnect();
        }
        self.fail_calls(&|_| true, &ProtocolError::Disconnected);
    }

    fn fail_calls(&self, is_affected: &dyn Fn(&PendingCall) -> bool, cause: &ProtocolError) {
        let calls: Vec<_> =
            lock(&self.calls).pending.extract_if(|_, call| is_affected(call)).collect();
        for (_, call) in calls {
            (call.on_reply)(Err(cause.clone()));
        }
    }

    fn complete_call(&self, id: u64, outcome: Outcome) {
        let call = lock(&self.calls).pending.remove(&id);
        if let Some(call) = call {
            (call.on_reply)(outcome);
        }
    }

    fn handler(&self) -> Option<Arc<dyn EventHandler>> {
        self.handler.get()?.upgrade()
    }
}

/// Returns a reply that only says whether a command has worked.
pub(super) fn done(reply: Reply<Value>) -> Reply<()> {
    Box::pin(async move { reply.await.map(drop) })
}

/// Returns a reply that says whether several commands have all worked. A command whose page or
/// frame has gone counts as having worked.
pub(super) fn all_done(replies: Vec<Reply<Value>>) -> Reply<()> {
    Box::pin(async move {
        for reply in replies {
            if let Err(error) = reply.await
                && !error.is_target_gone()
            {
                return Err(error);
            }
        }
        Ok(())
    })
}

enum Message {
    Reply { id: u64, outcome: Outcome },
    Event { method: String, params: Value },
}

/// The reading thread's side of a connection.
pub(super) struct Inbox {
    connection: Arc<Connection>,
    /// The id of the command that `EventHandler::command_needed_for` has asked for. The first of
    /// the `waiting` messages is the event that needs its result.
    awaited_command: Option<u64>,
    waiting: VecDeque<Message>,
}

impl Inbox {
    pub fn new(connection: Arc<Connection>) -> Self {
        Self { connection, awaited_command: None, waiting: VecDeque::new() }
    }

    /// Handles one message from the browser.
    pub fn receive(&mut self, bytes: &[u8]) {
        let mut answer = None;
        match decode(bytes) {
            Some(Message::Reply { id, outcome }) if Some(id) == self.awaited_command => {
                self.connection.complete_call(id, Ok(Value::Null));
                self.awaited_command = None;
                answer = Some(outcome.unwrap_or_default());
            }
            Some(message) => self.waiting.push_back(message),
            None => {}
        }
        while self.awaited_command.is_none()
            && let Some(message) = self.waiting.pop_front()
        {
            self.handle(message, answer.take());
        }
    }

    fn handle(&mut self, message: Message, answer: Option<Value>) {
        let (method, params) = match message {
            Message::Reply { id, outcome } => return self.connection.complete_call(id, outcome),
            Message::Event { method, params } => (method, params),
        };
        let Some(handler) = self.connection.handler() else { return };
        if answer.is_none()
            && let Some((command, details)) = handler.command_needed_for(&method, &params)
        {
            self.awaited_command =
                self.connection.send(None, command, &details.to_string(), Box::new(drop));
            if self.awaited_command.is_some() {
                return self.waiting.push_front(Message::Event { method, params });
            }
        }
        handler.on_event(&method, &params, &answer.unwrap_or_default());
    }
}

/// Parses a message. Returns `None` for an event that cannot be parsed. A reply that cannot be
/// parsed becomes a reply with an error, so that its command fails and does not hang.
fn decode(bytes: &[u8]) -> Option<Message> {
    let failed_reply = |error| {
        let id = id_after(br#"{"type":"success","id":"#, bytes)?;
        Some(Message::Reply { id, outcome: Err(error) })
    };
    if bytes.len() > LARGEST_MESSAGE {
        return failed_reply(ProtocolError::TooLarge("the browser's answer"));
    }
    let mut message = match parse_message(bytes) {
        Ok(message) => message,
        Err(error) => return failed_reply(ProtocolError::Unreadable(error.to_string())),
    };
    Some(match (message["type"].as_str()?, message["id"].as_u64()) {
        ("success", Some(id)) => Message::Reply { id, outcome: Ok(message["result"].take()) },
        ("error", Some(id)) => Message::Reply { id, outcome: Err(refusal(&message)) },
        _ => Message::Event {
            method: text_at(&message, "/method"),
            params: message["params"].take(),
        },
    })
}

fn refusal(reply: &Value) -> ProtocolError {
    let reason = text_at(reply, "/message");
    match reply["error"].as_str().unwrap_or_default() {
        // Every call into a realm names an object of that realm: see `realm.rs`.
        "no such handle" => ProtocolError::RealmNotFound(reason),
        "no such frame" | "no such node" | "no such element" => ProtocolError::DocumentGone(reason),
        "no such request" | "no such user context" => ProtocolError::Detached,
        _ if DOCUMENT_GONE.iter().any(|words| reason.contains(words)) => {
            ProtocolError::DocumentGone(reason)
        }
        code if reason.is_empty() => ProtocolError::Refused(code.to_owned()),
        _ => ProtocolError::Refused(reason),
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use serde_json::json;

    use super::*;

    /// Lists the events that it gets, and needs a command for the event `needs.answer`.
    #[derive(Default)]
    struct Recorder(Mutex<Vec<String>>);

    impl EventHandler for Recorder {
        fn command_needed_for(&self, method: &str, _: &Value) -> Option<(&'static str, Value)> {
            (method == "needs.answer").then(|| ("question", json!({})))
        }

        fn on_event(&self, method: &str, _: &Value, answer: &Value) {
            lock(&self.0).push(format!("{method} {answer}"));
        }

        fn on_disconnect(&self) {}
    }

    #[test]
    fn an_event_that_needs_an_answer_holds_back_later_events_and_replies() {
        let (connection, _queue) = Connection::new(0);
        let recorder = Arc::new(Recorder::default());
        connection.set_handler(Arc::downgrade(&recorder) as _);
        let mut inbox = Inbox::new(Arc::clone(&connection));
        let mut reply = connection.call("first", json!({}));

        inbox.receive(br#"{"type":"event","method":"needs.answer","params":{}}"#);
        inbox.receive(br#"{"type":"event","method":"later","params":{}}"#);
        inbox.receive(br#"{"type":"success","id":1,"result":1}"#);
        assert!(lock(&recorder.0).is_empty() && (&mut reply).now_or_never().is_none());

        inbox.receive(br#"{"type":"success","id":2,"result":42}"#);
        assert_eq!(*lock(&recorder.0), ["needs.answer 42", "later null"]);
        assert_eq!(reply.now_or_never().unwrap().unwrap(), 1);
    }

    #[test]
    fn a_crash_fails_only_the_commands_for_its_page() {
        let (connection, _queue) = Connection::new(0);
        let [crashed, other] =
            ["a", "b"].map(|page| connection.call_for_page(page, "m", json!({})));
        connection.page_crashed("a");
        assert!(matches!(crashed.now_or_never(), Some(Err(ProtocolError::Crashed))));
        assert!(other.now_or_never().is_none());
    }

    #[test]
    fn a_reply_nested_too_deeply_fails_its_own_call() {
        let (open, close) = ("[".repeat(200), "]".repeat(200));
        let reply =
            decode(format!(r#"{{"type":"success","id":7,"result":{open}{close}}}"#).as_bytes());
        assert!(matches!(reply, Some(Message::Reply { id: 7, outcome: Err(_) })));
    }
}
