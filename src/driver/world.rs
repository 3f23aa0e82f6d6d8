//! Calls into our scripts in one document.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::console::thrown;
use super::{Attempt, Obstacle};
use crate::error::ErrorKind;
use crate::protocol::cdp::runtime::{CallArgument, CallFunctionOnParams, ReleaseObjectParams};
use crate::protocol::cdp::{Answer, Session};

/// One script context of one document.
#[derive(Clone)]
pub(super) struct World {
    pub session: Session,
    pub frame: String,
    /// Reused by other processes, so only for the commands that take nothing else.
    pub id: i64,
    pub unique_id: String,
}

/// A reference to an object in the page, which lets go of it when dropped.
pub(super) struct Handle {
    pub session: Session,
    pub id: String,
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.session.notify(ReleaseObjectParams::new(self.id.clone()));
    }
}

impl Handle {
    /// Calls `entry.js` with this element as the option `element`. It must be of our own world.
    pub async fn call<T: DeserializeOwned>(&self, name: &str, options: Value) -> Attempt<T> {
        let arguments = [name.into(), options]
            .map(|value| CallArgument { value: Some(value), ..CallArgument::default() });
        let call = CallFunctionOnParams {
            object_id: Some(self.id.clone().into()),
            arguments: Some(arguments.to_vec()),
            await_promise: Some(true),
            ..CallFunctionOnParams::new(
                "function (name, options) { return mendwright(name, { ...options, element: this }); }",
            )
        };
        read_value(&self.session.call(call).await?)
    }
}

#[derive(Deserialize)]
struct Report {
    kind: String,
    reason: String,
    matches: Vec<String>,
}

impl World {
    /// Sends a call to `entry.js`, whether or not its answer is awaited.
    pub fn send(&self, name: &str, argument: Value) -> Answer {
        // Arguments travel as values, never as source, so text stays text. The browser compiles
        // each one, so there is only one.
        let call = Some(Value::Array(vec![name.into(), argument]));
        self.session.call(CallFunctionOnParams {
            unique_context_id: Some(self.unique_id.clone()),
            arguments: Some(vec![CallArgument { value: call, ..CallArgument::default() }]),
            await_promise: Some(true),
            ..CallFunctionOnParams::new("call => mendwright(...call)")
        })
    }

    pub async fn call<T: DeserializeOwned>(&self, name: &str, argument: Value) -> Attempt<T> {
        read_value(&self.send(name, argument).await?)
    }

    /// For a call that gives an element.
    pub async fn handle(&self, name: &str, argument: Value) -> Attempt<Handle> {
        let reply = self.send(name, argument).await?;
        match reply["result"]["objectId"].as_str().filter(|_| reply["result"]["subtype"] == "node")
        {
            Some(id) => Ok(Handle { session: self.session.clone(), id: id.to_owned() }),
            None => Err(read_value::<()>(&reply).err().unwrap_or_else(Obstacle::replaced)),
        }
    }
}

pub(super) fn own_script_failed(problem: &str) -> Obstacle {
    let report = format!("Mendwright's own script failed, which is a bug in it: {problem}");
    Obstacle::Fatal(ErrorKind::Script, report)
}

pub(super) fn read_value<T: DeserializeOwned>(reply: &Value) -> Attempt<T> {
    if let Some(details) = reply.get("exceptionDetails") {
        return Err(own_script_failed(&thrown(details)));
    }
    let json = reply["result"]["value"].as_str().unwrap_or_default();
    let outcome: Result<T, Report> =
        serde_json::from_str(json).map_err(|error| own_script_failed(&error.to_string()))?;
    outcome.map_err(|Report { kind, reason, matches }| match kind.as_str() {
        "missing" => Obstacle::Missing { segment: 0 },
        "many" => Obstacle::Many { reason, matches },
        "unready" => Obstacle::Unready(reason),
        _ => Obstacle::mistake(reason),
    })
}

/// The text at a path of names, such as `/frame/id`; empty if the browser sent none.
pub(super) fn text_at(value: &Value, pointer: &str) -> String {
    let found = pointer.split('/').skip(1).fold(value, |value, name| &value[name]);
    found.as_str().unwrap_or_default().to_owned()
}
