//! Parses the `browser_args` setting, which holds extra command-line switches for the browser.

use std::sync::LazyLock;

use regex::Regex;

use super::values::{Value, ValueResult};

/// Switches that Mendwright passes itself. With other values for them, Mendwright could not connect
/// to the browser or clean up after it.
const RESERVED_SWITCHES: [&str; 3] =
    ["--user-data-dir", "--remote-debugging-pipe", "--remote-debugging-io-pipes"];

/// Returns the switches in `value`, which is a list or a single text that holds several of them.
pub(super) fn parse(value: &Value) -> ValueResult<Vec<String>> {
    let texts = match value {
        Value::Text(text) => std::slice::from_ref(text),
        Value::List(items) => items,
        Value::Table(_) => return Err("expected a list, not a table".to_owned()),
    };
    texts.iter().flat_map(|text| split_switches(text)).map(check_switch).collect()
}

/// Splits `text` into switches. A comma or a space separates two switches only if `--` follows it,
/// since a switch's value may contain commas and spaces. After a value that itself starts with
/// `--`, only a comma does.
fn split_switches(text: &str) -> Vec<&str> {
    static BOUNDARY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[,\s]+--").expect("a valid pattern"));
    let text = text.trim_matches(|letter: char| letter == ',' || letter.is_whitespace());
    let mut switches = Vec::new();
    let mut start = 0;
    for boundary in BOUNDARY.find_iter(text) {
        let switch = &text[start..boundary.start()];
        // The value of `--js-flags=--expose-gc --jitless` is itself a list of switches, so a space
        // after a value that starts with `--` does not end the switch. A comma does.
        if boundary.as_str().contains(',') || !switch.contains("=--") {
            switches.push(switch);
            start = boundary.end() - "--".len();
        }
    }
    if start < text.len() {
        switches.push(&text[start..]);
    }
    switches
}

/// Refuses a switch that is malformed or reserved. The browser would not report the mistake: it
/// opens an argument without `--` as a URL, and ignores a malformed switch.
fn check_switch(switch: &str) -> ValueResult<String> {
    let name = switch.split('=').next().unwrap_or_default();
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    if !name.strip_prefix("--").is_some_and(is_name) || switch.contains(char::is_control) {
        return Err(format!(
            "`{}` is not a switch; write each as \"--name\" or \"--name=value\"",
            name.escape_debug()
        ));
    }
    if RESERVED_SWITCHES.contains(&name) {
        return Err(format!("Mendwright sets `{name}` itself; remove it"));
    }
    Ok(switch.to_owned())
}
