//! The tables of one connection to a browser: which commands await a reply, and which listener
//! gets the events of each session (the channel to one page, frame or worker).
//!
//! `Session` sends its commands through the router. `Connection` looks up here where each message
//! from the browser has to go. The router never calls a listener itself, so no listener runs while
//! the tables are locked.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use crate::protocol::interface::{LARGEST_MESSAGE, ProtocolError};
use crate::sync::lock;

/// The id under which the browser's own session is kept. Its messages have no session id.
pub(super) const ROOT_SESSION: &str = "";

/// The commands, as JSON text, that the transport (pipes or a WebSocket) has yet to send.
pub(super) type OutgoingQueue = mpsc::UnboundedReceiver<String>;

pub(super) type ReplySender = oneshot::Sender<Result<Value, ProtocolError>>;
pub(super) type ReplyReceiver = oneshot::Receiver<Result<Value, ProtocolError>>;

/// Queues commands for the browser, and keeps the tables. `L` is the type of the listeners. Naming
/// the listener trait here would make a cycle of imports: that trait refers to `Session`, which
/// uses this file.
pub(super) struct Router<L: ?Sized> {
    outgoing: mpsc::UnboundedSender<String>,
    tables: Mutex<RoutingTables<L>>,
}

struct RoutingTables<L: ?Sized> {
    last_call_id: u64,
    /// The commands that await a reply, by call id.
    pending_calls: HashMap<u64, AwaitedCommand>,
    /// The attached sessions, by session id. The root session has no entry.
    sessions: HashMap<String, AttachedSession<L>>,
    /// The listeners for the root session's events, by the id of their browser context.
    context_listeners: HashMap<String, Weak<L>>,
    is_disconnected: bool,
}

struct AwaitedCommand {
    session_id: String,
    reply: ReplySender,
}

struct AttachedSession<L: ?Sized> {
    /// The session through which this one was attached.
    parent_id: String,
    listener: Weak<L>,
    has_crashed: bool,
}

/// Everything that has to be notified when a session has ended.
pub(super) struct EndedSession<L: ?Sized> {
    pub listener: Option<Weak<L>>,
    /// The session's commands that will never get a reply from the browser.
    pub unanswered_calls: Vec<ReplySender>,
    /// The sessions that were attached through this one.
    pub child_ids: Vec<String>,
}

impl<L: ?Sized> Router<L> {
    pub fn new() -> (Self, OutgoingQueue) {
        let (outgoing, queue) = mpsc::unbounded_channel();
        let tables = RoutingTables {
            last_call_id: 0,
            pending_calls: HashMap::new(),
            sessions: HashMap::new(),
            context_listeners: HashMap::new(),
            is_disconnected: false,
        };
        (Self { outgoing, tables: Mutex::new(tables) }, queue)
    }

    pub fn set_last_call_id(&self, id: u64) {
        lock(&self.tables).last_call_id = id;
    }

    pub fn is_connected(&self) -> bool {
        !lock(&self.tables).is_disconnected
    }

    /// Makes every later command fail at once.
    pub fn mark_disconnected(&self) {
        lock(&self.tables).is_disconnected = true;
    }

    pub fn add_session(&self, id: &str, parent_id: &str, listener: Weak<L>) {
        let session =
            AttachedSession { parent_id: parent_id.to_owned(), listener, has_crashed: false };
        lock(&self.tables).sessions.insert(id.to_owned(), session);
    }

    /// Registers the listener of a browser context, and forgets listeners that have been dropped.
    pub fn add_context(&self, id: &str, listener: Weak<L>) {
        let listeners = &mut lock(&self.tables).context_listeners;
        listeners.retain(|_, listener| listener.strong_count() > 0);
        listeners.insert(id.to_owned(), listener);
    }

    /// Queues a command, and returns the receiver for its reply. The reply is an error at once if
    /// the connection is lost, the session has ended or the command is too large.
    pub fn send(&self, session_id: &str, method: &str, params_json: &str) -> ReplyReceiver {
        let (reply, receiver) = oneshot::channel();
        let mut tables = lock(&self.tables);
        if let Err(error) = tables.check_session(session_id) {
            let _ = reply.send(Err(error));
            return receiver;
        }
        tables.last_call_id += 1;
        let id = tables.last_call_id;
        tables
            .pending_calls
            .insert(id, AwaitedCommand { session_id: session_id.to_owned(), reply });
        drop(tables);

        let method = Value::from(method);
        let session_field = match session_id {
            ROOT_SESSION => String::new(),
            _ => format!(r#","sessionId":{}"#, Value::from(session_id)),
        };
        let text =
            format!(r#"{{"id":{id},"method":{method},"params":{params_json}{session_field}}}"#);
        if text.len() <= LARGEST_MESSAGE {
            // If the transport is broken, its reading side notices that and fails the call.
            let _ = self.outgoing.send(text);
        } else {
            self.complete_call(id, Err(ProtocolError::TooLarge("what was to go to the browser")));
        }
        receiver
    }

    /// Passes `result` to the sender of the command with this id. An unknown id is ignored.
    pub fn complete_call(&self, id: u64, result: Result<Value, ProtocolError>) {
        if let Some(call) = lock(&self.tables).pending_calls.remove(&id) {
            let _ = call.reply.send(result);
        }
    }

    /// Returns `None` if the session is unknown or its listener has been dropped.
    pub fn session_listener(&self, id: &str) -> Option<Arc<L>> {
        lock(&self.tables).sessions.get(id)?.listener.upgrade()
    }

    /// Returns the listeners of the browser contexts whose id passes `is_wanted`.
    pub fn context_listeners(&self, is_wanted: &dyn Fn(&str) -> bool) -> Vec<Arc<L>> {
        let tables = lock(&self.tables);
        let wanted = tables.context_listeners.iter().filter(|(id, _)| is_wanted(id));
        wanted.filter_map(|(_, listener)| listener.upgrade()).collect()
    }

    /// Removes a session and its pending calls from the tables. A crashed session keeps its entry,
    /// so that later commands fail with `Crashed` and not with `Detached`.
    pub fn end_session(&self, id: &str, cause: &ProtocolError) -> EndedSession<L> {
        let mut tables = lock(&self.tables);
        let calls = tables.pending_calls.extract_if(|_, call| call.session_id == id);
        let unanswered_calls = calls.map(|(_, call)| call.reply).collect();
        let children = tables.sessions.iter().filter(|(_, session)| session.parent_id == id);
        let child_ids = children.map(|(child_id, _)| child_id.clone()).collect();
        let listener = match (cause, tables.sessions.get_mut(id)) {
            (ProtocolError::Crashed, Some(session)) => {
                session.has_crashed = true;
                Some(session.listener.clone())
            }
            _ => tables.sessions.remove(id).map(|session| session.listener),
        };
        EndedSession { listener, unanswered_calls, child_ids }
    }
}

impl<L: ?Sized> RoutingTables<L> {
    /// Fails if the session can take no more commands.
    fn check_session(&self, id: &str) -> Result<(), ProtocolError> {
        if self.is_disconnected {
            return Err(ProtocolError::Disconnected);
        }
        match self.sessions.get(id) {
            Some(session) if session.has_crashed => Err(ProtocolError::Crashed),
            None if id != ROOT_SESSION => Err(ProtocolError::Detached),
            _ => Ok(()),
        }
    }
}
