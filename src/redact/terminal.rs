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

/// What has been read from standard input for the tests that are waiting for Enter.
struct TypedLines {
    is_reading: bool,
    /// Whether a line has come that no test has taken yet.
    has_line: bool,
    has_ended: bool,
}

static TYPED: Mutex<TypedLines> =
    Mutex::new(TypedLines { is_reading: false, has_line: false, has_ended: false });

/// Watches for Enter at the terminal. If several tests are waiting, each press lets one go on.
pub(crate) struct EnterKey(());

impl EnterKey {
    /// A press from before this call, which was meant for a wait that has ended, does not count.
    pub fn watch() -> Self {
        lock(&TYPED).has_line = false;
        Self(())
    }

    /// Whether Enter has been pressed. The end of the input counts as a press, so that a run which
    /// nobody attends goes on. But nextest gives no input to any test, even if a person has started
    /// it.
    pub fn is_pressed(&self) -> bool {
        let typed = &mut *lock(&TYPED);
        if typed.has_ended {
            return std::env::var_os("NEXTEST").is_none() || std::env::var_os("CI").is_some();
        }
        if !typed.has_line && !std::mem::replace(&mut typed.is_reading, true) {
            // A read cannot be cancelled, so it has a thread of its own, and a later wait takes it
            // over.
            std::thread::spawn(|| {
                let has_line =
                    io::stdin().read_line(&mut String::new()).is_ok_and(|bytes| bytes > 0);
                *lock(&TYPED) = TypedLines { is_reading: false, has_line, has_ended: !has_line };
            });
        }
        std::mem::take(&mut typed.has_line)
    }

    /// Waits for Enter, or for the end of the input.
    pub async fn wait(&self) {
        while !self.is_pressed() && !lock(&TYPED).has_ended {
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        }
    }
}
