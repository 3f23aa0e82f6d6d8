//! Tests of recording requests to a HAR file, and of answering requests from one.

use std::fs;

use mendwright::ErrorKind::Usage;
use mendwright::prelude::*;
use mendwright::serde_json::{Value, json};
use mendwright::{Browser, HarNotFound};

use crate::support::site::Site;
use crate::support::test_runs::TestRuns;
use crate::support::{BRIEF, assert_error, fetch_text};

/// Posts `body` from the page. Returns the response's text, or `failed` if the request failed.
async fn post(page: &Page, url: &str, body: &str) -> Result<String> {
    let script = "([url, body]) => fetch(url, {
        method: 'POST', body: body.startsWith('{') ? body : new URLSearchParams(body),
    }).then(it => it.text(), () => 'failed')";
    page.evaluate(script).arg([url, body]).await
}

/// Returns the text of a HAR file with these entries.
fn har_with(entries: &[Value]) -> String {
    format!("{:#}", json!({ "log": { "version": "1.2", "pages": [], "entries": entries } }))
}

fn get_entry(url: &str, status: i32, content: &Value) -> Value {
    json!({
        "request": { "method": "GET", "url": url, "headers": [] },
        "response": { "status": status, "headers": [], "content": content },
    })
}

#[resilient_test]
async fn a_recording_answers_in_the_servers_place(browser: Browser) -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("new/app.har");
    let files = [("/", "<h1>Café</h1><script src=/app.js></script>"), ("/app.js", "ran = true")];
    let site = Site::new(&files).await;
    let recording = browser.new_context().await?;
    recording.route_from_har(&path).update(true).await?;
    let page = recording.new_page().await?;
    page.goto(site.url("/api/redirect?to=/")).await?;
    for count in ["1", "2"] {
        site.put("/count", count);
        fetch_text(&page, "/count?at=1&of=notes").await?;
    }
    post(&page, "/api/echo", r#"{"text":"Tea","at":1}"#).await?;
    fetch_text(&page, "/api/status?code=404").await?;
    recording.close().await?;

    // The app now has another port, and a server that has none of its files.
    let site = Site::new(&[("/live", "live")]).await;
    let page = browser.new_context().await?.new_page().await?;
    page.route_from_har(&path).ignore_params(["at"]).not_found(HarNotFound::Abort).await?;
    page.goto(site.url("/api/redirect?to=/")).await?;
    expect(page.locator("h1")).to_have_text("Café").await?;
    assert!(page.evaluate::<bool>("ran").await?);
    for count in ["1", "2", "2"] {
        assert_eq!(fetch_text(&page, "/count?of=notes&at=9").await?, count);
    }
    let echo = post(&page, "/api/echo", r#"{"at":9,"text":"Tea"}"#).await?;
    assert_eq!(echo, r#"POST - {"text":"Tea","at":1}"#);
    assert_eq!(
        page.evaluate::<u16>("fetch('/api/status?code=404').then(it => it.status)").await?,
        404
    );
    assert_eq!(post(&page, "/api/echo", r#"{"text":"Coffee"}"#).await?, "failed");
    assert_eq!(fetch_text(&page, "/live").await?, "failed");
    assert_eq!(site.requests_for("/") + site.requests_for("/live"), 0);

    page.unroute("**").await?;
    page.route_from_har(&path).not_found(HarNotFound::Fallback).await?;
    assert_eq!(fetch_text(&page, "/live").await?, "live");
    Ok(())
}

#[resilient_test]
async fn a_recording_holds_credentials_only_if_asked(browser: Browser) -> Result {
    let folder = tempfile::tempdir()?;
    let [masked, whole] = ["masked.har", "whole.har"].map(|name| folder.path().join(name));
    let site = Site::new(&[
        ("/", "<body>"),
        ("/.headers.json", r#"{ "set-cookie": "sid=cookie-4f2a1b0c" }"#),
        ("/json", r#"{"access_token":"issued-9f8a7b6c","password":"Your password"}"#),
        ("/form", "access_token=encoded-5d4e3f2a&scope=all"),
        ("/keys.js", "start({ header: 'named-0a1b2c3d4e', query: 'signed-5f6a7b8c9d' })"),
        ("/away", ""),
        ("/away.headers.json", r#"{ "status": "302", "location": "/#id_token=hash-1a2b3c4d" }"#),
    ])
    .await;
    let context = browser.new_context().await?;
    context.record_har(&masked).await?;
    context.record_har(&whole).include_credentials(true).await?;
    let page = context.new_page().await?;
    page.goto(site.url("/")).await?;
    let authorized = "fetch('/api/echo?header=authorization', {
        headers: { authorization: 'Bearer b3arer-77' } }).then(it => it.text())";
    page.evaluate::<String>(authorized).await?;
    let with_keys = "fetch('/keys.js?sig=signed-5f6a7b8c9d', {
        headers: { apikey: 'named-0a1b2c3d4e' } }).then(it => it.text())";
    page.evaluate::<String>(with_keys).await?;
    for url in ["/api/echo?header=cookie&api_key=in-query", "/json", "/form", "/away"] {
        fetch_text(&page, url).await?;
    }
    post(&page, "/api/command", "user=ada&password=in-form").await?;
    post(&page, "/api/command", r#"{"user":{"password":"in-json"}}"#).await?;
    post(&page, "/api/echo", &format!("note={}", Secret::new("swordfish").expose())).await?;
    context.close().await?;

    let (masked_text, whole_text) = (fs::read_to_string(&masked)?, fs::read_to_string(&whole)?);
    for hidden in [
        "\"name\": \"authorization\"",
        "\"name\": \"cookie\"",
        "\"name\": \"set-cookie\"",
        "b3arer-77",
        "cookie-4f2a1b0c",
        "encoded-5d4e3f2a",
        "hash-1a2b3c4d",
        "in-form",
        "in-json",
        "in-query",
        "issued-9f8a7b6c",
        "named-0a1b2c3d4e",
        "signed-5f6a7b8c9d",
        "swordfish",
    ] {
        assert!(whole_text.contains(hidden), "no {hidden} in:\n{whole_text}");
        assert!(!masked_text.contains(hidden), "{hidden} is in:\n{masked_text}");
    }
    assert!(masked_text.contains("Your password"), "a label is no credential");
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&whole.metadata()?) & 0o077, 0);

    let page = browser.new_context().await?.new_page().await?;
    page.route_from_har(&masked).not_found(HarNotFound::Abort).await?;
    page.goto(site.url("/")).await?;
    assert_eq!(post(&page, "/api/command", "user=ada&password=in-form").await?, "done");
    assert_eq!(post(&page, "/api/command", "user=ada&password=").await?, "failed");
    Ok(())
}

#[resilient_test]
async fn the_files_of_other_tools_are_read_however_they_were_saved(page: Page) -> Result {
    let site = Site::show(&page, "").await?;
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("app.har");
    fs::write(folder.path().join("0a1b.txt"), "beside")?;
    let entry = |name, status, content| get_entry(&site.url(name), status, &content);
    let mut compressed = entry("/zipped", 200, json!({ "text": "thé", "compression": 3 }));
    compressed["response"]["headers"] = json!([
        { "name": ":status", "value": "200" },
        { "name": "Content-Encoding", "value": "gzip" },
        { "name": "Content-Length", "value": "1" },
    ]);
    let mut form = entry("/form", 200, json!({ "text": "saved" }));
    form["request"]["method"] = "POST".into();
    form["request"]["postData"] = json!({
        "mimeType": "application/x-www-form-urlencoded",
        "params": [{ "name": "text", "value": "Tea" }],
    });
    let text = har_with(&[
        compressed,
        form,
        entry("/base64", 200, json!({ "text": "dGVh", "encoding": "base64" })),
        entry("/attached", 200, json!({ "size": -1, "_file": "0a1b.txt" })),
        entry("/cached", 304, json!({ "text": "cached" })),
        entry("/latin", 200, json!({ "text": "é", "mimeType": "text/plain; charset=latin1" })),
        entry("/blocked", 0, json!({ "size": 0, "mimeType": "x-unknown" })),
        entry("/aborted", -1, json!({ "size": -1 })),
        get_entry("data:image/png;base64,", 200, &json!({ "size": 0 })),
    ]);
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let in_utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into_bytes(), marked.into_bytes(), in_utf16] {
        fs::write(&path, bytes)?;
        page.unroute_all().await?;
        page.route_from_har(&path).not_found(HarNotFound::Abort).await?;
        assert_eq!(fetch_text(&page, "/zipped").await?, "thé");
    }
    for (url, answer) in [
        ("/base64", "tea"),
        ("/attached", "beside"),
        ("/cached", "cached"),
        ("/blocked", "failed"),
        ("/aborted", "failed"),
    ] {
        assert_eq!(fetch_text(&page, url).await?, answer, "{url}");
    }
    assert_eq!(post(&page, "/form", "text=Tea").await?, "saved");
    assert_eq!(post(&page, "/form", "text=Coffee").await?, "failed");
    page.goto(site.url("/latin")).await?;
    expect(page.locator("body")).to_have_text("é").await
}

#[resilient_test]
async fn a_damaged_file_is_named_with_the_place_and_the_cause(page: Page) -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("app.har");
    assert_error(page.route_from_har(&path).await, Usage, "record it with .update(true)");
    let url = "http://127.0.0.1/";
    let second = |url, content| {
        har_with(&[get_entry("data:,", 200, &json!({})), get_entry(url, 200, &content)]).into()
    };
    let cases: [(Vec<u8>, &str); 8] = [
        (b"".into(), "it is empty"),
        (b"{\"log\": {\n\"entries\": [".into(), "at line 2 column 12"),
        (b"{\"entries\": []}".into(), "missing field `log`"),
        (b"{\"log\": {\"entries\": \"hunter2\"}}".into(), "it is not a HAR: expected a sequence"),
        (b"{\"log\": \"caf\xe9\"}".into(), "it is not UTF-8"),
        (second("/relative", json!({})), "in entry 2, the URL is not valid"),
        (second(url, json!({ "text": "?", "encoding": "base64" })), "in entry 2, a body is not"),
        (second(url, json!({ "_file": "lost.txt" })), "lost.txt cannot be read"),
    ];
    for (bytes, cause) in cases {
        fs::write(&path, bytes)?;
        let error = assert_error(page.route_from_har(&path).await, Usage, cause).to_string();
        assert!(error.contains("app.har cannot be read") && !error.contains("hunter2"), "{error}");
    }
    assert_error(page.route_from_har("app.zip").await, Usage, "unpack it");
    assert_error(page.record_har("app.zip").await, Usage, "name a .har file");
    Ok(())
}

