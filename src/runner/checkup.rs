//! What `cargo mendwright doctor` asks of the library.

use std::path::Path;
use std::sync::Arc;

use crate::ai::{self, Model};
use crate::api::Context;
use crate::config::{self, MemoryMode, Settings};
use crate::image::Image;
use crate::protocol::cdp::browser;
use crate::record::{Record, TryInfo};
use crate::session::{TestInfo, TestState};

/// A package's settings, to be tried out. Each check gives what it found, or what is wrong.
pub struct Checkup<'a> {
    package_dir: &'a Path,
    settings: Settings,
}

fn block_on(check: impl Future<Output = Result<String, String>>) -> Result<String, String> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(|error| error.to_string())?.block_on(check)
}

impl<'a> Checkup<'a> {
    /// Reads the settings.
    pub fn of(package_dir: &'a Path) -> Result<Self, String> {
        let settings =
            config::load(package_dir, config::variables()).map_err(|error| error.to_string())?;
        Ok(Self { package_dir, settings: Settings { memory: MemoryMode::Off, ..settings } })
    }

    /// A checkup of `program` alone. It keeps only the settings that say how a browser is started.
    pub fn of_browser(&self, program: &Path) -> Self {
        let settings = Settings {
            browser: Some(program.to_owned()),
            browser_args: self.settings.browser_args.clone(),
            sandbox: self.settings.sandbox,
            install_dir: self.settings.install_dir.clone(),
            output_dir: self.settings.output_dir.clone(),
            // The system may scan a new program for a while when it first runs.
            timeout: self.settings.navigation_timeout,
            memory: MemoryMode::Off,
            ..Settings::default()
        };
        Self { package_dir: self.package_dir, settings }
    }

    fn record(&self) -> Record {
        let heading = TryInfo {
            test: "doctor",
            package_dir: self.package_dir,
            retry: 1,
            expects_failure: false,
            is_standalone: true,
        };
        Record::open(&heading, &self.settings)
    }

    /// Starts the browser, and clicks in a page.
    pub fn browser(&self) -> Result<String, String> {
        let settings = Settings { headful: false, ..self.settings.clone() };
        let check = async {
            let browser = browser::launch(&settings).await?;
            let found = format!("{} at {}", browser.version, browser.location);
            let (name, package_dir, record) =
                ("doctor".to_owned(), self.package_dir.to_owned(), Arc::new(self.record()));
            let cast = TestInfo { name, package_dir, retry: 1, is_standalone: true };
            let test_state = TestState::new(cast, settings, record, Vec::new(), browser);
            let used = async {
                let page = Context::open(&test_state, Arc::clone(&test_state.settings), None)
                    .await?
                    .open_page()
                    .await?;
                page.set_content("<button>Go</button>").await?;
                page.locator("button").click().await
            };
            let used = used.await;
            test_state.close();
            used.map(|()| found)
        };
        block_on(async { check.await.map_err(|error: crate::Error| error.to_string()) })
    }

    /// Whether a window could be shown.
    pub fn display(&self) -> Result<String, String> {
        let program = browser::program(&Settings { headful: true, ..self.settings.clone() });
        match (browser::has_display(), program) {
            (false, _) => {
                Err("neither DISPLAY nor WAYLAND_DISPLAY is set, so --headful cannot work"
                    .to_owned())
            }
            (true, Err(error)) => Err(error.to_string()),
            (true, Ok(program)) => Ok(format!("--headful would open {}", program.display())),
        }
    }

    /// Whether the model can be asked. Only with `asks` is a call made, and paid for.
    pub fn model(&self, asks: bool) -> Result<String, String> {
        let record = self.record();
        let model = Model::new(self.settings.ai.clone(), record.writer.run_folder());
        if let Some(why) = model.disabled_reason() {
            return Ok(format!("none, since {why}; nothing leaves this machine"));
        }
        let name = self.settings.ai.model.as_deref().unwrap_or("the provider's model");
        model.check()?;
        if !asks {
            return Ok(format!("{name} is set up; --ask-model makes a call to it"));
        }
        let screen = Image::blank(64, 64).encode().map_err(|error| error.to_string())?;
        block_on(async {
            model
                .ask(
                    &ai::appearance_question(
                        &record.redactor.mask_secrets("a blank screen"),
                        screen,
                    ),
                    &record,
                )
                .await?;
            Ok(format!("{name} answered in {:.1} s", record.model_calls.total_time().as_secs_f64()))
        })
    }
}
