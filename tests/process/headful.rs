//! Tests of headful mode, with a real browser window on a virtual X display (Xvfb).

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::subject::{PROGRAM, Subject, eventually};

/// The background colour of the pages that the started tests show.
const PAGE_BLUE: [u8; 3] = [1, 2, 250];
/// The colour of Mendwright's highlight on a white element.
const HIGHLIGHT_PINK: [u8; 3] = [255, 188, 211];

/// A running Xvfb server, which keeps its screen in a file in `folder`.
struct Display {
    server: Child,
    name: String,
    folder: tempfile::TempDir,
}

impl Display {
    fn start() -> Self {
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
    fn shows(&self, [red, green, blue]: [u8; 3]) -> bool {
        let screen = std::fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        let is_match =
            |pixel: &&[u8]| pixel.iter().zip([blue, green, red]).all(|(a, b)| a.abs_diff(b) <= 2);
        screen.rchunks_exact(4).step_by(10).filter(is_match).count() > 1000
    }

    /// Makes a run use this display and the browser that Mendwright finds by itself.
    fn subject(&self, subject: Subject) -> Subject {
        subject.env("DISPLAY", &self.name).env("MENDWRIGHT_BROWSER", "")
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        // SAFETY: `kill` touches no memory. Unlike SIGKILL, SIGTERM lets Xvfb remove its socket.
        unsafe { libc::kill(self.server.id() as i32, libc::SIGTERM) };
        let _ = self.server.wait();
    }
}

#[rstest::rstest]
fn the_flag_opens_a_window_that_pauses_and_highlights(
    #[values("chromium", "firefox")] engine: &str,
) {
    let display = Display::start();
    let mut run = display
        .subject(Subject::new("--headful is_shown_in_a_window --exact"))
        .env("MENDWRIGHT_ENGINE", engine)
        .env("MENDWRIGHT_SLOW_MO", "3s")
        .start();
    run.wait_for_output("paused at tests/subjects/main.rs:");
    eventually("the page is on the screen", || display.shows(PAGE_BLUE));
    assert!(!display.shows(HIGHLIGHT_PINK));
    run.send_line("");
    eventually("the element is highlighted", || display.shows(HIGHLIGHT_PINK));
    assert!(run.finish().success(), "{}", run.printed);
    assert!(run.temp_files().is_empty());
}

#[test]
fn a_failed_test_keeps_its_window_open_only_in_a_terminal() {
    let display = Display::start();
    let unattended = display.subject(Subject::new("--exact fails")).env("MENDWRIGHT_HEADFUL", "1");
    assert!(!unattended.expect(false, "no element matches").contains("Press Enter"));

    let mut in_terminal = Command::new("script");
    in_terminal
        .args(["-qec", "\"$SUBJECT\" --exact fails --headful", "/dev/null"])
        .env("SUBJECT", &*PROGRAM);
    let mut run = display.subject(Subject::of(in_terminal)).start();
    run.wait_for_output("Its window stays open. Press Enter");
    assert!(run.printed.contains("no element matches"));
    eventually("the page is on the screen", || display.shows(PAGE_BLUE));
    run.send_line("");
    run.wait_for_output("1 failed");
}

#[test]
fn headful_mode_without_a_display_is_a_clear_error() {
    Subject::new("passes --headful")
        .expect(false, "headful mode needs a display, and there is none");
    Subject::new("passes").env("MENDWRIGHT_HEADFUL", "1").expect(false, "needs a display");
}

#[test]
fn a_pause_does_not_hold_up_a_headless_run() {
    let mut run = Subject::new("pauses").start();
    run.wait_for_output("1 passed");
    assert!(run.printed.contains("skipped the pause"), "{}", run.printed);
}
