//! References to controls in a lone card: a part of the page that shows one record at a time. Only
//! the words around such a control say which record it acts on.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::agent::{Agent, project_with_page, reference};
use crate::support::project::assert_contains_all;
use crate::support::server::{file_response, response, serve};

const DELETE: &str = "<button id=remove>Delete</button>";
const SHOW_BO: &str = "who.textContent = 'Bo'";

/// Runs the scripts that the test's server hands out, and reports each when it has finished.
const SCRIPT_RUNNER: &str = "<script>
    setInterval(async () => {
      const script = await (await fetch('/script')).text();
      if (script) (await eval(script), fetch('/finished'));
    }, 100);
    </script>";

/// An agent on a page that the test can change without the agent's doing.
struct ChangingPage {
    agent: Agent,
    url: String,
    html: Arc<Mutex<String>>,
    next_script: Arc<Mutex<String>>,
    finished_scripts: UnboundedReceiver<()>,
}

impl ChangingPage {
    async fn start(project_name: &str) -> Self {
        let [html, next_script] = [(); 2].map(|()| Arc::new(Mutex::new(String::new())));
        let (report_finish, finished_scripts) = unbounded_channel();
        let (served_html, script) = (Arc::clone(&html), Arc::clone(&next_script));
        let url = serve(move |path| match path {
            "/script" => response(200, std::mem::take(&mut *script.lock().unwrap()).as_bytes()),
            "/finished" => response(200, report_finish.send(()).map(|()| b"").unwrap()),
            _ => file_response("/", served_html.lock().unwrap().as_bytes()),
        });
        let agent = Agent::connect(&project_with_page(project_name, "", "timeout = '2s'")).await;
        Self { agent, url, html, next_script, finished_scripts }
    }

    /// Returns the outline.
    async fn open(&self, html: &str) -> String {
        *self.html.lock().unwrap() = format!("{html}{SCRIPT_RUNNER}");
        self.agent.ok("open", json!({ "url": self.url })).await
    }

    async fn change(&mut self, script: &str) {
        *self.next_script.lock().unwrap() = script.to_owned();
        self.finished_scripts.recv().await.unwrap();
    }
}

fn click(target: &str) -> Value {
    json!({ "action": "click", "target": target })
}

#[tokio::test]
async fn a_reference_ends_when_the_page_by_itself_shows_another_record() {
    let mut page = ChangingPage::start("mcp-lone-card").await;
    let many_texts = "<p>Detail</p>".repeat(20);
    for (card, change) in [
        (format!("<p id=who>Al</p>{DELETE}"), SHOW_BO),
        (format!("<p id=who>Invoice 17</p>{DELETE}"), "who.textContent = 'Invoice 18'"),
        (format!("<p>Al</p>{DELETE}"), "card.innerHTML = card.innerHTML.replace('Al', 'Bo')"),
        (format!("<p>Sent by <a id=who href=/user>Al</a></p>{DELETE}"), SHOW_BO),
        (format!("<label>Name <input id=who value=Al></label>{DELETE}"), "who.value = 'Bo'"),
        (format!("<p id=who>Al</p><footer>This cannot be undone{DELETE}</footer>"), SHOW_BO),
        (format!("<p id=who>Al</p><div>{DELETE}</div><div><button>Keep</button></div>"), SHOW_BO),
        ("<p id=who>Al</p><a href=#remove>Delete</a>".to_owned(), SHOW_BO),
        (format!("<div aria-live=polite><p id=who>Al</p>{DELETE}</div>"), SHOW_BO),
        (format!("</div><p id=who>Al</p>{DELETE}<div>"), SHOW_BO),
        (format!("{many_texts}<p id=who>Al</p>{DELETE}"), SHOW_BO),
    ] {
        let outline = page.open(&format!("<div id=card>{card}</div>")).await;
        page.change(change).await;
        let steps = json!({ "steps": [click(&reference(&outline, "Delete"))] });
        let refusal = page.agent.fails("act", steps, "has gone").await;
        let added = refusal.lines().filter(|line| line.starts_with('+')).collect::<Vec<_>>();
        page.agent.click(&reference(&added.join("\n"), "Delete")).await;
    }
}

#[tokio::test]
async fn a_step_elsewhere_or_a_wait_does_not_hide_the_change_of_record() {
    let mut page = ChangingPage::start("mcp-lone-card-steps").await;
    let outline = page
        .open(&format!(
            "<button onclick=\"card.innerHTML = card.innerHTML.replace('Bo', 'Cy')\">Open Cy</button>\
             <button>Help</button><div id=card><p id=who>Al</p>{DELETE}</div>"
        ))
        .await;
    page.change(SHOW_BO).await;
    let steps = [click(&reference(&outline, "Help")), click(&reference(&outline, "Delete"))];
    page.agent.fails("act", json!({ "steps": steps }), "has gone").await;

    let outline = page.agent.ok("look", json!({})).await;
    let steps = [click(&reference(&outline, "Open Cy")), click(&reference(&outline, "Delete"))];
    page.agent.fails("act", json!({ "steps": steps }), "has gone").await;

    // The next record comes while the step is waiting for the button to be enabled.
    let outline =
        page.open("<div><p id=who>Al</p><button id=remove disabled>Delete</button></div>").await;
    let steps = json!({ "steps": [click(&reference(&outline, "Delete"))] });
    *page.next_script.lock().unwrap() =
        format!("setTimeout(() => {{ {SHOW_BO}; remove.disabled = false }}, 700)");
    let refusal = page.agent.fails("act", steps, "Step 1 has failed").await;
    assert_contains_all(&refusal, &["Bo"]);
}

#[tokio::test]
async fn a_reference_outlasts_running_numbers_and_what_the_agent_causes() {
    let mut page = ChangingPage::start("mcp-lone-card-kept").await;
    let outline = page
        .open(
            "<div id=card><p id=who>Al</p><p id=age>Sent 5 s ago</p><p>Expires in 0:59</p>\
             <p role=status id=state></p><button onclick=\"who.append(', approved'); \
             card.innerHTML += ''\">Approve</button></div>",
        )
        .await;
    page.change(
        "age.textContent = 'Sent 1 min ago'; state.textContent = 'Online';
         (async () => { for (const seconds of [58, 57, 56]) {
           card.innerHTML = card.innerHTML.replace(/0:../, '0:' + seconds);
           await new Promise(resolve => setTimeout(resolve, 500));
         } })()",
    )
    .await;
    let approve = click(&reference(&outline, "Approve"));
    let answer = page.agent.ok("act", json!({ "steps": [approve, approve] })).await;
    assert_contains_all(&answer, &["Al, approved, approved"]);

    let group = |name: &str| {
        format!("<div><label for={name}>{name}</label><input id={name}><span></span></div>")
    };
    let outline = page
        .open(&format!(
            "<form onsubmit=\"for (const it of querySelectorAll('input')) \
             it.nextSibling.textContent = it.value ? 'Fine' : 'Required'; return false\">\
             {}{}<button>Send</button></form>",
            group("Email"),
            group("Name")
        ))
        .await;
    let send = click(&reference(&outline, "Send"));
    let fill =
        |name| json!({ "action": "fill", "target": reference(&outline, name), "value": "x" });
    let steps = [&send, &fill(r#"textbox "Email""#), &fill(r#"textbox "Name""#), &send];
    assert_contains_all(&page.agent.ok("act", json!({ "steps": steps })).await, &["Fine"]);
}
