//! What a page or a whole context is told once, and then does all along: routes, scripts, handlers.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::errand::Errand;
use super::step::Draft;
use super::{Context, Dialog, Locator, Page, Route, Step, Text, UrlPattern};
use crate::config::check_header;
use crate::driver::{
    Attempt, BrowserDialog, ExposedCall, Obstacle, PausedRequest, RouteRule, Scope,
};
use crate::error::{Error, ErrorKind, Result};
use crate::operation::StepKind;
use crate::session::{Handler, LocatorHandler, StepScope};

/// A step that changes what the browser is told, and has no need of a settled page.
#[track_caller]
pub(super) fn arrangement(scope: &Arc<StepScope>, name: &str) -> Draft {
    Draft::new(scope, name, StepKind::Wait, None).unsettled()
}

fn uses_of(draft: &Draft) -> AtomicU64 {
    AtomicU64::new(draft.plan.options.times.map_or(u64::MAX, u64::from))
}

#[track_caller]
fn route<H, F>(scope: &Arc<StepScope>, url: UrlPattern, handler: H) -> Step
where
    H: FnOnce(Route) -> F + Clone + Send + Sync + 'static,
    F: IntoFuture<Output = Result, IntoFuture: Send>,
{
    let draft = arrangement(scope, "route").taking(&["times", "label"]);
    let pattern = match url.compile(scope) {
        Ok(pattern) => pattern,
        Err(mistake) => return draft.refuse(mistake),
    };
    let (errand, context_scope) =
        (Errand::new(scope, "the route's handler"), scope.context_scope());
    let name = format!("for the route {url:?} at {}", draft.plan.call.site);
    let name_in_handler = name.clone();
    let handler = Box::new(move |paused: PausedRequest| {
        context_scope.record().note_route_used(&name_in_handler);
        let (route, handler) =
            (Route::new(paused, Arc::clone(&context_scope), errand.clone()), handler.clone());
        errand.run(async move {
            let answering = handler(route).into_future();
            answering.await
        });
    });
    Step::new(draft, move |draft| {
        let rule = Arc::new(RouteRule {
            identity: url.identity(),
            label: draft.plan.label.clone(),
            pattern,
            uses_left: uses_of(&draft),
            handler,
        });
        draft.scope.record().note_route_added(name);
        let step =
            draft.step_with(rule, |turn, rule| Box::pin(turn.scope.add_route(Arc::clone(rule))));
        step.into_future()
    })
}

/// With no `url`, all routes go.
#[track_caller]
fn unroute(scope: &Arc<StepScope>, name: &str, url: Option<UrlPattern>) -> Step {
    let draft = arrangement(scope, name).taking(if url.is_some() { &["label"] } else { &[] });
    Step::new(draft, |draft| {
        let label = draft.plan.label.clone();
        let step = draft.step_with((url, label), |turn, (url, label)| {
            Box::pin(remove_routes(turn.scope, url.as_ref(), label.as_deref()))
        });
        step.into_future()
    })
}

async fn remove_routes(
    scope: &Scope,
    url: Option<&UrlPattern>,
    label: Option<&str>,
) -> Attempt<()> {
    let is_meant = |rule: &RouteRule| {
        url.is_none_or(|url| url.identity() == rule.identity)
            && label.is_none_or(|label| rule.label.as_deref() == Some(label))
    };
    let removed = scope.remove_routes(&is_meant);
    // The mock that the test believes gone would go on answering.
    if let Some(url) = url.filter(|_| removed == 0) {
        let labelled = label.map(|label| format!(" with the label {label:?}")).unwrap_or_default();
        return Err(Obstacle::mistake(format!(
            "there is no route {url:?}{labelled}; give the very pattern that route(…) was given, \
             on the same page or context"
        )));
    }
    scope.resend_routes().await
}

#[track_caller]
fn expose<A, R, H, F>(scope: &Arc<StepScope>, name: &str, function: H) -> Step
where
    A: DeserializeOwned,
    R: Serialize,
    H: FnOnce(A) -> F + Clone + Send + Sync + 'static,
    F: Future<Output = Result<R>> + Send,
{
    let errand = Errand::new(scope, &format!("the function {name:?}, exposed"));
    let called = move |call: ExposedCall| {
        let function = function.clone();
        errand.run(async move {
            let result = async {
                let running = function(arguments_as(call.arguments())?);
                Ok::<_, Error>(serde_json::to_value(running.await?)?)
            };
            let result = result.await;
            call.answer(result.as_ref().cloned().map_err(Error::to_string)).await;
            result.map(drop)
        });
    };
    arrangement(scope, "expose_function")
        .step_with((name.to_owned(), Arc::new(called)), |turn, (name, called)| {
            Box::pin(turn.scope.expose_function(name, Arc::clone(called) as _))
        })
}

