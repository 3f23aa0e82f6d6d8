//! Reads the reply to a call into the page scripts: a value, or the reason why there is no value.
//!
//! The page scripts are Mendwright's own JavaScript, which runs in every document.

use std::marker::PhantomData;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::de::StrRead;
use serde_json::{Deserializer, Value};

use crate::dom::ElementCapture;
use crate::protocol::{ProtocolError, Reply, Returned};
use crate::sync::lock;

pub(crate) type CallResult<T> = Result<T, CallError>;

/// Why a call into the page scripts gave no value.
#[derive(Debug)]
pub(crate) enum CallError {
    /// The call threw, or the browser did not carry it out, for example because the document has
    /// gone.
    Protocol(ProtocolError),
    /// The script has sent an unreadable reply, which is a bug in Mendwright.
    ScriptFailed(String),
    /// The call should have returned an element, but the document was being replaced.
    DocumentReplaced,
    /// No element matches the locator's segment with this index. A locator has one segment for each
    /// frame that it enters, and a last segment for the element.
    Missing { segment: usize },
    /// Several elements match, and `matches` describes them.
    Many { reason: String, matches: Vec<String> },
    /// The element is there but is not ready, and waiting may help.
    Unready(String),
    /// The test has asked for something impossible, and waiting cannot help.
    Mistake(String),
}

/// A shared place in which a call leaves a capture of its element: a small description of the
/// element, for recognising it in later runs. Taking the capture during a call that is made anyway
/// saves a round trip to the page.
#[derive(Clone, Debug, Default)]
pub(crate) struct CaptureSlot(Arc<Mutex<Option<ElementCapture>>>);

impl CaptureSlot {
    /// Returns the capture, and leaves the slot empty.
    pub fn take(&self) -> Option<ElementCapture> {
        lock(&self.0).take()
    }

    pub fn set(&self, capture: Option<ElementCapture>) {
        *lock(&self.0) = capture;
    }
}

/// A call that has been sent. Awaiting gives the result, and dropping does not cancel the call.
pub(crate) struct PendingCall<T> {
    call: UntypedCall,
    output: PhantomData<fn() -> T>,
}

impl<T> PendingCall<T> {
    pub(super) fn new(
        answer: Reply<Returned>,
        segment: usize,
        capture_slot: Option<CaptureSlot>,
    ) -> Self {
        Self { call: UntypedCall { answer, segment, capture_slot }, output: PhantomData }
    }
}

impl<T: DeserializeOwned> Future for PendingCall<T> {
    type Output = CallResult<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let mut value = None;
        let outcome = self.call.poll(context, &mut |parser| {
            value = Some(T::deserialize(parser)?);
            Ok(())
        });
        match outcome {
            Poll::Pending => Poll::Pending,
            Poll::Ready(Ok(())) => Poll::Ready(Ok(value.expect("the value has been read"))),
            Poll::Ready(Err(error)) => Poll::Ready(Err(error)),
        }
    }
}

/// The part of a [`PendingCall`] that is the same for every type of value, and so is compiled once.
struct UntypedCall {
    answer: Reply<Returned>,
    /// The index to report in [`CallError::Missing`].
    segment: usize,
    /// If set, the reply is a pair of the value and a capture that goes into this slot.
    capture_slot: Option<CaptureSlot>,
}

/// Reads one value from a JSON parser, and stores the value for the caller.
type ValueReader<'a> = dyn FnMut(&mut Deserializer<StrRead<'_>>) -> serde_json::Result<()> + 'a;

impl UntypedCall {
    /// Once the reply has come, passes its value to `read_value` and fills the capture slot.
    fn poll(
        &mut self,
        context: &mut Context<'_>,
        read_value: &mut ValueReader<'_>,
    ) -> Poll<CallResult<()>> {
        let reply = ready!(self.answer.as_mut().poll(context));
        let reply = reply.map_err(CallError::Protocol)?.into_value();
        let json = json_of_value(&reply, self.segment)?;
        match &self.capture_slot {
            Some(slot) => slot.set(read_value_and_capture(json, read_value)?),
            None => {
                let mut parser = Deserializer::from_str(json);
                read_value(&mut parser).map_err(unreadable)?;
                parser.end().map_err(unreadable)?;
            }
        }
        Poll::Ready(Ok(()))
    }
}

/// Reads the JSON text `[value,capture]` in one pass, and returns the capture. The value goes to
/// `read_value`. The text is split by hand, because parsing it as a tuple would compile a further
/// parser for each type of value.
fn read_value_and_capture(
    json: &str,
    read_value: &mut ValueReader<'_>,
) -> CallResult<Option<ElementCapture>> {
    let no_pair = || CallError::ScriptFailed("expected a value and a capture".to_owned());
    let pair =
        json.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).ok_or_else(no_pair)?;
    let mut parser = Deserializer::from_str(pair);
    read_value(&mut parser).map_err(unreadable)?;
    // A parser reveals its position only after it has been turned into a stream.
    let value_end = parser.into_iter::<IgnoredAny>().byte_offset();
    let capture = pair[value_end..].strip_prefix(',').ok_or_else(no_pair)?;
    serde_json::from_str(capture).map_err(unreadable)
}

/// What a script reports when it cannot carry out a call.
#[derive(Deserialize)]
struct ReportedObstacle {
    kind: String,
    reason: String,
    matches: Vec<String>,
}

/// Returns the JSON text of the value in `reply`, which a call has returned.
///
/// The scripts return either `{"Ok":value}` or `{"Err":obstacle}` as a string, where `obstacle` is
/// a `ReportedObstacle`. An obstacle becomes a `CallError`. Removing that wrapper
/// here keeps the code that is compiled for each type of value small.
pub(super) fn json_of_value(reply: &Value, segment: usize) -> CallResult<&str> {
    let json = reply.as_str().unwrap_or_default();
    let content_after = |start| json.strip_prefix(start)?.strip_suffix('}');
    if let Some(value) = content_after(r#"{"Ok":"#) {
        return Ok(value);
    }
    let obstacle = content_after(r#"{"Err":"#).unwrap_or_default();
    let ReportedObstacle { kind, reason, matches } =
        serde_json::from_str(obstacle).map_err(unreadable)?;
    Err(match kind.as_str() {
        "missing" => CallError::Missing { segment },
        "many" => CallError::Many { reason, matches },
        "unready" => CallError::Unready(reason),
        _ => CallError::Mistake(reason),
    })
}

fn unreadable(error: serde_json::Error) -> CallError {
    CallError::ScriptFailed(error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value_in_pair(json: &str) -> CallResult<Value> {
        let mut value = Value::Null;
        read_value_and_capture(json, &mut |parser| {
            value = Value::deserialize(parser)?;
            Ok(())
        })?;
        Ok(value)
    }

    #[test]
    fn a_value_of_any_kind_is_split_from_its_capture() {
        for json in ["null", "true", "12", "-1.5", r#""é,]""#, "[1,[2]]", r#"{"a":1,"b":2}"#] {
            assert_eq!(value_in_pair(&format!("[{json},null]")).unwrap().to_string(), json);
        }
    }

    #[test]
    fn a_reply_that_is_no_pair_is_unreadable() {
        for json in ["1", "[]", "[1]", "[1,null,null]"] {
            assert!(matches!(value_in_pair(json), Err(CallError::ScriptFailed(_))), "{json}");
        }
    }
}
