//! Everything that the steps of one test share, whichever page they are on.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use url::Url;

use super::Venue;
use super::evidence::Activity;
use super::findings::Findings;
use super::waiting::{EndlessWork, LastInput};
use crate::ai::Model;
use crate::config::{HealMode, Settings};
use crate::dom::Selector;
use crate::driver::{AppOrigins, BrowserPage, Scope};
use crate::error::{Error, ErrorKind, Result};
use crate::memory::{Memory, MemoryFile};
use crate::naming;
use crate::protocol::cdp::browser::Browser;
use crate::record::format::Line;
use crate::record::{Heal, Record};
use crate::redact::terminal;
use crate::sync::lock;

/// Whose steps they are.
pub(crate) struct Cast {
    /// The test's path, from its binary's name on.
    pub name: String,
    pub package_dir: PathBuf,
    pub record: Arc<Record>,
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
    pub record: Arc<Record>,
    pub package_dir: PathBuf,
    pub model: Model,
    /// Where the user's handlers run.
    pub runtime: tokio::runtime::Handle,
    /// The first server that the test runs itself.
    pub served: OnceLock<Url>,
    pub app_origins: Arc<AppOrigins>,
    pub(super) browser: Mutex<Option<Arc<Browser>>>,
    pub(super) venues: Mutex<Vec<Arc<Venue>>>,
    pub contexts_opened: AtomicU32,
    /// Held by each handler of the user's while it runs. It is made when the first is registered.
    pub errands: OnceLock<Arc<()>>,
    /// What the contexts that are closed have logged and fetched.
    pub(super) past: Mutex<Activity>,
    pub(super) last_used: Mutex<Option<BrowserPage>>,
    pub(super) last_input: Mutex<Option<LastInput>>,
    pub(super) endless_work: EndlessWork,
    /// All the text that steps have typed.
    pub(super) typed: Mutex<Vec<String>>,
    masks: Mutex<Vec<Selector>>,
    memory: Mutex<Memory>,
    findings: Mutex<Findings>,
    pub(super) failures: AtomicUsize,
    snapshots: AtomicUsize,
    heals_told: AtomicUsize,
}

impl Stage {
    /// It lives until it is closed, since its pages refer to it and it to them.
    pub fn new(cast: Cast, settings: Settings, browser: Arc<Browser>) -> Arc<Self> {
        let path = MemoryFile::path_in(&cast.package_dir.join(&settings.memory_dir), &cast.name);
        let (id, version) = (browser.id.clone(), browser.version.clone());
        cast.record.logbook.write(Line::Browser { id, version });
        let app_origins = Arc::<AppOrigins>::default();
        cast.servers.iter().for_each(|(_, url)| app_origins.add(url));
        Arc::new(Self {
            app_origins,
            memory: Mutex::new(Memory::open(path, &cast.name, settings.memory)),
            model: Model::new(settings.ai.clone(), cast.record.logbook.run_folder()),
            name: cast.name,
            retry: cast.retry,
            is_standalone: cast.is_standalone,
            servers: cast.servers,
            settings: Arc::new(settings),
            package_dir: cast.package_dir,
            runtime: tokio::runtime::Handle::current(),
            browser: Mutex::new(Some(browser)),
            record: cast.record,
            contexts_opened: AtomicU32::new(0),
            errands: OnceLock::new(),
            past: Mutex::default(),
            served: OnceLock::new(),
            venues: Mutex::default(),
            last_used: Mutex::default(),
            last_input: Mutex::default(),
            endless_work: EndlessWork::default(),
            typed: Mutex::default(),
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

    /// Whether `url` leads to a server whose port is another in each run.
    pub fn is_on_free_port(&self, url: &Url) -> bool {
        let enabled = self.settings.web_servers.iter().filter(|server| server.enabled);
        let started = enabled.zip(&self.servers).filter(|(server, _)| server.takes_a_port());
        let mut free = started.map(|(_, (_, url))| url).chain(self.served.get());
        free.any(|server| server.port() == url.port())
    }

    pub fn venues(&self) -> Vec<Arc<Venue>> {
        lock(&self.venues).clone()
    }

    /// Closes every context, and lets go of the browser.
    pub fn close(&self) {
        self.venues().iter().for_each(|venue| venue.close());
        lock(&self.last_used).take();
        lock(&self.last_input).take();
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

    pub fn note_use(&self, scope: &Scope) {
        if let Some(page) = scope.as_page() {
            *lock(&self.last_used) = Some(page.clone());
        }
    }

    /// Fails the test for each uncaught error of the app that it has not read.
    pub fn fail_for_page_errors(&self) {
        self.venues().iter().for_each(|venue| venue.fail_for_page_errors());
    }

    pub fn has_unread_page_errors(&self) -> bool {
        self.venues().iter().any(|venue| venue.browser_context.page_errors().has_unread())
    }

    /// Something has gone wrong where no step can return it. It fails the test at its end.
    pub fn fault(&self, report: String) {
        if self.is_standalone {
            terminal::notice(&self.record.mask(&report));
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
            self.record.printable(&new.iter().map(Heal::to_string).collect::<Vec<_>>().join("\n"));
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
