//! [`Browser`], in which contexts are made, and [`Launch`], which starts one outside a test.
//!
//! A context is one user's cookies, storage and pages. A launched browser is called standalone. It
//! has no test runner to report problems at the end, such as a page's uncaught error, so `close`
//! reports them.

use std::fmt;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;

use crate::api::{Context, NewContext, Page};
use crate::config::{self, MemoryMode, Settings, Value};
use crate::error::{Error, ErrorKind, Result};
use crate::protocol;
use crate::record::{Record, TryInfo};
use crate::session::{StepScope, TestInfo, TestState};
use crate::step::test_end;

/// Turns a mistake in the settings into the error that the user sees.
pub(crate) fn bad_setting(error: config::SettingsError) -> Error {
    Error::new(ErrorKind::Settings, error.to_string())
}

/// A browser, in which each [`Context`] is another user. Clones are the same browser.
///
/// A test gets a browser as an argument. Any other program on tokio can [`launch`](Self::launch)
/// one.
///
/// ```no_run
/// # use mendwright::prelude::*;
/// # async fn example(browser: mendwright::Browser) -> Result {
/// let ada = browser.new_page().await?;
/// let grace = browser.new_context().device("Pixel 7").locale("de-DE").await?.new_page().await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Browser {
    /// The state of the test that uses the browser. A launched browser has a state of its own.
    pub(crate) test_state: Arc<TestState>,
}

impl Browser {
    /// Starts a browser outside any test, with the settings of `mendwright.toml` and the
    /// environment. Such a browser starts no `[web_server]`, and stores no descriptions of elements
    /// for later runs. If a locator matches nothing and Mendwright finds the element in another
    /// way, which is called healing, that is reported at once.
    ///
    /// ```no_run
    /// # async fn example() -> mendwright::Result {
    /// let browser = mendwright::Browser::launch().await?;
    /// let page = browser.new_page().await?;
    /// page.goto("http://localhost:3000").await?;
    /// println!("{}", page.title().await?);
    /// browser.close().await
    /// # }
    /// ```
    pub fn launch() -> Launch {
        Launch(Vec::new())
    }

    /// Returns a builder that makes a context when it is awaited. The context has the settings of
    /// the test or of the launch, unless the builder's methods change them.
    pub fn new_context(&self) -> NewContext {
        NewContext::new(&self.test_state)
    }

    /// Opens a page in a new context.
    pub async fn new_page(&self) -> Result<Page> {
        self.new_context().await?.open_page().await
    }

    /// Returns the open contexts, oldest first. A test sees only its own.
    pub fn contexts(&self) -> Vec<Context> {
        self.test_state
            .contexts()
            .iter()
            .map(|context| Context { scope: StepScope::of_context(&self.test_state, context) })
            .collect()
    }

    /// Closes the browser's contexts, and ends a browser that was launched. A launched browser that
    /// is not closed ends with the program.
    ///
    /// Outside a test, this fails for whatever would fail a test at its end, such as a page's
    /// uncaught error, a handler that has failed or a step (a call such as `click()`) that was
    /// never awaited.
    pub async fn close(&self) -> Result {
        if self.test_state.info.is_standalone {
            test_end::await_last_work(&self.test_state).await;
            self.test_state.record.faults.add_unread_assertions();
            self.test_state.record.faults.add_unread_responses();
        }
        self.test_state.finish_all_recordings().await;
        self.test_state.close();
        let problems = self.test_state.record.problems_at_end();
        match self.test_state.info.is_standalone && !problems.is_empty() {
            true => Err(Error::new(
                ErrorKind::Usage,
                self.test_state.record.redactor.for_terminal(&problems.join("\n")),
            )),
            false => Ok(()),
        }
    }
}

impl fmt::Debug for Browser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Browser").field(&self.contexts()).finish()
    }
}

/// The builder that [`Browser::launch`] returns. Awaiting it starts the browser.
#[derive(Debug)]
#[must_use = "no browser starts until this is awaited"]
pub struct Launch(Vec<(String, String)>);

impl Launch {
    /// Sets whether the browser shows its window.
    pub fn headful(self, headful: bool) -> Self {
        self.setting("headful", headful)
    }

    /// Sets any setting, by its key in `mendwright.toml`.
    ///
    /// ```no_run
    /// # use mendwright::{prelude::*, Browser};
    /// # async fn example() -> Result {
    /// let browser = Browser::launch().setting("timeout", "20s").setting("heal", "off").await?;
    /// # Ok(()) }
    /// ```
    pub fn setting(mut self, key: impl Into<String>, value: impl fmt::Display) -> Self {
        self.0.push((key.into(), value.to_string()));
        self
    }

    /// Loads the settings of the package in `folder`, and applies the ones given to this launch.
    /// `memory`, the storing of descriptions of elements for later runs, is always turned off.
    fn settings(&self, folder: &Path) -> Result<Settings> {
        let mut settings = config::load(folder, config::variables()).map_err(bad_setting)?;
        let given: Vec<_> =
            self.0.iter().map(|(key, text)| (key.as_str(), Value::Text(text.clone()))).collect();
        config::apply_all(&mut settings, &given, folder, |_| "Browser::launch()".to_owned())
            .map_err(bad_setting)?;
        Ok(Settings { memory: MemoryMode::Off, ..settings })
    }
}

impl IntoFuture for Launch {
    type Output = Result<Browser>;
    type IntoFuture = Pin<Box<dyn Future<Output = Result<Browser>> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move {
            let package_dir = std::env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
            let package_dir = package_dir.map_or_else(std::env::current_dir, Ok)?;
            let settings = self.settings(&package_dir)?;
            let program = std::env::current_exe().unwrap_or_default();
            let name = format!("launched::{}", program.file_stem().unwrap_or_default().display());
            let try_info = TryInfo {
                test: &name,
                package_dir: &package_dir,
                retry: 0,
                expects_failure: false,
                is_standalone: true,
            };
            let record = Arc::new(Record::open(&try_info, &settings));
            let info = TestInfo { name, package_dir, retry: 0, is_standalone: true };
            let browser = protocol::launch(&settings).await?;
            Ok(Browser { test_state: TestState::new(info, settings, record, Vec::new(), browser) })
        })
    }
}
