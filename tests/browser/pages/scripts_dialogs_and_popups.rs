//! Tests of `Page` methods: going back and forward, init scripts, exposed functions, locator
//! handlers, dialogs, popups and named steps.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use mendwright::ErrorKind::{
    Browser as BrowserFailure, Navigation, NotActionable, Script, Timeout, Usage,
};
use mendwright::prelude::*;
use mendwright::{Context, Regex};

use crate::support::site::Site;
use crate::support::test_runs::TestRuns;
use crate::support::{BRIEF, assert_error, show, take_log};

#[resilient_test]
async fn go_back_go_forward_and_reload_navigate(page: Page) -> Result {
    let site = Site::new(&[
        ("/a", "<title>A</title>"),
        (
            "/b",
            "<title>B</title><script>onpopstate = () => document.title = location.hash</script>",
        ),
    ])
    .await;
    page.goto(site.url("/a")).await?;
    page.goto(site.foreign_url("/b")).await?;
    page.evaluate::<()>("history.pushState(0, '', '#1'); history.pushState(0, '', '#2')").await?;
    assert_error(page.go_forward().await, Navigation, "no later page");
    page.go_back().await?;
    assert_eq!(page.title().await?, "#1");
    page.go_back().await?;
    page.go_back().await?;
    assert_eq!(page.title().settle(false).await?, "A");
    page.go_forward().await?;
    assert_eq!(page.title().settle(false).await?, "B");
    site.put("/b", "<title>New</title>");
    page.reload().await?;
    assert_eq!(page.title().settle(false).await?, "New");
    page.context().set_offline(true).await?;
    assert_error(page.reload().await, Navigation, "could not be loaded");
    Ok(())
}

#[resilient_test]
async fn a_url_and_a_function_are_waited_for(page: Page) -> Result {
    let site = Site::show(
        &page,
        "<button onclick=\"setTimeout(() => location = '/orders/7', 200)\">Go</button>",
    )
    .await?;
    site.put("/orders/7", "<script>setTimeout(() => window.points = 12, 200)</script>");
    assert_error(
        page.wait_for_url("**/orders/*").timeout(BRIEF).await,
        Timeout,
        "not at \"**/orders/*\"",
    );
    page.locator("button").click().await?;
    page.wait_for_function("least => window.points >= least && document.body").arg(12).await?;
    page.wait_for_url("**/orders/*").await?;
    page.wait_for_url(Regex::new(r"/\d$")?).await?;
    page.wait_for_function("points").await?;
    for falsy in ["0", "''", "null", "NaN", "async () => false", "window.none"] {
        assert_error(
            page.wait_for_function(falsy).timeout(Duration::ZERO).await,
            Timeout,
            "not truthy",
        );
    }
    assert_eq!(page.evaluate::<Option<u8>>("null").await?, None);
    assert_error(page.wait_for_function("none.such").await, Script, "ReferenceError");
    let before = std::time::Instant::now();
    page.wait_for_timeout(BRIEF).await?;
    assert!(before.elapsed() >= BRIEF);
    Ok(())
}

#[resilient_test]
async fn init_scripts_run_first_in_every_document(page: Page, context: Context) -> Result {
    let site = Site::new(&[("/in", "<script>document.write(window.order)</script>")]).await;
    site.put("/", &format!("<iframe src={}></iframe>", site.foreign_url("/in")));
    context.add_init_script("const it = 'context'; window.order = it").await?;
    page.add_init_script("const it = '+page'; window.order += it // the end").await?;
    page.goto(site.url("/")).await?;
    assert_eq!(page.evaluate::<String>("order").await?, "context+page");
    expect(page.frame_locator("iframe").locator("body")).to_have_text("context+page").await?;
    page.evaluate::<()>("open('/in')").await?;
    expect(page.wait_for_popup().await?.locator("body")).to_have_text("context").await?;
    assert_error(page.add_init_script("if (").await, Script, "does not compile");
    Ok(())
}

