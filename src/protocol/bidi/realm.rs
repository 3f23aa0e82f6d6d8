//! A realm in Firefox.
//!
//! A command can name a realm by its id, but Firefox then asks every document of the browser for
//! its realms, which is slow and hangs if any page does. So commands name the realm's frame
//! instead. To keep a call from reaching a later document of that frame, the call also names an
//! object of the realm, called its anchor. In any other realm, Firefox refuses the call before it
//! runs.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};

use super::connection::{Connection, done, unsupported};
use crate::protocol::interface::json::text_at;
use crate::protocol::interface::{
    ISOLATED_WORLD_NAME, MARK_ELEMENT, NodeReference, ObjectId, ProtocolError, REMOVE_MARK, Realm,
    Reply, Returned, ready, serialized,
};

/// An `ObjectId` is either this prefix and an element's shared id, which is valid in both realms of
/// the element's document and need not be released, or else the handle of an object.
const ELEMENT_PREFIX: &str = "element ";

pub(super) struct BidiRealm {
    /// Empty for the stand-in that `current` returns.
    pub id: String,
    connection: Arc<Connection>,
    page: String,
    frame: String,
    is_isolated: bool,
    /// The handle of the anchor.
    anchor: Option<String>,
}

impl BidiRealm {
    /// Returns a stand-in for one of the realms of whichever document `frame` shows when a call
    /// arrives.
    pub fn current(
        connection: &Arc<Connection>,
        page: &str,
        frame: &str,
        is_isolated: bool,
    ) -> Self {
        Self {
            id: String::new(),
            connection: Arc::clone(connection),
            page: page.to_owned(),
            frame: frame.to_owned(),
            is_isolated,
            anchor: None,
        }
    }

    /// Turns a stand-in into the one realm with this id. `anchor` is an object of that realm, as
    /// the browser has described it.
    pub fn anchored(self, id: String, anchor: &Value) -> Self {
        Self { id, anchor: Some(text_at(anchor, "/handle")), ..self }
    }

    pub fn target(&self) -> Value {
        let mut target = json!({ "context": self.frame });
        if self.is_isolated {
            target["sandbox"] = ISOLATED_WORLD_NAME.into();
        }
        target
    }

    fn send(&self, method: &str, mut params: Value) -> Reply<Value> {
        params["target"] = self.target();
        self.connection.call_for_page(&self.page, method, params)
    }

    /// Calls `function` with arguments that are in the protocol's form, and gives the protocol's
    /// description of its value.
    pub fn call_function(&self, function: &str, arguments: Vec<Value>) -> Reply<Value> {
        let mut params = json!({
            "functionDeclaration": function,
            "awaitPromise": true,
            "serializationOptions": { "maxObjectDepth": 0 },
        });
        params["arguments"] = Value::Array(arguments);
        if let Some(handle) = &self.anchor {
            params["this"] = json!({ "handle": handle });
        }
        let reply = self.send("script.callFunction", params);
        Box::pin(async move { result_of(reply.await?) })
    }
}

impl Realm for BidiRealm {
    fn id(&self) -> &str {
        &self.id
    }

    /// An expression cannot name the anchor, so it may run in a later document of the frame. That
    /// is reported as if the document had gone meanwhile.
    fn evaluate(&self, expression: &str) -> Reply<Returned> {
        let reply =
            self.send("script.evaluate", json!({ "expression": expression, "awaitPromise": true }));
        let id = self.id.clone();
        Box::pin(async move {
            let reply = reply.await?;
            if !id.is_empty() && reply["realm"] != id {
                return Err(ProtocolError::DocumentGone("the document was replaced".to_owned()));
            }
            Ok(returned(result_of(reply)?))
        })
    }

    fn call(&self, function: &str, argument: Value, object: Option<&ObjectId>) -> Reply<Returned> {
        let mut arguments = vec![local_value(argument)];
        arguments.extend(object.map(reference));
        let reply = self.call_function(function, arguments);
        Box::pin(async move { reply.await.map(returned) })
    }

    /// BiDi cannot compile without running. But a script with a syntax error does not start at all,
    /// so the number that this script throws first shows that it has none.
    fn syntax_error(&self, source: &str) -> Reply<Option<String>> {
        let params = json!({ "expression": format!("throw 0;{source}"), "awaitPromise": false });
        let reply = self.send("script.evaluate", params);
        Box::pin(async move {
            let details = &reply.await?["exceptionDetails"];
            Ok((details["exception"]["type"] != "number").then(|| text_at(details, "/text")))
        })
    }

    fn evaluate_as_user(&self, source: &str) -> Reply<Returned> {
        let params = json!({
            "expression": source,
            "awaitPromise": false,
            "userActivation": true,
            "resultOwnership": "root",
            "serializationOptions": { "maxObjectDepth": 0 },
        });
        let reply = self.send("script.evaluate", params);
        Box::pin(async move { Ok(returned(result_of(reply.await?)?)) })
    }

    fn call_as_user(
        &self,
        function: &str,
        this: &ObjectId,
        element: Option<&ObjectId>,
        arguments: &[Value],
    ) -> Reply<Value> {
        let mut all_arguments = Vec::from_iter(element.map(reference));
        for value in arguments {
            all_arguments.push(local_value(value.clone()));
        }
        let mut params = json!({
            "functionDeclaration": function,
            "this": reference(this),
            "awaitPromise": true,
            "userActivation": true,
        });
        params["arguments"] = Value::Array(all_arguments);
        let reply = self.send("script.callFunction", params);
        Box::pin(async move { serialized::to_json(&result_of(reply.await?)?, "internalId") })
    }

