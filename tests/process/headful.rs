//! Tests of headful mode, with a real browser window on a virtual X display (Xvfb).

use std::process::Command;

use crate::display::Display;
use crate::subject::{PROGRAM, Subject, eventually};

/// The background colour of the pages that the started tests show.
const PAGE_BLUE: [u8; 3] = [1, 2, 250];
/// The colour of Mendwright's highlight on a white element.
const HIGHLIGHT_PINK: [u8; 3] = [255, 188, 211];

impl Display {
    /// Makes a run use this display and the browser that Mendwright finds by itself.
    fn subject(&self, subject: Subject) -> Subject {
        subject.env("DISPLAY", &self.name).env("MENDWRIGHT_BROWSER", "")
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
