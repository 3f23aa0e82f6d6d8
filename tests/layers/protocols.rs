//! Checks that only the back ends in `src/protocol` know a browser's protocol.

use std::path::Path;

use regex::Regex;

use crate::source_tree::files_in;
use crate::{assert_no_problems, in_repository};

/// Matches the name of a CDP command or event, the name of a BiDi command or event, and the crates
/// with CDP's types. A CDP name counts only in quotes or backticks, and a BiDi name only in a Rust
/// string, since ordinary code has such words too.
const PROTOCOL_NAME: &str = concat!(
    r#"["`](Accessibility|Browser|DOM|Debugger|Emulation|Fetch|Input|Inspector|Log|Network|"#,
    r#"Overlay|Page|Runtime|Security|Storage|Target)\.[a-z]\w+["`]"#,
    r#"|"(browser|browsingContext|emulation|input|log|network|permissions|script|session|storage)"#,
    r#"\.([a-z]+[A-Z]\w*|new|end|status|subscribe|evaluate|disown|message|close)""#,
    r"|browsingContext\.|chromiumoxide",
);

/// The back ends, and the docs of `page.cdp`, which show a command.
fn may_name_protocol(file: &str, line: &str) -> bool {
    file.starts_with("protocol/cdp/")
        || file.starts_with("protocol/bidi/")
        || (file == "api/page/mod.rs" && line.contains("page.cdp("))
}

fn lines_that_name_a_protocol(folder: &Path) -> Vec<String> {
    let pattern = Regex::new(PROTOCOL_NAME).unwrap();
    let mut found = Vec::new();
    for path in files_in(folder) {
        let file = path.strip_prefix(folder).unwrap().display().to_string().replace('\\', "/");
        let text = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
        for line in text.lines().filter(|line| !may_name_protocol(&file, line)) {
            found.extend(pattern.find(line).map(|name| format!("{file} names {}", name.as_str())));
        }
    }
    found
}

#[test]
fn only_the_back_ends_name_a_protocols_methods() {
    for folder in ["src", "cli/src"] {
        assert_no_problems(&lines_that_name_a_protocol(&in_repository(folder)));
    }
}

#[test]
fn the_check_finds_the_names_of_both_protocols() {
    let folder = tempfile::tempdir().unwrap();
    let text = r#"
        call("Page.navigate");
        /// Handles `Fetch.requestPaused`.
        call("input.performActions");
        call("script.evaluate");
        use chromiumoxide_cdp::cdp;
        let harmless = (input.mark_begun(), "browser.log", "session.json");
    "#;
    std::fs::write(folder.path().join("driver.rs"), text).unwrap();
    assert_eq!(lines_that_name_a_protocol(folder.path()).len(), 5);
}
