//! [`WebSocketRoute`], a WebSocket whose server the test stands in for.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;
use serde_json::Value;

use crate::api::handlers::register::BoxedHandler;
use crate::api::handlers::task::{HandlerTask, is_in_handler};
use crate::api::step::builder::StepBuilder;
use crate::api::{ListenerReturn, Step, UrlPattern};
use crate::driver::mocks::socket::{self, MockedSocket, SocketCommand, SocketReport};
use crate::driver::{ExposedCall, Obstacle, UrlMatcher, WebSocketMessage};
use crate::error::{ErrorKind, Result};
use crate::redact::mask_all_url_values;
use crate::session::StepScope;
use crate::sync::lock;

/// A WebSocket that a page has opened, and that
/// [`route_web_socket`](crate::Page::route_web_socket) has taken. Clones are the same socket.
///
/// The socket reaches no server, unless [`connect_to_server`](Self::connect_to_server) is called.
/// It opens when the route's handler returns, or first sends something. The handlers of one
/// socket's messages run one after the other, and the test's steps wait for them. Call
/// [`on_message`](Self::on_message) before the first [`send`](Self::send), or the page's first
/// messages may be missed.
///
/// Sending on a socket that has closed fails in the test itself, and does nothing in a handler.
#[derive(Clone)]
pub struct WebSocketRoute(Arc<SocketState>);

type SocketHandler<T> = Arc<dyn Fn(WebSocketRoute, T) -> BoxFuture<'static, Result> + Send + Sync>;

struct SocketState {
    /// The scope of the socket's page.
    scope: Arc<StepScope>,
    in_page: MockedSocket,
    url: String,
    protocols: Vec<String>,
    /// Runs the handlers of the socket's messages and of its end, in order.
    task: HandlerTask,
    /// The page's question whether the route takes the socket, until it is answered.
    opening: Mutex<Option<ExposedCall>>,
    handlers: Mutex<SocketHandlers>,
}

#[derive(Default)]
struct SocketHandlers {
    on_message: Option<SocketHandler<WebSocketMessage>>,
    on_server_message: Option<SocketHandler<WebSocketMessage>>,
    on_close: Option<SocketHandler<(u16, String)>>,
}

fn box_socket_handler<T, H, R, K>(handler: H) -> SocketHandler<T>
where
    T: Send + 'static,
    H: FnOnce(WebSocketRoute, T) -> R + Clone + Send + Sync + 'static,
    R: ListenerReturn<K>,
{
    Arc::new(move |socket, argument| {
        let handler = handler.clone();
        Box::pin(async move {
            let running = handler(socket, argument).finish();
            running.await
        })
    })
}

impl WebSocketRoute {
    /// Returns the URL that the page has asked for, with `ws` or `wss` as its scheme.
    pub fn url(&self) -> &str {
        &self.0.url
    }

    /// Returns the subprotocols that the page has offered. A mocked socket accepts the first.
    pub fn protocols(&self) -> &[String] {
        &self.0.protocols
    }

    /// Sends a message to the page.
    #[track_caller]
    pub fn send(&self, message: impl Into<WebSocketMessage>) -> Step {
        self.send_step("socket.send", false, message.into())
    }

    /// Hands each message of the page to `handler`, in place of any earlier handler. The messages
    /// then no longer go to the server by themselves.
    pub fn on_message<H, R, K>(&self, handler: H)
    where
        H: FnOnce(Self, WebSocketMessage) -> R + Clone + Send + Sync + 'static,
        R: ListenerReturn<K>,
    {
        lock(&self.0.handlers).on_message = Some(box_socket_handler(handler));
        self.command_at_once(&SocketCommand::ReportMessages { of_server: false });
    }

    /// Calls `handler` with the code and the reason when the socket has closed, whoever has closed
    /// it. It is not called if the page's document is replaced.
    pub fn on_close<H, R, K>(&self, handler: H)
    where
        H: FnOnce(u16, String) -> R + Clone + Send + Sync + 'static,
        R: ListenerReturn<K>,
    {
        let handler = box_socket_handler(move |_, (code, reason)| handler(code, reason));
        lock(&self.0.handlers).on_close = Some(handler);
    }

