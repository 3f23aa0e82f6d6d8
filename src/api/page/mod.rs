//! [`Page`] and its methods for finding elements, navigating, reading and emulating.
//!
//! The methods for waits, routes, handlers and the vision model are in `waits_and_handlers.rs`.
//!
//! A step is one awaited call of a test, such as a click or an assertion. A page has settled when
//! its pending work, such as requests and timers, has ended. The vision model is an optional AI
//! model that is shown screenshots.

pub(super) mod dialog;
pub(super) mod download;
pub(super) mod frame;
pub(super) mod input;
pub(super) mod navigation;
pub(super) mod pdf;
mod stability;
pub(super) mod state;
pub(super) mod tag;
pub(super) mod upload;
mod waits_and_handlers;

use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::navigation::Destination;
use super::evaluate::ScriptSubject;
use super::locator::finders::finders;
use super::locator::reads::aria_snapshot_step;
use super::screenshot::screenshot_method;
use super::step::builder::StepBuilder;
use super::step::group::group;
use super::{
    Clock, Context, Evaluate, ExpectPoll, Frame, Keyboard, Locator, Mouse, Pdf, State, Step, Tag,
    Touchscreen, UrlPattern,
};
use crate::config::{self, ColorScheme, ViewportSize};
use crate::driver::{self, BrowserPage};
use crate::error::Result;
use crate::heal::{Property, Purpose};
use crate::inspector;
use crate::operation::{StepKind, StepLocator};
use crate::session::StepScope;
use crate::step::test_end;

/// The kind of the steps that read from a whole page. `Property::Text` is only a placeholder: it
/// guides the search for an element whose locator no longer matches, and these steps have no
/// locator.
const READ: StepKind = StepKind::Read(Purpose::Read(Property::Text));

/// A browser tab. Clones are the same tab. A test's page has a [`Context`] of its own.
#[derive(Clone)]
pub struct Page {
    pub(crate) scope: Arc<StepScope>,
}

finders!(Page);

/// Navigation.
impl Page {
    /// Opens `url`, relative to the `base_url` setting, and waits for its `load` event.
    ///
    /// The step first lets the current page settle, so that a save in flight is not cut off. A
    /// status such as 404 does not fail the step, but a server that cannot be reached does.
    #[track_caller]
    pub fn goto(&self, url: impl AsRef<str>) -> Step {
        navigation::goto(self, url.as_ref())
    }

    /// Replaces the document with `html`, and waits for it to load. The URL stays as it is.
    #[track_caller]
    pub fn set_content(&self, html: impl AsRef<str>) -> Step {
        navigation::set_content(self, html.as_ref())
    }

    /// Loads the page again, and waits for its `load` event.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.reload().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn reload(&self) -> Step {
        navigation::navigate(self, "reload", Destination::Reload)
    }

    /// Goes back in the history, within the document or to another one. Fails if there is no
    /// earlier entry.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.go_back().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn go_back(&self) -> Step {
        navigation::navigate(self, "go_back", Destination::Back)
    }

    /// Goes forward in the history. Fails if there is no later entry.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.go_forward().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn go_forward(&self) -> Step {
        navigation::navigate(self, "go_forward", Destination::Forward)
    }
}

/// Reading the page, and running scripts in it.
impl Page {
    /// Reads the page's URL, once the page has settled.
    #[track_caller]
    pub fn url(&self) -> Step<String> {
        self.step_builder("url", READ).settling_outside_handlers().step_with((), |attempt, ()| {
            Box::pin(async move { driver::page::url(attempt.scope.page()?).await })
        })
    }

    /// Reads the page's title, once the page has settled.
    #[track_caller]
    pub fn title(&self) -> Step<String> {
        self.step_builder("title", READ).settling_outside_handlers().step_with((), |attempt, ()| {
            Box::pin(async move { driver::page::title(attempt.scope.page()?).await })
        })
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
        self.step_builder("content", READ).settling_outside_handlers().step_with(
            (),
            |attempt, ()| {
                Box::pin(async move { driver::page::content(attempt.scope.page()?).await })
            },
        )
    }

