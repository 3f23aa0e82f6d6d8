//! An agent explores the notes app, writes a test, runs it, and mends it after the app has changed.

use std::path::Path;

use serde_json::json;

use super::agent::{Agent, reference};
use crate::support::project::{Project, assert_contains_all};

/// Creates a project whose web server is a copy of `examples/notes`, in its folder `app`.
fn project_with_notes() -> Project {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let read = |path: &str| std::fs::read_to_string(root.join(path)).unwrap();
    let project = Project::new("mcp-notes", "");
    std::fs::remove_file(project.0.join("tests/e2e.rs")).unwrap();
    project.write("src/lib.rs", "");
    project.write("rustfmt.toml", "use_small_heuristics = 'Max'");
    let sources = ["src/lib.rs", "src/main.rs", "src/store.rs"];
    for file in sources.iter().chain(&["pages/board.html", "pages/board.js", "pages/sign-in.html"])
    {
        project.write(&format!("app/{file}"), &read(&format!("examples/notes/{file}")));
    }
    // The copy has the workspace's versions and profiles, so its dependencies are built already.
    let (manifest, workspace) = (read("examples/notes/Cargo.toml"), read("Cargo.toml"));
    let package = &manifest[..manifest.find("[dev-dependencies]").unwrap()];
    let profiles = &workspace[workspace.find("[profile.").unwrap()..];
    let binary = "[[bin]]\nname = 'copy-of-notes'\npath = 'src/main.rs'";
    project.write("app/Cargo.toml", &format!("{package}{binary}\n[workspace]\n{profiles}"));
    project.write("app/Cargo.lock", &read("Cargo.lock"));
    project.write(
        "mendwright.toml",
        "output_dir = 'output'\nallowed_hosts = []\n[web_server]\n\
         command = 'cargo run --quiet --manifest-path app/Cargo.toml'\ntimeout = '15m'\n\
         url = 'http://127.0.0.1:{port}/sign-in'\nenv = { DATABASE = ':memory:' }",
    );
    project
}

fn id_in(list: &str, kind: &str, locator: &str) -> String {
    let entry = list.split("\n\n").find(|entry| entry.contains(locator)).unwrap();
    entry.split_whitespace().find(|word| word.starts_with(kind)).unwrap().to_owned()
}

