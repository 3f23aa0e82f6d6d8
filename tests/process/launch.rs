//! Tests of how the browser is started: its command-line switches, its sandbox, and the check of
//! its version.

use std::net::TcpListener;

use rstest::rstest;
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{self, Message};

use crate::remote_endpoints::Service;
use crate::subject::Subject;

/// A script that imitates Chromium on a system with no usable sandbox. Unless it gets
/// `--no-sandbox`, it prints why it aborts and then a stack trace.
const NEEDS_NO_SANDBOX: &str = r#"
case " $* " in *" --no-sandbox "*) exec "$browser" "$@" ;; esac
echo '[7:7:0101/000000.0:FATAL:zygote_host_impl_linux.cc:1] No usable sandbox! If you are…' >&2
for frame in $(seq 30); do echo "  #$frame 0x1 <unknown>" >&2; done
"#;

fn passing_test() -> Subject {
    Subject::new("passes --exact")
}

#[test]
fn a_sandbox_that_cannot_start_is_explained_and_can_be_turned_off() {
    let subject = || passing_test().browser_script(NEEDS_NO_SANDBOX).settings("sandbox = true");
    let printed = subject().expect(false, "] No usable sandbox!");
    assert!(printed.contains("`sandbox = false`") && !printed.contains("<unknown>"), "{printed}");
    subject().env("MENDWRIGHT_SANDBOX", "false").expect(true, "1 passed");
}

#[test]
fn a_sandbox_that_is_demanded_is_never_given_up() {
    let subject = passing_test().settings("sandbox = true");
    // SAFETY: `geteuid` takes nothing and cannot fail.
    match unsafe { libc::geteuid() } {
        0 => subject.expect(false, "Run the tests as another user"),
        _ => subject.expect(true, "1 passed"),
    };
}

#[test]
fn the_users_disabled_features_are_added_to_ours() {
    let recording = r#"printf '%s\n' "$@" > "$0.switches"; exec "$browser" "$@""#;
    let mut run = (passing_test().browser_script(recording))
        .env("MENDWRIGHT_BROWSER_ARGS", "--disable-features=One,Two,--lang=de")
        .start();
    assert!(run.finish().success(), "{}", run.printed);
    let switches = std::fs::read_to_string(run.folder.path().join("browser.switches")).unwrap();
    let lists = Vec::from_iter(switches.lines().filter(|it| it.starts_with("--disable-features")));
    assert!(
        matches!(lists[..], [it] if it.contains(",MacAppCodeSignClone,") && it.ends_with(",One,Two")),
        "{switches}"
    );
    for switch in ["--lang=de", "--do-not-de-elevate"] {
        assert!(switches.lines().any(|it| it == switch), "{switches}");
    }
}

#[rstest]
fn only_tests_with_the_same_switches_share_a_browser(#[values("cargo", "nextest")] runner: &str) {
    let subject = match runner {
        "cargo" => Subject::new("--test-threads 1 switches::"),
        _ => Subject::like_nextest(r#"for n in a b c; do "$0" switches::$n || exit; done"#),
    };
    let mut run = subject.browser_script(r#"echo >> "$0.starts"; exec "$browser" "$@""#).start();
    assert!(run.finish().success(), "{}", run.printed);
    let starts = std::fs::read_to_string(run.folder.path().join("browser.starts")).unwrap();
    assert_eq!(starts.lines().count(), 2);
}

#[rstest]
#[case(147, false, "which is too old: Mendwright needs version 148 or later")]
#[case(148, true, "1 passed")]
fn a_browser_that_is_too_old_is_refused(
    #[case] major: u32,
    #[case] passes: bool,
    #[case] words: &str,
) {
    // The script rewrites the version in the replies that the browser writes to descriptor 4.
    let with_version = format!(
        r#""$browser" "$@" 4>&1 >/dev/null | sed -uzE 's|("product":"\w+/)[0-9]+|\1{major}|' >&4"#
    );
    passing_test().browser_script(&with_version).expect(passes, words);
}

#[test]
fn a_remote_browser_that_is_too_old_is_refused() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("ws://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let mut socket = tungstenite::accept(listener.accept().unwrap().0).unwrap();
        while let Ok(Message::Text(call)) = socket.read() {
            let call: Value = serde_json::from_str(&call).unwrap();
            let answer = match call["method"] == "Browser.getVersion" {
                true => json!({ "id": call["id"], "result": { "product": "Chrome/80.0.3987.0" } }),
                false => json!({ "id": call["id"], "error": { "message": "Invalid parameters" } }),
            };
            socket.send(Message::text(answer.to_string())).unwrap();
        }
    });
    let words = format!("the remote browser at {address} is Chrome/80.0.3987.0, which is too old");
    passing_test().env("MENDWRIGHT_REMOTE", &address).expect(false, &words);
}

#[test]
fn a_webdriver_session_gets_the_users_switches_too() {
    let driver = Service::chromedriver();
    Subject::new("switches::b_with_gc")
        .env("MENDWRIGHT_REMOTE", format!("http://{}", driver.host()))
        .settings("sandbox = false")
        .expect(true, "1 passed");
}
