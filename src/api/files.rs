//! Files going into the page, and coming out of it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::step::Draft;
use super::{Locator, Page, Step};
use crate::config::ActionKind;
use crate::driver::{self, BrowserDownload, FileChooserField, Obstacle, Upload};
use crate::error::ErrorKind;
use crate::heal::Purpose;
use crate::operation::StepKind;
use crate::session::StepScope;

/// Files to upload: a path from the package's folder, bytes in memory, or an array or a `Vec` of
/// either.
#[derive(Clone)]
pub struct Files(Vec<Upload>);

impl Files {
    /// A file that is not on disk.
    pub fn from_bytes(
        name: impl AsRef<str>,
        mime_type: impl AsRef<str>,
        bytes: impl Into<Vec<u8>>,
    ) -> Self {
        let (name, mime_type) = (name.as_ref().to_owned(), mime_type.as_ref().to_owned());
        Self(vec![Upload::Bytes { name, mime_type, bytes: bytes.into() }])
    }

    /// No files, which empties the field.
    pub fn none() -> Self {
        Self(Vec::new())
    }

    /// The browser would take a path that leads nowhere for an empty file.
    fn found_from(self, folder: &Path) -> Result<Vec<Upload>, String> {
        let find = |upload| match upload {
            Upload::Path(path) => {
                let path = folder.join(path);
                let found = std::fs::metadata(&path).and_then(|_| std::path::absolute(&path));
                found
                    .map(Upload::Path)
                    .map_err(|error| format!("{} cannot be uploaded: {error}", path.display()))
            }
            bytes => Ok(bytes),
        };
        self.0.into_iter().map(find).collect()
    }
}

macro_rules! files_from {
    ($($path:ty),*) => {$(
        impl From<$path> for Files {
            fn from(path: $path) -> Self {
                Self(vec![Upload::Path(path.into())])
            }
        }
    )*};
}

files_from!(&str, String, &String, &Path, PathBuf, &PathBuf);

impl<T: Into<Files>> From<Vec<T>> for Files {
    fn from(files: Vec<T>) -> Self {
        Self(files.into_iter().flat_map(|file| file.into().0).collect())
    }
}

impl<T: Into<Files>, const N: usize> From<[T; N]> for Files {
    fn from(files: [T; N]) -> Self {
        Vec::from(files).into()
    }
}

impl fmt::Debug for Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |upload: &Upload| match upload {
            Upload::Path(path) => path.clone(),
            Upload::Bytes { name, .. } => name.into(),
        };
        f.debug_list().entries(self.0.iter().map(name)).finish()
    }
}

impl Locator {
    /// Puts files in an `<input type="file">`, which may be hidden, or in that of a `<label>`.
    ///
    /// ```no_run
    /// # use mendwright::{prelude::*, Files};
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_label("Photos").set_input_files(["tests/cat.png", "tests/dog.png"]).await?;
    /// let report = Files::from_bytes("report.csv", "text/csv", "name,total\n");
    /// page.get_by_label("Import").set_input_files(report).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn set_input_files(&self, files: impl Into<Files>) -> Step {
        let draft = self.action("set_input_files", ActionKind::Fill, Purpose::Act);
        match files.into().found_from(&self.scope.test.info.package_dir) {
            Ok(files) => draft.step_with(files, |turn, files| {
                Box::pin(async move {
                    driver::element::set_files(
                        turn.scope.page()?,
                        turn.target,
                        files,
                        turn.input_sent,
                    )
                    .await
                })
            }),
            Err(mistake) => draft.refuse(mistake),
        }
    }
}

/// The page's request for files, from [`Page::wait_for_file_chooser`].
#[derive(Clone)]
pub struct FileChooser {
    pub(super) page: Page,
    pub(super) chooser: FileChooserField,
}

impl FileChooser {
    /// Whether it takes several files.
    pub fn is_multiple(&self) -> bool {
        self.chooser.takes_several
    }

    /// Chooses the files.
    #[track_caller]
    pub fn set_files(&self, files: impl Into<Files>) -> Step {
        let draft =
            self.page.draft("set_files", StepKind::Act(Some(ActionKind::Fill), Purpose::Act));
        match files.into().found_from(&self.page.scope.test.info.package_dir) {
            Ok(files) => {
                draft.step_with((self.chooser.clone(), files), |turn, (chooser, files)| {
                    Box::pin(async move {
                        driver::element::choose_files(
                            turn.scope.page()?,
                            chooser,
                            files,
                            turn.input_sent,
                        )
                        .await
                    })
                })
            }
            Err(mistake) => draft.refuse(mistake),
        }
    }
}

impl fmt::Debug for FileChooser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "FileChooser(on {:?})", self.page)
    }
}

/// A file that the page is downloading, from [`Page::wait_for_download`]. It is deleted with its
/// context. Its steps wait for all of it, for as long as `navigation_timeout` says.
#[derive(Clone)]
pub struct Download {
    pub(super) context_scope: Arc<StepScope>,
    pub(super) transfer: Arc<BrowserDownload>,
}

impl Download {
    /// Where it comes from.
    pub fn url(&self) -> &str {
        &self.transfer.url
    }

    /// The name that the browser would save it under.
    pub fn suggested_filename(&self) -> &str {
        &self.transfer.suggested_name
    }

    /// Where the file is.
    #[track_caller]
    pub fn path(&self) -> Step<PathBuf> {
        self.once_whole("download.path", Ok)
    }

    /// The file's content.
    #[track_caller]
    pub fn bytes(&self) -> Step<Vec<u8>> {
        self.once_whole("download.bytes", std::fs::read)
    }

    /// Copies the file to `path`, from the package's folder, and makes the folders on the way.
    #[track_caller]
    pub fn save_as(&self, path: impl AsRef<Path>) -> Step {
        let to = self.context_scope.test.info.package_dir.join(path);
        self.once_whole("download.save_as", move |from| {
            let saved = to
                .parent()
                .map_or(Ok(()), std::fs::create_dir_all)
                .and_then(|()| std::fs::copy(from, &to));
            saved
                .map(drop)
                .map_err(|error| std::io::Error::other(format!("{}: {error}", to.display())))
        })
    }

    #[track_caller]
    fn once_whole<T: Send + 'static>(
        &self,
        name: &str,
        then: impl Fn(PathBuf) -> std::io::Result<T> + Send + Sync + 'static,
    ) -> Step<T> {
        let mut draft = Draft::new(&self.context_scope, name, StepKind::Wait, None).onlooking();
        draft.plan.options.timeout = Some(self.context_scope.settings().navigation_timeout);
        draft.step_with((Arc::clone(&self.transfer), then), |_, (transfer, then)| {
            let failed =
                |error: std::io::Error| Obstacle::Fatal(ErrorKind::Other, error.to_string());
            Box::pin(std::future::ready(
                transfer.path().and_then(|path| then(path).map_err(failed)),
            ))
        })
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
