//! Writes the report as JUnit XML. Retries are listed in the form that nextest and Surefire use.

use std::collections::BTreeMap;
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestRerun, TestSuite};

use super::contents::{ReportContents, TestEntry, TryEntry};
use crate::error::Result;

pub fn of(contents: &ReportContents<'_>) -> Result<String> {
    let mut cases: BTreeMap<&str, Vec<TestCase>> = BTreeMap::new();
    for test in &contents.tests {
        cases.entry(test.package).or_default().push(case(test));
    }
    // A damaged record is reported as an error, since it may be the record of a failed test.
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
    Ok(report.to_string()?.replace(|character| !is_allowed_in_xml(character), "\u{fffd}"))
}

/// Returns whether XML 1.0 allows a character. Other characters cannot even be escaped.
fn is_allowed_in_xml(character: char) -> bool {
    matches!(character, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..)
}

fn error_case(name: &str, message: &str) -> TestCase {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
    status.set_message(message);
    TestCase::new(name, status)
}

/// Returns the first line of a try's failure message, and the whole message.
fn messages<'a>(test_try: &'a TryEntry<'_>) -> (&'a str, &'a str) {
    let message = test_try.message.as_deref().unwrap_or_default();
    (message.lines().next().unwrap_or_default(), message)
}

fn case(test: &TestEntry<'_>) -> TestCase {
    let mut status = TestCaseStatus::success();
    let (last, earlier) = match test.tries.split_last() {
        Some((last, earlier)) => (Some(last), earlier),
        None => (None, &[][..]),
    };
    if let Some(reason) = test.skipped {
        status = TestCaseStatus::skipped();
        status.set_message(reason);
    } else if let Some((cause, all)) = last.filter(|last| !last.passed).map(messages) {
        status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        status.set_message(cause).set_description(all);
    }
    status.add_reruns(earlier.iter().map(|test_try| {
        let (cause, all) = messages(test_try);
        let mut rerun = TestRerun::new(NonSuccessKind::Failure);
        rerun
            .set_time(Duration::from_millis(test_try.duration))
            .set_message(cause)
            .set_description(all);
        rerun
    }));
    let mut case = TestCase::new(test.title(), status);
    case.set_classname(test.package).set_time(Duration::from_millis(test.duration));
    case.add_property(("status", test.status.name()));
    case.add_properties(test.project.map(|project| ("project", project)));
    case.add_properties(test.heals.iter().map(|heal| ("heal", heal.as_str())));
    case
}
