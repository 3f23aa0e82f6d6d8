//! Tests of settling: before a step acts or reads, it waits for the page's pending work, such as
//! timers, requests, animations and workers, but not for background work that never ends.

use mendwright::ErrorKind::{Assertion, Timeout};
use mendwright::prelude::*;
use rstest::rstest;

use crate::support::site::Site;
use crate::support::{BRIEF, assert_error, show};

/// The start of most pages in this file. In its script, `finish` sets `#out` to "done", `ask` sends
/// a request that takes `ms` milliseconds, and `hop` runs a function in a later task.
const PAGE_WITH_HELPERS: &str = "<button id=go>Go</button><p id=out>working</p><p id=noise></p><script>
    const finish = () => out.textContent = 'done';
    const sleep = ms => new Promise(resolve => setTimeout(resolve, ms));
    const ask = (ms, body = '') => fetch(`/api/delay?ms=${ms}&body=${body}`).then(r => r.text());
    const xhr = (url, then) => { const r = new XMLHttpRequest(); r.onreadystatechange = () => r.readyState == 4 && then(); r.open('GET', url); r.send() };
    const hop = then => { const c = new MessageChannel(); c.port1.onmessage = then; c.port2.postMessage(0) };
    </script>";

/// Makes the page scrollable, with a field below the fold.
const TALL: &str = "<p style=height:4000px></p><input id=far>";

async fn open(page: &Page, script: &str) -> Result<Site> {
    let site = Site::new(&[
        ("/", &format!("<!doctype html>{PAGE_WITH_HELPERS}<script>{script}</script>")),
        ("/worker.js", "onmessage = () => fetch('/api/delay?ms=400').then(() => postMessage(0))"),
        ("/module.js", "import '/inner.js'"),
        ("/inner.js", "export {}"),
        ("/done", "<p id=out>done</p>"),
    ])
    .await;
    page.goto(site.url("/")).await?;
    Ok(site)
}

/// Reads `#out`. A read waits for pending work and then reads once, without retrying, so "done"
/// shows that the work was waited for.
async fn outcome(page: &Page) -> Result<String> {
    page.locator("#out").text_content().await
}

#[resilient_test]
#[rstest]
#[case::timer("setTimeout(finish, 700)")]
#[case::timers_in_a_row("sleep(200).then(() => sleep(200)).then(() => sleep(200)).then(finish)")]
#[case::requests_in_a_row("ask(200).then(() => ask(200)).then(() => ask(201)).then(finish)")]
#[case::xhr("xhr('/api/delay?ms=500', () => xhr('/api/delay?ms=300', finish))")]
#[case::debounce_then_request(
    "sleep(300).then(() => ask(300)).then(() => sleep(100)).then(finish)"
)]
#[case::task_hops("hop(() => hop(() => hop(() => ask(300).then(finish))))")]
#[case::frames("requestAnimationFrame(() => requestAnimationFrame(() => ask(200).then(finish)))")]
#[case::animation("out.animate({ opacity: [0, 1] }, 500).onfinish = finish")]
#[case::intersection(
    "new IntersectionObserver(() => ask(200).then(finish)).observe(document.body.appendChild(new Image))"
)]
#[case::script(
    "document.head.append(Object.assign(document.createElement('script'), { src: '/api/delay?ms=500', onload: finish }))"
)]
#[case::module("import('/module.js').then(finish)")]
#[case::image("Object.assign(new Image, { onerror: finish, src: '/api/delay?ms=500' })")]
#[case::worker("const w = new Worker('/worker.js'); w.onmessage = finish; w.postMessage(0)")]
#[case::cache("caches.open('c').then(cache => cache.match('/')).then(() => ask(200)).then(finish)")]
#[case::pauses_between_requests(
    "(async () => { for (const step of 'abc') await ask(20, step), await sleep(200); finish() })()"
)]
#[case::piped_chunks(
    "fetch('/api/sse').then(r => r.body.pipeTo(new WritableStream({ write(chunk) { if (chunk.includes(50)) throw 0 } }))).catch(finish)"
)]
#[case::posted_slices(
    "let left = 40; onmessage = () => { for (const end = Date.now() + 3; Date.now() < end;); left-- ? postMessage(0) : finish() }; postMessage(0)"
)]
#[case::database("indexedDB.open('d').onsuccess = finish")]
#[case::redirect("sleep(100).then(() => location = '/api/redirect?to=/done')")]
#[case::rows_arriving(
    "let n = 0, t = setInterval(() => { noise.append(new Image); if (++n == 8) clearInterval(t), finish() }, 60)"
)]
async fn pending_work_is_waited_for(
    page: Page,
    #[case] work: &str,
    #[values(true, false)] by_click: bool,
) -> Result {
    let _site = open(
        &page,
        &if by_click { format!("go.onclick = () => {{ {work} }}") } else { work.to_owned() },
    )
    .await?;
    if by_click {
        page.locator("#go").click().await?;
    }
    assert_eq!(outcome(&page).await?, "done");
    Ok(())
}

