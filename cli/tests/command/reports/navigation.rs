//! Tests of moving around in the report: its addresses and the Back button, its search, its History
//! view, its theme and its print layout.

use mendwright::prelude::*;
use serde_json::json;

use crate::support::project::Project;
use crate::support::records::{Record, heal};

/// Saves two runs. In the second, `pays` fails, which moves it from the end of the list to its top.
fn two_runs(name: &str) -> Project {
    let project = Project::empty(name);
    let model_heal = json!({ "heals": [heal("model", Some("get_by_text(\"Proceed\")"))] });
    for (run, duration) in [(1, 548), (2, 5198)] {
        let shard = json!({ "shard": format!("s{run}") });
        let start = |test, at| Record::new(run, test, at).with(shard.clone());
        let error = json!({ "error": (run == 2).then_some("Ambiguous") });
        let long = "get_by_role(Role::Button).name(\"Pay now\")";
        start("pays", 0)
            .click("#cart", 9, json!({}))
            .click(long, 9, error)
            .end(run == 1, json!([]))
            .save(&project, "out");
        start("browses", 1).click("#a", duration, json!({})).passes().save(&project, "out");
        start("orders", 2).click("#next", 9, model_heal.clone()).passes().save(&project, "out");
    }
    project
}

fn title(page: &Page) -> Locator {
    page.locator("#detail h2")
}

fn listed(page: &Page) -> Locator {
    page.get_by_role(Role::List).name("Tests").get_by_role(Role::Link)
}

#[resilient_test]
async fn a_link_names_its_test_and_step_in_any_report(page: Page) -> Result {
    let project = two_runs("report-links");
    project.open_report(&page, "--run r1", 0, "").await?;
    listed(&page).filter("pays").click().await?;
    page.locator("summary").filter("#cart").click().await?;
    let url = page.url().await?;
    let address = &url[url.find('#').unwrap()..];
    assert_eq!(address, "#test=shop/pays&step=1");

    project.open_report(&page, "", 1, address).await?;
    expect(title(&page)).to_have_text("pays").await?;
    expect(page.locator("details[open] > summary")).to_contain_text("#cart").await?;
    for unknown in ["#test=shop/gone", "#test-99"] {
        project.open_report(&page, "", 1, unknown).await?;
        expect(page.locator("#detail")).to_contain_text("This report has no test").await?;
    }

    project.open_report(&page, "--all", 1, "#test=shop/pays&run=r1").await?;
    expect(page.locator("#detail .heading .badge")).to_have_text("passed").await?;
    expect(listed(&page).filter("pays")).to_contain_texts(["Run r2", "Run r1"]).await?;
    expect(page.locator("#run")).to_contain_text("2 runs").await?;
    expect(page.locator("#run")).not().to_contain_text("shard").await
}

#[resilient_test]
async fn back_undoes_the_last_move(page: Page) -> Result {
    let project = two_runs("report-back");
    project.open_report(&page, "", 1, "").await?;
    let search = page.get_by_role(Role::Searchbox);
    listed(&page).filter("browses").click().await?;
    page.locator("summary").click().await?;
    search.press_sequentially("orders").await?;
    page.get_by_role(Role::Radio).name("failed").check().await?;
    expect(page.locator("#no-match")).to_have_text("No failed test matches “orders”.").await?;
    page.reload().await?;
    expect(&search).to_have_value("orders").await?;
    expect(page.get_by_role(Role::Radio).name("failed")).to_be_checked().await?;

    page.go_back().await?;
    expect(title(&page)).to_have_text("orders").await?;
    page.go_back().await?;
    expect(&search).to_have_value("").await?;
    expect(page.locator("details[open] > summary")).to_contain_text("#a").await?;
    page.go_back().await?;
    expect(page.locator("details[open]")).to_have_count(0).await?;
    expect(title(&page)).to_have_text("browses").await?;
    page.go_back().await?;
    expect(title(&page)).to_have_text("pays").await
}

#[resilient_test]
async fn a_picture_is_enlarged_with_controls_and_back_closes_it(page: Page) -> Result {
    let project = Project::empty("report-zoom");
    project.run_test("fails", "one", &[("timeout", "300ms")], async |page| {
        page.set_content("<button disabled>Pay</button>").await?;
        page.locator("button").click().await
    });
    project.open_report(&page, "", 1, "").await?;
    let picture = page.get_by_role(Role::Button).name("Screen when the step failed");
    expect(picture.locator("span")).to_have_css("box-shadow", "none").await?;
    picture.click().await?;
    let zoom = page.get_by_role(Role::Dialog);
    let width = async || Result::<_>::Ok(zoom.locator("img").bounding_box().await?.unwrap().width);
    let fitted = width().await?;
    zoom.get_by_role(Role::Button).name("Zoom in").click().await?;
    assert!(width().await? > fitted * 1.4);
    page.go_back().await?;
    expect(&zoom).to_be_hidden().await
}

#[resilient_test]
async fn the_search_finds_steps_lines_kinds_of_error_and_replacements(page: Page) -> Result {
    let project = two_runs("report-search");
    project.open_report(&page, "", 1, "").await?;
    let search = page.get_by_role(Role::Searchbox);
    for (words, test) in
        [("e2e.rs:2", "browses"), ("Ambiguous", "pays"), ("click proceed", "orders")]
    {
        search.fill(words).await?;
        expect(title(&page)).to_have_text(test).await?;
        expect(listed(&page)).to_have_count(1).await?;
    }
    expect(page.get_by_role(Role::Region).name("Heals"))
        .to_contain_text("Chosen by the model")
        .await
}

