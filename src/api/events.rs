//! Waiting for something to happen, with no race against the action that causes it.

use std::collections::HashSet;
use std::pin::Pin;
use std::sync::Arc;

use super::http::Body;
use super::step::{Draft, step_options};
use super::{Context, Dialog, Download, FileChooser, Page, Request, Response, UrlPattern};
use crate::driver::{
    self, Attempt, ContextEvent, LogPosition, NetworkRequest, Obstacle, OpenWait, UrlMatcher,
};
use crate::error::Result;
use crate::operation::{AttemptContext, Operation, StepKind};
use crate::session::StepScope;
use futures_util::future::BoxFuture;

const OTHERS_SHOWN: usize = 4;

type Condition<T> = Box<dyn Fn(&T) -> bool + Send + Sync>;

/// A step that gives the next request, popup, download or the like.
///
/// It listens from the moment that it is built. So build it, act, and then await it:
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
/// One that directly follows an action, and is awaited at once, also sees what that action caused,
/// unless another wait has taken that.
#[must_use = "a step does nothing until it is awaited: add `.await?`"]
pub struct Wait<T> {
    draft: Draft,
    listening: Listening<T>,
}

step_options!(Wait<T>);

struct Listening<T> {
    scope: Arc<StepScope>,
    open: OpenWait,
    looks_back: bool,
    /// Such as `a response from "**/api"`.
    wanted: String,
    read: Reader<T>,
    url: Option<UrlMatcher>,
    conditions: Vec<Condition<T>>,
    /// The requests and responses that have been looked at, and were not the wanted one.
    passed_over: HashSet<LogPosition>,
    last_passed_over: Vec<Arc<NetworkRequest>>,
}

/// Gives what the test gets for a happening of the kind that it waits for.
type Reader<T> = fn(&Arc<StepScope>, &ContextEvent) -> Option<T>;

impl<T> Wait<T> {
    #[track_caller]
    fn new(scope: &Arc<StepScope>, what: &str, read: Reader<T>) -> Self {
        Self::with_url(scope, what, read, None)
    }

    #[track_caller]
    fn with_url(
        scope: &Arc<StepScope>,
        what: &str,
        read: Reader<T>,
        url: Option<UrlPattern>,
    ) -> Self {
        let mut draft = Draft::new(scope, &format!("wait_for_{what}"), StepKind::Wait, None)
            .onlooking()
            .waiting_for_outcome();
        let mut wanted = what.replace('_', " ");
        wanted.extend(url.as_ref().map(|url| format!(" for {url:?}")));
        let url = url.map(|url| url.compile(scope)).transpose();
        draft.plan.mistake = url.as_ref().err().cloned();
        let url = url.unwrap_or_default();
        let listening = Listening {
            scope: Arc::clone(scope),
            open: OpenWait::new(&scope.driver, url.as_ref().map(|url| url.regex.clone())),
            looks_back: false,
            wanted,
            read,
            url,
            conditions: Vec::new(),
            passed_over: HashSet::new(),
            last_passed_over: Vec::new(),
        };
        Self { draft, listening }
    }

    /// Passes over those for which `condition` does not hold.
    pub fn matching(mut self, condition: impl Fn(&T) -> bool + Send + Sync + 'static) -> Self {
        self.listening.conditions.push(Box::new(condition));
        self.listening.wanted.push_str(" that meets the condition");
        self
    }
}

impl<T: Send + 'static> IntoFuture for Wait<T> {
    type Output = Result<T>;
    type IntoFuture = Pin<Box<dyn Future<Output = Result<T>> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        let looks_back = self.draft.follows_action();
        Box::pin(self.draft.climb(Listening { looks_back, ..self.listening }))
    }
}

impl<T: Send> Operation for Listening<T> {
    type Output = T;

