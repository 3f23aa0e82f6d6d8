//! Reads the `browser_args` setting.

use std::sync::LazyLock;

use regex::Regex;

use super::values::{Parsed, Value};

/// Mendwright passes these itself, and cannot reach or clean up a browser that has other values.
const RESERVED_SWITCHES: [&str; 3] =
    ["--user-data-dir", "--remote-debugging-pipe", "--remote-debugging-io-pipes"];

impl Value {
    /// Command-line switches for the browser, from a list or from one text.
    pub(super) fn browser_args(&self) -> Parsed<Vec<String>> {
        let texts = match self {
            Self::Text(text) => std::slice::from_ref(text),
            Self::List(items) => items,
            Self::Table(_) => return Err("expected a list, not a table".to_owned()),
        };
        texts.iter().flat_map(|text| split_switches(text)).map(check_switch).collect()
    }
}

/// Splits at each comma or space that `--` follows, since a switch's value may hold both.
fn split_switches(text: &str) -> Vec<&str> {
    static BOUNDARY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[,\s]+--").expect("a valid pattern"));
    let text = text.trim_matches(|letter: char| letter == ',' || letter.is_whitespace());
    let (mut switches, mut start) = (Vec::new(), 0);
    for boundary in BOUNDARY.find_iter(text) {
        let switch = &text[start..boundary.start()];
        // The value of `--js-flags=--expose-gc --jitless` is itself a list of switches.
        if boundary.as_str().contains(',') || !switch.contains("=--") {
            switches.push(switch);
            start = boundary.end() - "--".len();
        }
    }
    switches.extend(Some(&text[start..]).filter(|last| !last.is_empty()));
    switches
}

/// The browser takes anything but a switch for a URL to open, and ignores a malformed switch.
fn check_switch(switch: &str) -> Parsed<String> {
    let name = switch.split('=').next().unwrap_or_default();
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it))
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
