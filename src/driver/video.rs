//! Records a video of a page, if the setting `video` asks for that.

use std::time::Instant;

use crate::config::TraceMode;
use crate::driver::{Attempt, BrowserPage};

pub(crate) struct Video {
    pub began: Instant,
    pub ended: Instant,
    pub mp4: Vec<u8>,
}

/// Starts the video of a new page, if the settings ask for one.
pub(super) fn start(page: &BrowserPage) {
    if page.settings().video != TraceMode::Never {
        let start = page.in_browser().start_video(page.viewport());
        *page.video() = Some((Instant::now(), start));
    }
}

/// Fails if the browser has refused to start the page's video.
pub(super) async fn require_started(page: &BrowserPage) -> Attempt<()> {
    let Some((began, start)) = page.video().take() else { return Ok(()) };
    start.await?;
    *page.video() = Some((began, Box::pin(std::future::ready(Ok(())))));
    Ok(())
}

/// Ends the page's video and returns it. Returns `None` if no video is being recorded.
pub(crate) async fn finish(page: &BrowserPage) -> Attempt<Option<Video>> {
    let Some((began, start)) = page.video().take() else { return Ok(None) };
    start.await?;
    Ok(Some(Video { began, ended: Instant::now(), mp4: page.in_browser().finish_video().await? }))
}