    /// Reads the state of the page, such as its elements, forms, failed requests and console
    /// errors, once the page has settled.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let state = page.state().await?;
    /// assert!(state.console_errors.is_empty());
    /// mendwright::insta::assert_yaml_snapshot!(state.forms);
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn state(&self) -> State {
        State::new(self.step_builder("state", READ))
    }

    /// Runs an expression or a function in the page, where it sees the same globals as the page's
    /// own scripts. Once the script has reached the page, the step never retries it. If the result
    /// is a promise, the step awaits it. `evaluate::<()>` discards the value.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let theme: Option<String> = page.evaluate("key => localStorage[key]").arg("theme").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn evaluate<T: DeserializeOwned + Send + 'static>(
        &self,
        script: impl AsRef<str>,
    ) -> Evaluate<T> {
        Evaluate::new(&self.scope, ScriptSubject::Page, None, script.as_ref())
    }

    /// Adds a `<script>` to the document, and waits until it has run. Fails if it cannot be loaded,
    /// or if the page's Content-Security-Policy forbids it.
    ///
    /// ```no_run
    /// # use mendwright::{prelude::*, Tag};
    /// # async fn example(page: Page) -> Result {
    /// page.add_script_tag(Tag::path("node_modules/axe-core/axe.min.js")).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn add_script_tag(&self, script: Tag) -> Evaluate<()> {
        script.add_to(self, true)
    }

    /// Adds a style sheet to the document, and waits until it applies.
    ///
    /// ```no_run
    /// # use mendwright::{prelude::*, Tag};
    /// # async fn example(page: Page) -> Result {
    /// page.add_style_tag(Tag::content(".cookie-banner { display: none }")).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn add_style_tag(&self, style: Tag) -> Evaluate<()> {
        style.add_to(self, false)
    }

    /// Reads the page's accessibility tree, as [`Locator::aria_snapshot`] does for an element.
    #[track_caller]
    pub fn aria_snapshot(&self) -> Step<String> {
        aria_snapshot_step(self.step_builder("aria_snapshot", StepKind::Snapshot))
    }

    /// Prints the page to a PDF.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// std::fs::write("invoice.pdf", page.pdf().format("A4").await?)?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn pdf(&self) -> Pdf {
        Pdf::new(self.step_builder("pdf", StepKind::Snapshot))
    }

    /// Waits for the one frame, at any depth, whose element has this `name`, or no name and this
    /// `id`.
    #[track_caller]
    pub fn frame(&self, name: impl AsRef<str>) -> Step<Frame> {
        frame::named(self, name.as_ref())
    }

    /// Waits for the one frame, at any depth, whose URL matches.
    #[track_caller]
    pub fn frame_by_url(&self, url: impl Into<UrlPattern>) -> Step<Frame> {
        frame::at_url(self, url.into())
    }

    /// Gives the main frame and then all other frames in document order, once the page has settled.
    #[track_caller]
    pub fn frames(&self) -> Step<Vec<Frame>> {
        frame::all(self)
    }

    /// Sends a DevTools protocol command to the page, for what Mendwright has no method for. In
    /// Firefox, it fails with [`ErrorKind::Unsupported`](crate::ErrorKind::Unsupported).
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// use mendwright::serde_json::json;
    ///
    /// # async fn example(page: Page) -> Result {
    /// page.cdp("Emulation.setEmulatedVisionDeficiency", json!({ "type": "protanopia" })).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn cdp(&self, method: impl AsRef<str>, params: impl Serialize) -> Step<Value> {
        self.send_cdp_command(method.as_ref(), serde_json::to_value(params).ok())
    }
}

screenshot_method!(Page);

/// Input and emulation.
impl Page {
    /// Returns the page's keyboard.
    pub fn keyboard(&self) -> Keyboard {
        Keyboard(self.clone())
    }

    /// Returns the page's mouse.
    pub fn mouse(&self) -> Mouse {
        Mouse(self.clone())
    }

