//! Tests of the listeners for popups, downloads, file choosers, loads and the closing of a page.

use std::sync::{Arc, Mutex};

use mendwright::Files;
use mendwright::prelude::*;

use crate::support::site::Site;

const HTML: &str =
    "<a href=/ target=_blank>Open</a> <a download=list.csv href='data:text/csv,a'>Save</a>
<input type=file onchange='said.append(files[0].name)'><p id=said></p>";

#[resilient_test]
async fn each_listener_gets_its_event(page: Page) -> Result {
    let events = Arc::new(Mutex::new(Vec::new()));
    let recorder = |name: &'static str| {
        let events = Arc::clone(&events);
        move |_: Page| events.lock().unwrap().push(name)
    };
    page.on_load(recorder("load"));
    page.on_popup(recorder("popup"));
    page.context().on_page(recorder("page"));
    let downloads = Arc::new(Mutex::new(Vec::new()));
    let names = Arc::clone(&downloads);
    page.on_download(move |it| names.lock().unwrap().push(it.suggested_filename().to_owned()));
    page.on_file_chooser(|it| it.set_files(Files::from_bytes("a.txt", "text/plain", "a")));

    let _site = Site::show(&page, HTML).await?;
    page.locator("input").click().await?;
    expect(page.locator("#said")).to_have_text("a.txt").await?;
    page.get_by_text("Save").click().await?;
    page.wait_for_download().await?;
    page.get_by_text("Open").click().await?;
    let popup = page.wait_for_popup().await?;
    popup.on_close(recorder("close"));
    popup.close().await?;

    let seen = async || Ok(events.lock().unwrap().clone());
    page.expect_poll(seen).to_equal(["load", "popup", "page", "close"]).await?;
    assert_eq!(*downloads.lock().unwrap(), ["list.csv"]);
    Ok(())
}
