//! The `open` and `act` tools. Each step is made through the same API as a test's, and is then
//! added to the test's code together with what it has caused.

use std::path::Path;

use mendwright::__private::{
    AgentBrowser, DialogAnswer, Effect, EventMark, Statement, StatementCall, has_changing_number,
    rust_literal,
};
use mendwright::{Secret, Step, Text, Url};

use super::outline_text;
use super::references::number_of;
use super::session::{Session, Target};
use super::steps::SECRET_PREFIX;
use crate::mcp::answer::{Answer, ToolResult, shortened};
use crate::mcp::arguments::{Act, ActStep, Action, DialogChoice, Open};
use crate::mcp::write_test::path_in_package;

const MOST_EVENTS_OF_A_KIND: usize = 8;
const LONGEST_EVENT: usize = 250;

pub async fn open(session: &mut Session, options: &Open) -> ToolResult {
    let url = options.url.as_deref().unwrap_or("/");
    let is_allowed = |url: Url| matches!(url.scheme(), "http" | "https" | "data" | "about");
    let is_file_project = session.browser.base_url().is_some_and(|base| base.scheme() == "file");
    if !is_file_project && !Url::parse(url).map_or(true, is_allowed) {
        return Err(Answer::error("`url` must be a path on the app, or start with http or https."));
    }
    session.refuse_secret_in(url)?;
    let mark = session.browser.mark();
    session.page().goto(url).await?;
    let call = StatementCall::Goto(url.to_owned());
    let mut answer = finish_step(session, session.page_variable(), call, &mark).await;
    session.read_page().await?;
    answer.append(outline_text::arrival(&session.view));
    Ok(answer)
}

pub async fn act(session: &mut Session, options: &Act) -> ToolResult {
    for (number, step) in (1..).zip(&options.steps) {
        validate(session, step)
            .map_err(|it| Answer::error(format!("Step {number} {it}. No step has run.")))?;
    }
    let before = session.view.clone();
    let mut answer = Answer::default();
    for (number, step) in (1..).zip(&options.steps) {
        answer.append(run_step(session, step).await.unwrap_or_else(|error| error));
        if answer.is_error {
            answer.notes.push(format!("Step {number} has failed, and no later one has run."));
            break;
        }
    }
    match session.read_page().await {
        Ok(()) => answer.append(outline_text::change(&before, &session.view)),
        Err(error) if !answer.is_error => answer.append(error),
        Err(_) => {}
    }
    Ok(answer)
}

/// Refuses a step that lacks an argument, or has one that its action would ignore.
fn validate(session: &Session, step: &ActStep) -> Result<(), String> {
    use Action::{Back, Drag, Fill, Forward, Press, Reload, Select, SwitchPage, Type, Upload};
    let is_on_page = matches!(step.action, Back | Forward | Reload | SwitchPage);
    let needs_value =
        matches!(step.action, Fill | Type | Press | Select | Upload | Drag | SwitchPage);
    let answers_prompt = step.dialog == Some(DialogChoice::Accept);
    let problem = match (&step.target, &step.value, &step.secret) {
        (Some(_), ..) if is_on_page => "takes no `target`",
        (None, ..) if !is_on_page && step.action != Press => "needs a `target`",
        (_, Some(_), Some(_)) => "has both `value` and `secret`",
        (.., Some(_)) if !matches!(step.action, Fill | Type) => "takes no `secret`",
        (_, None, None) if needs_value => "needs a `value`",
        (_, Some(_), _) if !needs_value && !answers_prompt => "takes no `value`",
        (.., Some(variable)) => return secret_of(session, variable).map(drop),
        _ => return Ok(()),
    };
    Err(problem.to_owned())
}

/// Reads a variable, unless it is one that the user has not meant for tests.
fn secret_of(session: &Session, variable: &str) -> Result<Secret, String> {
    if !variable.starts_with(SECRET_PREFIX)
        && !session.secret_variables.iter().any(|it| it == variable)
    {
        return Err(format!(
            "names {variable:?}, but a secret's variable must start with {SECRET_PREFIX}, or be \
             given to the server with --secret"
        ));
    }
    Secret::from_env(variable).map_err(|_| format!("names {variable:?}, which is not set"))
}

async fn run_step(session: &mut Session, step: &ActStep) -> ToolResult {
    let value = step.value.as_deref().unwrap_or_default();
    if step.action == Action::SwitchPage {
        let is_meant = |(page, name): &(_, String)| name == value && AgentBrowser::is_alive(page);
        let position = session.pages.iter().position(is_meant);
        session.current = position.ok_or_else(|| Answer::error("No open page has that name."))?;
        return Ok(Answer::default());
    }
    if step.target.iter().chain(&step.value).any(|it| number_of(it).is_some()) {
        session.read_page().await?;
    }
    if let Ok(mut wanted) = session.dialog_answer.lock() {
        *wanted = match (step.dialog, &step.value) {
            (Some(DialogChoice::Accept), Some(text)) if step.action == Action::Click => {
                Some(DialogAnswer::AcceptWith(text.clone()))
            }
            (Some(DialogChoice::Accept), _) => Some(DialogAnswer::Accept),
            _ => None,
        };
    }
    let mark = session.browser.mark();
    let (subject, call) = match &step.target {
        Some(target) => {
            let target = session.target(target, false).await?;
            let call = act_on_element(session, step, &target).await?;
            (target.code, call)
        }
        None => (session.page_variable(), act_on_page(session, step.action, value).await?),
    };
    Ok(finish_step(session, subject, StatementCall::Action(call), &mark).await)
}

