use crate::project::{Project, assert_has};

fn test(attribute: &str, name: &str) -> String {
    format!(
        "{attribute}\n#[resilient_test]\nasync fn {name}(page: Page) -> Result {{\n\
         open(&page).await?;\npage.locator(\"p\").click().await\n}}\n"
    )
}

#[test]
fn only_the_memory_of_a_test_that_has_gone_is_deleted() {
    let names = ["stays", "ignored", "gated", "goes"];
    let project = Project::new("pruned", &names.map(|name| test("", name)).concat());
    project.write("app.html", "<p>Text</p>");
    project.test("", true);
    let source = project
        .read("tests/e2e.rs")
        .replace(&test("", "goes"), "")
        .replace(&test("", "ignored"), &test("#[ignore]", "ignored"))
        .replace(&test("", "gated"), &test("#[cfg(feature = \"extra\")]", "gated"));
    let left =
        || names.map(|name| project.0.join(format!("tests/mendwright/e2e.{name}.toml")).exists());

    project.write("tests/e2e.rs", "does not compile");
    assert_has(&project.run("prune", "", 2), &["`cargo test` failed"]);
    project.write("tests/e2e.rs", &source);
    assert_has(
        &project.run("prune --dry-run", "", 0),
        &["Would delete tests/mendwright/e2e.goes.toml"],
    );
    assert_eq!(left(), [true; 4]);

    project.write("tests/mendwright/e2e.merged.toml", "<<<<<<< HEAD");
    assert_has(
        &project.run("prune", "", 1),
        &["e2e.merged.toml is damaged", "e2e::gated is not in this build"],
    );
    assert_eq!(left(), [true, true, true, false]);
    assert_eq!(project.read("tests/mendwright/e2e.merged.toml"), "<<<<<<< HEAD");
}
