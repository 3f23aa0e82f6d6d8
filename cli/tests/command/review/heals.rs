//! End-to-end tests of `review` and `accept`. Real browser tests pass, the app changes, the tests
//! heal (repair their locators while they run), and the command writes the heals into their source.

use crate::support::project::{Project, assert_contains_all, run_to_end};

/// Returns the app's HTML, in which every id and class starts with `prefix`.
fn app(prefix: &str) -> String {
    format!(
        "<h1>Profile</h1><form><label>Name <input id={prefix}1></label>\
         <button type=button id={prefix}2 onclick=\"said.textContent = 'Saved'\">Save</button>\
         <button type=button id={prefix}3>Cancel</button></form><p id=said></p>\
         <ul><li><b>Tea</b> <a href=#t class={prefix}4>Remove</a><li><b>Jam</b> <a href=#j id={prefix}5 class={prefix}4>Remove</a></ul>\
         <iframe id={prefix}6 title=Help srcdoc='<h2>Help</h2><button id={prefix}7>Ask</button>'></iframe>"
    )
}

/// Creates a project whose tests have passed, and then passed again by healing after all ids and
/// classes changed. Also returns the output of the second run.
fn healed(name: &str, tests: &str) -> (Project, String) {
    let project = Project::new(name, tests);
    project.write("app.html", &app("a"));
    assert!(!project.test("", true).contains("healed"));
    project.write("app.html", &app("z"));
    let printed = project.test("", true);
    (project, printed)
}

/// Tests with locators in many forms: raw strings, chains over several lines, macro calls, frames
/// and a shared helper.
const MANY_SHAPES: &str = r###"
async fn remove(page: &Page, item: &str) -> Result {
    page.get_by_role(Role::Listitem).filter(item).locator(".a4").click().await
}

