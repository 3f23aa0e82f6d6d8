//! Tests of `to_have_screenshot`: how it compares with the stored screenshot, and which files it
//! reads and writes.

use std::path::{Path, PathBuf};

use crate::subject::{Subject, files_in};

/// Runs the test `has_a_screenshot` in `package` with these environment variables. Asserts whether
/// it passes and that its output contains `words`, and returns the output.
fn run(package: &Path, variables: &[(&str, &str)], passes: bool, words: &str) -> String {
    let subject = Subject::new("has_a_screenshot").env("CARGO_MANIFEST_DIR", package);
    variables
        .iter()
        .fold(subject, |subject, (name, value)| subject.env(name, value))
        .expect(passes, words)
}

/// Returns the sorted file names in `folder`, with the snapshot's name shortened to `…`.
fn names_in(folder: &Path) -> Vec<String> {
    let name = |path: PathBuf| {
        path.file_name()
            .unwrap()
            .to_str()
            .unwrap()
            .replace("subjects__has_a_screenshot-square-linux", "…")
    };
    let mut names: Vec<_> = files_in(folder).into_iter().map(name).collect();
    names.sort();
    names
}

#[test]
fn a_screenshot_is_stored_compared_and_updated_through_insta() {
    let package = tempfile::tempdir().unwrap();
    let (package, stored) = (package.path(), package.path().join("snapshots"));
    run(package, &[], false, "no screenshot is stored as");
    assert_eq!(names_in(&stored), ["….snap.new", "….snap.new.png"]);
    run(package, &[("INSTA_UPDATE", "always")], true, "1 passed");
    let image =
        || std::fs::read(stored.join("subjects__has_a_screenshot-square-linux.snap.png")).unwrap();
    let first = image();

    // Up to ten pixels may differ, and every pixel may differ slightly. Neither kind of difference
    // rewrites the stored file.
    for style in ["", "width: 11px", "background: rgb(0, 110, 0)"] {
        run(package, &[("STYLE", style), ("INSTA_UPDATE", "always")], true, "1 passed");
    }
    assert_eq!(
        (image(), names_in(&stored)),
        (first.clone(), vec!["….snap".to_owned(), "….snap.png".to_owned()])
    );
    run(package, &[("MASK", "#none")], false, "the screen keeps changing");

    let printed = run(
        package,
        &[("STYLE", "width: 12px"), ("CI", "true")],
        false,
        "different in 20 pixels, where 10 may be",
    );
    assert_eq!((image(), names_in(&stored).len()), (first.clone(), 2));
    let diff =
        printed.lines().find_map(|line| line.trim().strip_prefix("diff")).expect("a diff").trim();
    let mut reader =
        png::Decoder::new(std::io::Cursor::new(std::fs::read(diff).unwrap())).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut pixels).unwrap();
    assert_eq!(pixels.chunks(3).filter(|pixel| *pixel == [255, 0, 0]).count(), 20);

    run(package, &[("STYLE", "width: 12px"), ("INSTA_UPDATE", "always")], true, "1 passed");
    assert_ne!(image(), first);
}

#[test]
fn each_engine_has_its_own_screenshot() {
    let package = tempfile::tempdir().unwrap();
    let (package, stored) = (package.path(), package.path().join("snapshots"));
    let (firefox, update) = (("MENDWRIGHT_ENGINE", "firefox"), ("INSTA_UPDATE", "always"));
    run(package, &[update], true, "1 passed");
    run(package, &[firefox, ("STYLE", "width: 20px"), update], true, "1 passed");
    let of_firefox = "subjects__has_a_screenshot-square-firefox-linux.snap.png";
    assert!(names_in(&stored).iter().any(|name| name == of_firefox));

    run(package, &[], true, "1 passed");
    run(package, &[firefox], false, "different in 100 pixels");
}

#[test]
fn a_stored_screenshot_does_not_depend_on_a_secret() {
    let package = tempfile::tempdir().unwrap();
    let subject = |key| {
        Subject::new("screenshots_a_secret")
            .env("CARGO_MANIFEST_DIR", package.path())
            .env("KEY", key)
    };
    subject("hunter2").env("INSTA_UPDATE", "always").expect(true, "1 passed");
    subject("swordfish").expect(true, "1 passed");
}

#[test]
fn a_name_that_is_too_long_for_a_file_is_shortened() {
    let package = tempfile::tempdir().unwrap();
    let subject = |mode| {
        let subject = Subject::new("has_long_snapshot_names").env("INSTA_UPDATE", mode);
        subject
            .env("CARGO_MANIFEST_DIR", package.path())
            .env("INSTA_WORKSPACE_ROOT", package.path())
    };
    let printed = subject("new").expect(false, "no screenshot is stored as");
    assert!(!printed.contains("too long"), "{printed}");
    subject("always").expect(true, "1 passed");
    subject("no").expect(true, "1 passed");
    assert_eq!(files_in(&package.path().join("tests/subjects/snapshots")).len(), 2);
}

#[test]
fn a_screenshot_with_a_suffix_has_its_tolerance_and_keeps_those_of_other_systems() {
    let package = tempfile::tempdir().unwrap();
    let (package, references) = (package.path(), package.path().join("references"));
    run(package, &[("SUFFIX", "dark"), ("INSTA_UPDATE", "always")], true, "1 passed");
    let listing = ("INSTA_SNAPSHOT_REFERENCES_FILE", references.to_str().unwrap());
    run(package, &[("SUFFIX", "dark"), ("STYLE", "width: 11px"), listing], true, "1 passed");
    let references = std::fs::read_to_string(references).unwrap();
    for system in ["linux", "macos", "windows"] {
        let file = format!("snapshots/subjects__has_a_screenshot-square-{system}@dark.snap");
        assert!(references.lines().any(|line| package.join(&file) == Path::new(line)), "{file}");
    }
}