#[resilient_test]
async fn the_page_calls_functions_of_the_test(page: Page, context: Context) -> Result {
    let site = Site::new(&[(
        "/in",
        "<body><script>shout('frame').then(it => document.body.append(it))</script>",
    )])
    .await;
    site.put("/", &format!("<iframe src={}></iframe><button onclick='slow().then(() => this.remove())'>Go</button>", site.foreign_url("/in")));
    context.expose_function("shout", async |text: String| Ok(text.to_uppercase())).await?;
    page.goto(site.url("/")).await?;
    page.expose_function("add", async |(a, b): (i32, i32)| Ok(a + b)).await?;
    page.expose_function("slow", async |()| {
        tokio::time::sleep(BRIEF).await;
        Ok(())
    })
    .await?;
    assert_eq!(page.evaluate::<i32>("add(2, 3)").await?, 5);
    expect(page.frame_locator("iframe").locator("body")).to_have_text("FRAME").await?;
    page.locator("button").click().await?;
    assert_eq!(page.locator("button").count().await?, 0);
    page.reload().await?;
    assert_eq!(page.evaluate::<i32>("add(1, 1)").await?, 2);
    assert_error(page.expose_function("shout", async |()| Ok(())).await, Usage, "exposed already");
    Ok(())
}

#[test]
fn an_exposed_function_that_fails_is_rejected_and_fails_the_test() {
    TestRuns::new().assert_fails("arguments [\"x\"] are no u8", async |page| {
        page.expose_function("take", async |number: u8| Ok(number)).await?;
        assert!(page.evaluate::<bool>("take('x').then(() => false, () => true)").await?);
        page.wait_for_settled().await
    });
}

const BANNER: &str = "<script>log = []</script><button id=buy onclick='log.push(`buy`)'>Buy</button>
    <dialog id=banner><button onclick='log.push(`ok`); setTimeout(() => banner.close(), 100)'>OK</button><button>Later</button></dialog>";

#[resilient_test]
async fn a_locator_handler_closes_an_overlay_whenever_it_appears(page: Page) -> Result {
    show(&page, BANNER).await?;
    let (banner, buy) = (page.get_by_role(Role::Dialog), page.locator("#buy"));
    page.add_locator_handler(&banner, |banner| banner.get_by_text("OK").click()).times(2).await?;
    buy.click().await?;
    for _ in 0..2 {
        page.evaluate::<()>("setTimeout(() => banner.showModal(), 50)").await?;
        buy.click().await?;
    }
    assert_eq!(take_log(&page).await?, "buy ok buy ok buy");
    page.evaluate::<()>("banner.showModal()").await?;
    assert_error(buy.click().timeout(BRIEF).await, NotActionable, "covered");

    page.add_locator_handler(&banner, |banner| banner.get_by_text("Later").click()).await?;
    assert_error(buy.click().timeout(BRIEF).await, NotActionable, "still there after its handler");
    page.remove_locator_handler(&banner);
    expect(&banner).to_be_visible().await
}

const DIALOG_BUTTONS: &str = "<script>log = []</script><button id=confirm onclick='log.push(window.confirm(`Sure?`))'>a</button>
    <button id=prompt onclick='log.push(String(window.prompt(`Name?`, `Ada`)))'>b</button>";

#[resilient_test]
async fn dialogs_are_dismissed_unless_a_handler_answers(page: Page, context: Context) -> Result {
    show(&page, DIALOG_BUTTONS).await?;
    let ask_both = async || {
        page.locator("#confirm").click().await?;
        page.locator("#prompt").click().await?;
        take_log(&page).await
    };
    let first = page.wait_for_dialog();
    assert_eq!(ask_both().await?, "false null");
    let first = first.await?;
    assert_eq!((first.kind(), first.message()), ("confirm", "Sure?"));
    assert_error(first.accept().await, Usage, "on_dialog");

    context.on_dialog(|dialog| dialog.accept());
    assert_eq!(ask_both().await?, "true Ada");
    let seen = Arc::new(AtomicU32::new(0));
    let counter = Arc::clone(&seen);
    page.on_dialog(async move |dialog| {
        counter.fetch_add(1, Ordering::Relaxed);
        if dialog.default_value() == "Ada" { dialog.accept_with("Grace").await } else { Ok(()) }
    });
    assert_eq!(ask_both().await?, "false Grace");
    assert_eq!(seen.load(Ordering::Relaxed), 2);
    Ok(())
}

