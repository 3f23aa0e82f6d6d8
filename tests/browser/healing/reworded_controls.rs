//! A control with a new name heals only if it provably does what the remembered one did.

use std::cell::RefCell;

use mendwright::prelude::*;

use crate::support::parallel::in_parallel;
use crate::support::site::Site;
use crate::support::test_runs::TestRuns;

/// A page whose only form has `control`. `post` sends its argument as JSON.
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

/// Runs of a test that fills the form and clicks `#a`.
struct App {
    history: TestRuns,
    /// The last run's server, which knows what has reached it, also while the page closed.
    site: RefCell<Option<Site>>,
}

impl App {
    fn learned(control: &str) -> Self {
        let app = Self { history: TestRuns::new(), site: RefCell::default() };
        app.pass(control);
        app
    }

    async fn steps(&self, page: Page, control: &str) -> Result {
        let files =
            [("/", &*page_with(control)), ("/invoices", "<h1>Invoices"), ("/plans", "<h1>Plans")];
        let site = Site::new(&files).await;
        self.site.replace(Some(site.clone()));
        page.goto(site.url("/")).await?;
        page.get_by_label("Notiz").fill(format!("Typed note {}", fastrand::u8(..))).await?;
        page.locator("#a").click().await
    }

    fn pass(&self, control: &str) {
        self.history.pass(async |page| self.steps(page, control).await);
    }

    fn fail(&self, words: &str, control: &str) -> String {
        self.history.fail(words, async |page| self.steps(page, control).await)
    }

    fn requests_for(&self, path: &str) -> usize {
        self.site.borrow().as_ref().unwrap().requests_for(path)
    }
}

const RENEW: &str =
    "post({ action: 'renew', note: note.value, nonce: crypto.randomUUID(), at: Date.now() })";

#[test]
fn the_same_request_heals_and_is_sent_once() {
    let app = App::learned(&button("a", "Verlängern", RENEW));
    app.pass(&button("z", "Weiter nutzen", RENEW));
    assert_eq!(app.requests_for("/api/command"), 1);
    assert_eq!(app.history.fixes(), [r#"get_by_role(Role::Button).name("Weiter nutzen").exact()"#]);
}

#[test]
fn the_same_form_submission_heals() {
    let submit = |id: &str, name: &str, operation: &str| {
        format!("<button id={id} name=operation value={operation}>{name}</button>")
    };
    let app = App::learned(&submit("a", "Verlängern", "renew"));
    app.pass(&submit("z", "Weiter nutzen", "renew"));
    assert_eq!(app.requests_for("/api/command"), 1);
    app.fail("differs from the remembered one in operation", &submit("z", "Kündigen", "cancel"));
    assert_eq!(app.requests_for("/api/command"), 0);
}

#[test]
fn memory_keeps_no_typed_text_and_random_values_do_not_rewrite_it() {
    let control = button("a", "Verlängern", RENEW);
    let app = App::learned(&control);
    let first = app.history.memory();
    assert!(
        first.contains("/api/command") && !first.contains("Typed") && !first.contains("renew"),
        "{first}"
    );
    for _ in 0..2 {
        app.pass(&control);
        assert_eq!(app.history.memory(), first);
    }
}

#[test]
fn a_read_that_the_server_prompts_neither_rewrites_memory_nor_is_waited_for() {
    let renew = "post({ action: 'renew' }, '/api/delay?ms=300')";
    let with_read = format!("{renew}; setTimeout(() => fetch('/plans'), 50)");
    let app = App::learned(&button("a", "Verlängern", &with_read));
    let first = app.history.memory();
    app.pass(&button("a", "Verlängern", renew));
    assert_eq!(app.history.memory(), first);
    for script in [renew, &with_read] {
        app.pass(&button("z", "Weiter nutzen", script));
    }
}

#[test]
fn a_control_that_goes_on_otherwise_is_not_healed() {
    let paying =
        format!("{RENEW}.then(() => post({{}}, '/api/delay')).then(() => location = '/plans')");
    let app = App::learned(&button("a", "Verlängern", &paying));
    app.pass(&button("z", "Weiter nutzen", &paying));
    let skipping = format!("{RENEW}.then(() => location = '/plans')");
    app.fail("it does not go on to send POST /api/delay", &button("z", "Weiter nutzen", &skipping));
    let leaving = paying.replace("/plans", "/api/forbidden");
    app.fail("it sends GET /api/forbidden", &button("z", "Abmelden", &leaving));
    assert_eq!(app.requests_for("/api/forbidden"), 0);
}

#[test]
fn a_refused_control_may_keep_sending() {
    let app = App::learned(&button("a", "Verlängern", RENEW));
    let endless = "setInterval(() => fetch('/api/forbidden'), 5)";
    app.fail("not healed", &button("z", "Abmelden", endless));
    assert_eq!(app.requests_for("/api/forbidden"), 0);
}

#[test]
fn whatever_else_a_tried_control_sends_never_leaves() {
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
        let app = App::learned(&button("a", "Verlängern", RENEW));
        let report = app.fail(difference, &button("z", "Kündigen", script));
        assert!(report.contains("proposed") && report.contains("Kündigen"), "{report}");
        assert_eq!((app.requests_for("/api/command"), app.requests_for("/api/forbidden")), (0, 0));
    });
}

#[test]
fn a_control_whose_effect_cannot_be_compared_is_not_clicked() {
    for script in ["document.title = 'renewed'", "socket.send('renew')"] {
        let app = App::learned(&button("a", "Verlängern", script));
        let report = app.fail("proposed", &button("z", "Kündigen", "post({}, '/api/forbidden')"));
        assert!(!report.contains("was tried"), "{report}");
        assert_eq!(app.requests_for("/api/forbidden"), 0);
    }
}

#[test]
fn nothing_is_tried_on_a_page_with_a_shared_worker() {
    let worker = "<script>new SharedWorker('data:text/javascript,')</script>";
    let app = App::learned(&(button("a", "Verlängern", RENEW) + worker));
    app.fail("it has a shared worker", &(button("z", "Weiter nutzen", RENEW) + worker));
    assert_eq!(app.requests_for("/api/command"), 0);
}

#[test]
fn the_name_that_a_control_takes_after_its_click_is_its_other_state() {
    let toggle = "post({ action: 'toggle' }); this.textContent = 'Following'";
    let app = App::learned(&button("a", "Follow", toggle));
    app.fail("not healed", &button("z", "Following", toggle));
    assert_eq!(app.requests_for("/api/command"), 0);
}

#[test]
fn a_link_heals_only_to_the_one_link_with_its_destination() {
    let app = App::learned("<a id=a href=/invoices>Rechnungen</a>");
    app.pass("<a href=/invoices>Belege</a>");
    assert_eq!(app.requests_for("/invoices"), 1);
    for links in [
        "<a href=/plans>Belege</a>",
        "<a href=/invoices>Belege</a> <a href=/invoices>Archiv</a>",
        "<a href=/invoices data-method=delete onclick=\"post({}, '/api/forbidden')\">Löschen</a>",
        "<a href=/invoices onclick=\"post({}, '/api/forbidden')\">Löschen</a>",
    ] {
        app.fail("not healed", links);
        assert_eq!(app.requests_for("/api/forbidden"), 0, "{links}");
    }
    App::learned("<a id=a href=#edit>Ändern</a>").fail("proposed", "<a href=#edit>Löschen</a>");
}
