//! [`Secret`], with which a test marks a text that must never be printed or stored.

use std::cell::{Cell, RefCell};
use std::fmt;

use crate::error::{Error, ErrorKind, Result};

/// The text that stands in place of a secret.
pub(crate) const MASK: &str = "[secret]";

type ExposeObserver = Box<dyn Fn(&Secret)>;

thread_local! {
    /// Called by `Secret::expose`, so that the test on this thread learns to mask that secret.
    static ON_EXPOSE: RefCell<Option<ExposeObserver>> = const { RefCell::new(None) };
    /// Whether this thread has formatted a secret with `{}`, which gives only the mask.
    static HAS_FORMATTED: Cell<bool> = const { Cell::new(false) };
}

/// Text that is typed into the page but never printed, such as a password or a token.
///
/// Once a step, such as `fill`, has been given a secret, every later error, notice, snapshot and
/// page state of that test shows `[secret]` in its place, even where the page echoes it.
///
/// Formatting a secret gives `[secret]` too, and a test fails if it formats one with `{}` and gives
/// the result to a step. Use [`with_prefix`](Self::with_prefix) or [`expose`](Self::expose) to
/// build a text from a secret.
///
/// ```
/// use mendwright::Secret;
///
/// let password = Secret::new("hunter2");
/// assert_eq!(format!("{password:?}"), "[secret]");
/// ```
#[derive(Clone)]
pub struct Secret {
    text: String,
    /// How many bytes at the start of `text` are a prefix, which is no secret by itself.
    prefix_length: usize,
}

impl Secret {
    /// Wraps `text`.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), prefix_length: 0 }
    }

    /// Reads a secret from an environment variable. Fails if the variable is not set or is empty.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_label("Password").fill(Secret::from_env("E2E_PASSWORD")?).await?;
    /// # Ok(()) }
    /// ```
    pub fn from_env(variable: &str) -> Result<Self> {
        let text = std::env::var(variable).ok().filter(|text| !text.is_empty());
        text.map(Self::new).ok_or_else(|| {
            let problem = format!("the test reads a secret from the environment variable {variable}, which is not set; set it and run the test again");
            Error::new(ErrorKind::Settings, problem)
        })
    }

    /// Returns a secret whose text is `prefix` followed by this secret's text. This secret's text
    /// stays masked wherever it appears, with the prefix or without.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page, token: Secret) -> Result {
    /// page.set_extra_http_headers([("authorization", token.with_prefix("Bearer "))]).await?;
    /// # Ok(()) }
    /// ```
    #[must_use]
    pub fn with_prefix(&self, prefix: impl AsRef<str>) -> Self {
        let prefix = prefix.as_ref();
        Self {
            text: format!("{prefix}{}", self.text),
            prefix_length: prefix.len() + self.prefix_length,
        }
    }

    /// The text itself, for a URL or an HTTP client of your own. If this is called on the thread
    /// that runs the test, all that Mendwright shows of that test from then on masks the secret.
    ///
    /// ```
    /// let token = mendwright::Secret::new("hunter2");
    /// assert_eq!(format!("/reset?token={}", token.expose()), "/reset?token=hunter2");
    /// ```
    pub fn expose(&self) -> &str {
        ON_EXPOSE.with_borrow(|observer| {
            if let Some(observe) = observer {
                observe(self);
            }
        });
        &self.text
    }

    /// The part of the text that is to be masked.
    pub(crate) fn without_prefix(&self) -> &str {
        &self.text[self.prefix_length..]
    }
}

/// Sets the function that is called with each secret which this thread exposes.
pub(crate) fn set_expose_observer(observer: Option<ExposeObserver>) {
    ON_EXPOSE.set(observer);
}

/// Whether this thread has formatted a secret with `{}`, so that a text may hold the mask by
/// mistake.
pub(crate) fn has_been_formatted() -> bool {
    HAS_FORMATTED.get()
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}

impl fmt::Display for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        HAS_FORMATTED.set(true);
        f.write_str(MASK)
    }
}
