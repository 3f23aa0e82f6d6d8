//! A session of the Chrome DevTools Protocol (CDP): the channel to one target, which is a page, an
//! out-of-process frame, a worker or the browser itself. Commands go out through [`Session`], and
//! events come in through [`SessionListener`].

use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::Poll;

use chromiumoxide_types::Command;
use serde_json::Value;

use super::router::{ReplyReceiver, Router};
use crate::protocol::interface::{ProtocolError, Reply};

/// Receives a session's events, in order. Its methods must not block, because they run on the
/// thread that reads all of the browser's messages.
pub(crate) trait SessionListener: Send + Sync {
    fn on_event(&self, session: &Session, method: &str, params: Value);
    /// Called when the target has closed or crashed, or the connection is lost. The session answers
    /// no more commands after that.
    fn on_session_end(&self, _session: &Session, _cause: &ProtocolError) {}
}

/// A handle for sending commands to one target. Clones are the same session.
#[derive(Clone)]
pub(crate) struct Session {
    router: Arc<Router<dyn SessionListener>>,
    id: Arc<str>,
}

impl Session {
    pub(super) fn new(router: Arc<Router<dyn SessionListener>>, id: &str) -> Self {
        Self { router, id: id.into() }
    }

    /// Registers the session `id`, which the browser has attached through this one, and returns a
    /// handle for it. The new session's events go to `listener`, and it ends when this one does.
    pub fn register_child(&self, id: &str, listener: Weak<dyn SessionListener>) -> Self {
        self.router.add_session(id, &self.id, listener);
        Self::new(Arc::clone(&self.router), id)
    }

    /// Passes browser-level events to `listener`: those for the new pages and workers of the
    /// browser context `id`, and all that name no context, such as those for downloads.
    pub fn watch_context(&self, id: &str, listener: Weak<dyn SessionListener>) {
        self.router.add_context(id, listener);
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// Returns whether the browser is still connected. This session's target may have closed even
    /// so.
    pub fn is_connected(&self) -> bool {
        self.router.is_connected()
    }

    /// Sends `command` at once, not when the returned future is first polled. A caller can
    /// therefore send several commands, and then await their replies.
    pub fn call(&self, command: impl Command) -> PendingReply {
        self.call_with_json(
            &command.identifier(),
            &serde_json::to_string(&command).unwrap_or_default(),
        )
    }

    /// Sends a command, and ignores its reply.
    pub fn notify(&self, command: impl Command) {
        drop(self.call(command));
    }

    /// Like [`call`](Self::call), with the command given as a method name and untyped parameters.
    pub fn call_by_name(&self, method: &str, params: Value) -> PendingReply {
        self.call_with_json(method, &params.to_string())
    }

    /// Like [`call`](Self::call), with parameters that are JSON text already. A caller that sends
    /// the same long parameters many times can thus serialise them only once.
    pub fn call_with_json(&self, method: &str, params: &str) -> PendingReply {
        PendingReply(self.router.send(&self.id, method, params))
    }
}

impl PartialEq for Session {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

/// The future reply to a command that has been sent. Dropping it does not cancel the command.
pub(crate) struct PendingReply(ReplyReceiver);

impl PendingReply {
    /// Returns the reply as `read` converts it.
    pub fn read<T: 'static>(self, read: fn(Value) -> Result<T, ProtocolError>) -> Reply<T> {
        Box::pin(async move { read(self.await?) })
    }

    /// Returns a reply that only says whether the command has worked.
    pub fn done(self) -> Reply<()> {
        self.read(|_| Ok(()))
    }
}

impl Future for PendingReply {
    type Output = Result<Value, ProtocolError>;

    fn poll(mut self: Pin<&mut Self>, context: &mut std::task::Context<'_>) -> Poll<Self::Output> {
        let reply = Pin::new(&mut self.0).poll(context);
        reply.map(|reply| reply.unwrap_or(Err(ProtocolError::Disconnected)))
    }
}
