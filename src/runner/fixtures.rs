//! What a test takes as its arguments.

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
/// It is set up once for each try of a test that needs it. The test and its other fixtures get
/// clones of that one value.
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
    /// Makes the value, from other fixtures if need be. An error fails the test before it starts.
    fn set_up(fixtures: &Fixtures) -> impl Future<Output = Result<Self>>;
}

pub(super) type Teardown = (&'static str, Pin<Box<dyn Future<Output = Result>>>);

/// The fixtures of one test, as a [`Fixture`] sees them while it is set up.
pub struct Fixtures {
    shared: Rc<Shared>,
    /// The fixtures that are waiting for this one, and last itself.
    chain: Vec<(TypeId, &'static str)>,
}

struct Shared {
    test_state: Arc<TestState>,
    /// For each type that has been asked for, a `OnceCell` of it.
    cells: RefCell<Vec<Rc<dyn Any>>>,
    teardowns: RefCell<Vec<Teardown>>,
}

impl Fixtures {
    pub(super) fn new(test_state: Arc<TestState>) -> Self {
        let (cells, teardowns) = Default::default();
        Self { shared: Rc::new(Shared { test_state, cells, teardowns }), chain: Vec::new() }
    }

    pub(super) fn share(&self) -> Self {
        Self { shared: Rc::clone(&self.shared), chain: self.chain.clone() }
    }

    /// The test's value of another fixture, which is set up now if it has not been.
    pub async fn get<T: Fixture>(&self) -> Result<T> {
        let mut inner = self.share();
        inner.chain.push((TypeId::of::<T>(), type_name::<T>()));
        if self.chain.iter().any(|(id, _)| *id == TypeId::of::<T>()) {
            let names: Vec<_> = inner.chain.iter().map(|(_, name)| *name).collect();
            return Err(Error::new(
                ErrorKind::Usage,
                format!("a fixture needs itself: {}", names.join(" → ")),
            ));
        }
        let known =
            self.shared.cells.borrow().iter().find_map(|cell| Rc::clone(cell).downcast().ok());
        let cell: Rc<OnceCell<T>> = known.unwrap_or_else(|| {
            let cell = Rc::new(OnceCell::new());
            self.shared.cells.borrow_mut().push(Rc::clone(&cell) as _);
            cell
        });
        let set_up =
            || -> Pin<Box<dyn Future<Output = Result<T>> + '_>> { Box::pin(T::set_up(&inner)) };
        cell.get_or_try_init(set_up).await.cloned()
    }

    /// Runs `work` when the test has ended, in whatever way, while its pages are still open. The
    /// latest runs first. If it fails, so does the test.
    pub fn on_teardown(&self, work: impl IntoFuture<Output = Result> + 'static) {
        let name = self.chain.last().map_or("a fixture", |(_, name)| name);
        self.shared.teardowns.borrow_mut().push((name, Box::pin(async { work.await })));
    }

    /// The test's path, from its binary's name on. It suits data that must be the test's own.
    pub fn test_name(&self) -> &str {
        &self.shared.test_state.info.name
    }

    pub(super) fn next_teardown(&self) -> Option<Teardown> {
        self.shared.teardowns.borrow_mut().pop()
    }
}

impl fmt::Debug for Fixtures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fixtures({})", self.test_name())
    }
}

impl Fixture for Browser {
    async fn set_up(fixtures: &Fixtures) -> Result<Self> {
        Ok(Self { test_state: Arc::clone(&fixtures.shared.test_state) })
    }
}

/// The one that the test's [`Page`] is in.
impl Fixture for Context {
    async fn set_up(fixtures: &Fixtures) -> Result<Self> {
        let test_state = &fixtures.shared.test_state;
        Self::open(test_state, Arc::clone(&test_state.settings), None).await
    }
}

impl Fixture for Page {
    async fn set_up(fixtures: &Fixtures) -> Result<Self> {
        let page = fixtures.get::<Context>().await?.open_page().await?;
        page.scope.mark_as_last_used();
        Ok(page)
    }
}
