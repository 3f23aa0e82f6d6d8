//! The recipe in `docs/ci.md`.

use crate::project::{Project, assert_has, finish};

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

    // As a checkout on another machine: the memory is there, and nothing where it was built.
    let moved = Project::empty("unpacked");
    std::fs::remove_dir_all(&moved.0).unwrap();
    std::fs::rename(&built.0, &moved.0).unwrap();
    moved.write("app.html", "<button id=start>Go</button><button>Stop</button>");
    for shard in 1..=2 {
        let mut nextest = moved.command(env!("CARGO"));
        nextest.args(
            "nextest run --archive-file tests.tar.zst --workspace-remap . --partition".split(' '),
        );
        nextest.arg(format!("count:{shard}/2")).env("MENDWRIGHT_RUN_ID", "ci");
        finish(nextest.env("MENDWRIGHT_OUTPUT_DIR", format!("shards/{shard}")), "", 0);
    }
    assert_has(&moved.run("report shards --out report", "", 0), &["3 healed."]);
    assert_has(
        &moved.read("report/report.json"),
        &["\"shards\":2", "\"runs\":[\"ci\"]", "\"before\":"],
    );
}
