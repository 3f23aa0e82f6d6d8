//! Gives Mendwright's own scripts to the documents of a page or a frame.

use super::commands::page::{
    AddScriptToEvaluateOnNewDocumentParams, RemoveScriptToEvaluateOnNewDocumentParams,
};
use super::{PendingReply, Session};
use crate::protocol::interface::json::text_at;
use crate::protocol::interface::{ISOLATED_WORLD_NAME, OwnScripts, ProtocolError};

/// Makes every new document of a session run Mendwright's two scripts. With `runs_now`, the present
/// document runs them too. Each reply has its script's `identifier`.
pub(super) fn send_own_scripts(
    session: &Session,
    scripts: &OwnScripts,
    runs_now: bool,
) -> [PendingReply; 2] {
    let in_isolated_realm = format!(r#""worldName":"{ISOLATED_WORLD_NAME}","#);
    [("", scripts.escaped_hooks), (&in_isolated_realm, &scripts.escaped_isolated)].map(
        |(realm, source)| {
            let params = format!(r#"{{"runImmediately":{runs_now},{realm}"source":"{source}"}}"#);
            session.call_with_json(AddScriptToEvaluateOnNewDocumentParams::IDENTIFIER, &params)
        },
    )
}

/// Keeps later documents from running the scripts of one call of [`send_own_scripts`], which has
/// returned these `replies`.
pub(super) async fn remove_own_scripts(
    session: &Session,
    replies: [PendingReply; 2],
) -> Result<(), ProtocolError> {
    for reply in replies {
        let id = text_at(&reply.await?, "/identifier");
        session.notify(RemoveScriptToEvaluateOnNewDocumentParams::new(id));
    }
    Ok(())
}
