//! [`Shared`], which lets a fixture outlive a test.
//!
//! A test's runtime ends with the test. So each shared fixture gets a thread and a runtime of its
//! own, on which it is set up like a test's fixture. The thread then waits until the process exits,
//! and runs the fixture's teardowns.

use std::any::{Any, TypeId, type_name};
use std::fmt;
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, resume_unwind};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Once};
use std::thread::{self, JoinHandle};

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use tokio::sync::{OnceCell, oneshot};

use super::fixtures::{DependencyChain, Fixture, Fixtures};
use super::one_try::{new_runtime, tear_down_fixtures, wait_for_late_failures};
use super::setup::TestSetup;
use super::task_panics::TaskPanics;
use crate::error::{Error, ErrorKind, Result};
use crate::record::{Record, record_exit};
use crate::redact::{Redactor, terminal};
use crate::session::TestState;
use crate::sync::lock;
use crate::{pool, process};

/// The code with which Rust's test harness exits if a test has failed.
const FAILURE_EXIT_CODE: i32 = 101;

/// Makes the [`Fixture`] `T` outlive a test. The first test that asks for `Shared<T>` sets `T` up,
/// and all the tests of the process get that one value. Its teardowns run once, after the last
/// test.
///
/// ```no_run
/// use mendwright::{Fixture, Fixtures, Shared, prelude::*};
///
/// #[derive(Clone)]
/// struct Catalogue {
///     url: String,
/// }
///
/// impl Fixture for Catalogue {
///     async fn set_up(fixtures: &Fixtures) -> Result<Self> {
///         let api: mendwright::ApiRequestContext = fixtures.get().await?;
///         let url = api.post("/api/catalogues").fail_on_status_code(true).await?.text().await?;
///         let removal = api.delete(&url);
///         fixtures.on_teardown(async { removal.await.map(drop) });
///         Ok(Self { url })
///     }
/// }
///
/// #[resilient_test]
/// async fn lists_products(page: Page, catalogue: Shared<Catalogue>) -> Result {
///     page.goto(&catalogue.url).await?;
///     expect(page.get_by_role(Role::Listitem)).to_have_count(3).await
/// }
/// # fn main() {}
/// ```
///
/// - `T` is set up on a thread of its own, with the package's settings and not a test's. A task
///   that it spawns, or a server that it starts with [`serve`](crate::serve), runs until the end.
/// - The other fixtures that it asks for, such as a `Page`, are its own and not a test's.
/// - If the set-up fails, the test that has asked fails, and the next test tries again.
/// - If a teardown fails, or one of the fixture's tasks panics, the process exits with code 101.
/// - nextest starts a process for each test, so there each test sets the fixture up anew.
/// - No teardown runs if the process is interrupted or killed, or on Windows if a test has failed.
pub struct Shared<T>(Arc<T>);

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: fmt::Debug> fmt::Debug for Shared<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T: Fixture + Send + Sync> Fixture for Shared<T> {
    async fn set_up(fixtures: &Fixtures) -> Result<Self> {
        let request = SetUpRequest {
            name: type_name::<T>(),
            package_dir: fixtures.test_state().info.package_dir.clone(),
            dependency_chain: fixtures.dependency_chain().clone(),
            set_up: |fixtures| Box::pin(async { Ok(Arc::new(fixtures.get::<T>().await?) as _) }),
        };
        let cell = cell_of(TypeId::of::<T>());
        let value = Arc::clone(cell.get_or_try_init(|| set_up_on_new_thread(request)).await?);
        Ok(Self(value.downcast().expect("the cell of a type holds a value of that type")))
    }
}

/// A shared fixture's value. Its type is erased, so that the code below is compiled only once.
type AnyValue = Arc<dyn Any + Send + Sync>;

/// The outer error is the payload of a panic, or of a `skip!`.
type SetUpOutcome = thread::Result<Result<AnyValue>>;

struct SetUpRequest {
    name: &'static str,
    package_dir: PathBuf,
    dependency_chain: DependencyChain,
    set_up: fn(&Fixtures) -> LocalBoxFuture<'_, Result<AnyValue>>,
}

/// The thread of a fixture that has been set up, and is waiting to be torn down.
struct FixtureThread {
    /// Dropping this starts the teardown.
    keep_alive: oneshot::Sender<()>,
    /// The thread returns whether nothing has gone wrong.
    thread: JoinHandle<bool>,
}

/// The threads, in the order in which their fixtures were ready.
static THREADS: Mutex<Vec<FixtureThread>> = Mutex::new(Vec::new());

fn cell_of(type_id: TypeId) -> Arc<OnceCell<AnyValue>> {
    static CELLS: Mutex<Vec<(TypeId, Arc<OnceCell<AnyValue>>)>> = Mutex::new(Vec::new());
    let cells = &mut *lock(&CELLS);
    let index = cells.iter().position(|(known, _)| *known == type_id).unwrap_or_else(|| {
        cells.push((type_id, Arc::default()));
        cells.len() - 1
    });
    Arc::clone(&cells[index].1)
}

