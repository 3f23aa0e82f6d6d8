//! The line to a browser, and the routing of what comes back.
//!
//! It runs on threads of its own, because it outlives the runtime of every test. Events reach
//! their listener on the reading thread, so a reply is never seen before an event that preceded it.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;

use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use super::message::{LARGEST_MESSAGE, Message, decode};
use super::{CdpError, Session};

/// Receives a session's events, in order. It must not block.
pub(crate) trait Listener: Send + Sync {
    fn event(&self, session: &Session, method: &str, params: Value);
    /// The session will answer no more.
    fn ended(&self, session: &Session, cause: &CdpError);
}

pub(super) type Reply = oneshot::Receiver<Result<Value, CdpError>>;

pub(crate) type Outgoing = mpsc::UnboundedReceiver<String>;

pub(crate) struct Connection {
    outgoing: mpsc::UnboundedSender<String>,
    routes: Mutex<Routes>,
}

#[derive(Default)]
struct Routes {
    last_id: u64,
    calls: HashMap<u64, Call>,
    sessions: HashMap<String, Route>,
    /// Who hears of the browser's own events, by the id of a browser context.
    contexts: HashMap<String, Weak<dyn Listener>>,
    disconnected: bool,
}

struct Call {
    session: String,
    reply: oneshot::Sender<Result<Value, CdpError>>,
}

struct Route {
    parent: String,
    listener: Weak<dyn Listener>,
    crashed: bool,
}

impl Connection {
    /// Its transport takes what is to be sent, and calls `receive` and `disconnect`.
    pub fn new() -> (Arc<Self>, Outgoing) {
        let (outgoing, queue) = mpsc::unbounded_channel();
        (Arc::new(Self { outgoing, routes: Mutex::default() }), queue)
    }

    /// Speaks the protocol over a pair of pipes, in which a NUL ends each message.
    pub fn over_pipes(
        from_browser: impl Read + Send + 'static,
        mut to_browser: impl Write + Send + 'static,
    ) -> io::Result<Arc<Self>> {
        let (connection, mut outgoing) = Self::new();
        thread::Builder::new().name("mendwright-write".to_owned()).spawn(move || {
            std::iter::from_fn(|| outgoing.blocking_recv())
                .try_for_each(|message| to_browser.write_all((message + "\0").as_bytes()))
        })?;
        let reading = Arc::clone(&connection);
        thread::Builder::new().name("mendwright-read".to_owned()).spawn(move || {
            let messages = BufReader::with_capacity(1 << 16, from_browser).split(0);
            messages.map_while(Result::ok).for_each(|bytes| reading.receive(&bytes));
            reading.disconnect();
        })?;
        Ok(connection)
    }

    pub fn receive(self: &Arc<Self>, bytes: &[u8]) {
        decode(bytes).into_iter().for_each(|message| self.route(message));
    }

    pub fn disconnect(self: &Arc<Self>) {
        self.routes().disconnected = true;
        self.end("", CdpError::Disconnected);
    }

    /// The session of the browser itself.
    pub fn root(self: &Arc<Self>) -> Session {
        Session::new(Arc::clone(self), "")
    }

    #[cfg(unix)]
    pub fn number_calls_from(&self, id: u64) {
        self.routes().last_id = id;
    }

    pub fn is_open(&self) -> bool {
        !self.routes().disconnected
    }

    pub(super) fn add_session(&self, id: &str, parent: &str, listener: Weak<dyn Listener>) {
        let route = Route { parent: parent.to_owned(), listener, crashed: false };
        self.routes().sessions.insert(id.to_owned(), route);
    }

    pub(super) fn add_context(&self, id: &str, listener: Weak<dyn Listener>) {
        let contexts = &mut self.routes().contexts;
        contexts.retain(|_, listener| listener.strong_count() > 0);
        contexts.insert(id.to_owned(), listener);
    }

