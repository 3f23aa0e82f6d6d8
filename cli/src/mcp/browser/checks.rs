//! The `check` tool. Each check is made through the same API as a test's assertion, and is added to
//! the test's code only if it holds.

use mendwright::__private::{AgentBrowser, ElementLine, LocatorWords, StatementCall, rust_literal};
use mendwright::expect;

use super::effects::finish_step;
use super::references::number_of;
use super::session::{Session, Target};
use crate::mcp::answer::{Answer, ToolResult};
use crate::mcp::arguments::{Check, Checks, Expectation};

pub async fn check(session: &mut Session, options: &Checks) -> ToolResult {
    for (number, check) in (1..).zip(&options.checks) {
        validate(check)
            .map_err(|it| Answer::error(format!("Check {number} {it}. None has run.")))?;
    }
    let mut answer = Answer::default();
    for (number, check) in (1..).zip(&options.checks) {
        match run_check(session, check).await {
            Ok(passed) => answer.append(passed),
            Err(error) => answer.append(session.answer_for(error).await),
        }
        if answer.is_error {
            answer.notes.push(format!("Check {number} has failed, and is not part of the test."));
            return Err(answer);
        }
    }
    answer.notes.push("Passed.".to_owned());
    Ok(answer)
}

/// A comparison of texts ignores white space, soft hyphens and characters of no width.
fn is_drawn(letter: char) -> bool {
    !letter.is_whitespace() && !matches!(letter, '\u{ad}' | '\u{200b}'..='\u{200d}' | '\u{feff}')
}

/// Refuses a check that lacks an argument, has one that it would ignore, or could never fail.
fn validate(check: &Check) -> Result<(), &'static str> {
    use Expectation::{ContainsText, Count, Text, Title, Url, Value};
    let is_on_page = matches!(check.expect, Url | Title);
    let needs_value = is_on_page || matches!(check.expect, Text | ContainsText | Value | Count);
    Err(match (check.target.as_deref(), check.value.as_deref()) {
        (Some(_), _) if is_on_page => "takes no `target`",
        (None, _) if !is_on_page => "needs a `target`",
        (_, None) if needs_value => "needs a `value`",
        (_, Some(_)) if !needs_value => "takes no `value`",
        (_, Some(text)) if check.expect == ContainsText && !text.contains(is_drawn) => {
            "would hold for any text"
        }
        (Some(target), _) if check.expect == Count && number_of(target).is_some() => {
            "needs a selector, since a reference is always one element"
        }
        (_, Some(count)) if check.expect == Count && count.parse::<usize>().is_err() => {
            "needs a whole number as its `value`"
        }
        _ => return Ok(()),
    })
}

async fn run_check(session: &mut Session, check: &Check) -> ToolResult {
    let value = check.value.as_deref().unwrap_or_default();
    session.refuse_secret_in(value)?;
    let literal = rust_literal(value);
    let mark = session.browser.mark();
    let Some(named) = &check.target else {
        let of_page = expect(&session.page());
        let (step, call) = match check.expect {
            Expectation::Url => (of_page.to_have_url(value), format!("to_have_url({literal})")),
            _ => (of_page.to_have_title(value), format!("to_have_title({literal})")),
        };
        step.await?;
        session.steps.has_check = true;
        let call = StatementCall::Assertion(call);
        return Ok(finish_step(session, session.page_variable(), call, Vec::new(), &mark).await);
    };
    let target = target_of_check(session, named, check.expect).await?;
    let of_element = expect(&target.locator);
    let (step, call) = match check.expect {
        Expectation::Hidden => (of_element.to_be_hidden(), "to_be_hidden()".to_owned()),
        Expectation::Text => (of_element.to_have_text(value), format!("to_have_text({literal})")),
        Expectation::ContainsText => {
            (of_element.to_contain_text(value), format!("to_contain_text({literal})"))
        }
        Expectation::Value => {
            (of_element.to_have_value(value), format!("to_have_value({literal})"))
        }
        Expectation::Count => {
            let count = value.parse().unwrap_or_default();
            (of_element.to_have_count(count), format!("to_have_count({count})"))
        }
        Expectation::Checked => (of_element.to_be_checked(), "to_be_checked()".to_owned()),
        Expectation::Unchecked => {
            (of_element.not().to_be_checked(), "not().to_be_checked()".to_owned())
        }
        Expectation::Enabled => (of_element.to_be_enabled(), "to_be_enabled()".to_owned()),
        Expectation::Disabled => (of_element.to_be_disabled(), "to_be_disabled()".to_owned()),
        _ => (of_element.to_be_visible(), "to_be_visible()".to_owned()),
    };
    target.restrict(step).await?;
    let mut by_other_texts = Vec::new();
    if let Some(number) = number_of(named).filter(|_| check.expect == Expectation::Hidden) {
        by_other_texts = targets_by_other_texts(session, &session.last_seen(number)?.line);
    }
    for other in &by_other_texts {
        other.restrict(expect(&other.locator).to_be_hidden()).await?;
    }
    let is_of_absence = check.expect == Expectation::Hidden
        || (check.expect == Expectation::Count && value.parse() == Ok(0));
    let mut is_proved = true;
    match number_of(named) {
        Some(number) if is_of_absence => {
            let step_count = session.last_seen(number)?.step_count;
            session.steps.assert_presence(step_count, session.page_variable(), &target.code);
        }
        Some(_) => {}
        None if is_of_absence => is_proved = session.steps.matched_selectors.contains(named),
        None => drop(session.steps.matched_selectors.insert(named.clone())),
    }
    session.steps.has_check |= is_proved;
    let mut answer = Answer::default();
    for Target { code, .. } in [target].into_iter().chain(by_other_texts) {
        let call = StatementCall::Assertion(call.clone());
        answer.append(finish_step(session, code, call, Vec::new(), &mark).await);
    }
    if !is_proved {
        let warning = "That selector has never matched, so its check may be unable to fail.";
        answer.notes.push(warning.to_owned());
    }
    Ok(answer)
}

