//! The check behind `to_have_screenshot`. It takes screenshots until two in a row are the same, and
//! compares that screenshot (the *stable frame*) with the stored image.
//!
//! The assertion calls `attempt` repeatedly, until it passes or time is up.

use futures_util::future::BoxFuture;

use crate::driver::{self, Attempt, Obstacle, ScreenshotOptions};
use crate::error::ErrorKind;
use crate::image::Image;
use crate::operation::{AttemptContext, Operation};
use crate::session::StepScope;

/// How much a screenshot may differ from the stored one. If both `pixels` and `ratio` are set, the
/// stricter applies. If neither is set, no pixel may count as different.
#[derive(Clone, Copy)]
pub(crate) struct Tolerance {
    /// By how much a colour channel may change, from 0 to 1, before the pixel counts as different.
    pub threshold: f64,
    /// How many pixels may differ.
    pub pixels: Option<usize>,
    /// What share of the pixels may differ.
    pub ratio: Option<f64>,
}

pub(crate) struct ScreenshotComparison {
    pub(super) has_element: bool,
    pub(super) options: ScreenshotOptions,
    pub(super) tolerance: Tolerance,
    /// `None` if no image is stored, or it cannot be decoded.
    pub(super) stored: Option<Image>,
    /// Whether a difference makes the assertion wait for the page to change. False while the
    /// environment variable `INSTA_UPDATE` asks for the stored images to be replaced.
    pub(super) waits_for_match: bool,
    /// The last screenshot of the previous attempt.
    pub(super) last_frame: Option<Vec<u8>>,
    /// The last screenshot, if it was the same as the one before it.
    pub(super) stable_frame: Option<StableFrame>,
}

pub(super) struct StableFrame {
    pub png: Vec<u8>,
    /// How the frame differs from the stored image. `None` if it is within the tolerance, or if no
    /// image is stored.
    pub difference: Option<String>,
}

impl ScreenshotComparison {
    /// Describes how `png` differs from the stored image, if it does by more than the tolerance.
    fn difference(&self, png: &[u8]) -> Attempt<Option<String>> {
        let Some(stored) = &self.stored else { return Ok(None) };
        let actual = Image::decode(png).map_err(|error| {
            Obstacle::Fatal(ErrorKind::Browser, format!("the screenshot is damaged: {error}"))
        })?;
        if (actual.width, actual.height) != (stored.width, stored.height) {
            let size = |image: &Image| format!("{}x{}", image.width, image.height);
            return Ok(Some(format!("an image of {}, not {}", size(&actual), size(stored))));
        }
        let Tolerance { threshold, pixels, ratio } = self.tolerance;
        let by_ratio = ratio.map(|ratio| (ratio * (stored.width * stored.height) as f64) as usize);
        let allowed = pixels.into_iter().chain(by_ratio).min().unwrap_or(0);
        let count = actual.count_differences(stored, threshold);
        Ok((count > allowed)
            .then(|| format!("different in {count} pixels, where {allowed} may be")))
    }

    /// Saves the actual image. If an image is stored, also saves a copy of it and an image that
    /// marks the differences. Returns the lines of the failure message that name the files.
    pub(super) fn save_images(&self, scope: &StepScope, name: &str, png: &[u8]) -> String {
        let marked = self.stored.as_ref().zip(Image::decode(png).ok());
        let marked = marked.and_then(|(stored, actual)| {
            actual.marked_against(stored, self.tolerance.threshold).encode().ok()
        });
        let stored = self.stored.as_ref().and_then(|stored| stored.encode().ok());
        let writer = &scope.record().writer;
        let save = |kind: &str, png: &[u8]| {
            writer.add_picture(Some(writer.last_step()), kind, png, None);
            let saved = writer.save_screenshot(&format!("{name}-{kind}.png"), png);
            saved.map_or_else(|reason| reason, |path| path.display().to_string())
        };
        let mut lines = format!("\n  image        {}", save("actual", png));
        if let Some(stored) = stored {
            // No line is added for this copy, since the failure message names the stored file
            // already.
            save("expected", &stored);
        }
        if let Some(marked) = marked {
            lines += &format!("\n  diff         {}", save("diff", &marked));
        }
        lines
    }
}

impl Operation for ScreenshotComparison {
    type Output = ();

    fn attempt<'a>(
        &'a mut self,
        AttemptContext { scope, target, .. }: AttemptContext<'a>,
    ) -> BoxFuture<'a, Attempt<()>> {
        Box::pin(async move {
            let page = scope.page()?;
            let element = self.has_element.then_some(target);
            let before = match self.last_frame.take() {
                Some(png) => png,
                None => driver::screenshot::take_stable(page, element, &self.options).await?,
            };
            let png = driver::screenshot::take_stable(page, element, &self.options).await?;
            self.last_frame = Some(png.clone());
            // A frame that has been compared already is not decoded and compared again.
            let known = self.stable_frame.take().filter(|frame| frame.png == png);
            if png != before {
                return Err(Obstacle::Pending(
                    "the screen keeps changing; mask what moves".to_owned(),
                ));
            }
            let difference =
                known.map_or_else(|| self.difference(&png), |known| Ok(known.difference))?;
            self.stable_frame = Some(StableFrame { png, difference: difference.clone() });
            difference
                .filter(|_| self.waits_for_match)
                .map_or(Ok(()), |difference| Err(Obstacle::Mismatch(difference)))
        })
    }
}
