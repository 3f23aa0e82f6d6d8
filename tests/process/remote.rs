//! Tests of the `remote` setting, which connects to a browser that runs elsewhere: through CDP,
//! chromedriver or Selenium Grid, and with faults in the connection.

use std::net::TcpListener;
use std::time::{Duration, Instant};

use rstest::rstest;
use serde_json::{Value, json};

use crate::remote_endpoints::{Fault, Service, faulty_proxy, mock_grid, proxy};
use crate::subject::{Subject, eventually};

/// Prepares a run of `tests` against the endpoint `remote`. The run cannot start a local browser.
fn with_remote(remote: &str, tests: &str) -> Subject {
    Subject::new(tests)
        .env("MENDWRIGHT_REMOTE", remote)
        .env("MENDWRIGHT_BROWSER", "none-is-started")
}

/// Kills a run while it has a page open, and asserts that `is_in_use` is true before the kill and
/// becomes false after it.
fn kill_when_ready(subject: Subject, is_in_use: impl Fn() -> bool) {
    let mut run = subject.start();
    run.wait_for_output("ready");
    assert!(is_in_use());
    run.child.kill().unwrap();
    eventually("it is released", || !is_in_use());
}

#[test]
fn a_cdp_endpoint_runs_tests_and_keeps_nothing_of_them() {
    let browser = Service::chromium();
    let before = browser.get("/json/list");
    for remote in [browser.announced_address.clone(), format!("http://{}", browser.host())] {
        with_remote(&remote, "passes uses_files_remotely").expect(true, "2 passed");
    }
    eventually("the pages close", || browser.get("/json/list") == before);
    kill_when_ready(with_remote(&browser.announced_address, "ends_as_stdin_says"), || {
        browser.get("/json/list") != before
    });
}

#[test]
fn an_endpoint_behind_tls_is_used_only_if_it_is_trusted() {
    let browser = Service::chromium();
    let tls = Service::tls_proxy_for(&browser);
    let socket = browser
        .announced_address
        .replace(&format!("ws://{}", browser.host()), &format!("wss://{}", tls.host()));
    for remote in [socket, format!("https://{}", tls.host())] {
        with_remote(&remote, "passes").expect(false, "certificate");
        with_remote(&remote, "passes")
            .env("SSL_CERT_FILE", tls.certificate())
            .expect(true, "1 passed");
    }
}

#[test]
fn a_session_of_chromedriver_is_released_however_the_test_ends() {
    let driver = Service::chromedriver();
    let capabilities =
        r#"remote_capabilities = '{"goog:chromeOptions": {"args": ["--no-sandbox"]}}'"#;
    let run =
        |tests| with_remote(&format!("http://{}", driver.host()), tests).settings(capabilities);
    let has_session = || driver.get("/sessions").contains("\"id\"");
    run("--exact uses_files_remotely fails").expect(false, "1 passed; 1 failed");
    assert!(!has_session());
    kill_when_ready(run("ends_as_stdin_says"), has_session);
}

