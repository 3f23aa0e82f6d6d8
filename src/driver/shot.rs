//! Screenshots that are the same from run to run.

use std::sync::Arc;

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::Value;

use super::screen::HiddenCaret;
use super::world::World;
use super::{Attempt, Obstacle, Tab, Target};
use crate::error::ErrorKind;
use crate::image::{Area, Image, ImageError};
use crate::protocol::cdp::commands::page::{CaptureScreenshotParams, Viewport};
use crate::record::Record;

const MASK_COLOUR: [u8; 3] = [255, 0, 255];

#[derive(Clone, Default)]
pub(crate) struct Framing {
    pub is_full_page: bool,
    pub masks: Vec<Target>,
    /// The record of a test whose secrets are painted over too.
    pub secrets: Option<Arc<Record>>,
}

/// Boxes are left, top, width and height, in CSS pixels.
#[derive(Deserialize)]
pub(super) struct View {
    /// The part of the page that is on the screen.
    pub visible: [f64; 4],
    pub zoom: f64,
    page: [f64; 2],
    scroll: [f64; 2],
}

struct Stilled(Vec<World>);

impl Drop for Stilled {
    fn drop(&mut self) {
        self.0.iter().for_each(|world| drop(world.send("resumeMotion", Value::Null)));
    }
}

impl Tab {
    pub(super) async fn view(&self) -> Attempt<View> {
        self.main_world()?.call("view", Value::Null).await
    }

    /// Where an element is on the screen, as shares of that.
    pub async fn place_on_screen(&self, target: &Target) -> Attempt<Option<[f64; 4]>> {
        let (found, View { visible, .. }) = (self.bounding_box(target).await?, self.view().await?);
        Ok(found.map(|found| std::array::from_fn(|side| found[side] / visible[2 + side % 2])))
    }

    /// A PNG with one pixel to a CSS pixel, without a caret or any animation under way.
    pub async fn shoot(&self, target: Option<&Target>, framing: &Framing) -> Attempt<Vec<u8>> {
        let stilled = Stilled(self.answering_worlds());
        let _hidden = HiddenCaret::new(stilled.0.clone());
        join_all(stilled.0.iter().map(|world| world.send("stopMotion", Value::Null))).await;
        let element = match target {
            Some(target) => {
                self.scroll_into_view(target).await?;
                Some(self.bounding_box(target).await?.ok_or_else(Obstacle::replaced)?)
            }
            None => None,
        };
        let View { visible, zoom, page, scroll } = self.view().await?;
        let on_page =
            |[x, y, width, height]: [f64; 4]| [x + scroll[0], y + scroll[1], width, height];
        let [x, y, width, height] = match element.map(on_page) {
            Some([x, y, width, height]) => {
                let (left, top) = ((x + 1e-3).floor().max(0.0), (y + 1e-3).floor().max(0.0));
                [left, top, (x + width - 1e-3).ceil() - left, (y + height - 1e-3).ceil() - top]
            }
            None if framing.is_full_page => [0.0, 0.0, page[0], page[1]],
            None => visible,
        };
        if width < 1.0 || height < 1.0 {
            return Err(Obstacle::Unready("the element is outside the page".to_owned()));
        }
        let mut masked = Vec::new();
        for mask in &framing.masks {
            masked.extend(self.boxes(mask).await?.into_iter().map(on_page));
        }
        if let Some(record) = framing.secrets.as_ref().filter(|record| record.has_secrets()) {
            let as_box = |[left, top, right, bottom]: Area| [left, top, right - left, bottom - top];
            masked.extend(self.find_secrets(record).await?.into_iter().map(as_box).map(on_page));
        }
        let fits = x >= visible[0]
            && y >= visible[1]
            && x + width <= visible[0] + visible[2] + 1.0
            && y + height <= visible[1] + visible[3] + 1.0;
        let is_viewport = element.is_none() && !framing.is_full_page;
        let scale =
            if is_viewport { zoom } else { 1.0 } / self.settings().profile.device_scale_factor;
        let capture = CaptureScreenshotParams {
            clip: Some(Viewport { x, y, width, height, scale }),
            capture_beyond_viewport: Some(!fits),
            ..Default::default()
        };
        let png = self.capture_screen(capture).await?;
        paint_over(png, &masked, [x, y], width).map_err(|error| {
            Obstacle::Fatal(ErrorKind::Browser, format!("the screenshot cannot be masked: {error}"))
        })
    }
}

fn paint_over(
    png: Vec<u8>,
    boxes: &[[f64; 4]],
    corner: [f64; 2],
    css_width: f64,
) -> Result<Vec<u8>, ImageError> {
    if boxes.is_empty() {
        return Ok(png);
    }
    let mut image = Image::decode(&png)?;
    let scale = image.width as f64 / css_width;
    for [x, y, width, height] in boxes {
        let (left, top) = (x - corner[0], y - corner[1]);
        image.fill([left, top, left + width, top + height].map(|edge| edge * scale), MASK_COLOUR);
    }
    image.encode()
}
