//! A wrapper for a Windows job object: a set of processes that can be ended together. Any process
//! that a member starts is a member too. Browsers and web servers run in one, so that none outlives
//! the tests.

use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::ptr;
use std::time::{Duration, Instant};

use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectBasicAccountingInformation, JobObjectExtendedLimitInformation,
    QueryInformationJobObject, SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_SUSPENDED, OpenThread, ResumeThread, THREAD_SUSPEND_RESUME,
};

/// How long to wait for the processes of a terminated job to exit.
const TERMINATE_TIMEOUT: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Windows ends a job's processes when the job's handle closes. That happens when this value is
/// dropped, and also when this process ends in any way.
pub(super) struct Job(OwnedHandle);

impl Job {
    pub fn new() -> io::Result<Self> {
        // SAFETY: both pointers may be null, and nothing else owns the new handle.
        let job = Self(unsafe { take_ownership(CreateJobObjectW(ptr::null(), ptr::null())) }?);
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        // SAFETY: the pointer and the size are those of the structure that this information
        // class takes.
        check(unsafe {
            SetInformationJobObject(
                job.0.as_raw_handle(),
                JobObjectExtendedLimitInformation,
                (&raw const limits).cast(),
                size_of_val(&limits) as u32,
            )
        })?;
        Ok(job)
    }

    /// Starts a child in the job. The child is suspended until it has been added, so that it cannot
    /// start a process outside the job.
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        let mut child = command.creation_flags(CREATE_SUSPENDED).spawn()?;
        // SAFETY: both handles are open.
        let assigned =
            unsafe { AssignProcessToJobObject(self.0.as_raw_handle(), child.as_raw_handle()) };
        if let Err(error) = check(assigned).and_then(|()| resume(&child)) {
            let _ = child.kill();
            return Err(error);
        }
        Ok(child)
    }

    /// Ends the job's processes, and waits up to `TERMINATE_TIMEOUT` for them to exit. The wait is
    /// needed because Windows cannot remove files that they still have open.
    pub fn terminate(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
        let began = Instant::now();
        while self.active_processes().is_ok_and(|count| count > 0)
            && began.elapsed() < TERMINATE_TIMEOUT
        {
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    fn active_processes(&self) -> io::Result<u32> {
        let mut accounting = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        // SAFETY: the pointer and the size are those of the structure that this information
        // class fills.
        check(unsafe {
            QueryInformationJobObject(
                self.0.as_raw_handle(),
                JobObjectBasicAccountingInformation,
                (&raw mut accounting).cast(),
                size_of_val(&accounting) as u32,
                ptr::null_mut(),
            )
        })?;
        Ok(accounting.ActiveProcesses)
    }
}

/// Resumes a child that was started suspended. The standard library does not expose the child's
/// only thread, so that thread is looked up in a snapshot of all threads of the system.
fn resume(child: &Child) -> io::Result<()> {
    // SAFETY: no pointer is passed, and nothing else owns the new handle.
    let threads = unsafe { take_ownership(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0)) }?;
    let mut entry =
        THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..Default::default() };
    // SAFETY: the snapshot is open, and `entry` states its own size.
    check(unsafe { Thread32First(threads.as_raw_handle(), &mut entry) })?;
    while entry.th32OwnerProcessID != child.id() {
        // SAFETY: the snapshot is open, and `entry` states its own size.
        check(unsafe { Thread32Next(threads.as_raw_handle(), &mut entry) })?;
    }
    // SAFETY: no pointer is passed, and nothing else owns the new handle.
    let thread =
        unsafe { take_ownership(OpenThread(THREAD_SUSPEND_RESUME, 0, entry.th32ThreadID)) }?;
    // SAFETY: the handle is open.
    match unsafe { ResumeThread(thread.as_raw_handle()) } {
        u32::MAX => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Wraps a handle so that it closes on drop. Returns the last error if the handle is not valid.
///
/// # Safety
///
/// `handle` must just have been returned by Windows, and have no other owner.
unsafe fn take_ownership(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() || handle == INVALID_HANDLE_VALUE {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the handle is valid, and the caller gives it up.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

/// Turns the `BOOL` that a Windows function returns into a `Result`.
fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::process::Stdio;

    use super::*;

    /// When this process is killed, Windows closes the job's handle and none of our code runs. So
    /// closing the handle has to be enough to end the job's processes.
    #[test]
    fn closing_a_job_ends_its_child_and_what_the_child_started() {
        let job = Job::new().unwrap();
        let mut shell = Command::new("cmd");
        shell.args(["/D", "/C", "ping -n 120 127.0.0.1"]).stdout(Stdio::piped());
        let mut child = job.spawn(&mut shell).unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).split(b'\n');
        lines.next().expect("ping has started").unwrap();
        assert!(job.active_processes().unwrap() >= 2);
        drop(job);
        // The pipe closes only when the shell and ping have both ended. Ping prints a line a
        // second, so it would print about 120 lines if it had survived.
        assert!(lines.count() < 60);
        child.wait().unwrap();
    }
}
