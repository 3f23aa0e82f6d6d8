//! The `check` tool. Each check is made through the same API as a test's assertion, and is added to
//! the test's code only if it holds.

use mendwright::__private::{StatementCall, rust_literal};
use mendwright::expect;

use super::actions::finish_step;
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
        answer.append(run_check(session, check).await.unwrap_or_else(|error| error));
        if answer.is_error {
            answer.notes.push(format!("Check {number} has failed, and is not part of the test."));
            return Err(answer);
        }
    }
    answer.notes.push("Passed.".to_owned());
    Ok(answer)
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
        (_, Some(text)) if check.expect == ContainsText && text.trim().is_empty() => {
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
    let Some(target) = &check.target else {
        let of_page = expect(&session.page());
        let (step, call) = match check.expect {
            Expectation::Url => (of_page.to_have_url(value), format!("to_have_url({literal})")),
            _ => (of_page.to_have_title(value), format!("to_have_title({literal})")),
        };
        step.await?;
        let call = StatementCall::Assertion(call);
        return Ok(finish_step(session, session.page_variable(), call, &mark).await);
    };
    let target = target_of_check(session, target, check.expect).await?;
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
    Ok(finish_step(session, target.code, StatementCall::Assertion(call), &mark).await)
}

async fn target_of_check(
    session: &mut Session,
    target: &str,
    expect: Expectation,
) -> ToolResult<Target> {
    let Some(number) = number_of(target) else { return session.target(target, false).await };
    session.read_settled_page().await?;
    match expect {
        Expectation::Hidden => last_seen_target(session, number),
        Expectation::Text | Expectation::ContainsText => session.target(target, true).await,
        _ => session.target(target, false).await,
    }
}

/// Returns a locator for a check that a reference's element is gone. It matches by the role and the
/// name or text that the element had. The reference alone would not do: it also ends when its
/// element's row changes, and the check would then pass with the element still there.
fn last_seen_target(session: &Session, number: usize) -> ToolResult<Target> {
    let Some((line, first_text)) = session.references.last_seen(number) else {
        return Err(Answer::error(format!("There is no e{number}. Take a reference from `look`.")));
    };
    let (page, variable) = (session.page(), session.page_variable());
    let selector = format!("role={}", line.role);
    let by_role = format!("{variable}.locator({})", rust_literal(&selector));
    let has_role = !matches!(&*line.role, "clickable" | "field" | "iframe");
    // A text that has been masked is not the page's, so a locator with it would never match.
    let is_usable = |text: &str| {
        !text.is_empty() && !["[secret]", "[masked]"].iter().any(|mask| text.contains(mask))
    };
    let text = first_text.filter(|text| is_usable(text) && (!has_role || !line.is_control));
    let (locator, code) = match text {
        _ if !line.frames.is_empty() => None,
        _ if has_role && is_usable(&line.name) => {
            let code = format!("{by_role}.name({}).exact()", rust_literal(&line.name));
            Some((page.locator(&selector).name(&line.name).exact(), code))
        }
        Some(text) if has_role => {
            let code = format!("{by_role}.filter({})", rust_literal(text));
            Some((page.locator(&selector).filter(text), code))
        }
        Some(text) if line.role == "clickable" => Some((
            page.get_by_text(text),
            format!("{variable}.get_by_text({})", rust_literal(text)),
        )),
        _ => None,
    }
    .ok_or_else(|| Answer::error(format!("e{number} has no name to look for. Give a selector.")))?;
    Ok(Target { locator, code, is_reference: true })
}
