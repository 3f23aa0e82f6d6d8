//! Everything that the steps of one test share, whichever page they are on.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::Duration;

use url::Url;

use super::Venue;
use super::findings::Findings;
use crate::ai::Model;
use crate::browser::Browser;
use crate::config::{HealMode, Settings};
use crate::dom::Selector;
use crate::driver::Tab;
use crate::error::{Error, ErrorKind, Result};
use crate::memory::{Memory, MemoryFile};
use crate::record::{Heal, Record};
use crate::sync::lock;
use crate::{naming, terminal};

/// A page that has hung draws nothing, and its failure should not wait long for that.
const SCREENSHOT_TIME: Duration = Duration::from_secs(3);

pub(crate) struct Folders {
    pub package: PathBuf,
    pub output: PathBuf,
    /// This test's own part of the output folder, made when there is something to put in it.
    pub evidence: PathBuf,
}

/// Whose steps they are.
pub(crate) struct Cast {
    /// The test's path, from its binary's name on.
    pub name: String,
    pub package_dir: PathBuf,
    /// How many tries of the test have failed before this one.
    pub retry: u32,
    /// There is no test, and so no verdict at the end that could report anything.
    pub is_standalone: bool,
    /// The URL of each `[web_server]`, with its name.
    pub servers: Vec<(String, Url)>,
}

pub(crate) struct Stage {
    pub name: String,
    pub retry: u32,
    pub is_standalone: bool,
    pub servers: Vec<(String, Url)>,
    pub settings: Arc<Settings>,
    pub record: Record,
    pub folders: Folders,
    pub model: Model,
    /// Where the user's handlers run.
    pub runtime: tokio::runtime::Handle,
    /// The first server that the test runs itself.
    pub served: OnceLock<Url>,
    pub(super) browser: Mutex<Option<Arc<Browser>>>,
    pub(super) venues: Mutex<Vec<Arc<Venue>>>,
    last_used: Mutex<Option<Tab>>,
    masks: Mutex<Vec<Selector>>,
    memory: Mutex<Memory>,
    findings: Mutex<Findings>,
    failures: AtomicUsize,
    snapshots: AtomicUsize,
    heals_told: AtomicUsize,
}

impl Folders {
    fn of(cast: &Cast, settings: &Settings) -> Self {
        let output = settings.output_dir.clone();
        let output = output.unwrap_or_else(|| target_dir(&cast.package_dir).join("mendwright"));
        let package = std::env::var("CARGO_PKG_NAME").unwrap_or_default();
        let evidence = output.join(package).join(naming::file_stem(&cast.name));
        Self { package: cast.package_dir.clone(), output, evidence }
    }

    /// The compiler names a file from the workspace's root, which is the package's folder or above it.
    pub fn source_path(&self, file: &str) -> Option<PathBuf> {
        let found = self.package.ancestors().map(|root| root.join(file));
        let found: Vec<PathBuf> = found.filter(|path| path.is_file()).collect();
        // A member's `tests/e2e.rs` is named with the member's folder, so the package itself is the
        // root only if nothing above leads into it.
        found.iter().rfind(|path| path.starts_with(&self.package)).or(found.first()).cloned()
    }
}

/// Cargo tells a test nothing of its target directory, but leaves a file in it.
fn target_dir(package_dir: &Path) -> PathBuf {
    let program = std::env::current_exe().unwrap_or_default();
    let marked_by = |file| program.ancestors().find(|folder| folder.join(file).is_file());
    let found = marked_by(".rustc_info.json").or_else(|| marked_by("CACHEDIR.TAG"));
    found.map_or_else(|| package_dir.join("target"), Path::to_owned)
}

impl Stage {
    /// It lives until it is closed, since its pages refer to it and it to them.
    pub fn new(cast: Cast, settings: Settings, browser: Arc<Browser>) -> Arc<Self> {
        let folders = Folders::of(&cast, &settings);
        if cast.retry == 0 {
            // What an earlier run left would be taken for this run's.
            let _ = std::fs::remove_dir_all(&folders.evidence);
        }
        let path = MemoryFile::path_in(&folders.package.join(&settings.memory_dir), &cast.name);
        Arc::new(Self {
            memory: Mutex::new(Memory::open(path, &cast.name, settings.memory)),
            model: Model::new(settings.ai.clone(), folders.output.clone()),
            name: cast.name,
            retry: cast.retry,
            is_standalone: cast.is_standalone,
            servers: cast.servers,
            settings: Arc::new(settings),
            folders,
            runtime: tokio::runtime::Handle::current(),
            browser: Mutex::new(Some(browser)),
            record: Record::default(),
            served: OnceLock::new(),
            venues: Mutex::default(),
            last_used: Mutex::default(),
            masks: Mutex::default(),
            findings: Mutex::default(),
            failures: AtomicUsize::new(0),
            snapshots: AtomicUsize::new(0),
            heals_told: AtomicUsize::new(0),
        })
    }

