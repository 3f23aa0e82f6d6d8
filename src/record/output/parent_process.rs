//! Identifies the `cargo test` that started this process, so that the results of all its test
//! binaries are saved under the same run id.

/// Returns a text that is the same in all children of one Cargo process. It includes the start
/// time, since the system reuses process ids. Returns `None` if the parent process is not Cargo.
pub(super) fn cargo_process() -> Option<String> {
    std::env::var_os("CARGO")?;
    let parent = parent_process().filter(|parent| parent.name == "cargo")?;
    Some(format!("{} {}", parent.id, parent.started))
}

struct ParentProcess {
    id: u32,
    /// The name of its program, without an extension.
    name: String,
    /// When the process started, in whatever form the system reports that.
    started: String,
}

#[cfg(target_os = "linux")]
fn parent_process() -> Option<ParentProcess> {
    use std::fs::read_to_string;

    let id = std::os::unix::process::parent_id();
    let status = read_to_string(format!("/proc/{id}/stat")).ok()?;
    let (name, fields) = status.split_once('(')?.1.rsplit_once(") ")?;
    let ticks_since_boot = fields.split(' ').nth(19)?;
    let boot = read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    Some(ParentProcess { id, name: name.to_owned(), started: format!("{ticks_since_boot} {boot}") })
}

#[cfg(target_os = "macos")]
fn parent_process() -> Option<ParentProcess> {
    let id = std::os::unix::process::parent_id();
    // SAFETY: the structure has only numbers, for which zero is valid.
    let mut info: libc::proc_bsdinfo = unsafe { std::mem::zeroed() };
    let (buffer, size) = ((&raw mut info).cast(), size_of::<libc::proc_bsdinfo>() as i32);
    // SAFETY: the buffer and the size are those of the structure that `PROC_PIDTBSDINFO` fills.
    if unsafe { libc::proc_pidinfo(id.cast_signed(), libc::PROC_PIDTBSDINFO, 0, buffer, size) }
        != size
    {
        return None;
    }
    let name = info.pbi_comm.iter().take_while(|byte| **byte != 0);
    let name = name.map(|byte| char::from(byte.cast_unsigned())).collect();
    Some(ParentProcess {
        id,
        name,
        started: format!("{} {}", info.pbi_start_tvsec, info.pbi_start_tvusec),
    })
}

#[cfg(windows)]
fn parent_process() -> Option<ParentProcess> {
    let processes = windows::processes()?;
    let find = |id| processes.iter().find(|process| process.th32ProcessID == id);
    let id = find(std::process::id())?.th32ParentProcessID;
    let file = find(id)?.szExeFile.split(|unit| *unit == 0).next()?;
    let name = String::from_utf16_lossy(file).to_lowercase().trim_end_matches(".exe").to_owned();
    Some(ParentProcess { id, name, started: windows::creation_time(id)? })
}

#[cfg(windows)]
mod windows {
    use std::os::windows::io::{AsRawHandle, HandleOrInvalid, HandleOrNull, OwnedHandle};

    use windows_sys::Win32::Foundation::FILETIME;
    use windows_sys::Win32::System::Diagnostics::ToolHelp::{
        CreateToolhelp32Snapshot, PROCESSENTRY32W, Process32FirstW, Process32NextW,
        TH32CS_SNAPPROCESS,
    };
    use windows_sys::Win32::System::Threading::{
        GetProcessTimes, OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION,
    };

    pub fn processes() -> Option<Vec<PROCESSENTRY32W>> {
        // SAFETY: no pointer is passed, and nothing else owns the new handle.
        let snapshot = unsafe {
            HandleOrInvalid::from_raw_handle(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0))
        };
        let snapshot = OwnedHandle::try_from(snapshot).ok()?;
        let mut entry =
            PROCESSENTRY32W { dwSize: size_of::<PROCESSENTRY32W>() as u32, ..Default::default() };
        let mut processes = Vec::new();
        loop {
            let read = if processes.is_empty() { Process32FirstW } else { Process32NextW };
            // SAFETY: the snapshot is open, and `entry` states its own size.
            if unsafe { read(snapshot.as_raw_handle(), &mut entry) } == 0 {
                return Some(processes);
            }
            processes.push(entry);
        }
    }

    pub fn creation_time(id: u32) -> Option<String> {
        // SAFETY: no pointer is passed, and nothing else owns the new handle.
        let process = unsafe {
            HandleOrNull::from_raw_handle(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, id))
        };
        let process = OwnedHandle::try_from(process).ok()?;
        let [created, exited, in_kernel, in_user] = &mut [FILETIME::default(); 4];
        // SAFETY: the handle is open, and each pointer leads to a structure of its own.
        let succeeded = unsafe {
            GetProcessTimes(process.as_raw_handle(), created, exited, in_kernel, in_user)
        };
        (succeeded != 0).then(|| format!("{} {}", created.dwHighDateTime, created.dwLowDateTime))
    }
}

/// On other systems only the parent's id is known. The parent is taken to be Cargo, and today's
/// date is used as its start time.
#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
fn parent_process() -> Option<ParentProcess> {
    let day = std::time::UNIX_EPOCH.elapsed().ok()?.as_secs() / 86_400;
    let id = std::os::unix::process::parent_id();
    Some(ParentProcess { id, name: "cargo".to_owned(), started: day.to_string() })
}
