//! Builds the steps that register routes, headers, init scripts and handlers on a page or a
//! context.
//!
//! The test's closures are boxed first, so that the functions that build the steps are not generic,
//! and are not compiled again for each closure.
//!
//! A step is a call that runs when the test awaits it, and a scope is the page or context that it
//! runs on. A `mistake` is a message that says how the test has misused the API; the step fails
//! with it when awaited. Formatting a `Secret` gives a placeholder instead of its value, so
//! `reject_formatted_secret` fails the test if a text was made in that way.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use futures_util::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::task::HandlerTask;
use crate::api::step::builder::StepBuilder;
use crate::api::step::options::StepOption;
use crate::api::{
    BindingSource, Dialog, HandlerReturn, ListenerReturn, Locator, Route, Step, Text, UrlPattern,
};
use crate::config::check_header;
use crate::driver::{
    Attempt, BrowserDialog, ExposedCall, Obstacle, PausedRequest, RouteRule, Scope,
};
use crate::error::{Error, ErrorKind, Result};
use crate::session::{Handler, LocatorHandler, StepScope};

/// A closure of the test that handles a `T`, such as a route or a dialog.
pub(crate) type BoxedHandler<T> = Box<dyn Fn(T) -> BoxFuture<'static, Result> + Send + Sync>;

/// A function of the test that the page can call, with JSON for its arguments and its result.
type BoxedFunction =
    Box<dyn Fn(BindingSource, Vec<Value>) -> BoxFuture<'static, Result<Value>> + Send + Sync>;

/// Boxes a handler. The test's closure is called only when the boxed handler's future is polled.
/// That happens in a [`HandlerTask`], which can therefore catch the closure's panics.
pub(crate) fn box_handler<T, H, F, K>(handler: H) -> BoxedHandler<T>
where
    T: Send + 'static,
    H: FnOnce(T) -> F + Clone + Send + Sync + 'static,
    F: HandlerReturn<K>,
{
    Box::new(move |argument| {
        let handler = handler.clone();
        Box::pin(async move {
            let running = handler(argument).finish();
            running.await
        })
    })
}

/// Like `box_handler`, for a listener.
pub(crate) fn box_listener<T, H, R, K>(listener: H) -> BoxedHandler<T>
where
    T: Send + 'static,
    H: FnOnce(T) -> R + Clone + Send + Sync + 'static,
    R: ListenerReturn<K>,
{
    box_handler(move |argument| listener(argument).finish())
}

pub(crate) fn box_exposed_function<A, R, H, F>(function: H) -> BoxedFunction
where
    A: DeserializeOwned,
    R: Serialize,
    H: FnOnce(BindingSource, A) -> F + Clone + Send + Sync + 'static,
    F: IntoFuture<Output = Result<R>, IntoFuture: Send>,
{
    Box::new(move |source, arguments| {
        let function = function.clone();
        Box::pin(async move {
            let running = function(source, parse_arguments(&arguments)?).into_future();
            Ok(serde_json::to_value(running.await?)?)
        })
    })
}

/// Reads the arguments of a call from the page as an `A`. A single argument is read as it is, and a
/// call without arguments as `null`. If that fails, or if there are several arguments, the whole
/// list is read as an `A`, such as a tuple.
fn parse_arguments<A: DeserializeOwned>(arguments: &[Value]) -> Result<A> {
    let all = Value::from(arguments);
    let lone = (arguments.len() <= 1).then(|| A::deserialize(&all[0]).ok()).flatten();
    lone.map_or_else(|| A::deserialize(&all), Ok).map_err(|_| {
        let wanted = std::any::type_name::<A>();
        Error::new(ErrorKind::Script, format!("the page's arguments {all} are no {wanted}"))
    })
}

/// Returns how often the step's handler may run: without limit, unless it was given `.times(…)`.
fn allowed_uses(builder: &StepBuilder) -> AtomicU64 {
    AtomicU64::new(builder.plan.options.times.map_or(u64::MAX, u64::from))
}

#[track_caller]
pub(crate) fn add_route(
    scope: &Arc<StepScope>,
    url: UrlPattern,
    handler: BoxedHandler<Route>,
) -> Step {
    let builder =
        StepBuilder::for_setup(scope, "route").accepting(&[StepOption::Times, StepOption::Label]);
    add_route_as(builder, url, handler)
}

/// Like `add_route`, for a step whose builder has been made already.
pub(crate) fn add_route_as(
    builder: StepBuilder,
    url: UrlPattern,
    handler: BoxedHandler<Route>,
) -> Step {
    let scope = &Arc::clone(&builder.scope);
    let pattern = match url.compile(scope) {
        Ok(pattern) => pattern,
        Err(mistake) => return builder.invalid_step(mistake),
    };
    let task = HandlerTask::at(scope, "the route's handler", builder.plan.call.site);
    let context_scope = scope.context_scope();
    let name = format!("for the route {url:?} at {}", builder.plan.call.site);
    let name_in_handler = name.clone();
    let handler = Box::new(move |paused: PausedRequest| {
        context_scope.record().note_route_used(&name_in_handler);
        task.run(handler(Route::new(paused, Arc::clone(&context_scope), task.clone())));
    });
    // The rule is made when the step is awaited, since `.label(…)` and `.times(…)` come later.
    Step::new(
        builder,
        Box::new(move |builder| {
            let rule = Arc::new(RouteRule {
                identity: url.identity(),
                label: builder.plan.label.clone(),
                pattern,
                uses_left: allowed_uses(&builder),
                replaces_network: false,
                handler,
            });
            builder.scope.record().note_route_added(name);
            let step = builder.step_with(rule, |attempt, rule| {
                Box::pin(attempt.scope.add_route(Arc::clone(rule)))
            });
            step.into_future()
        }),
    )
}

