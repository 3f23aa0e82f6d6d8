//! Translates the events about downloads.
//!
//! Firefox saves a download under its suggested name, and changes that name if the file exists. So
//! each complete file is moved away, to a name of its own.

use std::path::Path;

use serde_json::Value;

use super::frames::{cancel_navigation, note_navigation_without_document};
use crate::naming::unique_id;
use crate::protocol::bidi::state::{BidiPage, Registry, RunningDownload};
use crate::protocol::interface::json::text_at;
use crate::protocol::interface::{DownloadEvent, Event, NavigationStart};
use crate::sync::lock;

pub(super) fn on_begin(page: &BidiPage, frame: String, params: &Value) {
    let Some(context) = page.context.upgrade() else { return };
    let (id, url) = (unique_id(), text_at(params, "/url"));
    let suggested_name = text_at(params, "/suggestedFilename");
    let running =
        RunningDownload { id: id.clone(), key: key_of(params), file_name: suggested_name.clone() };
    lock(&context.downloads).push(running);
    if let Some(navigation) = params["navigation"].as_str() {
        note_navigation_without_document(page, &frame, navigation, NavigationStart::Download);
        cancel_navigation(page, &frame, navigation);
    }
    let path = Some(context.downloads_folder.join(&id));
    let change = DownloadEvent::Began { frame, url, suggested_name, path };
    context.emit(None, Event::Download { id, change });
}

/// Returns what the two events of one download have in common. A download has no id of its own, and
/// that of a link with the attribute `download` has no navigation.
fn key_of(params: &Value) -> String {
    format!("{} {}", params["navigation"], params["url"])
}

/// Removes the download that has ended from `running`. Two downloads of one URL may have the same
/// key, and are then told apart by their files. If that fails too, the older one is taken.
fn take_ended(running: &mut Vec<RunningDownload>, params: &Value) -> Option<RunningDownload> {
    let (key, file) = (key_of(params), text_at(params, "/filepath"));
    let has_key = |download: &RunningDownload| download.key == key;
    let has_file = |download: &RunningDownload| Path::new(&file).ends_with(&download.file_name);
    let index = running
        .iter()
        .position(|download| has_key(download) && has_file(download))
        .or_else(|| running.iter().position(has_key))?;
    Some(running.remove(index))
}

/// The download's page may have closed, so its context is found by the folder that has the file.
pub(super) fn on_end(registry: &Registry, params: &Value) {
    let file = params["filepath"].as_str().map(Path::new);
    for context in registry.open_contexts() {
        if file
            .is_some_and(|file| !file.parent().is_some_and(|folder| folder.ends_with(&context.id)))
        {
            continue;
        }
        let ended = take_ended(&mut lock(&context.downloads), params);
        if let Some(RunningDownload { id, .. }) = ended {
            let destination = context.downloads_folder.join(&id);
            let has_succeeded = file.is_some_and(|file| std::fs::rename(file, destination).is_ok());
            return context.emit(
                None,
                Event::Download { id, change: DownloadEvent::Ended { has_succeeded } },
            );
        }
    }
}
