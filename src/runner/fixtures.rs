//! Fixtures, which are the values that a test takes as arguments. This file has the [`Fixture`]
//! trait, the store that sets each fixture up once for a test, and the built-in fixtures:
//! `Browser`, `Context`, `Page` and `ApiRequestContext`.

use std::any::{Any, TypeId, type_name};
use std::cell::RefCell;
use std::fmt;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;

use tokio::sync::OnceCell;

use crate::api::{Browser, Context, Page};
use crate::error::{Error, ErrorKind, Result};
use crate::session::TestState;

/// Something that a [`resilient_test`](crate::resilient_test) can take as an argument.
///
/// A fixture is set up once for a test that needs it, and again for each retry. The test and its
/// other fixtures get clones of that one value. For one value that many tests use, see
/// [`Shared`](crate::Shared).
///
/// ```no_run
/// use mendwright::{Fixture, Fixtures, prelude::*};
///
/// #[derive(Clone)]
/// struct Cart(Page);
///
/// impl Fixture for Cart {
///     async fn set_up(fixtures: &Fixtures) -> Result<Self> {
///         let page: Page = fixtures.get().await?;
///         page.goto("/cart").await?;
///         fixtures.on_teardown(page.get_by_text("Empty the cart").click());
///         Ok(Self(page))
///     }
/// }
///
/// #[resilient_test]
/// async fn starts_empty(cart: Cart) -> Result {
///     expect(cart.0.get_by_role(Role::Listitem)).to_have_count(0).await
/// }
/// # fn main() {}
/// ```
#[diagnostic::on_unimplemented(
    message = "a #[resilient_test] cannot take `{Self}`",
    label = "not a `Page`, a `Context`, a `Browser` or another `Fixture`",
    note = "implement `mendwright::Fixture` for it; for cases, put #[rstest] below the attribute"
)]
pub trait Fixture: Clone + 'static {
    /// Makes the value, from other fixtures if needed. An error fails the test before it starts.
    fn set_up(fixtures: &Fixtures) -> impl Future<Output = Result<Self>>;
}

/// Work that a fixture has registered to run after the test.
pub(super) struct Teardown {
    /// The name of the fixture's type, for the message if the work fails.
    pub fixture_name: &'static str,
    pub work: Pin<Box<dyn Future<Output = Result>>>,
}

/// Lets a [`Fixture`] that is being set up get the test's other fixtures, and register a teardown.
pub struct Fixtures {
    store: Rc<FixtureStore>,
    dependency_chain: DependencyChain,
}

