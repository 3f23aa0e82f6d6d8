//! References to things inside a page, and the untyped way of calling Mendwright's scripts through
//! them. The other files of this folder wrap each call in a typed function.
//!
//! Mendwright's scripts are its own JavaScript, which runs in every document. A call names one of
//! their functions, and passes it one JSON argument.

use serde_json::Value;

use super::reply::{CallError, CallResult, PendingCall, json_of_value};
use crate::protocol::cdp::runtime::{CallArgument, CallFunctionOnParams, ReleaseObjectParams};
use crate::protocol::cdp::{PendingReply, Session};

/// A JavaScript execution context of one document.
///
/// Each document has a context for the page's own scripts, and an isolated context for Mendwright's
/// scripts. The calls in this folder work only in the isolated context.
#[derive(Clone)]
pub(crate) struct ScriptContext {
    pub session: Session,
    /// The id of the frame that shows the document.
    pub frame: String,
    /// The context's number. Other browser processes reuse the numbers, so this is only for
    /// commands that do not accept `unique_id`.
    pub id: i64,
    pub unique_id: String,
}

impl ScriptContext {
    /// Sends the call `name` at once, and returns the browser's raw answer.
    pub(super) fn send(&self, name: &str, argument: Value) -> PendingReply {
        // The argument is sent as a value and never as source code, so text cannot run as code. The
        // name and the argument are sent as one array, which saves time because the browser
        // compiles each argument of the command separately.
        let call = Some(Value::Array(vec![name.into(), argument]));
        self.session.call(CallFunctionOnParams {
            unique_context_id: Some(self.unique_id.clone()),
            arguments: Some(vec![CallArgument { value: call, ..CallArgument::default() }]),
            await_promise: Some(true),
            ..CallFunctionOnParams::new("call => mendwright(...call)")
        })
    }

    /// Sends a call whose result is JSON that is read as a `T`, and not a reference to an object.
    pub(super) fn call<T>(&self, name: &str, argument: Value) -> PendingCall<T> {
        PendingCall::new(self.send(name, argument), 0, None)
    }

    /// Makes a call that returns an element.
    pub(super) async fn call_for_element(
        &self,
        name: &str,
        argument: Value,
    ) -> CallResult<RemoteObject> {
        let reply = self.send(name, argument).await.map_err(CallError::Protocol)?;
        let result = &reply["result"];
        if let Some(id) = result["objectId"].as_str().filter(|_| result["subtype"] == "node") {
            return Ok(RemoteObject { session: self.session.clone(), id: id.to_owned() });
        }
        json_of_value(&reply, 0)?;
        Err(CallError::DocumentReplaced)
    }
}

/// A reference to a JavaScript object in the page. Dropping the reference releases the object.
pub(crate) struct RemoteObject {
    pub session: Session,
    pub id: String,
}

impl RemoteObject {
    /// Sends a call that gets this object as its option `element`. The object must belong to the
    /// isolated context.
    pub(super) fn call<T>(&self, name: &str, options: Value) -> PendingCall<T> {
        PendingCall::new(self.send(name, options), 0, None)
    }

    fn send(&self, name: &str, options: Value) -> PendingReply {
        let arguments = [name.into(), options]
            .map(|value| CallArgument { value: Some(value), ..CallArgument::default() });
        self.session.call(CallFunctionOnParams {
            object_id: Some(self.id.clone().into()),
            arguments: Some(arguments.to_vec()),
            await_promise: Some(true),
            ..CallFunctionOnParams::new(
                "function (name, options) { return mendwright(name, { ...options, element: this }); }",
            )
        })
    }
}

impl Drop for RemoteObject {
    fn drop(&mut self) {
        self.session.notify(ReleaseObjectParams::new(self.id.clone()));
    }
}
