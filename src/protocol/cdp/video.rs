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
/// 2 ms in the video's unit of time, which is a thousandth of a frame.
const SHORTEST_FRAME: u32 = 2 * FRAMES_PER_SECOND;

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
            separate_first_frames(&mut mp4);
            return Ok(mp4);
        }
    }
}

/// Returns the content of the first MP4 box of this kind among `boxes`.
fn content_of_box<'a>(mut boxes: &'a mut [u8], kind: &[u8; 4]) -> Option<&'a mut [u8]> {
    loop {
        let size = u32::from_be_bytes(*boxes.first_chunk()?) as usize;
        let (first, rest) = boxes.split_at_mut_checked(size)?;
        if first.get(4..8)? == kind {
            return first.get_mut(8..);
        }
        boxes = rest;
    }
}

/// Gives each frame of the video's first fragment a duration of at least `SHORTEST_FRAME`, at the
/// cost of the frames after it.
///
/// Chromium's encoder starts in the background, and all frames that are drawn before it is ready
/// get the same time. A player shows only the first of those, which is the blank page, and would
/// leave out the test's first page.
fn separate_first_frames(mp4: &mut [u8]) -> Option<()> {
    let track = content_of_box(content_of_box(mp4, b"moof")?, b"traf")?;
    let (header, frames) = content_of_box(track, b"trun")?.split_at_mut_checked(16)?;
    // With these flags, the header has 16 bytes, and each frame is its duration and its size.
    (header[1..4] == [0x00, 0x03, 0x05]).then_some(())?;
    let mut owed = 0;
    for frame in frames.chunks_exact_mut(8) {
        let duration = frame.first_chunk_mut()?;
        let old = u32::from_be_bytes(*duration);
        let new = old.saturating_sub(owed).max(SHORTEST_FRAME);
        owed = owed + new - old;
        *duration = new.to_be_bytes();
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn video_with(durations: [u32; 4]) -> Vec<u8> {
        let in_box = |kind: &[u8], content: Vec<u8>| {
            [&(content.len() as u32 + 8).to_be_bytes(), kind, &content].concat()
        };
        let numbers =
            [0x0100_0305, 4, 0, 0].into_iter().chain(durations.into_iter().flat_map(|it| [it, 80]));
        let frames = in_box(b"trun", numbers.flat_map(u32::to_be_bytes).collect());
        [in_box(b"ftyp", vec![0; 4]), in_box(b"moof", in_box(b"traf", frames))].concat()
    }

    #[test]
    fn frames_with_the_same_time_are_separated_and_later_frames_keep_their_time() {
        let mut video = video_with([0, 0, 18_000, 999]);
        separate_first_frames(&mut video);
        assert_eq!(video, video_with([30, 30, 17_940, 999]));
        assert_eq!(separate_first_frames(&mut video[..30]), None);
    }
}
