//! The browser, and the making of contexts in it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;

use super::{Context, Page, StorageState, Text};
use crate::config::{self, ColorScheme, MemoryMode, Settings, Value};
use crate::error::{Error, ErrorKind, Result};
use crate::protocol::cdp::browser;
use crate::record::{Record, TryInfo};
use crate::session::{TestInfo, TestState};

type Making<T> = Pin<Box<dyn Future<Output = Result<T>> + Send>>;

pub(crate) fn bad_setting(error: config::SettingsError) -> Error {
    Error::new(ErrorKind::Settings, error.to_string())
}

/// A browser, in which each [`Context`] is another user. Clones are the same browser.
///
/// A test takes it as an argument. Any other program on tokio can [`launch`](Self::launch) one.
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
    pub(crate) test_state: Arc<TestState>,
}

impl Browser {
    /// Starts a browser outside any test, with the settings of `mendwright.toml` and the
    /// environment. It starts no `[web_server]` and keeps no memory, and tells of a heal at once.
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

    /// Makes a context with the test's settings, but for those that are changed on the result.
    pub fn new_context(&self) -> NewContext {
        NewContext { test_state: Arc::clone(&self.test_state), given: Vec::new(), state: None }
    }

    /// Opens a tab in a new context.
    pub async fn new_page(&self) -> Result<Page> {
        self.new_context().await?.open_page().await
    }

    /// Its open contexts, oldest first. A test sees only its own.
    pub fn contexts(&self) -> Vec<Context> {
        self.test_state
            .contexts()
            .iter()
            .map(|context| Context {
                scope: crate::session::StepScope::of_context(&self.test_state, context),
            })
            .collect()
    }