async fn set_up_on_new_thread(request: SetUpRequest) -> Result<AnyValue> {
    let (send_outcome, outcome) = oneshot::channel();
    let (keep_alive, released) = oneshot::channel();
    let builder = thread::Builder::new().name(format!("Shared<{}>", request.name));
    let thread = builder.spawn(move || run_thread(&request, send_outcome, released))?;
    let outcome = outcome.await.map_err(std::io::Error::other)?;
    let value = outcome.unwrap_or_else(|payload| resume_unwind(payload))?;
    lock(&THREADS).push(FixtureThread { keep_alive, thread });
    // Exit hooks run in reverse order. The browser and the web servers have registered theirs by
    // now, so they are still running during the teardowns.
    static EXIT_HOOK: Once = Once::new();
    EXIT_HOOK.call_once(|| process::at_exit(tear_down_all));
    Ok(value)
}

/// Sets the fixture up, sends the outcome, waits until it is `released`, and tears it down. Returns
/// whether nothing has gone wrong after the set-up.
fn run_thread(
    request: &SetUpRequest,
    send_outcome: oneshot::Sender<SetUpOutcome>,
    released: oneshot::Receiver<()>,
) -> bool {
    let prepare = || {
        let setup = TestSetup::for_shared_fixture(request.name, request.package_dir.clone())?;
        let record = setup.open_record(0);
        let task_panics = TaskPanics::watch(&record);
        let runtime = new_runtime(&task_panics)?;
        let active = runtime.block_on(setup.start_try(0, record))?;
        Ok((setup, task_panics, runtime, active))
    };
    let (setup, task_panics, runtime, active) = match prepare() {
        Ok(prepared) => prepared,
        Err(error) => return send_outcome.send(Ok(Err(error))).is_ok(),
    };
    let state = &active.state;
    let fixtures = Fixtures::with_chain(Arc::clone(state), request.dependency_chain.clone());
    let has_passed = runtime.block_on(async {
        let set_up = async {
            let value = (request.set_up)(&fixtures).await;
            let value = value.map_err(|error| masked(&state.record, error.kind(), &error))?;
            check_for_faults(state, &task_panics).await.map(|()| value)
        };
        let outcome = AssertUnwindSafe(set_up).catch_unwind().await;
        if !matches!(outcome, Ok(Ok(_))) {
            tear_down_fixtures(state, &fixtures).await;
            return send_outcome.send(outcome).is_ok();
        }
        // A fixture that has not used the browser gives it back, so that tests can have it.
        if state.opened_context_count() == 0 {
            state.close();
        }
        let _ = send_outcome.send(outcome);
        let _ = released.await;
        tear_down_fixtures(state, &fixtures).await;
        let checked = check_for_faults(state, &task_panics).await;
        let report =
            |error: &Error| state.notice(&format!("Shared<{}> failed: {error}", request.name));
        checked.inspect_err(report).is_ok()
    });
    drop((fixtures, active));
    runtime.block_on(pool::release_after_test(&setup.settings));
    runtime.shutdown_background();
    has_passed
}

/// Returns an error if the fixture has had a failure that no call has returned, such as a panic in
/// one of its tasks or an uncaught error in its page.
async fn check_for_faults(state: &Arc<TestState>, task_panics: &TaskPanics) -> Result {
    wait_for_late_failures(state).await;
    task_panics.add_as_faults(state);
    state.fail_for_page_errors();
    state.record.faults.add_unread_responses();
    state.record.faults.add_unread_assertions();
    let faults = state.record.faults.all();
    if faults.is_empty() {
        return Ok(());
    }
    Err(masked(&state.record, ErrorKind::Other, &faults.join("\n\n")))
}

/// Returns an error without the fixture's secrets, which the test that gets it does not know.
fn masked(record: &Record, kind: ErrorKind, message: &dyn fmt::Display) -> Error {
    Error::new(kind, String::from(record.redactor.for_message(&message.to_string())))
}

/// Tears the fixtures down one at a time, the latest first, since a fixture may use an earlier one.
extern "C" fn tear_down_all() {
    let threads = std::mem::take(&mut *lock(&THREADS));
    let mut have_all_passed = true;
    for FixtureThread { keep_alive, thread } in threads.into_iter().rev() {
        drop(keep_alive);
        have_all_passed &= thread.join().unwrap_or(false);
    }
    if !have_all_passed {
        terminal::notice(&Redactor::default(), "a shared fixture has failed, so the run fails");
        record_exit(FAILURE_EXIT_CODE);
        process::exit_from_hook(FAILURE_EXIT_CODE);
    }
}
