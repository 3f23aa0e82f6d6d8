//! Speaks to the person at the terminal, past the test harness's capture of output.

use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, PoisonError};

/// libtest captures only the `print!` macros, so this shows even for a test that passes.
pub(crate) fn notice(text: &str) {
    let text = format!("\nmendwright: {text}\n");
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
