//! The account of a step: its element, the work that it has caused, and how it has changed the
//! page's outline. The report compares the accounts of a failed test with those of its last good
//! run, and the recorder suggests an assertion from the account of each action.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. An *outline* lists the
//! roles, names and texts of a page.

#![allow(missing_docs, reason = "public only for `cargo mendwright`")]

use std::collections::HashMap;

use serde::Serialize;

/// An account lists at most this many requests, and as many dialogs.
const MOST_EFFECTS: usize = 20;
/// An outline's change lists at most this many added entries, and as many removed ones.
const MOST_OUTLINE_ENTRIES: usize = 40;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
#[serde(default)]
pub struct StepAccount {
    /// The step's number.
    pub number: u32,
    /// A description of the step's element. Known only if the page's DOM was kept for the step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub element: Option<String>,
    /// Each distinct request for a document or for data, as in `POST /api/notes/* → 201`.
    pub requests: Vec<String>,
    /// The kind of each dialog that opened, such as `confirm`.
    pub dialogs: Vec<String>,
    /// How many errors the page has logged or thrown.
    pub errors: u32,
    /// Known only if the page's DOM was kept both before and after the step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outline: Option<OutlineChange>,
}

impl StepAccount {
    /// Adds a request. `route` is its URL's path with `*` in place of ids, and `outcome` is its
    /// status or its error.
    pub(crate) fn add_request(&mut self, method: &str, route: &str, outcome: &str) {
        let request = format!("{method} {route} → {outcome}");
        if self.requests.len() < MOST_EFFECTS && !self.requests.contains(&request) {
            self.requests.push(request);
        }
    }

    pub(crate) fn add_dialog(&mut self, kind: &str) {
        if self.dialogs.len() < MOST_EFFECTS {
            self.dialogs.push(kind.to_owned());
        }
    }

    /// Returns a copy without the fields that quote the page.
    pub(crate) fn without_page_content(&self) -> Self {
        Self { element: None, outline: None, ..self.clone() }
    }
}

/// An element or a piece of text in an outline.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
pub struct OutlineEntry {
    /// An ARIA role, or `text`.
    pub role: String,
    pub name: String,
    /// Such as `checked` or `level=2`.
    pub states: Vec<String>,
    /// The element's text or value, if it has no other content.
    pub text: String,
}

impl std::fmt::Display for OutlineEntry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.role)?;
        if !self.name.is_empty() {
            write!(f, " {:?}", self.name)?;
        }
        for state in &self.states {
            write!(f, " [{state}]")?;
        }
        if self.text.is_empty() { Ok(()) } else { write!(f, ": {}", self.text) }
    }
}

/// The difference between two outlines. An entry that has only moved is in neither list.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
pub struct OutlineChange {
    pub added: Vec<OutlineEntry>,
    pub removed: Vec<OutlineEntry>,
}

impl OutlineChange {
    pub(crate) fn between(before: &[OutlineEntry], after: &[OutlineEntry]) -> Self {
        Self { added: surplus(after, before), removed: surplus(before, after) }
    }
}

/// Returns the entries of which `outline` has more than `other` has.
fn surplus(outline: &[OutlineEntry], other: &[OutlineEntry]) -> Vec<OutlineEntry> {
    let mut unmatched: HashMap<&OutlineEntry, usize> = HashMap::new();
    for entry in other {
        *unmatched.entry(entry).or_default() += 1;
    }
    let mut surplus = Vec::new();
    for entry in outline {
        match unmatched.get_mut(entry) {
            Some(count @ 1..) => *count -= 1,
            _ if surplus.len() < MOST_OUTLINE_ENTRIES => surplus.push(entry.clone()),
            _ => break,
        }
    }
    surplus
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(texts: &[&str]) -> Vec<OutlineEntry> {
        let entry = |text: &&str| OutlineEntry { text: (*text).into(), ..OutlineEntry::default() };
        texts.iter().map(entry).collect()
    }

    #[test]
    fn a_change_counts_repeated_entries_and_ignores_moves() {
        let change = OutlineChange::between(&texts(&["a", "b", "c"]), &texts(&["b", "a", "a"]));
        assert_eq!(change, OutlineChange { added: texts(&["a"]), removed: texts(&["c"]) });
    }
}
