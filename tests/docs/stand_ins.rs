//! The names that a fragment in the manual may use without importing or defining them: the imports
//! that `docs/tests.md` lists, and stand-ins for the items of the reader's own app.

pub use mendwright::prelude::*;
pub use mendwright::serde_json::{Value, json};
pub use mendwright::{Browser, Context, Regex};

/// The JSON body of a response, in `docs/contexts.md` and `docs/network.md`.
pub type Note = Value;

/// The app's database, in `docs/app.md`.
#[derive(Clone)]
pub struct Store;

impl Store {
    pub fn in_memory() -> Self {
        Self
    }

    pub fn add_product(&self, _name: &str) {}
}

/// A shared fixture, in `docs/from-playwright.md`.
#[derive(Clone)]
pub struct Catalogue;

impl mendwright::Fixture for Catalogue {
    async fn set_up(_: &mendwright::Fixtures) -> Result<Self> {
        Ok(Self)
    }
}

/// The app's router, in `docs/app.md`.
pub fn app(_store: Store) -> axum::Router {
    axum::Router::new()
}
