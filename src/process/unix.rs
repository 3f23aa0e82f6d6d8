//! The janitor is a shell that waits on a pipe from this process, so it outlives even a SIGKILL.
//! At a normal exit or a Ctrl-C we wait for it, so that nothing is left when the prompt returns.

use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Once;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

/// Reads the browser's process group, then waits for a second line or for the pipe to close.
const AWAIT_END: &str = "read -r group; read -r _";

/// A dying process can still add a file, which makes `rm` fail, hence the rounds.
const END_BROWSER: &str = r#"
[ -n "$group" ] && kill -s KILL -- "-$group"
for _ in 1 2 3 4 5 6 7 8 9 10; do
    rm -rf -- "$1" && break
    sleep 0.1
done
"#;

/// Janitors beyond these still do their work, but are not waited for at exit.
const SLOTS: usize = 256;

/// Each janitor's process and pipe. Atomics, because a signal handler reads them.
static ACTIVE: [[AtomicI32; 2]; SLOTS] = [const { [AtomicI32::new(0), AtomicI32::new(-1)] }; SLOTS];

pub(crate) struct Janitor(Child);

impl Janitor {
    pub fn hire(folder: &Path) -> io::Result<Self> {
        Self::of(&mut Self::shell_for_browser(AWAIT_END, folder))
    }

    /// A `shell` that runs `wait`, which sets `group`, and then ends that group and removes `folder`.
    pub fn shell_for_browser(wait: &str, folder: &Path) -> Command {
        let mut shell = Self::shell(&format!("{wait}{END_BROWSER}"));
        shell.arg(folder);
        shell
    }

    /// A shell that survives what ends this process's group, such as Ctrl-C.
    pub fn shell(script: &str) -> Command {
        let mut shell = Command::new("/bin/sh");
        let script = format!("PATH=\"$PATH:/usr/bin:/bin\"; trap '' INT TERM HUP\n{script}");
        shell.args(["-c", &script, "mendwright-janitor"]).process_group(0);
        shell.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        shell
    }

    /// Starts a `shell` whose cue is two lines on its input, or the end of it.
    pub fn of(shell: &mut Command) -> io::Result<Self> {
        let shell = shell.stdin(Stdio::piped()).spawn()?;
        let id = shell.id().cast_signed();
        let slot = ACTIVE
            .iter()
            .find(|[process, _]| process.compare_exchange(0, id, SeqCst, SeqCst).is_ok());
        if let Some([_, pipe]) = slot {
            pipe.store(shell.stdin.as_ref().map_or(-1, AsRawFd::as_raw_fd), SeqCst);
        }
        static HOOKS: Once = Once::new();
        HOOKS.call_once(install_hooks);
        Ok(Self(shell))
    }

    /// Starts the browser, which must lead a process group, and has that group ended.
    pub fn spawn(&mut self, browser: &mut Command) -> io::Result<Child> {
        browser.spawn().inspect(|browser| self.tell(&browser.id().to_string()))
    }

    pub fn tell(&mut self, line: &str) {
        if let Some(pipe) = &mut self.0.stdin {
            let _ = pipe.write_all(format!("{line}\n").as_bytes());
        }
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        let id = self.0.id().cast_signed();
        if let Some([process, pipe]) = ACTIVE.iter().find(|[process, _]| process.load(SeqCst) == id)
        {
            pipe.store(-1, SeqCst);
            process.store(0, SeqCst);
        }
        // Waiting closes the pipe first.
        let _ = self.0.wait();
    }
}

/// For a child that nothing waits for, and that may outlive this process.
pub(crate) fn reap(mut child: Child) {
    std::thread::spawn(move || child.wait());
}

fn install_hooks() {
    // SAFETY: both hooks only use atomics and calls that are safe in a signal handler, and a
    // zeroed `sigaction` is a valid one.
    unsafe {
        libc::atexit(clean_up);
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            // A handler of the test's own stays.
            if action.sa_sigaction == libc::SIG_DFL {
                action.sa_sigaction = clean_up_and_die as *const () as libc::sighandler_t;
                libc::sigaction(signal, &action, std::ptr::null_mut());
            }
        }
    }
}

extern "C" fn clean_up() {
    let active = || {
        let all = ACTIVE.iter().map(|[process, pipe]| (process.load(SeqCst), pipe.load(SeqCst)));
        all.filter(|(process, pipe)| *process != 0 && *pipe >= 0)
    };
    for (_, pipe) in active() {
        // SAFETY: the pipe is open while it is in a slot, and the buffer has two bytes.
        unsafe { libc::write(pipe, b"\n\n".as_ptr().cast(), 2) };
    }
    for (process, _) in active() {
        // SAFETY: no status is asked for, so no pointer is used.
        unsafe { libc::waitpid(process, std::ptr::null_mut(), 0) };
    }
}

extern "C" fn clean_up_and_die(signal: libc::c_int) {
    // SAFETY: a zeroed `sigaction` is valid, and these calls are safe in a signal handler.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current);
        // A handler that was installed later, such as tokio's, calls this one and decides itself.
        if current.sa_sigaction != clean_up_and_die as *const () as libc::sighandler_t {
            return;
        }
        clean_up();
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}
