//! Follows the files that the pages of a context download.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::driver::{Attempt, Obstacle};
use crate::error::ErrorKind;

/// A download that has begun.
pub(crate) struct BrowserDownload {
    pub id: String,
    pub url: String,
    pub suggested_name: String,
    /// Where the browser saves the file. `None` for a remote browser.
    path: Option<PathBuf>,
    /// Set when the download ends: true if it completed, and false if it failed or was cancelled.
    has_succeeded: OnceLock<bool>,
}

impl BrowserDownload {
    pub fn has_ended(&self) -> bool {
        self.has_succeeded.get().is_some()
    }

    /// Returns whether the download has completed. Fails with `Pending` while it goes on.
    pub fn has_succeeded(&self) -> Attempt<bool> {
        let going_on = || Obstacle::Pending(format!("{} is still downloading", self.url));
        self.has_succeeded.get().copied().ok_or_else(going_on)
    }

    /// Returns the path of the complete file. Fails with `Pending`, which means "try again", while
    /// the download goes on. Fails for good if the download did not complete, or the browser is
    /// remote.
    pub fn path(&self) -> Attempt<PathBuf> {
        let url = &self.url;
        let Some(path) = &self.path else {
            return Err(Obstacle::mistake(format!(
                "a remote browser cannot hand over the file from {url}; check the download's URL and name, or fetch that URL in the page"
            )));
        };
        match self.has_succeeded()? {
            true => Ok(path.clone()),
            false => Err(Obstacle::Fatal(
                ErrorKind::Navigation,
                format!("the download of {url} failed or was cancelled"),
            )),
        }
    }
}

/// The downloads that have not ended, by the browser's id for each.
#[derive(Default)]
pub(in crate::driver) struct Downloads(HashMap<String, Arc<BrowserDownload>>);

impl Downloads {
    /// Adds a download that has begun. `path` is where the complete file will be.
    pub fn begin(
        &mut self,
        id: String,
        url: String,
        suggested_name: String,
        path: Option<PathBuf>,
    ) -> Arc<BrowserDownload> {
        let has_succeeded = OnceLock::new();
        let download =
            Arc::new(BrowserDownload { id: id.clone(), url, suggested_name, path, has_succeeded });
        self.0.insert(id, Arc::clone(&download));
        download
    }

    /// Stores whether a download has succeeded, and removes it from this list.
    pub fn end(&mut self, id: &str, has_succeeded: bool) {
        if let Some(download) = self.0.remove(id) {
            let _ = download.has_succeeded.set(has_succeeded);
        }
    }
}
