//! A browser context: one user's cookies, storage and tabs.

use std::fmt;
use std::sync::Arc;

use super::standing::arrangement;
use super::step::Draft;
use super::storage::{add_cookies, cookies_of};
use super::{Browser, Clock, Cookie, Page, Step, StorageState, Text};
use crate::config::{Settings, Value, check_geolocation};
use crate::driver;
use crate::error::{Error, ErrorKind, Result};
use crate::operation::StepKind;
use crate::session::{StepScope, TestState, within_open_timeout};
use crate::step::test_end;

/// One user's browser: tabs that share cookies and storage with each other, and with no other
/// context. Clones are the same context. It is closed when its test ends.
///
/// A test gets its own as an argument, or from [`Page::context`]; [`Browser::new_context`] makes
/// more.
#[derive(Clone)]
pub struct Context {
    /// That of its lobby.
    pub(crate) scope: Arc<StepScope>,
}

impl Context {
    pub(crate) async fn open(
        test_state: &Arc<TestState>,
        settings: Arc<Settings>,
        state: Option<StorageState>,
    ) -> Result<Self> {
        let from_file = settings.profile.storage_state.as_ref().filter(|_| state.is_none());
        let state = from_file.map(StorageState::load).transpose()?.or(state);
        let scope = StepScope::of_context(test_state, &test_state.open_context(settings).await?);
        if let Some(state) = state {
            let state =
                state.for_context(&scope).map_err(|it| Error::new(ErrorKind::Settings, it))?;
            within_open_timeout(state.restore(&scope.context.driver)).await?;
        }
        Ok(Self { scope })
    }

    pub(crate) async fn open_page(&self) -> Result<Page> {
        Ok(Page::new(self.scope.page_scope(
            &within_open_timeout(driver::context::open_page(&self.scope.context.driver)).await?,
        )))
    }

