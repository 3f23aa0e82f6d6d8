//! Tests that secrets appear in no file and no output, and that encrypted traces can only be read
//! with the right key.

use std::path::Path;

use age::secrecy::ExposeSecret;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE, Engine};

use crate::support::project::{Project, assert_contains_all, run_to_end};

/// The values that must be masked: a `Secret`, a password that is typed as a plain string, a cookie
/// and a bearer token.
const HIDDEN: [&str; 4] =
    ["c0rrect h/rse&b?ttery", "pl4in+pass/word", "c00kie7f3a9b1d5e", "t0ken5c2e8a4f6b"];

/// An app that repeats those values in its page, console, URL and requests, in several encodings.
const APP: &str = r#"<h1>Sign in</h1><label>Key <input id=key></label>
<label>Password <input id=word type=password></label><button id=GO>Go</button><p id=said></p><script>
const [cookie, token] = ['c00kie' + '7f3a9b1d5e', 't0ken' + '5c2e8a4f6b'];
document.cookie = `sid=${cookie}`;
document.querySelector('button').onclick = async () => {
  await fetch('/in', { headers: { Authorization: `Bearer ${token}` } });
  for (const it of [key.value, word.value, cookie, token]) {
    const forms = [it, encodeURIComponent(it), new URLSearchParams({ it }), btoa(it), btoa(`a:${it}`), btoa(`ab:${it}`), btoa(`abc:${it}`)];
    console.log(forms.join(' '));
    said.append(forms.join(' '), ' ');
    await fetch(`/echo/${encodeURIComponent(it)}?${new URLSearchParams({ it })}&b=${btoa(it)}`);
  }
  history.pushState(null, '', `/in?key=${encodeURIComponent(key.value)}`);
  said.append('visible-words');
};</script>"#;

const TESTS: &str = r##"
async fn sign_in(page: &Page) -> Result {
    let _ = open;
    let app = std::fs::read_to_string("app.html")?;
    page.route("**/*", move |route| route.fulfill().content_type("text/html").body(app.clone())).await?;
    page.goto("http://shop.test/").await?;
    page.get_by_label("Key").fill(Secret::new("c0rrect h/rse&b?ttery")).await?;
    page.get_by_label("Password").fill("pl4in+pass/word").await?;
    page.locator("#GO").click().await?;
    expect(page.locator("#said")).to_contain_text("visible-words").await
}

#[resilient_test]
async fn passes(page: Page) -> Result {
    sign_in(&page).await?;
    assert_page_snapshot!(page).await
}

#[resilient_test]
async fn fails(page: Page) -> Result {
    sign_in(&page).await?;
    expect(page.locator("#said")).to_have_text("Welcome").timeout(std::time::Duration::from_millis(500)).await
}
"##;

/// Returns the forms in which a secret could leak: plain, URL-encoded, and as base64 at each of the
/// three alignments that it could have within a longer text.
fn forms(secret: &str) -> Vec<String> {
    let url = reqwest::Url::parse_with_params("http://a.test", [("", secret)]).unwrap();
    let in_form = url.query().unwrap()[1..].to_owned();
    let mut forms = vec![secret.to_owned(), in_form.replace('+', "%20"), in_form];
    for skipped in 0..3 {
        let whole_groups = &secret.as_bytes()[skipped..][..(secret.len() - skipped) / 3 * 3];
        forms.extend([BASE64_STANDARD.encode(whole_groups), BASE64_URL_SAFE.encode(whole_groups)]);
    }
    forms
}

fn text_of(path: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned()
}

fn run_tests(project: &Project, settings: &[(&str, &str)]) -> String {
    let mut command = project.mendwright();
    command.env("INSTA_UPDATE", "always").envs(settings.iter().copied());
    run_to_end(command.args(["test", "--", "--nocapture"]), "", 1)
}

#[test]
fn nothing_that_is_written_or_printed_holds_a_secret() {
    let project = Project::new("secretive", TESTS);
    project.write("app.html", APP);
    let mut printed = run_tests(&project, &[("MENDWRIGHT_TRACE", "always")]);
    project.write("app.html", &APP.replace("id=GO", "id=enter"));
    printed += &run_tests(&project, &[]);
    printed += &(project.run("report --all", "", 1) + &project.run("stats", "", 0));
    assert_contains_all(&printed, &["1 failed, 1 healed", "[secret]"]);

    let files = [
        project.files("output"),
        project.files("tests/mendwright"),
        project.files("tests/snapshots"),
    ]
    .concat();
    let names: String = files.iter().map(|file| format!("{}\n", file.display())).collect();
    assert_contains_all(
        &names,
        &[".jsonl", ".trace.json", ".png", ".snap", "run.json", "index.html", ".sqlite"],
    );
    assert_contains_all(
        &project.read("output/report/index.html"),
        &["visible-words", "/echo/[secret]"],
    );
    let texts = files.iter().map(|file| (file.display().to_string(), text_of(file)));
    for (place, text) in
        texts.chain([("the output".to_owned(), printed), ("a name".to_owned(), names)])
    {
        for form in HIDDEN.into_iter().flat_map(forms) {
            let at = text.find(&form).map(|at| &text[at.saturating_sub(80)..at + form.len()]);
            assert_eq!(at, None, "in {place}");
        }
    }
    #[cfg(unix)]
    for file in project.files("output") {
        use std::os::unix::fs::PermissionsExt;

        for path in file.ancestors().take_while(|path| *path != project.0) {
            assert_eq!(
                path.metadata().unwrap().permissions().mode() & 0o077,
                0,
                "{}",
                path.display()
            );
        }
    }
}

#[test]
#[allow(deprecated, reason = "most keys in use are X25519 ones")]
fn encrypted_traces_open_only_with_their_identity_and_old_runs_are_deleted() {
    let project = Project::new("encrypted", TESTS);
    project.write("app.html", APP);
    let (right_key, wrong_key) = (age::x25519::Identity::generate(), age::pq::Identity::generate());
    project.write("ours.txt", &format!("# a comment\n{}\n", right_key.to_string().expose_secret()));
    project.write("theirs.txt", wrong_key.to_string().expose_secret());
    project.write(
        "mendwright.toml",
        &format!(
            "output_dir = 'output'\nkeep_runs = 2\nencrypt_to = ['{}']",
            right_key.to_public()
        ),
    );
    for run in ["a", "b", "c"] {
        run_tests(&project, &[("MENDWRIGHT_RUN_ID", run)]);
    }
    let kept = ["a", "b", "c"].map(|run| project.0.join("output/runs.d").join(run).exists());
    assert_eq!(kept, [false, true, true]);

    assert_contains_all(&project.run("report", "", 1), &["Encrypted traces left out: 1"]);
    for file in project.files("output") {
        let text = text_of(&file);
        assert!(
            !text.contains("visible-words") && !text.contains("IHDR") && !text.contains("iVBOR"),
            "{}",
            file.display()
        );
    }
    assert_contains_all(
        &project.run("report --identity theirs.txt", "", 1),
        &["encrypted for another identity"],
    );
    assert_contains_all(&project.run("report --identity app.html", "", 2), &["is no age identity"]);
    assert_contains_all(&project.run("report --identity ours.txt", "", 1), &["in the clear"]);
    assert_contains_all(&project.read("output/report/index.html"), &["visible-words", "iVBOR"]);
}
