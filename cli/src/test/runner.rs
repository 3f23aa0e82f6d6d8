//! Builds the commands of the program that runs the tests, which is `cargo test` or nextest.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::process::Command;

use crate::cargo_arguments::{split, take_flag, take_option};
use crate::error::{Error, Result};
use crate::workspace::{cargo, output_of};

/// The options of `cargo nextest run` that `cargo nextest list` refuses, and that take a value.
const NEXTEST_RUN_OPTIONS: [&str; 13] = [
    "-j",
    "--jobs",
    "--test-threads",
    "--retries",
    "--flaky-result",
    "--max-fail",
    "--no-tests",
    "--failure-output",
    "--success-output",
    "--status-level",
    "--final-status-level",
    "--show-progress",
    "--message-format",
];

/// Like `NEXTEST_RUN_OPTIONS`, for the options that take no value.
const NEXTEST_RUN_FLAGS: [&str; 6] = [
    "--fail-fast",
    "--no-fail-fast",
    "--no-capture",
    "--nocapture",
    "--hide-progress-bar",
    "--no-input-handler",
];

pub struct Runner {
    pub is_nextest: bool,
    /// The user's arguments for the runner.
    pub arguments: Vec<OsString>,
}

/// The tests that the user's arguments select.
pub struct ListedTests {
    /// The tests' names within their binaries. Two binaries may have a test of the same name.
    pub names: BTreeSet<String>,
    /// Whether there are documentation tests, which cannot be selected by name.
    pub has_doc_tests: bool,
}

impl Runner {
    pub fn name(&self) -> &'static str {
        if self.is_nextest { "cargo nextest run" } else { "cargo test" }
    }

    /// Returns the command that runs all the tests that the user's arguments select.
    pub fn run_all(&self) -> Command {
        let mut command =
            cargo(if self.is_nextest { &["nextest", "run"] } else { &["test"] }, None);
        command.args(&self.arguments);
        command
    }

    /// Returns the command that runs only the tests with these names, which must not be empty.
    pub fn run_only(&self, names: &[String]) -> Command {
        if !self.is_nextest {
            return self.cargo_test(&[], &["--exact"], names);
        }
        // nextest runs a test that matches any filterset, so the user's filtersets are made part of
        // each of ours. They may leave out a test that has the same name in another binary.
        let mut arguments = self.arguments.clone();
        let filtersets = ["-E", "--filterset", "--filter-expr"]
            .map(|option| take_option(&mut arguments, option))
            .concat();
        let filtersets = Vec::from_iter(filtersets.iter().map(|it| format!("({})", it.display())));
        let condition = match filtersets.is_empty() {
            true => String::new(),
            false => format!(" & ({})", filtersets.join(" | ")),
        };
        let mut command = cargo(&["nextest", "run"], None);
        for name in names {
            let escape = |letter: char| match letter {
                '\\' | ')' | ',' => format!("\\{letter}"),
                _ => letter.to_string(),
            };
            let name = String::from_iter(name.chars().map(escape));
            command.arg("-E").arg(format!("test(={name}){condition}"));
        }
        command.args(arguments);
        command
    }

    pub fn run_doc_tests(&self) -> Command {
        let has_flag = self.arguments.iter().any(|argument| argument == "--doc");
        self.cargo_test(if has_flag { &[] } else { &["--doc"] }, &[], &[])
    }

    /// Builds the tests, and lists those that the user's arguments select.
    pub fn list(&self) -> Result<ListedTests> {
        if self.is_nextest {
            return self.list_with_nextest();
        }
        let list = output_of(&mut self.cargo_test(&[], &["--list"], &[]))?;
        // `cargo test` runs each benchmark that it lists once, as a test.
        let names = list
            .lines()
            .filter_map(|line| line.strip_suffix(": test").or(line.strip_suffix(": benchmark")));
        // A documentation test is listed as `src/lib.rs - item (line 3)`.
        let (doc_tests, names): (BTreeSet<_>, _) =
            names.map(str::to_owned).partition(|name| name.contains(" (line "));
        Ok(ListedTests { names, has_doc_tests: !doc_tests.is_empty() })
    }

    fn list_with_nextest(&self) -> Result<ListedTests> {
        let mut arguments = self.arguments.clone();
        for option in NEXTEST_RUN_OPTIONS {
            take_option(&mut arguments, option);
        }
        for flag in NEXTEST_RUN_FLAGS {
            take_flag(&mut arguments, flag);
        }
        let mut command = cargo(&["nextest", "list", "--message-format=json"], None);
        let list: serde_json::Value = serde_json::from_str(&output_of(command.args(arguments))?)
            .map_err(|error| Error::Program {
                command: "cargo nextest list".to_owned(),
                problem: error.to_string(),
            })?;
        let binaries = list["rust-suites"].as_object().into_iter().flat_map(|all| all.values());
        let tests = binaries.filter_map(|binary| binary["testcases"].as_object()).flatten();
        let selected = tests.filter(|(_, test)| test["filter-match"]["status"] == "matches");
        let names = selected.map(|(name, _)| name.clone()).collect();
        Ok(ListedTests { names, has_doc_tests: false })
    }

    /// Returns `cargo test` with the user's arguments, and more for Cargo and for the test harness.
    fn cargo_test(&self, for_cargo: &[&str], for_harness: &[&str], names: &[String]) -> Command {
        let (users_for_cargo, users_for_harness) = split(&self.arguments);
        let is_missing = |flag: &&&str| !users_for_harness.iter().any(|given| given == **flag);
        let mut command = cargo(&["test"], None);
        command.args(for_cargo).args(users_for_cargo).arg("--").args(users_for_harness);
        command.args(for_harness.iter().filter(is_missing)).args(names);
        command
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shard_of_nextest_keeps_to_the_users_filtersets() {
        let arguments = ["-E", "package(a)", "--filterset=binary(b)"].map(OsString::from).into();
        let command = Runner { is_nextest: true, arguments }.run_only(&["pays".to_owned()]);
        assert_eq!(
            Vec::from_iter(command.get_args()),
            ["nextest", "run", "-E", "test(=pays) & ((package(a)) | (binary(b)))"]
        );
    }
}
