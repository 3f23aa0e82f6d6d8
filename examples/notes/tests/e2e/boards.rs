//! Tests of a board: adding, deleting and importing notes, a failed save, live updates and
//! announcements. The `Board` argument is a fixture, an empty board with Ada signed in.

use mendwright::prelude::*;
use mendwright::{Browser, Files};

use crate::pages::{Board, GRACE};

#[resilient_test]
async fn notes_are_kept(board: Board) -> Result {
    board.add("Buy tea").await?;
    board.add("<b>Not bold</b>").await?;
    board.page.reload().await?;
    assert_page_snapshot!(board.page).await?;
    expect(&board.page).to_have_no_console_errors().await
}

#[resilient_test]
async fn a_note_is_deleted_only_after_a_question(board: Board) -> Result {
    board.seed(&["Buy tea", "Buy milk"]).await?;
    board
        .page
        .step("cancel", async {
            board.delete("Buy tea").await?;
            assert_eq!(board.page.wait_for_dialog().await?.message(), "Delete \"Buy tea\"?");
            expect(board.notes()).to_have_count(2).await?;
            expect(&board.page).not().to_have_requested("**/notes/*").await
        })
        .await?;
    board.page.on_dialog(|dialog| dialog.accept());
    board.delete("Buy tea").await?;
    expect(board.page.get_by_role(Role::Status)).to_have_text("1 note").await
}

#[resilient_test]
async fn each_line_of_a_file_becomes_a_note(board: Board) -> Result {
    let list = Files::from_bytes("list.txt", "text/plain", "Milk\n\nBread\n");
    board.page.get_by_label("Import a text file").set_input_files(list).await?;
    expect(board.notes()).to_have_texts(["Milk by ada Delete", "Bread by ada Delete"]).await
}

#[resilient_test]
async fn a_note_that_cannot_be_saved_is_not_lost(board: Board) -> Result {
    board
        .page
        .route("**/notes", async |route| match route.request().method() {
            "POST" => route.fulfill().status(503).await,
            _ => route.fallback().await,
        })
        .await?;
    board.add("Buy tea").await?;
    expect(board.page.get_by_role(Role::Alert)).to_contain_text("try again").await?;
    expect(board.notes()).to_have_count(0).await?;
    expect(board.new_note()).to_have_value("Buy tea").await
}

#[resilient_test]
async fn another_user_sees_a_new_note_at_once(board: Board, browser: Browser) -> Result {
    let phone = browser.new_context().device("Pixel 7").await?.new_page().await?;
    let graces_board = Board::open(phone, &GRACE, &board.name).await?;
    graces_board.add("Found a moth").await?;
    expect(board.notes()).to_contain_texts(["Found a moth by grace"]).await
}

/// A real announcement would show on every test's page, so the socket's server is mocked.
#[resilient_test]
async fn an_announcement_is_shown(board: Board) -> Result {
    let page = &board.page;
    page.route_web_socket("**/api/announcement", |socket| socket.send("Back at noon")).await?;
    page.reload().await?;
    expect(page.get_by_role(Role::Note)).to_have_text("Back at noon").await
}
