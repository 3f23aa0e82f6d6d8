//! Keeps what pages and workers have logged or thrown: the errors and warnings of each page, for
//! assertions and failure messages, and the messages of a whole context, for the record of the
//! test's run that reports are made from.

use std::collections::VecDeque;
use std::time::Instant;

use crate::driver::network::preflight::PROBE_FRAGMENT;
use crate::protocol::{ConsoleEvent, ConsoleSource};

/// How many of its latest errors, and of its latest warnings, a page keeps.
const PROBLEMS_KEPT: usize = 200;
const DISTINCT_ERRORS_KEPT: usize = 2000;
const HISTORY_ENTRIES_KEPT: usize = 1000;
/// The number of characters of each message that the history keeps.
const LONGEST_HISTORY_ENTRY: usize = 2000;

/// The errors and warnings of one page, or of a context's shared workers.
#[derive(Default)]
pub(in crate::driver) struct ConsoleProblems {
    /// The latest errors that scripts have logged or thrown.
    errors: VecDeque<String>,
    warnings: VecDeque<String>,
    /// Each error once, including the errors that the browser itself reports, such as a blocked
    /// script.
    distinct_errors: Vec<String>,
}

impl ConsoleProblems {
    /// Adds a message, if it is an error or a warning. Of
    /// the messages that the browser itself logs, warnings are dropped, and errors are added only
    /// to `distinct_errors`.
    pub fn add(&mut self, event: &ConsoleEvent) {
        let list = match event.level.as_str() {
            "error" => &mut self.errors,
            "warning" => &mut self.warnings,
            _ => return,
        };
        let message = listed_text(event);
        let is_from_browser = matches!(event.source, ConsoleSource::Browser);
        if !is_from_browser {
            if list.len() == PROBLEMS_KEPT {
                list.pop_front();
            }
            list.push_back(message.clone());
        }
        if event.level == "error" {
            self.add_distinct_error(message);
        }
    }

    fn add_distinct_error(&mut self, error: String) {
        // An error beyond the limit leaves a placeholder entry. Without that entry, a test that
        // allows all the kept errors and asserts that there are no others would wrongly pass.
        let is_full = self.distinct_errors.len() >= DISTINCT_ERRORS_KEPT;
        let error = if is_full { "(more errors than are kept)".to_owned() } else { error };
        if !self.distinct_errors.contains(&error) {
            self.distinct_errors.push(error);
        }
    }

    pub fn errors(&self) -> Vec<String> {
        self.errors.iter().cloned().collect()
    }

    pub fn warnings(&self) -> Vec<String> {
        self.warnings.iter().cloned().collect()
    }

    pub fn distinct_errors(&self) -> Vec<String> {
        self.distinct_errors.clone()
    }
}

/// One message in the console.
#[derive(Clone)]
pub(crate) struct ConsoleMessage {
    pub at: Instant,
    /// The level as the browser names it, such as `log` or `error`.
    pub level: String,
    pub text: String,
}

/// The latest messages of any level from all the pages and shared workers of a context.
#[derive(Default)]
pub(in crate::driver) struct ConsoleHistory(VecDeque<ConsoleMessage>);

impl ConsoleHistory {
    pub fn add(&mut self, event: &ConsoleEvent) {
        let (level, mut text) = (event.level.clone(), listed_text(event));
        if let Some((end, _)) = text.char_indices().nth(LONGEST_HISTORY_ENTRY) {
            text.replace_range(end.., "…");
        }
        if self.0.len() == HISTORY_ENTRIES_KEPT {
            self.0.pop_front();
        }
        self.0.push_back(ConsoleMessage { at: Instant::now(), level, text });
    }

    pub fn entries(&self) -> Vec<ConsoleMessage> {
        self.0.iter().cloned().collect()
    }
}

/// Returns a message's text as the console lists it.
pub(in crate::driver) fn listed_text(event: &ConsoleEvent) -> String {
    match event.source {
        ConsoleSource::Exception | ConsoleSource::Rejection { .. } => {
            format!("Uncaught {}", event.text)
        }
        // When Mendwright makes a CORS check on the page's behalf, it adds `PROBE_FRAGMENT` to the
        // URL. That is removed here, so that a message about the check reads like one about the
        // page's own request.
        ConsoleSource::Browser => event.text.replace(PROBE_FRAGMENT, ""),
        ConsoleSource::Script => event.text.clone(),
    }
}
