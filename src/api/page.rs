//! The page that a test is given.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use super::find::finders;
use super::step::{Draft, WITHIN};
use super::{Clock, Context, Locator, Step};
use crate::config::{ColorScheme, ViewportSize};
use crate::driver::{self, BrowserPage, CaptureExtent, Obstacle};
use crate::error::Result;
use crate::heal::{Property, Purpose};
use crate::operation::{StepKind, StepLocator};
use crate::redact::terminal;
use crate::session::StepScope;

/// How the page's own reads climb. They have no element, so nothing of theirs can heal.
pub(super) const READ: StepKind = StepKind::Read(Purpose::Read(Property::Text));

/// A browser tab. Clones are the same tab. A test's page has a [`Context`] of its own.
#[derive(Clone)]
pub struct Page {
    pub(crate) scope: Arc<StepScope>,
}

finders!(Page);

impl Page {
    fn browser_page(&self) -> &BrowserPage {
        self.scope.driver.as_page().expect("a `Page` is made only for the scope of a page")
    }

    /// Reads the page's URL, once it has settled.
    #[track_caller]
    pub fn url(&self) -> Step<String> {
        self.draft("url", READ).step_with((), |turn, ()| {
            Box::pin(async move { driver::page::url(turn.scope.page()?).await })
        })
    }

    /// Reads the page's title, once it has settled.
    #[track_caller]
    pub fn title(&self) -> Step<String> {
        self.draft("title", READ).step_with((), |turn, ()| {
            Box::pin(async move { driver::page::title(turn.scope.page()?).await })
        })
    }

