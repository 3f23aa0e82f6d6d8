//! Cleans up when `main` returns. When the process ends in any other way, the closed pipe ends the
//! browser and the next run sweeps the folder.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, Once};

static CHARGES: Mutex<Vec<(u32, PathBuf)>> = Mutex::new(Vec::new());

unsafe extern "C" {
    safe fn atexit(hook: extern "C" fn()) -> std::ffi::c_int;
}

pub(crate) struct Janitor(PathBuf);

impl Janitor {
    pub fn hire(folder: &Path) -> io::Result<Self> {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| _ = atexit(clean_up));
        Ok(Self(folder.to_owned()))
    }

    pub fn watch(&mut self, leader: &Child) {
        if let Ok(mut charges) = CHARGES.lock() {
            charges.push((leader.id(), self.0.clone()));
        }
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        end_charges(|folder| folder == self.0);
    }
}

extern "C" fn clean_up() {
    end_charges(|_| true);
}

fn end_charges(is_due: impl Fn(&Path) -> bool) {
    let Ok(mut charges) = CHARGES.lock() else { return };
    for (leader, folder) in charges.extract_if(.., |(_, folder)| is_due(folder)) {
        let mut kill = Command::new("taskkill");
        kill.args(["/F", "/T", "/PID", &leader.to_string()]);
        let _ = kill.stdout(Stdio::null()).stderr(Stdio::null()).status();
        let _ = std::fs::remove_dir_all(folder);
    }
}
