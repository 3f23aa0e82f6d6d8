//! [`assert_page_snapshot!`](crate::assert_page_snapshot), which has insta compare a page's outline
//! with a stored one. An outline lists the page's roles, names and texts, as a screen reader sees
//! them.
//!
//! insta is the snapshot testing crate. A step is one awaited call of a test, such as a click or an
//! assertion. A page has settled when its pending work, such as requests and timers, has ended.

use std::pin::Pin;
use std::sync::Arc;

use super::step::builder::StepBuilder;
use super::step::options::step_options;
use super::{Locator, Page, Pattern};
use crate::assertions::outline::{self, OutlineNormaliser};
use crate::assertions::snapshot_names;
use crate::dom::Matcher;
use crate::driver::{self, Target};
use crate::error::Result;
use crate::naming;
use crate::operation::StepKind;
use crate::session::{StepScope, evidence};

/// The limit on the length of a snapshot's name, in bytes. A file's name has at most 255 bytes,
/// including the extension that insta gives a snapshot which has not been reviewed yet.
const LONGEST_NAME: usize = 255 - ".snap.new".len();

/// Asserts, through insta, the accessibility outline of a [`Page`] or of a [`Locator`]'s element.
///
/// The macro makes a step, which borrows its argument, waits for the page to settle and must be
/// awaited. A mismatch panics as insta's own macros do, and `cargo insta review` shows it. Without
/// a name, the snapshot is named after the test.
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
            // insta's macro is expanded as part of this macro, and so in the caller's code. That
            // makes insta keep the snapshot file beside the caller's source.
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

/// A function that makes insta assert a snapshot. It takes the file's name and the content.
type AssertSnapshot = fn(&str, &str);

/// The step that [`assert_page_snapshot!`](crate::assert_page_snapshot) makes.
#[must_use = "a step does nothing until it is awaited: add `.await?`"]
pub struct Snapshot {
    builder: StepBuilder,
    name: Option<String>,
    assert: AssertSnapshot,
    /// The texts to redact, each with its replacement.
    texts: Vec<(Matcher, String)>,
    /// The elements whose content to redact, each with its replacement.
    elements: Vec<(Target, String)>,
}

step_options!(Snapshot);

/// What [`Snapshot::redact`] replaces: a text, the matches of a regex, or the content of every
/// element that a locator matches.
#[derive(Clone, Debug)]
pub struct Redaction(RedactionKind);

#[derive(Clone, Debug)]
enum RedactionKind {
    Text(Pattern),
    Elements(Locator),
}

impl<T: Into<Pattern>> From<T> for Redaction {
    fn from(text: T) -> Self {
        Self(RedactionKind::Text(text.into()))
    }
}

impl From<Locator> for Redaction {
    fn from(locator: Locator) -> Self {
        Self(RedactionKind::Elements(locator))
    }
}

impl From<&Locator> for Redaction {
    fn from(locator: &Locator) -> Self {
        locator.clone().into()
    }
}

impl Snapshot {
    /// Writes `replacement` in place of something that changes from run to run.
    pub fn redact(self, what: impl Into<Redaction>, replacement: impl AsRef<str>) -> Self {
        self.add_redaction(what.into(), replacement.as_ref())
    }

    fn add_redaction(mut self, what: Redaction, replacement: &str) -> Self {
        let replacement = replacement.to_owned();
        match what.0 {
            RedactionKind::Text(text) => {
                self.texts.push((text.into_matcher(self.builder.scope.record()), replacement))
            }
            RedactionKind::Elements(locator) => {
                if let Some(mistake) = locator.mistake_on(&self.builder.scope) {
                    self.builder.plan.mistake = Some(format!("in a redaction, {mistake}"));
                }
                let selector = locator.definition.selector;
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
        let Self { builder, name, assert, texts, elements } = self;
        Box::pin(async move {
            let scope = Arc::clone(&builder.scope);
            let source_file = builder.plan.call.site.file();
            let has_element = builder.plan.locator.is_some();
            let step =
                builder.step_with((has_element, elements), |attempt, (has_element, masks)| {
                    Box::pin(async move {
                        let element = has_element.then_some(attempt.target);
                        driver::element::outline(attempt.scope.page()?, element, masks).await
                    })
                });
            let lines = step.await?;
            evidence::learn_credentials(&scope.test).await;
            let url = url::Url::parse(&scope.driver.last_url());
            let origin = url.map(|url| url.origin().ascii_serialization()).unwrap_or_default();
            let normaliser =
                OutlineNormaliser { record: scope.record(), origin, redactions: &texts };
            let name = name.unwrap_or_else(|| next_free_name(&scope, source_file));
            let name = snapshot_names::in_project(name, scope.settings().project.as_deref());
            let name = naming::shortened(&name, LONGEST_NAME);
            assert(&name, &outline::write(&lines, &normaliser));
            Ok(())
        })
    }
}

/// Returns the name for an unnamed snapshot. It skips the names that unnamed snapshots of insta's
/// own macros have taken.
fn next_free_name(scope: &StepScope, source_file: &str) -> String {
    loop {
        let name = scope.test.next_snapshot_name();
        if snapshot_names::reserve_for_page(source_file, &name) {
            return name;
        }
    }
}

/// The arguments that the macro accepts. A name may come first too, as it does in insta's macros.
#[diagnostic::on_unimplemented(
    message = "assert_page_snapshot! takes a page or a locator, and optionally a name"
)]
pub trait SnapshotArguments {
    /// Builds the step. `module` is the path of the module that uses the macro, and is put before
    /// the snapshot's name if the arguments include a name.
    #[track_caller]
    fn snapshot(self, module: &str, assert: AssertSnapshot) -> Snapshot;
}

macro_rules! snapshot_of {
    ($($subject:ty),*) => {$(
        impl SnapshotArguments for (&$subject,) {
            fn snapshot(self, _: &str, assert: AssertSnapshot) -> Snapshot {
                let mut builder = self.0.step_builder("assert_page_snapshot", StepKind::Snapshot);
                builder.plan.asserts_content = true;
                Snapshot { builder, name: None, assert, texts: Vec::new(), elements: Vec::new() }
            }
        }
        snapshot_of!(@named $subject: &str, String, &String);
    )*};
    (@named $subject:ty: $($name:ty),*) => {$(
        impl SnapshotArguments for (&$subject, &$name) {
            fn snapshot(self, module: &str, assert: AssertSnapshot) -> Snapshot {
                let name = naming::file_stem(&format!("{module}::{}", self.1));
                Snapshot { name: Some(name), ..(self.0,).snapshot(module, assert) }
            }
        }

        impl SnapshotArguments for (&$name, &$subject) {
            fn snapshot(self, module: &str, assert: AssertSnapshot) -> Snapshot {
                (self.1, self.0).snapshot(module, assert)
            }
        }
    )*};
}

snapshot_of!(Page, &Page, Locator, &Locator);
