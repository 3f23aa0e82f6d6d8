//! Screenshots, and their comparison with one that insta keeps.

use std::io::Write;
use std::path::Path;
use std::pin::Pin;
use std::sync::Arc;

use super::expect::soften;
use super::snapshot::names::with_suffix;
use super::step::{Draft, step_options};
use super::{Expect, Locator, Page};
use crate::driver::{self, Attempt, Obstacle, ScreenshotOptions, Target};
use crate::error::{Error, ErrorKind, Result};
use crate::image::Image;
use crate::naming::{file_stem, shortened};
use crate::operation::{AttemptContext, Operation, StepKind};
use crate::panic;
use crate::session::StepScope;
use crate::session::evidence;
use futures_util::future::BoxFuture;

/// A file's name has at most 255 bytes, with the extension that insta gives a pending image.
const LONGEST_NAME: usize = 255 - ".snap.new.png".len();
/// The images that a failure leaves have more added to their names, such as the number of the try.
const LONGEST_EVIDENCE_NAME: usize = 200;

/// The values of `std::env::consts::OS` for which a screenshot may be stored.
const SYSTEMS: [&str; 6] = ["linux", "macos", "windows", "freebsd", "netbsd", "openbsd"];

/// A step that gives a PNG, with one pixel to a CSS pixel. It hides the caret, ends the animations
/// that have an end, and shows the others at their start.
#[must_use = "a step does nothing until it is awaited: add `.await?`"]
pub struct Screenshot {
    draft: Draft,
    framing: ScreenshotOptions,
}

/// The step that [`to_have_screenshot`](Expect::to_have_screenshot) makes.
#[must_use = "a step does nothing until it is awaited: add `.await?`"]
pub struct ScreenshotAssertion {
    draft: Draft,
    framing: ScreenshotOptions,
    /// The test's name and the given one, without the operating system.
    name: String,
    tolerance: Tolerance,
    is_soft: bool,
}

#[derive(Clone, Copy)]
struct Tolerance {
    threshold: f64,
    pixels: Option<usize>,
    ratio: Option<f64>,
}

macro_rules! framing_options {
    ($($name:ident),*) => {$(
        step_options!($name);

        impl $name {
            /// Whether a page's screenshot covers all that can be scrolled to, not just the viewport.
            pub fn full_page(mut self, full_page: bool) -> Self {
                if self.draft.plan.locator.is_some() {
                    self.draft.plan.mistake = Some("an element's screenshot takes no .full_page(…)".to_owned());
                }
                self.framing.is_full_page = full_page;
                self
            }

            /// Paints over every element that `locator` matches, such as a clock or an avatar.
            pub fn mask(mut self, locator: impl Into<Locator>) -> Self {
                let locator = locator.into();
                if let Some(mistake) = locator.mistake_on(&self.draft.scope) {
                    self.draft.plan.mistake = Some(format!("in a mask, {mistake}"));
                }
                let selector = locator.subject.selector;
                self.framing.masks.push(Target { selector, ..Target::default() });
                self
            }
        }
    )*};
}

framing_options!(Screenshot, ScreenshotAssertion);

macro_rules! screenshots_of {
    ($($subject:ty),*) => {$(
        impl $subject {
            /// Takes a screenshot, once the page has settled.
            ///
            /// ```no_run
            /// # use mendwright::prelude::*;
            /// # async fn example(page: Page) -> Result {
            /// std::fs::write("cart.png", page.screenshot().full_page(true).await?)?;
            /// # Ok(()) }
            /// ```
            #[track_caller]
            pub fn screenshot(&self) -> Screenshot {
                let mut draft = self.draft("screenshot", StepKind::Snapshot);
                draft.plan.allows_busy_page = true;
                Screenshot { draft, framing: ScreenshotOptions::default() }
            }
        }

        impl Expect<$subject> {
            /// It looks as it does in the stored screenshot of this name, once two frames in a row
            /// are the same.
            ///
            /// insta keeps that in `snapshots/` beside the source file, one for each operating
            /// system. So `cargo insta review` shows a new or a changed one, and
            /// `INSTA_UPDATE=always` writes it. A failure leaves an image of the differences. An
            /// element that shows a secret is painted over, as a mask is.
            ///
            /// ```no_run
            /// # use mendwright::prelude::*;
            /// # async fn example(page: Page) -> Result {
            /// expect(&page).to_have_screenshot("cart").mask(page.locator("time")).await?;
            /// expect(page.locator("canvas")).to_have_screenshot("chart").max_diff_pixels(20).await?;
            /// # Ok(()) }
            /// ```
            #[track_caller]
            pub fn to_have_screenshot(self, name: impl AsRef<str>) -> ScreenshotAssertion {
                let draft = self.subject.draft(&self.name("to_have_screenshot"), StepKind::Snapshot);
                ScreenshotAssertion::new(draft, name.as_ref(), self.is_negated, self.is_soft)
            }
        }
    )*};
}

