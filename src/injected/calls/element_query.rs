//! Describes to the page scripts which element a call is about.
//!
//! A locator is split into segments: one for each `<iframe>` that it enters, and a last segment for
//! the element itself. Each segment is looked up in one document.
//!
//! The page scripts are Mendwright's own JavaScript, which runs in every document.

use serde_json::{Value, json};

use super::reply::{CallError, CallResult, CaptureSlot, PendingCall};
use super::script_context::{RemoteObject, ScriptContext};
use crate::dom::{ClauseReplacement, SelectorPart};
use crate::protocol::{Reply, Returned};

/// One segment of a locator, in the form that the page scripts read.
#[derive(Clone)]
pub(crate) struct LocatorQuery(Value);

impl LocatorQuery {
    /// Returns the query for the locator of a step, which is one awaited call of a test, such as a
    /// click.
    ///
    /// `aliases` are replacements for outdated parts of locators, which earlier steps have found,
    /// and which apply if the locator matches nothing. With `force`, the scripts act on the element
    /// without first checking that it is usable, for example that nothing covers it. `written` is
    /// the locator as the test wrote it. The scripts keep that text with the element that they
    /// find, to know later which locators have been used for the element.
    pub fn new(
        parts: &[SelectorPart],
        aliases: &[ClauseReplacement],
        force: bool,
        written: Option<&str>,
    ) -> Self {
        Self(json!({ "parts": parts, "aliases": aliases, "force": force, "written": written }))
    }

    /// Returns a query that matches `parts` exactly as they are.
    pub fn of_parts(parts: &[SelectorPart]) -> Self {
        Self(json!({ "parts": parts, "aliases": [] }))
    }

    pub(super) fn to_json(&self) -> Value {
        self.0.clone()
    }
}

/// One segment of a locator, together with the document in which the segment is looked up. Every
/// call looks the element up again.
pub(crate) struct ElementQuery {
    pub context: ScriptContext,
    pub query: LocatorQuery,
    /// The index of the segment within its locator.
    pub segment: usize,
    /// If set, `call` (but not `call_for_element`) also leaves a capture here: a description of the
    /// element by which later runs of the test can recognise it.
    pub capture_slot: Option<CaptureSlot>,
}

impl ElementQuery {
    /// Sends a call that gets this query as its option `query`.
    pub(super) fn call<T>(&self, name: &str, options: Value) -> PendingCall<T> {
        PendingCall::new(self.send(name, options), self.segment, self.capture_slot.clone())
    }

    fn send(&self, name: &str, mut options: Value) -> Reply<Returned> {
        options["query"] = self.query.to_json();
        if self.capture_slot.is_none() {
            return self.context.send(name, options);
        }
        let inner_call = Value::from_iter([("name", name.into()), ("options", options)]);
        self.context.send("readAndCaptureElement", inner_call)
    }

    /// Makes a call that takes only this query and returns an element.
    pub(super) async fn call_for_element(&self, name: &str) -> CallResult<RemoteObject> {
        let options = json!({ "query": self.query.to_json() });
        match self.context.call_for_element(name, options).await {
            Err(CallError::Missing { .. }) => Err(CallError::Missing { segment: self.segment }),
            other => other,
        }
    }
}
