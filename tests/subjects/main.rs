//! Tests that `tests/process` runs as a separate program, to see what a whole run does. They are
//! not part of the suite: some fail or wait on purpose.
//!
//! `tests/process` selects them with the harness's substring filter, so no test's name may contain
//! another's.

mod scheduling;
mod snapshots;
mod switches;

use std::io::{BufRead, Write};

use mendwright::prelude::*;

/// Prints a line to stderr, bypassing the test harness's capture of output.
#[expect(clippy::explicit_write, reason = "the harness captures `eprintln!`")]
fn print_uncaptured(line: &str) {
    writeln!(std::io::stderr(), "\n{line}").unwrap();
}

#[resilient_test]
async fn passes(page: Page) -> Result {
    page.set_content("<button onclick='this.remove()'>Go</button>").await?;
    page.locator("button").click().await?;
    expect(page.locator("button")).to_be_hidden().await
}

#[resilient_test]
async fn fails(page: Page) -> Result {
    page.set_content("<body style='background: rgb(1, 2, 250)'>").await?;
    page.locator("#none").click().timeout(Duration::ZERO).await
}

#[resilient_test]
#[ignore = "only when asked for"]
async fn is_ignored(_page: Page) {
    panic!("it ran");
}

#[resilient_test]
#[should_panic]
async fn should_panic(_page: Page) {
    panic!("on purpose");
}

#[resilient_test(heal = "on")]
async fn heals(page: Page) -> Result {
    page.set_content("<button id=save-all>Save</button>").await?;
    page.locator("#saveAll").click().heal(true).timeout(Duration::from_millis(300)).await
}

#[resilient_test]
async fn is_remembered(page: Page) -> Result {
    page.set_content("<button>Go</button>").await?;
    page.locator("button").click().await
}

#[resilient_test]
async fn asks_the_model(page: Page) -> Result {
    page.set_content("<h1>Welcome</h1>").await?;
    expect(&page).to_look_like("a greeting").await
}

/// Prints "ready" once its page is open, and then reads a line from stdin that says how to end.
#[resilient_test]
async fn ends_as_stdin_says(page: Page) -> Result {
    page.set_content("<p>Open</p>").await?;
    print_uncaptured("ready");
    match std::io::stdin().lock().lines().next().transpose()?.as_deref() {
        Some("panic") => panic!("as told"),
        Some("exit") => std::process::exit(3),
        Some("step") => loop {
            page.title().await?;
        },
        _ => Ok(()),
    }
}

/// Asserts that no cookie and no local storage is set, and then sets both. Of two tests that call
/// this, the second fails if they share storage.
async fn assert_storage_is_empty_and_store(page: Page) -> Result {
    page.goto("/").await?;
    let stored: String = page.evaluate("document.cookie + (localStorage.mark ?? '')").await?;
    assert_eq!(stored, "");
    page.evaluate::<()>("document.cookie = 'mark=1'; localStorage.mark = 1").await
}

#[resilient_test]
async fn stores_first(page: Page) -> Result {
    assert_storage_is_empty_and_store(page).await
}

#[resilient_test]
async fn stores_second(page: Page) -> Result {
    assert_storage_is_empty_and_store(page).await
}

/// Run this with one test thread. From the second test on, the pool opens a blank page in advance
/// for the next test, and the final poll waits for that page.
#[resilient_test]
#[rstest::rstest]
async fn gets_a_fresh_page(page: Page, #[values(0, 1, 2, 3)] turn: u8) -> Result {
    let app = axum::Router::new().fallback(async || "<p>Here</p>");
    mendwright::serve(|listener| axum::serve(listener, app)).await?;
    assert_eq!((page.context().pages().len(), page.url().await?), (1, "about:blank".to_owned()));
    assert_storage_is_empty_and_store(page.clone()).await?;
    let seen = "`${history.length} ${innerWidth} ${document.hasFocus()}`";
    assert_eq!(page.evaluate::<String>(seen).await?, "2 1280 true");
    let count_blank_pages = async || {
        let targets = page.cdp("Target.getTargets", serde_json::json!({})).await?;
        let targets = targets["targetInfos"].as_array().cloned().unwrap_or_default();
        Ok(targets.iter().filter(|it| it["url"] == "about:blank").count())
    };
    page.expect_poll(count_blank_pages).to_equal(usize::from(turn > 0)).await
}

/// For headful mode, in which the tiny `test_timeout` must not apply.
#[resilient_test(test_timeout = "1ms")]
async fn is_shown_in_a_window(page: Page) -> Result {
    let html =
        "<body style='background: rgb(1, 2, 250)'><p style='background: white; height: 99px'>";
    page.set_content(html).await?;
    page.pause().await?;
    page.locator("p").click().await
}

#[resilient_test]
async fn ignores_an_open_request(page: Page) -> Result {
    page.goto("/").await?;
    page.set_content("<button onclick=\"fetch('/hang?id=1')\">Go</button>").await?;
    page.locator("button").click().await?;
    expect(page.locator("#error")).to_be_hidden().await
}

