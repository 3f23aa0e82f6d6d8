//! Tests that the locator which a heal suggests as a fix keeps the meaning of the test, and that a
//! check of absence does not pass merely because its selector is stale (no longer fits the page).

use mendwright::prelude::*;

use super::helpers::show;
use crate::support::test_runs::TestRuns;

/// Returns a list of three notes whose rows and buttons have the given classes. `works` says
/// whether a row's button removes the row.
fn notes([row, button]: [&str; 2], works: bool) -> String {
    let script = if works { "this.parentNode.remove()" } else { "" };
    let row = |title| {
        format!(
            "<li class={row}><b>{title}</b> <button class={button} onclick={script:?}>Delete</button>"
        )
    };
    format!("<h1>Notes</h1><ul>{}</ul>", ["Milk", "Bread", "Tea"].map(row).concat())
}

/// Locates a row by its title, as a page object would: one call in the source serves every row.
fn row(page: &Page, title: &str) -> Locator {
    page.locator(".note").filter(title)
}

#[test]
fn a_fix_replaces_only_the_stale_part_of_a_chain_and_has_no_row_text() {
    let test = async |page: Page, classes| {
        show(&page, &notes(classes, true)).await?;
        row(&page, "Bread").locator(".btn-delete").click().await?;
        expect(page.locator("b")).to_have_count(2).await
    };
    let runs = TestRuns::new();
    runs.assert_passes(async |page| test(page, ["note", "btn-delete"]).await);
    for (classes, stale) in [(["note", "remove"], ".btn-delete"), (["card", "btn-delete"], ".note")]
    {
        runs.assert_passes(async |page| test(page, classes).await);
        let [fix] = &runs.last_run().fixes[..] else { panic!("{:?}", runs.fixes()) };
        let best = &fix.replacements[0];
        let [(replaced, _)] = &fix.calls[fix.replaced_range(best)] else { panic!("{fix:?}") };
        assert_eq!(*replaced, format!("locator({stale:?})"));
        assert!(!best.calls.contains("Bread"), "{}", best.calls);
    }
}

#[test]
fn a_check_of_absence_with_a_stale_selector_fails_by_itself() {
    let test = async |page: Page, class, works| {
        show(&page, &notes([class, "delete"], works)).await?;
        page.get_by_role(Role::Listitem).filter("Bread").get_by_text("Delete").click().await?;
        expect(row(&page, "Bread")).to_be_hidden().await
    };
    let runs = TestRuns::new();
    runs.assert_passes(async |page| test(page, "note", true).await);
    for works in [true, false] {
        runs.assert_fails("the locator is stale", async |page| test(page, "card", works).await);
    }
    runs.assert_passes(async |page| test(page, "note", true).await);
}

#[rstest::rstest]
#[case::chain(|page: &Page| page.locator("ul >> .note:has-text('Bread') >> visible=true"))]
#[case::text(|page: &Page| page.locator(".note:text('Bread roll')"))]
#[case::text_in_has(|page: &Page| page.locator(".note:has(b:has-text('Bread'))"))]
#[case::text_in_is(|page: &Page| page.locator(".note:is(:has-text('Bread'))"))]
#[case::text_in_not(|page: &Page| page.locator(".note:not(:has-text('Milk'))"))]
#[case::list(|page: &Page| page.locator(".note:has-text('Bread'), .memo"))]
#[case::nested(|page: &Page| page.locator("ul").locator(page.locator(".note").filter("Bread")))]
fn a_check_of_absence_with_a_stale_chained_or_nested_locator_fails(
    #[case] bread: fn(&Page) -> Locator,
) {
    let test = async |page: Page, class: &str, script: &str| {
        let rows =
            format!("<li class={class} onclick='{script}'><b>Bread</b> roll<li class={class}>Milk");
        show(&page, &format!("<h1>Notes</h1><ul>{rows}</ul>")).await?;
        page.get_by_text("Bread").click().await?;
        expect(bread(&page)).to_have_count(0).await
    };
    let runs = TestRuns::new();
    runs.assert_passes(async |page| test(page, "note", "this.remove()").await);
    runs.assert_fails("the locator is stale", async |page| test(page, "card", "").await);
}

