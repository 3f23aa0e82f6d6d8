//! Tests of `cargo mendwright test` with projects, skipped tests and `--shard`.

use serde_json::{Value, json};

use crate::support::project::{Project, assert_contains_all, run_to_end};

const SETTINGS: &str = "output_dir = 'output'
[projects.wide]
viewport = '900x500'
[projects.narrow]
viewport = '300x500'";

const APP: &str = "<style>@media (width < 400px) { #search { display: none } }</style>
<button id=search>Search</button><button>Menu</button>";

const TESTS: &str = r#"
#[resilient_test]
async fn shows_the_bar(page: Page) -> Result {
    open(&page).await?;
    page.get_by_role(Role::Button).first().click().await?;
    assert_page_snapshot!(page).await?;
    let mut settings = mendwright::insta::Settings::clone_current();
    settings.set_snapshot_suffix("own");
    let _bound = settings.bind_to_scope();
    assert_page_snapshot!(page, "bar").await?;
    expect(&page).to_have_screenshot("bar").await
}

#[resilient_test]
async fn searches(page: Page) -> Result {
    if mendwright::project().as_deref() == Some("narrow") {
        mendwright::skip!("it has no <search> button");
    }
    open(&page).await?;
    page.locator("button#search").click().await
}

#[test]
fn needs_no_browser() {}
"#;

/// Returns each test of `report.json` as its name, its project and its status.
fn results(project: &Project) -> Vec<String> {
    let report: Value = serde_json::from_str(&project.read("output/report/report.json")).unwrap();
    assert_eq!(report["passed"], json!(true));
    let describe = |test: &Value| {
        ["name", "project", "status"].map(|key| test[key].as_str().unwrap()).join(" ")
    };
    report["tests"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn projects_run_into_one_report_and_shards_split_them() {
    let project = Project::new("projects", TESTS);
    project.write("mendwright.toml", SETTINGS);
    project.write("app.html", APP);
    let unknown = project.run("test --project narow", "", 2);
    assert_contains_all(&unknown, &["there is no project \"narow\"; did you mean `narrow`?"]);

    let printed = run_to_end(project.mendwright().arg("test").env("INSTA_UPDATE", "always"), "", 0);
    assert_contains_all(&printed, &["skipped e2e::searches [narrow]", "1 skipped, 3 passed."]);
    let all = [
        "e2e::searches narrow skipped",
        "e2e::searches wide passed",
        "e2e::shows_the_bar narrow passed",
        "e2e::shows_the_bar wide passed",
    ];
    assert_eq!(results(&project), all);
    assert_contains_all(
        &project.read("output/report/junit.xml"),
        &[
            "name=\"e2e::searches [narrow]\"",
            "<skipped message=\"it has no &lt;search&gt; button\"",
        ],
    );
    for (name, first_button) in [("wide", "Search"), ("narrow", "Menu")] {
        let memory = project.read(&format!("tests/mendwright/e2e.shows_the_bar@{name}.toml"));
        assert!(memory.contains(&format!("name = \"{first_button}\"")), "{memory}");
    }

    // The shards also show that the projects have not overwritten each other's snapshots.
    let shard = |shard: &str, more: &[&str]| {
        let mut command = project.mendwright();
        command.args(["test", "--shard", shard]).args(more).env("MENDWRIGHT_RUN_ID", "split");
        run_to_end(&mut command, "", 0)
    };
    let first = shard("1/2", &[]);
    assert_contains_all(&first, &["Shard 1 of 2: 1 of 3 tests.", "has the durations of 2."]);
    assert_contains_all(
        &project.run("report --history other.sqlite", "", 1),
        &["shard 2 of 2: it has no record"],
    );
    assert_contains_all(&shard("2/2", &["--nextest", "--retries", "0"]), &["needs_no_browser"]);
    project.run("report --history other.sqlite", "", 0);
    assert_eq!(results(&project), all);

    let twice_split = project.run("test --shard 1/2 --nextest --partition count:1/2", "", 2);
    assert_contains_all(&twice_split, &["Use only one of them"]);
    let misspelt = project.run("test --shard 1/2 serches", "", 2);
    assert_contains_all(&misspelt, &["found no test to split"]);

    shard("3/3", &["searches"]);
    assert_contains_all(&project.run("report", "", 1), &["split the tests in different ways"]);

    // A failure does not count once its project is gone, nor if it is from before the projects.
    let path = "output/projects/e2e__shows_the_bar@narrow/run.json";
    let mut run: Value = serde_json::from_str(&project.read(path)).unwrap();
    run["ending"] = json!(mendwright::__private::RunEnding::Failed);
    project.write(path, &run.to_string());
    run["project"] = Value::Null;
    let earlier = path.replace("@narrow", "");
    project.write(&earlier, &run.to_string());
    let earlier = std::fs::File::options().write(true).open(project.0.join(earlier)).unwrap();
    earlier.set_modified(std::time::UNIX_EPOCH).unwrap();
    project.write("mendwright.toml", &SETTINGS.replace("narrow", "phone"));
    assert_contains_all(&project.run("mend", "", 0), &["nothing to mend"]);
}
