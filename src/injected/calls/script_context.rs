//! References to things inside a page, and the untyped way of calling Mendwright's scripts through
//! them. The other files of this folder wrap each call in a typed function.
//!
//! Mendwright's scripts are its own JavaScript, which runs in every document. A call names one of
//! their functions, and passes it one JSON argument.

use std::sync::Arc;

use serde_json::Value;

use super::reply::{CallError, CallResult, PendingCall, json_of_value};
use crate::protocol::{ObjectId, Realm, Reply, Returned};

/// A realm (a JavaScript global scope) of one document.
///
/// Each document has a realm for the page's own scripts, and an isolated realm for Mendwright's
/// scripts. The calls in this folder work only in the isolated realm.
#[derive(Clone)]
pub(crate) struct ScriptContext {
    pub realm: Arc<dyn Realm>,
    /// The id of the frame that shows the document.
    pub frame: String,
}

impl ScriptContext {
    /// Returns an id that no other realm has.
    pub fn id(&self) -> &str {
        self.realm.id()
    }

    /// Sends the call `name` at once, and returns the browser's raw answer.
    pub(super) fn send(&self, name: &str, argument: Value) -> Reply<Returned> {
        // The argument is sent as a value and never as source code, so text cannot run as code. The
        // name and the argument are sent as one array, which saves time because Chromium compiles
        // each argument of the command separately.
        let call = Value::Array(vec![name.into(), argument]);
        self.realm.call("call => mendwright(...call)", call, None)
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
        match self.send(name, argument).await.map_err(CallError::Protocol)? {
            Returned::Element(id) => Ok(RemoteObject { realm: Arc::clone(&self.realm), id }),
            other => json_of_value(&other.into_value(), 0).and(Err(CallError::DocumentReplaced)),
        }
    }
}

/// A reference to a JavaScript object in the page. Dropping the reference releases the object.
pub(crate) struct RemoteObject {
    pub realm: Arc<dyn Realm>,
    pub id: ObjectId,
}

impl RemoteObject {
    /// Sends a call that gets this object as its option `element`. The object must belong to the
    /// isolated realm.
    pub(super) fn call<T>(&self, name: &str, options: Value) -> PendingCall<T> {
        let function = "([name, options], element) => mendwright(name, { ...options, element })";
        let call = Value::Array(vec![name.into(), options]);
        PendingCall::new(self.realm.call(function, call, Some(&self.id)), 0, None)
    }
}

impl Drop for RemoteObject {
    fn drop(&mut self) {
        self.realm.release(&self.id);
    }
}
