//! The methods of [`Page`] that wait for something, register handlers, or concern the vision model.
//!
//! A step is one awaited call of a test, such as a click or an assertion. A page has settled when
//! its pending work, such as requests and timers, has ended. The vision model is an optional AI
//! model that is shown screenshots.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::navigation;
use super::stability::{self, PendingWorkFilter, StableScreenCheck};
use crate::ai::{FailureKind, Provider};
use crate::api::events::closing::{closing_builder, closing_step};
use crate::api::events::convert;
use crate::api::events::methods::event_methods;
use crate::api::handlers::handler_methods;
use crate::api::handlers::register::{
    self, BoxedHandler, add_locator_handler, remove_locator_handlers,
};
use crate::api::{
    Dialog, Download, Evaluate, FileChooser, HandlerReturn, Locator, Page, Route, Step, Text,
    UrlPattern, Wait,
};
use crate::dom::SelectorPart;
use crate::driver::ContextEvent;
use crate::error::Result;
use crate::operation::StepKind;
use crate::session::Handler;

/// Waiting for a state of the page. Steps wait by themselves, so few tests need these.
impl Page {
    /// Waits until the page has loaded at a URL that matches, for at most `navigation_timeout`.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.wait_for_url("**/orders/*").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_for_url(&self, url: impl Into<UrlPattern>) -> Step {
        navigation::wait_for_url(self, url.into())
    }

    /// Runs an expression or a function again and again, in whatever document the page has, until
    /// its value is truthy. Fails at once if the script throws.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.wait_for_function("count => window.chart?.points >= count").arg(12).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_for_function(&self, script: impl AsRef<str>) -> Evaluate<()> {
        Evaluate::until_truthy(&self.scope, script.as_ref())
    }

    /// Sleeps for `duration`. Steps wait by themselves, so this is for debugging, and for showing
    /// that something does not happen within a known time.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.wait_for_timeout(Duration::from_millis(500)).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_for_timeout(&self, duration: Duration) -> Step {
        Step::new(
            self.step_builder("wait_for_timeout", StepKind::Wait),
            Box::new(move |builder| {
                builder.run_once(Box::pin(async move {
                    tokio::time::sleep(duration).await;
                    Ok(())
                }))
            }),
        )
    }

    /// Waits until no request is pending, apart from background ones such as streams and polls.
    /// Unlike the wait before an action, this step fails if time runs out.
    #[track_caller]
    pub fn wait_for_network_idle(&self) -> Step {
        stability::wait_until_idle(self, "wait_for_network_idle", PendingWorkFilter::Network)
    }

    /// Waits until the page has no pending requests, timers or other work that `goto` would wait
    /// for before leaving the page. Fails if time runs out.
    #[track_caller]
    pub fn wait_for_settled(&self) -> Step {
        stability::wait_until_idle(self, "wait_for_settled", PendingWorkFilter::All)
    }

    /// Waits until the DOM has not changed for 250 ms. Nodes that change all the time are ignored.
    #[track_caller]
    pub fn wait_for_dom_stable(&self) -> Step {
        self.step_builder("wait_for_dom_stable", StepKind::Wait)
            .step_with((), |attempt, ()| Box::pin(stability::check_dom_is_stable(attempt)))
    }

    /// Waits until `settle.stable_frames` screenshots in a row, over at least 250 ms, are the
    /// same. This is for changes that the DOM does not show, such as those of a canvas.
    #[track_caller]
    pub fn wait_for_screen_stable(&self) -> Step {
        let check = StableScreenCheck::new(self.scope.settings().settle.stable_frames);
        self.step_builder("wait_for_screen_stable", StepKind::Wait).step(Box::new(check))
    }

    /// Waits until the page is closed, as when a sign-in popup closes itself.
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
        let builder = closing_builder(&self.scope, "wait_for_close");
        let page = self.browser_page().clone();
        closing_step(builder, "the page is still open", Box::new(move || page.is_closed()))
    }
}

event_methods!(Page);

