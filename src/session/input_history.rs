//! Remembers which page got a test's last input, such as a click or a key press, and which texts
//! the test has typed.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion.

use std::sync::Mutex;
use std::time::Duration;

use tokio::time::Instant;

use crate::driver::BrowserPage;
use crate::sync::lock;

#[derive(Default)]
pub(crate) struct InputHistory {
    last_input: Mutex<Option<LastInput>>,
    typed_texts: Mutex<Vec<String>>,
}

struct LastInput {
    page: BrowserPage,
    /// When the input was sent, or when a request that it started was last seen to be open.
    active_at: Instant,
}

impl InputHistory {
    pub fn note_input(&self, page: &BrowserPage) {
        *lock(&self.last_input) = Some(LastInput { page: page.clone(), active_at: Instant::now() });
    }

    /// The page that got the last input. An assertion on another page may have to wait for the
    /// requests and timers that the input has started on this one.
    pub fn page_of_last_input(&self) -> Option<BrowserPage> {
        lock(&self.last_input).as_ref().map(|input| input.page.clone())
    }

    /// Notes that a request which the last input has started is still open.
    pub fn note_last_input_is_active(&self) {
        if let Some(input) = &mut *lock(&self.last_input) {
            input.active_at = Instant::now();
        }
    }

    /// How long ago the last input was sent, or last had a request open.
    pub fn time_since_active(&self) -> Option<Duration> {
        lock(&self.last_input).as_ref().map(|input| input.active_at.elapsed())
    }

    pub(super) fn forget_last_input(&self) {
        lock(&self.last_input).take();
    }

    /// Notes a text that a step has typed. Such a text, like a generated user name, may differ each
    /// time the test runs. So where a click's request contains the text, a placeholder is put in
    /// its place before the request is compared with the one that the click sent in an earlier run.
    pub fn note_typed(&self, text: &str) {
        let texts = &mut *lock(&self.typed_texts);
        if !texts.iter().any(|known| known == text) {
            texts.push(text.to_owned());
        }
    }

    pub fn typed_texts(&self) -> Vec<String> {
        lock(&self.typed_texts).clone()
    }
}
