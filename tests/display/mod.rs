//! A virtual X display (Xvfb), on which tests open real browser windows.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

/// A running Xvfb server, which keeps its screen in a file in `folder`.
pub struct Display {
    server: Child,
    /// The value for the variable `DISPLAY`.
    pub name: String,
    folder: tempfile::TempDir,
}

impl Display {
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut xvfb = Command::new("Xvfb");
        xvfb.args(["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1400x900x24", "-fbdir"])
            .arg(folder.path());
        let mut server = xvfb
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("Xvfb; scripts/test installs it");
        let mut number = String::new();
        BufReader::new(server.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        Self { server, name: format!(":{}", number.trim()), folder }
    }

    /// Returns whether about ten thousand pixels or more of the screen have this colour.
    pub fn shows(&self, [red, green, blue]: [u8; 3]) -> bool {
        let screen = std::fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        let is_match =
            |pixel: &&[u8]| pixel.iter().zip([blue, green, red]).all(|(a, b)| a.abs_diff(b) <= 2);
        screen.rchunks_exact(4).step_by(10).filter(is_match).count() > 1000
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        // SAFETY: `kill` touches no memory. Unlike SIGKILL, SIGTERM lets Xvfb remove its socket.
        unsafe { libc::kill(self.server.id() as i32, libc::SIGTERM) };
        let _ = self.server.wait();
    }
}
