//! Calls that tell a document which of its requests the test answers.

use super::ScriptContext;

/// Tells a document that the test writes the response for `url` piece by piece. Steps then wait for
/// the effects of each piece, even if the pieces look like a server's heartbeat.
pub(crate) fn note_stream(context: &ScriptContext, url: &str) {
    drop(context.send("noteMockedStream", url.into()));
}
