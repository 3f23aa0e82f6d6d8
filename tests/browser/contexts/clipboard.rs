//! Tests that each browser context has a clipboard of its own, although the browser has only one.

use mendwright::Browser;
use mendwright::prelude::*;

use crate::support::site::Site;

const HTML: &str = "<input><div contenteditable></div><p>Some <b>bold</b> text</p>
    <button onclick='document.oncopy = event => {
        event.clipboardData.setData(`text/plain`, `by a handler`); event.preventDefault() };
        document.execCommand(`copy`)'>Copy</button>";

/// Opens `HTML` in two contexts, each with permission to use the clipboard.
async fn open_two(browser: &Browser) -> Result<[Page; 2]> {
    let site = Site::new(&[("/", HTML)]).await;
    let pages = [browser.new_page().await?, browser.new_page().await?];
    for page in &pages {
        page.goto(site.url("/")).await?;
        page.context().grant_permissions(["clipboard-read", "clipboard-write"]).await?;
    }
    Ok(pages)
}

async fn read(page: &Page) -> Result<String> {
    page.evaluate("navigator.clipboard.readText()").await
}

async fn write(page: &Page, text: &str) -> Result {
    page.evaluate("text => navigator.clipboard.writeText(text)").arg(text).await
}

async fn paste(page: &Page) -> Result<String> {
    page.locator("input").clear().await?;
    page.locator("input").press("ControlOrMeta+v").await?;
    page.locator("input").input_value().await
}

#[resilient_test]
async fn what_one_context_writes_no_other_reads_or_pastes(browser: Browser) -> Result {
    let [ada, grace] = open_two(&browser).await?;
    write(&ada, "Ada's").await?;
    assert_eq!([read(&grace).await?, paste(&grace).await?], ["", ""]);
    assert_eq!(paste(&ada).await?, "Ada's");
    write(&grace, "Grace's").await?;
    ada.reload().await?;
    assert_eq!([paste(&ada).await?, read(&ada).await?], ["Ada's", "Ada's"]);
    let other_tab = ada.context().new_page().await?;
    other_tab.goto(ada.url().await?).await?;
    assert_eq!(read(&other_tab).await?, "Ada's");

    ada.context().clear_permissions().await?;
    ada.context().grant_permissions(["geolocation"]).await?;
    assert!(read(&ada).await.unwrap_err().to_string().contains("NotAllowedError"));
    Ok(())
}

#[resilient_test]
async fn every_way_of_copying_fills_the_contexts_clipboard(browser: Browser) -> Result {
    let [ada, grace] = open_two(&browser).await?;
    ada.locator("input").fill("typed").await?;
    ada.keyboard().press("ControlOrMeta+a").await?;
    ada.keyboard().press("ControlOrMeta+x").await?;
    assert_eq!([read(&ada).await?, read(&grace).await?], ["typed", ""]);

    ada.locator("p")
        .evaluate::<()>(
            "it => { document.activeElement.blur(); getSelection().selectAllChildren(it) }",
        )
        .await?;
    ada.keyboard().press("ControlOrMeta+c").await?;
    write(&grace, "Grace's").await?;
    ada.locator("div").press("ControlOrMeta+v").await?;
    expect(ada.locator("div b")).to_have_text("bold").await?;

    ada.locator("button").click().await?;
    assert_eq!(read(&ada).await?, "by a handler");

    let write_image = "async () => navigator.clipboard.write([new ClipboardItem({ 'image/png':
        await (it => (it.getContext('2d'), it.convertToBlob()))(new OffscreenCanvas(3, 2)) })])";
    ada.evaluate::<()>(write_image).await?;
    write(&grace, "Grace's").await?;
    let read_image = "async () => (await createImageBitmap(
        await (await navigator.clipboard.read())[0].getType('image/png'))).width";
    assert_eq!(ada.evaluate::<u32>(read_image).await?, 3);
    Ok(())
}

#[resilient_test]
async fn a_click_may_copy_without_a_permission(page: Page) -> Result {
    let html = "<input><button onclick='navigator.clipboard.writeText(++window.count)'>Copy</button><script>count = 0</script>";
    Site::show(&page, html).await?;
    let copy = async || {
        page.locator("button").click().await?;
        paste(&page).await
    };
    assert_eq!(copy().await?, "1");
    page.context().grant_permissions(["geolocation"]).await?;
    assert_eq!(copy().await?, "2");
    page.context().clear_permissions().await?;
    assert_eq!(copy().await?, "3");
    Ok(())
}

#[resilient_test]
async fn a_paste_is_whole_while_another_context_keeps_copying(browser: Browser) -> Result {
    let [ada, grace] = open_two(&browser).await?;
    // The slow listener gives the other context time to copy in the middle of the paste.
    let slow_paste = "() => { document.onpaste = () => { const end = Date.now() + 400; while (Date.now() < end); } }";
    ada.evaluate::<()>(slow_paste).await?;
    write(&ada, "Ada's").await?;
    let copy_later = async {
        tokio::time::sleep(Duration::from_millis(200)).await;
        write(&grace, "Grace's").await
    };
    let (pasted, copied) = tokio::join!(paste(&ada), copy_later);
    copied?;
    assert_eq!(pasted?, "Ada's");
    Ok(())
}
