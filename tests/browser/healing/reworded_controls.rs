//! Tests that a control whose text has changed heals only if it provably does what the remembered
//! control did. Mendwright clicks the new control while it holds back the page's requests, and lets
//! them through only if they match those of the earlier run.

use std::sync::Mutex;

use mendwright::prelude::*;

use crate::support::parallel::in_parallel;
use crate::support::site::Site;
use crate::support::test_runs::TestRuns;

/// Returns a page whose only form contains `control`. Its script defines `post(body, url)`, which
/// sends `body` as JSON, and opens a WebSocket.
fn page_with(control: &str) -> String {
    format!(
        "<!doctype html><h1>Abo</h1><form action=/api/command method=post><label>Notiz <input name=note></label> {control}</form>
        <script>const post = (body, to = '/api/command') => fetch(to, {{ method: 'POST', body: JSON.stringify(body) }});
        const socket = new WebSocket(`ws://${{location.host}}/api/socket`);</script>"
    )
}

fn button(id: &str, name: &str, script: &str) -> String {
    format!("<button type=button id={id} onclick=\"{script}\">{name}</button>")
}

/// Successive runs of a test that fills in the form and clicks `#a`.
struct App {
    runs: TestRuns,
    /// The last run's server. It is kept so that its requests can be counted after the run,
    /// including those that were sent while the page closed.
    site: Mutex<Option<Site>>,
}

impl App {
    /// Runs the test once with `control`, so that later runs remember what the control sent.
    fn after_passing_run(control: &str) -> Self {
        let app = Self { runs: TestRuns::new(), site: Mutex::default() };
        app.assert_passes(control);
        app
    }

    async fn steps(&self, page: Page, control: &str) -> Result {
        let files =
            [("/", &*page_with(control)), ("/invoices", "<h1>Invoices"), ("/plans", "<h1>Plans")];
        let site = Site::new(&files).await;
        *self.site.lock().unwrap() = Some(site.clone());
        page.goto(site.url("/")).await?;
        page.get_by_label("Notiz").fill(format!("Typed note {}", fastrand::u8(..))).await?;
        page.locator("#a").click().await
    }

    fn assert_passes(&self, control: &str) {
        self.runs.assert_passes(async |page| self.steps(page, control).await);
    }

    fn assert_fails(&self, words: &str, control: &str) -> String {
        self.runs.assert_fails(words, async |page| self.steps(page, control).await)
    }

    fn requests_for(&self, path: &str) -> usize {
        self.site.lock().unwrap().as_ref().unwrap().requests_for(path)
    }
}

/// A click handler whose request has a fixed field, a typed field and two that differ in every run.
const RENEW: &str =
    "post({ action: 'renew', note: note.value, nonce: crypto.randomUUID(), at: Date.now() })";

