//! [`StepScope`], the place where a step runs: a page or a whole context, within its test.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. *Memory* is a file for
//! each test that describes the elements which its passing runs used.

use std::sync::Arc;
use std::time::Duration;

use url::Url;

use super::context_state::{self, ContextState};
use super::handlers::Handler;
use super::scope_state::ScopeState;
use super::test_state::TestState;
use crate::config::Settings;
use crate::driver::{
    self, Attempt, BrowserPage, CaptureExtent, DocumentCapture, MaskedScreenshot, Scope, Target,
};
use crate::record::{FailureKind, Record};
use crate::redact::{self, Secret};

/// The longest wait for the page to say whether its focused field is for a password.
const PASSWORD_CHECK_TIMEOUT: Duration = Duration::from_millis(500);

pub(crate) struct StepScope {
    pub test: Arc<TestState>,
    /// The context itself, or the context that the page belongs to.
    pub context: Arc<ContextState>,
    /// What the test keeps for this page or context between steps.
    pub state: Arc<ScopeState>,
    /// The page or the context in the browser.
    pub driver: Scope,
}

impl StepScope {
    /// The scope for steps on a whole context, such as `cookies`.
    pub fn of_context(test: &Arc<TestState>, context: &Arc<ContextState>) -> Arc<Self> {
        Self::new(test, context, Scope::Context(Arc::clone(&context.driver)))
    }

    fn new(test: &Arc<TestState>, context: &Arc<ContextState>, driver: Scope) -> Arc<Self> {
        Arc::new(Self {
            test: Arc::clone(test),
            context: Arc::clone(context),
            state: context.state_of(&driver),
            driver,
        })
    }

    /// The scope of the page on which the test's latest step has run, if that page is still open.
    pub fn of_last_used_page(test: &Arc<TestState>) -> Option<Arc<Self>> {
        let page = test.screenshots.last_used_page()?;
        test.contexts().iter().find_map(|it| Self::of_context(test, it).find_page_scope(page.id()))
    }

    /// The scope of the whole context that this scope is in.
    pub fn context_scope(&self) -> Arc<Self> {
        Self::of_context(&self.test, &self.context)
    }

    /// The scope of a page in the same context.
    pub fn page_scope(&self, page: &BrowserPage) -> Arc<Self> {
        Self::new(&self.test, &self.context, Scope::Page(page.clone()))
    }

    /// The scope of the open page with this id. The page is in this context, or in that of a
    /// sign-in which has been given this context's handlers.
    pub fn find_page_scope(&self, id: &str) -> Option<Arc<Self>> {
        if let Some(page) = self.driver.context().page_with_id(id) {
            return Some(self.page_scope(&page));
        }
        self.test.sign_ins().iter().find_map(|sign_in| {
            let contexts = sign_in.contexts();
            contexts.iter().find_map(|it| Self::of_context(sign_in, it).find_page_scope(id))
        })
    }

    /// Returns a function that gives this scope back, or `None` once its context has been dropped.
    /// A handler that is stored in the scope holds this function instead of the scope. Otherwise
    /// the two would form a reference cycle, and would never be freed.
    pub fn downgrade(&self) -> impl Fn() -> Option<Arc<Self>> + use<> {
        let (test, context) = (Arc::downgrade(&self.test), Arc::downgrade(&self.context));
        let driver = self.driver.clone();
        move || Some(Self::new(&test.upgrade()?, &context.upgrade()?, driver.clone()))
    }

    /// The scopes in `context` that the test has used: its pages, and the context itself.
    pub fn all_in(test: &Arc<TestState>, context: &Arc<ContextState>) -> Vec<Self> {
        let scope_with = |state: Arc<ScopeState>| Self {
            test: Arc::clone(test),
            context: Arc::clone(context),
            driver: state.driver.clone(),
            state,
        };
        context.scope_states().into_iter().map(scope_with).collect()
    }

    /// The settings of the context.
    pub fn settings(&self) -> &Settings {
        &self.context.settings
    }

    pub fn record(&self) -> &Arc<Record> {
        &self.test.record
    }

    /// The URL against which relative URLs are resolved.
    pub fn base_url(&self) -> Option<Url> {
        self.settings().base_url.as_ref().or(self.test.servers.in_process()).cloned()
    }

    /// The only hosts that the context may reach, if its settings limit them.
    pub fn allowed_hosts(&self) -> Option<Vec<String>> {
        context_state::allowed_hosts(self.settings(), &self.test.servers)
    }

    /// Registers the handler to run when an AI model finds that a step on this page has failed for
    /// the reason `kind`, such as a required sign-in. On a closed page the handler is dropped,
    /// since nothing would release it later.
    pub fn set_failure_handler(&self, kind: FailureKind, handler: Arc<Handler>) {
        if self.driver.check_alive().is_ok() {
            self.state.set_failure_handler(kind, handler);
        }
    }

    /// Makes this the page that a failure's screenshot shows. Does nothing for a context.
    pub fn mark_as_last_used(&self) {
        if let Some(page) = self.driver.as_page() {
            self.test.screenshots.set_last_used_page(page);
        }
    }

    /// Has a text that was typed into a password field masked in the test's output, even if the
    /// test did not pass it as a `Secret`. A short or common text, such as "admin", is not masked,
    /// since it would also be masked in the page's ordinary text.
    pub fn mask_password(&self, typed: &str) {
        if redact::is_distinctive(typed) {
            self.record().add_secret(&Secret::new(typed));
        }
    }

    /// Like `mask_password`, for a text that was typed into whichever element had the focus. Masks
    /// nothing unless the page says in time that this element is a password field.
    pub async fn mask_if_password_is_focused(&self, typed: &str) {
        if let Some(page) = self.driver.as_page()
            && redact::is_distinctive(typed)
        {
            let is_password = driver::element::is_password_focused(page);
            if tokio::time::timeout(PASSWORD_CHECK_TIMEOUT, is_password).await.unwrap_or(false) {
                self.mask_password(typed);
            }
        }
    }

    /// Copies the document that one segment of the target's locator searches. A segment is the part
    /// of a locator within one frame. The elements that the test or the setting `ai.mask` has
    /// masked are marked in the copy, so that memory stores none of their text.
    pub async fn capture_document(
        &self,
        target: &Target,
        segment: usize,
        extent: CaptureExtent<'_>,
    ) -> Attempt<DocumentCapture> {
        let page = self.driver.page()?;
        let masks = self.test.screenshots.masks();
        if !masks.is_empty() || !self.settings().ai.mask.is_empty() {
            driver::screenshot::apply_masks(page, &masks).await?;
        }
        driver::element::capture_document(page, target, segment, extent).await
    }

    /// A screenshot that may be sent to an AI model: passwords, secrets, credentials in URLs, and
    /// the elements that the test or the setting `ai.mask` has masked are blacked out.
    pub async fn masked_screenshot(&self) -> Attempt<MaskedScreenshot> {
        let masks = self.test.screenshots.masks();
        driver::screenshot::masked_viewport(self.driver.page()?, &masks, self.record()).await
    }
}