screenshots_of!(Page, Locator);

impl IntoFuture for Screenshot {
    type Output = Result<Vec<u8>>;
    type IntoFuture = Pin<Box<dyn Future<Output = Result<Vec<u8>>> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        let has_element = self.draft.plan.locator.is_some();
        let step =
            self.draft.step_with((has_element, self.framing), |turn, (has_element, framing)| {
                Box::pin(async move {
                    driver::screenshot::take_stable(
                        turn.scope.page()?,
                        has_element.then_some(turn.target),
                        framing,
                    )
                    .await
                })
            });
        step.into_future()
    }
}

impl ScreenshotAssertion {
    fn new(mut draft: Draft, name: &str, is_negated: bool, is_soft: bool) -> Self {
        if is_negated {
            draft.plan.mistake = Some(
                "any broken page differs from a screenshot, so this cannot be negated".to_owned(),
            );
        }
        let name =
            format!("{}-{}", draft.scope.test.info.name, name.strip_suffix(".png").unwrap_or(name));
        let tolerance = Tolerance { threshold: 0.1, pixels: None, ratio: None };
        Self { draft, framing: ScreenshotOptions::default(), name, tolerance, is_soft }
    }

    /// By how much a pixel's red, green or blue may change and still count as the same, from 0 to
    /// 1. The default is 0.1.
    pub fn threshold(mut self, threshold: f64) -> Self {
        self.tolerance.threshold = self.share(threshold);
        self
    }

    /// How many pixels may differ. The default is none.
    pub fn max_diff_pixels(mut self, pixels: usize) -> Self {
        self.tolerance.pixels = Some(pixels);
        self
    }

    /// What share of the pixels may differ, from 0 to 1. With both limits, the tighter one holds.
    pub fn max_diff_pixel_ratio(mut self, ratio: f64) -> Self {
        self.tolerance.ratio = Some(self.share(ratio));
        self
    }

    fn share(&mut self, share: f64) -> f64 {
        if !(0.0..1.0).contains(&share) {
            self.draft.plan.mistake =
                Some(format!("a tolerance is at least 0 and less than 1, not {share}"));
        }
        share
    }

    async fn check(self) -> Result {
        let Self { mut draft, mut framing, name, tolerance, .. } = self;
        let (scope, site) = (Arc::clone(&draft.scope), draft.plan.call.site);
        // The image is committed, so it must not show a secret.
        evidence::learn_credentials(&scope.test).await;
        framing.secrets = Some(Arc::clone(&scope.record()));
        let source = crate::naming::source_path(&scope.test.info.package_dir, site.file());
        let folder = source
            .as_deref()
            .and_then(Path::parent)
            .unwrap_or(&scope.test.info.package_dir)
            .join("snapshots");
        keep_for_all_systems(&folder, &name)?;
        let name = name_on(std::env::consts::OS, &name);
        let stored_path = folder.join(stored_file(&name) + ".png");
        let stored_png = std::fs::read(&stored_path).ok();
        let is_updating = std::env::var("INSTA_UPDATE")
            .is_ok_and(|mode| ["always", "force", "1"].contains(&mode.as_str()));
        let mut comparing = Comparing {
            has_element: draft.plan.locator.is_some(),
            framing,
            tolerance,
            stored: stored_png.as_deref().and_then(|png| Image::decode(png).ok()),
            is_patient: !is_updating,
            last: None,
            still: None,
        };
        draft.plan.expected = Some(stored_path.display().to_string());
        let outcome = draft.climb(&mut comparing).await;
        let Some(Still { png, difference }) = comparing.still.take() else { return outcome };
        if outcome.as_ref().is_err_and(|error| error.kind_without_reading() != ErrorKind::Assertion)
        {
            return outcome;
        }
        // Within the tolerance, insta is shown what it has, so that nothing is rewritten.
        let is_close = comparing.stored.is_some() && difference.is_none();
        let difference = outcome.err().map(|error| error.to_string());
        if has_insta_accepted(
            &folder,
            &name,
            stored_png.filter(|_| is_close).unwrap_or_else(|| png.clone()),
        ) {
            return Ok(());
        }
        let cause = difference.unwrap_or_else(|| {
            let path = stored_path.display();
            format!("to_have_screenshot failed: no screenshot is stored as {path}\n  at           {site}")
        });
        let files = comparing.keep_evidence(&scope, &shortened(&name, LONGEST_EVIDENCE_NAME), &png);
        let help = "if the change is meant, run `cargo insta review`, or the test with INSTA_UPDATE=always";
        let error =
            Error::new(ErrorKind::Assertion, format!("{cause}{files}\n  help         {help}"));
        scope.record().faults.watch_failed_assertion(&error);
        Err(error)
    }
}

