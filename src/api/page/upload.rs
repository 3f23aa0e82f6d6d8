//! Uploading files: [`Files`] names them, and they go into a file field or a [`FileChooser`].

use std::fmt;
use std::path::{Path, PathBuf};

use crate::api::{Page, Step};
use crate::config::ActionKind;
use crate::driver::{self, FileChooserField, Upload};
use crate::heal::Purpose;
use crate::operation::StepKind;

/// Files to upload: a path relative to the package's folder, bytes in memory, or an array or a
/// `Vec` of either.
#[derive(Clone)]
pub struct Files(Vec<Upload>);

impl Files {
    /// A file that is not on disk.
    pub fn from_bytes(
        name: impl AsRef<str>,
        mime_type: impl AsRef<str>,
        bytes: impl Into<Vec<u8>>,
    ) -> Self {
        Self::in_memory(name.as_ref(), mime_type.as_ref(), bytes.into())
    }

    /// No files, which empties the field.
    pub fn none() -> Self {
        Self(Vec::new())
    }

    fn in_memory(name: &str, mime_type: &str, bytes: Vec<u8>) -> Self {
        Self(vec![Upload::Bytes { name: name.to_owned(), mime_type: mime_type.to_owned(), bytes }])
    }

    /// Resolves the paths against `folder`. Fails if a file does not exist, since the browser would
    /// upload an empty file in its place.
    pub(crate) fn resolve(self, folder: &Path) -> Result<Vec<Upload>, String> {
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

/// The page's request for files, from [`Page::wait_for_file_chooser`].
#[derive(Clone)]
pub struct FileChooser {
    pub(crate) page: Page,
    pub(crate) chooser: FileChooserField,
}

impl FileChooser {
    /// Returns whether the chooser takes several files.
    pub fn is_multiple(&self) -> bool {
        self.chooser.takes_several
    }

    /// Gives the files to the page, as a person would by picking them in the browser's file dialog.
    #[track_caller]
    pub fn set_files(&self, files: impl Into<Files>) -> Step {
        self.choose(files.into())
    }

    #[track_caller]
    fn choose(&self, files: Files) -> Step {
        let builder = self
            .page
            .step_builder("set_files", StepKind::Act(Some(ActionKind::Fill), Purpose::Act));
        match files.resolve(&self.page.scope.test.info.package_dir) {
            Ok(files) => {
                builder.step_with((self.chooser.clone(), files), |attempt, (chooser, files)| {
                    Box::pin(async move {
                        driver::element::choose_files(
                            attempt.scope.page()?,
                            chooser,
                            files,
                            attempt.input_sent,
                        )
                        .await
                    })
                })
            }
            Err(mistake) => builder.invalid_step(mistake),
        }
    }
}

impl fmt::Debug for FileChooser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "FileChooser(on {:?})", self.page)
    }
}