#[resilient_test]
async fn popups_are_pages_of_the_context(page: Page, context: Context) -> Result {
    let site = Site::show(&page, "<button onclick=\"open('/consent', '', 'width=400')\">Sign in</button><a href=/help>Help</a>
        <script>onmessage = e => document.title = e.data</script>").await?;
    site.put("/consent", "<script>alert('hello')</script><button onclick=\"opener.postMessage('allowed'); window.close()\">Allow</button>");
    site.put("/help", "<title>Help</title>");
    let popup = page.wait_for_popup();
    page.get_by_text("Sign in").click().await?;
    let popup = popup.await?;
    assert_eq!(popup.url().await?, site.url("/consent"));
    assert_eq!(
        (context.pages().len(), popup.opener().is_some(), page.opener().is_some()),
        (2, true, false)
    );
    popup.get_by_text("Allow").click().await?;
    popup.wait_for_close().await?;
    expect(&page).to_have_title("allowed").await?;
    assert_error(expect(popup.locator("p")).to_be_hidden().await, BrowserFailure, "closed");

    let opened = context.wait_for_page();
    page.get_by_text("Help").click().modifiers("ControlOrMeta").await?;
    let help = opened.await?;
    help.bring_to_front().await?;
    expect(&help).to_have_title("Help").await?;
    help.close().await?;
    assert!(help.is_closed() && context.pages().len() == 1);

    page.evaluate::<()>("open('').document.write('<p>Written')").await?;
    expect(page.wait_for_popup().await?.locator("p")).to_have_text("Written").await
}

#[resilient_test]
async fn a_page_in_the_background_takes_input(page: Page, context: Context) -> Result {
    let second = context.new_page().await?;
    for page in [&page, &second, &page] {
        show(
            page,
            "<input><button onclick='requestAnimationFrame(() => this.remove())'>Go</button>",
        )
        .await?;
        page.locator("button").click().await?;
        expect(page.locator("button")).to_be_hidden().await?;
        page.locator("input").fill("x").await?;
        expect(page.locator("input")).to_be_focused().await?;
        assert!(page.screenshot().await?.starts_with(b"\x89PNG"));
    }
    Ok(())
}

#[test]
fn a_failure_and_a_timeout_name_the_steps_they_are_in() {
    TestRuns::new().assert_fails("in           \"buy\" › \"pay\"", async |page| {
        assert_eq!(page.step("count", async { Ok(3) }).await?, 3);
        page.step("buy", page.step("pay", page.locator("#none").click())).await
    });
    let report = TestRuns::new().run_with(&[("test_timeout", "500ms")], async |page| {
        page.step("seed the database", std::future::pending()).await
    });
    assert!(
        report.as_ref().unwrap_err().contains("still in     step \"seed the database\" at tests/"),
        "{report:?}"
    );
}

#[resilient_test]
async fn dismissing_a_beforeunload_dialog_fails_the_navigation(page: Page) -> Result {
    let site = Site::show(
        &page,
        "<button onclick='onbeforeunload = e => e.preventDefault()'>Edit</button>",
    )
    .await?;
    page.locator("button").click().await?;
    page.on_dialog(|dialog| dialog.dismiss());
    assert_error(page.reload().await, Navigation, "asked whether to leave");
    assert_error(page.goto(site.url("/other")).await, Navigation, "asked whether to leave");
    page.on_dialog(|dialog| dialog.accept());
    page.reload().await
}
