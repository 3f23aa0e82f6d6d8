//! [`Context`], a browser context: one user's cookies, storage and pages.
//!
//! A step is one awaited call of a test, such as a click or an assertion. A page has settled when
//! its pending work, such as requests and timers, has ended. A `mistake` is a message that says how
//! the test has misused the API; the step fails with it when awaited.

pub(super) mod browser;
pub(super) mod clock;
pub(super) mod cookie;
pub(super) mod new_context;
pub(super) mod storage_state;

use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use self::cookie::{add_cookies, read_cookies};
use super::events::methods::event_methods;
use super::handlers::{handler_methods, register};
use super::step::builder::StepBuilder;
use super::step::options::StepOption;
use super::{
    Browser, Clock, Cookie, Dialog, Page, Route, Step, StorageState, Text, UrlPattern, Wait,
};
use crate::config::{Settings, Value, check_geolocation};
use crate::driver::{self, NetworkThrottle};
use crate::error::{Error, ErrorKind, Result};
use crate::operation::StepKind;
use crate::session::{StepScope, TestState, within_open_timeout};
use crate::step::test_end;

/// One user's browser: pages that share cookies and storage with each other, and with no other
/// context. Clones are the same context. A context is closed when its test ends.
///
/// A test gets its own as an argument, or from [`Page::context`]; [`Browser::new_context`] makes
/// more.
#[derive(Clone)]
pub struct Context {
    /// Where the context's steps run: the context in the browser, and the test that owns it.
    pub(crate) scope: Arc<StepScope>,
}

impl Context {
    /// Opens a context. Without a `state`, it starts from the `storage_state` setting, if any.
    pub(crate) async fn open(
        test_state: &Arc<TestState>,
        settings: Arc<Settings>,
        state: Option<StorageState>,
    ) -> Result<Self> {
        let from_file = settings.profile.storage_state.as_ref().filter(|_| state.is_none());
        let state = from_file.map(StorageState::load).transpose()?.or(state);
        let scope = StepScope::of_context(test_state, &test_state.open_context(settings).await?);
        if let Some(state) = state {
            let state = state
                .adapt_to_app_port(&scope)
                .map_err(|problem| Error::new(ErrorKind::Settings, problem))?;
            within_open_timeout(state.restore(&scope)).await?;
        }
        Ok(Self { scope })
    }

    pub(crate) async fn open_page(&self) -> Result<Page> {
        let opening = driver::context::open_page(&self.scope.context.driver);
        let page = within_open_timeout(opening).await?;
        Ok(Page::new(self.scope.page_scope(&page)))
    }

