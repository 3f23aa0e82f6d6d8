//! Tests the recipe for CI in `docs/ci.md`: build a nextest archive, run it in shards elsewhere,
//! and merge the shards into one report.

use crate::support::project::{Project, assert_contains_all, run_to_end};

/// Returns the options that the example workflow passes to nextest, for one of two shards.
fn options_in_workflow(shard: u32) -> String {
    let workflow = include_str!("../../../../examples/github-actions.yml");
    let (options, _) = workflow.split_once("--nextest").unwrap().1.split_once("env:").unwrap();
    options.replace("${{ matrix.shard }}/${{ strategy.job-total }}", &format!("{shard}/2"))
}

#[test]
fn two_shards_run_from_an_archive_in_another_folder_and_make_one_report() {
    let test = |name| {
        format!(
            "#[resilient_test] async fn {name}(page: Page) -> Result {{
        open(&page).await?; page.locator(\"#go\").click().await }}\n"
        )
    };
    let built = Project::new("archived", &["a", "b", "c"].map(test).concat());
    built.write("app.html", "<button id=go>Go</button><button>Stop</button>");
    built.test("", true);
    built.cargo("nextest archive --archive-file tests.tar.zst", 0);

    // Imitate a checkout on another machine: the memory files are there, but the folder in which
    // the tests were built is gone.
    let moved = Project::empty("unpacked");
    std::fs::remove_dir_all(&moved.0).unwrap();
    std::fs::rename(&built.0, &moved.0).unwrap();
    moved.write("app.html", "<button id=start>Go</button><button>Stop</button>");
    let run_shard = |mut command: std::process::Command, shard: u32| {
        command.args(options_in_workflow(shard).split_whitespace()).env("MENDWRIGHT_RUN_ID", "ci");
        run_to_end(command.env("MENDWRIGHT_OUTPUT_DIR", format!("shards/{shard}")), "", 0)
    };
    let mut nextest = moved.command(env!("CARGO"));
    nextest.args(["nextest", "run"]);
    let mut ours = moved.mendwright();
    ours.args(["test", "--nextest"]);
    assert_contains_all(&run_shard(nextest, 1), &["run `cargo mendwright review`"]);
    assert_contains_all(
        &moved.run("report shards --out report", "", 1),
        &["shard 2 of 2: it has no"],
    );
    run_shard(ours, 2);
    assert_contains_all(&moved.run("report shards --out report", "", 0), &["3 healed."]);
    assert_contains_all(
        &moved.read("report/report.json"),
        &["\"shards\":2", "\"runs\":[\"ci\"]", "\"before\":"],
    );
}
