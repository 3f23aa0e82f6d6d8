//! Tests of `init` in a package with a Rust front end. Nothing is built here: `scripts/test-leptos`
//! runs a real app.

use crate::support::project::{Project, assert_contains_all};

#[test]
fn init_sets_up_a_front_end_for_the_host_only_and_replaces_nothing() {
    let project = Project::empty("front-end");
    let package = |name| format!("[package]\nname = '{name}'\nedition = '2024'\n");
    // A local crate stands in for Yew, so that Cargo needs no download.
    project.write("yew/Cargo.toml", &package("yew"));
    project.write("yew/src/lib.rs", "");
    let manifest = package("shop") + "[workspace]\n[dependencies]\nyew = { path = 'yew' }\n";
    project.write("Cargo.toml", &manifest);
    project.write("src/main.rs", "");
    project.write("index.html", "");

    assert_contains_all(
        &project.run("init", "", 0),
        &["Found a Yew app that Trunk builds", "cargo install --locked trunk"],
    );
    let host_only = r#"cfg(not(target_arch = "wasm32"))"#;
    let dependency = format!("[target.'{host_only}'.dev-dependencies]\nmendwright = ");
    assert_contains_all(&project.read("Cargo.toml"), &[&dependency]);
    assert_contains_all(&project.read("mendwright.toml"), &["\n[web_server]\n", "trunk serve"]);
    let first_test = project.read("tests/e2e.rs");
    assert_contains_all(&first_test, &[&format!("#![{host_only}]"), r#"page.goto("/")"#]);

    let own_settings = "timeout = '9s'";
    project.write("mendwright.toml", own_settings);
    assert_contains_all(
        &project.run("init", "", 0),
        &["Kept mendwright.toml", "put this in mendwright.toml:\n\n[web_server]\n"],
    );
    assert_eq!(project.read("mendwright.toml"), own_settings);
}
