//! Tests of IndexedDB and session storage in a storage state, and of throttling.

use mendwright::ErrorKind::{Assertion, Script, Unsupported, Usage};
use mendwright::prelude::*;
use mendwright::{Browser, NetworkThrottle, StorageState};
use serde_json::{Value, json};

use crate::support::engines::is_firefox;
use crate::support::site::Site;
use crate::support::{BRIEF, assert_error, show};

/// An app that keeps its database open. It reads the session's token as soon as it starts.
const APP: &str = "<script>
    const token = sessionStorage.token ?? '-';
    const resultOf = request => new Promise(done => request.onsuccess = () => done(request.result));
    const opening = indexedDB.open('app', 3);
    opening.onupgradeneeded = () => {
        opening.result.createObjectStore('users', { keyPath: 'id' }).createIndex('byName', 'name');
        opening.result.createObjectStore('other');
    };
    const database = resultOf(opening);
    const store = async name => (await database).transaction(name, 'readwrite').objectStore(name);
    async function signIn() {
        sessionStorage.token = 't1';
        const user = { id: 1, name: 'Ada', since: new Date(5), key: Uint8Array.of(7), roles: new Set('a') };
        await resultOf((await store('users')).put(user));
        await resultOf((await store('other')).put('dark', ['theme', 1]));
    }
    async function describe() {
        const user = await resultOf((await store('users')).index('byName').get('Ada'));
        const theme = await resultOf((await store('other')).get(['theme', 1]));
        return [token, user ? [user.since.getTime(), user.key[0], user.roles.has('a'), theme] : '-'].join(' ');
    }</script>";

const SIGNED_IN: &str = "t1 5,7,true,dark";

async fn open_and_describe(page: &Page, site: &Site) -> Result<String> {
    page.goto(site.url("/")).await?;
    page.evaluate("describe()").await
}

#[resilient_test]
async fn databases_and_session_storage_are_saved_and_restored(
    page: Page,
    browser: Browser,
) -> Result {
    let site = Site::show(&page, APP).await?;
    page.evaluate::<()>("signIn()").await?;
    let context = page.context();
    // A fake clock replaces the class `Date`.
    context.clock().install("2030-01-01T00:00:00Z").await?;
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("state.json");
    context.storage_state().await?.save(&file)?;
    let without = context.storage_state().indexed_db(false).session_storage(false).await?;
    assert_eq!(without, StorageState::default());

    let again = browser.new_context().storage_state(&file).await?.new_page().await?;
    assert_eq!(open_and_describe(&again, &site).await?, SIGNED_IN);
    let second_tab = again.context().new_page().await?;
    assert_eq!(open_and_describe(&second_tab, &site).await?, "- 5,7,true,dark");
    // What the app removes does not come back, or a broken sign-out could not be told apart.
    again.evaluate::<()>("sessionStorage.clear()").await?;
    assert_eq!(open_and_describe(&again, &site).await?, "- 5,7,true,dark");

    // A state replaces what an open page has. This file is from before databases were saved.
    let items = json!([{ "name": "user", "value": "ada" }]);
    let old =
        json!({ "cookies": [], "origins": [{ "origin": site.url(""), "localStorage": items }] });
    std::fs::write(&file, old.to_string())?;
    context.set_storage_state(&StorageState::load(&file)?).await?;
    assert_eq!(open_and_describe(&page, &site).await?, "- -");
    assert_eq!(page.evaluate::<String>("localStorage.user").await?, "ada");

    page.evaluate::<()>("store('other').then(it => resultOf(it.put(new Blob(), 1)))").await?;
    assert_error(context.storage_state().indexed_db(true).await, Script, "class Blob");
    let state = serde_json::to_value(context.storage_state().await?)?;
    assert_eq!(state["origins"][0]["indexedDB"], Value::Null);
    Ok(())
}

