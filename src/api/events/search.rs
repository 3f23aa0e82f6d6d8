//! Searches a browser context's log of events for the one that a `Wait` is waiting for.
//!
//! A `Wait` is what methods such as `wait_for_response` return. The search is repeated until it
//! finds an event or the wait's time is up.

use std::collections::HashSet;
use std::sync::Arc;

use futures_util::future::BoxFuture;

use crate::api::UrlPattern;
use crate::api::step::builder::StepBuilder;
use crate::driver::{
    self, Attempt, ContextEvent, LogPosition, NetworkRequest, Obstacle, OpenWait, Reported,
    UrlMatcher,
};
use crate::error::Result;
use crate::operation::{AttemptContext, Operation, StepKind};
use crate::session::StepScope;

/// How many of the requests that did not match are listed when a wait fails.
const SKIPPED_REQUESTS_SHOWN: usize = 4;

/// Decides which event a wait is for, and keeps the value that the test will get for it. The search
/// uses this trait through `dyn`, so that it is compiled once and not once for each type of output.
pub(super) trait EventCollector: Send {
    /// Whether the event is of the awaited kind, such as a response or a download.
    fn is_right_kind(&self, scope: &Arc<StepScope>, event: &ContextEvent) -> bool;

    /// Keeps the event as the output if it meets the test's conditions. Returns whether it does.
    fn keep_if_wanted(&mut self, scope: &Arc<StepScope>, event: &ContextEvent) -> bool;
}

/// The state of one wait's search, which is kept from one attempt to the next.
pub(super) struct EventSearch {
    scope: Arc<StepScope>,
    /// The wait's registration in the log, which gives the events since the wait was built.
    open_wait: OpenWait,
    /// Whether the search also covers the events caused by the action, such as a click, that came
    /// just before the wait was built.
    pub includes_last_action: bool,
    /// The awaited event in the words of the failure message, such as `response for "**/api"`.
    pub description: String,
    /// The kind of event that the browser must report for the wait to make sense.
    pub needs: Option<Reported>,
    url: Option<UrlMatcher>,
    /// The requests and responses that have been checked already, and did not match.
    skipped: HashSet<LogPosition>,
    /// The last few skipped requests, for the failure message.
    last_skipped: Vec<Arc<NetworkRequest>>,
}

impl EventSearch {
    /// Starts to listen for events. Returns the search, and the builder of the step (the awaited
    /// call of the test) that is named `wait_for_{what}`.
    #[track_caller]
    pub fn start(
        scope: &Arc<StepScope>,
        what: &str,
        url: Option<UrlPattern>,
    ) -> (StepBuilder, Self) {
        let mut builder =
            StepBuilder::new(scope, &format!("wait_for_{what}"), StepKind::Wait, None)
                .observing_only()
                .waiting_for_outcome();
        let mut description = what.replace('_', " ");
        description.extend(url.as_ref().map(|url| format!(" for {url:?}")));
        let url = url.map(|url| url.compile(scope)).transpose();
        builder.plan.mistake = url.as_ref().err().cloned();
        let url = url.unwrap_or_default();
        let search = Self {
            scope: Arc::clone(scope),
            open_wait: OpenWait::new(&scope.driver, url.as_ref().map(|url| url.regex.clone())),
            includes_last_action: false,
            description,
            needs: None,
            url,
            skipped: HashSet::new(),
            last_skipped: Vec::new(),
        };
        (builder, search)
    }

    /// Runs the step until `collector` has kept an event, or the step fails.
    pub fn run<'a>(
        self,
        builder: StepBuilder,
        collector: &'a mut dyn EventCollector,
    ) -> BoxFuture<'a, Result> {
        Box::pin(async move { builder.run(&mut SearchOperation { search: self, collector }).await })
    }

    /// Offers each new event of the awaited kind and URL to `collector`, until it keeps one.
    /// Returns `Obstacle::Pending` if it has kept none, or on reaching a new page that has no
    /// document yet.
    async fn search(&mut self, collector: &mut dyn EventCollector) -> Attempt<()> {
        self.needs.map_or(Ok(()), |needs| self.scope.driver.check_reports(needs))?;
        for entry in self.open_wait.events(self.includes_last_action) {
            if self.skipped.contains(&entry.at)
                || !collector.is_right_kind(&self.scope, &entry.event)
            {
                continue;
            }
            let mut url_matches = true;
            let mut request = None;
            match &entry.event {
                ContextEvent::Request(exchange)
                | ContextEvent::Response(exchange)
                | ContextEvent::RequestEnded(exchange) => {
                    url_matches =
                        self.url.as_ref().is_none_or(|url| url.is_match(&exchange.sent.url));
                    if url_matches {
                        // The test's conditions may read the request's body.
                        self.open_wait.load_request_body(entry.at, exchange).await;
                    }
                    request = Some(exchange);
                }
                ContextEvent::Page(page) => {
                    let has_document = driver::page::has_first_document(page).await;
                    if !has_document {
                        let reason = "a page has opened, but has no document yet";
                        return Err(Obstacle::Pending(reason.to_owned()));
                    }
                }
                _ => {}
            }
            if url_matches && collector.keep_if_wanted(&self.scope, &entry.event) {
                self.open_wait.take(entry.at);
                return Ok(());
            }
            if let Some(request) = request {
                self.skipped.insert(entry.at);
                self.last_skipped.push(Arc::clone(request));
            }
        }
        self.last_skipped.drain(..self.last_skipped.len().saturating_sub(SKIPPED_REQUESTS_SHOWN));
        let latest: Vec<_> = self.last_skipped.iter().map(|request| request.summary()).collect();
        let others =
            if latest.is_empty() { String::new() } else { format!(", only {}", latest.join(", ")) };
        Err(Obstacle::Pending(format!("there has been no {}{others}", self.description)))
    }
}

/// The work that a wait repeats: each attempt searches the events that have arrived so far.
struct SearchOperation<'a> {
    search: EventSearch,
    collector: &'a mut dyn EventCollector,
}

impl Operation for SearchOperation<'_> {
    type Output = ();

    fn attempt<'a>(&'a mut self, _: AttemptContext<'a>) -> BoxFuture<'a, Attempt<()>> {
        Box::pin(self.search.search(self.collector))
    }
}
