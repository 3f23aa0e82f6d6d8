//! Checks that Rust and the page scripts agree on the names of calls and on the form of replies.
//!
//! The page scripts are Mendwright's own JavaScript, which runs in every document.

use std::collections::BTreeSet;
use std::path::Path;

use regex::Regex;
use serde_json::json;

use super::reply::json_of_value;
use super::{CallError, InputSignal, Signal};

/// Returns the text of every file with this extension in `folder` and the folders within it.
fn texts_in(folder: &Path, extension: &str) -> Vec<String> {
    let mut texts = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            texts.extend(texts_in(&path, extension));
        } else if path.extension().is_some_and(|found| found == extension) {
            texts.push(std::fs::read_to_string(path).unwrap());
        }
    }
    texts
}

/// Returns the first group of every match of `pattern` in `text`.
fn names_in(text: &str, pattern: &str) -> BTreeSet<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

#[test]
fn rust_makes_exactly_the_calls_that_the_scripts_register() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/injected");
    let rust = texts_in(&folder.join("calls"), "rs").concat();
    let made = names_in(&rust, r#"\.(?:send|call|call_for_element)\(\s*"(\w+)""#);

    let scripts = texts_in(&folder.join("js"), "js");
    let table = scripts.iter().find_map(|script| script.split_once("const CALLS = {"));
    let (_, table) = table.expect("the entry script has a table named CALLS");
    let (table, _) = table.split_once("\n};").unwrap();
    let added = scripts.iter().filter_map(|script| script.split_once("assign(CALLS, {"));
    let added = String::from_iter(added.map(|(_, rest)| rest.split_once("\n});").unwrap().0));
    let registered = names_in(&[table, &added].concat(), r"(?m)^  (\w+)[,:(]");

    assert!(made.len() > 50, "the calls in Rust were not found");
    assert_eq!(made, registered);
}

#[test]
fn a_reply_holds_a_value_or_an_obstacle() {
    let reply = |text: &str| json!(text);
    assert_eq!(json_of_value(&reply(r#"{"Ok":{"x":1}}"#), 0).unwrap(), r#"{"x":1}"#);

    let missing = reply(r#"{"Err":{"kind":"missing","reason":"","matches":[]}}"#);
    assert!(matches!(json_of_value(&missing, 2), Err(CallError::Missing { segment: 2 })));

    for broken in [json!(null), reply(""), reply("{}")] {
        assert!(matches!(json_of_value(&broken, 0), Err(CallError::ScriptFailed(_))));
    }
}

#[test]
fn signals_are_parsed() {
    for (text, expected) in [
        ("begun 3", Signal::Input(InputSignal::Begun(3))),
        ("failed GET /a b", Signal::Input(InputSignal::RequestFailed("GET /a b"))),
        ("reacted to failure", Signal::Input(InputSignal::ReactedToFailure)),
        ("messaged server", Signal::Input(InputSignal::SentSocketMessage)),
        ("copied begun 3", Signal::Copied("begun 3")),
        ("sending synchronously /a", Signal::SynchronousRequest("/a")),
        ("reading clipboard", Signal::ReadingClipboard),
        ("changed", Signal::Changed),
        ("landed nowhere", Signal::Changed),
    ] {
        assert_eq!(Signal::parse(text), expected);
    }
}
