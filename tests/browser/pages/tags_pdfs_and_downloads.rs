//! Tests of adding scripts and styles to a page, of printing it, and of downloads that do not
//! complete.

use mendwright::ErrorKind::{Navigation, Script, Unsupported, Usage};
use mendwright::Tag;
use mendwright::prelude::*;

use crate::support::engines::is_firefox;
use crate::support::site::Site;
use crate::support::{assert_error, show, take_log};

#[resilient_test]
async fn scripts_and_styles_are_added(page: Page) -> Result {
    let site = Site::show(&page, "<p>a</p><script>log = []</script>").await?;
    site.put("/a.js", "log.push('url')");
    site.put("/b.js", "export const name = 'module'");
    site.put("/a.css", "p { width: 7px }");
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("a.js");
    std::fs::write(&file, "log.push('path') // A comment")?;
    let module = Tag::content("import { name } from '/b.js'; log.push(name)").module();
    for tag in [Tag::content("log.push('text')"), Tag::url("/a.js"), Tag::path(&file), module] {
        page.add_script_tag(tag).await?;
    }
    assert_eq!(take_log(&page).await?, "text url path module");
    page.add_style_tag(Tag::content("p { height: 9px }")).await?;
    page.add_style_tag(Tag::url("/a.css")).await?;
    let bounds = page.locator("p").bounding_box().await?.unwrap();
    assert_eq!([bounds.width, bounds.height], [7.0, 9.0]);

    assert_error(page.add_script_tag(Tag::url("/no.js")).await, Script, "/no.js could not be");
    assert_error(page.add_style_tag(Tag::url("/no.css")).await, Script, "/no.css could not be");
    assert_error(page.add_script_tag(Tag::path("no.js")).await, Usage, "no.js cannot be read");
    site.put("/.headers.json", r#"{ "content-security-policy": "default-src 'none'" }"#);
    page.reload().await?;
    let forbidden = "Content-Security-Policy";
    assert_error(page.add_script_tag(Tag::content("1")).await, Script, forbidden);
    assert_error(page.add_style_tag(Tag::content("p {}")).await, Script, forbidden);
    Ok(())
}

/// Returns the width and the height of each page of a PDF, rounded to whole inches.
fn page_sizes(pdf: &[u8]) -> Vec<[f64; 2]> {
    let media_box = mendwright::Regex::new(r"/MediaBox\s*\[\s*0 0 ([\d.]+) ([\d.]+)").unwrap();
    let inches = |points: &str| (points.parse::<f64>().unwrap() / 72.0).round();
    let text = String::from_utf8_lossy(pdf);
    media_box.captures_iter(&text).map(|found| found.extract().1.map(inches)).collect()
}

#[resilient_test]
async fn a_page_is_printed(page: Page) -> Result {
    show(&page, "<p style='break-after:page'>One<p>Two").await?;
    let both = page.pdf().format("a4").await?;
    let second = page.pdf().format("Tabloid").landscape(true).page_ranges("2").await?;
    assert!(second.starts_with(b"%PDF-") && second.len() < both.len());
    // Firefox compresses the part of the file that has the sizes.
    if !is_firefox() {
        assert_eq!(page_sizes(&both), [[8.0, 12.0]; 2]);
        assert_eq!(page_sizes(&second), [[17.0, 11.0]]);
    }
    assert_error(page.pdf().format("A9").await, Usage, "those are A3, A4");
    assert_error(page.pdf().page_ranges("two").await, Usage, "such as `1-3, 7`");
    Ok(())
}

#[resilient_test]
async fn a_download_is_cancelled(page: Page) -> Result {
    // The browser begins to save a response only once it has some kilobytes.
    let endless = format!("/api/stream?open&part=0:{}", "a".repeat(5000));
    let links = format!("<a href=/ download=a>Whole</a><a href='{endless}' download=b>Endless</a>");
    Site::show(&page, &links).await?;
    let start = async |link: &str| {
        let download = page.wait_for_download();
        page.get_by_text(link).click().await?;
        download.await
    };
    let whole = start("Whole").await?;
    assert_eq!(whole.failure().await?, None);
    whole.cancel().await?;
    assert!(whole.path().await?.exists());

    let endless = start("Endless").await?;
    if is_firefox() {
        assert_error(endless.cancel().await, Unsupported, "cancelling a download");
        return Ok(());
    }
    endless.cancel().await?;
    assert_eq!(endless.failure().await?.as_deref(), Some("failed or cancelled"));
    assert_error(endless.bytes().await, Navigation, "failed or was cancelled");
    Ok(())
}
