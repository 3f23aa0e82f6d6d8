//! The closures that a test registers to be run for it later: handlers for overlays, for routes,
//! dialogs and exposed functions, and for kinds of failure (`page.on_failure`). A handler of the
//! last sort runs when the model says that a step's failure is of the handler's kind, such as
//! "sign-in required".
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. The *model* is an AI
//! model that can be shown the page and asked for advice. *Memory* is a file for each test that
//! describes the elements which its passing runs used.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;

use crate::dom::Selector;
use crate::error::Result;

type HandlerFunction = dyn Fn() -> BoxFuture<'static, Result> + Send + Sync;

/// A closure of the test that a step runs to get past something in its way: an overlay, or a kind
/// of failure that the model has named.
pub(crate) struct Handler {
    function: Box<HandlerFunction>,
    is_running: AtomicBool,
}

impl Handler {
    pub fn new(function: Box<HandlerFunction>) -> Arc<Self> {
        Arc::new(Self { function, is_running: AtomicBool::new(false) })
    }

    /// Whether the closure is running now. The closure's own steps may meet the same overlay or
    /// failure that started it. They check this flag, so that they do not start the handler again.
    pub fn is_running(&self) -> bool {
        self.is_running.load(Ordering::Relaxed)
    }

    pub async fn run(&self) -> Result {
        self.is_running.store(true, Ordering::Relaxed);
        let _clear_flag = ClearOnDrop(&self.is_running);
        (self.function)().await
    }
}

/// Clears a flag when it is dropped. That also happens if the future that runs a handler is dropped
/// before its end, as at a timeout.
struct ClearOnDrop<'a>(&'a AtomicBool);

impl Drop for ClearOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(false, Ordering::Relaxed);
    }
}

tokio::task_local! {
    static IN_LOCATOR_HANDLER: ();
}

/// What `page.add_locator_handler` registers: a handler that removes an overlay, such as a cookie
/// banner, whenever that appears.
pub(crate) struct LocatorHandler {
    /// Finds the overlay.
    pub selector: Selector,
    pub handler: Arc<Handler>,
    pub uses_left: AtomicU64,
}

impl LocatorHandler {
    /// Runs the handler, and lowers `uses_left` by one.
    pub async fn run(&self) -> Result {
        self.uses_left.fetch_sub(1, Ordering::Relaxed);
        IN_LOCATOR_HANDLER.scope((), self.handler.run()).await
    }
}

/// Whether the calling step is run by a [`LocatorHandler`]. Such steps happen in some runs of a
/// test and not in others, so their elements are not stored in memory.
pub(crate) fn is_in_locator_handler() -> bool {
    IN_LOCATOR_HANDLER.try_with(|()| ()).is_ok()
}

/// Counts the running handlers of routes, dialogs and exposed functions. Those run as tasks beside
/// the test, and the end of the test waits for them.
#[derive(Default)]
pub(crate) struct BackgroundHandlers {
    /// Each running handler holds a clone of this `Arc`, which is created when the first handler is
    /// registered.
    counter: OnceLock<Arc<()>>,
    /// Each assertion that a handler is running holds a clone of this `Arc`.
    assertion_counter: Arc<()>,
    /// How many calls of listeners, such as those of `on_request`, have been spawned.
    listeners_spawned: AtomicU64,
    /// How many of those calls have run up to their first `await`.
    listeners_started: AtomicU64,
}

impl BackgroundHandlers {
    pub fn note_registered(&self) {
        self.counter.get_or_init(Arc::default);
    }

    pub fn has_any_registered(&self) -> bool {
        self.counter.get().is_some()
    }

    /// Counts one handler as running until the result is dropped.
    pub fn count_as_running(&self) -> impl Send + use<> {
        self.counter.get().cloned()
    }

    /// Counts one assertion of a handler as running until the result is dropped.
    pub fn count_as_asserting(&self) -> impl Send + use<> {
        Arc::clone(&self.assertion_counter)
    }

    pub fn is_any_asserting(&self) -> bool {
        Arc::strong_count(&self.assertion_counter) > 1
    }

    pub fn note_listener_spawned(&self) {
        self.listeners_spawned.fetch_add(1, Ordering::SeqCst);
    }

    pub fn note_listener_started(&self) {
        self.listeners_started.fetch_add(1, Ordering::SeqCst);
    }

    /// Lets the listeners run for the events so far, so that a test which collects events has them
    /// when its step ends. The wait has a limit, since the test may be blocking their runtime.
    pub async fn let_listeners_start(&self) {
        let spawned = self.listeners_spawned.load(Ordering::SeqCst);
        let limit = Instant::now() + Duration::from_secs(5);
        while self.listeners_started.load(Ordering::SeqCst) < spawned && Instant::now() < limit {
            tokio::task::yield_now().await;
        }
    }

    pub fn is_any_running(&self) -> bool {
        self.counter.get().is_some_and(|counter| Arc::strong_count(counter) > 1)
    }
}
