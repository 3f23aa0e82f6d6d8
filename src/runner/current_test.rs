//! The test that this thread is running. Public functions that take no page or context, such as
//! [`project`] and `serve`, find their test here.

use std::cell::RefCell;
use std::net::TcpListener;
use std::sync::Arc;

use crate::session::TestState;

thread_local! {
    static CURRENT_TEST: RefCell<Option<CurrentTest>> = const { RefCell::new(None) };
}

struct CurrentTest {
    state: Arc<TestState>,
    /// The listeners from `serve::reserve_ports` that no server has taken yet.
    reserved_ports: Vec<TcpListener>,
}

/// Makes the test with this `state` the current test of this thread.
pub(super) fn set(state: Arc<TestState>, reserved_ports: Vec<TcpListener>) {
    CURRENT_TEST.set(Some(CurrentTest { state, reserved_ports }));
}

pub(super) fn clear() {
    CURRENT_TEST.set(None);
}

pub(super) fn state() -> Option<Arc<TestState>> {
    CURRENT_TEST.with_borrow(|test| test.as_ref().map(|test| Arc::clone(&test.state)))
}

pub(super) fn take_reserved_port() -> Option<TcpListener> {
    CURRENT_TEST.with_borrow_mut(|test| test.as_mut()?.reserved_ports.pop())
}

/// Returns the name of the project, a `[projects.NAME]` table of the settings, that the test is
/// running in. Returns `None` if it runs in no project, or if this thread is not a test's own.
pub fn project() -> Option<String> {
    state()?.settings.project.clone()
}

/// Returns the engine of the test's browser: `"chromium"` or `"firefox"`. Returns `None` if this
/// thread is not a test's own.
pub fn engine() -> Option<&'static str> {
    Some(state()?.settings.engine().name())
}
