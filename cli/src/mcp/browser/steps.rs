//! The steps and checks that the agent has made, as the statements of a test.

use std::collections::{BTreeMap, BTreeSet};

use mendwright::__private::{Effect, Statement, StatementCall, lines_of_statements};

use crate::mcp::browser_process::TestCode;

/// The start of the names of the variables that a test's secrets are read from.
pub const SECRET_PREFIX: &str = "E2E_";

#[derive(Default)]
pub struct Steps {
    statements: Vec<Statement>,
    /// Assertions that an element is there, each with the index of the statement that it precedes.
    presence_checks: Vec<(usize, Statement)>,
    /// The passwords that the agent has typed as text, by the variable that the code reads.
    passwords: BTreeMap<String, String>,
    /// The secrets with which the agent has answered prompts, by the variable that it has named.
    pub named_secrets: BTreeMap<String, String>,
    /// The selectors that have matched an element in a step or a check.
    pub matched_selectors: BTreeSet<String>,
    /// Whether a check has been made that is known to be able to fail.
    pub has_check: bool,
}

impl Steps {
    pub fn count(&self) -> usize {
        self.statements.len()
    }

    fn lines_of(&self, statements: &[Statement]) -> Vec<Vec<String>> {
        let secrets = self.passwords.iter().chain(&self.named_secrets);
        lines_of_statements(
            statements,
            secrets.map(|(name, it)| (it.clone(), name.clone())).collect(),
        )
    }

    /// Adds a statement, and returns its lines of Rust.
    pub fn add(&mut self, statement: Statement) -> Vec<String> {
        // A popup gets its variable only if a later statement is on it, as the next ones will be.
        let on_popups = statement.effects.iter().filter_map(|effect| match effect {
            Effect::Popup { variable } => {
                Some(Statement { page: variable.clone(), ..statement.clone() })
            }
            _ => None,
        });
        let with_later = Vec::from_iter([statement.clone()].into_iter().chain(on_popups));
        self.statements.push(statement);
        self.lines_of(&with_later).swap_remove(0)
    }

    /// Makes the test assert, after its first `step_count` statements, that `locator` matches. A
    /// later check that the element has gone then fails too if the locator stops fitting the app.
    pub fn assert_presence(&mut self, step_count: usize, page: String, locator: &str) {
        let call = StatementCall::Assertion("to_be_visible()".to_owned());
        let subject = format!("{locator}.first()");
        let check = Statement { page, hovers: Vec::new(), subject, call, effects: Vec::new() };
        self.presence_checks.push((step_count, check));
    }

    /// Returns the variable from which the test reads a password. That is one which has this value
    /// already, or else one that is not set.
    pub fn variable_for(&mut self, password: &str) -> String {
        let first = format!("{SECRET_PREFIX}PASSWORD");
        let numbered = (2..).map(|number| format!("{first}_{number}"));
        let is_usable = |name: &String| {
            let value = self.passwords.get(name).cloned().or_else(|| std::env::var(name).ok());
            value.is_none_or(|value| value == password)
        };
        let name =
            std::iter::once(first.clone()).chain(numbered).find(is_usable).unwrap_or_default();
        self.passwords.insert(name.clone(), password.to_owned());
        name
    }

    pub fn code(&self) -> TestCode {
        let mut all = Vec::new();
        for (index, statement) in self.statements.iter().enumerate() {
            let before = self.presence_checks.iter().filter(|(at, _)| *at == index);
            all.extend(before.map(|(_, check)| check.clone()).chain([statement.clone()]));
        }
        let lines = self.lines_of(&all).concat();
        TestCode { lines, has_check: self.has_check, passwords: self.passwords.clone() }
    }
}