#[resilient_test]
async fn a_sign_in_hands_on_databases_and_session_storage(page: Page) -> Result {
    let site = Site::new(&[("/", APP)]).await;
    // The sign-in has a context of its own, in which the test's functions and mocks work too.
    page.expose_function("code", async |()| Ok(7)).await?;
    page.route_web_socket("**/live", |socket| socket.send("hello")).await?;
    page.sign_in_once("user without cookies", async |page| {
        page.goto(site.url("/")).await?;
        assert_eq!(page.evaluate::<u8>("code()").await?, 7);
        let greeting = "new Promise(done => new WebSocket('/live').onmessage = e => done(e.data))";
        assert_eq!(page.evaluate::<String>(greeting).await?, "hello");
        page.evaluate("signIn()").await
    })
    .await?;
    assert_eq!(open_and_describe(&page, &site).await?, SIGNED_IN);
    Ok(())
}

#[resilient_test]
async fn session_storage_does_not_come_back(page: Page) -> Result {
    let sign_out = "<script>name = sessionStorage.user; sessionStorage.clear(); location.replace('/')</script>";
    let site = Site::new(&[("/", ""), ("/sign-out", sign_out)]).await;
    let items = json!([{ "name": "user", "value": "ada" }]);
    let state = json!({ "origins": [{ "origin": site.url(""), "sessionStorage": items }] });
    page.context().set_storage_state(&serde_json::from_value(state)?).await?;
    page.goto(site.url("/sign-out")).await?;
    assert_eq!(page.evaluate::<String>("`${name} ${sessionStorage.length}`").await?, "ada 0");

    page.evaluate::<()>("sessionStorage.user = 'grace'").await?;
    page.goto("about:blank").await?;
    page.context().set_storage_state(&StorageState::default()).await?;
    page.goto(site.url("/")).await?;
    assert_eq!(page.evaluate::<u8>("sessionStorage.length").await?, 0);
    Ok(())
}

#[resilient_test]
async fn the_tokens_in_a_storage_state_are_masked(page: Page) -> Result {
    let site = Site::new(&[]).await;
    let user = json!({ "access_token": "local0123456789", "author": "author0123456789" });
    let record =
        json!({ "key": 1, "valueEncoded": { "o": [{ "k": "idToken", "v": "base0123456789" }] } });
    let state = json!({ "origins": [{
        "origin": site.url(""),
        "localStorage": [{ "name": "user", "value": user.to_string() }],
        "sessionStorage": [{ "name": "jwt", "value": "session0123456789" }],
        "indexedDB": [{ "name": "app", "version": 1, "stores": [{ "name": "users", "records": [record] }] }],
    }] });
    page.context().set_storage_state(&serde_json::from_value(state)?).await?;
    show(&page, "<p>local0123456789 session0123456789 base0123456789 author0123456789").await?;
    let outcome = expect(page.locator("p")).to_have_text("other").timeout(BRIEF).await;
    assert_error(outcome, Assertion, "[secret] [secret] [secret] author0123456789");
    Ok(())
}

#[resilient_test]
async fn the_network_and_the_processor_are_throttled(page: Page) -> Result {
    let site = Site::show(&page, "").await?;
    let context = page.context();
    let stopped = NetworkThrottle { download_kbps: Some(0), ..NetworkThrottle::default() };
    assert_error(context.throttle_network(stopped).await, Usage, "use `set_offline`");
    assert_error(page.throttle_cpu(0.5).await, Usage, "from 1 to 100");
    let slow =
        NetworkThrottle { latency: Duration::from_millis(200), ..NetworkThrottle::default() };
    if is_firefox() {
        assert_error(context.throttle_network(slow).await, Unsupported, "throttling the network");
        assert_error(page.throttle_cpu(4).await, Unsupported, "throttling the processor");
        // A refused setting is not tried again for later pages.
        return context.new_page().await?.goto(site.url("/")).await;
    }
    context.throttle_network(slow).await?;
    let later = context.new_page().await?;
    later.goto(site.url("/")).await?;
    let time_request = "async () => {
        const start = performance.now();
        await fetch('/');
        return performance.now() - start;
    }";
    for page in [&page, &later] {
        assert!(page.evaluate::<f64>(time_request).await? >= 190.0);
    }
    context.throttle_network(NetworkThrottle::default()).await?;

    // The slowdown is not measured, since other work on the machine has as large an effect.
    page.throttle_cpu(2).await?;
    assert_eq!(page.evaluate::<u8>("1 + 1").await?, 2);
    Ok(())
}
