//! Styles, and text as the terminal should get it.

use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};

pub const BAD: Style = AnsiColor::Red.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const CAUTION: Style = AnsiColor::Yellow.on_default();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

/// Text from a page must not steer the terminal.
pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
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
