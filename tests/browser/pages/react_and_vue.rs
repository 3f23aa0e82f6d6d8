//! Runs the same tests against a task list that is written once in React and once in Vue. The apps
//! are in `fixtures/frameworks`, and `scripts/build-frameworks` builds them.

use mendwright::prelude::*;
use mendwright::{Files, serve_folder};
use rstest::rstest;
use serde_json::json;

/// Serves the app that is built with `framework`, mocks its API, and opens it.
async fn open(page: &Page, framework: &str) -> Result {
    let built =
        serve_folder(format!("fixtures/frameworks/built/{framework}")).fallback("index.html").await;
    built.expect("scripts/build-frameworks has been run");
    page.route("/api/tasks*", |route| {
        let query = route.request().url().rsplit('=').next().unwrap_or_default().to_owned();
        let titles = ["Tea", "Milk", "Toast"].into_iter().filter(|title| title.contains(&query));
        let tasks: Vec<_> = titles.map(|title| json!({ "title": title, "done": false })).collect();
        route.fulfill().json(tasks).status(if query == "boom" { 500 } else { 200 })
    })
    .await?;
    page.goto("/").await
}

fn titles(page: &Page) -> Locator {
    page.get_by_role(Role::Listitem).locator("span")
}

#[resilient_test]
#[rstest]
async fn a_controlled_form_adds_a_task(
    page: Page,
    #[values("react", "vue")] framework: &str,
) -> Result {
    open(&page, framework).await?;
    let (field, add) = (page.get_by_label("New task"), page.get_by_role(Role::Button).name("Add"));
    expect(&add).to_be_disabled().await?;
    field.fill("Jam").await?;
    add.click().await?;
    field.press_sequentially("Eggs").await?;
    page.keyboard().press("Enter").await?;
    expect(titles(&page)).to_have_texts(["Tea", "Milk", "Toast", "Jam", "Eggs"]).await?;
    expect(&field).to_be_empty().await?;
    expect(&field).to_be_focused().await?;
    field.fill("x").await?;
    field.clear().await?;
    expect(&add).to_be_disabled().await?;
    expect(&page).to_have_no_console_errors().await
}

#[resilient_test]
#[rstest]
async fn checkboxes_dates_selects_and_files_update_the_apps_state(
    page: Page,
    #[values("react", "vue")] framework: &str,
) -> Result {
    open(&page, framework).await?;
    for checkbox in page.get_by_role(Role::Checkbox).all().await? {
        checkbox.check().await?;
    }
    page.get_by_label("Milk").uncheck().await?;
    expect(page.get_by_role(Role::Status)).to_have_text("1 left").await?;
    expect(page.get_by_role(Role::Listitem).last()).to_contain_class("done").await?;
    expect(titles(&page).first()).to_have_css("text-decoration-line", "line-through").await?;
    page.get_by_label("Due").fill("2031-03-09").await?;
    page.get_by_label("Tags").select_options(["home", "urgent"]).await?;
    expect(page.get_by_test_id("summary")).to_have_text("2031-03-09 home urgent").await?;
    page.get_by_label("Import")
        .set_input_files(Files::from_bytes("a.csv", "text/csv", "Figs,Oats"))
        .await?;
    assert_eq!(titles(&page).all_text_contents().await?[3..], ["Figs", "Oats"]);
    Ok(())
}

#[resilient_test]
#[rstest]
async fn a_debounced_search_is_waited_for(
    page: Page,
    #[values("react", "vue")] framework: &str,
) -> Result {
    open(&page, framework).await?;
    page.get_by_label("Search").press_sequentially("To").await?;
    assert_eq!(titles(&page).all_text_contents().await?, ["Toast"]);
    page.get_by_label("Search").fill("boom").await?;
    assert_eq!(page.get_by_role(Role::Alert).all_text_contents().await?, ["The server said 500"]);
    Ok(())
}

#[resilient_test]
#[rstest]
async fn tasks_are_reordered_and_removed(
    page: Page,
    #[values("react", "vue")] framework: &str,
) -> Result {
    open(&page, framework).await?;
    let task = |title| page.get_by_role(Role::Listitem).filter(title);
    task("Toast").drag_to(task("Tea")).await?;
    task("Milk").get_by_role(Role::Button).click().await?;
    page.get_by_role(Role::Dialog).get_by_text("Yes").click().await?;
    expect(page.get_by_role(Role::Dialog)).not().to_be_attached().await?;
    let list = "- list:\n  - /children: equal\n  - listitem:\n    - checkbox \"Toast\"\n  - listitem:\n    - checkbox \"Tea\"";
    expect(&page).to_match_aria_snapshot(list).await
}

#[resilient_test]
#[rstest]
async fn a_lazily_loaded_route_survives_back_forward_and_reload(
    page: Page,
    #[values("react", "vue")] framework: &str,
) -> Result {
    open(&page, framework).await?;
    let heading = page.get_by_role(Role::Heading).level(2);
    page.get_by_role(Role::Link).click().await?;
    assert_eq!(heading.count().await?, 1);
    page.go_back().await?;
    assert_eq!(titles(&page).count().await?, 3);
    page.go_forward().await?;
    page.reload().await?;
    expect(&heading).to_have_text("About these tasks").await?;
    expect(&page).to_have_url("/about").await
}