/// Waiting for an event.
impl Page {
    /// Waits for a tab or a window that this page opens.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let popup = page.wait_for_popup();
    /// page.get_by_role(Role::Link).name("Terms").click().await?;
    /// expect(popup.await?).to_have_title("Terms of service").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_for_popup(&self) -> Wait<Page> {
        Wait::for_page(&self.scope, "popup")
    }

    /// Waits for a download to begin.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let download = page.wait_for_download();
    /// page.get_by_role(Role::Link).name("Export").click().await?;
    /// let download = download.await?;
    /// assert_eq!(download.suggested_filename(), "orders.csv");
    /// assert!(download.bytes().await?.starts_with(b"id,"));
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_for_download(&self) -> Wait<Download> {
        Wait::new(&self.scope, "download", None, convert::download)
    }

    /// Waits for the page to ask for files. The system's own dialog never opens.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let chooser = page.wait_for_file_chooser();
    /// page.get_by_role(Role::Button).name("Add a photo").click().await?;
    /// chooser.await?.set_files("tests/cat.png").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_for_file_chooser(&self) -> Wait<FileChooser> {
        Wait::new(&self.scope, "file_chooser", None, convert::file_chooser)
    }

    /// Waits for a dialog, to see what it said. To choose its answer, use
    /// [`on_dialog`](Self::on_dialog).
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let dialog = page.wait_for_dialog();
    /// page.get_by_role(Role::Button).name("Delete").click().await?;
    /// assert_eq!(dialog.await?.message(), "Delete this note?");
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_for_dialog(&self) -> Wait<Dialog> {
        Wait::new(&self.scope, "dialog", None, |_, event| {
            let ContextEvent::Dialog(prompt) = event else { return None };
            Some(Dialog { prompt: Arc::clone(prompt), can_answer: false })
        })
    }
}

handler_methods!(Page);

/// Handlers for overlays.
impl Page {
    /// Runs `handler` whenever a step, such as an action or an assertion, finds `overlay` visible.
    /// The step goes on once the overlay has gone. Navigations, waits and polls do not look for the
    /// overlay. This is for overlays that may appear at any time, such as a cookie banner.
    /// [`times`](Step::times) limits how often the handler runs.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let banner = page.get_by_role(Role::Dialog).name("Cookies");
    /// page.add_locator_handler(banner, |banner| banner.get_by_text("Reject all").click()).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn add_locator_handler<H, F, K>(&self, overlay: impl Into<Locator>, handler: H) -> Step
    where
        H: FnOnce(Locator) -> F + Clone + Send + Sync + 'static,
        F: HandlerReturn<K>,
    {
        add_locator_handler(&self.scope, overlay.into(), register::box_handler(handler))
    }

    /// Removes the handlers that were added for this locator.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.remove_locator_handler(page.get_by_role(Role::Dialog).name("Cookies"));
    /// # Ok(()) }
    /// ```
    pub fn remove_locator_handler(&self, overlay: impl Into<Locator>) {
        remove_locator_handlers(&self.scope, overlay.into());
    }
}

/// The vision model.
impl Page {
    /// Finds an element from a description in plain words: in the accessibility tree if the words
    /// name an element there, and else by asking the vision model. Frames are not searched.
    ///
    /// A description that fits nothing does not prove that the element is absent. So a count, or an
    /// assertion of absence such as `to_be_hidden`, accepts this locator only after another step
    /// has found its element.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.find("the Save button in the Billing form").click().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn find(&self, description: impl AsRef<str>) -> Locator {
        self.find_described(description.as_ref())
    }

    /// Hides the elements that `locator` matches in all that is sent to a model, for the rest of
    /// the test. The `ai.mask` setting does that for every test.
    pub fn mask_for_ai(&self, locator: impl Into<Locator>) {
        self.add_ai_mask(locator.into());
    }

    /// Uses this provider for the rest of the test, in place of `ai.provider`. If `ai.enabled` is
    /// false, this provider is not called either.
    pub fn set_ai_provider(&self, provider: impl Provider) {
        self.scope.test.models.set_provider(provider);
    }

    /// Runs `handler` when an action or a navigation fails and the model says that the failure is
    /// of this `kind`. The step is then tried once more. The retry is reported like a heal (the use
    /// of another element for a broken locator), since it could hide a bug such as a lost sign-in.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// use mendwright::ai::FailureKind;
    ///
    /// # async fn example(page: Page) -> Result {
    /// page.on_failure(FailureKind::SignInRequired, async |page| {
    ///     page.get_by_label("Password").fill(Secret::new("hunter2")).await?;
    ///     page.get_by_role(Role::Button).name("Sign in").click().await
    /// });
    /// # Ok(()) }
    /// ```
    pub fn on_failure<F, K>(
        &self,
        kind: FailureKind,
        handler: impl Fn(Page) -> F + Send + Sync + 'static,
    ) where
        F: HandlerReturn<K>,
    {
        let handler = Arc::new(handler);
        self.set_failure_handler(kind, register::box_handler(move |page| handler(page)));
    }

    #[track_caller]
    fn find_described(&self, description: &str) -> Locator {
        self.root_locator().find(SelectorPart::described(description))
    }

    fn add_ai_mask(&self, locator: Locator) {
        self.scope.test.screenshots.add_mask(locator.definition.selector);
    }

    fn set_failure_handler(&self, kind: FailureKind, handler: BoxedHandler<Page>) {
        let weak_scope = self.scope.downgrade();
        let handler = Handler::new(Box::new(move || match weak_scope() {
            Some(scope) => handler(Page { scope }),
            None => Box::pin(std::future::ready(Ok(()))),
        }));
        self.scope.set_failure_handler(kind, handler);
    }
}
