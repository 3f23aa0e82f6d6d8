//! The calls into Mendwright's scripts in the page that give a document the clipboard of its
//! browser context. Mendwright keeps a separate clipboard for each browser context, as the JSON
//! text that one of the context's documents sent when it last copied something. These calls have no
//! result.

use super::ScriptContext;

/// Replaces the document's copy of the clipboard.
pub(crate) fn set_content(context: &ScriptContext, content: &str) {
    drop(context.send("setClipboard", content.into()));
}

/// Answers a document that has asked to read the clipboard. `None` means that nothing has been
/// copied.
pub(crate) fn answer_read(context: &ScriptContext, content: Option<&str>) {
    drop(context.send("answerClipboardRead", content.into()));
}
