//! The report as JUnit XML, with retries in the form that nextest and Surefire use.

use std::collections::BTreeMap;
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestRerun, TestSuite};

use super::contents::{Contents, TestEntry, TryEntry};
use crate::error::Result;

pub fn of(contents: &Contents<'_>) -> Result<String> {
    let mut cases: BTreeMap<&str, Vec<TestCase>> = BTreeMap::new();
    for test in &contents.tests {
        cases.entry(test.package).or_default().push(case(test));
    }
    // A record that cannot be read may be that of a failure.
    for damage in &contents.overview.damaged {
        cases.entry("damaged records").or_default().push(error_case(&damage.file, damage.problem));
    }
    for error in contents.overview.run_errors {
        cases.entry("run errors").or_default().push(error_case(&error.subject, &error.problem));
    }
    let mut report = Report::new("mendwright");
    report.set_time(Duration::from_millis(contents.overview.duration));
    for (package, cases) in cases {
        let mut suite = TestSuite::new(package);
        suite.add_test_cases(cases);
        report.add_test_suite(suite);
    }
    Ok(report.to_string()?.replace(|letter| !is_allowed_in_xml(letter), "\u{fffd}"))
}

/// XML 1.0 forbids the others even as character references.
fn is_allowed_in_xml(letter: char) -> bool {
    matches!(letter, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..)
}

fn error_case(name: &str, message: &str) -> TestCase {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
    status.set_message(message);
    TestCase::new(name, status)
}

/// The first line of its message, and all of it.
fn messages<'a>(one: &'a TryEntry<'_>) -> (&'a str, &'a str) {
    let message = one.message.as_deref().unwrap_or_default();
    (message.lines().next().unwrap_or_default(), message)
}

fn case(test: &TestEntry<'_>) -> TestCase {
    let mut status = TestCaseStatus::success();
    let (last, earlier) = test.tries.split_last().map_or((None, &[][..]), |it| (Some(it.0), it.1));
    if let Some((cause, all)) = last.filter(|last| !last.passed).map(messages) {
        status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        status.set_message(cause).set_description(all);
    }
    status.add_reruns(earlier.iter().map(|one| {
        let (mut rerun, (cause, all)) = (TestRerun::new(NonSuccessKind::Failure), messages(one));
        rerun.set_time(Duration::from_millis(one.duration)).set_message(cause).set_description(all);
        rerun
    }));
    let mut case = TestCase::new(test.name, status);
    case.set_classname(test.package).set_time(Duration::from_millis(test.duration));
    case.add_property(("status", test.status.name()));
    case.add_properties(test.heals.iter().map(|heal| ("heal", heal.as_str())));
    case
}