/// Chromium reports no end for the request for such a worker's script.
#[resilient_test]
#[rstest]
#[case::terminated("start().terminate(); finish()")]
#[case::started_again(
    "start().terminate(); const w = start(); w.onmessage = finish; w.postMessage(0)"
)]
#[case::page_left("start(); sleep(100).then(() => location = '/done')")]
async fn a_worker_that_ends_before_it_runs_leaves_no_pending_work(
    page: Page,
    #[case] work: &str,
) -> Result {
    let start = "const start = () => new Worker('/worker.js?slow=500');";
    let _site = open(&page, &format!("{start} go.onclick = () => {{ {work} }}")).await?;
    page.locator("#go").click().await?;
    assert_eq!(outcome(&page).await?, "done");
    let failure = expect(page.locator("#out")).to_be_hidden().timeout(BRIEF).await.unwrap_err();
    assert!(!failure.to_string().contains("GET http"), "{failure}");
    Ok(())
}

#[resilient_test]
#[rstest]
#[case::slower_than_a_long_poll("ask(3500).then(finish)")]
#[case::job_polled_until_done(
    "(async () => { for (let n = 0; n < 4; n++) await ask(50), await sleep(100); finish() })()"
)]
#[case::chunks_in_a_loop(
    "fetch('/api/sse').then(async r => { for await (const chunk of r.body) if (chunk.includes(50)) break; finish() })"
)]
#[case::countdown("let n = 3, t = setInterval(() => --n || (clearInterval(t), finish()), 300)")]
#[case::runs(
    "history.pushState(0, '', '#a'); onpopstate = () => ask(200).then(finish); history.back()"
)]
#[case::form(
    "document.body.appendChild(Object.assign(document.createElement('form'), { action: '/done' })).submit()"
)]
async fn work_that_input_started_is_waited_for_longer(page: Page, #[case] work: &str) -> Result {
    let _site = open(&page, &format!("go.onclick = () => {{ {work} }}")).await?;
    page.locator("#go").click().await?;
    assert_eq!(outcome(&page).await?, "done");
    Ok(())
}

