//! Tests of `assert_page_snapshot!`, which stores an outline of the page's roles and text with
//! insta, and of `page.state()`.

use mendwright::prelude::*;
use mendwright::{Regex, insta};

use crate::support::show;
use crate::support::site::Site;

const PAGE: &str = include_str!("../../../fixtures/outline.html");

#[resilient_test]
async fn the_outline_does_not_vary_with_ports_ids_or_styling(page: Page) -> Result {
    let styling = "<style>* { text-transform: uppercase } span, strong, time { display: block } span[hidden] { display: none }
        div, li { display: inline } button::before, a::after { content: '→' }</style>";
    for html in [PAGE.to_owned(), format!("{PAGE}{styling}")] {
        let site = Site::new(&[("/", &html)]).await;
        page.goto(site.url("/")).await?;
        assert_page_snapshot!(page, "outline").await?;
    }
    Ok(())
}

#[resilient_test]
async fn unnamed_snapshots_are_numbered_and_take_redactions(page: Page) -> Result {
    let _site = Site::show(&page, PAGE).await?;
    let table = page.get_by_role(Role::Table);
    assert_page_snapshot!(&table)
        .redact(page.locator(".number"), "[number]")
        .redact("48.00", "$1")
        .await?;
    assert_page_snapshot!(page.locator("main > p").first())
        .redact(Regex::new(r"\d\d:\d\d")?, "[time]")
        .await
}

#[resilient_test]
async fn a_snapshot_is_taken_once_the_page_has_settled(page: Page) -> Result {
    show(
        &page,
        "<button onclick=\"setTimeout(() => this.textContent = 'Saved', 400)\">Save</button>",
    )
    .await?;
    page.locator("button").click().await?;
    assert_page_snapshot!("saved", page).await
}

#[resilient_test(viewport = (400, 300))]
async fn the_state_has_elements_forms_requests_and_the_console(page: Page) -> Result {
    let html = "<title>Profile</title><style>* { position: absolute; margin: 0; width: 80px; height: 20px; box-sizing: border-box }</style>
        <h1>Me</h1><p hidden>Unseen</p>
        <form method=POST action=/save aria-label=Edit><input name=mail type=email aria-label=Email required value=ada>
        <input type=hidden name=token value=t0k3n><input type=checkbox name=news checked disabled style=left:99px></form>
        <script>fetch('/api/status?code=503').then(() => { fetch('/api/hang'); console.warn('careful', 1); console.error('broken'); console.log('chatter'); throw new TypeError('no name') })</script>";
    let site = Site::show(&page, html).await?;
    let state = page.state().await?;
    let origin = regex::escape(&site.url(""));
    insta::with_settings!({ filters => vec![(origin.as_str(), "[site]")] }, { insta::assert_yaml_snapshot!(state) });

    let full = page.state().html(true).screenshot(true).await?;
    assert!(full.html.unwrap().starts_with("<!DOCTYPE html><html><head><title>Profile"));
    let png = full.screenshot.unwrap();
    assert_eq!((&png[1..4], &png[16..24]), (&b"PNG"[..], &[0, 0, 1, 144, 0, 0, 1, 44][..]));
    Ok(())
}
