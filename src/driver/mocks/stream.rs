//! Answers a paused request with a body that is sent piece by piece.
//!
//! The protocols can only fulfil a request with a whole body. So the request is sent on to a server
//! in this process, which exists for that one response.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::select;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Bytes, Frame, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::sync::{Notify, mpsc};
use tokio::time::{Instant, sleep};

use crate::driver::{Attempt, BrowserContext, Headers, Obstacle, PausedRequest, Scope};
use crate::error::ErrorKind;
use crate::injected::calls::settle;
use crate::naming::unique_id;
use crate::protocol::{MOCK_SERVER_HOST, ProtocolError};
use crate::sync::lock;

/// How long a write waits for the browser's report that the page has the piece. No report comes if
/// the page does not read the body.
const DELIVERY_TIME: Duration = Duration::from_secs(1);

const DELIVERY_POLL_INTERVAL: Duration = Duration::from_millis(2);

/// The writing end of a streamed response. Dropping it ends the response.
pub(crate) struct MockedStream {
    pieces: Mutex<Option<mpsc::UnboundedSender<Bytes>>>,
    request_id: String,
    written_bytes: AtomicUsize,
    /// Tells the server that the stream has been dropped, so that it stops listening.
    server_stop: Arc<Notify>,
}

/// The response that the server has yet to give.
struct PendingResponse {
    path: String,
    status: u16,
    headers: Headers,
    pieces: Mutex<Option<mpsc::UnboundedReceiver<Bytes>>>,
}

/// Sends the status and the headers in answer to `request`. If that fails, so does the request.
pub(crate) async fn start(
    context: &BrowserContext,
    request: PausedRequest,
    status: u16,
    headers: Headers,
) -> Attempt<MockedStream> {
    let listener = listen(context).await.inspect_err(|_| drop(request.fail()))?;
    let port = listener.local_addr().map_or(0, |address| address.port());
    let (sender, receiver) = mpsc::unbounded_channel();
    let path = format!("/{}", unique_id());
    let url = format!("http://{MOCK_SERVER_HOST}:{port}{path}");
    let response = PendingResponse { path, status, headers, pieces: Mutex::new(Some(receiver)) };
    let server_stop = Arc::new(Notify::new());
    context.runtime().spawn(serve(listener, Arc::new(response), Arc::clone(&server_stop)));
    let stream = MockedStream {
        pieces: Mutex::new(Some(sender)),
        request_id: request.request_id().to_owned(),
        written_bytes: AtomicUsize::new(0),
        server_stop,
    };
    // The protocols do not always say which document has made a request, so all are told.
    let documents = context.pages().into_iter().flat_map(|page| page.responsive_contexts());
    documents.for_each(|document| settle::note_mocked_stream(&document, request.original_url()));
    request.send_to_mock(url).await.map_err(Obstacle::mistake)?;
    Ok(stream)
}

async fn listen(context: &BrowserContext) -> Attempt<TcpListener> {
    let facts = context.in_browser().facts();
    if !facts.can_change_urls {
        let (feature, engine) = ("`route.stream()`".to_owned(), context.settings().engine());
        return Err(ProtocolError::Unsupported { feature, engine }.into());
    }
    if !facts.shares_files {
        let reason = "a remote browser cannot reach the server from which `route.stream()` sends";
        return Err(Obstacle::Fatal(ErrorKind::Unsupported, reason.to_owned()));
    }
    TcpListener::bind("127.0.0.1:0").await.map_err(|error| {
        Obstacle::Fatal(ErrorKind::Other, format!("no port is free for the stream: {error}"))
    })
}

/// Accepts connections until a while after `stop` is notified. A short stream may have been written
/// and dropped before the browser connects.
async fn serve(listener: TcpListener, response: Arc<PendingResponse>, stop: Arc<Notify>) {
    let accept = async {
        while let Ok((connection, _)) = listener.accept().await {
            let response = Arc::clone(&response);
            let answer = service_fn(move |request| answer(request, Arc::clone(&response)));
            tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(connection), answer));
        }
    };
    let stopped = async {
        stop.notified().await;
        sleep(Duration::from_secs(30)).await;
    };
    select(pin!(accept), pin!(stopped)).await;
}