    /// Closes its contexts, and ends a browser that was launched. One that is not closed ends with
    /// the program. Outside a test, it fails for what would fail a test at its end, such as a
    /// page's uncaught error, a handler that has failed or a step that was never awaited.
    pub async fn close(&self) -> Result {
        if self.test_state.info.is_standalone {
            crate::step::test_end::await_last_work(&self.test_state).await;
            self.test_state.record.faults.add_unread_assertions();
        }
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

/// What [`Browser::launch`] gives. Awaiting it starts the browser.
#[derive(Debug)]
#[must_use = "no browser starts until this is awaited"]
pub struct Launch(Vec<(String, String)>);

impl Launch {
    /// Whether the browser shows its window.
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

    fn into_future(self) -> Making<Browser> {
        Box::pin(async move {
            let package_dir = std::env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
            let package_dir = package_dir.map_or_else(std::env::current_dir, Ok)?;
            let settings = self.settings(&package_dir)?;
            let program = std::env::current_exe().unwrap_or_default();
            let name = format!("launched::{}", program.file_stem().unwrap_or_default().display());
            let heading = TryInfo {
                test: &name,
                package_dir: &package_dir,
                retry: 0,
                expects_failure: false,
                is_standalone: true,
            };
            let record = Arc::new(Record::open(&heading, &settings));
            let info = TestInfo { name, package_dir, retry: 0, is_standalone: true };
            let browser = browser::launch(&settings).await?;
            Ok(Browser { test_state: TestState::new(info, settings, record, Vec::new(), browser) })
        })
    }
}

/// What [`Browser::new_context`] gives. Each method changes the setting of its name, and awaiting
/// it makes the context.
///
/// ```no_run
/// # use mendwright::{prelude::*, ColorScheme};
/// # async fn example(browser: mendwright::Browser) -> Result {
/// let context = browser
///     .new_context()
///     .viewport(800, 600)
///     .user_agent("probe/1.0")
///     .timezone_id("Asia/Tokyo")
///     .color_scheme(ColorScheme::Dark)
///     .reduced_motion(true)
///     .geolocation(35.68, 139.69)
///     .permissions(["geolocation"])
///     .extra_http_headers([("x-tenant", "acme")])
///     .http_credentials("ada", Secret::new("hunter2"))
///     .allowed_hosts(["*.example.test"])
///     .await?;
/// # Ok(()) }
/// ```
#[must_use = "no context is made until this is awaited"]
pub struct NewContext {
    test_state: Arc<TestState>,
    given: Vec<(&'static str, Value)>,
    state: Option<StorageState>,
}

macro_rules! plain_settings {
    ($($(#[$doc:meta])* $key:ident: $kind:ty;)*) => {$(
        $(#[$doc])*
        pub fn $key(self, $key: $kind) -> Self {
            self.text(stringify!($key), $key)
        }
    )*};
}

impl NewContext {
    plain_settings! {
        /// What relative URLs resolve against.
        base_url: impl fmt::Display;
        /// A preset such as `Pixel 7` or `iPhone 15 landscape`, which other options may change.
        device: impl fmt::Display;
        /// How many pixels of the screen make a CSS pixel.
        device_scale_factor: f64;
        /// Whether pages are laid out as on a phone, by their `<meta name="viewport">`.
        is_mobile: bool;
        /// Whether there is a touch screen.
        has_touch: bool;
        /// The `User-Agent` header and `navigator.userAgent`.
        user_agent: impl fmt::Display;
        /// The language and its formats, such as `de-DE`.
        locale: impl fmt::Display;
        /// The time zone, such as `Europe/Paris`.
        timezone_id: impl fmt::Display;
        /// Whether the user prefers less motion.
        reduced_motion: bool;
        /// Whether it starts without a network.
        offline: bool;
        /// Whether any certificate is accepted.
        ignore_https_errors: bool;
        /// Whether the page's scripts run.
        java_script_enabled: bool;
    }

    /// The size of its pages, in CSS pixels.
    pub fn viewport(self, width: u32, height: u32) -> Self {
        self.text("viewport", format_args!("{width}x{height}"))
    }

    /// The colours that the user prefers.
    pub fn color_scheme(self, scheme: ColorScheme) -> Self {
        self.text("color_scheme", scheme.name())
    }

    /// Where the user is.
    pub fn geolocation(self, latitude: f64, longitude: f64) -> Self {
        self.text("geolocation", format_args!("{latitude},{longitude}"))
    }

    /// What pages may do without asking, as for [`Context::grant_permissions`].
    pub fn permissions(self, permissions: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.list("permissions", permissions)
    }

    /// The only hosts that can be reached, beside those of `base_url` and the test's servers.
    pub fn allowed_hosts(self, hosts: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.list("allowed_hosts", hosts)
    }

    /// More origins that belong to the app, and so get its credentials.
    pub fn app_origins(self, origins: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.list("app_origins", origins)
    }

    /// Headers for every request, as for [`Context::set_extra_http_headers`].
    pub fn extra_http_headers(
        mut self,
        headers: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Text>)>,
    ) -> Self {
        let record = &self.test_state.record;
        let headers = headers
            .into_iter()
            .map(|(name, value)| (name.as_ref().to_owned(), value.into().reveal(record)));
        self.given.push(("extra_http_headers", Value::Table(headers.collect())));
        self
    }

    /// The answer to a server of the app that asks for HTTP authentication.
    pub fn http_credentials(self, user: impl AsRef<str>, password: impl Into<Text>) -> Self {
        let password = password.into().reveal(&self.test_state.record);
        self.text("http_credentials", format_args!("{}:{password}", user.as_ref()))
    }

    /// A file with the cookies and local storage that it starts with, from the package's folder.
    pub fn storage_state(self, path: impl AsRef<Path>) -> Self {
        Self { state: None, ..self }.text("storage_state", path.as_ref().display())
    }

    /// The cookies and local storage that it starts with. The default state is that of nobody,
    /// whatever the `storage_state` setting says.
    pub fn storage_state_from(self, state: &StorageState) -> Self {
        Self { state: Some(state.clone()), ..self }
    }

    fn text(mut self, key: &'static str, value: impl fmt::Display) -> Self {
        self.given.push((key, Value::Text(value.to_string())));
        self
    }

    fn list(mut self, key: &'static str, items: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.given.push((
            key,
            Value::List(items.into_iter().map(|item| item.as_ref().to_owned()).collect()),
        ));
        self
    }
}

impl IntoFuture for NewContext {
    type Output = Result<Context>;
    type IntoFuture = Pin<Box<dyn Future<Output = Result<Context>> + Send>>;

    fn into_future(self) -> Making<Context> {
        let Self { test_state, given, state } = self;
        Box::pin(async move {
            let mut settings = Settings::clone(&test_state.settings);
            config::apply_all(&mut settings, &given, &test_state.info.package_dir, |key| {
                format!("new_context().{key}(…)")
            })
            .map_err(bad_setting)?;
            Context::open(&test_state, Arc::new(settings), state).await
        })
    }
}

impl fmt::Debug for NewContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keys: Vec<_> = self.given.iter().map(|(key, _)| key).collect();
        f.debug_tuple("NewContext").field(&keys).finish()
    }
}
