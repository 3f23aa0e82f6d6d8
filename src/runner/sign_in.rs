//! `sign_in_once`, which signs a user in once for all the tests of a run. The first test that asks
//! for the user does the sign-in, and saves the cookies and storage to a file in the run's
//! temporary folder. The other tests load that file.
//!
//! A run is one execution of a test binary under `cargo test`, or one execution of nextest. On
//! Windows, every process is a run of its own.

use std::panic::Location;
use std::path::Path;
use std::sync::Arc;

use super::verdict::{self, BodyEnding, TestVerdict, VerdictSubject};
use crate::api::{self, Context, Page, StorageState};
use crate::config::Settings;
use crate::error::{Error, ErrorKind, Result};
use crate::naming::digest;
use crate::server::RunFolder;
use crate::session::within_open_timeout;
use crate::session::{StepScope, TestInfo, TestState};

/// A sign-in runs like a test named `sign_in_once::USER`, so this constant takes the place of the
/// crate in a test's name. That test name is also stored in the sign-in's memory file. The file
/// describes the elements that the sign-in has used, so that later runs can find them when a
/// locator breaks.
pub const SIGN_IN_CRATE: &str = "sign_in_once";

/// Defines the same public method on each of the given types.
macro_rules! define_sign_in_once {
    ($($owner:ty),*) => {$(
        impl $owner {
            /// Gives this context the cookies and storage of the user `name`.
            ///
            /// The first test of a run that asks for this name, with the same `base_url`, runs
            /// `sign_in` in a separate context. Tests in other threads and nextest processes wait
            /// for that sign-in, and use its result. But a test that runs a server in its own
            /// process shares its sign-in with no other test. Nothing is kept after the run. End
            /// `sign_in` with an assertion that the user is signed in.
            ///
            /// ```no_run
            /// # use mendwright::prelude::*;
            /// # async fn example(page: Page) -> Result {
            /// page.sign_in_once("ada", async |page| {
            ///     page.goto("/sign-in").await?;
            ///     page.get_by_label("Password").fill(Secret::new("hunter2")).await?;
            ///     page.get_by_role(Role::Button).name("Sign in").click().await?;
            ///     expect(&page).to_have_url("/notes").await
            /// })
            /// .await?;
            /// page.goto("/notes").await?;
            /// # Ok(()) }
            /// ```
            #[track_caller]
            pub fn sign_in_once(
                &self,
                name: impl AsRef<str>,
                sign_in: impl AsyncFnOnce(Page) -> Result,
            ) -> impl Future<Output = Result> {
                let name = name.as_ref().to_owned();
                let site = Location::caller();
                let scope = Arc::clone(&self.scope);
                let context = Context { scope: self.scope.context_scope() };
                api::group(&self.scope, &format!("sign in as {name}"), async move {
                    match load_or_sign_in(&scope, &name, site, sign_in).await {
                        Ok(storage) => context.restore(storage).await,
                        Err(error) => {
                            // As with a failed assertion, the test fails if it ignores this error.
                            scope.record().faults.watch_failed_assertion(&error);
                            Err(error)
                        }
                    }
                })
            }
        }
    )*};
}

define_sign_in_once!(Page, Context);

/// Returns the cookies and storage of the user `name`. Runs `sign_in` unless a test of this
/// run has saved them already. `scope` is the page or context that asks, and `site` is the call's
/// place in the source.
async fn load_or_sign_in(
    scope: &StepScope,
    name: &str,
    site: &Location<'_>,
    sign_in: impl AsyncFnOnce(Page) -> Result,
) -> Result<StorageState> {
    let key = storage_key(scope, name);
    let run_folder = RunFolder::get()?;
    let file = run_folder.file(&format!("{key}.json"));
    // Other tests that ask for the same user wait for this lock until the sign-in has ended.
    let _lock = tokio::task::spawn_blocking(move || run_folder.lock(&key))
        .await
        .map_err(std::io::Error::other)??;
    if file.exists() {
        return StorageState::load(file);
    }
    let run = SignInRun::new(scope, name, site)?;
    let signing_in = async {
        let context = Context::open(&run.state, Arc::clone(&run.state.settings), None).await?;
        // Give the sign-in what the asking test has set up, such as its routes (handlers that
        // intercept requests), init scripts, extra headers and HTTP credentials.
        within_open_timeout(scope.driver.copy_rules_to(&context.scope.context.driver)).await?;
        sign_in(context.open_page().await?).await?;
        context.storage_state().await
    };
    let result = signing_in.await;
    run.finish(result, &file).await
}

