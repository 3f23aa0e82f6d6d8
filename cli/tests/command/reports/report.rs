//! Tests of `cargo mendwright report`: the HTML page, which they open in a browser, and the JUnit
//! and JSON files.

use mendwright::prelude::*;
use serde_json::{Value, json};

use crate::support::project::{Project, assert_contains_all, run_to_end};
use crate::support::records::Record;

/// Text that would break the report's page if it were not escaped.
const MARKUP: &str = "</script><img src=x onerror=document.body.remove()>&amp;<!--";

const TESTS: &str = r##"
#[resilient_test]
async fn one_passes(page: Page) -> Result {
    open(&page).await?;
    page.locator("#ember1234").fill("Ada").await
}

#[resilient_test]
async fn one_heals(page: Page) -> Result {
    open(&page).await?;
    page.locator("#save").click().await
}

#[resilient_test(retries = 1)]
async fn two_flakes(page: Page) -> Result {
    open(&page).await?;
    let is_first = !std::fs::exists("tried")?;
    std::fs::write("tried", "")?;
    assert!(!is_first, "unlucky");
    Ok(())
}

#[resilient_test]
async fn two_fails(page: Page) -> Result {
    page.route("**/stock", |route| route.fulfill().status(503)).await?;
    open(&page).await?;
    page.evaluate::<()>("console.error(said.textContent), fetch('http://shop.test/stock').then(() => {})").await?;
    expect(page.locator("#said")).to_have_text("Saved").timeout(std::time::Duration::from_secs(1)).await
}

#[resilient_test]
async fn three_differs(page: Page) -> Result {
    open(&page).await?;
    expect(&page).to_have_screenshot("page").timeout(std::time::Duration::from_secs(3)).await
}

#[resilient_test]
async fn four_is_killed(page: Page) -> Result {
    page.expose_function("die", |(): ()| async { std::process::abort() as Result }).await?;
    open(&page).await?;
    page.evaluate::<()>("die()").await
}
"##;

fn app(id: &str, title: &str) -> String {
    let said = MARKUP.replace('&', "&amp;").replace('<', "&lt;");
    format!(
        "<h1>{title}</h1><label>Name <input id=ember1234></label>\
         <button id={id}>Save</button><button>Cancel</button><p id=said>{said}</p>"
    )
}

fn tests_in(page: &Page) -> Locator {
    page.get_by_role(Role::List).name("Tests").get_by_role(Role::Link)
}

fn detail_of(page: &Page) -> Locator {
    page.locator("#detail")
}

/// Runs a project's tests in shards, after a first run and a change to the app. `shards/1` has a
/// passed and a healed test, and `shards/2` a flaky and a failed one. `others` has a screenshot
/// mismatch and a killed test.
fn two_shards() -> Project {
    let project = Project::new("sharded", TESTS);
    let shard = |output: &str, filter: &str, code| {
        let mut command = project.mendwright();
        command
            .env("MENDWRIGHT_OUTPUT_DIR", output)
            .env("MENDWRIGHT_RUN_ID", output.split('/').next().unwrap());
        run_to_end(
            command
                .env("INSTA_UPDATE", if output == "first" { "always" } else { "no" })
                .args(["test", "--"])
                .args(filter.split(' ')),
            "",
            code,
        )
    };
    project.write("app.html", &app("save", "Profile"));
    shard("first", "one_ three_", 0);
    project.write("app.html", &app("keep", "<i>Profile</i>"));
    let printed = shard("shards/1", "one_", 0);
    let heal = "tests/e2e.rs:17: locator(\"#save\") → get_by_role(Role::Button)";
    assert_contains_all(
        &printed,
        &["healed e2e::one_heals", heal, "Browser tests: 1 healed, 1 passed.", "look brittle"],
    );
    assert_contains_all(&printed, &["get_by_", "Report: shards/1/report/index.html"]);
    let printed = shard("shards/2", "two_", 1);
    assert_contains_all(
        &printed,
        &[" flaky e2e::two_flakes", "failed e2e::two_fails\n       to_have_text failed"],
    );
    shard("others/3", "three_", 1);
    shard("others/4", "four_", 1);

    // Put markup in a test's name. No Rust name can contain markup, but a record file could.
    for record in
        project.files("shards/1/runs.d").iter().filter(|it| it.extension().unwrap() == "jsonl")
    {
        let text = std::fs::read_to_string(record).unwrap();
        std::fs::write(record, text.replace("e2e::one_passes", MARKUP)).unwrap();
    }
    project
}