    pub fn browser(&self) -> Result<Arc<Browser>> {
        let closed = || Error::new(ErrorKind::Browser, "the browser was closed");
        lock(&self.browser).clone().ok_or_else(closed)
    }

    pub fn venues(&self) -> Vec<Arc<Venue>> {
        lock(&self.venues).clone()
    }

    /// Closes every context, and lets go of the browser.
    pub fn close(&self) {
        self.venues().iter().for_each(|venue| venue.close());
        lock(&self.last_used).take();
        lock(&self.browser).take();
    }

    /// The test's name, then the same with `-2`, `-3` and so on.
    pub fn next_snapshot_name(&self) -> String {
        let stem = naming::file_stem(&self.name);
        match self.snapshots.fetch_add(1, Ordering::Relaxed) + 1 {
            1 => stem,
            number => format!("{stem}-{number}"),
        }
    }

    pub fn note_use(&self, tab: &Tab) {
        if !tab.is_lobby() {
            *lock(&self.last_used) = Some(tab.clone());
        }
    }

    /// Saves a screenshot of the tab that was used last, or says why there is none.
    pub async fn keep_screenshot(&self) -> Result<PathBuf, String> {
        self.record.evidence_kept();
        let tab = lock(&self.last_used).clone().ok_or("no page has been used")?;
        let Ok(Ok(image)) = tokio::time::timeout(SCREENSHOT_TIME, tab.screenshot()).await else {
            return Err("the page drew none".to_owned());
        };
        let number = self.failures.fetch_add(1, Ordering::Relaxed) + 1;
        self.keep_file(&format!("failure-{number}.png"), &image)
    }

    /// Puts a file among the test's evidence, or says why it cannot.
    pub fn keep_file(&self, name: &str, bytes: &[u8]) -> Result<PathBuf, String> {
        let retry = if self.retry > 0 { format!("retry-{}-", self.retry) } else { String::new() };
        let path = self.folders.evidence.join(retry + name);
        std::fs::create_dir_all(&self.folders.evidence)
            .and_then(|()| std::fs::write(&path, bytes))
            .map_err(|error| format!("{} could not be written: {error}", path.display()))?;
        Ok(path)
    }

    /// Something has gone wrong where no step can return it. It fails the test at its end.
    pub fn fault(&self, report: String) {
        if self.is_standalone {
            terminal::notice(&self.record.scrub(&report));
        }
        self.record.fault(report);
    }

    /// Outside a test, each heal is told, or refused, at once.
    pub(super) fn tell_heals(&self) -> Result {
        if !self.is_standalone {
            return Ok(());
        }
        let heals = self.record.heals();
        let new =
            heals.get(self.heals_told.swap(heals.len(), Ordering::Relaxed)..).unwrap_or_default();
        let told =
            self.record.scrub(&new.iter().map(Heal::to_string).collect::<Vec<_>>().join("\n"));
        if new.is_empty() {
            Ok(())
        } else if self.settings.heal_for_step(None) == HealMode::Strict {
            let report =
                format!("the step worked only by healing, and `heal` is `strict`:\n{told}");
            Err(Error::new(ErrorKind::NotFound, report))
        } else {
            terminal::notice(&told);
            Ok(())
        }
    }

    pub fn add_mask(&self, selector: Selector) {
        lock(&self.masks).push(selector);
    }

    pub(super) fn masks(&self) -> Vec<Selector> {
        lock(&self.masks).clone()
    }

    pub fn memory(&self) -> MutexGuard<'_, Memory> {
        lock(&self.memory)
    }

    pub(super) fn findings(&self) -> MutexGuard<'_, Findings> {
        lock(&self.findings)
    }
}
