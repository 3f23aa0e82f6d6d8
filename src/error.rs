//! Defines [`Error`], the only error type that users see. An error has a kind for code to match on,
//! and a report for people to read.

use std::fmt;
use std::panic::Location;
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
    parts: Option<Box<ErrorParts>>,
    read: ReadFlag,
}

/// What the report of a failed step says, piece by piece. The texts have their secrets masked.
pub(crate) struct ErrorParts {
    pub locator: Option<String>,
    pub expected: Option<String>,
    pub actual: Option<String>,
    pub place: &'static Location<'static>,
}

/// Records whether an error has been read, which means that code has asked for its kind or
/// one of its parts, or has formatted it.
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

    pub fn set(&self, is_read: bool) {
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
        Self { kind, report: report.into(), parts: None, read: ReadFlag::default() }
    }

    pub(crate) fn with_parts(self, parts: ErrorParts) -> Self {
        Self { parts: Some(Box::new(parts)), ..self }
    }

    /// Returns the same error, which also tells programs where in the test it arose.
    pub(crate) fn at(self, place: &'static Location<'static>) -> Self {
        self.with_parts(ErrorParts { locator: None, expected: None, actual: None, place })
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
    /// # fn load_price() -> Result<u32, std::num::NonZero<u8>> { Ok(3) }
    /// let price = load_price().map_err(mendwright::Error::other)?;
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

    /// The locator of the step that has failed, as the test wrote it, if the step has one.
    pub fn locator(&self) -> Option<&str> {
        self.read_parts()?.locator.as_deref()
    }

    /// What a failed assertion expected, in the words of the report. A text is in quotes.
    pub fn expected(&self) -> Option<&str> {
        self.read_parts()?.expected.as_deref()
    }

    /// What a failed assertion found instead, in the words of the report. `None` if it found
    /// nothing to compare, as when the element is missing.
    pub fn actual(&self) -> Option<&str> {
        self.read_parts()?.actual.as_deref()
    }

    /// The place in the test's source of the step that has failed, or of the `?` that has converted
    /// another error.
    pub fn place(&self) -> Option<&'static Location<'static>> {
        Some(self.read_parts()?.place)
    }

    fn read_parts(&self) -> Option<&ErrorParts> {
        self.read.set(true);
        self.parts.as_deref()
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

/// An error that `?` converts to an [`Error`]. The report names the line of the `?`.
///
/// Rust allows no conversion from every error type, since `Error` is one itself. So the errors of
/// the standard library and of Mendwright's own dependencies implement this trait, and yours can
/// too, with an empty `impl`.
#[diagnostic::on_unimplemented(
    message = "`?` cannot turn `{Self}` into a `mendwright::Error`",
    label = "write `.map_err(mendwright::Error::other)?` here",
    note = "or let the test return `Result<(), Box<dyn std::error::Error>>`, in which `?` works on any error",
    note = "for an error type of your own, `impl mendwright::ForeignError for {Self} {{}}` is enough"
)]
pub trait ForeignError: fmt::Display {}

impl<E: ForeignError> From<E> for Error {
    #[track_caller]
    fn from(source: E) -> Self {
        let place = Location::caller();
        Self::new(ErrorKind::Other, format!("{source}\n  at {place}")).at(place)
    }
}

macro_rules! foreign_errors {
    ($($(<$generic:ident>)? for $source:ty),* $(,)?) => {$(
        #[diagnostic::do_not_recommend]
        impl$(<$generic>)? ForeignError for $source {}
    )*};
}

foreign_errors!(
    for &str,
    for String,
    for Box<dyn std::error::Error + '_>,
    for Box<dyn std::error::Error + Send + '_>,
    for Box<dyn std::error::Error + Send + Sync + '_>,
    for fmt::Error,
    for std::array::TryFromSliceError,
    for std::char::CharTryFromError,
    for std::char::ParseCharError,
    for std::convert::Infallible,
    for std::env::VarError,
    for std::io::Error,
    for std::net::AddrParseError,
    for std::num::ParseFloatError,
    for std::num::ParseIntError,
    for std::num::TryFromIntError,
    for std::path::StripPrefixError,
    for std::str::ParseBoolError,
    for std::str::Utf8Error,
    for std::string::FromUtf8Error,
    for std::sync::mpsc::RecvError,
    for std::sync::mpsc::RecvTimeoutError,
    for std::sync::mpsc::TryRecvError,
    <T> for std::sync::mpsc::SendError<T>,
    <T> for std::sync::PoisonError<T>,
    for std::time::SystemTimeError,
    for http::Error,
    for regex::Error,
    for serde_json::Error,
    <T> for tokio::sync::mpsc::error::SendError<T>,
    for tokio::sync::oneshot::error::RecvError,
    for tokio::task::JoinError,
    for tokio::time::error::Elapsed,
    for url::ParseError,
);

#[cfg(any(feature = "providers", feature = "remote", feature = "request"))]
foreign_errors!(for reqwest::Error);