#[resilient_test]
#[rstest]
#[case::event_stream("new EventSource('/api/sse').onmessage = e => noise.textContent = e.data")]
#[case::fetched_stream(
    "fetch('/api/sse').then(async r => { for (const reader = r.body.getReader(); ;) await reader.read() })"
)]
#[case::beacon("navigator.sendBeacon('/api/hang')")]
#[case::long_poll("fetch('/api/hang')")]
#[case::rearming_long_poll("(async () => { for (let n = 0; ; n++) await ask(400, Date.now()) })()")]
#[case::rearming_xhr("(function poll() { xhr('/api/delay?ms=300', poll) })()")]
#[case::overlapping_polls("setInterval(() => ask(500, Math.random()), 100)")]
#[case::counted_polls("let n = 0; setInterval(() => ask(500, n++), 100)")]
#[case::poll_through_tasks("(function poll() { ask(200).then(() => hop(poll)) })()")]
#[case::clock(
    "(function tick() { noise.textContent = Date.now(); setTimeout(() => tick(), 100 + Math.random() * 50) })()"
)]
#[case::sleeping_loop("(async () => { for (;;) await sleep(100) })()")]
#[case::watchdog(
    "let t; setInterval(() => { clearTimeout(t); t = setTimeout(finish, 1000) }, 100)"
)]
#[case::frame_loop(
    "(function f(t) { noise.style.width = t % 99 + 'px'; requestAnimationFrame(f) })()"
)]
#[case::endless_animation(
    "noise.animate({ opacity: [0, 1] }, { duration: 300, iterations: Infinity })"
)]
#[case::restarted_animation("setInterval(() => noise.animate({ opacity: [0, 1] }, 400), 200)")]
#[case::long_timer("setTimeout(finish, 60000)")]
#[case::pixel("setInterval(() => new Image().src = '/api/delay?ms=300&t=' + Date.now(), 100)")]
async fn background_work_is_not_waited_for_and_hides_no_real_work(
    page: Page,
    #[case] noise: &str,
) -> Result {
    let _site =
        open(&page, &format!("go.onclick = () => ask(600, 'real').then(finish); {noise}")).await?;
    page.wait_for_settled().timeout(Duration::from_secs(15)).await?;
    page.locator("#go").click().await?;
    assert_eq!(outcome(&page).await?, "done");
    page.wait_for_settled().await?;
    expect(page.locator("#error")).to_be_hidden().await
}

#[resilient_test]
async fn endless_messages_do_not_hide_work_that_a_click_splits_into_tasks(page: Page) -> Result {
    let script = "var beats = 0; setInterval(() => postMessage(++beats), 100);
        const slice = left => left ? hop(() => { for (const end = Date.now() + 4; Date.now() < end;); slice(left - 1) }) : finish();
        go.onclick = () => slice(60)";
    let _site = open(&page, script).await?;
    page.wait_for_function("beats > 20").await?;
    page.locator("#go").click().await?;
    assert_eq!(outcome(&page).await?, "done");
    Ok(())
}

#[resilient_test]
async fn a_request_that_a_click_starts_through_a_stream_is_waited_for(page: Page) -> Result {
    let script = "const clicks = new ReadableStream({ start: queue => void (go.onclick = () => queue.enqueue(1)) });
        (async () => { for await (const _ of clicks) await ask(3500), finish() })()";
    let _site = open(&page, script).await?;
    page.locator("#go").click().await?;
    expect(page.locator("#error")).to_be_hidden().timeout(Duration::from_secs(10)).await?;
    assert_eq!(page.locator("#out").text_content().settle(false).await?, "done");
    Ok(())
}

#[resilient_test]
async fn a_repeated_action_is_not_taken_for_polling(page: Page) -> Result {
    let _site = open(
        &page,
        "let n = 0; go.onclick = () => hop(() => ask(150).then(() => out.textContent = ++n))",
    )
    .await?;
    for round in 1..=7 {
        page.locator("#go").click().await?;
        assert_eq!(outcome(&page).await?, round.to_string());
    }
    Ok(())
}

#[resilient_test]
async fn a_click_that_sends_the_same_request_as_a_poll_is_waited_for(page: Page) -> Result {
    let _site =
        open(&page, "setInterval(() => ask(400), 100); go.onclick = () => ask(400).then(finish)")
            .await?;
    page.locator("#go").click().await?;
    assert_eq!(outcome(&page).await?, "done");
    Ok(())
}

#[resilient_test]
async fn a_debounce_is_waited_for_however_long_the_typing(page: Page) -> Result {
    let script = "let t; document.body.appendChild(document.createElement('input')).oninput = () => {
        for (const end = Date.now() + 40; Date.now() < end;); clearTimeout(t); t = setTimeout(finish, 900) }";
    let _site = open(&page, script).await?;
    page.locator("input").press_sequentially("a".repeat(50)).await?;
    assert_eq!(outcome(&page).await?, "done");
    Ok(())
}