/// Makes a step that has no element, and returns its calls as Rust code.
async fn act_on_page(session: &Session, action: Action, key: &str) -> ToolResult<String> {
    let page = session.page();
    let (step, call) = match action {
        Action::Back => (page.go_back(), "go_back()".to_owned()),
        Action::Forward => (page.go_forward(), "go_forward()".to_owned()),
        Action::Reload => (page.reload(), "reload()".to_owned()),
        _ => (page.keyboard().press(key), format!("keyboard().press({})", rust_literal(key))),
    };
    step.await?;
    Ok(call)
}

/// Makes a step on an element, and returns its call as Rust code.
async fn act_on_element(
    session: &mut Session,
    step: &ActStep,
    target: &Target,
) -> ToolResult<String> {
    if matches!(step.action, Action::Fill | Action::Type) {
        return enter_text(session, step, target).await;
    }
    let (locator, value) = (&target.locator, step.value.as_deref().unwrap_or_default());
    session.refuse_secret_in(value)?;
    let literal = rust_literal(value);
    let (step, call): (Step, String) = match step.action {
        Action::Dblclick => (locator.dblclick(), "dblclick()".into()),
        Action::Hover => (locator.hover(), "hover()".into()),
        Action::Check => (locator.check(), "check()".into()),
        Action::Uncheck => (locator.uncheck(), "uncheck()".into()),
        Action::Press => (locator.press(value), format!("press({literal})")),
        Action::Select => (locator.select_option(value), format!("select_option({literal})")),
        Action::Upload => {
            // The current folder is the package's, as it is in a test.
            path_in_package(value, Path::new("."))?;
            (locator.set_input_files(value), format!("set_input_files({literal})"))
        }
        Action::Drag => {
            let destination = session.target(value, false).await?;
            (locator.drag_to(destination.locator), format!("drag_to({})", destination.code))
        }
        _ => (locator.click(), "click()".into()),
    };
    target.restrict(step).await?;
    Ok(call)
}

/// Fills a field or types into it. The code reads a password from a variable, even if the agent has
/// given it as text.
async fn enter_text(session: &mut Session, step: &ActStep, target: &Target) -> ToolResult<String> {
    let value = step.value.as_deref().unwrap_or_default();
    let text: Text = match &step.secret {
        Some(variable) => secret_of(session, variable).map_err(Answer::error)?.into(),
        None => value.into(),
    };
    let (entering, method) = match step.action {
        Action::Fill => (target.locator.fill(text), "fill"),
        _ => (target.locator.press_sequentially(text), "press_sequentially"),
    };
    target.restrict(entering).await?;
    let mut variable = step.secret.clone();
    if variable.is_none() && !value.is_empty() {
        let is_secret = session.steps.is_password(value)
            || session.refuse_secret_in(value).is_err()
            || session.browser.is_password_focused(&session.page()).await;
        variable = is_secret.then(|| session.steps.variable_for(value));
    }
    Ok(match variable {
        Some(variable) => format!("{method}(Secret::from_env({})?)", rust_literal(&variable)),
        None => format!("{method}({})", rust_literal(value)),
    })
}

/// Waits for what a step has started, and adds the step to the test. Returns its code and its
/// events. If the step has opened a page, that becomes the current one.
pub async fn finish_step(
    session: &mut Session,
    mut subject: String,
    call: StatementCall,
    mark: &EventMark,
) -> Answer {
    let page = session.page_variable();
    let is_check = matches!(call, StatementCall::Assertion(_));
    let unfinished =
        if is_check { Vec::new() } else { AgentBrowser::settle(&session.page()).await };
    let mut events = session.browser.events_since(mark);
    if let Some(healed_to) = &events.healed_to {
        subject = format!("{page}.{healed_to}");
    }
    if is_check {
        // Whatever has happened during a check was not caused by it.
        events = Default::default();
    }
    let if_repeatable = |text: &String| {
        (!has_changing_number(text) && session.refuse_secret_in(text).is_ok()).then(|| text.clone())
    };
    let answer = session.dialog_answer.lock().ok().and_then(|mut wanted| wanted.take());
    let dialog = events.dialogs.iter().find(|(kind, _)| kind != "beforeunload");
    let mut effects = Vec::from_iter(dialog.map(|(_, message)| Effect::Dialog {
        message: if_repeatable(message),
        answer: answer.unwrap_or(DialogAnswer::Dismiss),
    }));
    effects
        .extend(events.downloads.iter().map(|name| Effect::Download { name: if_repeatable(name) }));
    for popup in events.popups.into_iter().filter(AgentBrowser::is_alive) {
        let variable = match session.pages.len() {
            1 => "popup".to_owned(),
            count => format!("popup_{count}"),
        };
        AgentBrowser::settle(&popup).await;
        effects.push(Effect::Popup { variable: variable.clone() });
        session.current = session.pages.len();
        session.pages.push((popup, variable));
    }

    let mut lines =
        session.steps.add(Statement { page, hovers: Vec::new(), subject, call, effects });
    let dialogs = events.dialogs.iter().filter(|(_, message)| has_changing_number(message));
    let dialogs = Vec::from_iter(dialogs.map(|(_, message)| message.clone()));
    let kinds = [
        ("", events.requests),
        ("error: ", events.errors),
        ("dialog: ", dialogs),
        ("still busy: ", unfinished),
    ];
    for (label, texts) in kinds {
        let one_line = |text: &String| {
            shortened(&session.browser.mask(text), LONGEST_EVENT).replace('\n', " ")
        };
        lines.extend(
            texts.iter().take(MOST_EVENTS_OF_A_KIND).map(|it| format!(" {label}{}", one_line(it))),
        );
        let cut = texts.len().saturating_sub(MOST_EVENTS_OF_A_KIND);
        lines.extend((cut > 0).then(|| format!(" …[cut {cut} more]")));
    }
    Answer { page_text: lines, ..Answer::default() }
}
