//! Tests of `Frame`, which stands for one frame of a page, and of `expose_binding`.

use mendwright::ErrorKind::{Ambiguous, NotFound, Timeout};
use mendwright::prelude::*;

use crate::support::site::Site;
use crate::support::test_runs::TestRuns;
use crate::support::{BRIEF, assert_error, show};

/// Shows a page with a frame of its own origin, and one of another origin that holds a third.
async fn show_frames(page: &Page) -> Result<Site> {
    let site = Site::new(&[
        ("/side", "<script>place = 'side'</script>"),
        ("/pay", "<script>place = 'pay'</script><iframe id=card src=/card></iframe>"),
        ("/card", "<script>place = 'card'</script><input aria-label=Card>"),
    ])
    .await;
    let pay = site.foreign_url("/pay");
    site.put("/", &format!("<iframe name=pay src={pay}></iframe><iframe src=/side></iframe>"));
    page.goto(site.url("/")).await?;
    Ok(site)
}

#[resilient_test]
async fn a_frame_is_found_by_its_name_or_url(page: Page) -> Result {
    let site = show_frames(&page).await?;
    let mut listed = Vec::new();
    for frame in page.frames().await? {
        listed.push(format!(
            "{}={}",
            frame.name(),
            frame.evaluate::<String>("self.place ?? 'top'").await?
        ));
    }
    assert_eq!(listed, ["=top", "pay=pay", "card=card", "=side"]);
    let card = page.frame("card").await?;
    card.get_by_label("Card").fill("4242").await?;
    let by_url = page.frame_by_url("**/card").await?;
    expect(by_url.locator("input")).to_have_value("4242").await?;
    assert_eq!(card.url().await?, site.foreign_url("/card"));

    assert!(card.content().await?.contains("<input aria-label=\"Card\">"));
    card.evaluate::<()>("document.title = 'Your card'").await?;
    assert_eq!(card.title().await?, "Your card");
    let pay = card.parent_frame().await?.expect("it is in a frame");
    let main = pay.parent_frame().await?.expect("it is in the page");
    assert!(main.parent_frame().await?.is_none());
    let children = main.child_frames().await?;
    assert_eq!(Vec::from_iter(children.iter().map(|frame| frame.name())), [pay.name(), ""]);

    let error = assert_error(card.locator("h1").click().timeout(BRIEF).await, NotFound, "h1");
    assert_eq!(error.locator(), Some("frame(\"card\").locator(\"h1\")"));
    assert_error(page.frame("cart").timeout(BRIEF).await, Timeout, "\"card\" at http");
    let several = page.frame_by_url(site.foreign_url("/*")).timeout(BRIEF);
    assert_error(several.await, Ambiguous, "2 frames match");

    card.evaluate::<()>("location.href = '/side'").await?;
    assert_eq!(card.evaluate::<String>("place").await?, "side");
    page.evaluate::<()>("document.querySelector('iframe').remove()").await?;
    assert_error(card.evaluate::<u8>("1").await, NotFound, "no longer in the page");
    let absence = expect(card.get_by_role(Role::Alert)).to_have_count(0).timeout(BRIEF);
    assert_error(absence.await, NotFound, "frame");
    Ok(())
}

#[test]
fn a_locator_in_a_frame_is_remembered_and_heals() {
    let click_save = async |page: Page, id: &str| {
        let form = format!("<h1>Profile</h1><button id={id} onclick=this.remove()>Save</button>");
        show(&page, &format!("<iframe name=form srcdoc='{form}'></iframe>")).await?;
        let frame = page.frame("form").await?;
        frame.locator("#a").click().await?;
        assert_eq!(frame.evaluate::<u8>("document.querySelectorAll('button').length").await?, 0);
        Ok(())
    };
    let runs = TestRuns::new();
    runs.assert_passes(async |page| click_save(page, "a").await);
    let memory = runs.memory();
    assert!(memory.contains("frame(") && memory.contains("Save"), "{memory}");
    runs.assert_passes(async |page| click_save(page, "a").await);
    assert_eq!(runs.memory(), memory);
    runs.assert_passes(async |page| click_save(page, "z").await);
    assert_eq!(runs.fixes(), ["get_by_role(Role::Button).name(\"Save\").exact()"]);
}

#[resilient_test]
async fn a_binding_knows_the_frame_that_calls_it(page: Page) -> Result {
    page.context()
        .expose_binding("describe", async |source, prefix: String| {
            let frame = source.frame().await?;
            let place: String = frame.evaluate("self.place ?? 'top'").await?;
            Ok(format!("{prefix} {place} {}", source.frame_url()))
        })
        .await?;
    let site = show_frames(&page).await?;
    let describe = "describe('in')";
    assert_eq!(page.evaluate::<String>(describe).await?, format!("in top {}", site.url("/")));
    let in_card = page.frame("card").await?.evaluate::<String>(describe).await?;
    assert_eq!(in_card, format!("in card {}", site.foreign_url("/card")));
    Ok(())
}

/// The page is waiting for the handler, so a read that waited for the page would never end.
#[resilient_test]
async fn a_handler_reads_the_page_that_is_waiting_for_it(page: Page) -> Result {
    let html = "<title>Notes</title>
        <button onclick=\"fetch('/about').then(it => it.text()).then(it => this.textContent = it)\">Ask</button>";
    Site::show(&page, html).await?;
    let own_page = page.clone();
    page.route("**/about", async move |route| {
        let (url, title) = (own_page.url().await?, own_page.title().await?);
        let has_button = own_page.content().await?.contains("<button");
        route.fulfill().body(format!("{} {title} {has_button}", url.starts_with("http"))).await
    })
    .await?;
    page.locator("button").click().await?;
    let answer = expect(page.locator("button")).to_have_text("true Notes true");
    answer.timeout(std::time::Duration::from_secs(3)).await
}
