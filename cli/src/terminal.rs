//! Styles, and text as the terminal should get it.

use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};
use mendwright::__private::{controls_display, escape_commands};

pub const BAD: Style = AnsiColor::Red.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const CAUTION: Style = AnsiColor::Yellow.on_default();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

/// Text from a page or a file, made unable to steer a terminal or to give a CI service a command.
pub fn one_line(text: &str) -> String {
    escape_commands(&text.replace(controls_display, " "))
}

/// As `one_line`, but the line breaks stay.
pub fn several_lines(text: &str) -> String {
    Vec::from_iter(text.lines().map(one_line)).join("\n")
}

/// JSON with the same values, in which what `one_line` would change is written as escapes.
pub fn json(value: &serde_json::Value) -> String {
    let escaped = |letter: char| match letter != '\n' && controls_display(letter) {
        true => format!("\\u{:04x}", u32::from(letter)),
        false => letter.to_string(),
    };
    let text: String = format!("{value:#}").chars().map(escaped).collect();
    // Every command to a CI service that can stand within a line starts with these.
    text.replace("##", "#\\u0023")
}

/// Such as "1 check" or "2 checks".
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

/// From the current folder, if it is within it.
pub fn shown(path: &Path) -> std::path::Display<'_> {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).display()
}

pub fn warn(text: &str) {
    anstream::eprintln!("{0}warning:{0:#} {1}", CAUTION.bold(), one_line(text));
}

pub fn warn_of_files(files: &[(PathBuf, String)], fate: &str) {
    for (path, problem) in files {
        warn(&format!("{} {fate}: {problem}", shown(path)));
    }
}
