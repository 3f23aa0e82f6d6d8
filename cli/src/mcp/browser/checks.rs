//! The `check` tool. Each check is made through the same API as a test's assertion, and is added to
//! the test's code only if it holds.

use mendwright::__private::{AgentBrowser, StatementCall, rust_literal};
use mendwright::expect;

use super::effects::finish_step;
use super::hidden_targets;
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
    let (target, further_targets) = targets_of_check(session, named, check.expect).await?;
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
    for other in &further_targets {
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
    for Target { code, .. } in [target].into_iter().chain(further_targets) {
        let call = StatementCall::Assertion(call.clone());
        answer.append(finish_step(session, code, call, Vec::new(), &mark).await);
    }
    if !is_proved {
        let warning = "That selector has never matched, so its check may be unable to fail.";
        answer.notes.push(warning.to_owned());
    }
    Ok(answer)
}

/// Returns the target of a check, and the further targets that a check of `hidden` must also find
/// hidden.
async fn targets_of_check(
    session: &mut Session,
    target: &str,
    expect: Expectation,
) -> ToolResult<(Target, Vec<Target>)> {
    let Some(number) = number_of(target) else {
        return Ok((session.target(target, false).await?, Vec::new()));
    };
    if expect == Expectation::Hidden {
        return hidden_targets::targets_for(session, number).await;
    }
    AgentBrowser::settle(&session.page()).await;
    let is_control = session.last_seen(number)?.line.is_control;
    if expect == Expectation::Enabled && !is_control {
        return Err(Answer::error(format!("e{number} is no control, so it is always enabled.")));
    }
    let checks_text = matches!(expect, Expectation::Text | Expectation::ContainsText);
    Ok((session.current_target(target, checks_text).await?, Vec::new()))
}
