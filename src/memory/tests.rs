//! Tests the reading, writing and naming of memory files, and the keys of their entries. A memory
//! file describes the elements that one test's locators found in passing runs.

use std::fs;
use std::path::Path;

use super::*;

const FORMAT_1: &str = include_str!("../../fixtures/memory/format-1.toml");

/// Writes `text` to a temporary file, and reads that file as a memory file.
fn read(text: impl AsRef<[u8]>) -> Result<MemoryFile, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("e2e.pays.toml");
    fs::write(&path, text).unwrap();
    MemoryFile::read(&path).map(Option::unwrap).map_err(|error| error.to_string())
}

#[test]
fn format_1_is_migrated_and_format_2_is_written_back_unchanged() {
    const DECISIONS: &str = include_str!("../../fixtures/memory/format-1-decisions.toml");
    const FORMAT_2: &str = include_str!("../../fixtures/memory/format-2.toml");
    const DECISIONS_2: &str = include_str!("../../fixtures/memory/format-2-decisions.toml");
    for (old, new) in [(FORMAT_1, FORMAT_2), (DECISIONS, DECISIONS_2)] {
        assert_eq!(read(old), read(new));
        assert_eq!(toml_writer::to_toml(&read(new).unwrap()), new.replace("\r\n", "\n"));
    }
}

#[test]
fn line_endings_and_a_byte_order_mark_make_no_difference() {
    let windows = format!("\u{feff}{}", FORMAT_1.replace("\r\n", "\n").replace('\n', "\r\n"));
    assert_eq!(read(windows), read(FORMAT_1));
}

#[test]
fn a_file_saved_as_utf16_is_read() {
    let text = format!("\u{feff}{FORMAT_1}");
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes: Vec<u8> = text.encode_utf16().flat_map(to_bytes).collect();
        assert_eq!(read(bytes).unwrap(), read(FORMAT_1).unwrap());
    }
}

#[test]
fn invalid_bytes_are_refused_but_a_written_replacement_character_is_not() {
    let error = read(b"version = 2\ntest = 'caf\xe9'").unwrap_err();
    assert!(error.contains("is damaged: it is not UTF-8"), "{error}");
    assert_eq!(read("version = 2\ntest = 'caf\u{fffd}'").unwrap().test, "caf\u{fffd}");
}

#[test]
fn any_text_survives_being_written() {
    let mut file = read(FORMAT_1).unwrap();
    for text in ["'", "\"", "'\"\\", "\"\n\u{7f}\u{0}\u{2028}😀", "\"\"\"", "]]\n[[entry]]"] {
        file.entries[0].locator = text.to_owned();
        file.entries[0].found[0].remembered.element.name = text.to_owned();
        assert_eq!(read(toml_writer::to_toml(&file)).unwrap(), file);
    }
}

#[test]
fn the_error_for_a_damaged_or_newer_file_names_the_file_and_the_problem() {
    let second_entry = format!("starts on line {}: invalid type", FORMAT_1.lines().count() + 2);
    for (text, problem) in [
        (
            FORMAT_1.replacen("\n[[entry]]", "\n<<<<<<< HEAD\n[[entry]]", 1),
            "line 5 starts a merge conflict",
        ),
        (FORMAT_1.replace("route =", "rout ="), "line 5: unknown field `rout`"),
        (format!("{FORMAT_1}\n[[entry]]\nroute = 1\n"), &second_entry),
        ("version = 2\ntest = 1979-05-27".to_owned(), "line 2: expected a text"),
        ("version = 2\ntset = 'a'\n[[entry]]".to_owned(), "damaged: unknown field `tset`"),
        (FORMAT_1[..FORMAT_1.len() - 9].to_owned(), "is damaged"),
        (String::new(), "missing field `version`"),
        ("version = 3\nshape = 'new'".to_owned(), "has format 3"),
    ] {
        let error = read(text).unwrap_err();
        assert!(error.contains("e2e.pays.toml") && error.contains(problem), "{error}");
    }
}

#[test]
fn file_names_are_safe_on_windows_and_distinct() {
    let name = |test: &str| MemoryFile::path_in(Path::new(""), test).display().to_string();
    assert_eq!(name("e2e::cart::adds::case_1"), "e2e.cart.adds.case_1.toml");
    assert!(name("aux::adds").starts_with("_aux.adds-"));
    let long = "a".repeat(300);
    let mut names = [
        "e::pays",
        "e::Pays",
        "e::größe",
        "e::grüße",
        "e::a::b",
        "e::a__b",
        &long,
        &format!("{long}b"),
    ]
    .map(name)
    .to_vec();
    assert!(
        names
            .iter()
            .all(|name| name.is_ascii() && name.len() < 120 && *name == name.to_lowercase())
    );
    names.sort();
    names.dedup();
    assert_eq!(names.len(), 8);
}

#[test]
fn a_key_has_no_host_port_query_or_generated_part() {
    let key = |locator: &str, url: &str| {
        MemoryKey::new(locator, url, &crate::redact::Redactor::default())
    };
    let uuid = "0b9e3c52-5a1f-4c6e-9d27-81f0a6b3c4de";
    let first = key(&format!("#row-{uuid} h2"), "http://localhost:3000/orders/17/edit?tab=1#top");
    assert_eq!((&*first.written, &*first.route), ("#row-* h2", "/orders/*/edit"));
    assert_eq!(first, key("#row-a81f3c9e h2", &format!("https://shop.test/orders/{uuid}/edit/")));
    assert_eq!(key("a", "http://a.test/#/users/7?x").route, "/#/users/*");
    let numbered = key("#cancel-1042", "http://a.test/index.html");
    assert_eq!(
        (&*numbered.locator, &*numbered.written, &*numbered.route),
        ("#cancel-*", "#cancel-1042", "/")
    );
}
