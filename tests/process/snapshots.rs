//! Tests of which files insta's own macros use when a test also takes page snapshots, or is tried
//! again. insta numbers unnamed snapshots in the order in which they are taken, so both could make
//! a snapshot use the wrong file. The tests that are run are in `tests/subjects/snapshots.rs`.

use tempfile::TempDir;

use crate::subject::{Subject, files_in};

/// A temporary package folder for the snapshots of one test.
struct Package {
    folder: TempDir,
    test: &'static str,
}

impl Package {
    /// Creates a package, and runs `test` once to store its snapshots there.
    fn recorded(test: &'static str) -> Self {
        let package = Self { folder: tempfile::tempdir().unwrap(), test };
        package.subject().env("INSTA_UPDATE", "always").expect(true, "1 passed");
        package
    }

    fn subject(&self) -> Subject {
        let subject = Subject::new(&format!("--exact snapshots::{}", self.test));
        let folder = self.folder.path();
        subject.env("CARGO_MANIFEST_DIR", folder).env("INSTA_WORKSPACE_ROOT", folder)
    }

    /// Returns `NAME: LAST LINE` for each stored file, sorted, without the module prefix of the
    /// name.
    fn files(&self) -> Vec<String> {
        let describe = |path: std::path::PathBuf| {
            let name = path.file_name().unwrap().to_str().unwrap();
            let text = std::fs::read_to_string(&path).unwrap();
            let name = name.strip_prefix("subjects__snapshots__").unwrap();
            format!("{name}: {}", text.trim_end().lines().last().unwrap())
        };
        let stored = files_in(&self.folder.path().join("tests/subjects/snapshots"));
        let mut files: Vec<_> = stored.into_iter().map(describe).collect();
        files.sort();
        files
    }
}

/// Returns the number of the first line in `tests/subjects/snapshots.rs` that contains `code`.
fn line_of(code: &str) -> usize {
    include_str!("../subjects/snapshots.rs").lines().position(|it| it.contains(code)).unwrap() + 1
}

#[test]
fn unnamed_snapshots_of_a_page_and_of_insta_have_a_file_each() {
    let package = Package::recorded("mixed");
    let files = [
        "mixed-2.snap: first",
        "mixed-3.snap: - heading \"Page\" [level=1]",
        "mixed-4.snap: \"last\"",
        "mixed.snap: - heading \"Page\" [level=1]",
    ];
    assert_eq!(package.files(), files);
    let second = "tests/subjects/snapshots/subjects__snapshots__mixed-2.snap";
    let second = std::fs::read_to_string(package.folder.path().join(second)).unwrap();
    assert!(second.contains("expression: page.title().await?\n"), "{second}");
    package.subject().expect(true, "1 passed");
    let failure = format!("'mixed-4' failed in line {}", line_of("assert_debug_snapshot!("));
    package.subject().env("CHANGED", "other").expect(false, &failure);
}

#[test]
fn snapshots_whose_files_differ_anyway_are_numbered_apart() {
    let files = ["prefixed-2.snap: - 1", "test_prefixed.snap: - heading \"Page\" [level=1]"];
    let package = Package::recorded("test_prefixed");
    assert_eq!(package.files(), files);

    // `cargo insta review` finds an inline snapshot by its line.
    let failure = format!("'prefixed' failed in line {}", line_of(r#"changed_or("inline")"#));
    package.subject().env("CHANGED", "other").expect(false, &failure);
}

#[test]
fn every_try_compares_with_the_same_snapshots() {
    let package = Package::recorded("repeated");
    let files = [
        "check_named.snap: named",
        "repeated-3.snap.bin: four",
        "repeated-3.snap: ---",
        "repeated-4.snap: five",
        "repeated.snap: one",
        "repeated@dark-2.snap: three",
        "repeated@dark.snap: two",
    ];
    for place in ["start", "middle", "end"] {
        package.subject().env("FAIL_AT", place).expect(true, "it passed on try 2");
        assert_eq!(package.files(), files, "after a failure at the {place}");
    }
    let printed = package.subject().env("CHANGED", "one").expect(false, "Try 1 failed");
    let last_try = printed.split_once("Try 1 failed").unwrap().1.split_once('\n').unwrap().1;
    assert!(last_try.contains("'repeated-4' failed"), "{printed}");
}

#[test]
fn a_test_is_not_tried_again_with_the_wrong_file_or_with_none() {
    let package = Package::recorded("delegated");
    // With this value the second snapshot equals the first, so it would wrongly pass if it were
    // compared with the first snapshot's file.
    let broken = || package.subject().env("CHANGED", "before");
    broken().expect(false, "not tried again, since insta would give the unnamed snapshot");
    broken().env("FAIL_AT", "start").expect(false, "Give it a name");

    let empty = |test| Package { folder: tempfile::tempdir().unwrap(), test };
    empty("delegated").subject().expect(false, "\"check_unnamed\" is not stored yet");
    empty("threaded").subject().env("FAIL_AT", "end").expect(false, "on another thread");
}

#[test]
fn a_users_macro_never_makes_a_snapshot_take_the_wrong_file() {
    let package = Package::recorded("wrapped_unnamed");
    package.subject().env("CHANGED", "before").expect(false, "not tried again");

    for (test, variable) in [("wrapped_inline", "FAIL_AT"), ("wrapped_after_page", "CHANGED")] {
        let package = Package::recorded(test);
        let recorded = package.files();
        let updating = package.subject().env("INSTA_UPDATE", "always");
        updating.env(variable, "middle").expect(false, "Give it a name");
        assert_eq!(package.files(), recorded, "{test}");
    }
}

#[test]
fn an_inline_snapshot_is_not_tried_again_where_new_settings_could_hide_others() {
    let package = Package::recorded("repeated");
    let helper = package.folder.path().join("tests/helper.rs");
    std::fs::write(helper, concat!("fn settings() { insta::Settings", "::new(); }")).unwrap();
    package.subject().env("FAIL_AT", "end").expect(false, "helper.rs makes new insta settings");
}