    /// Opens a blank tab.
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
        Step::new(arrangement(&self.scope, "new_page"), |draft| {
            Box::pin(draft.run(false, async move { context.open_page().await }))
        })
    }

    /// Its open tabs and popups, oldest first.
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

    /// The browser that it is in.
    pub fn browser(&self) -> Browser {
        Browser { test_state: Arc::clone(&self.scope.test) }
    }

    /// The clock of all its pages.
    pub fn clock(&self) -> Clock {
        Clock(self.clone())
    }

    /// Its cookies, once its pages have had the answers that could set more.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(context: mendwright::Context) -> Result {
    /// assert!(context.cookies().await?.iter().any(|cookie| cookie.name == "session"));
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn cookies(&self) -> Step<Vec<Cookie>> {
        self.draft("cookies", StepKind::Count)
            .step_with((), |turn, ()| Box::pin(cookies_of(turn.scope.context())))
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
        let draft = self.draft("add_cookies", StepKind::Wait);
        let mut cookies: Vec<_> = cookies.into_iter().collect();
        cookies
            .iter()
            .for_each(|cookie| self.scope.record().reject_formatted_secret(&cookie.value));
        let base = self.scope.base_url();
        for cookie in cookies.iter_mut().filter(|cookie| cookie.domain.is_empty()) {
            let Some(host) = base.as_ref().and_then(|base| base.host_str()) else {
                let name = &cookie.name;
                return draft.refuse(format!(
                    "the cookie {name:?} has no domain, and no base URL is set; add .with_domain(…)"
                ));
            };
            cookie.domain = host.to_owned();
        }
        draft.step_with(cookies, |turn, cookies| {
            Box::pin(add_cookies(turn.scope.context(), cookies))
        })
    }

    /// Removes all its cookies.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(context: mendwright::Context) -> Result {
    /// context.clear_cookies().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn clear_cookies(&self) -> Step {
        self.draft("clear_cookies", StepKind::Wait).step_with((), |turn, ()| {
            Box::pin(driver::context::clear_cookies(turn.scope.context()))
        })
    }

    /// Its cookies and local storage, once its pages have had their answers. [`StorageState`] has
    /// an example.
    #[track_caller]
    pub fn storage_state(&self) -> Step<StorageState> {
        self.draft("storage_state", StepKind::Count)
            .step_with((), |turn, ()| Box::pin(StorageState::of(turn.scope.context())))
    }

    /// Replaces its cookies and local storage.
    ///
    /// ```no_run
    /// # use mendwright::{prelude::*, StorageState};
    /// # async fn example(context: mendwright::Context) -> Result {
    /// context.set_storage_state(&StorageState::load("tests/ada.json")?).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn set_storage_state(&self, state: &StorageState) -> Step {
        match state.clone().for_context(&self.scope) {
            Ok(state) => self.restore(state),
            Err(mistake) => self.draft("set_storage_state", StepKind::Wait).refuse(mistake),
        }
    }

    /// Like `set_storage_state`, but no local storage is copied to the app's port.
    #[track_caller]
    pub(crate) fn restore(&self, state: StorageState) -> Step {
        self.draft("set_storage_state", StepKind::Wait)
            .step_with(state, |turn, state| Box::pin(state.restore(turn.scope.context())))
    }

    /// Cuts its pages off from the network, or connects them again.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(context: mendwright::Context) -> Result {
    /// context.set_offline(true).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn set_offline(&self, offline: bool) -> Step {
        self.draft("set_offline", StepKind::Wait).step_with(offline, |turn, offline| {
            Box::pin(turn.scope.context().set_offline(*offline))
        })
    }

    /// Answers a server of the app that asks for HTTP authentication, such as basic. Another origin
    /// gets no answer, unless the `app_origins` setting lists it.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(context: mendwright::Context) -> Result {
    /// context.set_http_credentials("ada", Secret::new("hunter2")).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn set_http_credentials(&self, user: impl AsRef<str>, password: impl Into<Text>) -> Step {
        let credentials = (user.as_ref().to_owned(), password.into().reveal(&self.scope.record()));
        arrangement(&self.scope, "set_http_credentials").step_with(
            credentials,
            |turn, (user, password)| {
                Box::pin(turn.scope.context().set_http_credentials(user, password))
            },
        )
    }

    /// Puts its user at this place. A page needs the `geolocation` permission to learn of it.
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
        let draft = arrangement(&self.scope, "set_geolocation");
        match check_geolocation(latitude, longitude) {
            Ok(place) => draft.step_with(place, |turn, place| {
                Box::pin(turn.scope.context().set_geolocation(*place))
            }),
            Err(mistake) => draft.refuse(mistake),
        }
    }

    /// Lets every site do these things without asking, beside those granted before, and denies all
    /// others. The names are the web's, such as `geolocation`, `camera` and `clipboard-read`.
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
        let draft = arrangement(&self.scope, "grant_permissions");
        match Value::List(permissions.into_iter().map(|name| name.as_ref().to_owned()).collect())
            .permissions()
        {
            Ok(granted) => draft.step_with(granted, |turn, granted| {
                Box::pin(turn.scope.context().permissions().grant(granted))
            }),
            Err(mistake) => draft.refuse(mistake),
        }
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
        arrangement(&self.scope, "clear_permissions")
            .step_with((), |turn, ()| Box::pin(turn.scope.context().permissions().clear()))
    }

    /// Closes all its pages, once they have settled.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(context: mendwright::Context) -> Result {
    /// context.close().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn close(&self) -> Step {
        let (scope, was_closed) =
            (Arc::clone(&self.scope), self.scope.driver.check_alive().is_err());
        let settled = self
            .draft("close", StepKind::Wait)
            .step_with((), |_, ()| Box::pin(std::future::ready(Ok(()))));
        let confirming = Arc::clone(&scope);
        let settled = settled.after(async move {
            test_end::finish_context(&confirming.test, &confirming.context).await
        });
        settled.map(move |outcome| {
            scope.test.close_context(&scope.context);
            if was_closed { Ok(()) } else { outcome }
        })
    }

    #[track_caller]
    pub(super) fn draft(&self, name: &str, kind: StepKind) -> Draft {
        let mut draft = Draft::new(&self.scope, name, kind, None);
        // There is no one screen to show a model.
        draft.plan.options.ai = Some(false);
        draft
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Context").field(&self.pages()).finish()
    }
}