    /// Opens a blank page.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(context: mendwright::Context) -> Result {
    /// let second = context.new_page().await?;
    /// second.goto("/cart").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn new_page(&self) -> Step<Page> {
        let context = self.clone();
        Step::new(
            StepBuilder::for_setup(&self.scope, "new_page"),
            Box::new(|builder| {
                Box::pin(async move {
                    let mut page = None;
                    let open = async {
                        page = Some(context.open_page().await?);
                        Ok(())
                    };
                    builder.run_once(Box::pin(open)).await?;
                    Ok(page.expect("the step passes only once the page is open"))
                })
            }),
        )
    }

    /// Returns the open pages, including popups, oldest first.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(context: mendwright::Context) -> Result {
    /// assert_eq!(context.pages().len(), 1);
    /// # Ok(()) }
    /// ```
    pub fn pages(&self) -> Vec<Page> {
        self.scope
            .context
            .driver
            .pages()
            .iter()
            .map(|page| Page::new(self.scope.page_scope(page)))
            .collect()
    }

    /// Returns the browser that the context belongs to.
    pub fn browser(&self) -> Browser {
        Browser { test_state: Arc::clone(&self.scope.test) }
    }

    /// Returns the clock that all pages of the context share.
    pub fn clock(&self) -> Clock {
        Clock(self.clone())
    }

    /// Reads the cookies, once the pages have received the responses that could set more.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(context: mendwright::Context) -> Result {
    /// assert!(context.cookies().await?.iter().any(|cookie| cookie.name == "session"));
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn cookies(&self) -> Step<Vec<Cookie>> {
        self.step_builder("cookies", StepKind::Count)
            .step_with((), |attempt, ()| Box::pin(read_cookies(attempt.scope.context())))
    }

    /// Adds cookies, or replaces those of the same name, domain and path.
    ///
    /// ```no_run
    /// # use mendwright::{prelude::*, Cookie};
    /// # async fn example(context: mendwright::Context) -> Result {
    /// context.add_cookies([Cookie::new("theme", "dark").with_domain("localhost")]).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn add_cookies(&self, cookies: impl IntoIterator<Item = Cookie>) -> Step {
        self.add_cookies_step(cookies.into_iter().collect())
    }

    /// Removes all cookies.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(context: mendwright::Context) -> Result {
    /// context.clear_cookies().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn clear_cookies(&self) -> Step {
        self.step_builder("clear_cookies", StepKind::Wait).step_with((), |attempt, ()| {
            Box::pin(driver::context::clear_cookies(attempt.scope.context()))
        })
    }

    /// Reads the cookies, the local and session storage and the IndexedDB databases, once the pages
    /// have received the responses to their pending requests. [`StorageState`] has an example.
    #[track_caller]
    pub fn storage_state(&self) -> Step<StorageState> {
        self.step_builder("storage_state", StepKind::Count)
            .step_with(Arc::clone(&self.scope), |attempt, scope| {
                Box::pin(StorageState::read_from(scope, &attempt.target.options))
            })
    }

    /// Replaces the cookies, the local and session storage, and what the IndexedDB databases hold.
    ///
    /// ```no_run
    /// # use mendwright::{prelude::*, StorageState};
    /// # async fn example(context: mendwright::Context) -> Result {
    /// context.set_storage_state(&StorageState::load("tests/ada.json")?).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn set_storage_state(&self, state: &StorageState) -> Step {
        match state.clone().adapt_to_app_port(&self.scope) {
            Ok(state) => self.restore(state),
            Err(mistake) => {
                self.step_builder("set_storage_state", StepKind::Wait).invalid_step(mistake)
            }
        }
    }

    /// Like `set_storage_state`, but restores `state` exactly as it is. If the app gets a new port
    /// in each test run, `set_storage_state` first copies the local storage that `state` has for
    /// the app's old port to the present port.
    #[track_caller]
    pub(crate) fn restore(&self, state: StorageState) -> Step {
        self.step_builder("set_storage_state", StepKind::Wait)
            .step_with((state, Arc::clone(&self.scope)), |_, (state, scope)| {
                Box::pin(state.restore(scope))
            })
    }

    /// Cuts the pages off from the network, or connects them again.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(context: mendwright::Context) -> Result {
    /// context.set_offline(true).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn set_offline(&self, offline: bool) -> Step {
        self.step_builder("set_offline", StepKind::Wait).step_with(offline, |attempt, offline| {
            Box::pin(attempt.scope.context().set_offline(*offline))
        })
    }

    /// Slows down the requests of all pages. `NetworkThrottle::default()` ends that. Timeouts stay
    /// as they are.
    ///
    /// ```no_run
    /// # use mendwright::{prelude::*, NetworkThrottle};
    /// # async fn example(context: mendwright::Context) -> Result {
    /// context.throttle_network(NetworkThrottle::SLOW_4G).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn throttle_network(&self, throttle: NetworkThrottle) -> Step {
        let builder = self.step_builder("throttle_network", StepKind::Wait);
        if [throttle.download_kbps, throttle.upload_kbps].contains(&Some(0)) {
            return builder
                .invalid_step("a speed of 0 lets nothing through; use `set_offline`".to_owned());
        }
        builder.step_with(throttle, |attempt, throttle| {
            Box::pin(attempt.scope.context().throttle_network(*throttle))
        })
    }

    /// Presents a client certificate to one https origin, for the pages and for
    /// [`request`](Self::request). The certificate and its key are PEM files, whose paths are
    /// relative to the package's folder. This needs the feature `rustls` or `native-tls`.
    ///
    /// The test's process then sends the pages' requests to that origin in the browser's place, and
    /// passes each response on once it is complete. So an endless response does not work, and nor
    /// do WebSockets, `route.fetch()`, `http_credentials`, throttling and uploads of files from
    /// disk.
    #[cfg(feature = "request")]
    #[track_caller]
    pub fn add_client_certificate(
        &self,
        origin: impl AsRef<str>,
        certificate: impl AsRef<std::path::Path>,
        key: impl AsRef<std::path::Path>,
    ) -> Step {
        let builder = StepBuilder::for_setup(&self.scope, "add_client_certificate");
        let read = |path: &std::path::Path| {
            let path = self.scope.test.info.package_dir.join(path);
            crate::text_file::read(&path)
                .map_err(|error| format!("{} cannot be read: {error}", path.display()))
        };
        let origin = crate::config::parse_origin(origin.as_ref()).and_then(|origin| {
            driver::http::check_certificate_origin(&origin, self.scope.allowed_hosts().as_deref())?;
            Ok(origin)
        });
        match origin
            .and_then(|origin| Ok((origin, read(certificate.as_ref())?, read(key.as_ref())?)))
        {
            Ok(given) => builder.step_with(given, |attempt, (origin, certificate, key)| {
                let context = attempt.scope.context();
                Box::pin(driver::http::add_client_certificate(
                    context,
                    origin,
                    certificate.as_bytes(),
                    key.as_bytes(),
                ))
            }),
            Err(mistake) => builder.invalid_step(mistake),
        }
    }

    /// Sets the credentials for a server of the app that asks for HTTP authentication, such as
    /// basic. Another origin does not get them, unless the `app_origins` setting lists it. With
    /// [`origin`](Step::origin), only that origin gets them.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(context: mendwright::Context) -> Result {
    /// context.set_http_credentials("ada", Secret::new("hunter2")).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn set_http_credentials(&self, user: impl AsRef<str>, password: impl Into<Text>) -> Step {
        self.set_http_credentials_step(user.as_ref(), password.into())
    }

    /// Sets the user's position. A page needs the `geolocation` permission to read it.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(context: mendwright::Context) -> Result {
    /// context.grant_permissions(["geolocation"]).await?;
    /// context.set_geolocation(48.86, 2.35).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn set_geolocation(&self, latitude: f64, longitude: f64) -> Step {
        let builder = StepBuilder::for_setup(&self.scope, "set_geolocation");
        match check_geolocation(latitude, longitude) {
            Ok(place) => builder.step_with(place, |attempt, place| {
                Box::pin(attempt.scope.context().set_geolocation(*place))
            }),
            Err(mistake) => builder.invalid_step(mistake),
        }
    }

    /// Grants these permissions to every site, besides those granted before, and denies all others.
    /// The names are those of the web, such as `geolocation`, `camera` and `clipboard-read`. With
    /// [`origin`](Step::origin), only that origin is granted them.
    ///
    /// Each context has a clipboard of its own, which is empty at first.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(context: mendwright::Context) -> Result {
    /// context.grant_permissions(["clipboard-read", "clipboard-write"]).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn grant_permissions(&self, permissions: impl IntoIterator<Item: AsRef<str>>) -> Step {
        self.grant_permissions_step(to_strings(permissions))
    }

    /// Takes back all permissions.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(context: mendwright::Context) -> Result {
    /// context.clear_permissions().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn clear_permissions(&self) -> Step {
        StepBuilder::for_setup(&self.scope, "clear_permissions")
            .step_with((), |attempt, ()| Box::pin(attempt.scope.context().clear_permissions()))
    }

    /// Waits for a new page in this context, whether the test or another page opens it.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page, context: mendwright::Context) -> Result {
    /// let opened = context.wait_for_page();
    /// page.get_by_role(Role::Link).name("Help").click().modifiers("ControlOrMeta").await?;
    /// expect(opened.await?).to_have_url("/help").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_for_page(&self) -> Wait<Page> {
        Wait::for_page(&self.scope, "page")
    }

    /// Closes all pages of the context, once they have settled.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(context: mendwright::Context) -> Result {
    /// context.close().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn close(&self) -> Step {
        let was_closed = self.scope.driver.check_alive().is_err();
        let settled = self
            .step_builder("close", StepKind::Wait)
            .step_with((), |_, ()| Box::pin(std::future::ready(Ok(()))));
        let scope = Arc::clone(&self.scope);
        let settled = settled.after(Box::pin(async move {
            test_end::finish_context(&scope.test, &scope.context).await
        }));
        // The recordings are written outside the step, whose timeout would cut that work off.
        let scope = Arc::clone(&self.scope);
        let recorded = settled.followed_by(Box::pin(async move {
            scope.test.finish_recordings(&scope.context).await
        }));
        let scope = Arc::clone(&self.scope);
        recorded.map(Box::new(move |outcome| {
            scope.test.close_context(&scope.context);
            if was_closed { Ok(()) } else { outcome }
        }))
    }

    #[track_caller]
    fn add_cookies_step(&self, mut cookies: Vec<Cookie>) -> Step {
        let builder = self.step_builder("add_cookies", StepKind::Wait);
        for cookie in &cookies {
            self.scope.record().reject_formatted_secret(&cookie.value);
        }
        let base = self.scope.base_url();
        for cookie in cookies.iter_mut().filter(|cookie| cookie.domain.is_empty()) {
            let Some(host) = base.as_ref().and_then(|base| base.host_str()) else {
                let name = &cookie.name;
                return builder.invalid_step(format!(
                    "the cookie {name:?} has no domain, and no base URL is set; add .with_domain(…)"
                ));
            };
            cookie.domain = host.to_owned();
        }
        builder.step_with(cookies, |attempt, cookies| {
            Box::pin(add_cookies(attempt.scope.context(), cookies))
        })
    }

    #[track_caller]
    fn set_http_credentials_step(&self, user: &str, password: Text) -> Step {
        let credentials = (user.to_owned(), password.into_string(self.scope.record()));
        let builder = StepBuilder::for_setup(&self.scope, "set_http_credentials");
        builder.accepting(&[StepOption::Origin]).step_with(credentials, |attempt, credentials| {
            let origin = attempt.target.options.origin.as_deref();
            Box::pin(attempt.scope.context().set_http_credentials(credentials.clone(), origin))
        })
    }

    #[track_caller]
    fn grant_permissions_step(&self, permissions: Vec<String>) -> Step {
        let builder = StepBuilder::for_setup(&self.scope, "grant_permissions")
            .accepting(&[StepOption::Origin]);
        match Value::List(permissions).permissions() {
            Ok(granted) => builder.step_with(granted, |attempt, granted| {
                let origin = attempt.target.options.origin.as_deref();
                Box::pin(attempt.scope.context().grant_permissions(granted, origin))
            }),
            Err(mistake) => builder.invalid_step(mistake),
        }
    }

    /// Returns a builder for a step on the whole context. `name` is the method that the test has
    /// called.
    #[track_caller]
    pub(crate) fn step_builder(&self, name: &str, kind: StepKind) -> StepBuilder {
        let mut builder = StepBuilder::new(&self.scope, name, kind, None);
        // The step never asks an AI model for help, since a context has no single screen that could
        // be shown to the model.
        builder.plan.options.ai = Some(false);
        builder
    }
}

event_methods!(Context);
handler_methods!(Context);

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Context").field(&self.pages()).finish()
    }
}

fn to_strings(items: impl IntoIterator<Item: AsRef<str>>) -> Vec<String> {
    items.into_iter().map(|item| item.as_ref().to_owned()).collect()
}
