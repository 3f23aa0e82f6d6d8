//! Builds the account of a recorded action, which says what it has caused and how it has changed
//! the page's outline, and suggests assertions from that account.

use std::sync::Arc;

use url::Url;

use super::code::{Statement, StatementCall};
use super::recording::{Origin, PageContent, Recording};
use crate::dom::rust_literal;
use crate::driver::{self, BrowserPage, Scope};
use crate::record::{OutlineChange, StepAccount};
use crate::session::{StepScope, add_requests_since, evidence};

const MOST_SUGGESTIONS: usize = 4;

pub(super) async fn read_page(page: &BrowserPage) -> PageContent {
    let documents = Scope::Page(page.clone()).documents_committed();
    let outline = evidence::read_outline(page).await.map(Arc::from);
    PageContent { url: page.last_url(), outline, documents }
}

/// Returns `url` as a test would write it: without its origin, if that is the base URL's.
pub(crate) fn url_in_test(url: &str, base_url: Option<&Url>) -> String {
    match (Url::parse(url), base_url) {
        (Ok(url), Some(base)) if url.origin() == base.origin() => {
            url[url::Position::BeforePath..].to_owned()
        }
        _ => url.to_owned(),
    }
}

/// Returns the call that asserts `url`, in which any word with a digit may change. Returns `None`
/// if the call would have passed on `url_before` too.
fn url_assertion(url: &str, url_before: &str, base_url: Option<&Url>) -> Option<String> {
    let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || "-_%".contains(letter);
    let pattern_of = |url: &str| {
        let url = Url::parse(url).ok().filter(|url| url.has_host())?;
        let pieces = url[url::Position::BeforePath..].split_inclusive(|letter| !is_in_word(letter));
        let as_pattern = |piece: &str| {
            let word = piece.trim_end_matches(|letter| !is_in_word(letter));
            match word.contains(|letter: char| letter.is_ascii_digit()) {
                true => format!(r"[\w%-]+{}", regex::escape(&piece[word.len()..])),
                false => regex::escape(piece),
            }
        };
        Some(String::from_iter(pieces.map(as_pattern)))
    };
    let pattern = format!("//[^/]+{}$", pattern_of(url)?);
    if regex::Regex::new(&pattern).ok()?.is_match(url_before) {
        return None;
    }
    Some(match pattern.contains(r"[\w%-]+") {
        true => format!("to_have_url(mendwright::Regex::new({})?)", rust_literal(&pattern)),
        false => format!("to_have_url({})", rust_literal(&url_in_test(url, base_url))),
    })
}

/// Brings the account of the last action up to date, and returns the assertions that it suggests.
/// `now` is the content of the action's page.
pub(super) async fn update_account(
    recording: &mut Recording,
    scope: &StepScope,
    now: &PageContent,
    calls_into_frame: &str,
) -> Vec<Statement> {
    let mask = recording.secret_mask();
    let Some(step) = recording.last_action() else { return Vec::new() };
    let (Origin { page, frame, at }, before) = (step.origin.clone(), step.page_before.clone());
    let variable = step.statement.page.clone();
    let outlines = before.outline.as_ref().zip(now.outline.as_ref());
    let outline = outlines.map(|(before, now)| OutlineChange::between(before, now));
    step.account = StepAccount { outline, ..StepAccount::default() };
    add_requests_since(at, &scope.context.driver, &mask, &mut step.account);
    let change = step.account.outline.clone();

    let assertion = |subject: String, call: String| Statement {
        page: variable.clone(),
        hovers: Vec::new(),
        subject,
        call: StatementCall::Assertion(call),
        effects: Vec::new(),
    };
    // A check that an element has gone must look in the document that had it. An outline does not
    // say which frame that was, so a page with frames gets no such check.
    let has_frames = before.outline.iter().flat_map(|it| it.iter()).any(|it| it.role == "iframe");
    let may_assert_absence = before.documents == now.documents && !has_frames;
    let mut suggested = Vec::new();
    let mut frames = vec![(frame.as_str(), calls_into_frame), (page.id(), "")];
    frames.dedup();
    for (id, calls) in frames {
        let Some(change) = &change else { break };
        let offered = driver::inspector::suggest_assertions(&page, id, change, may_assert_absence);
        for offer in offered.await.unwrap_or_default() {
            let subject = recording.code_for(&format!("{variable}.{calls}"), &offer.locators);
            suggested.extend(subject.map(|subject| assertion(subject, offer.call)));
        }
    }
    let of_url = url_assertion(&now.url, &before.url, scope.base_url().as_ref());
    if let Some(call) = of_url.filter(|_| !before.url.is_empty() && mask(&now.url) == now.url) {
        suggested.insert(suggested.len().min(1), assertion(variable.clone(), call));
    }
    suggested.retain(|statement| !has_secret(statement, &mask));
    suggested.truncate(MOST_SUGGESTIONS);
    suggested
}

/// Whether an assertion would put a secret into the test's source.
pub(super) fn has_secret(statement: &Statement, mask: &dyn Fn(&str) -> String) -> bool {
    let StatementCall::Assertion(call) = &statement.call else { return false };
    [&statement.subject, call].iter().any(|code| mask(code) != **code)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_asserted_without_its_ids_and_only_if_that_proves_a_change() {
        let base = Url::parse("http://a.test/").unwrap();
        let call = |url: &str, before: &str| {
            url_assertion(&format!("{base}{url}"), &format!("{base}{before}"), Some(&base))
        };
        assert_eq!(call("notes?tab=done", "notes").unwrap(), r#"to_have_url("/notes?tab=done")"#);
        assert_eq!(
            call("orders/a81f", "cart").unwrap(),
            r#"to_have_url(mendwright::Regex::new(r"//[^/]+/orders/[\w%-]+$")?)"#
        );
        assert_eq!(call("orders/2", "orders/1"), None);
        assert_eq!(call("orders/42", "orders/new"), None);
    }
}
