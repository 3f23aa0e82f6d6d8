//! Grants permissions, such as geolocation, to the pages of a context.

use serde_json::json;

use super::state::CdpContext;
use crate::protocol::cdp::PendingReply;
use crate::protocol::cdp::commands::browser::ResetPermissionsParams;
use crate::protocol::cdp::network::allow_local_network;
use crate::protocol::interface::{ProtocolError, Reply, ready};
use crate::sync::lock;

/// Maps a permission's name in the web's Permissions API to its name in the protocol.
const PROTOCOL_NAMES: &[(&str, &str)] = &[
    ("accelerometer", "sensors"),
    ("ambient-light-sensor", "sensors"),
    ("background-sync", "backgroundSync"),
    ("camera", "videoCapture"),
    ("clipboard-read", "clipboardReadWrite"),
    ("clipboard-write", "clipboardSanitizedWrite"),
    ("geolocation", "geolocation"),
    ("gyroscope", "sensors"),
    ("local-fonts", "localFonts"),
    ("magnetometer", "sensors"),
    ("microphone", "audioCapture"),
    ("midi", "midi"),
    ("midi-sysex", "midiSysex"),
    ("notifications", "notifications"),
    ("payment-handler", "paymentHandler"),
    ("screen-wake-lock", "wakeLockScreen"),
    ("storage-access", "storageAccess"),
];

pub(super) fn grant(context: &CdpContext, names: &[&'static str]) -> Reply<()> {
    // The command replaces what earlier calls of it have granted to the whole context, so it must
    // list those permissions again, and also the one that `allow_copying` has granted.
    let granted = &mut *lock(&context.permissions);
    for name in [names, &["clipboard-write"]].concat() {
        let Some((_, permission)) = PROTOCOL_NAMES.iter().find(|(known, _)| *known == name) else {
            return ready(Err(ProtocolError::Refused(format!("there is no permission {name}"))));
        };
        if !granted.contains(permission) {
            granted.push(permission);
        }
    }
    let params = json!({ "permissions": granted, "browserContextId": context.id });
    context.browser_session.call_by_name("Browser.grantPermissions", params).done()
}

/// Grants permissions to one origin, which keeps those that all origins have. The command for that
/// takes the web's own descriptions of permissions.
pub(super) fn grant_to_origin(context: &CdpContext, names: &[&str], origin: &str) -> Reply<()> {
    let mut replies = Vec::new();
    for name in names {
        let permission = match *name {
            "midi-sysex" => json!({ "name": "midi", "sysex": true }),
            name => json!({ "name": name }),
        };
        let params = json!({
            "permission": permission,
            "setting": "granted",
            "origin": origin,
            "browserContextId": context.id,
        });
        replies.push(context.browser_session.call_by_name("Browser.setPermission", params));
    }
    Box::pin(async move {
        for reply in replies {
            reply.await?;
        }
        Ok(())
    })
}

/// Resets all permissions, and then grants again those that Mendwright has granted by itself: to
/// reach the local network, and to write to the clipboard.
pub(super) fn clear(context: &CdpContext) -> Reply<()> {
    lock(&context.permissions).clear();
    let reset = ResetPermissionsParams { browser_context_id: Some(context.id.clone().into()) };
    let reset = context.browser_session.call(reset);
    let local_network =
        allow_local_network(&context.browser_session, &context.id, &lock(&context.local_origins));
    let copying = allow_copying(context);
    Box::pin(async move {
        reset.await?;
        local_network.await?;
        copying.await.map(drop)
    })
}

/// Lets a page write to the clipboard when it is clicked. A desktop browser allows that without
/// asking, but the headless shell does not.
pub(super) fn allow_copying(context: &CdpContext) -> PendingReply {
    let params = json!({
        "permission": { "name": "clipboard-write" },
        "setting": "granted",
        "browserContextId": context.id,
    });
    context.browser_session.call_by_name("Browser.setPermission", params)
}