    fn release(&self, object: &ObjectId) {
        if !object.0.starts_with(ELEMENT_PREFIX) {
            drop(self.send("script.disown", json!({ "handles": [object.0] })));
        }
    }

    fn reference_to(&self, element: &ObjectId) -> Reply<NodeReference> {
        ready(Ok(NodeReference(reference(element))))
    }

    fn resolve(&self, node: &NodeReference) -> Reply<ObjectId> {
        // The call fails if the element or its document has gone.
        let found = self.call_function("() => {}", vec![node.0.clone()]);
        let id = ObjectId(format!("{ELEMENT_PREFIX}{}", text_at(&node.0, "/sharedId")));
        Box::pin(async move { found.await.and(Ok(id)) })
    }

    fn frame_in(&self, element: &ObjectId) -> Reply<Option<String>> {
        let window = self.call_function("frame => frame.contentWindow", vec![reference(element)]);
        Box::pin(async move { Ok(window.await?["value"]["context"].as_str().map(str::to_owned)) })
    }

    fn set_files(&self, field: &ObjectId, paths: &[&PathBuf]) -> Reply<()> {
        if paths.iter().any(|path| path.is_dir()) {
            return ready(Err(unsupported("uploading a folder")));
        }
        let files = Vec::from_iter(paths.iter().map(|path| path.display().to_string()));
        let params = json!({ "context": self.frame, "element": reference(field), "files": files });
        done(self.connection.call_for_page(&self.page, "input.setFiles", params))
    }

    fn highlight(&self, element: &ObjectId) -> Reply<()> {
        done(self.call_function(MARK_ELEMENT, vec![local_value(Value::Null), reference(element)]))
    }

    fn hide_highlight(&self) {
        drop(self.call_function(REMOVE_MARK, Vec::new()));
    }
}

/// The realm of a worker. Firefox reports workers, but runs no script of ours in them.
pub(super) struct WorkerRealm(pub String);

fn refuse_in_worker<T: Send + 'static>() -> Reply<T> {
    ready(Err(unsupported("running a script in a worker")))
}

impl Realm for WorkerRealm {
    fn id(&self) -> &str {
        &self.0
    }

    fn evaluate(&self, _: &str) -> Reply<Returned> {
        refuse_in_worker()
    }

    fn call(&self, _: &str, _: Value, _: Option<&ObjectId>) -> Reply<Returned> {
        refuse_in_worker()
    }

    fn syntax_error(&self, _: &str) -> Reply<Option<String>> {
        refuse_in_worker()
    }

    fn evaluate_as_user(&self, _: &str) -> Reply<Returned> {
        refuse_in_worker()
    }

    fn call_as_user(
        &self,
        _: &str,
        _: &ObjectId,
        _: Option<&ObjectId>,
        _: &[Value],
    ) -> Reply<Value> {
        refuse_in_worker()
    }

    fn release(&self, _: &ObjectId) {}

    fn reference_to(&self, _: &ObjectId) -> Reply<NodeReference> {
        refuse_in_worker()
    }

    fn resolve(&self, _: &NodeReference) -> Reply<ObjectId> {
        refuse_in_worker()
    }

    fn frame_in(&self, _: &ObjectId) -> Reply<Option<String>> {
        refuse_in_worker()
    }

    fn set_files(&self, _: &ObjectId, _: &[&PathBuf]) -> Reply<()> {
        refuse_in_worker()
    }

    fn highlight(&self, _: &ObjectId) -> Reply<()> {
        refuse_in_worker()
    }

    fn hide_highlight(&self) {}
}

fn reference(object: &ObjectId) -> Value {
    match object.0.strip_prefix(ELEMENT_PREFIX) {
        Some(shared_id) => json!({ "sharedId": shared_id }),
        None => json!({ "handle": object.0 }),
    }
}

/// Returns the protocol's form of an argument.
pub(super) fn local_value(value: Value) -> Value {
    let (kind, value) = match value {
        Value::Null => return json!({ "type": "null" }),
        Value::Bool(_) => ("boolean", value),
        Value::Number(_) => ("number", value),
        Value::String(_) => ("string", value),
        Value::Array(items) => ("array", items.into_iter().map(local_value).collect()),
        Value::Object(fields) => {
            let pair = |(name, value)| Value::Array(vec![Value::String(name), local_value(value)]);
            ("object", fields.into_iter().map(pair).collect())
        }
    };
    Value::from_iter([("type", kind.into()), ("value", value)])
}

/// Returns the protocol's description of a script's value. Fails if the script threw.
fn result_of(mut reply: Value) -> Result<Value, ProtocolError> {
    match reply.get("exceptionDetails") {
        Some(details) => Err(ProtocolError::Thrown(text_at(details, "/text"))),
        None => Ok(reply["result"].take()),
    }
}

fn returned(mut result: Value) -> Returned {
    match (result["handle"].as_str(), result["sharedId"].as_str()) {
        (Some(handle), _) => Returned::Object(ObjectId(handle.to_owned())),
        (None, Some(id)) => Returned::Element(ObjectId(format!("{ELEMENT_PREFIX}{id}"))),
        (None, None) => serialized::primitive(&text_at(&result, "/type"), result["value"].take()),
    }
}
