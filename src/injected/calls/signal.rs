//! The signals that the page scripts send to Rust without being asked. Each signal is a line of
//! text, such as `begun 3`, and this file is the only place that parses those lines.
//!
//! The page scripts are Mendwright's own JavaScript, which runs in every document.

/// A signal from the page scripts.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Signal<'a> {
    /// The page is about to send a body to this URL that is too large for the browser to intercept.
    LargeUpload(&'a str),
    /// The page is about to send a request that includes credentials to this URL.
    RequestWithCredentials(&'a str),
    /// The page is about to send a synchronous `XMLHttpRequest` to this URL.
    SynchronousRequest(&'a str),
    /// The page has copied this content, which is JSON text, to the clipboard.
    Copied(&'a str),
    /// The page wants to read the clipboard, and is waiting for an answer.
    ReadingClipboard,
    /// The script at this URL, which the page has given to a new worker, could not be loaded or
    /// parsed.
    WorkerNotStarted(&'a str),
    /// The page has terminated a worker whose script is at this URL.
    WorkerTerminated(&'a str),
    /// A message for the inspector, as JSON.
    Inspector(&'a str),
    Input(InputSignal<'a>),
    /// Something in the page has changed, so an action or assertion that is waiting should check
    /// the page again.
    Changed,
}

/// A signal about an input, such as a click or a key press, that the test has sent. A page's inputs
/// are numbered, and a `u64` below is such a number. A `&str` is a request, given as its method and
/// URL with a space between them.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum InputSignal<'a> {
    /// The document has been told that this input is about to be sent.
    Begun(u64),
    /// The first event of this input has reached the intended element. Where a document's own
    /// scripts are disabled, as in a sandboxed frame, Mendwright's scripts can be called but get no
    /// events. There they send this signal before the input.
    Landed(u64),
    /// The document has finished checking where this input's events go, and none that it checked
    /// has missed the intended element.
    Done(u64),
    /// The last input has caused this request.
    CausedRequest(&'a str),
    /// The last input has caused a message to a server over a socket.
    SentSocketMessage,
    /// This request of the last input has failed.
    RequestFailed(&'a str),
    /// This request, a retry of a request that had failed, has succeeded.
    RequestRecovered(&'a str),
    /// The page has visibly changed after a request failed.
    ReactedToFailure,
}

impl<'a> Signal<'a> {
    /// Parses a signal. Text that is no other signal counts as [`Signal::Changed`].
    pub fn parse(text: &'a str) -> Self {
        if let Some(url) = text.strip_prefix("uploading ") {
            Self::LargeUpload(url)
        } else if let Some(url) = text.strip_prefix("sending with credentials ") {
            Self::RequestWithCredentials(url)
        } else if let Some(url) = text.strip_prefix("sending synchronously ") {
            Self::SynchronousRequest(url)
        } else if let Some(content) = text.strip_prefix("copied ") {
            Self::Copied(content)
        } else if let Some(url) = text.strip_prefix("worker not started ") {
            Self::WorkerNotStarted(url)
        } else if let Some(url) = text.strip_prefix("worker terminated ") {
            Self::WorkerTerminated(url)
        } else if let Some(json) = text.strip_prefix("inspector ") {
            Self::Inspector(json)
        } else if text == "reading clipboard" {
            Self::ReadingClipboard
        } else {
            InputSignal::parse(text).map_or(Self::Changed, Self::Input)
        }
    }
}

impl<'a> InputSignal<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (event, subject) = text.split_once(' ')?;
        Some(match event {
            "begun" => Self::Begun(subject.parse().ok()?),
            "landed" => Self::Landed(subject.parse().ok()?),
            "done" => Self::Done(subject.parse().ok()?),
            "caused" => Self::CausedRequest(subject),
            "messaged" => Self::SentSocketMessage,
            "failed" => Self::RequestFailed(subject),
            "recovered" => Self::RequestRecovered(subject),
            "reacted" => Self::ReactedToFailure,
            _ => return None,
        })
    }
}