    /// `params` is JSON.
    pub(super) fn send(&self, session: &str, method: &str, params: &str) -> Reply {
        let (reply, receiver) = oneshot::channel();
        let mut routes = self.routes();
        let refusal = match routes.sessions.get(session) {
            _ if routes.disconnected => Some(CdpError::Disconnected),
            Some(route) => route.crashed.then_some(CdpError::Crashed),
            None => (!session.is_empty()).then_some(CdpError::Detached),
        };
        if let Some(error) = refusal {
            let _ = reply.send(Err(error));
            return receiver;
        }
        routes.last_id += 1;
        let id = routes.last_id;
        routes.calls.insert(id, Call { session: session.to_owned(), reply });
        drop(routes);

        let (method, to) = (Value::from(method), Value::from(session));
        let to = if session.is_empty() { String::new() } else { format!(r#","sessionId":{to}"#) };
        let text = format!(r#"{{"id":{id},"method":{method},"params":{params}{to}}}"#);
        if text.len() <= LARGEST_MESSAGE {
            // If the line is broken, the reading thread fails the call.
            let _ = self.outgoing.send(text);
        } else if let Some(call) = self.routes().calls.remove(&id) {
            let _ = call.reply.send(Err(CdpError::TooLarge("what was to go to the browser")));
        }
        receiver
    }

    fn route(self: &Arc<Self>, message: Message) {
        match message {
            Message::Reply { id, result } => {
                if let Some(call) = self.routes().calls.remove(&id) {
                    let _ = call.reply.send(result);
                }
            }
            Message::Event { method, params, .. } if method == "Target.detachedFromTarget" => {
                if let Some(id) = params["sessionId"].as_str() {
                    self.end(id, CdpError::Detached);
                }
            }
            Message::Event { session, method, .. } if method == "Inspector.targetCrashed" => {
                self.end(&session, CdpError::Crashed);
            }
            Message::Event { session, method, params } if session.is_empty() => {
                self.tell_contexts(&method, &params);
            }
            Message::Event { session, method, params } => {
                let listener = self.routes().sessions.get(&session).map(|r| r.listener.clone());
                if let Some(listener) = listener.and_then(|listener| listener.upgrade()) {
                    listener.event(&Session::new(Arc::clone(self), &session), &method, params);
                }
            }
        }
    }

    /// A new page is its own context's business. Other events, such as downloads, name no context.
    fn tell_contexts(self: &Arc<Self>, method: &str, params: &Value) {
        let is_new_page = method == "Target.attachedToTarget";
        let is_concerned =
            |id: &str| !is_new_page || params["targetInfo"]["browserContextId"] == id;
        let listeners: Vec<_> = {
            let contexts = &self.routes().contexts;
            let concerned = contexts.iter().filter(|(id, _)| is_concerned(id));
            concerned.filter_map(|(_, listener)| listener.upgrade()).collect()
        };
        for listener in &listeners {
            listener.event(&self.root(), method, params.clone());
        }
        if is_new_page && listeners.is_empty() {
            // Detaching lets it run.
            let session = json!({ "sessionId": params["sessionId"] });
            drop(self.send("", "Target.detachFromTarget", &session.to_string()));
        }
    }

    /// Fails the open calls of a session and of those below it, which would otherwise hang.
    fn end(self: &Arc<Self>, id: &str, cause: CdpError) {
        let mut routes = self.routes();
        let calls: Vec<_> = routes.calls.extract_if(|_, call| call.session == id).collect();
        let children = routes.sessions.iter().filter(|(_, route)| route.parent == id);
        let children: Vec<String> = children.map(|(child, _)| child.clone()).collect();
        let listener = match cause {
            CdpError::Crashed => routes.sessions.get_mut(id).map(|route| {
                route.crashed = true;
                route.listener.clone()
            }),
            _ => routes.sessions.remove(id).map(|route| route.listener),
        };
        drop(routes);

        if let Some(listener) = listener.and_then(|listener| listener.upgrade()) {
            listener.ended(&Session::new(Arc::clone(self), id), &cause);
        }
        for (_, call) in calls {
            let _ = call.reply.send(Err(cause.clone()));
        }
        for child in children {
            self.end(&child, cause.clone());
        }
    }

    fn routes(&self) -> MutexGuard<'_, Routes> {
        self.routes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
