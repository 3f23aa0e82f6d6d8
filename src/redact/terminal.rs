//! The functions through which the library does all of its printing. Each function that prints
//! takes the test's [`Redactor`], which masks passwords and other secrets, and passes the message
//! through it first.

use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;

use super::redactor::{Redacted, Redactor};
use crate::sync::lock;

/// Prints a notice that the user sees even if the test passes.
pub(crate) fn notice(redactor: &Redactor, text: &str) {
    write_notice(&redactor.for_terminal(text));
}

fn write_notice(text: &Redacted) {
    let text = format!("\nmendwright: {text}\n");
    // This direct write reaches the user, since the test harness captures only the `print!` macros.
    let _ = io::stderr().write_all(text.as_bytes());
    // nextest hides all output of a passing test. So under nextest the notice is also written to
    // the terminal's device, unless stderr is the terminal and has shown it already.
    if std::env::var_os("NEXTEST").is_some() && !io::stderr().is_terminal() {
        let device = if cfg!(windows) { "CONOUT$" } else { "/dev/tty" };
        let terminal = std::fs::File::options().write(true).open(device);
        let _ = terminal.and_then(|mut terminal| terminal.write_all(text.as_bytes()));
    }
}

/// Prints to the test's captured output, which the test harness shows if the test fails.
pub(crate) fn print_to_test_output(redactor: &Redactor, text: &str) {
    eprintln!("{}", redactor.for_terminal(text));
}

/// A line of source code, beside which GitHub shows a warning.
pub(crate) struct AnnotatedLine<'a> {
    /// The file's path from the root of the repository.
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
}

/// Prints the command with which GitHub Actions shows a warning in a run's summary. Secrets are
/// masked only in `message`, so `title` and `place` must not contain any.
pub(crate) fn github_warning(
    redactor: &Redactor,
    place: Option<AnnotatedLine<'_>>,
    title: &str,
    message: &str,
) {
    let escape = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let place = place.map_or(String::new(), |AnnotatedLine { file, line, column }| {
        let file = escape(file).replace(':', "%3A").replace(',', "%2C");
        format!("file={file},line={line},col={column},")
    });
    let title = escape(title);
    let message = escape(&redactor.for_terminal(message));
    // GitHub reads a command only from the start of a line.
    let command = format!("\n::warning {place}title={title}::{message}\n");
    let _ = io::stdout().write_all(command.as_bytes());
}

/// Whether a person is at the terminal, and so could answer a prompt.
pub(crate) fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal() && std::env::var_os("CI").is_none()
}

/// Shows `prompt` and waits for a line, or for the end of input. Parallel tests take turns.
pub(crate) async fn wait_for_enter(redactor: &Redactor, prompt: &str) {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let prompt = redactor.for_terminal(prompt);
    let ask = move || {
        let _turn = lock(&ONE_AT_A_TIME);
        write_notice(&prompt);
        let _ = io::stdin().read_line(&mut String::new());
    };
    // The wait is on another thread, so that a server which the test runs keeps answering the page.
    let _ = tokio::task::spawn_blocking(ask).await;
}
