//! Gives Mendwright's own scripts to the documents of a page or a frame.

use super::commands::page::AddScriptToEvaluateOnNewDocumentParams;
use super::{PendingReply, Session};
use crate::protocol::interface::{ISOLATED_WORLD_NAME, OwnScripts};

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
