//! A realm in Chromium, which CDP calls an execution context.

use std::path::PathBuf;

use serde_json::Value;

use super::commands::dom::{
    self, BackendNodeId, DescribeNodeParams, ResolveNodeParams, Rgba, SetFileInputFilesParams,
};
use super::commands::overlay;
use super::runtime::{
    CallArgument, CallFunctionOnParams, CompileScriptParams, EvaluateParams, ExecutionContextId,
    ReleaseObjectParams, SerializationOptions, SerializationOptionsSerialization,
};
use super::{PendingReply, Session};
use crate::protocol::interface::json::text_at;
use crate::protocol::interface::{
    NodeReference, ObjectId, ProtocolError, Realm, Reply, Returned, serialized,
};

pub(super) struct CdpRealm {
    pub session: Session,
    /// `None` stands for the session's default realm, which is the only one that a worker has.
    pub ids: Option<RealmIds>,
}

pub(super) struct RealmIds {
    /// Other browser processes reuse the numbers, so this is only for commands that do not accept
    /// `unique`.
    pub number: i64,
    pub unique: String,
}

impl CdpRealm {
    pub fn default_of(session: &Session) -> Self {
        Self { session: session.clone(), ids: None }
    }

    fn unique_id(&self) -> Option<String> {
        self.ids.as_ref().map(|ids| ids.unique.clone())
    }

    fn number(&self) -> Option<ExecutionContextId> {
        self.ids.as_ref().map(|ids| ExecutionContextId::new(ids.number))
    }

    fn describe_node(&self, element: &ObjectId) -> PendingReply {
        let object_id = Some(element.0.clone().into());
        self.session.call(DescribeNodeParams { object_id, ..Default::default() })
    }
}

fn by_value(value: Value) -> CallArgument {
    CallArgument { value: Some(value), ..Default::default() }
}

fn by_reference(object: &ObjectId) -> CallArgument {
    CallArgument { object_id: Some(object.0.clone().into()), ..Default::default() }
}

impl Realm for CdpRealm {
    fn id(&self) -> &str {
        self.ids.as_ref().map_or(self.session.id(), |ids| &ids.unique)
    }

    fn evaluate(&self, expression: &str) -> Reply<Returned> {
        let evaluate = EvaluateParams {
            unique_context_id: self.unique_id(),
            await_promise: Some(true),
            ..EvaluateParams::new(expression)
        };
        self.session.call(evaluate).read(returned)
    }

    fn call(&self, function: &str, argument: Value, object: Option<&ObjectId>) -> Reply<Returned> {
        let mut arguments = vec![by_value(argument)];
        arguments.extend(object.map(by_reference));
        let call = CallFunctionOnParams {
            unique_context_id: self.unique_id(),
            arguments: Some(arguments),
            await_promise: Some(true),
            ..CallFunctionOnParams::new(function)
        };
        self.session.call(call).read(returned)
    }

    fn syntax_error(&self, source: &str) -> Reply<Option<String>> {
        let compile = CompileScriptParams {
            execution_context_id: self.number(),
            ..CompileScriptParams::new(source, "", false)
        };
        self.session
            .call(compile)
            .read(|reply| Ok(reply.get("exceptionDetails").map(describe_exception)))
    }

    fn evaluate_as_user(&self, source: &str) -> Reply<Returned> {
        let evaluate = EvaluateParams {
            unique_context_id: self.unique_id(),
            user_gesture: Some(true),
            ..EvaluateParams::new(source)
        };
        self.session.call(evaluate).read(returned)
    }

    fn call_as_user(
        &self,
        function: &str,
        this: &ObjectId,
        element: Option<&ObjectId>,
        arguments: &[Value],
    ) -> Reply<Value> {
        let mut all_arguments = Vec::from_iter(element.map(by_reference));
        for value in arguments {
            all_arguments.push(by_value(value.clone()));
        }
        let deep = SerializationOptions::new(SerializationOptionsSerialization::Deep);
        let reply = self.session.call(CallFunctionOnParams {
            object_id: Some(this.0.clone().into()),
            arguments: Some(all_arguments),
            await_promise: Some(true),
            user_gesture: Some(true),
            serialization_options: Some(deep),
            ..CallFunctionOnParams::new(function)
        });
        let session = self.session.clone();
        Box::pin(async move {
            let result = result_of(reply.await?)?;
            if let Some(id) = result["objectId"].as_str() {
                session.notify(ReleaseObjectParams::new(id.to_owned()));
            }
            serialized::to_json(&result["deepSerializedValue"], "weakLocalObjectReference")
        })
    }