async fn target_of_check(
    session: &mut Session,
    target: &str,
    expect: Expectation,
) -> ToolResult<Target> {
    let Some(number) = number_of(target) else { return session.target(target, false).await };
    match expect {
        Expectation::Hidden => session.read_settled_page().await?,
        _ => drop(AgentBrowser::settle(&session.page()).await),
    }
    let line = &session.last_seen(number)?.line;
    if expect == Expectation::Hidden
        && let Some(renamed) = reference_after_renaming(session, line)
    {
        let problem = format!("e{number} is still there, as e{renamed} with another name.");
        return Err(Answer::error(problem));
    }
    match expect {
        Expectation::Hidden => match last_seen_target(session, line) {
            Some(target) => Ok(target),
            None if session.position_of(number).is_ok() => session.target(target, false).await,
            None => Err(Answer::error(format!(
                "e{number} had nothing to look for it by. Give a selector."
            ))),
        },
        Expectation::Enabled if !line.is_control => {
            Err(Answer::error(format!("e{number} is no control, so it is always enabled.")))
        }
        Expectation::Text | Expectation::ContainsText => session.current_target(target, true).await,
        _ => session.current_target(target, false).await,
    }
}

/// Returns the new reference of a control that has stayed in its row under another name, as when
/// "Delete" has become "Deleting…". A locator with the old name would no longer find it.
fn reference_after_renaming(session: &Session, line: &ElementLine) -> Option<usize> {
    let row_text = |line: &ElementLine| line.row_words.as_ref().map(|row| row.text.clone());
    let now = session.view.lines.iter().find(|now| now.line.pin == line.pin)?;
    let is_renamed = line.is_control
        && now.line.role == line.role
        && now.line.name != line.name
        && line.words.name.is_some()
        && row_text(&now.line) == row_text(line);
    now.number.filter(|_| is_renamed)
}

/// Returns a locator like that of `last_seen_target` for each further text of the element's row, or
/// of the element if it is a row. A row has not gone if only its first text has changed.
fn targets_by_other_texts(session: &Session, line: &ElementLine) -> Vec<Target> {
    let target_by = |text: &String| {
        let mut line = line.clone();
        line.row_words.as_mut().unwrap_or(&mut line.words).text = Some(text.clone());
        last_seen_target(session, &line)
    };
    let row_words = line.row_words.as_ref().unwrap_or(&line.words);
    row_words.other_texts.iter().filter_map(target_by).collect()
}

/// Returns a locator for a check that a reference's element has gone. That the reference has ended
/// is no proof: it also ends when its element's row changes.
fn last_seen_target(session: &Session, line: &ElementLine) -> Option<Target> {
    let mut target: Option<Target> = None;
    for LocatorWords { role, name, text, .. } in line.row_words.iter().chain([&line.words]) {
        let selector = format!("role={}", role.as_deref().unwrap_or_default());
        let (mut locator, mut code) = match (&target, role, text) {
            (None, None, Some(text)) => {
                let code =
                    format!("{}.get_by_text({})", session.page_variable(), rust_literal(text));
                target = Some(Target {
                    locator: session.page().get_by_text(text),
                    code,
                    is_reference: true,
                });
                continue;
            }
            (_, None, _) => return None,
            (None, ..) => (session.page().locator(&selector), session.page_variable()),
            (Some(row), ..) => (row.locator.locator(&selector), row.code.clone()),
        };
        code += &format!(".locator({})", rust_literal(&selector));
        if let Some(name) = name {
            locator = locator.name(name).exact();
            code += &format!(".name({}).exact()", rust_literal(name));
        } else if let Some(text) = text {
            locator = locator.filter(text);
            code += &format!(".filter({})", rust_literal(text));
        }
        target = Some(Target { locator, code, is_reference: true });
    }
    target.filter(|it| line.frames.is_empty() && session.refuse_secret_in(&it.code).is_ok())
}