/// Returns a digest that is the same for all the tests that can share a sign-in of the user `name`.
fn storage_key(scope: &StepScope, name: &str) -> String {
    let test = &scope.test;
    // A sign-in to a server in the test's own process is not shared with another test or a retry.
    // Those start a new server, which may get the same port, but would know nothing of this user.
    let server_owner =
        test.servers.in_process().map(|_| (std::process::id(), &test.info.name, test.info.retry));
    digest(format!("{:?}", (name, scope.base_url(), server_owner)).as_bytes())
}

/// A sign-in that is under way. Dropping this value closes the sign-in's browser context.
struct SignInRun<'a> {
    /// The sign-in runs like a separate test. It therefore has the same memory file (the stored
    /// descriptions of its elements) in every run, whichever test happens to ask for it first.
    state: Arc<TestState>,
    user_name: &'a str,
    site: &'a Location<'a>,
}

impl<'a> SignInRun<'a> {
    fn new(scope: &StepScope, user_name: &'a str, site: &'a Location<'a>) -> Result<Self> {
        let mut settings = Settings { base_url: scope.base_url(), ..scope.settings().clone() };
        // The sign-in starts with no cookies, even if the settings give some to each test.
        settings.profile.storage_state = None;
        let info =
            TestInfo { name: format!("{SIGN_IN_CRATE}::{user_name}"), ..scope.test.info.clone() };
        // Remove the output that this sign-in has left in an earlier run.
        let _ = std::fs::remove_dir_all(scope.record().writer.folder_of_test(&info.name));
        let record = Arc::new(scope.record().for_separate_steps());
        let web_servers = scope.test.servers.web_servers.clone();
        let state = TestState::new(info, settings, record, web_servers, scope.test.browser()?);
        scope.test.add_sign_in(&state);
        Ok(Self { state, user_name, site })
    }

    /// Decides whether the sign-in has passed, by the same rules as for a test. If it has, saves
    /// the cookies and storage in `result` to `file`, and returns them. Returns an error if
    /// the sign-in has failed, or has left neither cookies nor storage.
    async fn finish(&self, result: Result<StorageState>, file: &Path) -> Result<StorageState> {
        let ending = BodyEnding::Returned(result.as_ref().map(drop).map_err(Error::to_string));
        let screenshot_line = verdict::take_last_screenshot(&self.state, &ending).await;
        if result.is_err() {
            self.state.note_early_end();
        }
        self.state.finish_all_recordings().await;
        let subject = VerdictSubject::SignIn;
        let verdict = verdict::decide_and_report(&self.state, ending, &screenshot_line, subject);
        if let TestVerdict::Failed { report, .. } = verdict {
            let kind = result.err().map_or(ErrorKind::Other, |error| error.kind());
            return Err(self.error(kind, &report));
        }
        let storage = result?;
        if storage.is_empty() {
            let problem =
                "it left no cookie and nothing in storage, and nothing else can be handed on";
            return Err(self.error(ErrorKind::Usage, problem));
        }
        storage.save(file)?;
        Ok(storage)
    }

    fn error(&self, kind: ErrorKind, problem: &str) -> Error {
        let Self { user_name, site, .. } = self;
        Error::new(kind, format!("signing in as {user_name:?} at {site} failed: {problem}"))
    }
}

impl Drop for SignInRun<'_> {
    fn drop(&mut self) {
        self.state.close();
    }
}