#[test]
fn a_request_without_an_answer_fails_the_test_and_a_failed_test_updates_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("app.har");
    let text =
        har_with(&[get_entry("http://127.0.0.1:1/notes?page=1", 200, &json!({ "text": "" }))]);
    fs::write(&path, &text).unwrap();
    let runs = TestRuns::new();
    runs.assert_fails("an entry for its path differs in `page`", async |page| {
        Site::show(&page, "").await?;
        page.route_from_har(&path).url("**/notes*").await?;
        fetch_text(&page, "/notes?page=2").await.map(drop)
    });

    // These two failures are known only once the test's body has returned `Ok`.
    runs.assert_fails("to_have_title", async |page| {
        page.route_from_har(&path).update(true).await?;
        expect(&page).soft().to_have_title("Notes").timeout(BRIEF).await
    });
    runs.assert_fails("never looked at", async |page| {
        page.route_from_har(&path).update(true).await?;
        page.request().post(Site::new(&[]).await.url("/seed")).await.map(drop)
    });
    assert_eq!(fs::read_to_string(&path).unwrap(), text);

    runs.assert_passes(async |page| {
        page.route_from_har(&path).url("**/api/*").update(true).await?;
        Site::show(&page, "<script>fetch('/api/delay?ms=50&body=late')</script>").await.map(drop)
    });
    let updated: Value = mendwright::serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let [entry] = &updated["log"]["entries"].as_array().unwrap()[..] else { panic!("{updated}") };
    assert_eq!(entry["response"]["content"]["text"], "late");
}

#[resilient_test]
async fn a_sign_in_can_record_a_file_of_its_own(page: Page) -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("sign-in.har");
    let site = Site::new(&[("/login", "<script>localStorage.user = 'ada'</script>")]).await;
    page.sign_in_once("recorded", async |page| {
        page.record_har(&path).await?;
        page.goto(site.url("/login")).await
    })
    .await?;
    assert!(fs::read_to_string(&path)?.contains("localStorage.user"));
    Ok(())
}
