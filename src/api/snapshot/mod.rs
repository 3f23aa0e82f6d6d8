//! Snapshots of the accessibility outline, asserted by insta.

pub(super) mod names;

use std::pin::Pin;
use std::sync::Arc;

use super::outline::{self, Steadier};
use super::step::{Draft, step_options};
use super::{Locator, Page, Pattern};
use crate::dom::Matcher;
use crate::driver::{self, Attempt, OutlineLine, Target};
use crate::error::Result;
use crate::naming;
use crate::operation::{AttemptContext, Operation, StepKind};
use crate::session::StepScope;
use crate::session::evidence;
use futures_util::future::BoxFuture;

/// A file's name has at most 255 bytes, with the extension that insta gives a pending snapshot.
const LONGEST_NAME: usize = 255 - ".snap.new".len();

/// Asserts, through insta, the accessibility outline of a [`Page`] or of a [`Locator`]'s element.
///
/// It is a step: it borrows its argument, waits for the page to settle and must be awaited. A
/// mismatch panics as insta's own macros do, and `cargo insta review` shows it. Without a name, the
/// snapshot is named after the test.
///
/// ```no_run
/// # use mendwright::{prelude::*, Regex};
/// # async fn example(page: Page) -> Result {
/// assert_page_snapshot!(page).await?;
/// assert_page_snapshot!(page.get_by_role(Role::Table), "orders")
///     .redact(Regex::new(r"\d\d:\d\d")?, "[time]")
///     .redact(page.locator(".order-number"), "[number]")
///     .await?;
/// # Ok(()) }
/// ```
#[macro_export]
macro_rules! assert_page_snapshot {
    (@step $arguments:expr, $($subject:tt)*) => {
        $crate::__private::SnapshotArguments::snapshot(
            $arguments,
            ::core::module_path!(),
            // Expanded here, so that insta keeps the file beside the caller's source.
            |name, outline| {
                let mut settings = $crate::insta::Settings::clone_current();
                settings.set_prepend_module_to_snapshot(false);
                settings.bind(|| {
                    $crate::insta::assert_snapshot!(name, outline, ::core::stringify!($($subject)*))
                })
            },
        )
    };
    ($subject:expr $(,)?) => {
        $crate::assert_page_snapshot!(@step (&$subject,), $subject)
    };
    ($subject:expr, $name:expr $(,)?) => {
        $crate::assert_page_snapshot!(@step (&$subject, &$name), $subject, $name)
    };
}

/// Hands insta a snapshot's file name and its content.
type Assert = fn(&str, &str);

/// The step that [`assert_page_snapshot!`](crate::assert_page_snapshot) makes.
#[must_use = "a step does nothing until it is awaited: add `.await?`"]
pub struct Snapshot {
    draft: Draft,
    name: Option<String>,
    assert: Assert,
    texts: Vec<(Matcher, String)>,
    elements: Vec<(Target, String)>,
}

step_options!(Snapshot);

/// What [`Snapshot::redact`] replaces: a text, the matches of a regex, or the content of every
/// element that a locator matches.
#[derive(Clone, Debug)]
pub struct Redaction(Redacted);

#[derive(Clone, Debug)]
enum Redacted {
    Text(Pattern),
    Elements(Locator),
}

impl<T: Into<Pattern>> From<T> for Redaction {
    fn from(text: T) -> Self {
        Self(Redacted::Text(text.into()))
    }
}

impl From<Locator> for Redaction {
    fn from(locator: Locator) -> Self {
        Self(Redacted::Elements(locator))
    }
}

impl From<&Locator> for Redaction {
    fn from(locator: &Locator) -> Self {
        locator.clone().into()
    }
}

