//! [`NewContext`], the builder for a context whose settings differ from the test's.

use std::fmt;
use std::path::Path;
use std::pin::Pin;
use std::sync::Arc;

use super::browser::bad_setting;
use super::to_strings;
use crate::api::{Context, StorageState, Text};
use crate::config::{self, ColorScheme, Settings, Value};
use crate::error::Result;
use crate::session::TestState;

/// The builder that [`Browser::new_context`](crate::Browser::new_context) returns. Each method
/// changes the setting of the same name. Awaiting the builder makes the context.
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
    /// The settings to change, by their keys, in the order in which they were given.
    given: Vec<(&'static str, Value)>,
    /// The state from `storage_state_from`, which takes precedence over the `storage_state`
    /// setting.
    state: Option<StorageState>,
}

/// Defines a method for each setting that takes a single value, named after the setting's key.
macro_rules! plain_settings {
    ($($(#[$doc:meta])* $key:ident: $kind:ty;)*) => {$(
        $(#[$doc])*
        pub fn $key(self, $key: $kind) -> Self {
            self.text(stringify!($key), &$key)
        }
    )*};
}

impl NewContext {
    pub(super) fn new(test_state: &Arc<TestState>) -> Self {
        Self { test_state: Arc::clone(test_state), given: Vec::new(), state: None }
    }

    plain_settings! {
        /// The URL against which relative URLs are resolved.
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
        /// Whether the context starts without a network.
        offline: bool;
        /// Whether any certificate is accepted.
        ignore_https_errors: bool;
        /// Whether the page's scripts run.
        java_script_enabled: bool;
    }

    /// The size of the viewport, in CSS pixels.
    pub fn viewport(self, width: u32, height: u32) -> Self {
        self.text("viewport", &format_args!("{width}x{height}"))
    }

    /// The colour scheme that the user prefers.
    pub fn color_scheme(self, scheme: ColorScheme) -> Self {
        self.text("color_scheme", &scheme.name())
    }

    /// The user's position.
    pub fn geolocation(self, latitude: f64, longitude: f64) -> Self {
        self.text("geolocation", &format_args!("{latitude},{longitude}"))
    }

    /// The permissions that pages have, as for [`Context::grant_permissions`].
    pub fn permissions(self, permissions: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.list("permissions", to_strings(permissions))
    }

    /// The only hosts that can be reached, besides those of `base_url` and the test's servers.
    pub fn allowed_hosts(self, hosts: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.list("allowed_hosts", to_strings(hosts))
    }

    /// The proxy that all requests go through, such as `http://user:password@proxy.test:3128`.
    pub fn proxy(self, address: impl Into<Text>) -> Self {
        let address = address.into().into_string(&self.test_state.record);
        self.text("proxy", &address)
    }

    /// The hosts that are reached without the proxy.
    pub fn proxy_bypass(self, hosts: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.list("proxy_bypass", to_strings(hosts))
    }

    /// More origins that belong to the app under test. Credentials, such as `http_credentials`, are
    /// sent only to the app's origins.
    pub fn app_origins(self, origins: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.list("app_origins", to_strings(origins))
    }

    /// Headers for every request, as for [`Context::set_extra_http_headers`]. A header that holds a
    /// credential, such as `authorization`, goes only to the app's origins.
    pub fn extra_http_headers(
        self,
        headers: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Text>)>,
    ) -> Self {
        let headers =
            headers.into_iter().map(|(name, value)| (name.as_ref().to_owned(), value.into()));
        self.set_headers(headers.collect())
    }

    /// The credentials for a server of the app that asks for HTTP authentication.
    pub fn http_credentials(self, user: impl AsRef<str>, password: impl Into<Text>) -> Self {
        self.set_credentials(user.as_ref(), password.into())
    }

    /// A file with the cookies and storage that the context starts with. The path is relative
    /// to the package's folder.
    pub fn storage_state(self, path: impl AsRef<Path>) -> Self {
        self.set_storage_state_file(path.as_ref())
    }

    /// The cookies and storage that the context starts with. `StorageState::default()` gives
    /// an empty context, whatever the `storage_state` setting says.
    pub fn storage_state_from(self, state: &StorageState) -> Self {
        Self { state: Some(state.clone()), ..self }
    }

    fn set_headers(mut self, headers: Vec<(String, Text)>) -> Self {
        let record = &self.test_state.record;
        let headers = headers.into_iter().map(|(name, value)| (name, value.into_string(record)));
        self.given.push(("extra_http_headers", Value::Table(headers.collect())));
        self
    }

    fn set_credentials(self, user: &str, password: Text) -> Self {
        let password = password.into_string(&self.test_state.record);
        self.text("http_credentials", &format_args!("{user}:{password}"))
    }

    fn set_storage_state_file(self, path: &Path) -> Self {
        Self { state: None, ..self }.text("storage_state", &path.display())
    }

    fn text(mut self, key: &'static str, value: &dyn fmt::Display) -> Self {
        self.given.push((key, Value::Text(value.to_string())));
        self
    }

    fn list(mut self, key: &'static str, items: Vec<String>) -> Self {
        self.given.push((key, Value::List(items)));
        self
    }
}

impl IntoFuture for NewContext {
    type Output = Result<Context>;
    type IntoFuture = Pin<Box<dyn Future<Output = Result<Context>> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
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
