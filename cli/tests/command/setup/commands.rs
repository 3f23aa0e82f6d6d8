//! Tests of `init` and `doctor`, of the arguments of `test`, and of the help, the colours and the
//! reading of the workspace, which all commands share.

use crate::support::project::{Project, assert_contains_all, run_to_end};
use crate::support::server::{response, serve};

#[test]
fn init_gives_a_test_that_passes_and_replaces_nothing() {
    let project = Project::new("fresh", "");
    let manifest = project.read("Cargo.toml");
    let without_us: Vec<_> =
        manifest.lines().filter(|line| !line.starts_with("mendwright")).collect();
    project.write("Cargo.toml", &without_us.join("\n"));
    project.write("src/lib.rs", "");
    for file in ["mendwright.toml", "tests/e2e.rs"] {
        std::fs::remove_file(project.0.join(file)).unwrap();
    }
    assert_contains_all(
        &project.run("init", "", 0),
        &["Added mendwright", "Created mendwright.toml", "Created tests/e2e.rs"],
    );

    let test = |arguments: &str, code| {
        let mut command = project.mendwright();
        command
            .env("MENDWRIGHT_OUTPUT_DIR", "output")
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY");
        // Turn on the feature that the other scratch projects have, so that their build is reused.
        run_to_end(
            command.args(arguments.split(' ').flat_map(|word| match word {
                "test" => vec![word, "--features=mendwright/age"],
                _ => vec![word],
            })),
            "",
            code,
        )
    };
    assert_contains_all(&test("test --test e2e", 0), &["Browser tests: 1 passed."]);
    assert_contains_all(&test("test --nextest greets", 0), &["PASS", "Browser tests: 1 passed."]);
    assert_contains_all(&test("test -- no_such_name", 0), &["No browser test has run."]);
    for arguments in ["test --headful", "test --test e2e --headful greets", "test -- --headful"] {
        assert_contains_all(&test(arguments, 1), &["display", "Browser tests: 1 failed."]);
    }
    project.write("tests/plain.rs", "#[test] fn fails() { panic!() }");
    assert_contains_all(
        &test("test", 1),
        &["Browser tests: 1 passed.", "The run failed or is incomplete"],
    );

    project.write("tests/e2e.rs", "// Mine.");
    let manifest = project.read("Cargo.toml");
    assert_contains_all(
        &project.run("init", "", 0),
        &["Kept mendwright.toml", "Kept tests/e2e.rs"],
    );
    assert_eq!(
        (project.read("tests/e2e.rs").as_str(), project.read("Cargo.toml")),
        ("// Mine.", manifest)
    );
    assert_contains_all(&project.run("init --mcp vscode", "", 0), &["Added the MCP server"]);
    let servers: serde_json::Value =
        serde_json::from_str(&project.read(".vscode/mcp.json")).unwrap();
    let arguments = serde_json::json!(["mendwright", "mcp", "-p", "fresh"]);
    assert_eq!(servers["servers"]["mendwright"]["args"], arguments);
    assert_contains_all(&project.run("init -p other", "", 2), &["--package: fresh"]);
}

#[test]
fn doctor_tries_each_part_and_names_the_fault() {
    let project = Project::empty("checked");
    let doctor = |settings: &str, arguments: &[&str], code| {
        project.write("mendwright.toml", settings);
        let mut command = project.mendwright();
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("ANTHROPIC_API_KEY");
        run_to_end(command.arg("doctor").args(arguments), "", code)
    };
    assert_contains_all(
        &doctor("", &[], 0),
        &["ok    settings", "ok    browser", "note  display", "ok    model    none"],
    );
    assert_contains_all(
        &doctor("timout = '1s'", &[], 1),
        &["fault settings", "did you mean `timeout`"],
    );
    assert_contains_all(&doctor("engine = 'firefox'", &[], 0), &["ok    browser  Firefox/"]);
    assert_contains_all(&doctor("engine = 'webkit'", &[], 1), &["WebKit is not supported"]);
    assert_contains_all(&doctor("headful = true", &[], 1), &["ok    browser", "fault display"]);
    assert_contains_all(
        &doctor("ai = { provider = 'anthropic', model = 'm' }", &[], 1),
        &["fault model", "ANTHROPIC_API_KEY"],
    );
    let mut without_browser = project.mendwright();
    without_browser.arg("doctor").env("MENDWRIGHT_BROWSER", "no-such-browser");
    assert_contains_all(
        &run_to_end(&mut without_browser, "", 1),
        &["fault browser", "no-such-browser"],
    );

    let server = serve(|_| response(401, b""));
    let model = format!("ai = {{ provider = 'openai', model = 'm', base_url = '{server}' }}");
    assert_contains_all(&doctor(&model, &[], 0), &["m is set up"]);
    assert_contains_all(&doctor(&model, &["--ask-model"], 1), &["fault model", "401"]);
}

#[test]
fn doctor_names_every_settings_file_that_applies() {
    let project = Project::empty("layered");
    project.write("mendwright.toml", "retries = 1");
    project.write("app/mendwright.toml", "retries = 2");
    let mut doctor = project.mendwright();
    doctor.args(["doctor", "--manifest-path", "app/Cargo.toml"]);
    let printed = run_to_end(doctor.env("MENDWRIGHT_BROWSER", "no-such-browser"), "", 1);
    assert_contains_all(&printed, &["ok    settings mendwright.toml, then app/mendwright.toml"]);
}

#[test]
fn help_names_the_exit_codes_and_no_color_is_obeyed() {
    let project = Project::empty("helped");
    assert_contains_all(
        &project.run("--help", "", 0),
        &["Exit codes:", "init", "report", "install"],
    );
    assert_contains_all(&project.run("test --help", "", 0), &["--nextest", "--headful"]);
    assert_contains_all(&project.run("repotr", "", 2), &["'report'"]);
    let complaint = |variables: &[(&str, &str)]| {
        run_to_end(
            project.mendwright().args(["stats", "none"]).envs(variables.iter().copied()),
            "",
            2,
        )
    };
    assert!(complaint(&[("CLICOLOR_FORCE", "1")]).contains('\x1b'));
    assert!(!complaint(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]).contains('\x1b'));
}

#[test]
fn a_package_whose_rust_version_has_no_minor_number_is_read() {
    let project = Project::empty("bare-rust-version");
    project.write("Cargo.toml", "[package]\nname = 'app'\nrust-version = '1'\n[workspace]");
    project.write("mendwright.toml", "output_dir = 'output'");
    project.write("src/lib.rs", "");
    assert_contains_all(&project.run("accept", "", 0), &["No heal waits"]);
}

/// This test needs a scratch project. In this workspace, the command turns on TLS for every build
/// of the library.
#[test]
fn a_library_without_tls_names_the_feature_that_it_needs() {
    let test = "#[resilient_test] async fn is_judged(page: Page) -> Result {
        open(&page).await?; expect(&page).to_look_like(\"a form\").await }";
    let project = Project::new("plain-http", test);
    project.write("app.html", "<input>");
    let printed =
        project.test("AI_PROVIDER=openai AI_MODEL=m AI_BASE_URL=https://localhost", false);
    assert_contains_all(&printed, &["`rustls` or `native-tls` feature"]);
}
