//! The step of `to_have_requested`, which asserts that a request was or was not sent.

use std::pin::Pin;
use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::builder::AssertionBuilder;
use crate::api::events::lists::CLEAR_REQUESTS;
use crate::api::step::builder::StepBuilder;
use crate::api::step::options::step_options;
use crate::api::{Request, Step, UrlPattern};
use crate::assertions::wording::clip;
use crate::driver::{self, Attempt, NetworkRequest, Obstacle, Reported, UrlMatcher};
use crate::error::Result;
use crate::heal::{Property, Purpose};
use crate::operation::{AttemptContext, Operation, StepKind};
use crate::session::StepScope;

/// How many requests a failure lists.
const REQUESTS_SHOWN: usize = 4;

/// The step that [`to_have_requested`](crate::Expect::to_have_requested) makes.
#[must_use = "a step does nothing until it is awaited: add `.await?`"]
pub struct RequestAssertion {
    builder: StepBuilder,
    url: UrlPattern,
    wanted: WantedRequests,
    is_negated: bool,
    is_soft: bool,
}

step_options!(RequestAssertion);

type RequestCondition = Box<dyn Fn(&Request) -> bool + Send + Sync>;

/// What the requests must be like, apart from their URL.
#[derive(Default)]
struct WantedRequests {
    method: Option<String>,
    conditions: Vec<RequestCondition>,
    /// How many there must be. `None` stands for at least one.
    count: Option<usize>,
}

impl RequestAssertion {
    #[track_caller]
    pub(super) fn new(
        scope: &Arc<StepScope>,
        name: &str,
        url: UrlPattern,
        is_negated: bool,
        is_soft: bool,
    ) -> Self {
        // The pattern and the options are part of the name, so that a later assertion about other
        // requests does not count as replacing this one when checks are run again at the test's
        // end.
        let builder = StepBuilder::new(scope, &format!("{name}({url:?})"), StepKind::Absence, None);
        Self { builder, url, wanted: WantedRequests::default(), is_negated, is_soft }
    }

    /// Counts only the requests with this method, such as `POST`.
    pub fn method(mut self, method: impl AsRef<str>) -> Self {
        let method = method.as_ref().to_uppercase();
        self.builder.plan.call.name += &format!(".method({method:?})");
        self.wanted.method = Some(method);
        self
    }

    /// Counts only the requests for which `condition` holds. It may be called several times for one
    /// request.
    pub fn matching(
        mut self,
        condition: impl Fn(&Request) -> bool + Send + Sync + 'static,
    ) -> Self {
        let call = &mut self.builder.plan.call;
        call.name += &format!(".matching(/* line {} */)", call.site.line());
        self.wanted.conditions.push(Box::new(condition));
        self
    }

    /// Asserts that there have been exactly this many such requests, once the page has settled.
    pub fn times(mut self, count: usize) -> Self {
        self.wanted.count = Some(count);
        self
    }

    /// Makes the assertion give a `bool`, as [`Step::holds`] does.
    pub fn holds(self) -> Step<bool> {
        self.into_step().holds()
    }

    fn into_step(self) -> Step {
        let Self { mut builder, url, mut wanted, is_negated, is_soft } = self;
        let mistake = find_mistake(&url, &wanted, is_negated);
        wanted.count = wanted.count.or(is_negated.then_some(0));
        // To say that there is no further request is a check of absence too.
        if wanted.count.is_none() {
            builder.plan.kind = StepKind::Assert(Purpose::Read(Property::State));
        }
        builder.plan.options.ai = Some(false);
        builder.plan.expected = Some(wanted.describe(&url));
        let scope = Arc::clone(&builder.scope);
        let assertion = AssertionBuilder { builder, is_negated, is_soft };
        match mistake.map_or_else(|| url.compile(&scope), Err) {
            Ok(matcher) => assertion.check_with(Box::new(RequestCheck {
                scope: Box::new(scope.downgrade()),
                ignores_query: wanted.count.is_some()
                    && url.glob().is_some_and(|it| !it.contains('?')),
                matcher,
                wanted,
            })),
            Err(mistake) => assertion.invalid_step(mistake),
        }
    }
}

/// Returns why the assertion could never fail, or makes no sense, if that is so.
fn find_mistake(url: &UrlPattern, wanted: &WantedRequests, is_negated: bool) -> Option<String> {
    let glob = url.glob().unwrap_or_default();
    let method = wanted.method.as_deref().unwrap_or("GET");
    let expects_none = is_negated || wanted.count == Some(0);
    Some(if is_negated && wanted.count.is_some() {
        "`.not()` and `.times(…)` do not go together; give the number that you expect".to_owned()
    } else if glob.starts_with("ws://") || glob.starts_with("wss://") {
        "a WebSocket is no request; use `web_sockets()`".to_owned()
    } else if glob.contains('#') {
        "the URL of a request has no `#` part".to_owned()
    } else if starts_with_one_segment(glob) {
        let rest = glob.strip_prefix("*/").unwrap_or(glob);
        format!("{glob:?} matches no URL, since `*` stops at a `/`; did you mean \"**/{rest}\"?")
    } else if expects_none && glob.starts_with("//") {
        format!("{glob:?} has no scheme; write \"*:{glob}\" for any scheme")
    } else if expects_none && starts_with_bare_host(glob) {
        let any_path = if glob.contains('/') { "" } else { "/**" };
        format!(
            "{glob:?} is a path below the base URL; write \"**/{glob}{any_path}\" to mean a host, \
             or \"./{glob}\" to mean that path"
        )
    } else if expects_none && lacks_path(glob) {
        format!(
            "{glob:?} matches only the path `/`; write \"{glob}/**\" for any path, or \"{glob}/\""
        )
    } else if http::Method::from_bytes(method.as_bytes()).is_err() {
        format!("{method:?} is not a method")
    } else {
        return None;
    })
}

