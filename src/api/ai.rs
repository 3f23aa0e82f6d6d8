//! What a test can ask of a vision model, and tell Mendwright about it.

use super::{Locator, Page};
use crate::ai::{FailureKind, Provider};
use crate::dom::SelectorPart;
use crate::error::Result;
use crate::session::Handler;

impl Page {
    /// Finds an element from plain words: in the accessibility tree if they name one there, and
    /// else by asking the vision model. It does not look into frames.
    ///
    /// That such words fit nothing proves nothing, so a count or a check of absence takes this
    /// locator only after another step has found its element.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.find("the Save button in the Billing form").click().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn find(&self, description: impl AsRef<str>) -> Locator {
        self.scope().find(SelectorPart::described(description.as_ref()))
    }

    /// Keeps what `locator` matches out of all that a model is sent, for the rest of the test.
    /// The `ai.mask` setting does that for every test.
    pub fn mask_for_ai(&self, locator: impl Into<Locator>) {
        self.scope.test.screenshots.add_mask(locator.into().subject.selector);
    }

    /// Asks this provider for the rest of the test, in place of `ai.provider`. It does not loosen
    /// `ai.enabled`.
    pub fn set_ai_provider(&self, provider: impl Provider) {
        self.scope.test.model.set_provider(provider);
    }

    /// Runs `handler` when an action or a navigation fails and the model names this kind of
    /// failure. The step is then tried once more. That is announced like a heal, since it could hide
    /// a lost sign-in.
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
    pub fn on_failure<F>(
        &self,
        kind: FailureKind,
        handler: impl Fn(Page) -> F + Send + Sync + 'static,
    ) where
        F: Future<Output = Result> + Send + 'static,
    {
        // The handler holds the page, and the page holds the handler, until the context is closed.
        let page = self.clone();
        let run = move || -> super::step::Running<()> { Box::pin(handler(page.clone())) };
        self.scope.state.set_failure_handler(kind, Handler::new(Box::new(run)));
    }
}
