//! Speaks to the person at the terminal, past the test harness's capture of output.

use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, PoisonError};

/// Whether a character is a control character, or one that breaks a line or reorders its text.
pub fn controls_display(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with nothing left that a terminal or a CI system would take for a command. Such
/// characters are written as Rust escapes. Line breaks and tabs stay.
pub fn escape_commands(text: &str) -> String {
    let is_unsafe = |letter: char| controls_display(letter) && !matches!(letter, '\n' | '\t');
    let mut escaped = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        // GitHub Actions reads `::` at the start of a line, after any white space.
        let indent = line.len() - line.trim_start().len();
        for (at, letter) in line.char_indices() {
            let starts_command = match letter {
                ':' => at == indent && line[at..].starts_with("::"),
                // GitHub Actions, Azure Pipelines and TeamCity read these anywhere in a line.
                '#' => ["##[", "##vso[", "##teamcity["].iter().any(|it| line[at..].starts_with(it)),
                _ => false,
            };
            match starts_command || is_unsafe(letter) {
                true => escaped.extend(letter.escape_unicode()),
                false => escaped.push(letter),
            }
        }
    }
    escaped
}

/// libtest captures only the `print!` macros, so this shows even for a test that passes.
pub(crate) fn notice(text: &str) {
    let text = format!("\nmendwright: {}\n", escape_commands(text));
    let _ = io::stderr().write_all(text.as_bytes());
    // nextest keeps all that a passing test prints, but the terminal itself can still be reached.
    if std::env::var_os("NEXTEST").is_some() && !io::stderr().is_terminal() {
        let terminal = std::fs::File::options().write(true).open(if cfg!(windows) {
            "CONOUT$"
        } else {
            "/dev/tty"
        });
        let _ = terminal.and_then(|mut terminal| terminal.write_all(text.as_bytes()));
    }
}

/// GitHub Actions reads these from the start of a line.
pub(crate) fn workflow_command(command: &str) {
    let _ = io::stdout().write_all(format!("\n{command}\n").as_bytes());
}

pub(crate) fn has_person() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal() && std::env::var_os("CI").is_none()
}

/// Shows `prompt` and waits for a line, or for the end of input. Parallel tests take turns.
pub(crate) async fn wait_for_enter(prompt: String) {
    static TURN: Mutex<()> = Mutex::new(());
    // On another thread, so that a server which the test runs keeps answering the page.
    let ask = move || {
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        notice(&prompt);
        let _ = io::stdin().read_line(&mut String::new());
    };
    let _ = tokio::task::spawn_blocking(ask).await;
}
