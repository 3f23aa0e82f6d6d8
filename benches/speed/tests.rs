//! Mendwright's half of the speed benchmark, `scripts/bench`. `tests.spec.js` has the same tests
//! for Playwright, call for call. The last test is for `scripts/soak`.

use std::time::{Instant, UNIX_EPOCH};

use mendwright::prelude::*;
use rstest::rstest;

/// A typical short test: adds three tasks to a new list, completes one and deletes one.
async fn use_todo_list(page: Page) -> Result {
    let list = UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    page.goto(format!("/?list={list}")).await?;
    expect(page.get_by_role(Role::Status)).to_have_text("0 left").await?;
    for (count, title) in (1..).zip(["Tea", "Jam", "Bread"]) {
        page.get_by_label("Task").fill(title).await?;
        page.get_by_role(Role::Button).name("Add").click().await?;
        expect(page.get_by_role(Role::Status)).to_have_text(format!("{count} left")).await?;
    }
    page.get_by_role(Role::Checkbox).name("Tea").check().await?;
    expect(page.get_by_role(Role::Status)).to_have_text("2 left").await?;
    page.get_by_role(Role::Listitem).filter("Jam").get_by_role(Role::Button).click().await?;
    expect(page.get_by_role(Role::Listitem)).to_have_count(2).await
}

/// Runs the typical test 30 times. The two unused arguments only multiply the cases.
#[resilient_test]
#[rstest]
async fn todo(
    page: Page,
    #[values(0, 1, 2)] _a: u8,
    #[values(0, 1, 2, 3, 4, 5, 6, 7, 8, 9)] _b: u8,
) -> Result {
    use_todo_list(page).await
}

/// A minimal test, for measuring the time that it takes to start a browser and run one test.
#[resilient_test]
async fn cold_start(page: Page) -> Result {
    page.goto("/steps").await?;
    expect(page.locator("#said")).to_have_text("0").await
}

/// Prints the median of `times` as a line `figure NAME VALUE`, which the benchmark script reads.
fn report(name: &str, mut times: Vec<f64>) {
    times.sort_by(f64::total_cmp);
    println!("\nfigure {name} {}", times[times.len() / 2]);
}

/// Runs a step 41 times, and reports its median duration in milliseconds.
async fn time_step(name: &str, step: impl Fn(u32) -> mendwright::Step) -> Result {
    let mut times = Vec::new();
    for round in 0..41 {
        let began = Instant::now();
        step(round).await?;
        times.push(began.elapsed().as_secs_f64() * 1000.0);
    }
    report(name, times);
    Ok(())
}

/// Times single steps, on a page whose number of elements the variable `ELEMENTS` sets.
#[resilient_test]
async fn steps(page: Page) -> Result {
    page.goto(format!("/steps?elements={}", std::env::var("ELEMENTS").unwrap_or_default())).await?;
    time_step("click", |_| page.locator("#count").click()).await?;
    time_step("fill", |round| page.locator("#field").fill(format!("text {round}"))).await?;
    time_step("text", |_| expect(page.locator("#said")).to_have_text("41")).await?;
    time_step("by_role", |_| page.get_by_role(Role::Button).name("Count").click()).await?;
    time_step("by_text", |_| page.get_by_text("Count").click()).await?;
    time_step("by_label", |round| page.get_by_label("Field").fill(format!("text {round}"))).await
}

/// Measures how long after its appearance a button is clicked. The page records those delays.
#[resilient_test]
async fn appearing(page: Page) -> Result {
    page.goto("/steps").await?;
    for _ in 0..7 {
        page.locator("#arm").click().await?;
        page.locator("#late").click().await?;
    }
    report("appearing", page.evaluate("lags").await?);
    Ok(())
}

/// Times a click and the check of absence that follows it, on the app in `fixtures/streamlit`. The
/// first round is reported separately from the others.
#[resilient_test]
async fn socket_app(page: Page) -> Result {
    page.goto("/").await?;
    let orders = page.get_by_text("Orders:");
    expect(&orders).to_have_text("Orders: 0").timeout(Duration::from_secs(30)).await?;
    let (mut clicks, mut checks) = (Vec::new(), Vec::new());
    let milliseconds = |since: Instant| since.elapsed().as_secs_f64() * 1000.0;
    for count in 1..=8 {
        let began = Instant::now();
        page.get_by_role(Role::Button).name("Order tea").click().await?;
        clicks.push(milliseconds(began));
        let began = Instant::now();
        expect(page.get_by_text("The export failed")).to_be_hidden().await?;
        checks.push(milliseconds(began));
        expect(&orders).to_have_text(format!("Orders: {count}")).await?;
    }
    for (name, times) in [("click", clicks), ("absence", checks)] {
        report(&format!("first_{name}"), times[..1].to_vec());
        report(name, times[1..].to_vec());
    }
    Ok(())
}

/// Runs the typical test `TESTS` times in one process, on two threads, and prints each result for
/// `scripts/soak`. It calls the runner directly, so that it needs no function for each test.
#[test]
#[ignore = "takes minutes"]
fn soak() {
    use mendwright::__private::{TestDefinition, run};

    let count: usize = std::env::var("TESTS").map_or(1000, |count| count.parse().unwrap());
    let work = |numbers: std::iter::StepBy<std::ops::Range<usize>>| {
        for number in numbers {
            let test = TestDefinition {
                path: "speed::soak",
                package_dir: env!("CARGO_MANIFEST_DIR"),
                arguments: Vec::new(),
            };
            let outcome = run(test, |attempt| {
                Box::pin(async move {
                    let page = attempt.get::<Page>().await?;
                    use_todo_list(page).await.map_err(|error| error.to_string())
                })
            });
            let report = outcome.err().map(|report| format!("{report:?}").replace('\n', " | "));
            println!("\nsoaked {number} {}", report.as_deref().unwrap_or("ok"));
        }
    };
    std::thread::scope(|scope| {
        for first in 0..2 {
            scope.spawn(move || work((first..count).step_by(2)));
        }
    });
}