/// The name that insta is given for a screenshot on an operating system.
fn name_on(system: &str, name: &str) -> String {
    // insta takes what follows the first dot for the extension.
    shortened(&file_stem(&format!("{name}-{system}")).replace('.', "_"), LONGEST_NAME)
}

/// The file in which insta describes the screenshot. The image is beside it.
fn stored_file(name: &str) -> String {
    with_suffix(name).replace(['/', '\\'], "__") + ".snap"
}

/// `cargo insta test --unreferenced` deletes or rejects each snapshot that no test has listed in
/// its file of references, and insta lists only the one for this operating system.
fn keep_for_all_systems(folder: &Path, name: &str) -> Result {
    let Some(references) = std::env::var_os("INSTA_SNAPSHOT_REFERENCES_FILE") else {
        return Ok(());
    };
    let line = |system| format!("{}\n", folder.join(stored_file(&name_on(system, name))).display());
    let mut file = std::fs::File::options().create(true).append(true).open(references)?;
    // One write, since other tests append to the file too.
    Ok(file.write_all(SYSTEMS.map(line).concat().as_bytes())?)
}

/// insta decides, by its own settings, whether to write, to leave for review or to fail.
fn has_insta_accepted(folder: &Path, name: &str, png: Vec<u8>) -> bool {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(folder);
    settings.set_prepend_module_to_snapshot(false);
    let name = format!("{name}.png");
    let assert =
        || settings.bind(|| insta::assert_binary_snapshot!(&name, png, "to_have_screenshot"));
    panic::ends_without_panic(assert)
}

impl IntoFuture for ScreenshotAssertion {
    type Output = Result;
    type IntoFuture = Pin<Box<dyn Future<Output = Result> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        let (test_state, is_soft) = (Arc::clone(&self.draft.scope.test), self.is_soft);
        Box::pin(async move { soften(&test_state, is_soft, self.check().await) })
    }
}

struct Comparing {
    has_element: bool,
    framing: ScreenshotOptions,
    tolerance: Tolerance,
    stored: Option<Image>,
    /// Whether to wait for the page to become as it is stored.
    is_patient: bool,
    last: Option<Vec<u8>>,
    still: Option<Still>,
}

/// A frame that was the same as the one before it.
struct Still {
    png: Vec<u8>,
    difference: Option<String>,
}

impl Comparing {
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

    /// Returns the lines of a failure that name the files.
    fn keep_evidence(&self, scope: &StepScope, name: &str, png: &[u8]) -> String {
        let marked = self.stored.as_ref().zip(Image::decode(png).ok());
        let marked = marked.and_then(|(stored, actual)| {
            actual.marked_against(stored, self.tolerance.threshold).encode().ok()
        });
        let stored = self.stored.as_ref().and_then(|stored| stored.encode().ok());
        let images =
            [("actual", Some(png)), ("expected", stored.as_deref()), ("diff", marked.as_deref())];
        let keep = |(kind, png): (&str, Option<&[u8]>)| {
            let logbook = &scope.record().writer;
            logbook.add_picture(Some(logbook.last_step()), kind, png?, None);
            let kept = logbook.save_screenshot(&format!("{name}-{kind}.png"), png?);
            let line = kept.map_or_else(|reason| reason, |path| path.display().to_string());
            (kind != "expected")
                .then(|| format!("\n  {:<11}  {line}", if kind == "diff" { kind } else { "image" }))
        };
        images.into_iter().filter_map(keep).collect()
    }
}

impl Operation for &mut Comparing {
    type Output = ();

    fn attempt<'a>(
        &'a mut self,
        AttemptContext { scope, target, .. }: AttemptContext<'a>,
    ) -> BoxFuture<'a, Attempt<()>> {
        Box::pin(async move {
            let page = scope.page()?;
            let element = self.has_element.then_some(target);
            let before = match self.last.take() {
                Some(png) => png,
                None => driver::screenshot::take_stable(page, element, &self.framing).await?,
            };
            let png = driver::screenshot::take_stable(page, element, &self.framing).await?;
            self.last = Some(png.clone());
            let known = self.still.take().filter(|still| still.png == png);
            if png != before {
                return Err(Obstacle::Pending(
                    "the screen keeps changing; mask what moves".to_owned(),
                ));
            }
            let difference =
                known.map_or_else(|| self.difference(&png), |known| Ok(known.difference))?;
            self.still = Some(Still { png, difference: difference.clone() });
            difference
                .filter(|_| self.is_patient)
                .map_or(Ok(()), |difference| Err(Obstacle::Mismatch(difference)))
        })
    }
}