#[resilient_test]
async fn an_unanswered_request_fails_checks_but_not_actions(page: Page) -> Result {
    let _site = open(&page, "go.onclick = () => fetch('/api/hang', { method: 'POST' })").await?;
    page.locator("#go").click().await?;
    let error = page.locator("#error");
    for outcome in [
        expect(&error).to_be_hidden().timeout(BRIEF).await,
        expect(page.locator("p")).to_have_count(2).timeout(BRIEF).await,
        expect(page.locator("#noise")).to_have_text("").timeout(BRIEF).await,
        expect(page.locator("#out")).not().to_have_text("failed").timeout(BRIEF).await,
        assert_page_snapshot!(page).timeout(BRIEF).await,
    ] {
        let error = assert_error(outcome, Timeout, "settle.ignore");
        assert!(error.to_string().contains("POST http://127.0.0.1"), "{error}");
    }
    assert_error(page.wait_for_network_idle().timeout(BRIEF).await, Timeout, "/api/hang");
    expect(&error).to_be_hidden().settle(false).await?;
    expect(page.locator("#out")).to_have_text("working").await?;
    page.locator("#out").click().timeout(BRIEF).await
}

#[resilient_test]
async fn a_long_poll_of_the_next_document_is_not_attributed_to_the_click(page: Page) -> Result {
    let site = open(&page, "go.onclick = () => location = '/next'").await?;
    site.put("/next", "<p>Next</p><script>fetch('/api/hang')</script>");
    page.locator("#go").click().await?;
    expect(page.locator("#go")).to_be_hidden().await
}

#[resilient_test]
async fn a_temporary_state_can_be_asserted_and_clicked(page: Page) -> Result {
    let script = "go.onclick = () => { noise.innerHTML = '<button onclick=finish()>Cancel</button>'; ask(3000).then(() => noise.textContent = '') }";
    let _site = open(&page, script).await?;
    page.locator("#go").click().await?;
    expect(page.get_by_text("Cancel")).to_be_visible().await?;
    page.get_by_text("Cancel").click().settle(false).await?;
    expect(page.locator("#out")).to_have_text("done").await
}

#[resilient_test]
async fn a_click_does_not_wait_for_a_toast_to_disappear(page: Page) -> Result {
    let script = "go.onclick = () => { noise.innerHTML = '<button onclick=finish()>Undo</button>'; setTimeout(() => noise.textContent = '', 3000) }";
    let _site = open(&page, script).await?;
    page.locator("#go").click().await?;
    page.get_by_text("Undo").click().await?;
    expect(page.locator("#out")).to_have_text("done").await
}

#[resilient_test]
async fn waits_work_with_built_ins_replaced_and_timers_frozen(page: Page) -> Result {
    let script = "const real = fetch; go.onclick = async () => { await (await real('/api/delay?ms=400')).text(); finish() };
        for (const name of ['setTimeout', 'setInterval', 'requestAnimationFrame', 'CustomEvent', 'MutationObserver', 'WeakMap', 'Proxy', 'Error']) window[name] = () => 0;
        performance.now = Date.now = () => 0; Reflect.apply = Function.prototype.apply = Function.prototype.call = null;
        Array.prototype[Symbol.iterator] = String.prototype.slice = EventTarget.prototype.dispatchEvent = null; Object.prototype.bubbles = true;";
    let _site = open(&page, script).await?;
    page.locator("#go").click().await?;
    assert_eq!(outcome(&page).await?, "done");
    assert_eq!(page.state().await?.console_errors, [""; 0]);
    Ok(())
}

