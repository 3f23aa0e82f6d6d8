//! Tests that accepting a fix for a stale locator does not weaken a test.
//!
//! The fix must also reach the checks (counts and assertions of absence) that use the same
//! selector, since those would otherwise pass whatever the page shows. In a chain of calls, the fix
//! must change only the stale call, which these tests call a link.

use serde_json::{Value, json};

use crate::support::project::{Project, assert_contains_all};
use crate::support::records::merged;
use crate::support::run_files::{check, heal, project_with_source, proposal};

const BANNER: &str = r##"locator("#banner")"##;
const ALERT: &str = "get_by_role(Role::Alert)";
const NOTICE: &str = r##"locator("#notice")"##;

const BANNERS: &str = r##"use mendwright::prelude::*;
fn uses() {
    expect(page.locator("#banner")).to_be_visible();
    expect(page.locator("#banner")).to_be_hidden(); // same test
    expect(page.locator("#banner")).to_have_count(0); // same route
    expect(page.locator("#banner")).to_be_hidden(); // other route
    expect(page.locator("#banner")).to_be_hidden(); // sound in another run
    expect(page.locator("aside").locator("#banner")).to_be_hidden();
    expect(frame.locator("#banner")).to_be_hidden();
    expect(page.locator(format!("#{id}"))).to_be_hidden();
    expect(page.locator("#banner-2")).to_be_hidden();
}"##;

