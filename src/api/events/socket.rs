//! [`WebSocket`], a socket between a page and a server that a test watches.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use super::closing::{closing_builder, closing_step};
use super::listening::{listen_to_state, on_close_method};
use super::lists::list_builder;
use crate::api::handlers::register::{BoxedHandler, box_listener};
use crate::api::step::builder::StepBuilder;
use crate::api::{Listener, ListenerReturn, Step};
use crate::driver::{Obstacle, WatchedSocket, WebSocketMessage};
use crate::operation::StepKind;
use crate::redact::mask_all_url_values;
use crate::session::StepScope;
use crate::sync::lock;

/// A WebSocket that a page or a worker has opened. It can only be watched. To stand in for its
/// server, use [`route_web_socket`](crate::Page::route_web_socket).
///
/// ```no_run
/// # use mendwright::prelude::*;
/// # async fn example(page: Page) -> Result {
/// let opened = page.wait_for_web_socket();
/// page.goto("/chat").await?;
/// let socket = opened.await?;
/// page.get_by_label("Message").press("Enter").await?;
/// assert_eq!(socket.frames_sent().await?, ["hello".into()]);
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct WebSocket {
    pub(super) scope: Arc<StepScope>,
    pub(super) watched: Arc<WatchedSocket>,
}

impl WebSocket {
    /// Returns the URL that the socket has connected to.
    pub fn url(&self) -> &str {
        &self.watched.url
    }

    /// Returns whether the socket has closed.
    pub fn is_closed(&self) -> bool {
        self.watched.is_closed.load(SeqCst)
    }

    /// Returns the browser's message, if the connection has failed.
    pub fn error(&self) -> Option<&str> {
        self.watched.error.get().map(String::as_str)
    }

    /// Gives the messages that the page has sent, oldest first, once the page has settled.
    #[track_caller]
    pub fn frames_sent(&self) -> Step<Vec<WebSocketMessage>> {
        self.list_frames("socket.frames_sent", true)
    }

    /// Gives the messages that the page has received, oldest first, once the page has settled.
    #[track_caller]
    pub fn frames_received(&self) -> Step<Vec<WebSocketMessage>> {
        self.list_frames("socket.frames_received", false)
    }

    /// Waits until the page has sent a message for which `condition` holds, or gives the first such
    /// message that it has already sent.
    #[track_caller]
    pub fn wait_for_frame_sent(
        &self,
        condition: impl Fn(&WebSocketMessage) -> bool + Send + Sync + 'static,
    ) -> Step<WebSocketMessage> {
        self.wait_for_frame("socket.wait_for_frame_sent", true, Box::new(condition))
    }

    /// Like [`wait_for_frame_sent`](Self::wait_for_frame_sent), for a message that the page
    /// receives.
    #[track_caller]
    pub fn wait_for_frame_received(
        &self,
        condition: impl Fn(&WebSocketMessage) -> bool + Send + Sync + 'static,
    ) -> Step<WebSocketMessage> {
        self.wait_for_frame("socket.wait_for_frame_received", false, Box::new(condition))
    }

    /// Waits until the socket has closed.
    #[track_caller]
    pub fn wait_for_close(&self) -> Step {
        let builder = closing_builder(&self.scope, "socket.wait_for_close").observing_only();
        let socket = self.clone();
        closing_step(builder, "the socket is still open", Box::new(move || socket.is_closed()))
    }

    /// Calls `listener` for each message that the page has sent or will send on this socket.
    #[track_caller]
    pub fn on_frame_sent<H, R, K>(&self, listener: H) -> Listener
    where
        H: FnOnce(WebSocketMessage) -> R + Clone + Send + Sync + 'static,
        R: ListenerReturn<K>,
    {
        self.listen_to_frames(true, box_listener(listener))
    }

    /// Calls `listener` for each message that the page has received or will receive on this socket.
    #[track_caller]
    pub fn on_frame_received<H, R, K>(&self, listener: H) -> Listener
    where
        H: FnOnce(WebSocketMessage) -> R + Clone + Send + Sync + 'static,
        R: ListenerReturn<K>,
    {
        self.listen_to_frames(false, box_listener(listener))
    }

    on_close_method! {
        /// Calls `listener` when the socket has closed.
    }

    /// A listener for a socket's messages is often added by a listener for new sockets, which runs
    /// only after the first messages have come. So it is given the earlier messages too.
    #[track_caller]
    fn listen_to_frames(
        &self,
        is_sent: bool,
        listener: BoxedHandler<WebSocketMessage>,
    ) -> Listener {
        let watched = Arc::clone(&self.watched);
        let next_number = AtomicU64::new(0);
        listen_to_state(
            &self.scope,
            Box::new(move || {
                let frames = lock(&watched.frames);
                let new =
                    frames.kept(None).rev().take_while(|it| it.number >= next_number.load(SeqCst));
                let new = Vec::from_iter(new);
                if let Some(newest) = new.first() {
                    next_number.store(newest.number + 1, SeqCst);
                }
                let wanted = new.iter().rev().filter(|frame| frame.is_sent == is_sent);
                wanted.map(|frame| listener(frame.message.clone())).collect()
            }),
        )
    }

    #[track_caller]
    fn list_frames(&self, name: &str, is_sent: bool) -> Step<Vec<WebSocketMessage>> {
        list_builder(&self.scope, name).step_with(
            (self.clone(), is_sent),
            |_, (socket, is_sent)| {
                let all = lock(&socket.watched.frames)
                    .all_if_complete(None, "use `on_frame_sent` or `on_frame_received`");
                let messages = all.map(|all| {
                    all.iter()
                        .filter(|it| it.is_sent == *is_sent)
                        .map(|it| it.message.clone())
                        .collect()
                });
                Box::pin(std::future::ready(messages))
            },
        )
    }

    #[track_caller]
    fn wait_for_frame(
        &self,
        name: &str,
        is_sent: bool,
        condition: MessageCondition,
    ) -> Step<WebSocketMessage> {
        self.wait_builder(name).step_with(
            (self.clone(), is_sent, condition),
            |_, (socket, is_sent, condition)| {
                let frames = Vec::from_iter(lock(&socket.watched.frames).kept(None).cloned());
                let found =
                    frames.iter().find(|it| it.is_sent == *is_sent && condition(&it.message));
                let none = || Obstacle::Pending("there has been no such message".to_owned());
                Box::pin(std::future::ready(
                    found.map(|frame| frame.message.clone()).ok_or_else(none),
                ))
            },
        )
    }

    #[track_caller]
    fn wait_builder(&self, name: &str) -> StepBuilder {
        StepBuilder::new(&self.scope, name, StepKind::Wait, None)
            .observing_only()
            .waiting_for_outcome()
    }
}

type MessageCondition = Box<dyn Fn(&WebSocketMessage) -> bool + Send + Sync>;

impl fmt::Debug for WebSocket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "WebSocket({})", mask_all_url_values(self.url()))
    }
}