#[resilient_test]
async fn tracking_work_does_not_change_how_the_page_behaves(page: Page) -> Result {
    let _site = open(&page, "").await?;
    let facts: Vec<String> = page
        .evaluate(
            "async () => [
              `${setTimeout.name} ${fetch.length} ${/native code/.test(fetch)}`,
              await new Promise(r => setTimeout(function (a, b) { r(`${this === window} ${a + b}`) }, 0, 1, 2)),
              await new Promise(r => { clearTimeout(setInterval(() => r('not cleared'))); setTimeout(r, 50, 'cleared') }),
              await new Promise(r => { onunhandledrejection = e => { e.preventDefault(); r(e.reason.name) }; fetch('http://[') }),
              Object.getOwnPropertyNames(window).filter(name => /mendwright/i.test(name)).join(),
            ]",
        )
        .await?;
    assert_eq!(facts, ["setTimeout 1 true", "true 3", "cleared", "TypeError", ""]);
    Ok(())
}

#[resilient_test]
async fn the_dom_is_stable_when_only_a_clock_changes(page: Page) -> Result {
    let script = "setInterval(() => noise.textContent = Date.now(), 50);
        let n = 0, t = setInterval(() => { document.body.append(new Image); if (++n == 50) clearInterval(t), finish() }, 50)";
    let _site = open(&page, script).await?;
    assert_error(page.wait_for_dom_stable().timeout(BRIEF).await, Timeout, "keeps changing");
    page.wait_for_dom_stable().timeout(Duration::from_secs(20)).await?;
    assert_eq!(outcome(&page).await?, "done");
    Ok(())
}

#[resilient_test]
async fn the_screen_is_stable_when_a_canvas_is_done(page: Page) -> Result {
    let script = "const pen = document.body.appendChild(document.createElement('canvas')).getContext('2d');
        document.body.appendChild(document.createElement('input')).focus();
        var x = 0, stop = Infinity; setInterval(() => x < stop && (pen.clearRect(0, 0, 300, 150), pen.fillText(++x, 9, 9)), 20)";
    let _site = open(&page, script).await?;
    assert_error(page.wait_for_screen_stable().timeout(BRIEF).await, Timeout, "keeps changing");
    page.evaluate::<()>("stop = x + 40").await?;
    page.wait_for_screen_stable().timeout(Duration::from_secs(20)).await?;
    assert!(page.evaluate::<bool>("x == stop").await?);
    Ok(())
}

#[resilient_test]
#[rstest]
#[case::retries_at_load(
    "(async () => { for (let n = 0; n < 4; n++) await ask(20), await sleep(100); fail() })()"
)]
#[case::backoff(
    "go.onclick = async () => { for (const ms of [400, 800, 1600]) await ask(20), await sleep(ms); fail() }"
)]
#[case::timer_of_an_earlier_input("go.onclick = () => setTimeout(fail, 2000)")]
async fn an_error_that_is_on_its_way_is_not_missed(page: Page, #[case] work: &str) -> Result {
    let _site =
        open(&page, &format!("const fail = () => noise.textContent = 'Failed'; {work}")).await?;
    if work.contains("onclick") {
        page.locator("#go").click().await?;
    }
    if work.contains("2000") {
        page.locator("#out").hover().await?;
    }
    assert_error(expect(page.locator("#noise")).to_be_hidden().await, Assertion, "visible");
    Ok(())
}

/// Input normally does not wait for an animation frame that only draws. On this page the frame also
/// runs an observer's callback, so input must wait for it.
#[resilient_test]
#[rstest]
#[case::size("new ResizeObserver(note).observe(box)")]
#[case::intersection("new IntersectionObserver(note).observe(box)")]
async fn input_waits_for_the_animation_frame_in_which_an_observer_runs(
    page: Page,
    #[case] observe: &str,
) -> Result {
    let html = format!(
        "<button id=swap>Swap</button><div id=box></div><script>
        let [asked, seen, early] = [0, 0, 0];
        const note = () => seen = asked;
        {observe};
        swap.onclick = () => {{
            early += seen != asked;
            box.innerHTML = ++asked % 2 ? '<p style=height:9px>' : '';
        }};
        </script><style>#box:empty {{ display: none }}</style>"
    );
    show(&page, &html).await?;
    for _ in 0..20 {
        page.locator("#swap").click().await?;
    }
    assert_eq!(page.evaluate::<[u32; 2]>("[asked, early]").await?, [20, 0]);
    Ok(())
}