#[tokio::test]
async fn an_agent_writes_a_test_of_the_notes_app_and_mends_it() {
    let project = project_with_notes();
    let agent = Agent::connect(&project).await;
    let page = agent.ok("open", json!({ "url": "/sign-in" })).await;
    let sign_in = json!({ "steps": [
        { "action": "fill", "target": reference(&page, "Name"), "value": "ada" },
        { "action": "fill", "target": reference(&page, "Password"), "value": "analytical" },
        { "action": "click", "target": reference(&page, "button") },
    ] });
    let board = agent.ok("act", sign_in).await;
    assert_contains_all(&board, &["POST /sign-in → 303", "status: 0 notes"]);
    let add = |text| {
        json!({ "steps": [
            { "action": "fill", "target": "[name=text]", "value": text },
            { "action": "click", "target": reference(&board, "Add") },
        ] })
    };
    let first = agent.ok("act", add("Buy milk")).await;
    agent.ok("act", add("Call Grace")).await;
    let delete =
        json!({ "action": "click", "target": reference(&first, "Delete"), "dialog": "accept" });
    assert_contains_all(&agent.ok("act", json!({ "steps": [delete] })).await, &["DELETE /api/"]);
    let checks = json!({ "checks": [
        { "expect": "hidden", "target": reference(&first, "listitem") },
        { "expect": "text", "target": reference(&board, "status"), "value": "1 note" },
    ] });
    agent.ok("check", checks).await;
    let existing = "// Someone's own file.\n";
    project.write("tests/notes.rs", existing);
    agent.ok("write_test", json!({ "name": "keeps_notes", "path": "tests/notes.rs" })).await;
    insta::assert_snapshot!("written_test", project.read("tests/notes.rs"));

    assert_contains_all(&agent.ok("run_tests", json!({})).await, &["1 passed"]);
    let progress = agent.client.service().0.lock().unwrap().join("\n");
    assert_contains_all(&progress, &["test keeps_notes ... ok"]);

    // The field gets another name in the markup, which heals. The button gets another text, which
    // only a proposal can follow.
    let edit = |file: &str, old: &str, new: &str| {
        project.write(file, &project.read(file).replace(old, new))
    };
    edit("app/pages/board.html", r#"name="text""#, r#"name="body""#);
    edit("app/pages/board.js", "[name=text]", "[name=body]");
    edit("app/pages/board.html", ">Add<", ">Keep<");
    agent.fails("run_tests", json!({ "filter": "keeps" }), "failed notes::keeps_notes").await;
    let explanation = agent.ok("explain_failure", json!({})).await;
    assert!(explanation.len() < 4000);
    let parts =
        ["click failed", "tests/notes.rs:", "GET /api/boards/home/notes → 200", "Near misses"];
    assert_contains_all(&explanation, &parts);
    assert_contains_all(explanation.split("The page then").nth(1).unwrap(), &[r#"button "Keep""#]);

    let list = agent.ok("review_heals", json!({})).await;
    let proposal = id_in(&list, "proposal-", "Keep");
    agent.ok("review_heals", json!({ "action": "accept" })).await;
    let source = project.read("tests/notes.rs");
    assert!(source.contains(r#".name("New note")"#) && !source.contains("Keep"), "{source}");
    agent.ok("review_heals", json!({ "action": "accept", "ids": [proposal] })).await;
    assert!(project.read("tests/notes.rs").contains(r#"name("Keep")"#));

    // The failed run did not reach the second note's lines, so they take another round.
    agent.fails("run_tests", json!({}), "click failed").await;
    let list = agent.ok("review_heals", json!({})).await;
    let ids = [id_in(&list, "heal-", "New note"), id_in(&list, "proposal-", "Keep")];
    agent.ok("review_heals", json!({ "action": "accept", "ids": ids })).await;
    let mended = agent.ok("run_tests", json!({})).await;
    assert!(mended.contains("1 passed") && !mended.contains("healed"), "{mended}");
}

#[tokio::test]
async fn an_agent_cannot_point_an_assertion_at_another_element() {
    let test = r#"#[resilient_test(timeout = "2s")]
        async fn offers_to_save(page: Page) -> Result {
            open(&page).await?;
            expect(page.get_by_role(Role::Button).name("Save")).to_be_visible().await
        }

        #[resilient_test(timeout = "2s")]
        async fn saves(page: Page) -> Result {
            open(&page).await?;
            let button = page.get_by_text("Save");
            button.click().await?;
            expect(&button).to_be_enabled().await
        }"#;
    let project = Project::new("mcp-assertion", test);
    let app = |label| {
        format!(
            "<h1>Draft</h1><form><input aria-label=Title><button id=go type=button>{label}</button></form>"
        )
    };
    project.write("app.html", &app("Save"));
    let agent = Agent::connect(&project).await;
    agent.ok("run_tests", json!({})).await;
    agent.fails("run_tests", json!({ "filter": "missing" }), "none has run").await;
    project.write("app.html", &app("Store"));
    agent.fails("run_tests", json!({}), "2 failed").await;
    let source = project.read("tests/e2e.rs");
    let list = agent.ok("review_heals", json!({})).await;
    let [id, of_action] = ["get_by_role(Role::Button).name(\"Save", "get_by_text(\"Save"]
        .map(|it| id_in(&list, "proposal-", it));
    for id in [&id, &of_action] {
        agent
            .fails("review_heals", json!({ "action": "accept", "ids": [id] }), "for a person")
            .await;
    }
    let rejected = agent.ok("review_heals", json!({ "action": "reject", "ids": [id] })).await;
    assert_contains_all(&rejected, &["1 rejected"]);
    assert_eq!(project.read("tests/e2e.rs"), source);
}