#[test_log::test(resilient_test)]
async fn logs(page: Page) -> Result {
    page.set_content("<input>").await?;
    page.locator("input").fill(Secret::new("hunter2")).await
}

#[resilient_test]
async fn has_a_new_snapshot(page: Page) -> Result {
    page.set_content("<h1>New</h1>").await?;
    assert_page_snapshot!(page).await
}

#[resilient_test]
async fn pauses(page: Page) -> Result {
    page.pause().await
}

/// Not a test, but the server that a run's `[web_server]` starts. It spawns a daemon, and appends
/// its own and the daemon's process id to the file `starts`. Its pages have the title `TITLE`, and
/// a request for `/print?TEXT` makes it print that text and `API_TOKEN`.
#[test]
#[ignore = "it is a server"]
fn runs_the_web_server() {
    let variable = |name| std::env::var(name).unwrap_or_default();
    let daemon = std::process::Command::new("setsid").args(["sleep", "600"]).spawn().unwrap().id();
    let mut starts = std::fs::File::options().create(true).append(true).open("starts").unwrap();
    writeln!(starts, "{} {daemon}", std::process::id()).unwrap();
    let listener = std::net::TcpListener::bind(format!("127.0.0.1:{}", variable("PORT"))).unwrap();
    for mut stream in listener.incoming().flatten() {
        std::thread::spawn(move || {
            let lines = std::io::BufReader::new(&stream).lines().map_while(Result::ok);
            let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            if let Some(text) = request.first().and_then(|line| line.split("/print?").nth(1)) {
                let text = text.trim_end_matches(" HTTP/1.1").replace('+', " ");
                let line = format!("\x1b[31m{text} {} \x07\x1b[0m\n", variable("API_TOKEN"));
                std::io::stderr().write_all(line.as_bytes())?;
            }
            let head = "HTTP/1.1 200 OK\r\ncontent-type: text/html\r\nconnection: close";
            write!(stream, "{head}\r\n\r\n<title>{}</title>", variable("TITLE"))
        });
    }
}

#[resilient_test]
#[rstest::rstest]
async fn visits_the_app(page: Page, #[values(1, 2, 3)] _visitor: u8) -> Result {
    page.sign_in_once("ada", async |page| {
        print_uncaptured("signing in");
        page.goto("/").await?;
        page.evaluate::<()>("document.cookie = 'user=ada'").await
    })
    .await?;
    page.goto("/").await?;
    assert_eq!(page.evaluate::<String>("document.cookie").await?, "user=ada");
    print_uncaptured(&format!("title: {}", page.title().await?));
    Ok(())
}

#[resilient_test]
async fn visits_the_api(page: Page) -> Result {
    let api = mendwright::web_server("api")?;
    page.goto("/").await?;
    expect(&page).to_have_title(format!("talks to {}", api.port())).await?;
    page.goto(api.url("/")).await?;
    expect(&page).to_have_title("api").await
}

#[resilient_test]
async fn is_flaky(page: Page) -> Result {
    static IS_FIRST: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(true);
    let text =
        if IS_FIRST.swap(false, std::sync::atomic::Ordering::Relaxed) { "Wait" } else { "Go" };
    page.set_content(format!("<button>{text}</button>")).await?;
    expect(page.locator("button")).to_have_text("Go").timeout(Duration::ZERO).await
}

/// The variables `STYLE`, `MASK` and `SUFFIX` change the square, the masked element and insta's
/// snapshot suffix.
#[resilient_test(viewport = "200x100", timeout = "1s")]
async fn has_a_screenshot(page: Page) -> Result {
    let style = std::env::var("STYLE").unwrap_or_default();
    page.set_content(format!(
        "<div style='width: 10px; height: 10px; background: rgb(0, 100, 0); {style}'></div>
         <time style='display: block'></time>
         <script>setInterval(() => document.querySelector('time').innerText = performance.now(), 5)</script>"
    ))
    .await?;
    let mut settings = mendwright::insta::Settings::clone_current();
    settings.set_snapshot_suffix(std::env::var("SUFFIX").unwrap_or_default());
    let _bound = settings.bind_to_scope();
    let mask = std::env::var("MASK").unwrap_or("time".to_owned());
    expect(&page).to_have_screenshot("square").mask(page.locator(mask)).max_diff_pixels(10).await
}

#[resilient_test]
#[rstest::rstest]
async fn one_of_many(
    page: Page,
    #[values(0, 1, 2, 3, 4, 5, 6, 7)] a: u8,
    #[values(0, 1, 2, 3, 4, 5, 6, 7)] b: u8,
) -> Result {
    page.set_content(format!("<p>{a} {b}</p>")).await?;
    expect(page.locator("p")).to_have_text(format!("{a} {b}")).await
}