#[resilient_test]
#[rstest]
#[case::closed_dialog("box.onclose = () => setTimeout(finish, 20); box.show(); box.close()")]
#[case::scrolled_window(
    "noise.append('a'); onscroll = () => setTimeout(finish, 20); scrollTo(0, 1)"
)]
#[case::scrolled_element(
    "noise.append('a'); onscroll = () => setTimeout(finish, 20); document.documentElement.scrollTop = 1"
)]
#[case::view_transition("document.startViewTransition(finish)")]
#[case::slices_after_two_changes(
    "noise.append('a'); await 0; noise.append('b'); await 0;
    const slice = left => left ? hop(() => { for (const end = Date.now() + 2; Date.now() < end;); slice(left - 1) }) : finish();
    slice(40)"
)]
async fn input_waits_for_work_that_the_last_input_deferred(
    page: Page,
    #[case] work: &str,
) -> Result {
    let script = format!(
        "go.onclick = async () => {{ out.textContent = 'working'; {work} }};
        const seen = new Set();
        field.oninput = () => seen.add(out.textContent)"
    );
    let html = format!(
        "<input id=field><dialog id=box></dialog>{PAGE_WITH_HELPERS}{TALL}<script>{script}</script>"
    );
    for _ in 0..8 {
        let _site = Site::show(&page, &html).await?;
        page.locator("#go").click().await?;
        page.locator("#field").fill("mine").await?;
        assert_eq!(page.evaluate::<Vec<String>>("[...seen]").await?, ["done"]);
    }
    Ok(())
}

#[resilient_test]
#[rstest]
#[case::scroll_to_the_focus("far.focus(); onscroll = () => ask(50).then(finish)")]
#[case::new_observer("new IntersectionObserver(() => ask(50).then(finish)).observe(go)")]
#[case::view_transition("document.startViewTransition(finish)")]
async fn a_read_waits_for_work_that_the_next_animation_frame_starts(
    page: Page,
    #[case] work: &str,
) -> Result {
    let script = format!("go.onclick = () => {{ {work} }}");
    for _ in 0..8 {
        let _site =
            Site::show(&page, &format!("{PAGE_WITH_HELPERS}{TALL}<script>{script}</script>"))
                .await?;
        page.locator("#go").click().await?;
        assert_eq!(outcome(&page).await?, "done");
    }
    Ok(())
}

#[resilient_test(timeout = "2500ms")]
async fn a_frame_that_has_hung_is_waited_for_again_once_it_answers(page: Page) -> Result {
    let inner =
        format!("{PAGE_WITH_HELPERS}<script>go.onclick = () => ask(400).then(finish)</script>");
    let outer = "<button id=go>Work</button><iframe src=/inner></iframe><script>
        go.onclick = () => setTimeout(() => { for (const end = Date.now() + 4500; Date.now() < end;); }, 300)</script>";
    let site = Site::new(&[("/", outer), ("/inner", &inner)]).await;
    page.goto(site.url("/")).await?;
    page.locator("#go").click().await?;
    let frame = page.frame_locator("iframe");
    frame.locator("#go").hover().timeout(Duration::from_millis(3500)).await.ok();
    page.evaluate::<()>("0").timeout(Duration::from_secs(20)).await?;
    frame.locator("#go").click().await?;
    assert_eq!(frame.locator("#out").text_content().await?, "done");
    Ok(())
}

#[resilient_test(timeout = "2s")]
async fn an_exposed_call_that_hangs_hides_no_later_one(page: Page) -> Result {
    page.expose_function("pause", async |(ms,): (u64,)| {
        tokio::time::sleep(Duration::from_millis(ms)).await;
        Ok(())
    })
    .await?;
    let _site = open(&page, "pause(1e6); go.onclick = () => pause(400).then(finish)").await?;
    page.locator("#go").click().await?;
    assert_eq!(outcome(&page).await?, "done");
    Ok(())
}