#[test]
fn a_check_of_absence_holds_when_all_that_it_matched_has_gone() {
    let test = async |page: Page, html: &str| {
        show(&page, html).await?;
        expect(row(&page, "Jam")).to_have_count(0).await
    };
    let runs = TestRuns::new();
    runs.assert_passes(async |page| test(page, &notes(["note", "delete"], true)).await);
    runs.assert_passes(async |page| {
        test(page, "<h1>Notes</h1><ul><li class=empty>No notes</ul>").await
    });
}

#[test]
fn a_failed_count_names_the_part_of_the_chain_that_matched_nothing() {
    TestRuns::new().assert_fails(
        r#"no match     locator(".tag"), after locator(".note")"#,
        async |page| {
            show(&page, &notes(["note", "delete"], true)).await?;
            expect(page.locator(".note").locator(".tag").locator("b")).to_have_count(3).await
        },
    );
}

#[test]
fn a_fix_prefers_a_role_to_a_path_and_has_no_utility_class() {
    for (old, new, fix) in [
        (
            "<div class=a role=alert>Saved</div>",
            "<div class=p-4 role=alert>Saved</div>",
            "get_by_role(Role::Alert)",
        ),
        (
            "<p>Intro</p><p class=a>Saved</p>",
            "<p>Intro</p><p class='mt-4 text-gray-500 outcome'>Saved</p>",
            r#"locator("p.outcome")"#,
        ),
    ] {
        let test = async |page: Page, html: &str| {
            show(&page, &format!("<main><h1>Profile</h1>{html}</main>")).await?;
            expect(page.locator(".a")).to_have_text("Saved").await
        };
        let runs = TestRuns::new();
        runs.assert_passes(async |page| test(page, old).await);
        runs.assert_passes(async |page| test(page, new).await);
        assert_eq!(runs.fixes(), [fix]);
    }
}

#[test]
fn the_fix_for_a_check_of_visibility_keeps_the_text_of_a_message() {
    let test = async |page: Page, class: &str| {
        show(&page, &format!("<h1>Profil</h1><div class={class} role=alert>Gespeichert</div>"))
            .await?;
        expect(page.locator(".erfolg")).to_be_visible().await
    };
    let runs = TestRuns::new();
    runs.assert_passes(async |page| test(page, "erfolg").await);
    runs.assert_passes(async |page| test(page, "p-4").await);
    assert_eq!(runs.fixes(), [r#"get_by_role(Role::Alert).filter("Gespeichert").exact()"#]);
}

#[test]
fn a_locator_still_heals_after_its_fix_was_accepted_for_an_earlier_line() {
    let click_twice = async |page: Page, id: &str, selectors: [&str; 2]| {
        show(&page, &format!("<h1>Cart</h1><button id={id}>Add</button>")).await?;
        page.locator(selectors[0]).click().await?;
        page.locator(selectors[1]).click().await
    };
    let runs = TestRuns::new();
    let accept = |old: &str| {
        let mut file =
            mendwright::__private::MemoryFile::read(&runs.memory_path()).unwrap().unwrap();
        file.carry_over(&format!("locator({old:?})"), r##"locator("#z-10")"##);
        file.write(&runs.memory_path()).unwrap();
    };
    runs.assert_passes(async |page| {
        click_twice(page.clone(), "a-12", ["#a-12"; 2]).await?;
        click_twice(page, "a-13", ["#a-13"; 2]).await
    });
    let half_fixed = async |page| click_twice(page, "z-10", ["#z-10", "#a-12"]).await;
    runs.assert_fails("under another locator", half_fixed);
    accept("#a-13");
    runs.assert_fails("under another locator", half_fixed);
    accept("#a-12");
    runs.assert_passes(half_fixed);
}
