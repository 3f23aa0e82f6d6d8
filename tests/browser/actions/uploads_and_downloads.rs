//! Tests of `set_input_files`, file choosers and downloads.

use mendwright::ErrorKind::{Timeout, Usage};
use mendwright::Files;
use mendwright::prelude::*;

use crate::support::site::Site;
use crate::support::{BRIEF, assert_error, show, take_log};

/// A script that logs each chosen file as `name:type:content`, and then `end`.
const LOG_FILES: &str = "<script>log = []; report = async ({ target }) => log.push(...await Promise.all(
    [...target.files].map(async it => `${it.name}:${it.type}:${await it.text()}`)), 'end'); onchange = report</script>";

#[resilient_test]
async fn files_go_into_a_field(page: Page) -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("é a.txt");
    std::fs::write(&path, "disk")?;
    show(&page, &format!("<label>Files<input type=file multiple hidden></label><input id=one type=file><p>x</p>{LOG_FILES}")).await?;
    let field = page.get_by_text("Files");
    let memory = Files::from_bytes("b.csv", "text/csv", "memory");
    field.set_input_files(&path).await?;
    assert_eq!(take_log(&page).await?, "é a.txt:text/plain:disk end");
    field.set_input_files([memory.clone(), (&path).into()]).await?;
    assert!(take_log(&page).await?.starts_with("b.csv:text/csv:memory é a.txt:text/plain"));
    field.set_input_files(Files::none()).await?;
    assert_eq!(take_log(&page).await?, "end");

    assert_error(
        field.set_input_files("no-such.png").await,
        Usage,
        "no-such.png cannot be uploaded",
    );
    assert_error(field.set_input_files(folder.path()).await, Usage, "not a folder");
    assert_error(
        page.locator("#one").set_input_files([&path, &path]).await,
        Usage,
        "takes one file",
    );
    assert_error(page.locator("p").set_input_files(memory).await, Usage, "wait_for_file_chooser");
    Ok(())
}

#[resilient_test]
async fn a_folder_goes_into_a_field(page: Page) -> Result {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("é a.txt"), "disk")?;
    show(&page, &format!("<input type=file webkitdirectory>{LOG_FILES}")).await?;
    page.locator("input").set_input_files(folder.path()).await?;
    assert_eq!(take_log(&page).await?, "é a.txt:text/plain:disk end");
    Ok(())
}

#[resilient_test]
async fn a_chooser_is_answered_even_for_a_field_outside_the_document(page: Page) -> Result {
    let pick = "Object.assign(document.createElement('input'), { type: 'file', onchange: report }).click()";
    show(&page, &format!("<button onclick=\"{pick}\">Add</button>{LOG_FILES}")).await?;
    for (files, expected) in [
        (Files::from_bytes("a.txt", "text/plain", "hi"), "a.txt:text/plain:hi"),
        ("LICENSE-MIT".into(), "LICENSE-MIT:"),
    ] {
        let chooser = page.wait_for_file_chooser();
        page.locator("button").click().await?;
        let chooser = chooser.await?;
        assert!(!chooser.is_multiple());
        chooser.set_files(files).await?;
        assert!(take_log(&page).await?.starts_with(expected));
    }
    Ok(())
}

#[resilient_test]
async fn two_downloads_of_one_url_may_end_in_any_order(page: Page) -> Result {
    use axum::{Router, body::Body, response::Html, routing::get};
    use futures_util::{StreamExt, stream};

    // The first download stays unfinished until `finish_first` is used. The browser begins to save
    // a response only once it has some kilobytes.
    let (finish_first, first_is_finished) = tokio::sync::oneshot::channel::<()>();
    let first_is_finished = std::sync::Arc::new(std::sync::Mutex::new(Some(first_is_finished)));
    let export = move || async move {
        let body = match first_is_finished.lock().unwrap().take() {
            Some(finished) => {
                let end = stream::once(async { finished.await.map(|()| "first".to_owned()) });
                Body::from_stream(stream::iter([Ok(" ".repeat(5000))]).chain(end))
            }
            None => Body::from("second"),
        };
        ([("content-type", "text/csv"), ("cache-control", "no-store")], body)
    };
    let link = Html("<a href=/export download=orders.csv>Export</a>");
    let app = Router::new().route("/", get(link)).route("/export", get(export));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(axum::serve(listener, app).into_future());
    page.goto(format!("http://{address}/")).await?;

    let mut downloads = Vec::new();
    for _ in 0..2 {
        let download = page.wait_for_download();
        page.get_by_role(Role::Link).click().await?;
        downloads.push(download.await?);
    }
    assert_eq!(downloads[1].bytes().await?, b"second");
    finish_first.send(()).unwrap();
    assert_eq!(downloads[0].bytes().await?.trim_ascii(), b"first");
    Ok(())
}

#[resilient_test]
async fn downloads_are_kept_until_the_context_closes(page: Page) -> Result {
    let site = Site::show(&page, "<a id=same href=/export>a</a><a id=blank href=/export target=_blank>b</a><a id=page href=#top>d</a>
        <a id=made download=note.txt onclick=\"href = window.URL.createObjectURL(new Blob(['made']))\" href=#>c</a>").await?;
    site.put("/export", "id,name");
    site.put(
        "/export.headers.json",
        r#"{"content-disposition": "attachment; filename=orders.csv"}"#,
    );
    let folder = tempfile::tempdir()?;
    let mut kept = Vec::new();
    for (link, name, content) in [
        ("#same", "orders.csv", "id,name"),
        ("#blank", "orders.csv", "id,name"),
        ("#made", "note.txt", "made"),
    ] {
        let download = page.wait_for_download();
        page.locator(link).click().await?;
        let download = download.await?;
        assert_eq!(
            (download.suggested_filename(), download.bytes().await?),
            (name, content.into())
        );
        download.save_as(folder.path().join("new/copy")).await?;
        assert_eq!(std::fs::read_to_string(folder.path().join("new/copy"))?, content);
        kept.push(download.path().await?);
    }
    assert_eq!(page.context().pages().len(), 1);
    page.locator("#page").click().await?;
    assert_error(page.wait_for_download().timeout(BRIEF).await, Timeout, "no download");
    assert!(kept.iter().all(|path| path.exists()));
    page.context().close().await?;
    assert!(!kept.iter().any(|path| path.exists()));
    Ok(())
}
