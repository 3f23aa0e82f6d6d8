//! Tests of the fake clock, `page.clock()`, and that steps still wait for the work that its timers
//! start.

use mendwright::ErrorKind::{Assertion, Usage};
use mendwright::prelude::*;

use crate::support::site::Site;
use crate::support::{BRIEF, assert_error, take_log};

const NOW: &str = "() => new Date().toISOString()";
const MINUTE: Duration = Duration::from_secs(60);

#[resilient_test]
async fn the_date_is_set_in_every_document(page: Page) -> Result {
    let site = Site::new(&[("/in", "<p>")]).await;
    site.put(
        "/",
        &format!(
            "<iframe src={}></iframe><script>first = Date.now()</script>",
            site.foreign_url("/in")
        ),
    );
    page.clock().set_fixed_time("2031-03-09T10:00:00+01:00").await?;
    page.goto(site.url("/")).await?;
    page.evaluate::<()>("new Promise(done => setTimeout(done, 20))").await?;
    for body in [page.locator("body"), page.frame_locator("iframe").locator("body")] {
        assert_eq!(body.evaluate::<String>(NOW).await?, "2031-03-09T09:00:00.000Z");
    }
    let others = "[first === Date.now(), new Intl.DateTimeFormat().format(), new Date(0).getTime(), new Date() instanceof Date, Date().includes('2031')].join()";
    assert_eq!(page.evaluate::<String>(others).await?, "true,3/9/2031,0,true,true");

    page.clock().set_system_time("2040-01-01").await?;
    page.clock().fast_forward(MINUTE * 60).await?;
    page.reload().await?;
    assert!(page.evaluate::<String>(NOW).await?.starts_with("2040-01-01T01:0"));
    page.wait_for_function("Date.now() > first + 20").await?;
    assert_error(page.clock().install("tomorrow").await, Usage, "not a time");
    Ok(())
}

#[resilient_test]
async fn timers_fire_as_the_test_moves_the_clock(page: Page) -> Result {
    let clock = page.clock();
    clock.install("2031-03-09").await?;
    clock.pause_at("2031-03-09T08:00").await?;
    Site::show(&page, "<script>log = []; const since = Date.now(), note = name => log.push(name + (Date.now() - since));
        setInterval(() => note('i'), 1000); clearTimeout(setTimeout(() => note('never'), 10));
        setTimeout(async () => { await null; setTimeout(note, 100, 'b'); note('a') }, 1500); setTimeout(note, 9000, 'late')</script>").await?;
    page.wait_for_settled().timeout(Duration::from_secs(1)).await?;
    assert_eq!(take_log(&page).await?, "");
    clock.run_for(Duration::from_secs(2)).await?;
    assert_eq!(take_log(&page).await?, "i1000 a1500 b1600 i2000");
    clock.fast_forward(MINUTE).await?;
    assert_eq!(take_log(&page).await?, "i62000 late62000");
    assert_eq!(page.evaluate::<String>(NOW).await?, "2031-03-09T08:01:02.000Z");
    assert_error(clock.pause_at("2031-03-09").await, Usage, "past that time");
    clock.resume().await?;
    page.wait_for_function("log.length").await
}

#[resilient_test]
async fn work_that_a_fast_forwarded_timer_starts_is_waited_for(page: Page) -> Result {
    page.clock().install("2031-03-09").await?;
    Site::show(&page, "<script>let round = 0; setInterval(async () => {
        await fetch('/api/delay?ms=200'); document.body.innerHTML = `<p>Round ${++round}` }, 60000)</script>").await?;
    for round in 1..=5 {
        page.clock().fast_forward(MINUTE).await?;
        assert_eq!(page.locator("p").all_text_contents().await?, [format!("Round {round}")]);
    }
    Ok(())
}

#[resilient_test]
async fn a_running_fake_clock_settles_like_a_real_one(page: Page) -> Result {
    page.clock().install("2031-03-09").await?;
    Site::show(&page, "<button onclick=\"setTimeout(() => document.body.innerHTML += '<p>Error', 400)\">Go</button>").await?;
    page.locator("button").click().await?;
    assert_error(
        expect(page.locator("p")).to_be_hidden().timeout(BRIEF * 4).await,
        Assertion,
        "visible",
    );
    Ok(())
}

#[resilient_test]
async fn moving_a_clock_that_was_not_installed_before_goto_is_an_error(page: Page) -> Result {
    Site::show(&page, "<script>setTimeout(() => {}, 60000)</script>").await?;
    assert_error(page.clock().fast_forward(MINUTE).await, Usage, "before goto");
    Ok(())
}
