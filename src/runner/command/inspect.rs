//! Opens a package's app with the inspector beside it, for `cargo mendwright record` and `pick`.
//! The app is started and opened exactly as it is for a test.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::api::Context;
use crate::error::{Error, Result};
use crate::inspector::{InspectorSession, Purpose, SourceFile};
use crate::runner::setup::TestSetup;

/// The app that a person is going to use.
pub struct InspectedApp<'a> {
    /// The folder of the package whose settings apply.
    pub package_dir: &'a Path,
    /// The page to open: a whole URL, or a path from the base URL.
    pub url: &'a str,
    /// Called when both windows are ready.
    pub on_ready: &'a dyn Fn(),
}

/// A test that has been recorded.
pub struct RecordedTest {
    /// The name of its function.
    pub name: String,
    /// The environment variables from which it reads passwords.
    pub variables: Vec<String>,
}

/// A failed step's message names its place in the source, which here is none of the user's.
fn without_own_place(error: Error) -> Error {
    let message = error.to_string();
    let lines = Vec::from_iter(message.lines().filter(|line| !line.contains(file!())));
    Error::new(error.kind(), lines.join("\n"))
}

impl InspectedApp<'_> {
    /// Records a test at the end of `file`, until the person finishes or closes a window. The test
    /// is called `name`, with a number if the file has that word already.
    pub fn record(&self, file: PathBuf, name: &str) -> Result<RecordedTest> {
        let file = SourceFile::for_new_test(file, name)?;
        let subject = format!(
            "fn {} in {}",
            file.test_name().unwrap_or(name),
            file.path().file_name().unwrap_or_default().display()
        );
        let session = self.inspect(Purpose::Record, subject, Ok(file), |_| {})?;
        let name = session.file().and_then(SourceFile::test_name).unwrap_or(name).to_owned();
        Ok(RecordedTest { name, variables: session.password_variables() })
    }

    /// Lets the person pick locators until they finish or close a window, and passes each to
    /// `on_picked`.
    pub fn pick(&self, on_picked: fn(&str)) -> Result {
        let no_file = Err("Use `cargo mendwright record` to record a test.".to_owned());
        let subject = "Each locator that you keep is also printed".to_owned();
        self.inspect(Purpose::Pick, subject, no_file, on_picked).map(drop)
    }

    fn inspect(
        &self,
        purpose: Purpose,
        subject: String,
        file: Result<SourceFile, String>,
        on_picked: fn(&str),
    ) -> Result<InspectorSession> {
        let setup = TestSetup::for_inspector(self.package_dir)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(async {
            let active = setup.start_try(0, setup.open_record(0)).await?;
            let test = &active.state;
            let page =
                Context::open(test, Arc::clone(&test.settings), None).await?.open_page().await?;
            page.goto(self.url).await.map_err(without_own_place)?;
            let mut window = InspectorSession::open_window(&page.scope).await?;
            let mut session = InspectorSession::new(
                Arc::clone(&page.scope),
                purpose,
                subject,
                String::new(),
                file,
            )?;
            session.on_picked(on_picked);
            if purpose == Purpose::Record {
                session.begin_with_goto(self.url);
            }
            (self.on_ready)();
            session.run(&mut window, &|| false).await;
            session.require_saved()?;
            Ok(session)
        })
    }
}
