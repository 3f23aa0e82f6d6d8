//! What matching and a healed step cost, on a shop's listing of a given size.

use std::time::Instant;

use mendwright::__private::healing::{self, Verdict, capture};
use mendwright::prelude::*;

use crate::test_runs::TestRuns;

const ROUNDS: usize = 9;
const ELEMENTS_IN_A_CARD: usize = 10;

/// `prefix` starts every id and class. Half of the elements are controls or within one.
fn listing(elements: usize, prefix: &str) -> String {
    let card = |number: usize| {
        let name = ["Assam", "Sencha", "Oolong", "Rooibos", "Matcha", "Chai", "Mint"][number % 7];
        format!(
            "<article class={prefix}card><h3><a href=/teas/{number}>{name} no. {number}</a></h3>\
             <p class={prefix}blurb>A tea from lot {number}. <b>{}.50</b></p><div class={prefix}actions>\
             <input type=number aria-label=Amount><button class={prefix}like>Like</button>\
             <button id={prefix}add-{number} class={prefix}add><span>Add to basket</span></button></div></article>",
            number % 20
        )
    };
    format!(
        "<h1>Teas</h1><main>{}</main>",
        (0..elements / ELEMENTS_IN_A_CARD).map(card).collect::<String>()
    )
}

fn median_ms(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1000.0
}

pub fn run() -> Result<(), String> {
    let build = if cfg!(debug_assertions) { "debug" } else { "release" };
    println!(
        "A {build} build; medians of {ROUNDS}\n\nelements  matching  per element  the browser's capture"
    );
    for elements in [200, 2000, 5000, 10_000, 20_000] {
        TestRuns::new()
            .run_with(&[("test_timeout", "1h")], async |page| matching(&page, elements).await)?;
    }
    println!("\nelements  a click as written  healed from memory  ratio");
    for elements in [200, 2000, 20_000] {
        let runs = TestRuns::new();
        click(&runs, &listing(elements, "v1-"))?;
        let (mut written, mut healed) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            written.push(click(&runs, &listing(elements, "v1-"))?);
            healed.push(click(&runs, &listing(elements, "shop-"))?);
        }
        let (written, healed) = (median_ms(written), median_ms(healed));
        println!("{elements:>8}  {written:>15.0} ms  {healed:>15.0} ms  {:>5.1}", healed / written);
    }
    println!("\nbuttons  clicked with memory off  while learning  ratio");
    for buttons in [50, 500] {
        let (plain, learning) = (click_each(buttons, "off")?, click_each(buttons, "update")?);
        println!("{buttons:>7}  {plain:>21.1} s  {learning:>12.1} s  {:>5.1}", learning / plain);
    }
    Ok(())
}

async fn matching(page: &Page, elements: usize) -> Result {
    let target = page.locator("#v1-add-12");
    page.set_content(listing(elements, "v1-")).await?;
    let old = capture(&target, true).await?;
    let remembered = healing::remember(&old, old.matches[0][0]);
    page.set_content(listing(elements, "shop-")).await?;
    let (mut captures, mut matches) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let started = Instant::now();
        let new = capture(&page.locator("#shop-add-12"), false).await?;
        captures.push(started.elapsed());
        let started = Instant::now();
        let healed = healing::heal(&new, Some("#v1-add-12"), &remembered);
        matches.push(started.elapsed());
        assert_eq!(healed, Verdict::Healed(new.matches[0][0]));
    }
    let (captured, matched) = (median_ms(captures), median_ms(matches));
    let each = matched * 1000.0 / elements as f64;
    println!("{elements:>8}  {matched:>5.1} ms  {each:>8.1} µs  {captured:>18.0} ms");
    Ok(())
}

/// The seconds that it takes to click each button of a list, none of which memory has seen.
fn click_each(buttons: usize, memory: &str) -> Result<f64, String> {
    let row = |number| format!("<li>Item {number} <button id=b{number}>Remove</button>");
    let started = Instant::now();
    TestRuns::new().run_with(&[("memory", memory), ("test_timeout", "1h")], async |page| {
        page.set_content(format!("<ul>{}</ul>", (0..buttons).map(row).collect::<String>())).await?;
        for number in 0..buttons {
            page.locator(format!("#b{number}")).click().await?;
        }
        Ok(())
    })?;
    Ok(started.elapsed().as_secs_f64())
}

fn click(runs: &TestRuns, html: &str) -> Result<Duration, String> {
    let mut took = None;
    // Under `strict` a heal is in the run's report, and not printed.
    let report = runs.run_with(&[("heal", "strict")], async |page| {
        page.set_content(html).await?;
        page.wait_for_settled().await?;
        let started = Instant::now();
        page.locator("#v1-add-12").click().await?;
        took = Some(started.elapsed());
        Ok(())
    });
    took.ok_or_else(|| report.err().unwrap_or_default())
}
