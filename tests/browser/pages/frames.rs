//! Tests that locators, input and automatic waiting work inside same-origin and cross-site frames.

use mendwright::ErrorKind::{NotActionable, Timeout, Usage};
use mendwright::prelude::*;
use rstest::rstest;

use crate::support::site::Site;
use crate::support::{BRIEF, assert_error, show};

const FORM: &str = "<!doctype html><div style=height:400px></div><input aria-label=Code><button>Send</button><p id=out></p><script>
    document.querySelector('button').onclick = async () => out.textContent = await (await fetch('/api/delay?ms=300&body=' + document.querySelector('input').value)).text()</script>";

/// Opens `html`. In it, the word `FORM` is replaced by the URL of a page with that form, and
/// `MIDDLE` by the URL of a page that has the form in a frame. `is_cross_site` puts those two URLs
/// on another site.
async fn open(page: &Page, html: &str, is_cross_site: bool) -> Result<Site> {
    let site = Site::new(&[("/form", FORM)]).await;
    let at = |path| if is_cross_site { site.foreign_url(path) } else { site.url(path) };
    site.put(
        "/middle",
        &format!("<iframe style=margin:300px src='{}'></iframe>", site.url("/form")),
    );
    site.put(
        "/",
        &format!(
            "<!doctype html>{}",
            html.replace("FORM", &at("/form")).replace("MIDDLE", &at("/middle"))
        ),
    );
    page.goto(site.url("/")).await?;
    Ok(site)
}

#[resilient_test]
#[rstest]
#[case::plain("<iframe src=FORM></iframe>", 1)]
#[case::scaled_and_padded(
    "<iframe src=FORM style='margin:1500px 0 0 99px;border:20px solid;padding:30px;scale:.6'></iframe>",
    1
)]
#[case::lazy("<div style=height:9000px></div><iframe loading=lazy src=FORM></iframe>", 1)]
#[case::sandboxed("<iframe sandbox='allow-scripts allow-same-origin' src=FORM></iframe>", 1)]
#[case::nested("<iframe style=margin-top:999px src=MIDDLE></iframe>", 2)]
async fn input_and_settling_reach_into_frames(
    page: Page,
    #[case] html: &str,
    #[case] depth: usize,
    #[values(false, true)] is_cross_site: bool,
) -> Result {
    let _site = open(&page, html, is_cross_site).await?;
    let frame =
        (1..depth).fold(page.frame_locator("iframe"), |frame, _| frame.frame_locator("iframe"));
    frame.get_by_label("Code").fill("A").await?;
    frame.get_by_label("Code").press_sequentially("b1").await?;
    frame.get_by_role(Role::Button).click().await?;
    assert_eq!(frame.locator("#out").text_content().await?, "Ab1");
    assert_eq!(
        frame
            .locator("body")
            .filter(frame.locator("input"))
            .evaluate::<String>("() => location.pathname")
            .await?,
        "/form"
    );
    Ok(())
}

#[resilient_test]
#[rstest]
async fn a_covered_or_hidden_frame_has_covered_or_hidden_content(
    page: Page,
    #[values(false, true)] is_cross_site: bool,
) -> Result {
    let _site = open(
        &page,
        "<iframe id=f src=FORM></iframe><div id=veil style='position:fixed;inset:0'></div>",
        is_cross_site,
    )
    .await?;
    let frame = page.frame_locator("#f");
    page.wait_for_settled().await?;
    assert_error(
        frame.locator("button").click().timeout(BRIEF).await,
        NotActionable,
        "covered by <div id=\"veil\">",
    );
    assert_error(
        frame.locator("input").fill("x").timeout(BRIEF).await,
        NotActionable,
        "covered by <div id=\"veil\">",
    );
    page.evaluate::<()>("f.style.visibility = 'hidden'").await?;
    expect(frame.locator("button")).to_be_hidden().await
}

#[resilient_test]
#[rstest]
async fn a_request_that_a_click_in_a_frame_starts_in_the_parent_is_waited_for(
    page: Page,
    #[values(false, true)] is_cross_site: bool,
) -> Result {
    let site = open(
        &page,
        "<iframe src=FORM></iframe><script>onmessage = () => fetch('/api/hang')</script>",
        is_cross_site,
    )
    .await?;
    site.put("/form", "<button onclick=\"parent.postMessage(0, '*')\">Pay</button>");
    page.goto(site.url("/")).await?;
    page.frame_locator("iframe").locator("button").click().await?;
    assert_error(
        expect(page.locator("#error")).to_be_hidden().timeout(BRIEF).await,
        Timeout,
        "/api/hang",
    );
    Ok(())
}