    /// Closes the socket normally, with the code 1000.
    #[track_caller]
    pub fn close(&self) -> Step {
        self.close_with(1000, "")
    }

    /// Closes the socket with a code and a reason. The code 1006 stands for a broken connection.
    #[track_caller]
    pub fn close_with(&self, code: u16, reason: impl Into<String>) -> Step {
        if !(1000..=4999).contains(&code) {
            let mistake = "the code with which a socket closes is from 1000 to 4999";
            return StepBuilder::for_setup(&self.0.scope, "socket.close")
                .invalid_step(mistake.to_owned());
        }
        self.command_step("socket.close", SocketCommand::Close { code, reason: reason.into() })
    }

    /// Connects the socket to its real server. Messages then pass in both directions, except those
    /// that [`on_message`](Self::on_message) or [`on_server_message`](Self::on_server_message)
    /// take.
    pub fn connect_to_server(&self) {
        self.command_at_once(&SocketCommand::ConnectToServer);
    }

    /// Sends a message to the real server.
    #[track_caller]
    pub fn send_to_server(&self, message: impl Into<WebSocketMessage>) -> Step {
        self.send_step("socket.send_to_server", true, message.into())
    }

    /// Hands each message of the real server to `handler`. The messages then no longer go to the
    /// page by themselves.
    pub fn on_server_message<H, R, K>(&self, handler: H)
    where
        H: FnOnce(Self, WebSocketMessage) -> R + Clone + Send + Sync + 'static,
        R: ListenerReturn<K>,
    {
        lock(&self.0.handlers).on_server_message = Some(box_socket_handler(handler));
        self.command_at_once(&SocketCommand::ReportMessages { of_server: true });
    }

    fn command_at_once(&self, command: &SocketCommand) {
        drop(self.0.in_page.send_command(command, is_in_handler()));
    }

    #[track_caller]
    fn send_step(&self, name: &str, is_to_server: bool, message: WebSocketMessage) -> Step {
        self.0.scope.record().reject_formatted_secret(&message.as_text().unwrap_or_default());
        self.command_step(name, SocketCommand::Send { is_to_server, message })
    }

    #[track_caller]
    fn command_step(&self, name: &str, command: SocketCommand) -> Step {
        // The step runs on the context, since a handler must not fail because its page has closed.
        let builder = StepBuilder::for_setup(&self.0.scope.context_scope(), name);
        builder.step_with(
            (self.clone(), command, is_in_handler()),
            |_, (socket, command, is_in_handler)| {
                Box::pin(async move {
                    let was_open = socket
                        .0
                        .in_page
                        .run(socket.0.scope.driver.page()?, command, *is_in_handler)
                        .await?;
                    socket.accept().await;
                    match was_open || *is_in_handler {
                        true => Ok(()),
                        false => Err(Obstacle::Fatal(
                            ErrorKind::Navigation,
                            "the socket has closed".to_owned(),
                        )),
                    }
                })
            },
        )
    }

    /// Tells the page that the route takes the socket, unless it has been told.
    async fn accept(&self) {
        let opening = lock(&self.0.opening).take();
        if let Some(call) = opening {
            call.answer(Ok(true.into())).await;
        }
    }

    /// Runs one of the socket's handlers. The page's `call` stays pending work until that has
    /// ended.
    fn run_handler<T>(&self, handler: Option<SocketHandler<T>>, argument: T, call: ExposedCall) {
        let running = handler.map(|handler| handler(self.clone(), argument));
        self.0.task.run_after_earlier_calls(Box::pin(async move {
            let outcome = match running {
                Some(running) => running.await,
                None => Ok(()),
            };
            call.answer(Ok(Value::Null)).await;
            outcome
        }));
    }
}

