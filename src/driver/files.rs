//! Files for `<input type="file">`.

use std::borrow::Cow;
use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::journal::Happening;
use super::tab::Tracker;
use super::world::{Handle, World, text_at};
use super::{Attempt, Obstacle, Progress, Tab, Target};
use crate::naming::media_type;
use crate::protocol::cdp::commands::dom::{
    BackendNodeId, ResolveNodeParams, SetFileInputFilesParams,
};
use crate::protocol::cdp::runtime::ExecutionContextId;

/// Each message is copied several times on its way, so a file goes in small ones.
const PART_SIZE: usize = 256 << 10;

#[derive(Clone)]
pub(crate) enum Upload {
    /// Absolute, and known to exist.
    Path(PathBuf),
    Bytes {
        name: String,
        mime_type: String,
        bytes: Vec<u8>,
    },
}

/// The field for which the page has asked for the system's file dialog.
#[derive(Clone)]
pub(crate) struct Chooser {
    pub takes_several: bool,
    world: World,
    node: i64,
}

impl Tracker {
    pub fn chooser_opened(&self, params: &Value) -> Option<()> {
        let world = self.state().frames.get(&text_at(params, "/frameId"))?.own_world.clone()?;
        let (takes_several, node) =
            (params["mode"] == "selectMultiple", params["backendNodeId"].as_i64()?);
        self.group.note(&self.id, Happening::Chooser(Chooser { takes_several, world, node }));
        Some(())
    }
}

impl Tab {
    pub async fn set_files(
        &self,
        target: &Target,
        files: &[Upload],
        progress: &Progress,
    ) -> Attempt<()> {
        let place = self.route(target).await?.end;
        self.upload(&place.world, &place.handle("control").await?, files, progress).await
    }

    pub async fn choose_files(
        &self,
        chooser: &Chooser,
        files: &[Upload],
        progress: &Progress,
    ) -> Attempt<()> {
        let world = &chooser.world;
        let resolve = ResolveNodeParams {
            backend_node_id: Some(BackendNodeId::new(chooser.node)),
            execution_context_id: Some(ExecutionContextId::new(world.id)),
            ..Default::default()
        };
        let found = world.session.call(resolve).await;
        let found =
            found.map_err(|_| Obstacle::mistake("the field that asked for files has gone"))?;
        let field =
            Handle { session: world.session.clone(), id: text_at(&found, "/object/objectId") };
        self.upload(world, &field, files, progress).await
    }

    async fn upload(
        &self,
        world: &World,
        field: &Handle,
        files: &[Upload],
        progress: &Progress,
    ) -> Attempt<()> {
        let paths: Vec<&PathBuf> = files.iter().filter_map(Upload::path).collect();
        let folders = paths.iter().filter(|path| path.is_dir()).count();
        let is_remote = self.group().grounds.downloads.is_none();
        if is_remote && folders > 0 {
            return Err(Obstacle::mistake(
                "a remote browser cannot be given a folder; give it the files",
            ));
        }
        field
            .call::<()>("checkFileField", json!({ "count": files.len(), "folders": folders }))
            .await?;
        let is_sent_by_content = is_remote || paths.len() < files.len() || files.is_empty();
        let _input = self.begin_input(world).await?;
        let sent = match is_sent_by_content {
            true => {
                let mut described = Vec::new();
                for (index, file) in files.iter().enumerate() {
                    described.push(file.send_content(world, index, progress).await?);
                }
                progress.advance();
                field.call::<()>("setFiles", json!({ "files": described })).await
            }
            false => {
                progress.advance();
                let paths = paths.iter().map(|path| path.display().to_string()).collect();
                let set = SetFileInputFilesParams {
                    object_id: Some(field.id.clone().into()),
                    ..SetFileInputFilesParams::new(paths)
                };
                world.session.call(set).await?;
                // A folder is read in the background.
                field.call::<()>("filesArrived", json!({})).await
            }
        };
        // A page that sends the form at once is gone before it can answer.
        sent.or_else(
            |obstacle| {
                if matches!(obstacle, Obstacle::Pending(_)) { Ok(()) } else { Err(obstacle) }
            },
        )
    }
}

impl Upload {
    fn path(&self) -> Option<&PathBuf> {
        if let Self::Path(path) = self { Some(path) } else { None }
    }

    /// Sends the content to the page in parts, and returns the file's name and type.
    async fn send_content(
        &self,
        world: &World,
        index: usize,
        progress: &Progress,
    ) -> Attempt<Value> {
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
            // The step is not cut off while the page keeps taking parts.
            progress.advance();
            let options = json!({ "file": index, "base64": STANDARD.encode(part) });
            world.call::<()>("addFilePart", options).await?;
        }
        Ok(json!({ "name": name, "type": mime_type }))
    }
}