    /// Returns the page's touch screen. The context needs `has_touch`, or a `device`.
    pub fn touchscreen(&self) -> Touchscreen {
        Touchscreen(self.clone())
    }

    /// Makes the page's scripts and layout take `slowdown` times as long, from 1 to 100. Timeouts
    /// stay as they are.
    #[track_caller]
    pub fn throttle_cpu(&self, slowdown: impl Into<f64>) -> Step {
        let (builder, slowdown) =
            (StepBuilder::for_setup(&self.scope, "throttle_cpu"), slowdown.into());
        if !(1.0..=100.0).contains(&slowdown) {
            return builder.invalid_step("the slowdown is from 1 to 100".to_owned());
        }
        builder.step_with(slowdown, |attempt, slowdown| {
            Box::pin(async move { driver::throttle_cpu(attempt.scope.page()?, *slowdown).await })
        })
    }

    /// Returns the clock of the page's context.
    pub fn clock(&self) -> Clock {
        self.context().clock()
    }

    /// Returns the width and the height of the viewport, in CSS pixels.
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

    /// Resizes the viewport.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.set_viewport_size(390, 844).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn set_viewport_size(&self, width: u32, height: u32) -> Step {
        let builder = self.step_builder("set_viewport_size", StepKind::Wait);
        match config::Value::Text(format!("{width}x{height}")).viewport() {
            Ok(viewport) => builder.step_with(viewport, |attempt, viewport| {
                Box::pin(
                    async move { driver::set_viewport(attempt.scope.page()?, *viewport).await },
                )
            }),
            Err(mistake) => builder.invalid_step(mistake),
        }
    }

    /// Changes the colour scheme that the user prefers.
    ///
    /// ```no_run
    /// # use mendwright::{prelude::*, ColorScheme};
    /// # async fn example(page: Page) -> Result {
    /// page.emulate_color_scheme(ColorScheme::Dark).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn emulate_color_scheme(&self, scheme: ColorScheme) -> Step {
        self.step_builder("emulate_color_scheme", StepKind::Wait).step_with(
            scheme,
            |attempt, scheme| {
                Box::pin(
                    async move { driver::set_color_scheme(attempt.scope.page()?, *scheme).await },
                )
            },
        )
    }

    /// Changes whether the user prefers less motion.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.emulate_reduced_motion(true).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn emulate_reduced_motion(&self, reduce: bool) -> Step {
        self.step_builder("emulate_reduced_motion", StepKind::Wait).step_with(
            reduce,
            |attempt, reduce| {
                Box::pin(
                    async move { driver::set_reduced_motion(attempt.scope.page()?, *reduce).await },
                )
            },
        )
    }

    /// Applies the page's styles for print, or with `false` those for the screen.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.emulate_print(true).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn emulate_print(&self, print: bool) -> Step {
        self.step_builder("emulate_print", StepKind::Wait).step_with(print, |attempt, print| {
            Box::pin(async move {
                driver::set_media_type(attempt.scope.page()?, print.then_some("print")).await
            })
        })
    }
}

