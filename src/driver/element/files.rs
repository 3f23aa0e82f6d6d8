//! Puts files into an `<input type="file">`. A local browser is given the files' paths where
//! possible. Otherwise the files' content is sent to the page.
//!
//! A step is one awaited call of a test, here an upload. A target is a step's locator together with
//! the step's options. `input_sent` is marked just before anything is sent that cannot be undone,
//! so that the step, which otherwise tries again after a failure, does not upload the files twice.

use std::borrow::Cow;
use std::path::PathBuf;

use super::locate::resolve;
use super::target::Target;
use crate::driver::input::guard::ActiveInput;
use crate::driver::{Attempt, BrowserPage, FileChooserField, InputSentMarker, Obstacle};
use crate::injected::calls::fields::{self, FileDescription};
use crate::injected::calls::{RemoteObject, ScriptContext, read};
use crate::naming::media_type;

/// The content of a file is sent in parts of this many bytes, since each message is copied several
/// times on its way, and one large message would take much memory.
const PART_SIZE: usize = 256 << 10;

/// A file, or a folder, to upload.
#[derive(Clone)]
pub(crate) enum Upload {
    /// An absolute path that is known to exist.
    Path(PathBuf),
    Bytes {
        name: String,
        mime_type: String,
        bytes: Vec<u8>,
    },
}

/// Sets the files of the `<input>` that the target matches. If the target matches a label, sets
/// those of the label's `<input>`.
pub(crate) async fn set_files(
    page: &BrowserPage,
    target: &Target,
    files: &[Upload],
    input_sent: &InputSentMarker,
) -> Attempt<()> {
    let element = resolve(page, target).await?.element;
    let field = read::control(&element).await?;
    upload(page, &element.context, &field, files, input_sent).await
}

/// Sets the files of the input for which the page has opened a file chooser.
pub(crate) async fn choose_files(
    page: &BrowserPage,
    chooser: &FileChooserField,
    files: &[Upload],
    input_sent: &InputSentMarker,
) -> Attempt<()> {
    let field = chooser.element().await?;
    upload(page, chooser.document(), &field, files, input_sent).await
}

async fn upload(
    page: &BrowserPage,
    document: &ScriptContext,
    field: &RemoteObject,
    files: &[Upload],
    input_sent: &InputSentMarker,
) -> Attempt<()> {
    let paths: Vec<&PathBuf> = files.iter().filter_map(Upload::path).collect();
    let folders = paths.iter().filter(|path| path.is_dir()).count();
    let is_remote = !page.context().in_browser().facts().shares_files;
    if is_remote && folders > 0 {
        return Err(Obstacle::mistake(
            "a remote browser cannot be given a folder; give it the files",
        ));
    }
    fields::check_file_field(field, files.len(), folders).await?;
    let sends_content = is_remote || paths.len() < files.len() || files.is_empty();
    let _input = ActiveInput::begin_unguarded(page, document).await?;
    let outcome = if sends_content {
        let mut descriptions = Vec::new();
        for (index, file) in files.iter().enumerate() {
            descriptions.push(file.send_content(document, index, input_sent).await?);
        }
        input_sent.mark_sent();
        fields::set_files(field, &descriptions).await
    } else {
        input_sent.mark_sent();
        field.realm.set_files(&field.id, &paths).await?;
        // The browser reads a folder in the background, so the field may not have its files yet.
        fields::await_files(field).await
    };
    match outcome.map_err(Obstacle::from) {
        // A page that submits its form as soon as it has the files is gone before it can answer.
        // That shows as `Pending`, which normally means "try again", but the upload has worked.
        Err(Obstacle::Pending(_)) => Ok(()),
        other => other,
    }
}

impl Upload {
    fn path(&self) -> Option<&PathBuf> {
        if let Self::Path(path) = self { Some(path) } else { None }
    }

    /// Sends the content to the page as the file with this index, and returns the file's name and
    /// type.
    async fn send_content(
        &self,
        document: &ScriptContext,
        index: usize,
        input_sent: &InputSentMarker,
    ) -> Attempt<FileDescription> {
        let (name, mime_type, bytes) = match self {
            Self::Bytes { name, mime_type, bytes } => {
                (name.into(), mime_type.as_str(), bytes.into())
            }
            Self::Path(path) => {
                let unreadable = |error| Obstacle::mistake(format!("{}: {error}", path.display()));
                let bytes = Cow::<[u8]>::Owned(std::fs::read(path).map_err(unreadable)?);
                (path.file_name().unwrap_or_default().to_string_lossy(), media_type(path), bytes)
            }
        };
        for part in bytes.chunks(PART_SIZE) {
            // A step whose timeout is over is not cut off if `input_sent` was marked recently. So
            // marking it for each part lets a large upload finish.
            input_sent.mark_sent();
            fields::add_file_part(document, index, part).await?;
        }
        Ok(FileDescription { name: name.into_owned(), mime_type: mime_type.to_owned() })
    }
}