#[resilient_test]
async fn shards_make_one_report_that_explains_each_test(page: Page) -> Result {
    let project = two_shards();
    let printed = project.run("report shards/1 shards/2 --out merged", "", 1);
    assert_contains_all(
        &printed,
        &["1 failed, 1 flaky, 1 healed, 1 passed.", "Report: merged/index.html"],
    );
    let junit = project.read("merged/junit.xml");
    assert_contains_all(
        &junit,
        &["tests=\"4\"", "failures=\"1\"", "<flakyFailure", "name=\"&lt;/script&gt;&lt;img"],
    );
    let report: Value = serde_json::from_str(&project.read("merged/report.json")).unwrap();
    assert_eq!((&report["shards"], &report["tests"][3]["name"]), (&json!(2), &json!(MARKUP)));

    // The page must work offline and without the other files, as when it is downloaded from CI.
    project.write("alone/index.html", &project.read("merged/index.html"));
    page.context().set_offline(true).await?;
    page.goto(project.url("alone/index.html")).await?;
    let (tests, detail) = (tests_in(&page), detail_of(&page));
    let part = |name| detail.get_by_role(Role::Region).name(name);
    expect(&tests).to_contain_texts(["two_fails", "two_flakes", "one_heals", MARKUP]).await?;

    expect(detail.locator("pre.notice")).to_contain_text(MARKUP).await?;
    expect(part("Console")).to_contain_text(MARKUP).await?;
    expect(part("Network").get_by_role(Role::Row).filter("GET http://shop.test/stock"))
        .to_contain_text("503")
        .await?;
    let failed_step = part("Steps").locator("details[open]");
    expect(&failed_step)
        .to_contain_text("expect(page.locator(\"#said\")).to_have_text(\"Saved\")")
        .await?;
    expect(failed_step.get_by_role(Role::Table).name("Stages").locator(".badge"))
        .to_have_texts(["wait", "fail"])
        .await?;
    let width = "image => image.decode().then(() => image.naturalWidth)";
    assert_eq!(failed_step.get_by_alt_text("Screen").evaluate::<u32>(width).await?, 1280);
    expect(failed_step.get_by_role(Role::Img).name("The element of the step"))
        .to_be_visible()
        .await?;

    page.keyboard().press("j").await?;
    expect(detail.locator("pre.notice")).to_contain_text("unlucky").await?;
    detail.get_by_role(Role::Button).name("Try 2: passed").click().await?;
    expect(detail.locator("pre.notice")).to_have_count(0).await?;

    tests.nth(1).press("ArrowDown").await?;
    expect(tests.nth(2)).to_be_focused().await?;
    expect(part("Heals").locator("del")).to_contain_text("page.locator(\"#save\").click()").await?;
    expect(part("Heals").locator("ins")).to_contain_text("page.get_by_role(Role::Button)").await?;
    expect(detail.get_by_role(Role::Table).name("Candidates").locator("code"))
        .to_contain_texts(["Save"])
        .await?;

    page.keyboard().press("End").await?;
    expect(detail.get_by_role(Role::Heading).level(2)).to_have_text(MARKUP).await?;
    expect(page.locator("img")).to_have_count(0).await?;

    page.get_by_role(Role::Radio).name("flaky").check().await?;
    expect(&tests).to_contain_texts(["two_flakes"]).await?;
    expect(page.get_by_role(Role::Status)).to_have_text("1 of 4 tests").await?;
    page.get_by_role(Role::Radio).name("all").check().await?;
    page.keyboard().press("/").await?;
    page.locator(":focus").press_sequentially("#SAVE").await?;
    expect(detail.get_by_role(Role::Heading).level(2)).to_have_text("e2e::one_heals").await?;
    expect(&tests).to_have_count(1).await?;

    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 247, 249)").await?;
    page.get_by_role(Role::Button).name("Dark").click().await?;
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 19, 24)").await?;
    page.get_by_role(Role::Link).name("History").click().await?;
    expect(page.locator(".tiles b").first()).to_have_text("75%").await?;
    expect(page.get_by_role(Role::Img).name("Tests in each run").exact()).to_be_visible().await?;
    expect(page.get_by_role(Role::Table).name("Test durations")).to_contain_text(MARKUP).await?;

    assert_contains_all(&project.run("report others", "", 1), &["2 failed."]);
    page.goto(project.url("others/report/index.html")).await?;
    expect(detail.locator("pre.notice"))
        .to_contain_text("the test did not end in evaluate at tests/e2e.rs:")
        .await?;
    tests.filter("three_differs").click().await?;
    detail.get_by_role(Role::Button).name("Difference").click().await?;
    expect(page.get_by_role(Role::Dialog).get_by_alt_text("Difference")).to_be_visible().await?;
    expect(detail.locator(".compared figcaption"))
        .to_contain_texts(["Expected", "Actual", "Difference"])
        .await?;
    expect(&page).to_have_no_console_errors().await
}

