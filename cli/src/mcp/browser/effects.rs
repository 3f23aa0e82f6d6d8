//! Ends a step or a check: waits for what it has started, adds it to the test's code, and reports
//! the requests, errors, dialogs, downloads and popups that it has caused.

use mendwright::__private::{
    AgentBrowser, DialogAnswer, Effect, EventMark, PageEvents, Statement, StatementCall,
    asks_for_password, has_changing_number,
};

use super::session::Session;
use crate::mcp::answer::{Answer, shortened};

const MOST_EVENTS_OF_A_KIND: usize = 8;
const LONGEST_EVENT: usize = 250;

/// `subject` is the code for the locator or the page that `call` is made on, and `effects` are
/// those that are known already. `mark` is from before the step.
pub async fn finish_step(
    session: &mut Session,
    mut subject: String,
    call: StatementCall,
    mut effects: Vec<Effect>,
    mark: &EventMark,
) -> Answer {
    let page = session.page_variable();
    let is_check = matches!(call, StatementCall::Assertion(_));
    let unfinished =
        if is_check { Vec::new() } else { AgentBrowser::settle(&session.page()).await };
    for popup in session.browser.events_since(mark).popups {
        AgentBrowser::settle(&popup).await;
    }
    let mut events = session.browser.events_since(mark);
    if let Some(healed_to) = &events.healed_to {
        subject = format!("{page}.{healed_to}");
    }
    if is_check {
        // Whatever has happened during a check was not caused by it.
        events = PageEvents::default();
    } else {
        session.references.note_action();
    }
    events.dialogs.retain(|(kind, _)| kind != "beforeunload");
    let mut dialogs = Vec::from_iter(events.dialogs.into_iter().map(|(_, message)| message));
    let answer = session.dialog_answer.lock().ok().and_then(|mut wanted| wanted.take());
    if let Some(first) = dialogs.first() {
        effects.push(dialog_effect(session, first, answer.unwrap_or(DialogAnswer::Dismiss)));
        // The code shows the message that it asserts.
        dialogs.drain(..usize::from(if_repeatable(session, first).is_some()));
    }
    let downloads = events.downloads.iter();
    effects.extend(downloads.map(|name| Effect::Download { name: if_repeatable(session, name) }));
    for popup in events.popups.into_iter().filter(AgentBrowser::is_alive) {
        let variable = match session.pages.len() {
            1 => "popup".to_owned(),
            count => format!("popup_{count}"),
        };
        effects.push(Effect::Popup { variable: variable.clone() });
        session.current = session.pages.len();
        session.pages.push((popup, variable));
    }

    let mut lines =
        session.steps.add(Statement { page, hovers: Vec::new(), subject, call, effects });
    lines.extend(event_lines(session, "", &events.requests));
    lines.extend(event_lines(session, "error: ", &events.errors));
    lines.extend(event_lines(session, "dialog: ", &dialogs));
    lines.extend(event_lines(session, "still busy: ", &unfinished));
    Answer { page_text: lines, ..Answer::default() }
}

/// Returns `text` if the test can expect it again, and may have it in its source.
fn if_repeatable(session: &Session, text: &str) -> Option<String> {
    (!has_changing_number(text) && session.refuse_secret_in(text).is_ok()).then(|| text.to_owned())
}

fn dialog_effect(session: &mut Session, message: &str, answer: DialogAnswer) -> Effect {
    if let DialogAnswer::AcceptWith(text) = &answer
        && (asks_for_password(message) || session.refuse_secret_in(text).is_err())
    {
        session.steps.variable_for(text);
        session.browser.mask_password(text);
    }
    Effect::Dialog { message: if_repeatable(session, message), answer }
}

fn event_lines(session: &Session, label: &str, texts: &[String]) -> Vec<String> {
    let line_of = |text: &String| {
        let text = shortened(&session.browser.mask(text), LONGEST_EVENT).replace('\n', " ");
        format!(" {label}{text}")
    };
    let mut lines = Vec::from_iter(texts.iter().take(MOST_EVENTS_OF_A_KIND).map(line_of));
    let cut = texts.len() - lines.len();
    lines.extend((cut > 0).then(|| format!(" …[cut {cut} more]")));
    lines
}