/// Answers the browser's request, and its CORS preflight. The browser takes this server for another
/// origin than the page's, so everything is allowed.
async fn answer(
    request: Request<Incoming>,
    pending: Arc<PendingResponse>,
) -> http::Result<Response<impl hyper::body::Body<Data = Bytes, Error = Infallible>>> {
    let (head, body) = request.into_parts();
    let _ = body.collect().await;
    let is_preflight = head.headers.contains_key("access-control-request-method");
    let is_for_stream = head.uri.path() == pending.path && !is_preflight;
    let mut pieces = if is_for_stream { lock(&pending.pieces).take() } else { None };
    let mut response = Response::builder().status(if is_preflight { 204 } else { 404 });
    if pieces.is_some() {
        let names = Vec::from_iter(pending.headers.iter().map(|(name, _)| name.as_str()));
        response = response
            .status(pending.status)
            .header("access-control-expose-headers", names.join(","));
        // The browser rejects a response that has one of the headers below twice.
        let is_set_below = |name: &str| name.starts_with("access-control-allow-");
        for (name, value) in pending.headers.iter().filter(|(name, _)| !is_set_below(name)) {
            response = response.header(name, value);
        }
    }
    for (asked, allowed) in [
        ("origin", "access-control-allow-origin"),
        ("access-control-request-method", "access-control-allow-methods"),
        ("access-control-request-headers", "access-control-allow-headers"),
    ] {
        if let Some(value) = head.headers.get(asked) {
            response = response.header(allowed, value);
        }
    }
    let frames = futures_util::stream::poll_fn(move |task| match &mut pieces {
        Some(pieces) => pieces.poll_recv(task).map(|piece| piece.map(Frame::data).map(Ok)),
        None => None.into(),
    });
    response
        .header("access-control-allow-credentials", "true")
        // Without this, the browser holds the first kilobyte back to guess the type of the content.
        .header("x-content-type-options", "nosniff")
        .body(StreamBody::new(frames))
}

impl MockedStream {
    /// Sends a piece, and waits until the page has it. Returns false if the response has ended, or
    /// the page has stopped reading it. `context` is the scope of the request's whole context.
    pub async fn write(&self, context: &Scope, piece: Vec<u8>) -> bool {
        let total = self.written_bytes.fetch_add(piece.len(), Ordering::Relaxed) + piece.len();
        let was_sent = lock(&self.pieces).as_ref().is_some_and(|it| it.send(piece.into()).is_ok());
        was_sent && self.await_delivery(context, total).await
    }

    /// Ends the response, and waits until the page knows.
    pub async fn end(&self, context: &Scope) {
        lock(&self.pieces).take();
        self.await_delivery(context, usize::MAX).await;
    }

    /// Waits until the page has been given `bytes` of the body, or the request has ended. Returns
    /// false if it has ended with fewer bytes.
    async fn await_delivery(&self, context: &Scope, bytes: usize) -> bool {
        let limit = Instant::now() + DELIVERY_TIME;
        let mut has_failed = false;
        while Instant::now() < limit {
            let request = context.context().history().request_with_id(&self.request_id);
            if let Some(request) = request {
                let has_arrived = request.received_bytes.load(Ordering::Relaxed) >= bytes;
                has_failed = !has_arrived && request.has_ended();
                if has_arrived || has_failed {
                    break;
                }
            }
            sleep(DELIVERY_POLL_INTERVAL).await;
        }
        context.expect_queued_tasks();
        !has_failed
    }
}

impl Drop for MockedStream {
    fn drop(&mut self) {
        self.server_stop.notify_one();
    }
}
