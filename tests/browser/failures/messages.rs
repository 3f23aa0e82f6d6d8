//! Compares whole failure messages with stored snapshots, so that their wording is reviewed like
//! code.

use std::path::Path;

use mendwright::insta;
use mendwright::prelude::*;

use crate::support::BRIEF;
use crate::support::site::Site;

/// Compares a step's error with the snapshot `name`. The parts that vary are checked here and
/// filtered out of the snapshot: the error must name the caller's line, so the step must be on the
/// same line as this call, and a screenshot that it names must be a PNG file.
#[track_caller]
fn pin(name: &str, outcome: Result) {
    let report = format!("{:?}", outcome.unwrap_err());
    let line = std::panic::Location::caller().line();
    assert!(report.contains(&format!("messages.rs:{line}:")), "{report}");
    if let Some(path) = report.lines().find_map(|line| line.trim().strip_prefix("screenshot")) {
        assert!(std::fs::read(Path::new(path.trim())).unwrap().starts_with(b"\x89PNG"));
    }
    let filters = vec![
        (r"\.rs:\d+:\d+", ".rs:[line]"),
        (r"127\.0\.0\.1:\d+", "[host]"),
        ("NS_ERROR_", "net::ERR_"),
        (r"\S+/mendwright/mendwright/", "[output]/"),
    ];
    insta::with_settings!({ filters => filters, omit_expression => true }, { insta::assert_snapshot!(name, report) });
}

async fn open(page: &Page, html: &str) -> Result<Site> {
    let site = Site::show(page, html).await?;
    page.wait_for_settled().await.map(|()| site)
}

#[resilient_test]
async fn not_found(page: Page) -> Result {
    let _site = open(&page, "<button id=delete-draft>Delete draft</button><a href=/ hidden>Account</a><script>fetch('/api/status?code=500')</script>").await?;
    let button = page.locator("#delete-account").describe("the Delete account button");
    pin("not_found", button.click().timeout(BRIEF).await);
    Ok(())
}

#[resilient_test]
async fn mismatch_on_a_busy_page(page: Page) -> Result {
    let _site = open(&page, "<button onclick=\"fetch('/api/hang', { method: 'PUT' }); out.textContent = 'Saving…'\">Save</button><p id=out></p>").await?;
    page.locator("button").click().await?;
    pin("mismatch", expect(page.locator("#out")).to_have_text("Saved").timeout(BRIEF).await);
    pin("unanswered", expect(page.get_by_role(Role::Alert)).to_be_hidden().timeout(BRIEF).await);
    Ok(())
}

#[resilient_test]
async fn covered_while_a_timer_runs(page: Page) -> Result {
    let html = "<button id=go>Go</button><div class=veil hidden style='position:fixed;inset:0'></div><script src=/app.js></script>";
    let site = Site::new(&[
        ("/", html),
        (
            "/app.js",
            "go.onclick = () => {\n go.nextSibling.hidden = false; setTimeout(() => {}, 2500) }",
        ),
    ])
    .await;
    page.goto(site.url("/")).await?;
    page.locator("#go").click().await?;
    pin("timer", page.wait_for_settled().timeout(BRIEF).await);
    page.wait_for_settled().await?;
    pin("covered", page.locator("#go").click().timeout(BRIEF).await);
    Ok(())
}

#[resilient_test]
async fn mistakes(page: Page) -> Result {
    let _site =
        open(&page, "<button class=primary>Save</button><button>Save draft</button>").await?;
    let save = page.get_by_role(Role::Button).name("Save");
    pin("ambiguous", save.click().await);
    pin("bad_selector", page.locator("#3-finish").click().await);
    pin("not_a_field", save.exact().fill("x").await);
    Ok(())
}

#[resilient_test]
async fn no_server(page: Page) -> Result {
    // Bound but not listening, so that no other test can take the port.
    let socket = tokio::net::TcpSocket::new_v4()?;
    socket.bind(([127, 0, 0, 1], 0).into())?;
    pin("no_server", page.goto(format!("http://{}/", socket.local_addr()?)).await);
    Ok(())
}