impl Snapshot {
    /// Writes `replacement` in place of something that changes from run to run.
    pub fn redact(mut self, what: impl Into<Redaction>, replacement: impl AsRef<str>) -> Self {
        let replacement = replacement.as_ref().to_owned();
        match what.into().0 {
            Redacted::Text(text) => {
                self.texts.push((text.reveal(&self.draft.scope.record()), replacement))
            }
            Redacted::Elements(locator) => {
                if let Some(mistake) = locator.mistake_on(&self.draft.scope) {
                    self.draft.plan.mistake = Some(format!("in a redaction, {mistake}"));
                }
                let selector = locator.subject.selector;
                self.elements.push((Target { selector, ..Target::default() }, replacement));
            }
        }
        self
    }
}

impl IntoFuture for Snapshot {
    type Output = Result;
    type IntoFuture = Pin<Box<dyn Future<Output = Result> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        let Self { draft, name, assert, texts, elements } = self;
        Box::pin(async move {
            let scope = Arc::clone(&draft.scope);
            let source_file = draft.plan.call.site.file();
            let has_element = draft.plan.locator.is_some();
            let lines = draft.climb(Outline { has_element, masks: elements }).await?;
            evidence::learn_credentials(&scope.test).await;
            let url = url::Url::parse(&scope.driver.last_url());
            let origin = url.map(|url| url.origin().ascii_serialization()).unwrap_or_default();
            let steadier = Steadier { record: &scope.record(), origin, redactions: &texts };
            let name = name.unwrap_or_else(|| next_free_name(&scope, source_file));
            let name = naming::shortened(&name, LONGEST_NAME);
            assert(&name, &outline::write(&lines, &steadier));
            Ok(())
        })
    }
}

/// Skips the names that unnamed snapshots of insta's own macros have taken.
fn next_free_name(scope: &StepScope, source_file: &str) -> String {
    loop {
        let name = scope.test.next_snapshot_name();
        if names::reserve_for_page(source_file, &name) {
            return name;
        }
    }
}

struct Outline {
    has_element: bool,
    masks: Vec<(Target, String)>,
}

impl Operation for Outline {
    type Output = Vec<OutlineLine>;

    fn attempt<'a>(&'a mut self, turn: AttemptContext<'a>) -> BoxFuture<'a, Attempt<Self::Output>> {
        Box::pin(async move {
            driver::element::outline(
                turn.scope.page()?,
                self.has_element.then_some(turn.target),
                &self.masks,
            )
            .await
        })
    }
}

/// What the macro's arguments may be. A name may come first too, as it does in insta's macros.
#[diagnostic::on_unimplemented(
    message = "assert_page_snapshot! takes a page or a locator, and optionally a name"
)]
pub trait SnapshotArguments {
    /// Builds the step for a call in `module`.
    #[track_caller]
    fn snapshot(self, module: &str, assert: Assert) -> Snapshot;
}

macro_rules! snapshot_of {
    ($($subject:ty),*) => {$(
        impl SnapshotArguments for (&$subject,) {
            fn snapshot(self, _: &str, assert: Assert) -> Snapshot {
                let mut draft = self.0.draft("assert_page_snapshot", StepKind::Snapshot);
                draft.plan.asserts_content = true;
                Snapshot { draft, name: None, assert, texts: Vec::new(), elements: Vec::new() }
            }
        }
        snapshot_of!(@named $subject: &str, String, &String);
    )*};
    (@named $subject:ty: $($name:ty),*) => {$(
        impl SnapshotArguments for (&$subject, &$name) {
            fn snapshot(self, module: &str, assert: Assert) -> Snapshot {
                let name = naming::file_stem(&format!("{module}::{}", self.1));
                Snapshot { name: Some(name), ..(self.0,).snapshot(module, assert) }
            }
        }

        impl SnapshotArguments for (&$name, &$subject) {
            fn snapshot(self, module: &str, assert: Assert) -> Snapshot {
                (self.1, self.0).snapshot(module, assert)
            }
        }
    )*};
}

snapshot_of!(Page, &Page, Locator, &Locator);