impl fmt::Debug for WebSocketRoute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "WebSocketRoute({})", mask_all_url_values(self.url()))
    }
}

/// One call of `route_web_socket`, with the sockets that it has taken.
struct SocketRouter {
    context_scope: Arc<StepScope>,
    matcher: UrlMatcher,
    handler: BoxedHandler<WebSocketRoute>,
    task: HandlerTask,
    /// How failures name the route while no socket has matched it.
    name: String,
    /// The sockets that have not closed, by `MockedSocket::id`.
    sockets: Mutex<HashMap<String, WebSocketRoute>>,
}

impl SocketRouter {
    fn on_report(&self, in_page: MockedSocket, report: SocketReport, call: ExposedCall) {
        let known = lock(&self.sockets).get(&in_page.id()).cloned();
        match (report, known) {
            (SocketReport::Opening { url, protocols }, _) => {
                self.on_opening(in_page, url, protocols, call)
            }
            (SocketReport::Message { is_from_server, message }, Some(socket)) => {
                let handlers = lock(&socket.0.handlers);
                let handler =
                    if is_from_server { &handlers.on_server_message } else { &handlers.on_message };
                let handler = handler.clone();
                drop(handlers);
                socket.run_handler(handler, message.decode(), call);
            }
            (SocketReport::Closed { code, reason }, Some(socket)) => {
                lock(&self.sockets).remove(&in_page.id());
                // A handler may hold its own socket, which would then never be freed.
                let handlers = std::mem::take(&mut *lock(&socket.0.handlers));
                socket.run_handler(handlers.on_close, (code, reason), call);
            }
            (_, None) => {}
        }
    }

    fn on_opening(
        &self,
        in_page: MockedSocket,
        url: String,
        protocols: Vec<String>,
        call: ExposedCall,
    ) {
        let is_match =
            self.matcher.is_match(&url) || self.matcher.is_match(&url.replacen("ws", "http", 1));
        let scope = self.context_scope.find_page_scope(&call.page_id());
        let Some(scope) = scope.filter(|_| is_match) else {
            return self.task.run(Box::pin(async move {
                call.answer(Ok(false.into())).await;
                Ok(())
            }));
        };
        self.context_scope.record().note_route_used(&self.name);
        let socket = WebSocketRoute(Arc::new(SocketState {
            scope,
            in_page,
            url,
            protocols,
            task: self.task.with_own_order(),
            opening: Mutex::new(Some(call)),
            handlers: Mutex::default(),
        }));
        lock(&self.sockets).insert(socket.0.in_page.id(), socket.clone());
        let running = (self.handler)(socket.clone());
        self.task.run(Box::pin(async move {
            let outcome = running.await;
            socket.accept().await;
            outcome
        }));
    }
}

impl Drop for SocketRouter {
    fn drop(&mut self) {
        for socket in lock(&self.sockets).values() {
            *lock(&socket.0.handlers) = SocketHandlers::default();
        }
    }
}

#[track_caller]
pub(crate) fn add_route(
    scope: &Arc<StepScope>,
    url: UrlPattern,
    handler: BoxedHandler<WebSocketRoute>,
) -> Step {
    let builder = StepBuilder::for_setup(scope, "route_web_socket");
    let matcher = match url.compile(scope) {
        Ok(matcher) => matcher,
        Err(mistake) => return builder.invalid_step(mistake),
    };
    let router = Arc::new(SocketRouter {
        context_scope: scope.context_scope(),
        matcher,
        handler,
        task: HandlerTask::new(scope, "the socket's handler"),
        name: format!("for the socket route {url:?} at {}", builder.plan.call.site),
        sockets: Mutex::default(),
    });
    builder.step_with(router, |attempt, router| {
        router.context_scope.record().note_route_added(router.name.clone());
        let reported_to = Arc::clone(router);
        let on_report = move |socket, report, call| reported_to.on_report(socket, report, call);
        Box::pin(socket::add_route(attempt.scope, &router.matcher.regex, Arc::new(on_report)))
    })
}