    fn attempt<'a>(&'a mut self, _: AttemptContext<'a>) -> BoxFuture<'a, Attempt<T>> {
        Box::pin(async move {
            for entry in self.open.events(self.looks_back) {
                let read = || (self.read)(&self.scope, &entry.event);
                if self.passed_over.contains(&entry.at) || read().is_none() {
                    continue;
                }
                let mut has_url = true;
                let exchange = match &entry.event {
                    ContextEvent::Request(exchange) | ContextEvent::Response(exchange) => {
                        has_url = self.url.iter().all(|url| url.is_match(&exchange.sent.url));
                        if has_url {
                            self.open.load_request_body(entry.at, exchange).await;
                        }
                        Some(exchange)
                    }
                    ContextEvent::Page(new) if !driver::page::has_first_document(new).await => {
                        let reason = "a page has opened, but has no document yet";
                        return Err(Obstacle::Pending(reason.to_owned()));
                    }
                    _ => None,
                };
                let is_wanted = |it: &T| has_url && self.conditions.iter().all(|holds| holds(it));
                // The entry is read again, since the request may have got its body only just now.
                if let Some(found) = read().filter(is_wanted) {
                    self.open.take(entry.at);
                    return Ok(found);
                }
                if let Some(exchange) = exchange {
                    self.passed_over.insert(entry.at);
                    self.last_passed_over.push(Arc::clone(exchange));
                }
            }
            self.last_passed_over.drain(..self.last_passed_over.len().saturating_sub(OTHERS_SHOWN));
            let latest: Vec<_> = self.last_passed_over.iter().map(|it| summary(it)).collect();
            let others = if latest.is_empty() {
                String::new()
            } else {
                format!(", only {}", latest.join(", "))
            };
            Err(Obstacle::Pending(format!("there has been no {}{others}", self.wanted)))
        })
    }
}

fn summary(exchange: &NetworkRequest) -> String {
    let status = exchange.received.get().map(|received| format!(" ({})", received.status));
    format!("{} {}{}", exchange.sent.method, exchange.sent.url, status.unwrap_or_default())
}

fn request(scope: &Arc<StepScope>, happening: &ContextEvent) -> Option<Request> {
    let ContextEvent::Request(exchange) = happening else { return None };
    Some(request_of(scope, exchange))
}

fn request_of(scope: &StepScope, exchange: &Arc<NetworkRequest>) -> Request {
    Request {
        context_scope: scope.context_scope(),
        sent: exchange.request(),
        exchange: Some(Arc::clone(exchange)),
    }
}

fn response(scope: &Arc<StepScope>, happening: &ContextEvent) -> Option<Response> {
    let ContextEvent::Response(exchange) = happening else { return None };
    Some(Response {
        request: request_of(scope, exchange),
        received: exchange.received.get()?.clone(),
        body: Body::InBrowser(Arc::clone(exchange)),
    })
}

fn page(scope: &Arc<StepScope>, happening: &ContextEvent) -> Option<Page> {
    let ContextEvent::Page(page) = happening else { return None };
    Some(Page::new(scope.page_scope(page)))
}

macro_rules! network_waits {
    ($($owner:ty),*) => {$(
        impl $owner {
            /// Waits for a request, from any frame. [`Request`] has an example.
            #[track_caller]
            pub fn wait_for_request(&self, url: impl Into<UrlPattern>) -> Wait<Request> {
                Wait::with_url(&self.scope, "request", request, Some(url.into()))
            }

            /// Waits for the start of a response, to any frame. [`Response`] has an example.
            #[track_caller]
            pub fn wait_for_response(&self, url: impl Into<UrlPattern>) -> Wait<Response> {
                Wait::with_url(&self.scope, "response", response, Some(url.into()))
            }
        }
    )*};
}

network_waits!(Page, Context);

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
        Wait::new(&self.scope, "popup", page)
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
        Wait::new(&self.scope, "download", |scope, happening| {
            let ContextEvent::Download(transfer) = happening else { return None };
            Some(Download { context_scope: scope.context_scope(), transfer: Arc::clone(transfer) })
        })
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
        Wait::new(&self.scope, "file_chooser", |scope, happening| {
            let ContextEvent::FileChooser(chooser) = happening else { return None };
            Some(FileChooser { page: Page::new(Arc::clone(scope)), chooser: chooser.clone() })
        })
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
        Wait::new(&self.scope, "dialog", |_, happening| {
            let ContextEvent::Dialog(prompt) = happening else { return None };
            Some(Dialog { prompt: Arc::clone(prompt), is_in_charge: false })
        })
    }
}

impl Context {
    /// Waits for a new page, whoever opens it.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page, context: mendwright::Context) -> Result {
    /// let opened = context.wait_for_page();
    /// page.get_by_role(Role::Link).name("Help").click().modifiers("ControlOrMeta").await?;
    /// expect(opened.await?).to_have_url("/help").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_for_page(&self) -> Wait<Page> {
        Wait::new(&self.scope, "page", page)
    }
}
