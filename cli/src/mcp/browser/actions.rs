//! The `open` and `act` tools. Each step is made through the same API as a test's, and is then
//! added to the test's code together with what it has caused.

use std::path::Path;

use mendwright::__private::{AgentBrowser, DialogAnswer, Effect, StatementCall, rust_literal};
use mendwright::{Locator, Secret, Step, Text, Url};

use super::effects::finish_step;
use super::outline_text;
use super::references::number_of;
use super::session::{Session, Target};
use super::steps::SECRET_PREFIX;
use crate::mcp::answer::{Answer, ToolResult};
use crate::mcp::arguments::{Act, ActStep, Action, DialogChoice, Open};
use crate::mcp::write_test::path_in_package;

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
    let mut answer = finish_step(session, session.page_variable(), call, Vec::new(), &mark).await;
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
    end_outdated_references(session, options.steps.get(1..).unwrap_or_default()).await;
    let mut answer = Answer::default();
    for (number, step) in (1..).zip(&options.steps) {
        match run_step(session, step).await {
            Ok(done) => answer.append(done),
            Err(error) => answer.append(session.answer_for(error).await),
        }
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

/// Ends each reference in `later_steps` if the words around its control have changed since the page
/// was last read. Once the first step has run, such a change would look as if that step had caused
/// it. Errors are ignored here, since a step whose reference has ended fails when its turn comes.
async fn end_outdated_references(session: &mut Session, later_steps: &[ActStep]) {
    for target in later_steps.iter().filter_map(|step| step.target.as_deref()) {
        let known = number_of(target).and_then(|number| session.references.last_seen(number));
        if known.is_some_and(|known| !known.line.nearby_words.is_empty()) {
            let _ = session.current_target(target, false).await;
        }
    }
}

fn needs_value(action: Action) -> bool {
    use Action::{Drag, Fill, Press, Select, SwitchPage, Type, Upload};
    matches!(action, Fill | Type | Press | Select | Upload | Drag | SwitchPage)
}

/// Refuses a step that lacks an argument, or has one that its action would ignore.
fn validate(session: &Session, step: &ActStep) -> Result<(), String> {
    use Action::{Back, Fill, Forward, Press, Reload, SwitchPage, Type};
    let is_on_page = matches!(step.action, Back | Forward | Reload | SwitchPage);
    let needs_value = needs_value(step.action);
    let answers_prompt = step.dialog == Some(DialogChoice::Accept) && !needs_value;
    let problem = match (&step.target, &step.value, &step.secret) {
        (Some(_), ..) if is_on_page => "takes no `target`",
        (None, ..) if !is_on_page && step.action != Press => "needs a `target`",
        (_, Some(_), Some(_)) => "has both `value` and `secret`",
        (.., Some(_)) if !matches!(step.action, Fill | Type) && !answers_prompt => {
            "takes no `secret`"
        }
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
    let dialog_answer = dialog_answer_of(session, step)?;
    if let Ok(mut wanted) = session.dialog_answer.lock() {
        *wanted = dialog_answer;
    }
    let mut effects = Vec::new();
    let mark = session.browser.mark();
    let (subject, call) = match &step.target {
        Some(named) => {
            let target = session.current_target(named, false).await?;
            let call = act_on_element(session, step, &target, &mut effects).await?;
            session.steps.matched_selectors.insert(named.clone());
            if let Some(number) = number_of(named) {
                session.references.note_step_on(number);
            }
            (target.code, call)
        }
        None => (session.page_variable(), act_on_page(session, step.action, value).await?),
    };
    Ok(finish_step(session, subject, StatementCall::Action(call), effects, &mark).await)
}

/// Returns how the step wants a dialog answered. `None` dismisses it.
fn dialog_answer_of(session: &mut Session, step: &ActStep) -> ToolResult<Option<DialogAnswer>> {
    Ok(match (step.dialog, &step.value, &step.secret) {
        (None | Some(DialogChoice::Dismiss), ..) => None,
        _ if needs_value(step.action) => Some(DialogAnswer::Accept),
        (_, Some(text), _) => Some(DialogAnswer::AcceptWith(text.clone())),
        (.., Some(variable)) => {
            let text = secret_of(session, variable).map_err(Answer::error)?.expose().to_owned();
            session.steps.named_secrets.insert(variable.clone(), text.clone());
            Some(DialogAnswer::Password(text))
        }
        _ => Some(DialogAnswer::Accept),
    })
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

/// Makes a step on an element, and returns its call as Rust code. Adds to `effects` if the step
/// has answered a file chooser.
async fn act_on_element(
    session: &mut Session,
    step: &ActStep,
    target: &Target,
    effects: &mut Vec<Effect>,
) -> ToolResult<String> {
    if matches!(step.action, Action::Fill | Action::Type) {
        return enter_text(session, step, target).await;
    }
    let value = step.value.as_deref().filter(|_| needs_value(step.action)).unwrap_or_default();
    session.refuse_secret_in(value)?;
    let (locator, literal) = (&target.locator, rust_literal(value));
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
            if !any_match(locator, "it => it.type !== 'file'").await {
                (locator.set_input_files(value), format!("set_input_files({literal})"))
            } else {
                let chooser = session.page().wait_for_file_chooser();
                target.restrict(locator.click()).await?;
                chooser.await?.set_files(value).await?;
                effects.push(Effect::FileChooser { paths: vec![value.to_owned()] });
                return Ok("click()".to_owned());
            }
        }
        Action::Drag => {
            let destination = session.current_target(value, false).await?;
            (locator.drag_to(destination.locator), format!("drag_to({})", destination.code))
        }
        _ => (locator.click(), "click()".into()),
    };
    target.restrict(step).await?;
    Ok(call)
}

/// Whether a JavaScript function holds for an element that the locator matches now, or for the
/// field of such a label.
async fn any_match(locator: &Locator, condition: &str) -> bool {
    let script = format!("all => all.map(it => it.control ?? it).some({condition})");
    locator.evaluate_all(script).settle(false).await.unwrap_or(false)
}

/// Fills a field or types into it. The code reads a password from a variable, even if the agent has
/// given it as text.
async fn enter_text(session: &mut Session, step: &ActStep, target: &Target) -> ToolResult<String> {
    // A field whose password has been revealed is known by its names.
    const IS_FOR_PASSWORD: &str = "it => /passw|one-time-code/i.test(\
        [it.type, it.autocomplete, it.name, it.id, it.labels?.[0]?.textContent])";
    let value = step.value.as_deref().unwrap_or_default();
    let text: Text = match &step.secret {
        Some(variable) => secret_of(session, variable).map_err(Answer::error)?.into(),
        None => value.into(),
    };
    let (entering, method) = match step.action {
        Action::Fill => (target.locator.fill(text), "fill"),
        _ => (target.locator.press_sequentially(text), "press_sequentially"),
    };
    // The field may go as soon as it is full, and a selector's field may come only during the step.
    let was_for_password = any_match(&target.locator, IS_FOR_PASSWORD).await;
    target.restrict(entering).await?;
    let mut variable = step.secret.clone();
    if variable.is_none() && !value.is_empty() {
        let is_secret = was_for_password
            || session.refuse_secret_in(value).is_err()
            || (!target.is_reference
                && any_match(&session.page().locator(":focus"), IS_FOR_PASSWORD).await);
        variable = is_secret.then(|| session.steps.variable_for(value));
        if is_secret {
            session.browser.mask_password(value);
        }
    }
    Ok(match variable {
        Some(variable) => format!("{method}(Secret::from_env({})?)", rust_literal(&variable)),
        None => format!("{method}({})", rust_literal(value)),
    })
}
