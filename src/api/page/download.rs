//! [`Download`], a file that a page downloads.
//!
//! The methods that need the whole file return a [`Step`], which runs when the test awaits it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::api::Step;
use crate::api::step::builder::StepBuilder;
use crate::driver::{self, BrowserDownload, Obstacle};
use crate::error::ErrorKind;
use crate::operation::StepKind;
use crate::session::StepScope;

/// A file that the page is downloading, from
/// [`Page::wait_for_download`](crate::Page::wait_for_download).
///
/// The file is deleted when its context closes. The steps here wait until the whole file has
/// arrived, for at most `navigation_timeout`.
#[derive(Clone)]
pub struct Download {
    pub(crate) context_scope: Arc<StepScope>,
    pub(crate) transfer: Arc<BrowserDownload>,
}

impl Download {
    /// Returns the URL that the file comes from.
    pub fn url(&self) -> &str {
        &self.transfer.url
    }

    /// Returns the name that the browser would save the file under.
    pub fn suggested_filename(&self) -> &str {
        &self.transfer.suggested_name
    }

    /// Gives the path at which the browser has stored the file.
    #[track_caller]
    pub fn path(&self) -> Step<PathBuf> {
        self.when_complete("download.path", Box::new(Ok))
    }

    /// Reads the file's content.
    #[track_caller]
    pub fn bytes(&self) -> Step<Vec<u8>> {
        self.when_complete("download.bytes", Box::new(std::fs::read))
    }

    /// Copies the file to `path`, relative to the package's folder, and creates missing folders.
    #[track_caller]
    pub fn save_as(&self, path: impl AsRef<Path>) -> Step {
        self.copy_to(path.as_ref())
    }

    /// Cancels the download, and waits until it has stopped. A download that has completed stays as
    /// it is.
    #[track_caller]
    pub fn cancel(&self) -> Step {
        self.step_builder("download.cancel").step_with(
            Arc::clone(&self.transfer),
            |attempt, transfer| {
                Box::pin(driver::context::cancel_download(attempt.scope.context(), transfer))
            },
        )
    }

    /// Waits until the download has ended. Gives `None` if it has completed, and else a message.
    /// The browsers do not say whether such a download has failed or was cancelled.
    #[track_caller]
    pub fn failure(&self) -> Step<Option<String>> {
        self.step_builder("download.failure").step_with(
            Arc::clone(&self.transfer),
            |_, transfer| {
                let message = |has_succeeded: bool| {
                    (!has_succeeded).then(|| "failed or cancelled".to_owned())
                };
                Box::pin(std::future::ready(transfer.has_succeeded().map(message)))
            },
        )
    }

    #[track_caller]
    fn step_builder(&self, name: &str) -> StepBuilder {
        let mut builder =
            StepBuilder::new(&self.context_scope, name, StepKind::Wait, None).observing_only();
        builder.plan.options.timeout = Some(self.context_scope.settings().navigation_timeout);
        builder
    }

    #[track_caller]
    fn copy_to(&self, path: &Path) -> Step {
        let to = self.context_scope.test.info.package_dir.join(path);
        self.when_complete(
            "download.save_as",
            Box::new(move |from| {
                let saved = to
                    .parent()
                    .map_or(Ok(()), std::fs::create_dir_all)
                    .and_then(|()| std::fs::copy(from, &to));
                saved
                    .map(drop)
                    .map_err(|error| std::io::Error::other(format!("{}: {error}", to.display())))
            }),
        )
    }

    /// Builds a step that waits for the whole file, and then calls `use_file` with its path.
    #[track_caller]
    fn when_complete<T: Send + 'static>(
        &self,
        name: &str,
        use_file: Box<dyn Fn(PathBuf) -> std::io::Result<T> + Send>,
    ) -> Step<T> {
        self.step_builder(name).step_with(
            (Arc::clone(&self.transfer), use_file),
            |_, (transfer, use_file)| {
                let failed =
                    |error: std::io::Error| Obstacle::Fatal(ErrorKind::Other, error.to_string());
                Box::pin(std::future::ready(
                    transfer.path().and_then(|path| use_file(path).map_err(failed)),
                ))
            },
        )
    }
}

impl fmt::Debug for Download {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Download({})",
            self.context_scope.record().redactor.for_terminal(self.suggested_filename())
        )
    }
}
