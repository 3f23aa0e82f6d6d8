//! The checks that `cargo mendwright doctor` runs to see whether this machine can run a package's
//! tests. `cargo mendwright install` uses the browser check too, on the browser that it downloads.

use std::path::Path;
use std::sync::Arc;

use futures_util::future::LocalBoxFuture;

use crate::ai::{self, Models};
use crate::api::Context;
use crate::config::{self, Engine, MemoryMode, Settings};
use crate::error::Result;
use crate::image::Image;
use crate::protocol;
use crate::record::{Record, TryInfo};
use crate::session::{TestInfo, TestState};

/// The checks run as if they were a test with this name.
const TEST_NAME: &str = "doctor";
/// The checks count as a retry of that test. A first try would delete the output folder for the
/// name `doctor`, and a retry leaves the folder in place.
const RETRY: u32 = 1;

/// Tries out a package's settings. Each check returns a line for the user: `Ok` with what the check
/// has found, or `Err` with what is wrong.
pub struct Doctor<'a> {
    package_dir: &'a Path,
    settings: Settings,
}

impl<'a> Doctor<'a> {
    /// Reads the settings of the package in `package_dir`. Returns an error if they have a mistake.
    pub fn for_package(package_dir: &'a Path) -> Result<Self, String> {
        let settings =
            config::load(package_dir, config::variables()).map_err(|error| error.to_string())?;
        Ok(Self { package_dir, settings: Settings { memory: MemoryMode::Off, ..settings } })
    }

    /// Returns a doctor that checks the Chromium at `program`. Of the package's settings, it keeps
    /// only those that say how a browser is started, the output folder and the length of the
    /// navigation timeout.
    pub fn for_browser_program(&self, program: &Path) -> Self {
        let settings = Settings {
            engine: Some(Engine::Chromium),
            browser: Some(program.to_owned()),
            browser_args: self.settings.browser_args.clone(),
            sandbox: self.settings.sandbox,
            install_dir: self.settings.install_dir.clone(),
            output_dir: self.settings.output_dir.clone(),
            // The check's calls, such as its click, get the navigation timeout in place of the
            // usual one, since the system may scan a new program for a while when it first runs.
            timeout: self.settings.navigation_timeout,
            memory: MemoryMode::Off,
            ..Settings::default()
        };
        Self { package_dir: self.package_dir, settings }
    }

    /// Starts the browser without a window, and clicks a button in a page. Returns the browser's
    /// version and location.
    pub fn check_browser(&self) -> Result<String, String> {
        block_on(Box::pin(async {
            self.start_browser_and_click().await.map_err(|error| error.to_string())
        }))
    }

    async fn start_browser_and_click(&self) -> Result<String> {
        let settings = Settings { headful: false, ..self.settings.clone() };
        let browser = protocol::launch(&settings).await?;
        let description = format!("{} at {}", browser.info().version, browser.info().location);
        let info = TestInfo {
            name: TEST_NAME.to_owned(),
            package_dir: self.package_dir.to_owned(),
            retry: RETRY,
            is_standalone: true,
        };
        let record = Arc::new(self.open_record());
        let test = TestState::new(info, settings, record, Vec::new(), browser);
        let clicked = click_in_new_page(&test).await;
        test.close();
        clicked.map(|()| description)
    }

    /// Checks whether `--headful` could show a browser window.
    pub fn check_display(&self) -> Result<String, String> {
        if !protocol::has_display() {
            let problem = "neither DISPLAY nor WAYLAND_DISPLAY is set, so --headful cannot work";
            return Err(problem.to_owned());
        }
        let settings = Settings { headful: true, ..self.settings.clone() };
        let program = protocol::usable_program(&settings).map_err(|error| error.to_string())?;
        Ok(format!("--headful would open {}", program.display()))
    }

    /// Checks the settings of the AI model, if there is one. The model is called only if
    /// `should_call` is true, since a call costs money.
    pub fn check_model(&self, should_call: bool) -> Result<String, String> {
        let record = self.open_record();
        let models = Models::new(self.settings.ai.clone(), record.writer.run_folder());
        if let Some(reason) = models.disabled_reason() {
            return Ok(format!("none, since {reason}; nothing leaves this machine"));
        }
        models.check()?;
        let ai = &self.settings.ai;
        let names =
            Vec::from_iter([&ai.first, &ai.second].iter().filter_map(|it| it.model.as_deref()));
        let named = names.join(" with ");
        if !should_call {
            return Ok(format!("{named} is set up; --ask-model makes a call to it"));
        }
        let screenshot = Image::blank(64, 64).encode().map_err(|error| error.to_string())?;
        let description = record.redactor.mask_secrets("a blank screen");
        let question = ai::appearance_question(&description, screenshot);
        let questions = vec![question; names.len()];
        block_on(Box::pin(async { Ok(models.ask(&questions, &record).await?.concat()) }))?;
        Ok(format!("{named} answered in {:.1} s", record.model_calls.total_time().as_secs_f64()))
    }

    /// Opens a record, the log to which clicks and model calls report, as they do in a test.
    fn open_record(&self) -> Record {
        let info = TryInfo {
            test: TEST_NAME,
            package_dir: self.package_dir,
            retry: RETRY,
            expects_failure: false,
            is_standalone: true,
        };
        Record::open(&info, &self.settings)
    }
}

async fn click_in_new_page(test: &Arc<TestState>) -> Result {
    let page = Context::open(test, Arc::clone(&test.settings), None).await?.open_page().await?;
    page.set_content("<button>Go</button>").await?;
    page.locator("button").click().await
}

fn block_on(check: LocalBoxFuture<'_, Result<String, String>>) -> Result<String, String> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(|error| error.to_string())?.block_on(check)
}