#[resilient_test(viewport = "800x700")]
async fn the_history_links_sorts_labels_and_marks_new_failures(page: Page) -> Result {
    let project = two_runs("report-history");
    project.open_report(&page, "", 1, "#history").await?;
    let table = |name| page.get_by_role(Role::Table).name(name);
    expect(table("Tests that failed").locator("td")).to_contain_texts(["pays", "new"]).await?;
    expect(page.locator(".run-labels").first().locator("span"))
        .to_contain_texts(["11-15", "11-16"])
        .await?;
    expect(page.locator("figcaption").first()).to_have_text("Tests up to 3 a run").await?;
    let locator = table("Selectors, least").locator("code").filter("Pay now");
    assert!(
        locator.bounding_box().await?.unwrap().height < 30.0,
        "the locator is broken into lines"
    );

    let durations = table("Test durations");
    expect(durations.get_by_role(Role::Row).filter("browses").locator("td").nth(2))
        .to_have_text("2.9 s")
        .await?;
    let by_name = durations.get_by_role(Role::Button).name("Test");
    by_name.click().await?;
    expect(durations.get_by_role(Role::Link)).to_have_texts(["browses", "orders", "pays"]).await?;
    by_name.click().await?;
    expect(durations.get_by_role(Role::Link)).to_have_texts(["pays", "orders", "browses"]).await?;
    durations.get_by_role(Role::Link).name("orders").click().await?;
    expect(title(&page)).to_have_text("orders").await
}

#[resilient_test]
async fn a_models_heal_a_damaged_record_and_a_long_table_are_shown(page: Page) -> Result {
    let project = two_runs("report-states");
    for number in 0..20 {
        let record = Record::new(2, &format!("more_{number:02}"), 10 + number);
        record.click("#b", 9, json!({})).passes().save(&project, "out");
    }
    project.write("out/runs.d/r2/torn.jsonl", "{\"line\":\"beg");
    project.open_report(&page, "", 1, "#test=shop/orders").await?;
    expect(page.locator(".notice").filter("torn.jsonl")).to_be_visible().await?;
    let card = page.get_by_role(Role::Region).name("Heals");
    expect(&card).to_contain_text("Chosen by the model · confidence 90%").await?;

    page.get_by_role(Role::Link).name("History").click().await?;
    let durations = page.get_by_role(Role::Region).name("Test durations");
    expect(durations.get_by_role(Role::Link)).to_have_count(15).await?;
    durations.get_by_role(Role::Button).name("Show all 23").click().await?;
    expect(durations.get_by_role(Role::Link)).to_have_count(23).await
}

/// Returns the lowest contrast of a status label with its background.
const LOWEST_CONTRAST: &str = "() => Math.min(...['failed', 'flaky', 'healed', 'skipped', 'passed'].map(status => {
    const badge = document.querySelector('#detail .badge');
    badge.className = `badge ${status}`;
    const pen = new OffscreenCanvas(1, 1).getContext('2d');
    const paint = colour => {
        pen.fillStyle = colour;
        pen.fillRect(0, 0, 1, 1);
        const linear = [...pen.getImageData(0, 0, 1, 1).data].map(it => ((it / 255 + 0.055) / 1.055) ** 2.4);
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05;
    };
    paint(getComputedStyle(document.body).backgroundColor);
    const [back, text] = [paint(getComputedStyle(badge).backgroundColor), paint(getComputedStyle(badge).color)];
    return Math.max(back / text, text / back);
}))";

#[resilient_test]
async fn the_theme_is_kept_and_readable_and_a_long_report_prints_whole(page: Page) -> Result {
    let project = Project::empty("report-theme");
    for number in 0..120 {
        Record::new(1, &format!("test_{number}"), number).passes().save(&project, "out");
    }
    let damaged = Record::new(1, "cut", 0).click("#a", 9, json!({})).passes().save(&project, "out");
    project.write(&damaged, &project.read(&damaged).replace("\"end\"", "\"e"));
    project.open_report(&page, "", 1, "").await?;
    expect(page.get_by_role(Role::Alert)).to_contain_text("line 5 is cut short or damaged").await?;
    assert!(page.evaluate::<f64>(LOWEST_CONTRAST).await? >= 4.5);
    page.get_by_role(Role::Button).name("Dark").click().await?;
    page.reload().await?;
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 19, 24)").await?;
    assert!(page.evaluate::<f64>(LOWEST_CONTRAST).await? >= 4.5);

    let pdf = String::from_utf8_lossy(&page.pdf().await?).into_owned();
    assert!(pdf.matches("/Type /Page\n").count() >= 4);
    page.get_by_role(Role::Link).name("History").click().await?;
    let rows = page.get_by_role(Role::Table).name("Test durations").get_by_role(Role::Link);
    expect(&rows).to_have_count(15).await?;
    page.get_by_role(Role::Button).name("Show all 120").click().await?;
    expect(&rows).to_have_count(120).await
}
