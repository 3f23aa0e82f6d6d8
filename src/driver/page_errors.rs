//! The uncaught exceptions, unhandled rejections and WebAssembly panics of the app's own code. Each
//! fails its test, unless the test reads it.

use std::collections::{HashSet, VecDeque};

use serde_json::Value;
use url::{Origin, Url};

use super::console::{printed_message, thrown};
use super::tab::Tracker;
use super::world::text_at;
use super::{Group, Tab};
use crate::protocol::cdp::Session;

/// A context keeps this many distinct errors. All later ones are counted together in one entry.
const ERRORS_KEPT: usize = 2000;
const ERRORS_REPORTED: usize = 10;
const LONGEST_MESSAGE: usize = 10_000;
/// A rejection is handled late soon or never, so only the latest ids of a recurring one are kept.
const IDS_KEPT: usize = 100;

/// What the browser says when it has put off a resize callback, or left out a view transition's
/// animation. It reports these as errors, though the page works.
const BROWSER_NOTICES: [&str; 3] = [
    "ResizeObserver loop",
    "AbortError: Transition was skipped",
    "InvalidStateError: Transition was aborted",
];

/// What a context knows of its pages' errors.
#[derive(Default)]
pub(super) struct PageErrors {
    errors: Vec<PageError>,
    /// Where the test's navigations have been redirected to. Their scripts are the app's, though
    /// they get no credentials.
    redirect_origins: HashSet<Origin>,
    /// The sessions that have logged a panic, and whose WebAssembly is about to trap for it.
    panicking: Vec<Session>,
}

struct PageError {
    tab: String,
    message: String,
    /// The lines that say where and when it was first thrown.
    details: Vec<String>,
    count: usize,
    /// The browser's ids of its occurrences, by which it takes back a rejection that is handled
    /// late.
    ids: VecDeque<(Session, i64)>,
    /// How many actions the test had begun when it was last thrown.
    actions: u64,
    acknowledgement: Acknowledgement,
}

/// What the test has done about an error.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Acknowledgement {
    None,
    /// The test has read the error. If a later action causes it again, that is a new error.
    Read,
    /// The test has asserted that the page has this error, which may then recur.
    Expected,
}

impl PageErrors {
    fn add(&mut self, mut error: PageError) {
        if self.errors.len() >= ERRORS_KEPT {
            error.message = "more errors than are kept".to_owned();
        }
        let is_same =
            |known: &&mut PageError| (&known.tab, &known.message) == (&error.tab, &error.message);
        let Some(known) = self.errors.iter_mut().find(is_same) else {
            return self.errors.push(error);
        };
        if known.acknowledgement == Acknowledgement::Read && error.actions > known.actions {
            *known = error;
            return;
        }
        known.count += 1;
        known.ids.drain(..known.ids.len().saturating_sub(IDS_KEPT));
        known.ids.extend(error.ids);
    }

    fn revoke(&mut self, id: &(Session, i64)) {
        self.errors.retain_mut(|error| {
            error.count -= usize::from(error.ids.contains(id));
            error.count > 0
        });
    }
}

/// An error's message without the "Uncaught" or "Uncaught (in promise)" that comes before it.
fn without_uncaught_prefix(message: &str) -> &str {
    message.trim_start_matches("Uncaught ").trim_start_matches("(in promise) ")
}

/// A place in a script, as the protocol gives it for a frame of a stack.
fn describe_place(frame: &Value) -> String {
    let number = |name: &str| frame[name].as_u64().unwrap_or_default() + 1;
    format!("{}:{}:{}", text_at(frame, "/url"), number("lineNumber"), number("columnNumber"))
}

/// The frames of an exception's or a console call's stack that are in a script from a server.
fn frames_from_servers(details: &Value) -> Vec<&Value> {
    let stack = details["stackTrace"]["callFrames"].as_array().into_iter().flatten();
    let is_from_server = |frame: &&Value| {
        Url::parse(&text_at(frame, "/url")).is_ok_and(|url| url.origin().is_tuple())
    };
    stack.chain([details]).filter(is_from_server).collect()
}

impl Tracker {
    /// Takes the event `Runtime.exceptionThrown`.
    pub(super) fn note_exception(&self, session: &Session, params: &Value) {
        let details = &params["exceptionDetails"];
        if let Some(message) = self.exception_message(session, details) {
            self.add_page_error(session, details, message);
        }
    }

    /// Takes the event `Runtime.exceptionRevoked`: the page has handled a rejection after all.
    pub(super) fn revoke_exception(&self, session: &Session, params: &Value) {
        if let Some(id) = params["exceptionId"].as_i64() {
            self.group.state().page_errors.revoke(&(session.clone(), id));
        }
    }

    /// Takes the event `Runtime.consoleAPICalled`, which may be the message of a panic.
    pub(super) fn note_logged_panic(&self, session: &Session, params: &Value) {
        if let Some(message) = self.panic_message(session, params) {
            self.add_page_error(session, params, message);
        }
    }

