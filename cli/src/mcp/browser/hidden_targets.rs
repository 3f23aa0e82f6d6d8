//! Makes the locators for a check that the element of a reference is hidden. The element may have
//! gone, so they are made from the role, name and texts that it had when it was last seen.

use mendwright::__private::{ElementLine, LocatorWords, rust_literal};

use super::session::{Session, Target};
use crate::mcp::answer::{Answer, ToolResult};

/// Returns the target for the element of this reference, and further targets that find the element
/// by other texts of its row. The element counts as hidden only if all of them are.
pub async fn targets_for(
    session: &mut Session,
    number: usize,
) -> ToolResult<(Target, Vec<Target>)> {
    session.read_settled_page().await?;
    let line = &session.last_seen(number)?.line;
    if let Some(renamed) = reference_after_renaming(session, line) {
        let problem = format!("e{number} is still there, as e{renamed} with another name.");
        return Err(Answer::error(problem));
    }
    let further_targets = targets_by_other_texts(session, line);
    let target = match last_seen_target(session, line) {
        Some(target) => target,
        None if session.position_of(number).is_ok() => {
            session.target(&format!("e{number}"), false).await?
        }
        None => {
            let problem = format!("e{number} had nothing to look for it by. Give a selector.");
            return Err(Answer::error(problem));
        }
    };
    Ok((target, further_targets))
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