/// The type and name of each fixture whose set-up is under way, outermost first. Each has asked for
/// the next, and the last was given the [`Fixtures`] handle. A repeated type means a cycle.
pub(super) type DependencyChain = Vec<(TypeId, &'static str)>;

/// The fixtures of one run of a test, which all its [`Fixtures`] handles share.
struct FixtureStore {
    test_state: Arc<TestState>,
    /// A `OnceCell<T>` for each fixture type `T` that has been asked for.
    cells: RefCell<Vec<Rc<dyn Any>>>,
    teardowns: RefCell<Vec<Teardown>>,
}

impl Fixtures {
    pub(super) fn new(test_state: Arc<TestState>) -> Self {
        Self::with_chain(test_state, Vec::new())
    }

    /// Starts a new set of fixtures on behalf of those in `dependency_chain`.
    pub(super) fn with_chain(
        test_state: Arc<TestState>,
        dependency_chain: DependencyChain,
    ) -> Self {
        let store =
            FixtureStore { test_state, cells: RefCell::default(), teardowns: RefCell::default() };
        Self { store: Rc::new(store), dependency_chain }
    }

    pub(super) fn test_state(&self) -> &TestState {
        &self.store.test_state
    }

    pub(super) fn dependency_chain(&self) -> &DependencyChain {
        &self.dependency_chain
    }

    /// Returns another handle to the same fixtures. This is not a `Clone` impl, because that would
    /// be part of the public API.
    pub(super) fn share(&self) -> Self {
        Self { store: Rc::clone(&self.store), dependency_chain: self.dependency_chain.clone() }
    }

    /// Returns the test's value of another fixture, and sets that fixture up first if needed.
    pub async fn get<T: Fixture>(&self) -> Result<T> {
        let handle = self.handle_for_dependency(TypeId::of::<T>(), type_name::<T>())?;
        let existing =
            self.store.cells.borrow().iter().find_map(|cell| Rc::clone(cell).downcast().ok());
        let cell: Rc<OnceCell<T>> = existing.unwrap_or_else(|| {
            let cell = Rc::new(OnceCell::new());
            self.store.cells.borrow_mut().push(Rc::clone(&cell) as _);
            cell
        });
        // The future is boxed because `set_up` may call this method again.
        let set_up =
            || -> Pin<Box<dyn Future<Output = Result<T>> + '_>> { Box::pin(T::set_up(&handle)) };
        cell.get_or_try_init(set_up).await.cloned()
    }

    /// Returns the handle with which another fixture is set up. Returns an error if that fixture is
    /// in `dependency_chain` already, since its set-up would then wait for itself.
    fn handle_for_dependency(&self, type_id: TypeId, name: &'static str) -> Result<Self> {
        let mut handle = self.share();
        handle.dependency_chain.push((type_id, name));
        if self.dependency_chain.iter().any(|(id, _)| *id == type_id) {
            let names: Vec<_> = handle.dependency_chain.iter().map(|(_, name)| *name).collect();
            let message = format!("a fixture needs itself: {}", names.join(" → "));
            return Err(Error::new(ErrorKind::Usage, message));
        }
        Ok(handle)
    }

    /// Runs `work` after the test has passed, failed or panicked, while its pages are still open.
    /// The teardown that was registered last runs first. If `work` fails, the test fails.
    pub fn on_teardown(&self, work: impl IntoFuture<Output = Result> + 'static) {
        let fixture_name = self.dependency_chain.last().map_or("a fixture", |(_, name)| name);
        let teardown = Teardown { fixture_name, work: Box::pin(async { work.await }) };
        self.store.teardowns.borrow_mut().push(teardown);
    }

    /// The test's path, starting with the name of its binary. Use it to name data that no other
    /// test may share, such as an account.
    pub fn test_name(&self) -> &str {
        &self.store.test_state.info.name
    }

    /// Removes and returns the teardown that was registered last.
    pub(super) fn next_teardown(&self) -> Option<Teardown> {
        self.store.teardowns.borrow_mut().pop()
    }
}

impl fmt::Debug for Fixtures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fixtures({})", self.test_name())
    }
}

impl Fixture for Browser {
    async fn set_up(fixtures: &Fixtures) -> Result<Self> {
        Ok(Self { test_state: Arc::clone(&fixtures.store.test_state) })
    }
}

/// A test that takes a `Context` gets the context that its [`Page`] is in.
impl Fixture for Context {
    async fn set_up(fixtures: &Fixtures) -> Result<Self> {
        let test_state = &fixtures.store.test_state;
        Self::open(test_state, Arc::clone(&test_state.settings), None).await
    }
}

/// A test that takes an `ApiRequestContext` gets the client of its [`Context`], and needs no page.
#[cfg(feature = "request")]
impl Fixture for crate::api::ApiRequestContext {
    async fn set_up(fixtures: &Fixtures) -> Result<Self> {
        Ok(fixtures.get::<Context>().await?.request())
    }
}

impl Fixture for Page {
    async fn set_up(fixtures: &Fixtures) -> Result<Self> {
        let page = fixtures.get::<Context>().await?.open_page().await?;
        // If the test fails before its first step, the failure's screenshot shows this page.
        page.scope.mark_as_last_used();
        Ok(page)
    }
}