/// One argument is taken as it is, and several as a tuple.
fn arguments_as<A: DeserializeOwned>(arguments: &[Value]) -> Result<A> {
    let all = Value::from(arguments);
    let lone = (arguments.len() <= 1).then(|| A::deserialize(&all[0]).ok()).flatten();
    lone.map_or_else(|| A::deserialize(&all), Ok).map_err(|_| {
        let wanted = std::any::type_name::<A>();
        Error::new(ErrorKind::Script, format!("the page's arguments {all} are no {wanted}"))
    })
}

#[track_caller]
fn on_dialog<H, F>(scope: &Arc<StepScope>, handler: H)
where
    H: FnOnce(Dialog) -> F + Clone + Send + Sync + 'static,
    F: Future<Output = Result> + Send,
{
    let errand = Errand::new(scope, "the dialog's handler");
    let opened = move |prompt: Arc<BrowserDialog>| {
        let (dialog, handler) = (Dialog { prompt, is_in_charge: true }, handler.clone());
        errand.run(async move { handler(dialog).await });
    };
    scope.driver.set_dialog_handler(Arc::new(opened));
}

#[track_caller]
fn set_headers(scope: &Arc<StepScope>, headers: Vec<(String, Text)>) -> Step {
    let draft = arrangement(scope, "set_extra_http_headers");
    let headers: Vec<_> =
        headers.into_iter().map(|(name, value)| (name, value.reveal(&scope.record()))).collect();
    if let Some(mistake) = headers.iter().find_map(|(name, value)| check_header(name, value).err())
    {
        return draft.refuse(mistake);
    }
    draft
        .step_with(headers, |turn, headers| Box::pin(turn.scope.set_extra_headers(headers.clone())))
}