#[resilient_test]
#[rstest]
async fn a_click_may_close_its_own_frame(
    page: Page,
    #[values(false, true)] is_cross_site: bool,
) -> Result {
    let site = open(
        &page,
        "<iframe id=f src=FORM></iframe><script>onmessage = () => f.remove()</script>",
        is_cross_site,
    )
    .await?;
    site.put("/form", "<button onclick=\"parent.postMessage(0, '*')\">Close</button>");
    page.goto(site.url("/")).await?;
    page.frame_locator("iframe").locator("button").click().await?;
    expect(page.locator("iframe")).to_have_count(0).await
}

#[resilient_test]
async fn a_frame_is_followed_from_site_to_site(page: Page) -> Result {
    let site = open(&page, "<iframe src=FORM></iframe>", false).await?;
    site.put("/away", &format!("<a href='{}'>Back</a>", site.url("/form")));
    site.put("/start", &format!("<a href='{}'>Away</a>", site.foreign_url("/away")));
    page.locator("iframe").evaluate::<()>("frame => frame.src = '/start'").await?;
    let frame = page.frame_locator("iframe");
    frame.get_by_text("Away").click().await?;
    frame.get_by_text("Back").click().await?;
    frame.get_by_label("Code").fill("here").await
}

#[resilient_test]
async fn frames_without_an_address_or_without_scripts_work(page: Page) -> Result {
    show(
        &page,
        "<iframe id=doc srcdoc='<input type=checkbox>'></iframe><iframe id=still sandbox srcdoc='<input type=checkbox>'></iframe>
        <iframe id=written></iframe><script>written.contentDocument.write('<input type=checkbox>'); written.contentDocument.close()</script><p>x</p>",
    )
    .await?;
    for id in ["#doc", "#still", "#written"] {
        page.frame_locator(id).locator("input").check().await?;
    }
    page.wait_for_settled().await?;
    assert_error(
        page.frame_locator("p").locator("input").click().await,
        Usage,
        "is not an <iframe>",
    );
    Ok(())
}

#[resilient_test]
async fn keys_reach_an_editor_that_is_a_frames_body(page: Page) -> Result {
    show(&page, "<input autofocus><iframe srcdoc='<body contenteditable>old'></iframe>").await?;
    let editor = page.frame_locator("iframe").locator("body");
    editor.fill("new").await?;
    page.locator("input").fill("elsewhere").await?;
    editor.press_sequentially("er").await?;
    expect(editor).to_have_text("newer").await
}

#[resilient_test]
async fn a_declarative_shadow_root_is_searched_in_a_frame_whose_window_was_reused(
    page: Page,
) -> Result {
    let inner = "<div><template shadowrootmode=open><p id=error>Failed</p></template></div>";
    let outer = "<iframe src=/inner></iframe><script>frames[0].mark = 1</script>";
    let site = Site::new(&[("/", outer), ("/inner", inner)]).await;
    for _ in 0..4 {
        page.goto(site.url("/")).await?;
        assert_eq!(page.frame_locator("iframe").locator("#error").count().await?, 1);
    }
    Ok(())
}

#[resilient_test]
async fn a_sandboxed_frame_reports_only_its_own_blocked_scripts(page: Page) -> Result {
    Site::show(&page, "<iframe sandbox srcdoc='<input type=checkbox><input id=name>'></iframe>")
        .await?;
    page.frame_locator("iframe").get_by_role(Role::Checkbox).check().await?;
    page.frame_locator("iframe").locator("#name").fill("Ada").await?;
    expect(&page).to_have_no_console_errors().await?;

    Site::show(&page, "<iframe sandbox srcdoc='<script>1</script>'></iframe>").await?;
    let checked = expect(&page).to_have_no_console_errors().timeout(BRIEF).await;
    assert_error(checked, mendwright::ErrorKind::Assertion, "Blocked script execution");
    Ok(())
}
