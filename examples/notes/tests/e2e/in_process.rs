//! A test that runs the app in its own process, in place of the suite's shared web server.

use mendwright::prelude::*;
use mendwright::{Browser, Error};
use notes::Store;

use crate::pages::{ADA, Board};

/// With a server of its own, a test can set up and check the database directly.
#[resilient_test]
async fn the_page_and_the_database_agree(browser: Browser) -> Result {
    let store = Store::open(":memory:").map_err(Error::other)?;
    let server =
        mendwright::serve(|listener| axum::serve(listener, notes::app(store.clone()))).await?;
    let page = browser.new_context().base_url(server.url("/")).await?.new_page().await?;
    let board = Board::open(page, &ADA, "home").await?;

    store.add("home", "grace", "From the database").map_err(Error::other)?;
    expect(board.notes()).to_contain_texts(["From the database"]).await?;

    board.add("From the page").await?;
    let texts =
        async || Ok(store.notes("home")?.into_iter().map(|note| note.text).collect::<Vec<_>>());
    board.page.expect_poll(texts).to_equal(["From the database", "From the page"]).await
}
