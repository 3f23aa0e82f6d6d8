//! Defines [`Error`], the only error type that users see. An error has a kind for code to match on,
//! and a report for people to read.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// The result of a test, or of any step in a test. A step is one awaited call, such as a click.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Why a step or a test failed.
///
/// `Debug` and `Display` both give the whole readable report, since `Debug` is what the test
/// harness prints.
pub struct Error {
    kind: ErrorKind,
    report: String,
    read: ReadFlag,
}

/// Records whether an error has been read, which means that code has asked for its kind or
/// formatted it.
///
/// A test that drops the error of a failed assertion, for example by forgetting a `?`, must not
/// pass. So Mendwright keeps a clone of this flag, which outlives the error, and fails the test at
/// its end if the flag is still unset.
#[derive(Clone, Default)]
pub(crate) struct ReadFlag(Arc<AtomicBool>);

impl ReadFlag {
    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Returns whether both flags belong to the same error.
    pub fn is_of_same_error(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    fn set(&self, is_read: bool) {
        self.0.store(is_read, Ordering::Relaxed);
    }
}

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting is unknown or has a bad value.
    Settings,
    /// The browser could not be found or started, or it died.
    Browser,
    /// A page could not be loaded.
    Navigation,
    /// The locator matched nothing, and Mendwright found no other element that the locator may have
    /// meant.
    NotFound,
    /// The locator matched several elements where one was needed.
    Ambiguous,
    /// The element was there but could not take the action: hidden, disabled, covered or moving.
    NotActionable,
    /// The page was not as the test expected.
    Assertion,
    /// The page stayed busy, or the test ran out of time.
    Timeout,
    /// A script threw, or returned a value of another type than the test asked for.
    Script,
    /// A mistake in the test, such as a malformed selector or a step that was never awaited.
    Usage,
    /// The test has asked for something that the browser's engine cannot do.
    Unsupported,
    /// An error of the test's own, converted by `?`.
    Other,
}

impl ErrorKind {
    /// The name of this kind in the files in which Mendwright stores the results of tests. The name
    /// is part of the format of those files, so it must stay the same even if the variant is
    /// renamed.
    pub(crate) fn stored_name(self) -> &'static str {
        match self {
            Self::Settings => "Settings",
            Self::Browser => "Browser",
            Self::Navigation => "Navigation",
            Self::NotFound => "NotFound",
            Self::Ambiguous => "Ambiguous",
            Self::NotActionable => "NotActionable",
            Self::Assertion => "Assertion",
            Self::Timeout => "Timeout",
            Self::Script => "Script",
            Self::Usage => "Usage",
            Self::Unsupported => "Unsupported",
            Self::Other => "Other",
        }
    }
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, report: impl Into<String>) -> Self {
        Self { kind, report: report.into(), read: ReadFlag::default() }
    }

    /// Marks the error as unread, just before it is handed to the test. Returns the flag that is
    /// set when the test reads the error, and a copy of the report.
    pub(crate) fn watch_for_reading(&self) -> (ReadFlag, String) {
        self.read.set(false);
        (self.read.clone(), self.report.clone())
    }

    /// Returns the kind without marking the error as read. Mendwright's own code uses this method,
    /// since only a read by the test counts.
    pub(crate) fn kind_without_reading(&self) -> ErrorKind {
        self.kind
    }

    /// Wraps an error of the test's own, for which `?` has no conversion.
    ///
    /// ```
    /// # fn example() -> mendwright::Result {
    /// let count: u32 = "3".parse().map_err(mendwright::Error::other)?;
    /// # Ok(()) }
    /// ```
    pub fn other(error: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Other, error.to_string())
    }

    /// The broad cause, for code that handles some failures and passes others on.
    pub fn kind(&self) -> ErrorKind {
        self.read.set(true);
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.read.set(true);
        f.write_str(&self.report)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// Implements `From` for other error types that tests commonly meet, so that `?` works on them. The
/// report names the line of the `?`.
macro_rules! convert_from {
    ($($source:ty),*) => {$(
        impl From<$source> for Error {
            #[track_caller]
            fn from(source: $source) -> Self {
                let site = std::panic::Location::caller();
                Self::new(ErrorKind::Other, format!("{source}\n  at {site}"))
            }
        }
    )*};
}

convert_from!(
    std::io::Error,
    regex::Error,
    serde_json::Error,
    Box<dyn std::error::Error + Send + Sync>
);
