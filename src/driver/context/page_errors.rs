//! Keeps the page errors of a browser context: the uncaught exceptions, unhandled rejections and
//! WebAssembly panics of the app's own code. Each error fails the test, unless the test reads it
//! (is given its message, as in a list of console errors) or expects it (allows it in an assertion
//! such as `to_have_no_console_errors_except`).
//!
//! `error_events.rs` decides which of the browser's reports count as page errors. An error that the
//! `page_errors` settings allow is never added here.

use std::collections::{HashSet, VecDeque};

use url::{Origin, Url};

/// A context keeps this many distinct errors. After that, all errors are counted together, in one
/// more entry for each page.
const ERRORS_KEPT: usize = 2000;
const ERRORS_REPORTED: usize = 10;
/// The number of characters of a message that are kept.
const LONGEST_MESSAGE: usize = 10_000;
/// For an error that recurs, only about this many of the latest exception ids are kept. An id is
/// only needed to stop counting a promise rejection that the page handles after it has been
/// reported as unhandled. A page does that soon or never.
const IDS_KEPT: usize = 100;

/// How an error came about, which decides the words before its text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ErrorSource {
    Exception,
    Rejection,
    /// A panic of Rust code in WebAssembly.
    Panic,
    /// The entry that stands for all the errors beyond [`ERRORS_KEPT`].
    Overflow,
}

impl ErrorSource {
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Exception => "Uncaught ",
            Self::Rejection => "Uncaught (in promise) ",
            Self::Panic | Self::Overflow => "",
        }
    }
}

/// One occurrence of an error.
pub(super) struct ThrownError {
    /// The id of the page that threw the error. `None` for a shared worker or a service worker.
    pub page_id: Option<String>,
    pub source: ErrorSource,
    /// The message without a prefix such as "Uncaught".
    pub text: String,
    /// The lines of the report that say where and when the error was thrown.
    pub details: Vec<String>,
    /// For a rejection, the id by which the browser may take it back.
    pub id: Option<String>,
    /// How many actions, such as clicks, the test had begun when the error was thrown.
    pub actions_started: u64,
}

/// All the occurrences of one message in one page.
struct PageError {
    first: ThrownError,
    count: usize,
    /// The ids of the occurrences, by which the browser takes back a rejection that is handled
    /// late.
    ids: VecDeque<String>,
    acknowledgement: Acknowledgement,
}

/// What the test has done about an error.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Acknowledgement {
    None,
    /// The test has read the error. If a later action causes the error again, that is a new error.
    Read,
    /// The test has asserted that the page may have this error, which may then recur.
    Expected,
}

impl PageError {
    fn new(mut first: ThrownError) -> Self {
        let ids = first.id.take().into_iter().collect();
        Self { first, count: 1, ids, acknowledgement: Acknowledgement::None }
    }

    fn is_unread(&self) -> bool {
        self.acknowledgement == Acknowledgement::None
    }

    /// Returns the text with which this error fails a test.
    fn report(&self) -> String {
        let ThrownError { source, text, details, .. } = &self.first;
        let times = if self.count > 1 { format!(" {} times", self.count) } else { String::new() };
        let details: String = details.iter().map(|line| format!("\n  {line}")).collect();
        format!(
            "the page threw an error{times}: {}{}{details}\n  help         if it is expected, \
             list it in page_errors.allow, or assert it with to_have_no_console_errors_except",
            source.prefix(),
            text.replace('\n', "\n    ")
        )
    }
}

#[derive(Default)]
pub(crate) struct PageErrorLog {
    errors: Vec<PageError>,
    /// The origins that the test's navigations have been redirected to. Their scripts count as the
    /// app's code, so errors in them fail the test. Unlike the app's own origins, they are not sent
    /// the test's credential headers or password.
    redirect_origins: HashSet<Origin>,
    /// The threads that have logged a panic. The WebAssembly in each is about to throw an
    /// exception for the same panic.
    panicking_threads: Vec<String>,
}

impl PageErrorLog {
    pub(super) fn add(&mut self, mut error: ThrownError) {
        error.text =
            error.text.chars().take(LONGEST_MESSAGE - error.source.prefix().len()).collect();
        if self.errors.len() >= ERRORS_KEPT {
            error.source = ErrorSource::Overflow;
            error.text = "more errors than are kept".to_owned();
        }
        let is_same = |known: &&mut PageError| {
            let known = &known.first;
            known.page_id == error.page_id
                && known.source == error.source
                && known.text == error.text
        };
        let Some(known) = self.errors.iter_mut().find(is_same) else {
            return self.errors.push(PageError::new(error));
        };
        let is_after_later_action = error.actions_started > known.first.actions_started;
        if known.acknowledgement == Acknowledgement::Read && is_after_later_action {
            *known = PageError::new(error);
            return;
        }
        known.count += 1;
        known.ids.drain(..known.ids.len().saturating_sub(IDS_KEPT));
        known.ids.extend(error.id);
    }

