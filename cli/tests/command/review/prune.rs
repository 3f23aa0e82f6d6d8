//! Tests of `cargo mendwright prune`, which deletes the memory files of tests that no longer exist.

use crate::support::project::{Project, assert_contains_all};

/// Returns the source of a browser test with this name and extra attribute.
fn test(attribute: &str, name: &str) -> String {
    format!(
        "{attribute}\n#[resilient_test]\nasync fn {name}(page: Page) -> Result {{\n\
         open(&page).await?;\npage.locator(\"p\").click().await\n}}\n"
    )
}

#[test]
fn only_the_memory_of_a_deleted_test_is_deleted() {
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
    assert_contains_all(&project.run("prune", "", 2), &["`cargo test` failed"]);
    project.write("tests/e2e.rs", &source);
    assert_contains_all(
        &project.run("prune --dry-run", "", 0),
        &["Would delete tests/mendwright/e2e.goes.toml"],
    );
    assert_eq!(left(), [true; 4]);

    project.write("tests/mendwright/e2e.merged.toml", "<<<<<<< HEAD");
    assert_contains_all(
        &project.run("prune", "", 1),
        &["e2e.merged.toml is damaged", "e2e::gated is not in this build"],
    );
    assert_eq!(left(), [true, true, true, false]);
    assert_eq!(project.read("tests/mendwright/e2e.merged.toml"), "<<<<<<< HEAD");
}

const MODULES: &str = r#"
mod login { #[test] fn smoke() {} #[test] fn moved() {} mod admin { #[test] fn opens() {} } }
mod cart;
#[cfg(feature = "extra")] mod admin { #[test] fn opens() {} }
#[path = "../elsewhere/pay.rs"] mod pay;
mod made {
    macro_rules! tests { ($($name:ident)*) => { $(#[test] fn $name() {})* } }
    tests!(one);
}
#[cfg(feature = "extra")] mod cases { #[rstest] #[case(1)] fn adds(#[case] number: u32) {} }
"#;

#[test]
fn a_test_behind_a_feature_is_not_confused_with_another_of_the_same_name() {
    let project = crate::support::run_files::project_with_source("pruned-modules", MODULES);
    let targets = "[features]\nextra = []\n[[test]]\nname = 'slow'\nrequired-features = ['extra']";
    project.write("Cargo.toml", &format!("{}\n{targets}", project.read("Cargo.toml")));
    let gated = "#[test] fn built() {}\n#[cfg(feature = \"extra\")] #[test] fn smoke() {}";
    for file in ["tests/cart/mod.rs", "elsewhere/pay.rs", "tests/slow.rs"] {
        project.write(file, gated);
    }
    let kept = [
        "e2e::login::smoke",
        "e2e::cart::smoke",
        "e2e::pay::smoke",
        "e2e::admin::opens",
        "e2e::made::one",
        "e2e::cases::adds::case_1",
        "slow::smoke",
    ];
    let gone =
        ["e2e::cart::moved", "e2e::smoke", "e2e::old::smoke", "e2e::made::two", "removed::smoke"];
    let file_of = |test: &str| format!("tests/mendwright/{}.toml", test.replace("::", "."));
    for test in kept.iter().chain(&gone) {
        project.write(&file_of(test), &format!("version = 2\ntest = '{test}'"));
    }
    let printed = project.run("prune", "", 0);
    let left = kept.into_iter().chain(gone).filter(|test| project.0.join(file_of(test)).exists());
    assert_eq!(Vec::from_iter(left), kept, "{printed}");
}