#[resilient_test]
async fn a_page_that_a_style_sheet_transforms_settles(page: Page) -> Result {
    let sheet = "<xsl:stylesheet version='1.0' xmlns:xsl='http://www.w3.org/1999/XSL/Transform'>
        <xsl:template match='/'><html><body><p>Hi</p></body></html></xsl:template></xsl:stylesheet>";
    let document = "<?xml-stylesheet type='text/xsl' href='/sheet.xml'?><a/>";
    let site = Site::new(&[("/a.xml", document), ("/sheet.xml", sheet)]).await;
    page.goto(site.url("/a.xml")).await?;
    page.wait_for_settled().await
}

#[resilient_test]
#[rstest]
async fn work_is_still_tracked_after_a_step_overlaps_the_first_navigation(
    page: Page,
    #[values(true, false)] is_dropped: bool,
) -> Result {
    let html = format!(
        "{PAGE_WITH_HELPERS}<script>go.onclick = () => ask(400).then(finish); fetch('/')</script>"
    );
    let site = Site::new(&[("/", &html)]).await;
    if is_dropped {
        assert!(futures_util::FutureExt::now_or_never(page.title().into_future()).is_none());
        page.goto(site.url("/")).await?;
    } else {
        tokio::try_join!(page.goto(site.url("/")), page.wait_for_response("**/"))?;
    }
    page.locator("#go").click().await?;
    assert_eq!(outcome(&page).await?, "done");
    Ok(())
}

/// The browser reuses the `window` of a frame's initial blank document for the next document of the
/// same origin.
#[resilient_test]
async fn work_is_seen_in_a_frame_that_was_used_before_it_had_loaded(page: Page) -> Result {
    let inner =
        format!("{PAGE_WITH_HELPERS}<script>go.onclick = () => ask(400).then(finish)</script>");
    let outer = "<iframe src=/inner></iframe><script>frames[0].mark = 1</script>";
    let site = Site::new(&[("/", outer), ("/inner", &inner)]).await;
    page.goto(site.url("/")).await?;
    page.frame_locator("iframe").locator("#go").click().await?;
    assert_eq!(page.frame_locator("iframe").locator("#out").text_content().await?, "done");
    Ok(())
}

#[resilient_test]
#[rstest]
#[case::same_origin("window.open('/inner')")]
#[case::no_opener("window.open('/inner', '', 'noopener')")]
#[case::other_site("window.open(`//localhost:${location.port}/inner`)")]
#[case::written("{ const { document } = window.open(); document.write(html); document.close() }")]
#[case::drawn_by_its_opener(
    "{ const { body } = window.open().document; body.innerHTML = '<button id=go>Go</button><p id=out>';
    body.firstChild.onclick = () => setTimeout(() => body.lastChild.append('done'), 400) }"
)]
async fn work_is_seen_in_a_popup(
    page: Page,
    #[case] opening: &str,
    #[values(false, true)] has_clock: bool,
) -> Result {
    if has_clock {
        page.clock().install("2031-03-09T10:00:00Z").await?;
    }
    let inner = format!(
        "{PAGE_WITH_HELPERS}<script>sleep(300).then(() => go.onclick = () => sleep(400).then(finish))</script>"
    );
    let outer = format!(
        "<button id=go>Open</button><script>
        fetch('/inner').then(it => it.text()).then(html => go.onclick = () => {opening})</script>"
    );
    let site = Site::new(&[("/", &outer), ("/inner", &inner)]).await;
    page.goto(site.url("/")).await?;
    page.locator("#go").click().await?;
    let popup = page.wait_for_popup().await?;
    popup.locator("#go").click().await?;
    assert_eq!(outcome(&popup).await?, "done");
    Ok(())
}
