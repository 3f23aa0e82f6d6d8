//! Styles and formatting for terminal output, and the escaping that makes untrusted text safe to
//! print.

use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};
use mendwright::__private::{controls_display, escape_commands};

pub const BAD: Style = AnsiColor::Red.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const CAUTION: Style = AnsiColor::Yellow.on_default();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

/// Makes text from a page or a file safe to print on one line. Control characters become spaces,
/// and sequences that a CI service would run as a command, such as `##[error]`, are escaped.
pub fn safe_line(text: &str) -> String {
    escape_commands(&text.replace(controls_display, " "))
}

/// Does the same as `safe_line`, but keeps the line breaks.
pub fn safe_lines(text: &str) -> String {
    Vec::from_iter(text.lines().map(safe_line)).join("\n")
}

/// Formats JSON so that it is safe to print. The characters that `safe_line` would change are
/// written as `\u` escapes, so the values stay the same.
pub fn json(value: &serde_json::Value) -> String {
    let escaped = |character: char| match character != '\n' && controls_display(character) {
        true => format!("\\u{:04x}", u32::from(character)),
        false => character.to_string(),
    };
    let text: String = format!("{value:#}").chars().map(escaped).collect();
    // Every command to a CI service that works in the middle of a line starts with `##`.
    text.replace("##", "#\\u0023")
}

/// Returns a count with its noun, such as "1 check" or "2 checks".
pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

pub fn duration(milliseconds: u64) -> String {
    match milliseconds {
        ..1000 => format!("{milliseconds} ms"),
        1000..60_000 => format!("{:.1} s", milliseconds as f64 / 1000.0),
        _ => format!("{} min {} s", milliseconds / 60_000, milliseconds % 60_000 / 1000),
    }
}

/// Displays a path relative to the current folder if it is within that folder, or else in full.
pub fn display_path(path: &Path) -> std::path::Display<'_> {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).display()
}

pub fn warn(text: &str) {
    anstream::eprintln!("{0}warning:{0:#} {1}", CAUTION.bold(), safe_line(text));
}

/// Prints a warning for each file and its problem. `consequence` follows the path, as in "is
/// skipped".
pub fn warn_of_files(files: &[(PathBuf, String)], consequence: &str) {
    for (path, problem) in files {
        warn(&format!("{} {consequence}: {problem}", display_path(path)));
    }
}
