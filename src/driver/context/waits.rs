//! The handles by which a test's waits and actions use a context's event log, which lists recent
//! requests, responses, dialogs and the like. There is one handle for a wait such as
//! `wait_for_response`, and one for an action, such as a click, whose events a later wait may ask
//! for.

use std::sync::Arc;

use regex::Regex;

use super::event_log::{LogPosition, LoggedEvent};
use crate::driver::{BrowserContext, ContextEvent, NetworkRequest, Scope};

/// A wait for an event in a page or a context. Until this value is dropped, the log keeps every
/// event that the wait may return.
pub(crate) struct OpenWait {
    scope: Scope,
    created: LogPosition,
}

impl OpenWait {
    /// Starts a wait. For a wait for a request or a response, `url` matches the requests whose
    /// bodies the log must keep.
    pub fn new(scope: &Scope, url: Option<Regex>) -> Self {
        let created = scope.context().events().open_wait(url);
        Self { scope: scope.clone(), created }
    }

    /// Returns the events that the wait may return to the test, oldest first. With `looks_back`,
    /// those include the events since the action before the wait, unless another wait has taken
    /// them. Events are left out if they came while the first action after the wait's creation was
    /// still waiting to send its input, such as a click.
    pub fn events(&self, looks_back: bool) -> Vec<LoggedEvent<ContextEvent>> {
        self.scope.context().events().events_for_wait(
            self.scope.page_id(),
            self.created,
            looks_back,
        )
    }

    /// Takes the event at this position, so that a wait which is created later does not return the
    /// same event.
    pub fn take(&self, at: LogPosition) {
        self.scope.context().events().mark_taken(at);
    }

    /// Asks the browser for the body of the request at this position, if the log lacks that body.
    pub async fn load_request_body(&self, at: LogPosition, request: &Arc<NetworkRequest>) {
        if request.fetch_request_body().await {
            self.scope.context().events().keep_body(at, request);
        }
    }
}

impl Drop for OpenWait {
    fn drop(&mut self) {
        self.scope.context().events().close_wait(self.created);
    }
}

/// An action that is under way. An action first waits for the page, and then sends its input, such
/// as a click. Events from before the input do not count as caused by the action. If `set_acted`
/// has recorded no input by the time this value is dropped, the drop counts as the moment of the
/// input.
pub(crate) struct ActionSpan<'a> {
    context: &'a BrowserContext,
    began: LogPosition,
}

impl<'a> ActionSpan<'a> {
    pub fn begin(context: &'a BrowserContext) -> Self {
        Self { context, began: context.events().begin_action() }
    }

    /// Records that the action is sending its input now, or with `false` that the action has sent
    /// nothing after all.
    pub fn set_acted(&self, has_acted: bool) {
        self.context.events().set_acted(self.began, has_acted);
    }
}

impl Drop for ActionSpan<'_> {
    fn drop(&mut self) {
        self.set_acted(true);
    }
}
