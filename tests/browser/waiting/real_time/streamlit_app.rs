//! Tests of automatic waiting against a real Streamlit app, which answers every click over a
//! WebSocket and renders the answer in several parts. `scripts/test` installs Streamlit.

use std::path::Path;

use super::*;

const COMMAND: &str = match cfg!(windows) {
    true => r"venv\Scripts\python -m streamlit run app.py --server.port {port}",
    false => "venv/bin/python -m streamlit run app.py --server.port {port}",
};

/// Runs `body` as a test with the app as its web server. Any heal fails that test.
fn run(runs: &TestRuns, body: impl AsyncFnOnce(Page) -> Result) -> Result<(), String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/streamlit");
    assert!(folder.join("venv").exists(), "run scripts/install-streamlit first");
    let settings = [
        ("web_server.command", COMMAND),
        ("web_server.cwd", folder.to_str().unwrap()),
        ("allowed_hosts", "127.0.0.1"),
        ("heal", "strict"),
    ];
    runs.run_with(&settings, body)
}

/// Opens the app, whose server delays its answers according to `slow`. The timeout is long because
/// Streamlit's front end is several megabytes of script, which starts slowly on a busy machine.
async fn open_app(page: &Page, slow: u32) -> Result {
    page.goto(format!("/?slow={slow}")).await?;
    expect(page.get_by_text("Tea orders")).to_be_visible().timeout(Duration::from_secs(40)).await
}

fn button(page: &Page, name: &str) -> Locator {
    page.get_by_role(Role::Button).name(name).exact()
}

#[test]
fn a_slow_server_causes_no_heal_and_no_double_click() {
    let runs = TestRuns::new();
    // The first run remembers the buttons. With that memory, a button that is merely late in the
    // second run could be healed before the timeout.
    for slow in [0, 3] {
        let result = run(&runs, async |page| {
            open_app(&page, slow).await?;
            expect(page.get_by_text("Orders: 0")).to_be_visible().await?;
            button(&page, "Order tea").click().await?;
            button(&page, "Confirm").click().await?;
            expect(page.get_by_text("Confirmed")).to_have_text("Confirmed 1").await?;
            expect(page.get_by_text("The export failed")).to_be_hidden().await?;
            expect(page.get_by_text("Orders:")).to_have_text("Orders: 1").await
        });
        assert_eq!(result, Ok(()));
    }
}

#[test]
fn an_error_that_arrives_late_fails_the_test() {
    let result = run(&TestRuns::new(), async |page| {
        open_app(&page, 3).await?;
        // From this first check, Mendwright learns which message ends the server's answers. That
        // must not make the second check miss the error.
        button(&page, "Order tea").click().await?;
        expect(page.get_by_text("The export failed")).to_be_hidden().await?;
        button(&page, "Export").click().await?;
        expect(page.get_by_text("The export failed")).to_be_hidden().await
    });
    let report = result.expect_err("the test should have failed");
    assert!(
        report.contains("to_be_hidden failed") && report.contains("actual       visible"),
        "{report}"
    );
}