    fn release(&self, object: &ObjectId) {
        self.session.notify(ReleaseObjectParams::new(object.0.clone()));
    }

    fn reference_to(&self, element: &ObjectId) -> Reply<NodeReference> {
        self.describe_node(element)
            .read(|reply| Ok(NodeReference(reply["node"]["backendNodeId"].clone())))
    }

    fn resolve(&self, node: &NodeReference) -> Reply<ObjectId> {
        let resolve = ResolveNodeParams {
            backend_node_id: node.0.as_i64().map(BackendNodeId::new),
            execution_context_id: self.number(),
            ..Default::default()
        };
        self.session.call(resolve).read(|reply| Ok(ObjectId(text_at(&reply, "/object/objectId"))))
    }

    fn frame_in(&self, element: &ObjectId) -> Reply<Option<String>> {
        self.describe_node(element)
            .read(|reply| Ok(reply["node"]["frameId"].as_str().map(str::to_owned)))
    }

    fn set_files(&self, field: &ObjectId, paths: &[&PathBuf]) -> Reply<()> {
        let paths = paths.iter().map(|path| path.display().to_string()).collect();
        let set_files = SetFileInputFilesParams {
            object_id: Some(field.0.clone().into()),
            ..SetFileInputFilesParams::new(paths)
        };
        self.session.call(set_files).done()
    }

    /// The browser's inspector draws the highlight.
    fn highlight(&self, element: &ObjectId) -> Reply<()> {
        let colour = |alpha| Some(Rgba { r: 255, g: 64, b: 129, a: Some(alpha) });
        let config = overlay::HighlightConfig {
            content_color: colour(0.35),
            padding_color: colour(0.35),
            border_color: colour(0.9),
            show_info: Some(true),
            ..Default::default()
        };
        self.session.notify(dom::EnableParams::default());
        self.session.notify(overlay::EnableParams {});
        let show = overlay::HighlightNodeParams {
            object_id: Some(element.0.clone().into()),
            ..overlay::HighlightNodeParams::new(config)
        };
        self.session.call(show).done()
    }

    fn hide_highlight(&self) {
        self.session.notify(overlay::HideHighlightParams {});
    }
}

/// Returns the protocol's description of a script's value. Fails if the script threw.
fn result_of(mut reply: Value) -> Result<Value, ProtocolError> {
    match reply.get("exceptionDetails") {
        Some(details) => Err(ProtocolError::Thrown(describe_exception(details))),
        None => Ok(reply["result"].take()),
    }
}

fn returned(reply: Value) -> Result<Returned, ProtocolError> {
    let mut result = result_of(reply)?;
    if let Some(id) = result["objectId"].as_str() {
        let id = ObjectId(id.to_owned());
        let is_element = result["subtype"] == "node";
        return Ok(if is_element { Returned::Element(id) } else { Returned::Object(id) });
    }
    let value = match result["unserializableValue"].as_str() {
        // A `BigInt` ends in `n`.
        Some(special) => special.trim_end_matches('n').into(),
        None => result["value"].take(),
    };
    Ok(serialized::primitive(result["type"].as_str().unwrap_or_default(), value))
}

/// Returns the message of an exception, given the protocol's `exceptionDetails`.
pub(super) fn describe_exception(details: &Value) -> String {
    match details.get("exception") {
        Some(exception) => describe_value(exception),
        None => details["text"].as_str().unwrap_or_default().to_owned(),
    }
}

/// Returns a JavaScript value as the console prints it, but without an error's stack. `object` is
/// the protocol's description of the value.
pub(super) fn describe_value(object: &Value) -> String {
    match (&object["value"], object["description"].as_str()) {
        // The panic hook of a Rust app in WebAssembly logs a plain string: the panic's message and
        // then a stack. Cut that stack off too.
        (Value::String(text), _) => {
            text.split("\n\nStack:\n").next().unwrap_or_default().to_owned()
        }
        (_, Some(description)) => {
            description.split("\n    at ").next().unwrap_or_default().to_owned()
        }
        _ if object["type"] == "undefined" => "undefined".to_owned(),
        (value, None) => value.to_string(),
    }
}