macro_rules! standing_orders {
    ($($owner:ty),*) => {$(
        impl $owner {
            /// Hands each request for `url` to `handler`, which answers it through its [`Route`].
            ///
            /// A page's routes cover its frames, its workers and its popups; a context's cover all
            /// its pages. The latest route is asked first, and a page's before its context's. With
            /// [`times`](Step::times), it serves only so many requests. Routing turns off the HTTP
            /// cache and goes past service workers.
            ///
            /// The handler is cloned for each request, so it shares state through an `Arc`. If it
            /// fails or panics, so does the test.
            ///
            /// ```no_run
            /// # use mendwright::prelude::*;
            /// # async fn example(page: Page) -> Result {
            /// page.route("**/api/orders", |route| route.fulfill().status(500)).times(1).await?;
            /// # Ok(()) }
            /// ```
            #[track_caller]
            pub fn route<H, F>(&self, url: impl Into<UrlPattern>, handler: H) -> Step
            where
                H: FnOnce(Route) -> F + Clone + Send + Sync + 'static,
                F: IntoFuture<Output = Result, IntoFuture: Send>,
            {
                route(&self.scope, url.into(), handler)
            }

            /// Removes the routes that were given this very pattern. With a [`label`](Step::label),
            /// it removes only those that have that label.
            ///
            /// ```no_run
            /// # use mendwright::prelude::*;
            /// # async fn example(page: Page) -> Result {
            /// page.unroute("**/api/orders").await?;
            /// # Ok(()) }
            /// ```
            #[track_caller]
            pub fn unroute(&self, url: impl Into<UrlPattern>) -> Step {
                unroute(&self.scope, "unroute", Some(url.into()))
            }

            /// Removes all of its own routes.
            ///
            /// ```no_run
            /// # use mendwright::prelude::*;
            /// # async fn example(page: Page) -> Result {
            /// page.unroute_all().await?;
            /// # Ok(()) }
            /// ```
            #[track_caller]
            pub fn unroute_all(&self) -> Step {
                unroute(&self.scope, "unroute_all", None)
            }

            /// Sends these headers with every request, in place of those set before. A page's are
            /// added to its context's. One that holds a credential, such as `authorization` or any
            /// [`Secret`](crate::Secret), goes only to the app's origins.
            ///
            /// ```no_run
            /// # use mendwright::prelude::*;
            /// # async fn example(page: Page) -> Result {
            /// page.set_extra_http_headers([("x-tenant", "acme")]).await?;
            /// # Ok(()) }
            /// ```
            #[track_caller]
            pub fn set_extra_http_headers(
                &self,
                headers: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Text>)>,
            ) -> Step {
                let headers = headers.into_iter().map(|(name, value)| (name.as_ref().to_owned(), value.into()));
                set_headers(&self.scope, headers.collect())
            }

            /// Runs these statements in every later document, frames too, before its own scripts.
            ///
            /// ```no_run
            /// # use mendwright::prelude::*;
            /// # async fn example(page: Page) -> Result {
            /// page.add_init_script("Math.random = () => 0.5").await?;
            /// # Ok(()) }
            /// ```
            #[track_caller]
            pub fn add_init_script(&self, script: impl AsRef<str>) -> Step {
                self.scope.record().reject_formatted_secret(&script.as_ref());
                arrangement(&self.scope, "add_init_script").step_with(script.as_ref().to_owned(), |turn, script| {
                    Box::pin(turn.scope.add_init_script(script))
                })
            }

            /// Gives every document a `window[name]` that calls `function` and returns a promise.
            ///
            /// One argument arrives as it is, and several as a tuple. Steps wait for a call to
            /// return. If it fails, the promise is rejected and the test fails.
            ///
            /// ```no_run
            /// # use mendwright::prelude::*;
            /// # async fn example(page: Page) -> Result {
            /// page.expose_function("add", async |(a, b): (i32, i32)| Ok(a + b)).await?;
            /// assert_eq!(page.evaluate::<i32>("add(2, 3)").await?, 5);
            /// # Ok(()) }
            /// ```
            #[track_caller]
            pub fn expose_function<A, R, H, F>(&self, name: impl AsRef<str>, function: H) -> Step
            where
                A: DeserializeOwned,
                R: Serialize,
                H: FnOnce(A) -> F + Clone + Send + Sync + 'static,
                F: Future<Output = Result<R>> + Send,
            {
                expose(&self.scope, name.as_ref(), function)
            }

            /// Lets `handler` answer every [`Dialog`] from now on, in place of any handler before
            /// it. A page's goes before its context's. If it fails or panics, so does the test.
            ///
            /// ```no_run
            /// # use mendwright::prelude::*;
            /// # async fn example(page: Page) -> Result {
            /// page.on_dialog(|dialog| dialog.accept());
            /// page.get_by_role(Role::Button).name("Delete").click().await?;
            /// # Ok(()) }
            /// ```
            #[track_caller]
            pub fn on_dialog<H, F>(&self, handler: H)
            where
                H: FnOnce(Dialog) -> F + Clone + Send + Sync + 'static,
                F: Future<Output = Result> + Send,
            {
                on_dialog(&self.scope, handler);
            }
        }
    )*};
}

standing_orders!(Page, Context);

impl Page {
    /// Runs `handler` whenever a step finds `overlay` visible, and goes on once that has gone. It
    /// is for what may come at any time, such as a cookie banner. With [`times`](Step::times), it
    /// runs only so often.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let banner = page.get_by_role(Role::Dialog).name("Cookies");
    /// page.add_locator_handler(banner, |banner| banner.get_by_text("Reject all").click()).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn add_locator_handler<H, F>(&self, overlay: impl Into<Locator>, handler: H) -> Step
    where
        H: FnOnce(Locator) -> F + Clone + Send + Sync + 'static,
        F: IntoFuture<Output = Result, IntoFuture: Send + 'static>,
    {
        let (overlay, draft) =
            (overlay.into(), arrangement(&self.scope, "add_locator_handler").taking(&["times"]));
        let selector = overlay.subject.selector.clone();
        if let Some(mistake) = overlay.mistake_on(&self.scope) {
            return draft.refuse(mistake.to_owned());
        }
        let handler = Handler::new(Box::new(move || {
            Box::pin(handler.clone()(overlay.clone()).into_future())
        }));
        Step::new(draft, move |draft| {
            let overlay =
                Arc::new(LocatorHandler { selector, handler, uses_left: uses_of(&draft) });
            let scope = Arc::clone(&draft.scope);
            let step = draft.step_with((scope, overlay), |_, (scope, overlay)| {
                scope.state.locator_handlers().push(Arc::clone(overlay));
                Box::pin(std::future::ready(Ok(())))
            });
            step.into_future()
        })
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
        let written = overlay.into().subject.selector.to_string();
        self.scope.state.locator_handlers().retain(|known| known.selector.to_string() != written);
    }
}
