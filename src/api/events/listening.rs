//! Registers the closures that a test passes to methods such as `on_request`.

use std::fmt;
use std::panic::Location;
use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;

use super::ConvertEvent;
use crate::api::handlers::register::BoxedHandler;
use crate::api::handlers::task::HandlerTask;
use crate::driver::{BrowserContext, ContextEvent, Reported};
use crate::error::Result;
use crate::session::StepScope;
use crate::sync::lock;

/// A listener that a method such as [`on_request`](crate::Page::on_request) has added. It goes on
/// listening if this value is dropped.
pub struct Listener {
    context: Arc<BrowserContext>,
    number: u64,
}

impl Listener {
    /// Stops the listener from being called for later events.
    pub fn remove(self) {
        let removed = self.context.listeners().remove(self.number);
        drop(removed);
    }
}

impl fmt::Debug for Listener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Listener")
    }
}

/// Calls `listener` with each event of `scope` that `convert` gives a value for.
#[track_caller]
pub(crate) fn listen<T: 'static>(
    scope: &Arc<StepScope>,
    convert: ConvertEvent<T>,
    listener: BoxedHandler<T>,
) -> Listener {
    let (task, own_scope) = (HandlerTask::new(scope, "the listener"), Arc::clone(scope));
    register(
        scope,
        Arc::new(move |event| {
            if let Some(value) = convert(&own_scope, event) {
                task.run_listener(listener(value));
            }
        }),
    )
}

/// Returns the calls of a test's listener that have become due since it was last asked.
type DueCalls = Box<dyn Fn() -> Vec<BoxFuture<'static, Result>> + Send + Sync>;

/// Starts the calls that `due_calls` returns: now, and after each event of `scope`.
#[track_caller]
pub(super) fn listen_to_state(scope: &StepScope, due_calls: DueCalls) -> Listener {
    // The lock keeps the calls in order if an event comes while the first calls are being started.
    let task = Mutex::new(HandlerTask::new(scope, "the listener"));
    let start_calls = Arc::new(move || {
        let task = lock(&task);
        due_calls().into_iter().for_each(|call| task.run_listener(call));
    });
    let on_event = Arc::clone(&start_calls);
    let listener = register(scope, Arc::new(move |_| on_event()));
    start_calls();
    listener
}

/// Calls `listener` with `subject` once `has_ended` holds for that, even if it holds already.
#[track_caller]
pub(super) fn listen_to_end<T: Send + 'static>(
    scope: &StepScope,
    subject: T,
    has_ended: fn(&T) -> bool,
    listener: BoxedHandler<T>,
) -> Listener {
    let waiting = Mutex::new(Some(subject));
    let due_calls =
        move || Vec::from_iter(lock(&waiting).take_if(|it| has_ended(it)).map(&listener));
    listen_to_state(scope, Box::new(due_calls))
}

/// Defines `on_close` for a type that has a field `scope` and a method `is_closed`. The argument is
/// the method's documentation.
macro_rules! on_close_method {
    ($(#[$doc:meta])*) => {
        $(#[$doc])*
        #[track_caller]
        pub fn on_close<H, R, K>(&self, listener: H) -> $crate::Listener
        where
            H: FnOnce(Self) -> R + Clone + Send + Sync + 'static,
            R: $crate::ListenerReturn<K>,
        {
            use $crate::api::events::listening::listen_to_end;
            let listener = $crate::api::handlers::register::box_listener(listener);
            listen_to_end(&self.scope, self.clone(), Self::is_closed, listener)
        }
    };
}

pub(super) use on_close_method;

fn register(scope: &StepScope, on_event: Arc<dyn Fn(&ContextEvent) + Send + Sync>) -> Listener {
    let context = Arc::clone(scope.driver.context());
    let number = context.listeners().add(scope.driver.page_id(), on_event);
    Listener { context, number }
}

/// Fails the test if the browser does not report `what`. A listener that is never called would
/// otherwise suggest that nothing has happened.
#[track_caller]
pub(crate) fn require_reports(scope: &StepScope, what: Reported) {
    if let Err(obstacle) = scope.driver.check_reports(what) {
        scope.test.add_fault(format!(
            "{}\n  at           {}",
            obstacle.into_error(),
            Location::caller()
        ));
    }
}