    /// Sends a DevTools protocol command to the page, for what Mendwright has no method for.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// use mendwright::serde_json::json;
    ///
    /// # async fn example(page: Page) -> Result {
    /// page.cdp("Emulation.setCPUThrottlingRate", json!({ "rate": 4 })).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn cdp(&self, method: impl AsRef<str>, params: impl Serialize) -> Step<Value> {
        let draft = self.draft("cdp", READ);
        let params = match serde_json::to_value(params) {
            Ok(Value::Null) => Value::Object(serde_json::Map::new()),
            Ok(params) if params.is_object() => params,
            _ => return draft.refuse("the parameters must be a JSON object".to_owned()),
        };
        draft.step_with((method.as_ref().to_owned(), params), |turn, (method, params)| {
            Box::pin(async move {
                driver::page::raw_command(turn.scope.page()?, method, params.clone()).await
            })
        })
    }

    /// In headful mode, stops the test until Enter is pressed, so that you can look around. In
    /// headless mode it says so and goes on, and so cannot hang CI.
    #[track_caller]
    pub fn pause(&self) -> Step {
        Step::new(self.draft("pause", StepKind::Wait), |draft| {
            let redactor = Arc::clone(&draft.scope.record().redactor);
            let (site, is_headful) = (draft.plan.call.site, draft.scope.settings().headful);
            Box::pin(draft.run(false, async move {
                if is_headful {
                    terminal::wait_for_enter(
                        &redactor,
                        &format!("paused at {site}. Press Enter to go on."),
                    )
                    .await;
                } else {
                    terminal::notice(
                        &redactor,
                        &format!("skipped the pause at {site}, since the browser is headless"),
                    );
                }
                Ok(())
            }))
        })
    }

    /// Gives a name to a stretch of the test, which a failure or a timeout within it then shows.
    /// Steps may nest, and give what `work` gives.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.step("check out", async {
    ///     page.get_by_role(Role::Link).name("Cart").click().await?;
    ///     page.get_by_role(Role::Button).name("Pay").click().await
    /// })
    /// .await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn step<T, W: IntoFuture<Output = Result<T>>>(
        &self,
        name: impl AsRef<str>,
        work: W,
    ) -> impl Future<Output = Result<T>> {
        group(&self.scope, name.as_ref(), work)
    }

    /// Reads the document's markup, once the page has settled.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// assert!(page.content().await?.contains("<html lang=\"en\">"));
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn content(&self) -> Step<String> {
        self.draft("content", READ).step_with((), |turn, ()| {
            Box::pin(async move { driver::page::content(turn.scope.page()?).await })
        })
    }

    /// The context that it belongs to.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.context().clear_cookies().await?;
    /// # Ok(()) }
    /// ```
    pub fn context(&self) -> Context {
        Context { scope: self.scope.context_scope() }
    }

    /// The clock of its context.
    pub fn clock(&self) -> Clock {
        self.context().clock()
    }

    /// The page that opened it, if it is a popup.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// assert!(page.opener().is_none());
    /// # Ok(()) }
    /// ```
    pub fn opener(&self) -> Option<Self> {
        self.browser_page().opener().map(|page| Self::new(self.scope.page_scope(page)))
    }

    /// The width and the height of its viewport, in CSS pixels.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let (width, height) = page.viewport_size();
    /// # Ok(()) }
    /// ```
    pub fn viewport_size(&self) -> (u32, u32) {
        let ViewportSize { width, height } = self.browser_page().viewport();
        (width, height)
    }

    /// Resizes its viewport.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.set_viewport_size(390, 844).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn set_viewport_size(&self, width: u32, height: u32) -> Step {
        let draft = self.draft("set_viewport_size", StepKind::Wait);
        match crate::config::Value::Text(format!("{width}x{height}")).viewport() {
            Ok(viewport) => draft.step_with(viewport, |turn, viewport| {
                Box::pin(async move { driver::set_viewport(turn.scope.page()?, *viewport).await })
            }),
            Err(mistake) => draft.refuse(mistake),
        }
    }

    /// Changes the colours that its user prefers.
    ///
    /// ```no_run
    /// # use mendwright::{prelude::*, ColorScheme};
    /// # async fn example(page: Page) -> Result {
    /// page.emulate_color_scheme(ColorScheme::Dark).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn emulate_color_scheme(&self, scheme: ColorScheme) -> Step {
        self.draft("emulate_color_scheme", StepKind::Wait).step_with(scheme, |turn, scheme| {
            Box::pin(async move { driver::set_color_scheme(turn.scope.page()?, *scheme).await })
        })
    }

    /// Changes whether its user prefers less motion.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.emulate_reduced_motion(true).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn emulate_reduced_motion(&self, reduce: bool) -> Step {
        self.draft("emulate_reduced_motion", StepKind::Wait).step_with(reduce, |turn, reduce| {
            Box::pin(async move { driver::set_reduced_motion(turn.scope.page()?, *reduce).await })
        })
    }

    /// Applies its styles for print, or for the screen again.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.emulate_print(true).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn emulate_print(&self, print: bool) -> Step {
        self.draft("emulate_print", StepKind::Wait).step_with(print, |turn, print| {
            Box::pin(async move {
                driver::set_media_type(turn.scope.page()?, print.then_some("print")).await
            })
        })
    }

    /// Shows the tab, for a person who is watching. Steps work on any tab as it is.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.bring_to_front().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn bring_to_front(&self) -> Step {
        self.draft("bring_to_front", StepKind::Wait).unsettled().step_with((), |turn, ()| {
            Box::pin(async move { driver::page::bring_to_front(turn.scope.page()?).await })
        })
    }

    /// Closes the tab once its context has settled, without asking the page.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.close().await?;
    /// assert!(page.is_closed());
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn close(&self) -> Step {
        let draft = self.context().draft("close", StepKind::Wait);
        let scope = Arc::clone(&self.scope);
        let closing = draft.step_with(self.browser_page().clone(), |_, page| {
            Box::pin(async move {
                page.close().await;
                Ok(())
            })
        });
        closing.after(async move { crate::step::test_end::finish_page(&scope).await })
    }

    /// Whether it has been closed, by the test or by itself.
    pub fn is_closed(&self) -> bool {
        self.browser_page().is_closed()
    }

    /// Waits until it is closed, as a sign-in popup closes itself.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_role(Role::Button).name("Allow").click().await?;
    /// page.wait_for_close().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_for_close(&self) -> Step {
        let draft = self.context().draft("wait_for_close", StepKind::Wait).waiting_for_outcome();
        draft.step_with(self.browser_page().clone(), |_, page| {
            let still_open = || Obstacle::Pending("the page is still open".to_owned());
            Box::pin(std::future::ready(page.is_closed().then_some(()).ok_or_else(still_open)))
        })
    }

    pub(crate) fn new(scope: Arc<StepScope>) -> Self {
        Self { scope }
    }

    pub(super) fn scope(&self) -> Locator {
        Locator { scope: Arc::clone(&self.scope), subject: StepLocator::default() }
    }

    #[track_caller]
    pub(super) fn draft(&self, name: &str, kind: StepKind) -> Draft {
        Draft::new(&self.scope, name, kind, None)
    }
}

/// Runs `work` as a named group of steps.
#[track_caller]
pub(crate) fn group<T, W: IntoFuture<Output = Result<T>>>(
    scope: &Arc<StepScope>,
    name: &str,
    work: W,
) -> impl Future<Output = Result<T>> + use<T, W> {
    let name = format!("{name:?}");
    let draft = Draft::new(scope, &format!("step {name}"), StepKind::Wait, None);
    async move {
        let within = WITHIN.try_with(|outer| format!("{outer} › {name}")).unwrap_or(name);
        draft.run(true, WITHIN.scope(within, async { work.await })).await
    }
}

impl fmt::Debug for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Page({})",
            self.scope.record().redactor.for_terminal(&self.scope.driver.last_url())
        )
    }
}

/// Copies the document that `locator` looks in, with what it matches. For the benchmarks.
#[track_caller]
pub fn capture(locator: &Locator, is_around_match: bool) -> Step<crate::dom::Capture> {
    let extent = if is_around_match { CaptureExtent::AroundMatch } else { CaptureExtent::Whole };
    locator.draft("capture", StepKind::Count).step_with(extent, |turn, extent| {
        Box::pin(async move {
            Ok(Arc::unwrap_or_clone(
                driver::element::capture_document(turn.scope.page()?, turn.target, 0, *extent)
                    .await?
                    .capture,
            ))
        })
    })
}
