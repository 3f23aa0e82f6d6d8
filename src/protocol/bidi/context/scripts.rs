//! Declares the scripts that Firefox runs at the start of each document, which BiDi calls preload
//! scripts. A preload script is a function. Its arguments are *channels*: functions through which
//! it sends us messages.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::protocol::bidi::state::{BidiContext, BidiPage};
use crate::protocol::interface::{
    EXPOSED_BINDING, ISOLATED_WORLD_NAME, ProtocolError, Reply, SIGNAL_BINDING, function_source,
};
use crate::sync::lock;

/// Through each of these two channels, a new realm sends its anchor (see `realm.rs`).
pub(in crate::protocol::bidi) const PAGE_REALM_CHANNEL: &str = "page realm";
pub(in crate::protocol::bidi) const ISOLATED_REALM_CHANNEL: &str = "isolated realm";
pub(in crate::protocol::bidi) const SIGNAL_CHANNEL: &str = "signal";
pub(in crate::protocol::bidi) const EXPOSED_CALL_CHANNEL: &str = "exposed call";
/// The channel of `js/missing-events.js`.
pub(in crate::protocol::bidi) const DOCUMENT_CHANNEL: &str = "document";

/// The URL fragment of the documents through which an origin's storage is reached. The test's own
/// scripts do not run in those, since they might change the storage.
pub(super) const STORAGE_FRAGMENT: &str = "#mendwright-storage";

const MISSING_EVENTS: &str = include_str!("../js/missing-events.js");

fn channel(name: &str) -> Value {
    json!({ "type": "channel", "value": { "channel": name, "ownership": "root" } })
}

/// Declares Mendwright's own scripts for a new context.
pub(super) fn add_own_scripts(context: &BidiContext) -> [Reply<Value>; 2] {
    let scripts = &context.setup.scripts;
    let hooks = format!(r"announce => {{ announce({{}}); {}\n}}", scripts.escaped_hooks);
    let missing_events = Value::from(function_source(MISSING_EVENTS)).to_string();
    let isolated = format!(
        r"(announce, signal, report) => {{ announce({{}}); globalThis.{SIGNAL_BINDING} = signal; {}\n({}\n)(report); }}",
        scripts.escaped_isolated,
        &missing_events[1..missing_events.len() - 1],
    );
    let channels = [ISOLATED_REALM_CHANNEL, SIGNAL_CHANNEL, DOCUMENT_CHANNEL].map(channel);
    let in_isolated_realm = json!({ "arguments": channels, "sandbox": ISOLATED_WORLD_NAME });
    [
        add(context, None, &hooks, json!({ "arguments": [channel(PAGE_REALM_CHANNEL)] })),
        add(context, None, &isolated, in_isolated_realm),
    ]
}

/// Makes the statements in `source` run in each later document of the context, or of one `page` of
/// it. With `runs_now`, they run in the present documents too.
pub(in crate::protocol::bidi) fn add_test_script(
    context: &BidiContext,
    page: Option<&BidiPage>,
    source: &str,
    runs_now: bool,
) -> Vec<Reply<Value>> {
    let function = format!(
        "() => {{ if (location.hash !== '{STORAGE_FRAGMENT}') (() => {{ {source}\n}})(); }}"
    );
    add_function(context, page, &function, Vec::new(), runs_now)
}

/// Gives the present and the later documents the function through which they call exposed ones.
pub(super) fn add_exposed_binding(
    context: &BidiContext,
    page: Option<&BidiPage>,
) -> Vec<Reply<Value>> {
    let function = format!("send => {{ globalThis.{EXPOSED_BINDING} = send; }}");
    add_function(context, page, &function, vec![channel(EXPOSED_CALL_CHANNEL)], true)
}

fn add_function(
    context: &BidiContext,
    page: Option<&BidiPage>,
    function: &str,
    arguments: Vec<Value>,
    runs_now: bool,
) -> Vec<Reply<Value>> {
    let quoted = Value::from(function).to_string();
    let escaped = &quoted[1..quoted.len() - 1];
    let mut replies = vec![add(context, page, escaped, json!({ "arguments": arguments }))];
    for (id, frame) in lock(&context.registry.frames).iter().filter(|_| runs_now) {
        let is_affected = match page {
            Some(page) => frame.page.id == page.id,
            None => std::ptr::eq(frame.page.context.as_ptr(), context),
        };
        if is_affected {
            replies.push(
                frame.page.current_realm(id, false).call_function(function, arguments.clone()),
            );
        }
    }
    replies
}

/// Adds a preload script whose function is escaped for use inside a JSON string.
fn add(
    context: &BidiContext,
    page: Option<&BidiPage>,
    escaped_function: &str,
    mut fields: Value,
) -> Reply<Value> {
    match page {
        Some(page) => fields["contexts"] = [page.id.as_str()].into(),
        None => fields["userContexts"] = [context.id.as_str()].into(),
    }
    let params =
        format!(r#"{{"functionDeclaration":"{escaped_function}",{}"#, &fields.to_string()[1..]);
    add_until_closed(context, "script.addPreloadScript", &params, "script.removePreloadScript")
}

/// Sends a command that adds something which would outlive the context in the browser. The command
/// `removal` is sent when the context closes, with the reply to this one as its parameters.
pub(super) fn add_until_closed(
    context: &BidiContext,
    method: &str,
    params: &str,
    removal: &'static str,
) -> Reply<Value> {
    let (sender, receiver) = oneshot::channel();
    let (cleanups, connection) =
        (Arc::clone(&context.cleanups), Arc::clone(&context.registry.connection));
    let on_reply = move |outcome: Result<Value, ProtocolError>| {
        if let Ok(added) = &outcome {
            match &mut *lock(&cleanups) {
                Some(cleanups) => cleanups.push((removal, added.clone())),
                None => drop(connection.call(removal, added.clone())),
            }
        }
        let _ = sender.send(outcome);
    };
    context.registry.connection.send(None, method, params, Box::new(on_reply));
    Box::pin(async move { receiver.await.unwrap_or(Err(ProtocolError::Disconnected)) })
}
