//! Tests of healing from the memory of other tests, which a test does for a locator that its own
//! memory lacks.

use mendwright::__private::MemoryFile;
use mendwright::prelude::*;

use super::helpers::{click, click_marked, show};
use crate::support::site::Site;
use crate::support::test_runs::TestRuns;

/// No spelling leads from `#a7` to the button of `NEW`.
const OLD: &str = "<h1>Cart</h1><button id=a7>Pay</button> <button>Help</button>";
const NEW: &str = "<h1>Cart</h1><button id=z right>Pay</button> <button>Help</button>";
const BRIEF: &[(&str, &str)] = &[("timeout", "700ms")];

fn pass_other_test(runs: &TestRuns, name: &str, html: &str, selector: &str) {
    runs.run_other_test(name, &[], async |page| click(page, html, selector).await).unwrap();
}

fn after_other_test(html: &str, selector: &str) -> TestRuns {
    let runs = TestRuns::new();
    pass_other_test(&runs, "pays", html, selector);
    runs
}

fn file_of_other_test(runs: &TestRuns) -> std::path::PathBuf {
    runs.memory_path().with_file_name("browser.pays.toml")
}

#[test]
fn a_new_test_heals_from_another_tests_memory_and_says_so() {
    let runs = after_other_test(OLD, "#a7");
    let before = std::fs::read(file_of_other_test(&runs)).unwrap();
    runs.run_with(BRIEF, async |page| click_marked(page, NEW, "#a7").await).unwrap();
    assert_eq!(runs.fixes(), [r#"get_by_role(Role::Button).name("Pay").exact()"#]);
    assert!(runs.last_run().fixes[0].reasons.contains(&"that memory is from browser::pays".into()));
    // A heal teaches neither test's memory an element.
    assert!(!runs.memory().contains("likeness"), "{}", runs.memory());
    assert_eq!(std::fs::read(file_of_other_test(&runs)).unwrap(), before);
}

#[test]
fn the_rules_of_evidence_are_the_same() {
    let runs = after_other_test(OLD, "#a7");
    let reworded = NEW.replace("Pay", "Pay later");
    runs.assert_fails("going by the memory of browser::pays", async |page| {
        click(page, &reworded, "#a7").await
    });
    assert_eq!(runs.proposals(), [r#"get_by_role(Role::Button).name("Pay later").exact()"#]);

    let is_done = async |page: Page, class: &str| {
        show(&page, &format!("<ul><li class='{class}'>Milk</ul>")).await?;
        expect(page.locator(".todo.done")).to_be_visible().await
    };
    runs.run_other_test("finishes", &[], async |page| is_done(page, "todo done").await).unwrap();
    runs.assert_fails("not healed", async |page| is_done(page, "todo").await);
}

#[test]
fn tests_that_remember_different_elements_are_a_refusal_in_any_order() {
    let other = "<h1>Cart</h1><button>Pay</button> <button id=a7>Help</button>";
    let without_help = "<h1>Cart</h1><button id=z>Pay</button>";
    for name in ["asks", "wonders"] {
        let runs = after_other_test(OLD, "#a7");
        pass_other_test(&runs, name, other, "#a7");
        let both_renamed = "<h1>Cart</h1><button>Pay now</button> <button>Get help</button>";
        for html in [NEW, without_help, both_renamed] {
            let report = runs
                .assert_fails("other tests disagree", async |page| click(page, html, "#a7").await);
            assert!(
                report.contains(&format!(r#"button "Help" near "Cart" in browser::{name}"#)),
                "{report}"
            );
            assert_eq!(runs.proposals(), [""; 0]);
        }
    }
}

#[test]
fn tests_that_describe_the_same_element_differently_agree() {
    let runs = after_other_test(OLD, "#a7");
    pass_other_test(&runs, "scrolls", &format!("<div style='height: 90px'></div>{OLD}"), "#a7");
    runs.run_with(BRIEF, async |page| click_marked(page, NEW, "#a7").await).unwrap();
}

#[test]
fn a_tests_own_memory_comes_first_and_that_of_others_never_fails_a_locator_that_matches() {
    let swapped = "<h1>Cart</h1><button>Pay</button> <button id=a7>Help</button>";
    let runs = after_other_test(swapped, "#a7");
    runs.assert_passes(async |page| click(page, OLD, "#a7").await);
    runs.assert_passes(async |page| click_marked(page, NEW, "#a7").await);
}

#[test]
fn memory_of_another_route_or_project_and_memory_that_is_off_are_not_used() {
    let runs = after_other_test(OLD, "#a7");
    let settings = [BRIEF[0], ("memory", "off")];
    assert!(runs.run_with(&settings, async |page| click(page, NEW, "#a7").await).is_err());
    runs.assert_fails("no element matches", async |page| {
        let _site = Site::show(&page, NEW).await?;
        page.evaluate::<()>("history.pushState(0, '', '/elsewhere')").await?;
        page.locator("#a7").click().await
    });
    let file = file_of_other_test(&runs);
    std::fs::rename(&file, file.with_file_name("browser.pays@phone.toml")).unwrap();
    runs.assert_fails("no element matches", async |page| click(page, NEW, "#a7").await);
}

#[test]
fn a_renamed_test_tells_the_uses_of_a_locator_apart_by_its_steps() {
    let wizard = async |page: Page, class: &str| {
        let next = "this.textContent = this.textContent == 'Next' ? 'Finish' : 'Done'";
        show(&page, &format!("<h1>Order</h1><button id={class} onclick=\"{next}\">Next</button>"))
            .await?;
        page.locator("#a7").click().await?;
        page.locator("#a7").click().await?;
        expect(page.get_by_text("Done")).to_be_visible().await
    };
    let runs = TestRuns::new();
    runs.run_other_test("old_name", &[], async |page| wizard(page, "a7").await).unwrap();
    runs.run_with(BRIEF, async |page| wizard(page, "z").await).unwrap();
}

#[test]
fn an_accepted_heal_serves_other_tests_for_as_long_as_its_new_locator_is_used() {
    let runs = after_other_test(OLD, "#a7");
    let path = file_of_other_test(&runs);
    let mut file = MemoryFile::read(&path).unwrap().unwrap();
    file.carry_over(r##"locator("#a7")"##, r##"locator("#z")"##);
    file.write(&path).unwrap();
    pass_other_test(&runs, "pays", NEW, "#z");
    runs.run_with(BRIEF, async |page| click_marked(page, NEW, "#a7").await).unwrap();
    pass_other_test(&runs, "pays", NEW, "text=Pay");
    assert!(!std::fs::read_to_string(path).unwrap().contains("a7"));
}

#[test]
fn a_rejection_or_a_damaged_file_of_another_test_prevents_the_heal() {
    let runs = after_other_test(OLD, "#a7");
    runs.run_with(BRIEF, async |page| click(page, NEW, "#a7").await).unwrap();
    let path = file_of_other_test(&runs);
    let mut file = MemoryFile::read(&path).unwrap().unwrap();
    let whole = file.text().unwrap();
    file.reject(&runs.last_run().fixes[0]);
    file.write(&path).unwrap();
    runs.assert_fails("was rejected in a review", async |page| click(page, NEW, "#a7").await);

    std::fs::write(&path, &whole).unwrap();
    std::fs::write(path.with_file_name("browser.merged.toml"), format!("<<<<<<< ours\n{whole}"))
        .unwrap();
    runs.assert_fails("browser.merged.toml is damaged", async |page| click(page, NEW, "#a7").await);
}
