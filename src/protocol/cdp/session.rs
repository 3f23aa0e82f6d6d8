//! A handle for sending commands to one target.

use std::sync::{Arc, Weak};

use chromiumoxide_types::Command;
use serde_json::Value;

use super::{CdpError, Connection, Listener};

#[derive(Clone)]
pub(crate) struct Session {
    connection: Arc<Connection>,
    id: Arc<str>,
}

impl Session {
    pub(super) fn new(connection: Arc<Connection>, id: &str) -> Self {
        Self { connection, id: id.into() }
    }

    /// Takes on the session `id`, which was attached through this one.
    pub fn child(&self, id: &str, listener: Weak<dyn Listener>) -> Self {
        self.connection.add_session(id, &self.id, listener);
        Self::new(Arc::clone(&self.connection), id)
    }

    /// Passes the browser's events about a context, its new pages above all, to `listener`.
    pub fn watch_context(&self, id: &str, listener: Weak<dyn Listener>) {
        self.connection.add_context(id, listener);
    }

    pub fn is_open(&self) -> bool {
        self.connection.is_open()
    }

    /// Sends `command` now, not when the future is first polled, so commands can be pipelined.
    pub fn call(&self, command: impl Command) -> Answer {
        self.call_with_json(
            &command.identifier(),
            &serde_json::to_string(&command).unwrap_or_default(),
        )
    }

    /// Sends a command whose result does not matter.
    pub fn notify(&self, command: impl Command) {
        drop(self.call(command));
    }

    pub fn call_by_name(&self, method: &str, params: Value) -> Answer {
        self.call_with_json(method, &params.to_string())
    }

    /// For parameters so long that they are best written as JSON once.
    pub fn call_with_json(&self, method: &str, params: &str) -> Answer {
        Answer(self.connection.send(&self.id, method, params))
    }
}

impl PartialEq for Session {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

/// The result of a command that is on its way.
pub(crate) struct Answer(super::connection::Reply);

impl Future for Answer {
    type Output = Result<Value, CdpError>;

    fn poll(
        mut self: std::pin::Pin<&mut Self>,
        context: &mut std::task::Context<'_>,
    ) -> std::task::Poll<Self::Output> {
        let reply = std::pin::Pin::new(&mut self.0).poll(context);
        reply.map(|reply| reply.unwrap_or(Err(CdpError::Disconnected)))
    }
}
