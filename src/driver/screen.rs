//! What is drawn: screenshots, and the highlight that a person watching sees.

use base64::Engine;
use serde_json::Value;

use super::world::World;
use super::{Attempt, Obstacle, Tab, Target};
use crate::error::ErrorKind;
use crate::protocol::cdp::Session;
use crate::protocol::cdp::commands::dom::{self, Rgba};
use crate::protocol::cdp::commands::overlay;
use crate::protocol::cdp::commands::page::CaptureScreenshotParams;

/// Shows until it is dropped.
pub(crate) struct Highlight(Session);

impl Drop for Highlight {
    fn drop(&mut self) {
        self.0.notify(overlay::HideHighlightParams {});
    }
}

pub(super) struct HiddenCaret(Vec<World>);

impl HiddenCaret {
    pub fn new(worlds: Vec<World>) -> Self {
        worlds.iter().for_each(|world| drop(world.send("hideCaret", true.into())));
        Self(worlds)
    }
}

impl Drop for HiddenCaret {
    fn drop(&mut self) {
        self.0.iter().for_each(|world| drop(world.send("hideCaret", false.into())));
    }
}

impl Tab {
    /// A PNG of the viewport.
    pub async fn screenshot(&self) -> Attempt<Vec<u8>> {
        self.capture_screen(CaptureScreenshotParams::default()).await
    }

    pub(super) async fn capture_screen(&self, params: CaptureScreenshotParams) -> Attempt<Vec<u8>> {
        let reply = self.session.call(params).await?;
        let data = reply["data"].as_str().unwrap_or_default();
        base64::engine::general_purpose::STANDARD.decode(data).map_err(|error| {
            Obstacle::Fatal(ErrorKind::Browser, format!("the screenshot is damaged: {error}"))
        })
    }

    /// A blinking caret would keep a still screen from ever being the same twice.
    pub async fn screenshot_without_caret(&self) -> Attempt<Vec<u8>> {
        let _hidden = HiddenCaret::new(self.answering_worlds());
        self.screenshot().await
    }

    pub async fn next_frame(&self) -> Attempt<()> {
        self.main_world()?.call("nextFrame", Value::Null).await
    }

    /// The browser's inspector draws it, so the page's DOM and its input are untouched.
    pub async fn highlight(&self, target: &Target) -> Attempt<Highlight> {
        let element = self.route(target).await?.end.handle("element").await?;
        let colour = |alpha| Some(Rgba { r: 255, g: 64, b: 129, a: Some(alpha) });
        let config = overlay::HighlightConfig {
            content_color: colour(0.35),
            padding_color: colour(0.35),
            border_color: colour(0.9),
            show_info: Some(true),
            ..Default::default()
        };
        element.session.notify(dom::EnableParams::default());
        element.session.notify(overlay::EnableParams {});
        let show = overlay::HighlightNodeParams {
            object_id: Some(element.id.clone().into()),
            ..overlay::HighlightNodeParams::new(config)
        };
        element.session.call(show).await?;
        Ok(Highlight(element.session.clone()))
    }
}
