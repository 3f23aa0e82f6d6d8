//! The screenshot that `to_have_screenshot` compares with. insta stores it, and decides whether a
//! new or a changed one is written, left for review, or fails the test.
//!
//! insta is the snapshot testing crate. It calls an image pending while the image waits for review.

use std::io::Write;
use std::panic::Location;
use std::path::{Path, PathBuf};

use super::screenshot_comparison::{ScreenshotComparison, StableFrame, Tolerance};
use super::snapshot_names::{in_project, with_suffix};
use crate::config::Engine;
use crate::driver::ScreenshotOptions;
use crate::error::{Error, ErrorKind, Result};
use crate::image::Image;
use crate::naming::{file_stem, shortened, source_path};
use crate::panic;
use crate::session::StepScope;

/// The limit for a screenshot's name. A file's name has at most 255 bytes, which must include the
/// extension that insta gives a pending image.
const LONGEST_NAME: usize = 255 - ".snap.new.png".len();
/// The limit for the names of the images that a failure saves. It leaves room for what is added to
/// those names, such as the number of the retry.
const LONGEST_EVIDENCE_NAME: usize = 200;

/// The values of `std::env::consts::OS` for which a screenshot may be stored.
const SYSTEMS: [&str; 6] = ["linux", "macos", "windows", "freebsd", "netbsd", "openbsd"];

pub(crate) struct StoredScreenshot {
    /// The `snapshots` folder beside the test's source file.
    folder: PathBuf,
    /// The name that insta is given, which ends in the engine and the operating system.
    name: String,
    pub path: PathBuf,
    /// `None` if no screenshot is stored yet.
    png: Option<Vec<u8>>,
    /// The assertion's position in the test's source.
    site: &'static Location<'static>,
}

impl StoredScreenshot {
    pub fn load(scope: &StepScope, site: &'static Location<'static>, name: &str) -> Result<Self> {
        let source = source_path(&scope.test.info.package_dir, site.file());
        let folder = source
            .as_deref()
            .and_then(Path::parent)
            .unwrap_or(&scope.test.info.package_dir)
            .join("snapshots");
        let name = &in_project(name.to_owned(), scope.settings().project.as_deref());
        mark_as_referenced_on_all_systems(&folder, name)?;
        let name = name_on(scope.settings().engine(), std::env::consts::OS, name);
        let path = folder.join(stored_file(&name) + ".png");
        let png = std::fs::read(&path).ok();
        Ok(Self { folder, name, path, png, site })
    }

    /// Returns the operation that compares the page, or an element, with this screenshot.
    pub fn comparison(
        &self,
        has_element: bool,
        options: ScreenshotOptions,
        tolerance: Tolerance,
    ) -> ScreenshotComparison {
        let is_updating = std::env::var("INSTA_UPDATE")
            .is_ok_and(|mode| ["always", "force", "1"].contains(&mode.as_str()));
        ScreenshotComparison {
            has_element,
            options,
            tolerance,
            stored: self.png.as_deref().and_then(|png| Image::decode(png).ok()),
            waits_for_match: !is_updating,
            last_frame: None,
            stable_frame: None,
        }
    }

    /// Gives insta the screenshot that `comparison` has taken, and returns the assertion's result.
    /// `outcome` is the result of running `comparison`. insta is not asked, and `outcome` is
    /// returned unchanged, if `comparison` did not end with two equal screenshots in a row, or if
    /// `outcome` is an error other than a failed assertion.
    pub fn conclude(
        self,
        scope: &StepScope,
        mut comparison: ScreenshotComparison,
        outcome: Result,
    ) -> Result {
        let Self { folder, name, path, png: stored_png, site } = self;
        let Some(StableFrame { png, difference }) = comparison.stable_frame.take() else {
            return outcome;
        };
        if outcome.as_ref().is_err_and(|error| error.kind_without_reading() != ErrorKind::Assertion)
        {
            return outcome;
        }
        // If the new screenshot is within the tolerance, insta is given the stored image in its
        // place, so that insta sees no change and rewrites nothing.
        let is_close = comparison.stored.is_some() && difference.is_none();
        let difference = outcome.err().map(|error| error.to_string());
        if has_insta_accepted(
            &folder,
            &name,
            stored_png.filter(|_| is_close).unwrap_or_else(|| png.clone()),
        ) {
            return Ok(());
        }
        let cause = difference.unwrap_or_else(|| {
            let path = path.display();
            format!("to_have_screenshot failed: no screenshot is stored as {path}\n  at           {site}")
        });
        let files = comparison.save_images(scope, &shortened(&name, LONGEST_EVIDENCE_NAME), &png);
        let help = "if the change is meant, run `cargo insta review`, or the test with INSTA_UPDATE=always";
        let error =
            Error::new(ErrorKind::Assertion, format!("{cause}{files}\n  help         {help}"))
                .at(site);
        scope.record().faults.watch_failed_assertion(&error);
        Err(error)
    }
}

/// Returns the name that insta is given for a screenshot in an engine on an operating system.
/// The name for Chromium, the default engine, does not mention the engine.
fn name_on(engine: Engine, system: &str, name: &str) -> String {
    let name = match engine {
        Engine::Chromium => name.to_owned(),
        _ => format!("{name}-{}", engine.name()),
    };
    // Dots are replaced, because insta takes what follows the first dot for the extension.
    shortened(&file_stem(&format!("{name}-{system}")).replace('.', "_"), LONGEST_NAME)
}

/// Returns the name of the file in which insta describes the screenshot. The image is beside it.
fn stored_file(name: &str) -> String {
    with_suffix(name).replace(['/', '\\'], "__") + ".snap"
}

/// Lists this screenshot's files for all engines and operating systems in insta's file of
/// references. `cargo insta test --unreferenced` deletes or rejects each snapshot that is not
/// listed there, and insta itself lists only the file for this run.
fn mark_as_referenced_on_all_systems(folder: &Path, name: &str) -> Result {
    let Some(references) = std::env::var_os("INSTA_SNAPSHOT_REFERENCES_FILE") else {
        return Ok(());
    };
    let mut lines = String::new();
    for engine in Engine::ALL {
        for system in SYSTEMS {
            let file = folder.join(stored_file(&name_on(engine, system, name)));
            lines += &format!("{}\n", file.display());
        }
    }
    let mut file = std::fs::File::options().create(true).append(true).open(references)?;
    // All lines go in one write, since other tests append to the file too.
    Ok(file.write_all(lines.as_bytes())?)
}

/// Has insta assert the image, and returns whether that has passed. insta's own settings decide
/// whether a new or a changed image is written, left for review, or fails.
fn has_insta_accepted(folder: &Path, name: &str, png: Vec<u8>) -> bool {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(folder);
    settings.set_prepend_module_to_snapshot(false);
    let name = format!("{name}.png");
    let assert =
        || settings.bind(|| insta::assert_binary_snapshot!(&name, png, "to_have_screenshot"));
    panic::ends_without_panic(assert)
}