#[resilient_test]
async fn uses_files_remotely(page: Page) -> Result {
    std::fs::write(
        std::path::Path::new(&std::env::var("CARGO_MANIFEST_DIR").unwrap()).join("note.txt"),
        "from here",
    )?;
    page.set_content(
        "<input type=file onchange='files[0].text().then(text => said.append(text))'><p id=said></p>\
         <a download=list.csv href='data:text/csv,a'>Export</a>",
    )
    .await?;
    page.locator("input").set_input_files("note.txt").await?;
    expect(page.locator("#said")).to_have_text("from here").await?;
    let refused = page.locator("input").set_input_files("tmp").await.unwrap_err();
    assert!(refused.to_string().contains("cannot be given a folder"), "{refused}");
    assert!(page.screenshot().await?.starts_with(b"\x89PNG"));

    page.locator("a").click().await?;
    let download = page.wait_for_download().await?;
    assert_eq!(download.suggested_filename(), "list.csv");
    let refused = download.bytes().await.unwrap_err();
    assert!(refused.to_string().contains("cannot hand over the file"), "{refused}");
    Ok(())
}

#[resilient_test(timeout = "2s")]
async fn checks_beside_a_long_poll(page: Page) -> Result {
    let app = axum::Router::new()
        .route(
            "/",
            axum::routing::get(axum::response::Html("<script>fetch('/updates?since=0')</script>")),
        )
        .route("/updates", axum::routing::get(std::future::pending::<()>));
    mendwright::serve(|listener| axum::serve(listener, app)).await?;
    page.goto("/").await?;
    let started = std::time::Instant::now();
    expect(page.locator("#error")).to_be_hidden().await?;
    print_uncaptured(&format!("whole timeout: {}", started.elapsed() >= Duration::from_secs(2)));
    Ok(())
}

#[resilient_test]
async fn makes_the_app_print_first(page: Page) -> Result {
    page.goto(format!("/print?first:+{}", Secret::new("of-the-first").expose())).await
}

#[resilient_test]
async fn makes_the_app_print_second(page: Page) -> Result {
    page.goto(format!("/print?second:+of-the-first+{}", Secret::new("hunter2").expose())).await?;
    page.locator("#none").click().timeout(Duration::ZERO).await
}

#[resilient_test]
#[should_panic(expected = "these words")]
async fn panics_with_other_words(_page: Page) {
    panic!("something else");
}

#[resilient_test]
#[should_panic(expected = "these words")]
async fn gives_its_panic_a_password(_page: Page) {
    panic!("it was {}", Secret::new("hunter2").expose());
}

#[resilient_test]
async fn compares_a_secret(page: Page) -> Result {
    page.set_content(
        "<input><script>console.error('/a?tok' + 'en=' + 'LOGGED'.toLowerCase())</script>",
    )
    .await?;
    page.locator("input").fill(Secret::new("TYPED".to_lowercase() + "-42")).await?;
    page.evaluate::<String>("'/a?token=written'").await?;
    assert_eq!(page.locator("input").input_value().await?, "other");
    Ok(())
}

#[resilient_test(viewport = "300x100")]
async fn screenshots_a_secret(page: Page) -> Result {
    let html = "<input id=key style='width: 200px'><input type=password style='width: 50px'>
        <p style='margin-top: 200px; width: 100px; overflow: hidden'></p>
        <script>key.oninput = () => document.querySelector('p').innerText = key.value</script>";
    page.set_content(html).await?;
    page.locator("#key").fill(Secret::new(std::env::var("KEY").unwrap_or_default())).await?;
    expect(&page).to_have_screenshot("key").full_page(true).await
}

#[resilient_test]
async fn has_long_snapshot_names(page: Page) -> Result {
    page.set_content("<h1>Long</h1>").await?;
    let name = "ä".repeat(160);
    expect(&page).to_have_screenshot(&name).await?;
    for ending in ["a", "b"] {
        assert_page_snapshot!(page, format!("{name}{ending}")).await?;
    }
    Ok(())
}

/// Returns the peak resident memory of this process, in megabytes.
fn peak_memory() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with("VmHWM:")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap() / 1000
}

#[resilient_test(timeout = "50s")]
async fn sends_large_data(page: Page) -> Result {
    page.set_content("<input type=file>").await?;
    page.locator("input").set_input_files(mendwright::Files::none()).await?;
    let before = peak_memory();
    let bytes = (0..250).collect::<Vec<u8>>().repeat(40_000);
    let file = mendwright::Files::from_bytes("large.bin", "application/octet-stream", bytes);
    page.locator("input").set_input_files(file).await?;
    let check =
        "async it => (await it.files[0].bytes()).filter((byte, at) => byte === at % 250).length";
    assert_eq!(page.locator("input").evaluate::<usize>(check).await?, 10_000_000);
    print_uncaptured(&format!("a file of 10 MB took {} MB", peak_memory() - before));
    assert!(peak_memory() - before < 50);

    let app = axum::Router::new().fallback(async |_: axum::body::Bytes| "done");
    page.goto(mendwright::serve(|listener| axum::serve(listener, app)).await?.url("/")).await?;
    let posts = "async () => { for (let n = 0; n < 40; n++) await fetch('/', { method: 'POST', body: 'x'.repeat(2e6) }) }";
    page.evaluate::<()>(posts).await?;
    print_uncaptured(&format!("with 80 MB of posts it has taken {} MB", peak_memory() - before));
    assert!(peak_memory() - before < 50);
    Ok(())
}
