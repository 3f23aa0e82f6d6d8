//! Tests that no locator heals in an app that has not changed, however long its responses take.
//! With `heal = "strict"`, any heal fails the test.

use super::*;

/// Each response takes from 0 to 900 ms, and is rendered a moment after it arrives. Until then, the
/// page shows an element that closely resembles the one that the next step needs.
const APP: &str = "<h1>Articles</h1><button id=load>Load</button><main><p class=hint>By Ada</p></main><script>
    const laters = [queueMicrotask, requestAnimationFrame, setTimeout];
    const drawAfterAnswer = html => async () => {
        await fetch(`/api/delay?ms=${Math.floor(Math.random() * 901)}`);
        laters[Math.floor(Math.random() * 3)].call(window, () => document.querySelector('main').innerHTML = html);
    };
    load.onclick = drawAfterAnswer('<p class=meta>By Ada</p><button class=more onclick=more()>Next</button>');
    const more = drawAfterAnswer('<p class=summary>By Ada</p><button class=last>Next</button>');
    </script>";

#[test]
fn a_strict_test_passes_a_hundred_times_with_answers_at_random_times() {
    let test = async |page: Page| {
        Site::show(&page, APP).await?;
        page.locator("#load").click().await?;
        expect(page.locator("p.meta")).to_have_text("By Ada").await?;
        page.locator(".more").click().await?;
        page.locator(".last").click().await?;
        expect(page.locator("p.summary")).to_be_visible().await
    };
    let cases: Vec<_> = (0..10).map(|number| (format!("runs_{number}"), ())).collect();
    in_parallel(&cases, |()| {
        let runs = TestRuns::new();
        runs.run_with(&[LARGE_POOL], test).unwrap();
        for _ in 0..10 {
            runs.run_with(&[LARGE_POOL, ("heal", "strict")], test).unwrap();
        }
    });
}