/// Polling, and structuring and debugging a test.
impl Page {
    /// Starts an assertion that calls `probe` again and again, until its result is as expected or
    /// time is up. An error or a failed `assert!` counts as "not yet", and `?` works on any error.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// # async fn count_orders() -> std::io::Result<u32> { Ok(1) }
    /// page.expect_poll(async || Ok(count_orders().await?)).to_equal(1).await?;
    /// page.expect_poll(async || {
    ///     page.reload().await?;
    ///     Ok(page.get_by_role(Role::Row).count().await?)
    /// })
    /// .to_satisfy(|rows| *rows > 1)
    /// .timeout(Duration::from_secs(30))
    /// .await?;
    /// # Ok(()) }
    /// ```
    pub fn expect_poll<'a, T, F>(
        &self,
        mut probe: impl FnMut() -> F + Send + 'a,
    ) -> ExpectPoll<'a, T>
    where
        F: Future<Output = Result<T, Box<dyn std::error::Error + Send + Sync>>> + Send + 'a,
    {
        ExpectPoll::new(self, Box::new(move || Box::pin(probe())))
    }

    /// Gives a name to a part of the test. A failure or a timeout within that part shows the name.
    /// Named parts may nest. The result is that of `work`.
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

    /// In headful mode, stops the test and opens the inspector. There you can pick and try
    /// locators, run the test one step at a time, and record more steps into its source at this
    /// line. Its Resume button, or Enter in the terminal, goes on. In headless mode this prints a
    /// notice and goes on, and so cannot hang CI.
    #[track_caller]
    pub fn pause(&self) -> Step {
        Step::new(
            self.step_builder("pause", StepKind::Wait),
            Box::new(|builder| {
                let (scope, call) = (Arc::clone(&builder.scope), builder.plan.call.clone());
                builder.run_once(Box::pin(async move {
                    inspector::pause(&scope, &call).await;
                    Ok(())
                }))
            }),
        )
    }

    /// Removes the mark that [`Locator::highlight`] has made.
    #[track_caller]
    pub fn hide_highlight(&self) -> Step {
        StepBuilder::for_setup(&self.scope, "hide_highlight").step_with((), |attempt, ()| {
            Box::pin(async move {
                driver::screenshot::remove_marks(attempt.scope.page()?).await;
                Ok(())
            })
        })
    }

    /// Brings the tab to the front, for a person who is watching. Steps do not need this.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.bring_to_front().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn bring_to_front(&self) -> Step {
        self.step_builder("bring_to_front", StepKind::Wait).without_settling().step_with(
            (),
            |attempt, ()| {
                Box::pin(async move { driver::page::bring_to_front(attempt.scope.page()?).await })
            },
        )
    }
}

/// The page's context, its opener, and closing it.
impl Page {
    /// Returns the context that the page belongs to.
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

    /// Returns the page that opened this one, if this one is a popup.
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

    /// Closes the page once its context has settled. No `beforeunload` handler can keep it open.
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
        let builder = self.context().step_builder("close", StepKind::Wait);
        let scope = Arc::clone(&self.scope);
        let closing = builder.step_with(self.browser_page().clone(), |_, page| {
            Box::pin(async move {
                page.close().await;
                Ok(())
            })
        });
        let page = self.browser_page().clone();
        closing.after(Box::pin(async move {
            let finished = test_end::finish_page(&scope).await;
            scope.test.save_video(&page).await;
            finished
        }))
    }

    /// Returns whether the page has been closed, by the test or by its own script.
    pub fn is_closed(&self) -> bool {
        self.browser_page().is_closed()
    }
}

impl Page {
    pub(crate) fn new(scope: Arc<StepScope>) -> Self {
        Self { scope }
    }

    fn browser_page(&self) -> &BrowserPage {
        self.scope.driver.as_page().expect("a `Page` is made only for the scope of a page")
    }

    /// Returns the locator with no parts, from which the page's locators start.
    fn root_locator(&self) -> Locator {
        Locator { scope: Arc::clone(&self.scope), definition: StepLocator::default() }
    }

    #[track_caller]
    pub(crate) fn step_builder(&self, name: &str, kind: StepKind) -> StepBuilder {
        StepBuilder::new(&self.scope, name, kind, None)
    }

    /// `params` is `None` if the test's parameters could not be turned into JSON.
    #[track_caller]
    fn send_cdp_command(&self, method: &str, params: Option<Value>) -> Step<Value> {
        let mut builder = self.step_builder("cdp", READ);
        let params = match params {
            Some(Value::Object(params)) => Value::Object(params),
            Some(Value::Null) => Value::Object(serde_json::Map::new()),
            _ => {
                builder.plan.mistake = Some("the parameters must be a JSON object".to_owned());
                Value::Null
            }
        };
        builder.step_with((method.to_owned(), params), |attempt, (method, params)| {
            Box::pin(async move {
                driver::page::raw_command(attempt.scope.page()?, method, params.clone()).await
            })
        })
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
