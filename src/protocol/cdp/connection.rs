//! The connection to a browser. It passes each message from the browser on: a reply to the sender
//! of the command, and an event to the listener of its session. A session is the channel to one
//! target of the Chrome DevTools Protocol: a page, a frame, a worker or the browser itself.
//!
//! A connection is served by threads of its own, because a shared browser outlives the tokio
//! runtime of each test. Listeners are called on the reading thread, so a test never sees a reply
//! before an event that the browser sent earlier.

use std::io::{self, BufRead, BufReader, Write};
use std::sync::Arc;
use std::thread;

use serde_json::{Value, json};

use super::message::{IncomingMessage, decode};
use super::router::{OutgoingQueue, ROOT_SESSION, Router};
use super::session::{Session, SessionListener};
use crate::protocol::interface::ProtocolError;
use crate::protocol::local::Pipes;

pub(crate) struct Connection {
    router: Arc<Router<dyn SessionListener>>,
}

impl Connection {
    /// Makes a connection without a transport. The caller sends the commands in the returned queue
    /// to the browser, calls `receive` for each message from it, and calls `disconnect` at the end.
    pub fn new() -> (Arc<Self>, OutgoingQueue) {
        let (router, queue) = Router::new();
        (Arc::new(Self { router: Arc::new(router) }), queue)
    }

    /// Makes a connection over a pair of pipes, in which a NUL byte ends each message.
    pub fn over_pipes(Pipes { from_browser, mut to_browser }: Pipes) -> io::Result<Arc<Self>> {
        let (connection, mut outgoing) = Self::new();
        let write_messages: Box<dyn FnOnce() + Send> = Box::new(move || {
            while let Some(message) = outgoing.blocking_recv() {
                if to_browser.write_all((message + "\0").as_bytes()).is_err() {
                    break;
                }
            }
        });
        thread::Builder::new().name("mendwright-write".to_owned()).spawn(write_messages)?;
        let reader = Arc::clone(&connection);
        let read_messages: Box<dyn FnOnce() + Send> = Box::new(move || {
            let messages = BufReader::with_capacity(1 << 16, from_browser).split(0);
            for message in messages.map_while(Result::ok) {
                reader.receive(&message);
            }
            reader.disconnect();
        });
        thread::Builder::new().name("mendwright-read".to_owned()).spawn(read_messages)?;
        Ok(connection)
    }

    /// Handles one message from the browser.
    pub fn receive(&self, bytes: &[u8]) {
        match decode(bytes) {
            Some(IncomingMessage::Reply { id, result }) => self.router.complete_call(id, result),
            Some(IncomingMessage::Event { session_id, method, params }) => {
                self.dispatch_event(&session_id, &method, params);
            }
            None => {}
        }
    }

    /// Ends all sessions, and fails every pending and every later command.
    pub(super) fn disconnect(&self) {
        self.router.mark_disconnected();
        self.end_session(ROOT_SESSION, &ProtocolError::Disconnected);
    }

    /// Returns the session of the browser itself, as opposed to that of a page or a worker.
    pub fn root_session(&self) -> Session {
        self.session(ROOT_SESSION)
    }

    /// Gives the next command the id `id + 1`. This is for a browser that another process has used
    /// before: a late reply to that process must not have the id of one of our own commands.
    pub fn continue_call_ids_after(&self, id: u64) {
        self.router.set_last_call_id(id);
    }

    #[cfg(test)]
    pub fn is_connected(&self) -> bool {
        self.router.is_connected()
    }

    fn session(&self, id: &str) -> Session {
        Session::new(Arc::clone(&self.router), id)
    }

    fn dispatch_event(&self, session_id: &str, method: &str, params: Value) {
        if method == "Target.detachedFromTarget" {
            if let Some(detached_id) = params["sessionId"].as_str() {
                self.end_session(detached_id, &ProtocolError::Detached);
            }
        } else if method == "Inspector.targetCrashed" {
            self.end_session(session_id, &ProtocolError::Crashed);
        } else if session_id == ROOT_SESSION {
            self.dispatch_to_contexts(method, &params);
        } else if let Some(listener) = self.router.session_listener(session_id) {
            listener.on_event(&self.session(session_id), method, params);
        }
    }

    /// Passes on an event of the browser's own session. The event for a new target (a page or a
    /// worker) goes only to the listener of that target's browser context. Other events, such as
    /// those for downloads, name no context and so go to the listeners of all contexts.
    fn dispatch_to_contexts(&self, method: &str, params: &Value) {
        let is_new_target = method == "Target.attachedToTarget";
        let is_recipient = |context_id: &str| {
            !is_new_target || params["targetInfo"]["browserContextId"] == context_id
        };
        let listeners = self.router.context_listeners(&is_recipient);
        for listener in &listeners {
            listener.on_event(&self.root_session(), method, params.clone());
        }
        if is_new_target && listeners.is_empty() {
            // A new target is paused until a listener resumes it. This target has no listener, so
            // detach from it, which also lets it run.
            let target = json!({ "sessionId": params["sessionId"] });
            drop(self.router.send(ROOT_SESSION, "Target.detachFromTarget", &target.to_string()));
        }
    }

    /// Notifies a session's listener that the session has ended, and fails its pending commands,
    /// which would otherwise hang. Does the same for the sessions that were attached through it.
    fn end_session(&self, id: &str, cause: &ProtocolError) {
        let session = self.router.end_session(id, cause);
        if let Some(listener) = session.listener.and_then(|listener| listener.upgrade()) {
            listener.on_session_end(&self.session(id), cause);
        }
        for reply in session.unanswered_calls {
            let _ = reply.send(Err(cause.clone()));
        }
        for child_id in session.child_ids {
            self.end_session(&child_id, cause);
        }
    }
}