#[resilient_test(color_scheme = "dark")]
async fn of_2000_tests_only_the_open_one_is_drawn_in_full(page: Page) -> Result {
    let project = Project::empty("large");
    for number in 0..2000 {
        let record = Record::new(1, &format!("test_{number:04}"), number);
        let record =
            (0..10).fold(record, |it, step| it.click(&format!("#n{number}-{step}"), 9, json!({})));
        record.end(number != 1234, json!([])).save(&project, "out");
    }
    assert_contains_all(&project.run("report out", "", 1), &["1 failed, 1999 passed."]);
    page.goto(project.url("out/report/index.html")).await?;
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 19, 24)").await?;
    expect(detail_of(&page).locator("h2")).to_have_text("test_1234").await?;
    expect(page.locator("details")).to_have_count(10).await?;
    page.locator("#search").fill("#n1999-").await?;
    expect(detail_of(&page).locator("h2")).to_have_text("test_1999").await?;
    page.reload().await?;
    expect(page.locator("#list [aria-current]")).to_be_in_viewport().await?;
    expect(page.locator("#list [aria-current]")).to_contain_text("test_1999").await
}

#[resilient_test]
async fn a_step_says_how_its_element_has_changed(page: Page) -> Result {
    let project = Project::empty("changed-element");
    let record = Record::new(1, "saves", 0).click("#save", 9, json!({ "changed": MARKUP }));
    record.passes().save(&project, "out");
    project.run("report out", "", 0);
    page.goto(project.url("out/report/index.html")).await?;
    expect(page.locator(".timeline .notice"))
        .to_contain_text(format!("its element has changed: {MARKUP}"))
        .await
}

#[test]
fn no_failure_is_lost_in_a_report() {
    let project = Project::empty("failures-kept");
    Record::new(1, "buys", 0).fails().save(&project, "all/a");
    Record::new(2, "buys", 0).fails().save(&project, "all/a");
    Record::new(2, "buys", 9).with(json!({ "shard": "t" })).passes().save(&project, "all/b");
    assert_contains_all(
        &project.run("report all", "", 1),
        &["1 failed, 1 passed.", "Other runs left out: 1"],
    );
    assert_contains_all(&project.run("report all --all", "", 1), &["2 failed, 1 passed."]);
    assert_contains_all(&project.run("report all all/a --run r1", "", 1), &["1 failed."]);
    assert_contains_all(
        &project.run("report all --run r1 --run r7", "", 2),
        &["there is no run \"r7\""],
    );
    assert_contains_all(&project.run("report all/b all/c", "", 2), &["all/c holds no test run"]);

    project.write("all/b/runs.d/r2/cut.jsonl", "{\"line\":\"be");
    assert_contains_all(&project.run("report all/b", "", 1), &["cut.jsonl cannot be read whole"]);
    assert_contains_all(&project.read("all/b/report/junit.xml"), &["errors=\"1\"", "cut.jsonl"]);
}
