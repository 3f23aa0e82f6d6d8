//! Signs in once for all the tests of a run.

use std::panic::Location;
use std::sync::Arc;

use super::verdict::{self, Ending, Verdict};
use crate::api::{Context, Page, StorageState};
use crate::config::Settings;
use crate::error::{Error, ErrorKind, Result};
use crate::naming::digest;
use crate::server::RunFolder;
use crate::session::{StepScope, TestInfo, TestState};

/// Memory files a sign-in under this name, as it does a test under its binary's.
pub const SIGN_IN_CRATE: &str = "sign_in_once";

macro_rules! sign_in_once {
    ($($owner:ty),*) => {$(
        impl $owner {
            /// Gives this context the cookies and local storage of the user `name`.
            ///
            /// The first test of a run to ask for that name, on that `base_url`, runs `sign_in` in a
            /// context of its own. Other threads and nextest processes wait for it, and start from
            /// its result. Nothing is kept after the run. End `sign_in` with an assertion that it has
            /// worked.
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
                let (name, site) = (name.as_ref().to_owned(), Location::caller());
                let (scope, context) = (Arc::clone(&self.scope), Context { scope: self.scope.context_scope() });
                crate::api::group(&self.scope, &format!("sign in as {name}"), async move {
                    let state = state_of(&scope, &name, site, sign_in).await;
                    // A failed sign-in counts as a failed assertion, whose error must be read.
                    let state = state.inspect_err(|error| scope.record().faults.watch_failed_assertion(error))?;
                    context.restore(state).await
                })
            }
        }
    )*};
}

sign_in_once!(Page, Context);

async fn state_of(
    scope: &StepScope,
    name: &str,
    site: &Location<'_>,
    sign_in: impl AsyncFnOnce(Page) -> Result,
) -> Result<StorageState> {
    // The port of a test's own server may later be another's, which knows nothing of this user.
    let owner = scope
        .test
        .servers
        .in_process()
        .map(|_| (std::process::id(), &scope.test.info.name, scope.test.info.retry));
    let key = digest(format!("{:?}", (name, scope.base_url(), owner)).as_bytes());
    let run = RunFolder::get()?;
    let file = run.file(&format!("{key}.json"));
    let _turn = tokio::task::spawn_blocking(move || run.lock(&key))
        .await
        .map_err(std::io::Error::other)??;
    if file.exists() {
        return StorageState::load(file);
    }
    let failed = |kind, problem| {
        Error::new(kind, format!("signing in as {name:?} at {site} failed: {problem}"))
    };
    let aside = Aside::new(scope, name)?;
    let signed_in = async {
        let context = Context::open(&aside.0, Arc::clone(&aside.0.settings), None).await?;
        scope.driver.copy_rules_to(&context.scope.context.driver);
        sign_in(context.open_page().await?).await?;
        context.storage_state().await
    };
    let state = signed_in.await;
    let ending = Ending::Returned(state.as_ref().map(drop).map_err(Error::to_string));
    let evidence = verdict::evidence_for(&aside.0, &ending).await;
    match (verdict::judge(&aside.0, ending, evidence, true), state) {
        (Verdict::Failed { report, .. }, state) => {
            Err(failed(state.err().map_or(ErrorKind::Other, |error| error.kind()), report))
        }
        (_, Ok(state)) if state.is_empty() => Err(failed(
            ErrorKind::Usage,
            "it left no cookie and no local storage, and nothing else can be handed on".to_owned(),
        )),
        (_, state) => state.and_then(|state| state.save(file).map(|()| state)),
    }
}

/// A stage of its own, so that its memory does not depend on which test came first.
struct Aside(Arc<TestState>);

impl Aside {
    fn new(scope: &StepScope, name: &str) -> Result<Self> {
        let mut settings =
            Settings { base_url: scope.base_url(), ..Settings::clone(&scope.settings()) };
        settings.profile.storage_state = None;
        let cast = TestInfo {
            name: format!("{SIGN_IN_CRATE}::{name}"),
            package_dir: scope.test.info.package_dir.clone(),
            retry: scope.test.info.retry,
            is_standalone: scope.test.info.is_standalone,
        };
        let _ = std::fs::remove_dir_all(scope.record().writer.folder_of_test(&cast.name));
        Ok(Self(TestState::new(
            cast,
            settings,
            Arc::new(scope.record().for_separate_steps()),
            scope.test.servers.web_servers.clone(),
            scope.test.browser()?,
        )))
    }
}

impl Drop for Aside {
    fn drop(&mut self) {
        self.0.close();
    }
}
