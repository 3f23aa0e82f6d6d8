//! Converts between the page's coordinates and those of a vision model. A model is told where
//! elements are in a screenshot, and may answer with a point to click.
//!
//! Some models are trained to count from 0 to 1000 along each side of a picture. The others count
//! the pixels of the picture that they see, which the provider may have shrunk without saying so.
//! For those models the screenshot is shrunk here first, so that no provider changes its size.

use crate::image::{Image, ImageError};

/// OpenAI and Azure shrink a picture whose shorter side is longer than this.
const SHORTER_SIDE: f64 = 768.0;
/// Anthropic shrinks a picture whose longer side is longer than this.
const LONGER_SIDE: f64 = 1568.0;
/// Anthropic, and servers of Qwen2.5-VL, shrink a picture of a little over a million pixels. This
/// limit stays below that.
const MOST_PIXELS: f64 = 1280.0 * 720.0;

/// The unit of a model's coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CoordinateUnit {
    Pixels,
    /// Thousandths of the picture's width for `x`, and of its height for `y`.
    Thousandths,
}

impl CoordinateUnit {
    /// Returns the unit that the model with this name uses. The API in use does not tell, since a
    /// gateway can serve any model through any API.
    pub(super) fn of_model(name: &str) -> Self {
        let name = name.to_lowercase().replace(['.', '_', '-'], "");
        let families = ["gemini", "gemma", "qwen", "glm", "doubao"];
        match families.iter().any(|family| name.contains(family)) && !name.contains("qwen25") {
            true => Self::Thousandths,
            false => Self::Pixels,
        }
    }
}

/// Converts between the CSS pixels of the viewport and a model's coordinates.
pub(crate) struct Coordinates {
    pub unit: CoordinateUnit,
    viewport: [usize; 2],
    /// The bottom right corner of the screenshot, in the model's coordinates.
    corner: [usize; 2],
}

impl Coordinates {
    /// `png` must be a screenshot of the viewport that has one pixel for each CSS pixel. Returns
    /// the conversion and the PNG to send to the model, which is shrunk if necessary.
    pub fn of_screenshot(
        png: Vec<u8>,
        unit: CoordinateUnit,
    ) -> Result<(Self, Vec<u8>), ImageError> {
        let viewport = Image::size_of(&png)?;
        let corner =
            if unit == CoordinateUnit::Pixels { size_to_send(viewport) } else { [1000; 2] };
        let png = match unit == CoordinateUnit::Pixels && corner != viewport {
            true => Image::decode(&png)?.shrunk(corner).encode()?,
            false => png,
        };
        Ok((Self { unit, viewport, corner }, png))
    }

    /// Describes the screenshot's size or coordinates, for the prompt.
    pub fn describe(&self) -> String {
        match self.unit {
            CoordinateUnit::Pixels => format!("{}x{} pixels", self.corner[0], self.corner[1]),
            CoordinateUnit::Thousandths => {
                "coordinates run from 0 to 1000 across it and down it".to_owned()
            }
        }
    }

    /// Converts an element's left, top, width and height from CSS pixels to the model's
    /// coordinates.
    pub fn box_for_model(&self, sides: [i32; 4]) -> [i32; 4] {
        std::array::from_fn(|at| scaled(sides[at], self.viewport[at % 2], self.corner[at % 2]))
    }

    /// Converts a point from the model's coordinates to CSS pixels in the viewport. Fails if the
    /// point is outside the screenshot.
    pub fn point_in_viewport(&self, point: [i32; 2]) -> Result<[i32; 2], String> {
        if (0..2).any(|axis| !(0..=self.corner[axis] as i32).contains(&point[axis])) {
            return Err(format!("its point {point:?} is outside the screenshot"));
        }
        Ok(std::array::from_fn(|axis| {
            let size = self.viewport[axis];
            scaled(point[axis], self.corner[axis], size).min(size as i32 - 1)
        }))
    }
}

fn scaled(length: i32, from: usize, to: usize) -> i32 {
    (f64::from(length) * to as f64 / from as f64).round() as i32
}

/// Scales a width and height down, if necessary, to a size that no provider shrinks further.
fn size_to_send(size: [usize; 2]) -> [usize; 2] {
    let [width, height] = size.map(|side| side as f64);
    let factors = [
        SHORTER_SIDE / width.min(height),
        LONGER_SIDE / width.max(height),
        (MOST_PIXELS / (width * height)).sqrt(),
    ];
    let factor = factors.into_iter().fold(1.0, f64::min);
    [width, height].map(|side| ((side * factor).round() as usize).max(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_unit_is_chosen_by_the_models_name() {
        for name in ["google/gemini-2.5-pro", "qwen3-vl:8b", "Qwen/Qwen2-VL-7B", "GLM-4.5V"] {
            assert_eq!(CoordinateUnit::of_model(name), CoordinateUnit::Thousandths, "{name}");
        }
        for name in ["gpt-5", "claude-sonnet-4-5", "qwen2.5vl:7b", "Qwen/Qwen2_5-VL-7B"] {
            assert_eq!(CoordinateUnit::of_model(name), CoordinateUnit::Pixels, "{name}");
        }
    }

    #[test]
    fn a_picture_is_sent_within_every_providers_limits() {
        let sizes = [[1280, 720], [390, 844], [1920, 1080], [900, 900], [400, 3136], [1, 9000]];
        let sent = [[1280, 720], [390, 844], [1280, 720], [768, 768], [200, 1568], [1, 1568]];
        assert_eq!(sizes.map(size_to_send), sent);
    }
}
