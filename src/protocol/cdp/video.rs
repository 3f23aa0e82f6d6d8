//! Records a page as an MP4 video. Chromium encodes the video itself.
//!
//! The commands are sent by name, since chromiumoxide's types are older than they are.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::Session;
use crate::config::ViewportSize;
use crate::protocol::interface::json::text_at;
use crate::protocol::interface::{ProtocolError, Reply};

/// Encoding takes much of a core, and a test's steps can be followed at this rate.
const FRAMES_PER_SECOND: u32 = 15;

pub(super) fn start(session: &Session, size: ViewportSize) -> Reply<()> {
    let params =
        json!({ "maxWidth": size.width, "maxHeight": size.height, "frameRate": FRAMES_PER_SECOND });
    let reply = session.call_by_name("Page.startScreenRecording", params);
    Box::pin(async move {
        reply.await.map(drop).map_err(|error| match error {
            ProtocolError::Refused(reason) => ProtocolError::Refused(format!(
                "this Chromium cannot record a video ({reason}); run `cargo mendwright install` \
                 for one that can, or set `video = \"off\"`"
            )),
            other => other,
        })
    })
}

pub(super) async fn finish(session: Session) -> Result<Vec<u8>, ProtocolError> {
    let stopped = session.call_by_name("Page.stopScreenRecording", json!({})).await?;
    let stream = json!({ "handle": text_at(&stopped, "/stream") });
    let mut mp4 = Vec::new();
    loop {
        let part = session.call_by_name("IO.read", stream.clone()).await?;
        BASE64_STANDARD
            .decode_vec(text_at(&part, "/data"), &mut mp4)
            .map_err(|error| ProtocolError::Unreadable(error.to_string()))?;
        if part["eof"] == true {
            drop(session.call_by_name("IO.close", stream));
            return Ok(mp4);
        }
    }
}