#[test]
fn the_same_request_heals_and_is_sent_once() {
    let app = App::after_passing_run(&button("a", "Verlängern", RENEW));
    app.assert_passes(&button("z", "Weiter nutzen", RENEW));
    assert_eq!(app.requests_for("/api/command"), 1);
    assert_eq!(app.runs.fixes(), [r#"get_by_role(Role::Button).name("Weiter nutzen").exact()"#]);
}

#[test]
fn the_same_form_submission_heals() {
    let submit = |id: &str, name: &str, operation: &str| {
        format!("<button id={id} name=operation value={operation}>{name}</button>")
    };
    let app = App::after_passing_run(&submit("a", "Verlängern", "renew"));
    app.assert_passes(&submit("z", "Weiter nutzen", "renew"));
    assert_eq!(app.requests_for("/api/command"), 1);
    app.assert_fails(
        "differs from the remembered one in operation",
        &submit("z", "Kündigen", "cancel"),
    );
    assert_eq!(app.requests_for("/api/command"), 0);
}

#[test]
fn memory_keeps_no_typed_text_and_random_values_do_not_rewrite_it() {
    let control = button("a", "Verlängern", RENEW);
    let app = App::after_passing_run(&control);
    let first = app.runs.memory();
    assert!(
        first.contains("/api/command") && !first.contains("Typed") && !first.contains("renew"),
        "{first}"
    );
    for _ in 0..2 {
        app.assert_passes(&control);
        assert_eq!(app.runs.memory(), first);
    }
}

#[test]
fn an_optional_get_request_neither_rewrites_memory_nor_is_waited_for() {
    let renew = "post({ action: 'renew' }, '/api/delay?ms=300')";
    let with_read = format!("{renew}; setTimeout(() => fetch('/plans'), 50)");
    let app = App::after_passing_run(&button("a", "Verlängern", &with_read));
    let first = app.runs.memory();
    app.assert_passes(&button("a", "Verlängern", renew));
    assert_eq!(app.runs.memory(), first);
    for script in [renew, &with_read] {
        app.assert_passes(&button("z", "Weiter nutzen", script));
    }
}

#[test]
fn a_control_whose_later_requests_differ_is_not_healed() {
    let paying =
        format!("{RENEW}.then(() => post({{}}, '/api/delay')).then(() => location = '/plans')");
    let app = App::after_passing_run(&button("a", "Verlängern", &paying));
    app.assert_passes(&button("z", "Weiter nutzen", &paying));
    let skipping = format!("{RENEW}.then(() => location = '/plans')");
    app.assert_fails(
        "it does not go on to send POST /api/delay",
        &button("z", "Weiter nutzen", &skipping),
    );
    let leaving = paying.replace("/plans", "/api/forbidden");
    app.assert_fails("it sends GET /api/forbidden", &button("z", "Abmelden", &leaving));
    assert_eq!(app.requests_for("/api/forbidden"), 0);
}

#[test]
fn requests_that_other_tests_remember_heal_only_if_those_tests_agree() {
    let app = App { runs: TestRuns::new(), site: Mutex::default() };
    let pass_other_test = |name, script: &str| {
        let control = button("a", "Verlängern", script);
        app.runs.run_other_test(name, &[], async |page| app.steps(page, &control).await).unwrap();
    };
    pass_other_test("renews", RENEW);
    app.assert_passes(&button("z", "Weiter nutzen", RENEW));
    pass_other_test("renews_and_pays", &format!("{RENEW}.then(() => post({{}}, '/api/delay'))"));
    app.assert_fails("not healed", &button("z", "Weiter nutzen", RENEW));
    assert_eq!(app.requests_for("/api/command"), 0);
}

#[test]
fn a_refused_control_may_keep_sending() {
    let app = App::after_passing_run(&button("a", "Verlängern", RENEW));
    let endless = "setInterval(() => fetch('/api/forbidden'), 5)";
    app.assert_fails("not healed", &button("z", "Abmelden", endless));
    assert_eq!(app.requests_for("/api/forbidden"), 0);
}

#[test]
fn nothing_that_a_refused_control_sends_reaches_the_server() {
    let also = |script: &str| format!("{RENEW}; {script}");
    let cases = [
        (
            "other_value",
            (RENEW.replace("renew", "cancel"), "differs from the remembered one in action"),
        ),
        ("other_route", ("post({}, '/api/forbidden')".to_owned(), "it sends POST /api/forbidden")),
        ("nothing", (String::new(), "it does not send POST /api/command")),
        ("get", (also("fetch('/api/forbidden')"), "it sends GET /api/forbidden")),
        ("beacon", ("navigator.sendBeacon('/api/forbidden', 'x')".to_owned(), "not healed")),
        ("navigation", ("location = '/api/forbidden'".to_owned(), "it sends GET /api/forbidden")),
        ("popup", ("window.open('/api/forbidden')".to_owned(), "not healed")),
        ("socket", (also("socket.send('cancel')"), "socket message")),
        (
            "timer",
            (
                also("setTimeout(() => post({}, '/api/forbidden'), 100)"),
                "it sends POST /api/forbidden",
            ),
        ),
        ("cookie", (also("document.cookie = 'all=1'"), "changes a cookie")),
        (
            "on_close",
            (
                "onpagehide = () => navigator.sendBeacon('/api/forbidden')".to_owned(),
                "it does not send",
            ),
        ),
    ];
    in_parallel(&cases, |(script, difference)| {
        let app = App::after_passing_run(&button("a", "Verlängern", RENEW));
        let report = app.assert_fails(difference, &button("z", "Kündigen", script));
        assert!(report.contains("proposed") && report.contains("Kündigen"), "{report}");
        assert_eq!((app.requests_for("/api/command"), app.requests_for("/api/forbidden")), (0, 0));
    });
}

#[test]
fn a_control_whose_effect_cannot_be_compared_is_not_clicked() {
    for script in ["document.title = 'renewed'", "socket.send('renew')"] {
        let app = App::after_passing_run(&button("a", "Verlängern", script));
        let report =
            app.assert_fails("proposed", &button("z", "Kündigen", "post({}, '/api/forbidden')"));
        assert!(!report.contains("was tried"), "{report}");
        assert_eq!(app.requests_for("/api/forbidden"), 0);
    }
}

#[test]
fn nothing_is_tried_on_a_page_with_a_shared_worker() {
    let worker = "<script>new SharedWorker('data:text/javascript,')</script>";
    let app = App::after_passing_run(&(button("a", "Verlängern", RENEW) + worker));
    app.assert_fails("it has a shared worker", &(button("z", "Weiter nutzen", RENEW) + worker));
    assert_eq!(app.requests_for("/api/command"), 0);
}

#[test]
fn a_toggle_in_its_other_state_is_not_healed_to() {
    let toggle = "post({ action: 'toggle' }); this.textContent = 'Following'";
    let app = App::after_passing_run(&button("a", "Follow", toggle));
    app.assert_fails("not healed", &button("z", "Following", toggle));
    assert_eq!(app.requests_for("/api/command"), 0);
}

#[test]
fn a_link_heals_only_to_the_one_link_with_its_destination() {
    let app = App::after_passing_run("<a id=a href=/invoices>Rechnungen</a>");
    app.assert_passes("<a href=/invoices>Belege</a>");
    assert_eq!(app.requests_for("/invoices"), 1);
    for links in [
        "<a href=/plans>Belege</a>",
        "<a href=/invoices>Belege</a> <a href=/invoices>Archiv</a>",
        "<a href=/invoices data-method=delete onclick=\"post({}, '/api/forbidden')\">Löschen</a>",
        "<a href=/invoices onclick=\"post({}, '/api/forbidden')\">Löschen</a>",
    ] {
        app.assert_fails("not healed", links);
        assert_eq!(app.requests_for("/api/forbidden"), 0, "{links}");
    }
    App::after_passing_run("<a id=a href=#edit>Ändern</a>")
        .assert_fails("proposed", "<a href=#edit>Löschen</a>");
}
