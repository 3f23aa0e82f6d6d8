//! One tab of a test: where a step runs.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::effects::LastClick;
use super::waiting::{LastAssertions, ProvisionalChecks};
use super::{Handler, Overlay, Stage, Venue};
use crate::ai::FailureKind;
use crate::config::Settings;
use crate::dom::Selector;
use crate::driver::{self, Attempt, CaptureExtent, DocumentCapture, Scope, Target};
use crate::redact::Secret;
use crate::redact::is_telling;
use crate::sync::lock;

pub(crate) struct Scene {
    pub venue: Arc<Venue>,
    pub scope: Scope,
    /// Those of its context.
    pub settings: Arc<Settings>,
    pub overlays: Mutex<Vec<Arc<Overlay>>>,
    pub(super) last_assertions: Mutex<LastAssertions>,
    pub(super) provisional_checks: Mutex<ProvisionalChecks>,
    pub(super) last_click: Mutex<Option<LastClick>>,
    handlers: Mutex<HashMap<FailureKind, Arc<Handler>>>,
}

/// Nearly all that a step needs belongs to the whole test.
impl Deref for Scene {
    type Target = Stage;

    fn deref(&self) -> &Stage {
        &self.venue.stage
    }
}

impl Scene {
    pub(super) fn new(venue: Arc<Venue>, scope: Scope) -> Self {
        let (overlays, last_assertions, provisional_checks, last_click, handlers) =
            Default::default();
        Self {
            settings: Arc::clone(&venue.settings),
            venue,
            scope,
            overlays,
            last_assertions,
            provisional_checks,
            last_click,
            handlers,
        }
    }

    /// A password is a secret, whether or not the test has called it one.
    pub fn keep_password(&self, typed: &str) {
        if is_telling(typed) {
            self.record.keep_secret(&Secret::new(typed));
        }
    }

    /// For text that went wherever the focus was.
    pub async fn keep_if_on_password(&self, typed: &str) {
        let Some(page) = self.scope.as_page() else { return };
        let asked = tokio::time::timeout(
            Duration::from_millis(500),
            driver::element::is_password_focused(page),
        );
        if is_telling(typed) && asked.await.unwrap_or(false) {
            self.keep_password(typed);
        }
    }

    /// Whether a locator holds no secret, and so may be printed and written into the source.
    pub(super) fn is_printable(&self, selector: &Selector) -> bool {
        let written = selector.to_string();
        self.record.scrub(&written) == written
    }

    /// A capture in which whatever is masked is marked, so that memory keeps none of it.
    pub(super) async fn capture(
        &self,
        target: &Target,
        segment: usize,
        extent: CaptureExtent<'_>,
    ) -> Attempt<DocumentCapture> {
        let masks = self.masks();
        if !masks.is_empty() || !self.settings.ai.mask.is_empty() {
            driver::screenshot::apply_masks(self.scope.page()?, &masks).await?;
        }
        driver::element::capture_document(self.scope.page()?, target, segment, extent).await
    }

    pub fn set_handler(&self, kind: FailureKind, handler: Arc<Handler>) {
        lock(&self.handlers).insert(kind, handler);
    }

    pub(super) fn handler(&self, kind: FailureKind) -> Option<Arc<Handler>> {
        lock(&self.handlers).get(&kind).filter(|handler| handler.is_free()).cloned()
    }

    /// A handler may hold a page, which holds this scene.
    pub(super) fn drop_handlers(&self) {
        lock(&self.handlers).clear();
        lock(&self.overlays).clear();
    }
}
