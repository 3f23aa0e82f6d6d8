//! Everything that the steps of one test share.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::Handler;
use super::findings::Findings;
use crate::ai::{FailureKind, Model};
use crate::config::Settings;
use crate::dom::Selector;
use crate::driver::Tab;
use crate::memory::{Memory, MemoryFile};
use crate::naming;
use crate::record::Record;

/// A page that has hung draws nothing, and its failure should not wait long for that.
const SCREENSHOT_TIME: Duration = Duration::from_secs(3);

pub(crate) struct Folders {
    pub package: PathBuf,
    pub output: PathBuf,
    /// This test's own part of the output folder, made when there is something to put in it.
    pub evidence: PathBuf,
}

pub(crate) struct Scene {
    /// The test's path, from its binary's name on.
    pub name: String,
    pub tab: Tab,
    pub settings: Arc<Settings>,
    pub record: Record,
    pub folders: Folders,
    pub model: Model,
    masks: Mutex<Vec<Selector>>,
    handlers: Mutex<HashMap<FailureKind, Arc<Handler>>>,
    memory: Mutex<Memory>,
    screenshots: AtomicUsize,
    snapshots: AtomicUsize,
    findings: Mutex<Findings>,
}

impl Scene {
    pub fn new(name: String, tab: Tab, settings: Arc<Settings>, folders: Folders) -> Self {
        // What an earlier run left would be taken for this run's.
        let _ = std::fs::remove_dir_all(&folders.evidence);
        let path = MemoryFile::path_in(&folders.package.join(&settings.memory_dir), &name);
        let memory = Mutex::new(Memory::open(path, &name, settings.memory));
        let model = Model::new(settings.ai.clone(), folders.output.clone());
        let (record, masks, handlers, screenshots, snapshots, findings) = Default::default();
        Self {
            name,
            tab,
            settings,
            record,
            folders,
            model,
            masks,
            handlers,
            memory,
            screenshots,
            snapshots,
            findings,
        }
    }

    /// The test's name, then the same with `-2`, `-3` and so on.
    pub fn next_snapshot_name(&self) -> String {
        let stem = naming::file_stem(&self.name);
        match self.snapshots.fetch_add(1, Ordering::Relaxed) + 1 {
            1 => stem,
            number => format!("{stem}-{number}"),
        }
    }

    /// Saves a screenshot and returns its path, or says why there is none.
    pub async fn keep_screenshot(&self) -> Result<PathBuf, String> {
        self.record.evidence_kept();
        let Ok(Ok(image)) = tokio::time::timeout(SCREENSHOT_TIME, self.tab.screenshot()).await
        else {
            return Err("the page drew none".to_owned());
        };
        let number = self.screenshots.fetch_add(1, Ordering::Relaxed) + 1;
        let path = self.folders.evidence.join(format!("failure-{number}.png"));
        std::fs::create_dir_all(&self.folders.evidence)
            .and_then(|()| std::fs::write(&path, image))
            .map_err(|error| format!("{} could not be written: {error}", path.display()))?;
        Ok(path)
    }

    pub fn add_mask(&self, selector: Selector) {
        self.masks.lock().unwrap_or_else(PoisonError::into_inner).push(selector);
    }

    pub(super) fn masks(&self) -> Vec<Selector> {
        self.masks.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn set_handler(&self, kind: FailureKind, handler: Arc<Handler>) {
        self.handlers.lock().unwrap_or_else(PoisonError::into_inner).insert(kind, handler);
    }

    pub(super) fn handler(&self, kind: FailureKind) -> Option<Arc<Handler>> {
        let handlers = self.handlers.lock().unwrap_or_else(PoisonError::into_inner);
        handlers.get(&kind).filter(|handler| handler.is_free()).cloned()
    }

    /// A handler may hold a page, which holds this scene.
    pub fn drop_handlers(&self) {
        self.handlers.lock().unwrap_or_else(PoisonError::into_inner).clear();
    }

    pub fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn findings(&self) -> MutexGuard<'_, Findings> {
        self.findings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
