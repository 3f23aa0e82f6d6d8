//! Files that pages download.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::journal::Happening;
use super::world::text_at;
use super::{Attempt, Group, Obstacle};
use crate::error::ErrorKind;

pub(crate) struct Transfer {
    pub url: String,
    pub suggested_name: String,
    path: Option<PathBuf>,
    is_complete: OnceLock<bool>,
}

impl Transfer {
    /// Where the whole file is.
    pub fn path(&self) -> Attempt<PathBuf> {
        let url = &self.url;
        let Some(path) = &self.path else {
            return Err(Obstacle::mistake(format!(
                "a remote browser cannot hand over the file from {url}; check the download's URL and name, or fetch that URL in the page"
            )));
        };
        match self.is_complete.get() {
            Some(true) => Ok(path.clone()),
            Some(false) => Err(Obstacle::Fatal(
                ErrorKind::Navigation,
                format!("the download of {url} failed or was cancelled"),
            )),
            None => Err(Obstacle::Pending(format!("{url} is still downloading"))),
        }
    }
}

impl Group {
    pub(super) fn download_began(&self, params: &Value) {
        let frame = text_at(params, "/frameId");
        let tabs = self.tabs();
        let Some(tab) = tabs.iter().find(|tab| tab.state().frames.get(&frame).is_some()) else {
            return;
        };
        // A link with `target="_blank"` opens a tab that comes to nothing when it finds a download.
        let is_passing = tab.state().frames.arrivals().documents == 0;
        let owner = tab.opener().filter(|_| is_passing).unwrap_or(tab);
        let id = text_at(params, "/guid");
        let transfer = Arc::new(Transfer {
            url: text_at(params, "/url"),
            suggested_name: text_at(params, "/suggestedFilename"),
            path: self.grounds.downloads.as_ref().map(|folder| folder.join(&id)),
            is_complete: OnceLock::new(),
        });
        if owner.id() != tab.id() {
            self.state().tabs.retain(|known| known.id() != tab.id());
        }
        self.state().transfers.insert(id, Arc::clone(&transfer));
        self.note(owner.id(), Happening::Download(transfer));
    }

    pub(super) fn download_went_on(&self, params: &Value) {
        if params["state"] != "inProgress"
            && let Some(transfer) = self.state().transfers.remove(&text_at(params, "/guid"))
        {
            let _ = transfer.is_complete.set(params["state"] == "completed");
        }
    }
}
