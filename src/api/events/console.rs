//! [`ConsoleMessage`] and [`PageError`]: what a page or a worker has logged or thrown.

use std::fmt;
use std::sync::Arc;

use crate::api::Page;
use crate::driver::{LoggedError, LoggedMessage};
use crate::session::StepScope;

/// A message in the console. Its `Display` and `Debug` have the test's secrets masked.
#[derive(Clone)]
pub struct ConsoleMessage {
    pub(super) scope: Arc<StepScope>,
    pub(super) logged: Arc<LoggedMessage>,
}

/// An uncaught exception, an unhandled rejection, or a panic of Rust code in WebAssembly. Its
/// `Display` and `Debug` have the test's secrets masked.
#[derive(Clone)]
pub struct PageError {
    pub(super) scope: Arc<StepScope>,
    pub(super) logged: Arc<LoggedError>,
}

fn open_page(scope: &StepScope, id: Option<&str>) -> Option<Page> {
    Some(Page::new(scope.page_scope(&scope.driver.context().page_with_id(id?)?)))
}

impl ConsoleMessage {
    /// Returns `log`, `info`, `debug`, `warning`, `error`, or the name of another method of
    /// `console`.
    pub fn kind(&self) -> &str {
        &self.logged.level
    }

    /// Returns the message. Several arguments are joined by spaces, and an object is described
    /// briefly.
    pub fn text(&self) -> &str {
        &self.logged.text
    }

    /// Returns where the message was logged, as `URL:LINE:COLUMN`, if the browser says.
    pub fn location(&self) -> Option<&str> {
        self.logged.location.as_deref()
    }

    /// Returns the page that has logged the message, if there is one and it is still open.
    pub fn page(&self) -> Option<Page> {
        open_page(&self.scope, self.logged.page_id.as_deref())
    }
}

impl PageError {
    /// Returns the error as the console shows it, such as `TypeError: x is not a function`.
    pub fn message(&self) -> &str {
        &self.logged.text
    }

    /// Returns where the error was thrown, innermost first, each place as `URL:LINE:COLUMN`.
    pub fn stack(&self) -> &[String] {
        &self.logged.stack
    }

    /// Returns the page that has thrown the error, if there is one and it is still open.
    pub fn page(&self) -> Option<Page> {
        open_page(&self.scope, self.logged.page_id.as_deref())
    }

    /// Keeps this error from failing the test. If a later action causes it again, that is a new
    /// error.
    pub fn allow(&self) {
        let LoggedError { page_id, text, .. } = &*self.logged;
        self.scope.driver.context().page_errors().mark_one_read(page_id.as_deref(), text);
    }
}

impl fmt::Display for ConsoleMessage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.scope.record().redactor.for_terminal(self.text()))
    }
}

impl fmt::Debug for ConsoleMessage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ConsoleMessage({}: {self})", self.kind())
    }
}

impl fmt::Display for PageError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.scope.record().redactor.for_terminal(self.message()))
    }
}

impl fmt::Debug for PageError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PageError({self})")
    }
}
