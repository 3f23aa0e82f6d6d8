//! Notices the panics that the test's own code never sees: those of the tasks that it spawns, and
//! so those of the handlers of a server that it runs. The runtime would only print them.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::panic::PanicHookInfo;
use std::sync::{Arc, Mutex, Once};
use std::time::Instant;

use crate::ladder::Stage;
use crate::panic;
use crate::sync::lock;

const PANICS_KEPT: usize = 10;

type Panics = Arc<Mutex<Vec<String>>>;

thread_local! {
    /// Where the panics go of the test whose runtime this thread belongs to.
    static OF_TEST: RefCell<Option<Panics>> = const { RefCell::new(None) };
}

/// The latest panics on threads that belong to no test, such as the workers that actix-web starts.
static OF_OTHER_THREADS: Mutex<VecDeque<(Instant, String)>> = Mutex::new(VecDeque::new());

/// The panics of the tasks of one try of a test.
#[derive(Clone)]
pub(super) struct TaskPanics {
    panics: Panics,
    since: Instant,
}

impl TaskPanics {
    /// Starts to collect the panics of tasks that run on this thread.
    pub fn watch() -> Self {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let earlier = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |info| {
                note(info);
                earlier(info);
            }));
        });
        let watched = Self { panics: Panics::default(), since: Instant::now() };
        watched.watch_this_thread();
        watched
    }

    /// For a thread on which the test's runtime runs blocking tasks.
    pub fn watch_this_thread(&self) {
        OF_TEST.set(Some(Arc::clone(&self.panics)));
    }

    /// Fails the test for each panic so far.
    pub fn fail(&self, stage: &Stage) {
        for panic in std::mem::take(&mut *lock(&self.panics)) {
            stage.fault(format!("a task of the test, or a handler of its server, {panic}"));
        }
        let mut others = lock(&OF_OTHER_THREADS).clone();
        others.retain(|(at, _)| *at >= self.since);
        // Nothing says whose thread that was, but a handler that panics drops its request.
        if !others.is_empty() && stage.served.get().is_some() && stage.has_dropped_request() {
            for (_, panic) in others {
                stage.fault(format!("a request got no answer, and a server's thread {panic}"));
            }
        }
    }
}

fn note(info: &PanicHookInfo<'_>) {
    let place = info.location().map(|at| format!(" at {at}")).unwrap_or_default();
    let message = panic::text_of(info.payload()).replace('\n', "\n    ");
    let report = format!("panicked{place}:\n    {message}");
    match OF_TEST.try_with(|panics| panics.borrow().clone()).ok().flatten() {
        // The test's body is not a task, and its panic reaches the harness.
        Some(_) if tokio::task::try_id().is_none() || panic::would_be_caught() => {}
        Some(panics) => {
            let panics = &mut *lock(&panics);
            if panics.len() < PANICS_KEPT && !panics.contains(&report) {
                panics.push(report);
            }
        }
        None => {
            let others = &mut *lock(&OF_OTHER_THREADS);
            others.drain(..others.len().saturating_sub(PANICS_KEPT));
            others.push_back((Instant::now(), report));
        }
    }
}
