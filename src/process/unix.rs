//! Cleans up after this process on Unix, with a separate shell process.
//!
//! The shell waits on a pipe from this process. The system closes that pipe however this process
//! ends, so the shell does its work even after a SIGKILL.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use super::exit_hooks;
use super::shell::browser_cleanup_shell;

/// A shell that cleans up when this value is dropped, or else when this process ends. Dropping it
/// blocks until the shell has finished.
pub(crate) struct ProcessCleanup {
    shell: Child,
}

impl ProcessCleanup {
    /// Starts a shell that will kill the browser that is given to `spawn`, and remove `folder`.
    pub fn new(folder: &Path) -> io::Result<Self> {
        Self::start_shell(&mut browser_cleanup_shell(folder))
    }

    /// Starts any cleanup script, with the pipe from this process as its input. The script must
    /// begin its work when the input ends, and must never wait for more than two lines: when this
    /// process exits, `exit_hooks` writes two empty lines to the pipe and then waits for the
    /// script.
    pub fn start_shell(command: &mut Command) -> io::Result<Self> {
        let shell = command.stdin(Stdio::piped()).spawn()?;
        exit_hooks::register(&shell);
        Ok(Self { shell })
    }

    /// Starts `browser`, and tells the shell which process group to kill. The command must make
    /// the browser the leader of a new group, so that the group's id is the browser's process id.
    pub fn spawn(&mut self, browser: &mut Command) -> io::Result<Child> {
        let browser = browser.spawn()?;
        self.send_line(&browser.id().to_string());
        Ok(browser)
    }

    /// Writes a line to the shell's input. Does nothing if the shell has exited.
    pub fn send_line(&mut self, line: &str) {
        if let Some(pipe) = &mut self.shell.stdin {
            let _ = pipe.write_all(format!("{line}\n").as_bytes());
        }
    }
}

impl Drop for ProcessCleanup {
    fn drop(&mut self) {
        exit_hooks::unregister(&self.shell);
        // `wait` first closes the shell's input, which makes the shell begin its work.
        let _ = self.shell.wait();
    }
}

/// Waits for `child` on a new thread, so that it leaves no zombie process when it exits. The child
/// may outlive this process.
pub(crate) fn reap_in_background(mut child: Child) {
    let reap: Box<dyn FnOnce() + Send> = Box::new(move || drop(child.wait()));
    std::thread::spawn(reap);
}