#[rstest]
#[case(json!({ "se:cdp": "ws://localhost:1/session/abc/se/cdp" }), "1 passed")]
#[case(json!({ "browserName": "firefox" }), "offers no CDP")]
#[case(json!({ "se:cdp": "ws://localhost:1/elsewhere" }), "opened no WebSocket")]
#[case(Value::Null, "it gave no session: no node has Chrome")]
fn every_session_from_a_grid_is_released(#[case] granted: Value, #[case] words: &str) {
    let browser = Service::chromium();
    let sessions = usize::from(!granted.is_null());
    let (hub, requests) = mock_grid(&browser, "", granted, &[]);
    with_remote(&hub, "passes")
        .settings(r#"remote_capabilities = '{"se:name": "ours"}'"#)
        .expect(words == "1 passed", words);
    let requests = requests.lock().unwrap();
    assert!(requests[1].contains("\"se:name\":\"ours\"") && requests[1].contains("--headless"));
    assert_eq!(
        requests.iter().filter(|it| it.starts_with("DELETE /session/abc")).count(),
        sessions
    );
}

#[test]
fn a_grid_or_a_browser_is_reached_under_the_path_of_a_reverse_proxy() {
    let browser = Service::chromium();
    let granted = json!({ "se:cdp": "ws://127.0.0.2:1/session/abc/se/cdp?token=a%2Fb" });
    let (origin, requests) = mock_grid(&browser, "/e2e", granted, &[]);
    with_remote(&format!("{origin}/e2e/wd/hub"), "passes").expect(true, "1 passed");
    assert_eq!(requests.lock().unwrap().last().unwrap(), "DELETE /session/abc ");
    with_remote(&proxy(&browser, "/chrome"), "passes").expect(true, "1 passed");
}

const BUSY: (u16, &str) = (503, "unknown error");

/// Starts a mock grid that refuses the first requests to delete a session. Returns its origin, and
/// a function that counts those requests.
fn grid_that_refuses(
    browser: &Service,
    refusals: &[(u16, &'static str)],
) -> (String, impl Fn() -> usize + use<>) {
    let granted = json!({ "se:cdp": "ws://localhost:1/session/abc/se/cdp" });
    let (hub, requests) = mock_grid(browser, "", granted, refusals);
    (hub, move || requests.lock().unwrap().iter().filter(|it| it.starts_with("DELETE")).count())
}

#[rstest]
#[case(&[BUSY], 2, false)]
#[case(&[BUSY, (200, "unknown error"), (404, "unknown command")], 3, true)]
#[case(&[(404, "invalid session id")], 1, false)]
fn a_refused_release_is_tried_again_and_then_reported(
    #[case] refusals: &[(u16, &'static str)],
    #[case] tries: usize,
    #[case] is_reported: bool,
) {
    let browser = Service::chromium();
    let (hub, deletes) = grid_that_refuses(&browser, refusals);
    let printed = with_remote(&hub, "passes").expect(true, "1 passed");
    let notice = format!("a session at {hub} was not released: it refused");
    assert_eq!((deletes(), printed.contains(&notice)), (tries, is_reported), "{printed}");
}

#[test]
fn a_refused_release_is_tried_again_after_a_kill() {
    let browser = Service::chromium();
    let (hub, deletes) = grid_that_refuses(&browser, &[BUSY]);
    kill_when_ready(with_remote(&hub, "ends_as_stdin_says"), || deletes() < 2);
}

#[rstest]
fn an_endpoint_that_does_not_answer_is_named_without_its_token(
    #[values("ws", "http", "wss")] scheme: &str,
) {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = silent.local_addr().unwrap();
    let subject =
        with_remote(&format!("{scheme}://me:hunter2@{host}/hunter2?token=hunter2"), "passes");
    let printed = subject
        .settings("navigation_timeout = '1s'")
        .expect(false, &format!("remote browser at {scheme}://{host}: "));
    assert!(!printed.contains("hunter2"), "{printed}");
}

/// Runs a test with `fault` at its `nth` CDP call, and asserts that the test neither hangs nor
/// panics. Returns whether the test reached that call, and whether it passed.
fn run_with_fault(browser: &Service, fault: Fault, nth: usize) -> (bool, bool) {
    let (address, relay) = faulty_proxy(browser, fault, nth);
    let mut run = with_remote(&address, "passes")
        .settings("timeout = '2s'\nnavigation_timeout = '2s'")
        .start();
    let deadline = Instant::now() + Duration::from_secs(150);
    while run.child.try_wait().unwrap().is_none() {
        assert!(Instant::now() < deadline, "it hangs after {fault:?} at call {nth}");
        std::thread::sleep(Duration::from_millis(10));
    }
    let has_passed = run.finish().success();
    let is_clean = run.printed.contains("test result: ") && !run.printed.contains("panicked");
    assert!(is_clean, "after {fault:?} at call {nth}:\n{}", run.printed);
    let names_cause = has_passed || run.printed.contains("the connection to it is lost");
    assert!(names_cause || !matches!(fault, Fault::Drop), "at call {nth}:\n{}", run.printed);
    (relay.join().unwrap(), has_passed)
}

#[rstest]
#[case(Fault::Drop, 2)]
#[case(Fault::Refusal, 2)]
#[ignore = "waits out many deadlines; scripts/soak runs it"]
#[case(Fault::Silence, 8)]
fn a_fault_at_any_call_gives_no_hang_and_no_panic(#[case] fault: Fault, #[case] threads: usize) {
    let browser = &Service::chromium();
    // The threads share the call numbers among them. Each stops at the first number that the test
    // does not reach.
    let run_share = |first| {
        let runs = (first..).step_by(threads).map(|nth| run_with_fault(browser, fault, nth));
        runs.take_while(|(was_reached, _)| *was_reached)
            .map(|(_, has_passed)| has_passed)
            .collect::<Vec<_>>()
    };
    let results: Vec<bool> = std::thread::scope(|scope| {
        let threads: Vec<_> =
            (1..=threads).map(|first| scope.spawn(move || run_share(first))).collect();
        threads.into_iter().flat_map(|run_share| run_share.join().unwrap()).collect()
    });
    assert!(results.len() > 20 && results.contains(&false), "{results:?}");
    println!("{} calls", results.len());
}