#[resilient_test]
async fn saves(page: Page) -> Result {
    open(&page).await?;
	/* 名前 */ page.locator(r#"[id="a1"]"#).fill("Ada").await?;
    page.locator("form")
        .locator("#a2") // the only one
        .click()
        .await?;
    expect(page.locator("#said")).to_have_text("Saved").await?;
    assert!(page.locator("#a3").evaluate::<bool>("el => el.textContent == 'Cancel'").await?);
    page.frame_locator("#a6").locator("#a7").click().await?;
    remove(&page, "Jam").await
}

#[resilient_test]
async fn removes(tab: Page) -> Result {
    open(&tab).await?;
    tab.locator("#a5").hover().await?;
    remove(&tab, "Tea").await
}
"###;

#[test]
fn pass_change_the_app_heal_accept_and_pass_without_healing() {
    let (project, printed) = healed("the-loop", MANY_SHAPES);
    assert_contains_all(
        &printed,
        &["healed tests/e2e.rs:15:", "(confidence ", "cargo mendwright review"],
    );
    project.test("HEAL=off TIMEOUT=200ms", false);
    assert_contains_all(&project.test("HEAL=strict", false), &["passed only by healing"]);

    assert_contains_all(
        &project.run("accept", "", 0),
        &["in e2e::removes and 1 more", "7 accepted."],
    );
    mendwright::insta::assert_snapshot!("accepted", project.read("tests/e2e.rs"));
    assert_contains_all(&project.run("accept", "", 0), &["No heal waits"]);
    project.test("HEAL=off MEMORY=read", true);

    // The runs since `accept` have not written to the memory files. So this heals only if `accept`
    // moved the remembered elements over to the new locators.
    let with_links = app("z")
        .replace("<button type=button id=z3>Cancel</button>", "<a href=#c id=z3>Cancel</a>")
        .replace("<button id=z7>Ask</button>", "<a href=#a id=z7>Ask</a>");
    project.write("app.html", &with_links);
    assert_contains_all(
        &project.test("MEMORY=read", true),
        &["(Role::Link).name(\"Cancel\")", "(Role::Link).name(\"Ask\")"],
    );
}

const THREE_STEPS: &str = r##"
#[resilient_test]
async fn saves(page: Page) -> Result {
    open(&page).await?;
    page.locator("#a1").fill("Ada").await?; page.locator("#a2").click().await?;
    page.locator("#a3").click().await
}
"##;

#[test]
fn a_review_accepts_skips_and_rejects() {
    let (project, _) = healed("a-review", THREE_STEPS);
    let coloured = run_to_end(project.mendwright().arg("review").env("CLICOLOR_FORCE", "1"), "", 0);
    assert_contains_all(
        &coloured,
        &["\u{1b}[31m-     page.locator(\"#a1\")", "\u{1b}[32m+ ", "3 skipped."],
    );

    let printed = project.run("review", "what?\na\ns\nr\n", 0);
    assert_contains_all(
        &printed,
        &["Confidence ", "because it has the remembered", "1 accepted, 1 rejected, 1 skipped."],
    );
    assert!(!printed.contains('\u{1b}'));
    // The skipped call is on the same line as the accepted one, so its column has changed.
    assert_contains_all(&project.run("review", "a\n", 0), &["[1/1]", "1 accepted."]);
    assert_contains_all(
        &project.read("tests/e2e.rs"),
        &["name(\"Name\")", "name(\"Save\")", "#a3"],
    );
    assert_contains_all(
        &project.run("stats --json", "", 0),
        &["\"accepted\": 2", "its heal was rejected"],
    );
    assert_contains_all(&project.test("TIMEOUT=1s", false), &["was rejected in a review"]);
}

/// Tests whose heals cannot be written: a constant, a computed selector, and a helper whose locator
/// still matches in another test.
const UNSURE: &str = r##"
const NAME: &str = "#a1";

async fn press_last(page: &Page) -> Result {
    page.locator("#a3").click().await
}

#[resilient_test]
async fn saves(page: Page) -> Result {
    open(&page).await?;
    page.locator(NAME).fill("Ada").await?;
    page.locator(format!("#a{}", 2)).click().await?;
    press_last(&page).await
}

#[resilient_test]
async fn elsewhere(page: Page) -> Result {
    page.set_content("<button id=a3>Done</button>").await?;
    press_last(&page).await
}
"##;

#[test]
fn a_heal_that_cannot_be_written_safely_changes_nothing() {
    let (project, _) = healed("not-sure", UNSURE);
    let source = project.read("tests/e2e.rs");
    let printed = project.run("accept", "", 1);
    assert_contains_all(
        &printed,
        &["+ get_by_role(Role::Textbox)", "last run of e2e::elsewhere", "3 left for you."],
    );
    assert_eq!(printed.matches("a constant or is built at run time").count(), 2);
    assert_eq!(project.read("tests/e2e.rs"), source);

    project.write("tests/e2e.rs", &format!("{source}\n"));
    project.write("output/not-sure/e2e__elsewhere/run.json", "{");
    let printed = project.run("accept", "", 1);
    assert_eq!(printed.matches("the file has changed since the run").count(), 3);
    assert_contains_all(&printed, &["e2e__elsewhere/run.json cannot be read"]);
}

/// A test with a scripted AI model, which advises opening a menu or pressing Escape first.
const ADVISED: &str = r##"
use mendwright::ai::{Provider, ProviderError, Question, Reply};

struct Scripted;

impl Provider for Scripted {
    async fn ask(&self, question: &Question) -> Result<Reply, ProviderError> {
        let line = question.text.lines().find(|line| line.contains(". button \"Actions")).unwrap();
        let number = line.split('.').next().unwrap();
        let one = if question.text.contains("covered") { r#""press_escape""# } else { r#""open""# };
        let moves = format!(r#""moves": [{{ "move": {one}, "element": {number} }}]"#);
        Ok(Reply::new(format!(r#"{{ "reason": "So.", "failure": "unknown", "verdict": "way", {moves}, "confidence": 1 }}"#)))
    }
}

#[resilient_test(timeout = "500ms")]
async fn exports(page: Page) -> Result {
    page.set_ai_provider(Scripted);
    open(&page).await?;
    page.locator("#export").click().await?;
    page.locator("#done").click().await
}
"##;

#[test]
fn a_models_detour_is_written_as_steps_or_can_be_rejected() {
    let project = Project::new("advised", ADVISED);
    project.write(
        "app.html",
        "<body onkeyup='veil.hidden = true'><button aria-haspopup=menu onclick='this.nextSibling.hidden = false'>Actions</button>\
         <button id=export hidden onclick='veil.hidden = false'>Export</button><button id=done>Done</button>\
         <div id=veil hidden style='position: fixed; inset: 0'></div>",
    );
    assert_contains_all(
        &project.test("", true),
        &["+ pressed Escape first", "called the model 2×"],
    );
    assert_contains_all(
        &project.run("review", "a\nr\n", 0),
        &["so add that to the test", "1 accepted, 1 rejected."],
    );
    let steps = "    page.get_by_role(Role::Button).name(\"Actions\").exact().click().await?;\n    page.locator(\"#export\")";
    assert_contains_all(&project.read("tests/e2e.rs"), &[steps]);
    assert_contains_all(
        &project.test("", false),
        &["locator(\"#done\")", "pressed Escape first was rejected", "called the model 1×"],
    );
}