/// Whether a glob starts with a single `*`, and has nothing to match the `//` before a URL's host.
fn starts_with_one_segment(glob: &str) -> bool {
    let (first, rest) = glob.split_once('/').unwrap_or((glob, ""));
    let can_match_scheme = first.ends_with(':') || (first == "*" && rest.starts_with(['/', '*']));
    first.starts_with('*') && !first.contains("**") && !can_match_scheme
}

/// Whether a glob starts with what looks like a host but has no scheme, as `example.com/**` does.
fn starts_with_bare_host(glob: &str) -> bool {
    let first = glob.split(['/', '?']).next().unwrap_or_default();
    !first.starts_with(['*', '.'])
        && !glob.contains("://")
        && (first.contains('.') || first.starts_with("localhost"))
}

/// Whether a glob ends with its host, as `https://example.com` does.
fn lacks_path(glob: &str) -> bool {
    glob.split_once("://").is_some_and(|(scheme, host)| {
        !scheme.contains(['/', '?']) && !host.contains(['/', '?']) && !host.ends_with("**")
    })
}

impl WantedRequests {
    fn describe(&self, url: &UrlPattern) -> String {
        let method = self.method.as_ref().map(|method| format!("{method} ")).unwrap_or_default();
        let requests = match self.count {
            None => format!("a {method}request"),
            Some(0) => format!("no {method}request"),
            Some(1) => format!("exactly 1 {method}request"),
            Some(count) => format!("exactly {count} {method}requests"),
        };
        let condition = if self.conditions.is_empty() { "" } else { " that meets the condition" };
        format!("{requests} for {url:?}{condition}")
    }
}

impl IntoFuture for RequestAssertion {
    type Output = Result;
    type IntoFuture = Pin<Box<dyn Future<Output = Result> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        self.into_step().into_future()
    }
}

struct RequestCheck {
    /// Gives the step's scope. The check may be stored in that scope, and so must not keep it
    /// alive.
    scope: Box<dyn Fn() -> Option<Arc<StepScope>> + Send + Sync>,
    matcher: UrlMatcher,
    /// Whether a URL also counts if it matches without its query.
    ignores_query: bool,
    wanted: WantedRequests,
}

impl RequestCheck {
    async fn is_wanted(&self, scope: &StepScope, request: &Arc<NetworkRequest>) -> bool {
        let url = &request.sent.url;
        let without_query = url.split_once('?').filter(|_| self.ignores_query);
        let has_url = self.matcher.is_match(url)
            || without_query.is_some_and(|(it, _)| self.matcher.is_match(it));
        if !has_url || self.wanted.method.as_ref().is_some_and(|it| *it != request.sent.method) {
            return false;
        }
        if !self.wanted.conditions.is_empty() {
            request.fetch_request_body().await;
        }
        let request = Request::reported(scope, request);
        self.wanted.conditions.iter().all(|holds| holds(&request))
    }

    async fn check(&self, attempt: AttemptContext<'_>) -> Attempt<()> {
        let scope = (self.scope)().ok_or_else(|| Obstacle::mistake("the context was closed"))?;
        let (context, page_id) = (attempt.scope.context(), attempt.scope.page_id());
        let all = match self.wanted.count {
            None => context.history().requests.since_clearing(page_id),
            Some(_) => {
                attempt.scope.check_reports(Reported::Requests)?;
                require_loaded_pages(attempt.scope).await?;
                require_no_hidden_unload(attempt.scope)?;
                context.history().requests.all_if_complete(page_id, CLEAR_REQUESTS)?
            }
        };
        let mut found = Vec::new();
        for request in &all {
            if self.is_wanted(&scope, request).await {
                found.push(Arc::clone(request));
            }
        }
        if self.wanted.count.map_or(!found.is_empty(), |count| found.len() == count) {
            return Ok(());
        }
        Err(Obstacle::Mismatch(match found.len() {
            0 if all.is_empty() => "no request at all".to_owned(),
            0 => format!("none; the last requests were {}", list_last(&all)),
            count => format!("{count}: {}", list_last(&found)),
        }))
    }
}

fn list_last(requests: &[Arc<NetworkRequest>]) -> String {
    let last = &requests[requests.len().saturating_sub(REQUESTS_SHOWN)..];
    clip(&Vec::from_iter(last.iter().map(|request| request.summary())).join(", "))
}

impl Operation for RequestCheck {
    type Output = ();

    fn attempt<'a>(&'a mut self, attempt: AttemptContext<'a>) -> BoxFuture<'a, Attempt<()>> {
        Box::pin(self.check(attempt))
    }
}

/// Reports `Pending` if a page shows an error or is still loading. Such a page sends no request
/// even if the app would, so the assertion must not pass on it. In a context, blank pages are
/// skipped.
async fn require_loaded_pages(scope: &driver::Scope) -> Attempt<()> {
    for page in scope.pages().iter() {
        if scope.as_page().is_some() || !page.is_blank() {
            driver::page::require_loaded_document(page).await?;
        }
    }
    Ok(())
}

/// Fails if, since the list of requests was last cleared, a document has unloaded in a way that
/// hides its last requests. A count could then be too low.
fn require_no_hidden_unload(scope: &driver::Scope) -> Attempt<()> {
    match scope.context().history().hidden_unloads.since_clearing(scope.page_id()).last() {
        None => Ok(()),
        Some(unload) => Err(Obstacle::mistake(format!(
            "{unload}, and the browser does not report what its document sent as it unloaded; \
             make this assertion before that happens, or call `clear_requests()` after it"
        ))),
    }
}
