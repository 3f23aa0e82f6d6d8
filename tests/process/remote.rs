//! Browsers that someone else runs, and faults on the line to them.

use std::net::TcpListener;
use std::time::{Duration, Instant};

use rstest::rstest;
use serde_json::{Value, json};

use crate::remote_endpoints::{Fault, Service, faulty, grid, proxy};
use crate::subject::{Subject, eventually};

fn at(remote: &str, tests: &str) -> Subject {
    Subject::new(tests)
        .env("MENDWRIGHT_REMOTE", remote)
        .env("MENDWRIGHT_BROWSER", "none-is-started")
}

fn kill_when_ready(subject: Subject, is_in_use: impl Fn() -> bool) {
    let mut run = subject.start();
    run.await_words("ready");
    assert!(is_in_use());
    run.child.kill().unwrap();
    eventually("it is released", || !is_in_use());
}

#[test]
fn a_cdp_endpoint_runs_tests_and_keeps_nothing_of_them() {
    let browser = Service::chromium();
    let before = browser.get("/json/list");
    for remote in [browser.said.clone(), format!("http://{}", browser.host())] {
        at(&remote, "passes uses_files_remotely").expect(true, "2 passed");
    }
    eventually("the pages close", || browser.get("/json/list") == before);
    kill_when_ready(at(&browser.said, "ends_as_told"), || browser.get("/json/list") != before);
}

#[test]
fn an_endpoint_behind_tls_is_used_only_if_it_is_trusted() {
    let browser = Service::chromium();
    let tls = Service::tls_before(&browser);
    let socket =
        browser.said.replace(&format!("ws://{}", browser.host()), &format!("wss://{}", tls.host()));
    for remote in [socket, format!("https://{}", tls.host())] {
        at(&remote, "passes").expect(false, "certificate");
        at(&remote, "passes").env("SSL_CERT_FILE", tls.certificate()).expect(true, "1 passed");
    }
}

#[test]
fn a_session_of_chromedriver_is_released_however_the_test_ends() {
    let driver = Service::chromedriver();
    let capabilities =
        r#"remote_capabilities = '{"goog:chromeOptions": {"args": ["--no-sandbox"]}}'"#;
    let run = |tests| at(&format!("http://{}", driver.host()), tests).settings(capabilities);
    let has_session = || driver.get("/sessions").contains("\"id\"");
    run("--exact uses_files_remotely fails").expect(false, "1 passed; 1 failed");
    assert!(!has_session());
    kill_when_ready(run("ends_as_told"), has_session);
}

#[rstest]
#[case(json!({ "se:cdp": "ws://localhost:1/session/abc/se/cdp" }), "1 passed")]
#[case(json!({ "browserName": "firefox" }), "offers no CDP")]
#[case(json!({ "se:cdp": "ws://localhost:1/elsewhere" }), "opened no WebSocket")]
#[case(Value::Null, "it gave no session: no node has Chrome")]
fn a_grid_gets_back_each_session_that_it_gives(#[case] granted: Value, #[case] words: &str) {
    let (browser, sessions) = (Service::chromium(), usize::from(!granted.is_null()));
    let (hub, requests) = grid(&browser, "", granted, &[]);
    at(&hub, "passes")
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
    let (origin, requests) = grid(&browser, "/e2e", granted, &[]);
    at(&format!("{origin}/e2e/wd/hub"), "passes").expect(true, "1 passed");
    assert_eq!(requests.lock().unwrap().last().unwrap(), "DELETE /session/abc ");
    at(&proxy(&browser, "/chrome"), "passes").expect(true, "1 passed");
}

const BUSY: (u16, &str) = (503, "unknown error");

fn grid_that_refuses(
    browser: &Service,
    refusals: &[(u16, &'static str)],
) -> (String, impl Fn() -> usize + use<>) {
    let granted = json!({ "se:cdp": "ws://localhost:1/session/abc/se/cdp" });
    let (hub, requests) = grid(browser, "", granted, refusals);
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
    let printed = at(&hub, "passes").expect(true, "1 passed");
    let notice = format!("a session at {hub} was not released: it refused");
    assert_eq!((deletes(), printed.contains(&notice)), (tries, is_reported), "{printed}");
}

#[test]
fn a_refused_release_is_tried_again_after_a_kill() {
    let browser = Service::chromium();
    let (hub, deletes) = grid_that_refuses(&browser, &[BUSY]);
    kill_when_ready(at(&hub, "ends_as_told"), || deletes() < 2);
}

#[rstest]
fn an_endpoint_that_does_not_answer_is_named_without_its_token(
    #[values("ws", "http", "wss")] scheme: &str,
) {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = silent.local_addr().unwrap();
    let subject = at(&format!("{scheme}://me:hunter2@{host}/hunter2?token=hunter2"), "passes");
    let printed = subject
        .settings("navigation_timeout = '1s'")
        .expect(false, &format!("remote browser at {scheme}://{host}: "));
    assert!(!printed.contains("hunter2"), "{printed}");
}

/// Returns whether the test came as far as that call, and whether it passed.
fn run_with(browser: &Service, fault: Fault, nth: usize) -> (bool, bool) {
    let (address, relay) = faulty(browser, fault, nth);
    let mut run =
        at(&address, "passes").settings("timeout = '2s'\nnavigation_timeout = '2s'").start();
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
fn a_fault_at_any_call_gives_no_hang_and_no_panic(#[case] fault: Fault, #[case] lanes: usize) {
    let browser = &Service::chromium();
    let lane = |first| {
        let runs = (first..).step_by(lanes).map(|nth| run_with(browser, fault, nth));
        runs.take_while(|(was_reached, _)| *was_reached)
            .map(|(_, has_passed)| has_passed)
            .collect::<Vec<_>>()
    };
    let verdicts: Vec<bool> = std::thread::scope(|scope| {
        let lanes: Vec<_> = (1..=lanes).map(|first| scope.spawn(move || lane(first))).collect();
        lanes.into_iter().flat_map(|lane| lane.join().unwrap()).collect()
    });
    assert!(verdicts.len() > 20 && verdicts.contains(&false), "{verdicts:?}");
    println!("{} calls", verdicts.len());
}
