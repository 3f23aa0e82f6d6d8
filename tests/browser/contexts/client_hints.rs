//! Tests that the user agent client hints (`navigator.userAgentData` and the `Sec-CH-UA-*` headers)
//! match the emulated device or user agent.

use mendwright::Browser;
use mendwright::prelude::*;

use crate::support::fetch_text;
use crate::support::site::Site;

const HINTS: &str = "navigator.userAgentData.getHighEntropyValues(['model', 'platformVersion'])
    .then(it => [it.platform, it.mobile, it.model, it.brands.some(b => b.brand == 'Chromium')].join())";

/// Returns the hints that a document sees, as `platform,mobile,model,is Chromium`. Asserts that a
/// worker of the document and the request headers agree with them.
async fn hints_of(page: &Page) -> Result<String> {
    Site::show(page, "").await?.put("/worker.js", &format!("{HINTS}.then(postMessage)"));
    let hints: String = page.evaluate(HINTS).await?;
    let of_worker = "new Promise(done => new Worker('/worker.js').onmessage = it => done(it.data))";
    assert_eq!(page.evaluate::<String>(of_worker).await?, hints);
    let platform = hints.split(',').next().unwrap();
    assert_eq!(
        fetch_text(page, "/api/echo?header=sec-ch-ua-platform").await?,
        format!("GET {platform:?}")
    );
    let mobile = u8::from(hints.split(',').nth(1) == Some("true"));
    assert_eq!(
        fetch_text(page, "/api/echo?header=sec-ch-ua-mobile").await?,
        format!("GET ?{mobile}")
    );
    Ok(hints)
}

#[resilient_test(locale = "de-DE")]
async fn a_page_keeps_the_browsers_own_hints(page: Page) -> Result {
    let system = match std::env::consts::OS {
        "macos" => "macOS",
        "windows" => "Windows",
        _ => "Linux",
    };
    assert_eq!(hints_of(&page).await?, format!("{system},false,,true"));
    assert!(fetch_text(&page, "/api/echo?header=accept-language").await?.starts_with("GET de-DE"));
    Ok(())
}

#[resilient_test]
async fn a_device_or_a_user_agent_brings_its_own_hints(browser: Browser) -> Result {
    let windows = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) Chrome/150.0.0.0 Safari/537.36";
    for (context, expected) in [
        (browser.new_context().device("Pixel 7"), "Android,true,Pixel 7,true"),
        (browser.new_context().device("Galaxy Tab S9"), "Android,false,SM-X710,true"),
        (browser.new_context().device("iPhone 15"), "iOS,true,,true"),
        (browser.new_context().user_agent(windows), "Windows,false,,true"),
    ] {
        assert_eq!(hints_of(&context.await?.new_page().await?).await?, expected);
    }
    Ok(())
}

#[resilient_test(device = "Pixel 7")]
async fn shared_workers_and_service_workers_are_on_the_device_too(page: Page) -> Result {
    let report = format!(
        "const report = async port => port.postMessage([
            await {HINTS},
            /Pixel/.test(navigator.userAgent),
            /Pixel/.test(await (await fetch('/api/echo?header=user-agent')).text()),
        ].join());
        onconnect = event => report(event.ports[0]);
        onmessage = event => report(event.source);"
    );
    Site::show(&page, "").await?.put("/worker.js", &report);
    for ask in [
        "new SharedWorker('/worker.js').port.onmessage = it => done(it.data)",
        "navigator.serviceWorker.onmessage = it => done(it.data);
         navigator.serviceWorker.register('/worker.js');
         navigator.serviceWorker.ready.then(it => it.active.postMessage(''))",
    ] {
        let answer: String = page.evaluate(format!("new Promise(done => {{ {ask} }})")).await?;
        assert_eq!(answer, "Android,true,Pixel 7,true,true,true", "{ask}");
    }
    Ok(())
}
