//! The secrets of one test, and its texts without them.

use std::fmt::Display;

use super::Record;
use crate::redact::secret::{self, MASK, Secret};
use crate::redact::terminal;
use crate::sync::lock;

/// How many characters before the mask are quoted of a text that holds a formatted secret.
const CONTEXT_SHOWN: usize = 30;

impl Record {
    pub fn keep_secret(&self, secret: &Secret) {
        if lock(&self.scrubber).add(secret.without_prefix()) {
            self.report_secret(secret.without_prefix());
            self.logbook.scrub_again();
        }
    }

    /// For the values of cookies and of authorization headers.
    pub fn keep_tokens(&self, tokens: impl IntoIterator<Item = String>) {
        let telling = tokens.into_iter().filter(|token| crate::redact::is_telling(token));
        let new = telling.filter(|token| lock(&self.scrubber).add_token(token));
        if new.inspect(|token| self.report_secret(token)).count() > 0 {
            self.logbook.scrub_again();
        }
    }

    /// Has `observer` told of each secret and token from now on.
    pub fn observe_secrets(&self, observer: impl Fn(&str) + Send + Sync + 'static) {
        let _ = self.secret_observer.set(Box::new(observer));
    }

    fn report_secret(&self, text: &str) {
        if let Some(observe) = self.secret_observer.get() {
            observe(text);
        }
    }

    pub fn has_secrets(&self) -> bool {
        !lock(&self.scrubber).is_empty()
    }

    /// `text` without any secret that this test has used.
    pub fn scrub(&self, text: &str) -> String {
        lock(&self.scrubber).scrub(text)
    }

    /// `text` without this test's secrets, and without the credentials in any URL.
    pub fn mask(&self, text: &str) -> String {
        lock(&self.scrubber).mask(text)
    }

    /// `text` as a failure may print it: masked, and with nothing that a terminal would obey.
    pub fn printable(&self, text: &str) -> String {
        terminal::escape_commands(&self.mask(text))
    }

    /// Fails the test if `text`, which is about to go to the page, was made by formatting a secret.
    pub fn reject_formatted_secret(&self, text: impl Display) {
        if secret::has_been_formatted()
            && let Some((before, _)) = text.to_string().split_once(MASK)
        {
            let skipped = before.chars().count().saturating_sub(CONTEXT_SHOWN);
            let shown: String = before.chars().skip(skipped).chain(MASK.chars()).collect();
            self.fault(format!(
                "a step was given {shown:?}, since formatting a `Secret` gives only {MASK}; use \
                 `secret.with_prefix(…)` or `secret.expose()`"
            ));
        }
    }
}