#[test]
fn proved_checks_are_rewritten_and_the_other_uses_are_named() {
    let project = project_with_source("other-uses", BANNERS);
    project.write("tests/pages/mod.rs", "\nconst CLOSE: &str = \"#banner .close\";");
    let banner = |line| project.call(line, BANNER);
    let fixes = [heal(&[banner(3)], ALERT, json!({ "for_checks": NOTICE }))];
    let checks = [
        check(&[banner(4)], "/next"),
        check(&[banner(7)], "/"),
        check(&[project.call(8, r#"locator("aside")"#), banner(8)], "/"),
        merged(check(&[banner(9)], "/"), json!({ "frames": "frame_locator(\"iframe\")." })),
        check(&[project.call_seen_as(10, "locator", BANNER)], "/"),
    ];
    project.write_last_run("heals", json!({ "fixes": fixes, "checks": checks }));
    let checks = [check(&[banner(5)], "/"), check(&[banner(6)], "/admin")];
    project.write_last_run("other", json!({ "checks": checks, "sound": [banner(7)[1]] }));

    let printed = project.run("accept", "", 1);
    assert_contains_all(
        &printed,
        &["+     expect(page.locator(\"#notice\"))", "also rewrites 2 checks"],
    );
    let expected = BANNERS.replacen(BANNER, ALERT, 1).replacen(BANNER, NOTICE, 2);
    assert_eq!(project.read("tests/e2e.rs"), expected);
    let named = printed.lines().filter_map(|line| line.strip_prefix("  tests/")?.split(' ').next());
    assert_eq!(
        Vec::from_iter(named),
        ["e2e.rs:6", "e2e.rs:8", "e2e.rs:9", "e2e.rs:10", "pages/mod.rs:2"]
    );
}

#[test]
fn a_check_that_two_heals_prove_is_rewritten_once() {
    let source = format!("use mendwright::prelude::*;\n{}", format!("p.{BANNER};\n").repeat(3));
    let project = project_with_source("proved-twice", &source);
    let fix = |line| heal(&[project.call(line, BANNER)], ALERT, json!({ "for_checks": NOTICE }));
    let checks = [check(&[project.call(4, BANNER)], "/")];
    project.write_last_run("heals", json!({ "fixes": [fix(2), fix(3)], "checks": checks }));

    assert_contains_all(&project.run("accept", "", 0), &["2 accepted."]);
    let expected = source.replacen(BANNER, ALERT, 2).replace(BANNER, NOTICE);
    assert_eq!(project.read("tests/e2e.rs"), expected);
}

#[test]
fn a_call_that_a_check_shares_gets_a_replacement_safe_for_checks_or_needs_a_review() {
    let shared = |for_checks: Option<&str>| {
        let project = project_with_source("shared-call", &format!("let banner = page.{BANNER};"));
        let calls = [project.call(1, BANNER)];
        let fixes = [heal(&calls, "first()", json!({ "for_checks": for_checks }))];
        project.write_last_run("heals", json!({ "fixes": fixes, "checks": [check(&calls, "/")] }));
        project
    };
    let project = shared(Some(NOTICE));
    project.run("accept", "", 0);
    assert_contains_all(&project.read("tests/e2e.rs"), &[NOTICE]);

    let project = shared(None);
    assert_contains_all(
        &project.run("accept", "", 1),
        &["the fix may find less", "1 left for you"],
    );
    assert_contains_all(&project.read("tests/e2e.rs"), &[BANNER]);
    let printed = project.run("review", "a\n", 1);
    assert_contains_all(
        &printed,
        &["may then find less.", "tests/e2e.rs:1 is also used by a count"],
    );
    assert_contains_all(&project.read("tests/e2e.rs"), &["page.first()"]);
}

const PAGE_OBJECT: &str = r#"fn row(&self, title: &str) { self.page.locator(".row").filter(title) }
fn delete(&self, title: &str) { self.row(title).locator(".btn-delete").click() }
fn is_kept(&self, title: &str) { expect(self.row(title).locator(".btn-delete")).to_have_count(0) }
"#;
const ROW: &str = r#"locator(".row")"#;
const DELETE: &str = r#"locator(".btn-delete")"#;
const ITEM: &str = r#"locator(".item")"#;
const REMOVE: &str = r#"locator(".remove")"#;

/// Returns the three calls that find the delete button in the row with this title. The last call is
/// on `line`.
fn chain(project: &Project, title: &str, line: usize) -> [Value; 3] {
    let filter = project.call_seen_as(1, "filter", &format!("filter({title:?})"));
    [project.call(1, ROW), filter, project.call(line, DELETE)]
}

/// Returns two fixes for the chain that finds a row's delete button: one for its first call, and
/// one for its last.
fn link_fixes(project: &Project, title: &str) -> [Value; 2] {
    let calls = chain(project, title, 2);
    [
        heal(&calls, ITEM, json!({ "kept_after": 2, "for_checks": ITEM })),
        heal(&calls, REMOVE, json!({ "kept": 2, "for_checks": REMOVE })),
    ]
}

#[test]
fn two_stale_links_are_fixed_where_they_are_written_in_one_review_or_two() {
    for answers in [&["a\na\n"][..], &["a\ns\n", "a\n"], &["s\na\n", "a\n"]] {
        let project = project_with_source("two-links", PAGE_OBJECT);
        let checks = [check(&chain(&project, "Milk", 3), "/")];
        project.write_last_run(
            "tea",
            json!({ "fixes": link_fixes(&project, "Tea"), "checks": checks }),
        );
        project.write_last_run("jam", json!({ "fixes": link_fixes(&project, "Jam") }));
        project.remember("tea", &format!("{ROW}.filter(\"Tea\").{DELETE}"));

        for answer in answers {
            project.run("review", answer, 0);
        }
        let expected = PAGE_OBJECT.replace(ROW, ITEM).replace(DELETE, REMOVE);
        assert_eq!(project.read("tests/e2e.rs"), expected, "{answers:?}");
        let carried = format!("{ITEM}.filter(\"Tea\").{REMOVE}");
        assert_contains_all(&project.read("memory/tea.toml"), &[&carried]);
    }
}

#[test]
fn a_link_that_still_matches_in_another_test_is_not_changed() {
    let project = project_with_source("kept-link", PAGE_OBJECT);
    let ([row, _], [_, button]) = (link_fixes(&project, "Tea"), link_fixes(&project, "Jam"));
    project.write_last_run("tea", json!({ "fixes": [row] }));
    project.write_last_run("jam", json!({ "fixes": [button] }));

    let printed = project.run("accept", "", 1);
    assert_contains_all(
        &printed,
        &["last run of e2e::jam", "last run of e2e::tea", "2 left for you."],
    );
    assert_eq!(project.read("tests/e2e.rs"), PAGE_OBJECT);
}

#[test]
fn the_proposal_for_one_link_waits_while_the_heal_of_another_is_accepted() {
    let project = project_with_source("healed-and-proposed-links", PAGE_OBJECT);
    let [row, button] = link_fixes(&project, "Tea");
    let proposals = [proposal(button, "no_match", false)];
    project.write_last_run(
        "tea",
        json!({ "fixes": [row], "proposals": proposals, "ending": "failed" }),
    );

    assert_contains_all(&project.run("accept", "", 1), &["1 accepted.", "1 proposal waits"]);
    assert_eq!(project.read("tests/e2e.rs"), PAGE_OBJECT.replace(ROW, ITEM));
    assert_contains_all(
        &project.run("review", "a\n", 1),
        &["tests/e2e.rs:3 still has \".btn-delete\""],
    );
    assert_contains_all(&project.read("tests/e2e.rs"), &[REMOVE]);
}

const DISMISSES: &str = r##"
#[resilient_test(timeout = "1s")]
async fn dismisses(page: Page) -> Result {
    open(&page).await?;
    expect(page.locator("#banner")).to_be_visible().await?;
    page.get_by_role(Role::Button).name("Dismiss").click().await?;
    expect(page.locator("#banner")).to_be_hidden().await
}
"##;

#[test]
fn in_a_browser_a_check_of_absence_still_fails_after_its_selector_is_fixed() {
    let project = Project::new("dismissed", DISMISSES);
    let app = |id: &str, on_click: &str| {
        let page = format!(
            "<h1>Shop</h1><div role=alert id={id}>Sale today</div>\
             <button onclick='{on_click}'>Dismiss</button>"
        );
        project.write("app.html", &page);
    };
    app("banner", "banner.remove()");
    project.test("", true);
    app("notice", "notice.remove()");
    assert_contains_all(&project.test("", true), &["healed"]);

    assert_contains_all(&project.run("accept", "", 0), &["also rewrites 1 check"]);
    assert!(!project.read("tests/e2e.rs").contains("#banner"));
    project.test("HEAL=off", true);
    app("notice", "");
    assert_contains_all(&project.test("HEAL=off", false), &["to_be_hidden"]);
}

const DELETES: &str = r##"
fn row(page: &Page, title: &str) -> Locator {
    page.locator(".row").filter(title)
}

#[resilient_test(timeout = "1s")]
async fn deletes(page: Page) -> Result {
    open(&page).await?;
    row(&page, "Tea").locator(".btn-delete").click().await?;
    expect(row(&page, "Tea")).to_have_count(0).await?;
    expect(row(&page, "Jam")).to_be_visible().await
}
"##;

#[test]
fn in_a_browser_a_fix_in_a_shared_helper_does_not_hard_code_the_text_of_a_row() {
    let project = Project::new("page-object", DELETES);
    let app = |class: &str| {
        let rows = ["Tea", "Jam", "Milk"].map(|title| {
            format!(
                "<li class={class}><b>{title}</b> \
                 <button class=btn-delete onclick='this.parentNode.remove()'>Delete</button>"
            )
        });
        project.write("app.html", &format!("<h1>Cart</h1><ul>{}</ul>", rows.concat()));
    };
    app("row");
    project.test("", true);
    app("item");
    assert_contains_all(&project.test("", true), &["healed"]);

    assert_contains_all(&project.run("accept", "", 0), &["1 accepted."]);
    let source = project.read("tests/e2e.rs");
    assert_contains_all(
        &source,
        &[".filter(title)\n", r#"row(&page, "Tea").locator(".btn-delete")"#],
    );
    assert!(!source.contains(ROW), "{source}");
    assert_eq!(source.matches("Tea").count(), 2, "{source}");
    project.test("HEAL=off", true);
}