    /// Takes back one occurrence of a rejection, which the page has handled after all.
    pub(in crate::driver) fn revoke(&mut self, id: &String) {
        self.errors.retain_mut(|error| {
            error.count -= usize::from(error.ids.contains(id));
            error.count > 0
        });
    }

    /// Adds the origin of `url` to `redirect_origins`, so that its scripts count as the app's code.
    /// `url` is a document that one of the test's navigations has passed through or ended on.
    pub(in crate::driver) fn add_redirect_target(&mut self, url: &str) {
        self.redirect_origins.extend(Url::parse(url).map(|url| url.origin()));
    }

    pub(super) fn is_redirect_target(&self, url: &str) -> bool {
        Url::parse(url).is_ok_and(|url| self.redirect_origins.contains(&url.origin()))
    }

    pub(super) fn mark_panicking(&mut self, thread: &str) {
        self.take_panicking(thread);
        self.panicking_threads.push(thread.to_owned());
    }

    /// Returns whether the thread has logged a panic since the last call for that thread.
    pub(super) fn take_panicking(&mut self, thread: &str) -> bool {
        self.panicking_threads.extract_if(.., |known| known == thread).count() > 0
    }

    pub fn has_unread(&self) -> bool {
        self.errors.iter().any(PageError::is_unread)
    }

    /// Removes the errors that the test has neither read nor expected. Returns the reports of the
    /// first `ERRORS_REPORTED` of them, and one more line that counts the rest if there are any.
    pub fn take_unread(&mut self) -> Vec<String> {
        let unread: Vec<_> = self.errors.extract_if(.., |error| error.is_unread()).collect();
        let mut reports = Vec::new();
        for error in unread.iter().take(ERRORS_REPORTED) {
            reports.push(error.report());
        }
        let more = unread.len().saturating_sub(ERRORS_REPORTED);
        if more > 0 {
            reports.push(format!("the page threw {more} more errors"));
        }
        reports
    }

    /// Marks as read those errors of a page that occur in `messages`, which are console errors that
    /// the test is being given.
    pub fn mark_read(&mut self, page_id: &str, messages: &[String]) {
        for error in &mut self.errors {
            let is_listed = error.first.page_id.as_deref() == Some(page_id)
                && messages.iter().any(|message| message.contains(&error.first.text));
            if is_listed && error.is_unread() {
                error.acknowledgement = Acknowledgement::Read;
            }
        }
    }

    /// Marks as read the error with this text in the page with this id, or with `None` in the
    /// shared workers and service workers.
    pub fn mark_one_read(&mut self, page_id: Option<&str>, text: &str) {
        for error in &mut self.errors {
            let ThrownError { page_id: thrown_in, text: kept, .. } = &error.first;
            let was_shortened =
                kept.chars().count() + error.first.source.prefix().len() == LONGEST_MESSAGE;
            let is_same = if was_shortened { text.starts_with(kept) } else { text == kept };
            if is_same && thrown_in.as_deref() == page_id && error.is_unread() {
                error.acknowledgement = Acknowledgement::Read;
            }
        }
    }

    /// Marks as expected those errors of a page, and of the shared workers and service workers,
    /// that `is_allowed` accepts. `is_allowed` gets each message as the console lists it, where a
    /// rejection looks like an exception.
    pub fn mark_expected(&mut self, page_id: &str, is_allowed: &dyn Fn(&str) -> bool) {
        for error in &mut self.errors {
            let ThrownError { page_id: thrown_in, source, text, .. } = &error.first;
            let listed_as =
                if *source == ErrorSource::Rejection { ErrorSource::Exception } else { *source };
            if thrown_in.as_deref().is_none_or(|id| id == page_id)
                && is_allowed(&format!("{}{text}", listed_as.prefix()))
            {
                error.acknowledgement = Acknowledgement::Expected;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rejection(actions_started: u64) -> ThrownError {
        ThrownError {
            page_id: Some("page".to_owned()),
            source: ErrorSource::Rejection,
            text: "Error: no".to_owned(),
            details: Vec::new(),
            id: None,
            actions_started,
        }
    }

    #[test]
    fn an_error_that_was_read_counts_again_after_a_later_action() {
        let mut log = PageErrorLog::default();
        log.add(rejection(1));
        log.mark_read("page", &["Uncaught Error: no".to_owned()]);
        log.add(rejection(1));
        assert!(!log.has_unread());
        log.add(rejection(2));
        assert!(log.take_unread()[0].contains("an error: Uncaught (in promise) Error: no"));
    }

    #[test]
    fn an_expected_error_may_recur_but_only_its_own_page_can_expect_it() {
        let mut log = PageErrorLog::default();
        log.add(rejection(1));
        log.mark_expected("other", &|_| true);
        assert!(log.has_unread());
        log.mark_expected("page", &|message| message == "Uncaught Error: no");
        log.add(rejection(2));
        assert!(!log.has_unread());
    }
}
