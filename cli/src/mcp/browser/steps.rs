//! The steps and checks that the agent has made, as the statements of a test.

use std::collections::BTreeMap;

use mendwright::__private::{Statement, StatementCall, lines_of_statements};

use crate::mcp::browser_process::TestCode;

/// The start of the names of the variables that a test's secrets are read from.
pub const SECRET_PREFIX: &str = "E2E_";

#[derive(Default)]
pub struct Steps {
    statements: Vec<Statement>,
    /// The passwords that the agent has typed as text, by the variable that the code reads.
    passwords: BTreeMap<String, String>,
}

impl Steps {
    /// Adds a statement, and returns its lines of Rust.
    pub fn add(&mut self, statement: Statement) -> Vec<String> {
        let lines = lines_of_statements(std::slice::from_ref(&statement)).concat();
        self.statements.push(statement);
        lines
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

    pub fn is_password(&self, text: &str) -> bool {
        self.passwords.values().any(|password| password == text)
    }

    pub fn code(&self) -> TestCode {
        let is_check = |it: &Statement| matches!(it.call, StatementCall::Assertion(_));
        TestCode {
            lines: lines_of_statements(&self.statements).concat(),
            has_check: self.statements.iter().any(is_check),
            passwords: self.passwords.clone(),
        }
    }
}