    /// Keeps an error if the app's code has thrown it and the settings do not allow it. `details`
    /// describes the exception or the console call.
    fn add_page_error(&self, session: &Session, details: &Value, message: String) {
        let id = details["exceptionId"].as_i64().map(|id| (session.clone(), id));
        let frames = frames_from_servers(details);
        let own_frame = frames.iter().find(|it| self.runs_app_code(&text_at(it, "/url")));
        let is_of_app = match frames.is_empty() {
            true => self.document_url(session, details).is_none_or(|url| self.runs_app_code(&url)),
            false => own_frame.is_some(),
        };
        let place = own_frame.map(|frame| describe_place(frame));
        let settings = &self.group.settings.page_errors;
        let is_allowed =
            |text: &String| settings.allow.iter().any(|pattern| pattern.is_match(text));
        if !settings.fail || !is_of_app || is_allowed(&message) || place.iter().any(is_allowed) {
            return;
        }
        let mut details = self.group.record.describe_moment();
        details.extend(place.map(|place| format!("thrown at    {place}")));
        self.group.state().page_errors.add(PageError {
            tab: self.id.clone(),
            message: message.chars().take(LONGEST_MESSAGE).collect(),
            details,
            count: 1,
            ids: id.into_iter().collect(),
            actions: self.group.record.actions_started(),
            acknowledgement: Acknowledgement::None,
        });
    }

    /// `None` for an exception that is no fault of the app's, or that has been noted as a panic.
    fn exception_message(&self, session: &Session, details: &Value) -> Option<String> {
        let (prefix, what) = (text_at(details, "/text"), thrown(details));
        let what = without_uncaught_prefix(&what);
        let was_panicking = {
            let panicking = &mut self.group.state().page_errors.panicking;
            panicking.extract_if(.., |it| it == session).count() > 0
        };
        let is_trap_of_panic = was_panicking && what.starts_with("RuntimeError: unreachable");
        let is_rejection = prefix.starts_with("Uncaught (in promise)");
        let is_excused = is_trap_of_panic
            || BROWSER_NOTICES
                .iter()
                .any(|notice| what.trim_start_matches("Error: ").starts_with(notice))
            || self.has_test_caused_error(session, details, what);
        let prefix = if is_rejection { "Uncaught (in promise)" } else { "Uncaught" };
        (!is_excused).then(|| format!("{prefix} {what}"))
    }

    /// Rust's panic hooks log the message. The exception that follows says only "unreachable", and
    /// the app's JavaScript may even catch it.
    fn panic_message(&self, session: &Session, params: &Value) -> Option<String> {
        let (level, text) = printed_message("Runtime.consoleAPICalled", params);
        let start = text.find("panicked at ").filter(|_| level == "error")?;
        // A logger may put words before the message, but a page may also quote a server's panic.
        let mut frames = params["stackTrace"]["callFrames"].as_array().into_iter().flatten();
        if start > 0 && !frames.any(|frame| text_at(frame, "/url").contains("wasm")) {
            return None;
        }
        let panicking = &mut self.group.state().page_errors.panicking;
        if !panicking.contains(session) {
            panicking.push(session.clone());
        }
        Some(text[start..].trim_end().to_owned())
    }

    /// The URL of the document in which code without a URL of its own has run.
    fn document_url(&self, session: &Session, details: &Value) -> Option<String> {
        let frames = &self.state().frames;
        let frame = frames.frame_of_context(session, details["executionContextId"].as_i64()?)?;
        frames.nearest_served_url(frame).map(str::to_owned)
    }

    fn runs_app_code(&self, url: &str) -> bool {
        let is_redirect_target =
            |url: Url| self.group.state().page_errors.redirect_origins.contains(&url.origin());
        self.group.belongs_to_app(url) || Url::parse(url).is_ok_and(is_redirect_target)
    }

    /// The main frame has a new document, on the way of a navigation that the test has asked for.
    pub(super) fn note_redirect_target(&self, url: &str) {
        let origin = Url::parse(url).map(|url| url.origin());
        self.group.state().page_errors.redirect_origins.extend(origin);
    }
}

impl Group {
    pub fn has_unread_page_errors(&self) -> bool {
        self.state()
            .page_errors
            .errors
            .iter()
            .any(|error| error.acknowledgement == Acknowledgement::None)
    }

    /// A report for each error that the test has not read.
    pub fn take_unread_page_errors(&self) -> Vec<String> {
        let errors = &mut self.state().page_errors.errors;
        let unread: Vec<_> =
            errors.extract_if(.., |error| error.acknowledgement == Acknowledgement::None).collect();
        let report = |error: &PageError| {
            let times =
                if error.count > 1 { format!(" {} times", error.count) } else { String::new() };
            let details: String = error.details.iter().map(|line| format!("\n  {line}")).collect();
            format!(
                "the page threw an error{times}: {}{details}\n  help         if it is expected, \
                 list it in page_errors.allow, or assert it with to_have_no_console_errors_except",
                error.message.replace('\n', "\n    ")
            )
        };
        let more = unread.len().saturating_sub(ERRORS_REPORTED);
        let rest = (more > 0).then(|| format!("the page threw {more} more errors"));
        unread.iter().take(ERRORS_REPORTED).map(report).chain(rest).collect()
    }
}

impl Tab {
    /// The test is being handed `messages`, the errors in this tab's console.
    pub fn mark_page_errors_read(&self, messages: &[String]) {
        for error in &mut self.group().state().page_errors.errors {
            let what = without_uncaught_prefix(&error.message);
            let is_listed = error.tab == self.id() && messages.iter().any(|it| it.contains(what));
            if is_listed && error.acknowledgement == Acknowledgement::None {
                error.acknowledgement = Acknowledgement::Read;
            }
        }
    }

    /// The test asserts that this tab, or a shared worker, may have the errors that `is_allowed`
    /// accepts.
    pub fn mark_page_errors_expected(&self, is_allowed: impl Fn(&str) -> bool) {
        for error in &mut self.group().state().page_errors.errors {
            let is_of_tab_or_shared_worker = error.tab == self.id() || error.tab.is_empty();
            if is_of_tab_or_shared_worker
                && is_allowed(&error.message.replacen("(in promise) ", "", 1))
            {
                error.acknowledgement = Acknowledgement::Expected;
            }
        }
    }
}