/// Builds the step that removes the routes for `url`, or with `None` all routes.
#[track_caller]
pub(crate) fn remove_routes(scope: &Arc<StepScope>, name: &str, url: Option<UrlPattern>) -> Step {
    let builder = StepBuilder::for_setup(scope, name).accepting(if url.is_some() {
        &[StepOption::Label]
    } else {
        &[]
    });
    Step::new(
        builder,
        Box::new(|builder| {
            let label = builder.plan.label.clone();
            let step = builder.step_with((url, label), |attempt, (url, label)| {
                Box::pin(remove_matching_routes(attempt.scope, url.as_ref(), label.as_deref()))
            });
            step.into_future()
        }),
    )
}

async fn remove_matching_routes(
    scope: &Scope,
    url: Option<&UrlPattern>,
    label: Option<&str>,
) -> Attempt<()> {
    let should_remove = |rule: &RouteRule| {
        url.is_none_or(|url| url.identity() == rule.identity)
            && label.is_none_or(|label| rule.label.as_deref() == Some(label))
    };
    let removed = scope.remove_routes(&should_remove);
    // It is an error if `url` was given and no route was removed, since a mock that the test
    // believes gone would go on answering.
    if let Some(url) = url.filter(|_| removed == 0) {
        let labelled = label.map(|label| format!(" with the label {label:?}")).unwrap_or_default();
        return Err(Obstacle::mistake(format!(
            "there is no route {url:?}{labelled}; give the very pattern that route(…) was given, \
             on the same page or context. A route for WebSockets cannot be removed"
        )));
    }
    scope.resend_routes().await
}

#[track_caller]
pub(crate) fn expose_function(
    scope: &Arc<StepScope>,
    step_name: &str,
    name: &str,
    function: BoxedFunction,
) -> Step {
    let task = HandlerTask::new(scope, &format!("the function {name:?}, exposed"));
    let context_scope = scope.context_scope();
    let on_call = move |call: ExposedCall| {
        let Some(source) = BindingSource::of(&context_scope, &call) else { return };
        let running = function(source, call.arguments().to_vec());
        task.run(Box::pin(async move {
            let result = running.await;
            call.answer(result.as_ref().cloned().map_err(Error::to_string)).await;
            result.map(drop)
        }));
    };
    StepBuilder::for_setup(scope, step_name).step_with(
        (name.to_owned(), Arc::new(on_call)),
        |attempt, (name, on_call)| {
            Box::pin(attempt.scope.expose_function(name, Arc::clone(on_call) as _))
        },
    )
}

#[track_caller]
pub(crate) fn set_dialog_handler(scope: &Arc<StepScope>, handler: BoxedHandler<Dialog>) {
    let task = HandlerTask::new(scope, "the dialog's handler");
    scope.driver.set_dialog_handler(Arc::new(move |prompt: Arc<BrowserDialog>| {
        task.run(handler(Dialog { prompt, can_answer: true }));
    }));
}

#[track_caller]
pub(crate) fn set_extra_headers(scope: &Arc<StepScope>, headers: Vec<(String, Text)>) -> Step {
    let builder = StepBuilder::for_setup(scope, "set_extra_http_headers");
    let headers: Vec<_> = headers
        .into_iter()
        .map(|(name, value)| (name, value.into_string(scope.record())))
        .collect();
    if let Some(mistake) = headers.iter().find_map(|(name, value)| check_header(name, value).err())
    {
        return builder.invalid_step(mistake);
    }
    builder.step_with(headers, |attempt, headers| {
        Box::pin(attempt.scope.set_extra_headers(headers.clone()))
    })
}

#[track_caller]
pub(crate) fn add_init_script(scope: &Arc<StepScope>, script: &str) -> Step {
    scope.record().reject_formatted_secret(&script);
    StepBuilder::for_setup(scope, "add_init_script")
        .step_with(script.to_owned(), |attempt, script| {
            Box::pin(attempt.scope.add_init_script(script))
        })
}

/// Builds the step that registers `handler`, which later steps run when they find `overlay`
/// visible.
#[track_caller]
pub(crate) fn add_locator_handler(
    scope: &Arc<StepScope>,
    overlay: Locator,
    handler: BoxedHandler<Locator>,
) -> Step {
    let builder =
        StepBuilder::for_setup(scope, "add_locator_handler").accepting(&[StepOption::Times]);
    let selector = overlay.definition.selector.clone();
    if let Some(mistake) = overlay.mistake_on(scope) {
        return builder.invalid_step(mistake.to_owned());
    }
    let handler = Handler::new(Box::new(move || handler(overlay.clone())));
    Step::new(
        builder,
        Box::new(move |builder| {
            let overlay =
                Arc::new(LocatorHandler { selector, handler, uses_left: allowed_uses(&builder) });
            let scope = Arc::clone(&builder.scope);
            let step = builder.step_with((scope, overlay), |_, (scope, overlay)| {
                scope.state.locator_handlers().push(Arc::clone(overlay));
                Box::pin(std::future::ready(Ok(())))
            });
            step.into_future()
        }),
    )
}

pub(crate) fn remove_locator_handlers(scope: &StepScope, overlay: Locator) {
    let written = overlay.definition.selector.to_string();
    scope.state.locator_handlers().retain(|known| known.selector.to_string() != written);
}
