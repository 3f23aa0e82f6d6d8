//! Cleans up when `main` returns. When the process ends in any other way, the closed pipe ends the
//! browser and the next run sweeps the folder.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, Once};

static CHARGE: Mutex<Option<(u32, PathBuf)>> = Mutex::new(None);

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

    pub fn watch(&mut self, browser: &Child) {
        if let Ok(mut charge) = CHARGE.lock() {
            *charge = Some((browser.id(), self.0.clone()));
        }
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        clean_up();
    }
}

extern "C" fn clean_up() {
    if let Some((browser, folder)) = CHARGE.lock().ok().and_then(|mut charge| charge.take()) {
        let mut kill = Command::new("taskkill");
        kill.args(["/F", "/T", "/PID", &browser.to_string()]);
        let _ = kill.stdout(Stdio::null()).stderr(Stdio::null()).status();
        let _ = std::fs::remove_dir_all(folder);
    }
}
