//! The events of pages and contexts: waiting for one, listening to all, and listing past ones.
//!
//! This file has [`Wait`], the step that waits for an event such as a response or a popup. A wait
//! listens from the moment that it is built, so it cannot miss an event that an action causes
//! before the wait is awaited.
//!
//! A step is one awaited call of a test, such as a click or an assertion. An action is a step that
//! acts on the page.

pub(super) mod closing;
pub(super) mod console;
pub(super) mod convert;
pub(super) mod listening;
pub(super) mod lists;
pub(super) mod methods;
mod page_listeners;
mod search;
pub(super) mod socket;
pub(super) mod worker;

use std::pin::Pin;
use std::sync::Arc;

use self::search::{EventCollector, EventSearch};
use super::step::builder::StepBuilder;
use super::step::options::step_options;
use super::{Page, UrlPattern};
use crate::driver::{ContextEvent, Reported};
use crate::error::Result;
use crate::session::StepScope;

/// A step that gives the next request, popup, download or the like.
///
/// The step listens from the moment that it is built. So build it, act, and then await it:
///
/// ```no_run
/// # use mendwright::prelude::*;
/// # async fn example(page: Page) -> Result {
/// let saved = page.wait_for_response("**/api/notes").matching(|response| response.ok());
/// page.get_by_role(Role::Button).name("Save").click().await?;
/// assert_eq!(saved.await?.status(), 201);
/// # Ok(()) }
/// ```
///
/// A wait that directly follows an action, and is awaited at once, also sees the events that the
/// action caused, unless another wait has taken them.
#[must_use = "a step does nothing until it is awaited: add `.await?`"]
pub struct Wait<T> {
    builder: StepBuilder,
    search: EventSearch,
    convert: ConvertEvent<T>,
    conditions: Vec<EventCondition<T>>,
    /// Called with the value just before the test gets it.
    on_found: fn(&T),
}

step_options!(Wait<T>);

/// Turns an event into the value that the test gets. Returns `None` for an event of another kind.
pub(crate) type ConvertEvent<T> = fn(&Arc<StepScope>, &ContextEvent) -> Option<T>;

type EventCondition<T> = Box<dyn Fn(&T) -> bool + Send + Sync>;

impl<T> Wait<T> {
    /// Starts to listen. `what` is the end of the method's name, such as `file_chooser` for
    /// `wait_for_file_chooser`.
    #[track_caller]
    pub(crate) fn new(
        scope: &Arc<StepScope>,
        what: &str,
        url: Option<UrlPattern>,
        convert: ConvertEvent<T>,
    ) -> Self {
        let (builder, search) = EventSearch::start(scope, what, url);
        Self { builder, search, convert, conditions: Vec::new(), on_found: |_| {} }
    }

    pub(crate) fn on_found(self, on_found: fn(&T)) -> Self {
        Self { on_found, ..self }
    }

    /// Makes the step fail if the browser does not report all events of this kind.
    pub(crate) fn needing(mut self, reported: Reported) -> Self {
        self.search.needs = Some(reported);
        self
    }

    /// Skips the events for which `condition` does not hold.
    pub fn matching(mut self, condition: impl Fn(&T) -> bool + Send + Sync + 'static) -> Self {
        self.conditions.push(Box::new(condition));
        self.search.description.push_str(" that meets the condition");
        self
    }
}

impl Wait<Page> {
    #[track_caller]
    pub(crate) fn for_page(scope: &Arc<StepScope>, what: &str) -> Self {
        Self::new(scope, what, None, convert::opened_page)
    }
}

impl<T: Send + 'static> IntoFuture for Wait<T> {
    type Output = Result<T>;
    type IntoFuture = Pin<Box<dyn Future<Output = Result<T>> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        let Self { builder, mut search, convert, conditions, on_found } = self;
        search.includes_last_action = builder.follows_action();
        Box::pin(async move {
            let mut collector = TypedCollector { convert, conditions, found: None };
            search.run(builder, &mut collector).await?;
            Ok(collector
                .found
                .inspect(on_found)
                .expect("a step passes only once an attempt has worked"))
        })
    }
}

/// The part of a running wait that depends on its output type.
struct TypedCollector<T> {
    convert: ConvertEvent<T>,
    conditions: Vec<EventCondition<T>>,
    found: Option<T>,
}

impl<T: Send> EventCollector for TypedCollector<T> {
    fn is_right_kind(&self, scope: &Arc<StepScope>, event: &ContextEvent) -> bool {
        (self.convert)(scope, event).is_some()
    }

    fn keep_if_wanted(&mut self, scope: &Arc<StepScope>, event: &ContextEvent) -> bool {
        let is_wanted = |value: &T| self.conditions.iter().all(|holds| holds(value));
        self.found = (self.convert)(scope, event).filter(is_wanted);
        self.found.is_some()
    }
}
