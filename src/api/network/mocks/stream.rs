//! [`ResponseStream`], a mocked response whose body the test sends piece by piece.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;

use crate::api::handlers::task::is_in_handler;
use crate::api::step::builder::StepBuilder;
use crate::api::{Fulfill, Step};
use crate::driver::Obstacle;
use crate::driver::mocks::stream::{self, MockedStream};
use crate::error::{ErrorKind, Result};
use crate::session::StepScope;

const EVENT_STREAM: &str = "text/event-stream";

/// The start of the response that [`Route::stream`](crate::Route::stream) gives when it is awaited.
///
/// The status is 200. The content type is `text/event-stream` if the request accepts that, and else
/// `text/plain`.
#[derive(Debug)]
#[must_use = "the request is not answered until this is awaited"]
pub struct StartStream(Fulfill);

impl StartStream {
    pub(crate) fn new(answer: Fulfill) -> Self {
        Self(answer)
    }

    /// Sets the HTTP status.
    pub fn status(self, status: u16) -> Self {
        Self(self.0.status(status))
    }

    /// Sets a header. A streamed response cannot set a cookie.
    pub fn header(self, name: impl AsRef<str>, value: impl AsRef<str>) -> Self {
        let checked = match name.as_ref().eq_ignore_ascii_case("set-cookie") {
            true => Err("a streamed response cannot set a cookie; use `add_cookies`".to_owned()),
            false => Ok(()),
        };
        Self(self.0.header(name, value).note_mistake(checked))
    }

    /// Sets the `content-type` header.
    pub fn content_type(self, content_type: impl AsRef<str>) -> Self {
        Self(self.0.content_type(content_type))
    }
}

impl IntoFuture for StartStream {
    type Output = Result<ResponseStream>;
    type IntoFuture = Pin<Box<dyn Future<Output = Result<ResponseStream>> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        let request = self.0.request();
        let scope = Arc::clone(&request.context_scope);
        let wants_events = request.header("accept").is_some_and(|it| it.contains(EVENT_STREAM));
        let usual_type = if wants_events { EVENT_STREAM } else { "text/plain; charset=utf-8" };
        Box::pin(async move {
            let (paused, status, headers) =
                self.0.with_default_content_type(usual_type).into_head()?;
            // During `sign_in_once`, the request is from another context than the route's own.
            let page_scope = paused.page_id().and_then(|id| scope.find_page_scope(id));
            let scope = page_scope.map_or(scope, |page| page.context_scope());
            let started = stream::start(scope.driver.context(), paused, status, headers).await;
            Ok(ResponseStream { scope, stream: Arc::new(started.map_err(Obstacle::into_error)?) })
        })
    }
}

/// The body of a mocked response, which the page gets piece by piece. Clones are the same stream.
/// The response ends with [`end`](Self::end), or when the last clone is dropped.
///
/// Each write waits up to 1 s until the page has the piece. To check the page between two pieces,
/// pass the stream from the handler to the test through a channel. If the page has stopped reading,
/// a write fails in the test itself, and does nothing in a handler.
#[derive(Clone)]
pub struct ResponseStream {
    scope: Arc<StepScope>,
    stream: Arc<MockedStream>,
}

impl ResponseStream {
    /// Sends text or bytes as they are.
    #[track_caller]
    pub fn write(&self, piece: impl Into<Vec<u8>>) -> Step {
        self.write_step("stream.write", piece.into())
    }

    /// Sends a server-sent event with this data, which may have several lines.
    #[track_caller]
    pub fn send_event(&self, data: impl AsRef<str>) -> Step {
        self.write_step("stream.send_event", event_text(data.as_ref()).into())
    }

    /// Sends a server-sent event that the page's listeners for `name` get.
    #[track_caller]
    pub fn send_named_event(&self, name: impl AsRef<str>, data: impl AsRef<str>) -> Step {
        let (name, step_name) = (name.as_ref(), "stream.send_named_event");
        if name.contains(['\r', '\n']) {
            let builder = StepBuilder::for_setup(&self.scope, step_name);
            return builder.invalid_step("the name of an event holds a line break".to_owned());
        }
        self.write_step(step_name, format!("event: {name}\n{}", event_text(data.as_ref())).into())
    }

    /// Ends the response. An `EventSource` then connects again, as it would with a real server.
    #[track_caller]
    pub fn end(&self) -> Step {
        StepBuilder::for_setup(&self.scope, "stream.end").step_with(
            Arc::clone(&self.stream),
            |attempt, stream| {
                Box::pin(async move {
                    stream.end(attempt.scope).await;
                    Ok(())
                })
            },
        )
    }

    #[track_caller]
    fn write_step(&self, name: &str, piece: Vec<u8>) -> Step {
        self.scope.record().reject_formatted_secret(&String::from_utf8_lossy(&piece));
        let data = (Arc::clone(&self.stream), piece, is_in_handler());
        StepBuilder::for_setup(&self.scope, name).step_with(
            data,
            |attempt, (stream, piece, is_in_handler)| {
                Box::pin(async move {
                    if stream.write(attempt.scope, piece.clone()).await || *is_in_handler {
                        return Ok(());
                    }
                    let reason = "the response has ended, or the page has stopped reading it";
                    Err(Obstacle::Fatal(ErrorKind::Navigation, reason.to_owned()))
                })
            },
        )
    }
}

/// Returns the lines of a server-sent event that carry `data`, and the empty line that ends it.
fn event_text(data: &str) -> String {
    let data = data.replace("\r\n", "\n");
    data.split(['\r', '\n']).map(|line| format!("data: {line}\n")).collect::<String>() + "\n"
}

impl fmt::Debug for ResponseStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ResponseStream")
    }
}
