//! The settings themselves, with their defaults.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use regex::Regex;
use url::Url;

use super::{Ai, Profile, WebServer};

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub base_url: Option<Url>,
    /// In place of `base_url`, if that holds the port of a web server which has yet to start.
    pub base_url_template: Option<String>,
    pub timeout: Duration,
    pub navigation_timeout: Duration,
    pub test_timeout: Duration,
    pub retries: u32,
    pub viewport: Viewport,
    pub profile: Profile,
    pub test_id_attribute: String,
    pub web_servers: Vec<WebServer>,
    pub browser: Option<PathBuf>,
    pub browser_args: Vec<String>,
    /// `None` keeps the sandbox for everyone but root, who cannot have it.
    pub sandbox: Option<bool>,
    pub remote: Option<Url>,
    pub remote_capabilities: serde_json::Map<String, serde_json::Value>,
    pub pool: Pool,
    pub headful: bool,
    pub slow_mo: Duration,
    pub heal: HealMode,
    /// What `MENDWRIGHT_HEAL` demands, which no code may loosen.
    pub heal_at_least: Option<HealMode>,
    pub memory: MemoryMode,
    /// From the package's folder, unless it is absolute.
    pub memory_dir: PathBuf,
    pub output_dir: Option<PathBuf>,
    pub trace: TraceMode,
    pub keep_runs: u32,
    pub run_id: Option<String>,
    /// age recipients.
    pub encrypt_to: Vec<String>,
    pub identity: Option<PathBuf>,
    pub install_dir: Option<PathBuf>,
    pub install_mirror: Option<Url>,
    pub retry: Retry,
    pub retry_by_kind: HashMap<ActionKind, RetryOverride>,
    pub settle: Settle,
    pub page_errors: PageErrors,
    pub ai: Ai,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            base_url: None,
            base_url_template: None,
            timeout: Duration::from_secs(5),
            navigation_timeout: Duration::from_secs(30),
            test_timeout: Duration::from_secs(60),
            viewport: Viewport { width: 1280, height: 720 },
            retries: 0,
            profile: Profile::default(),
            test_id_attribute: "data-testid".to_owned(),
            web_servers: Vec::new(),
            browser: None,
            browser_args: Vec::new(),
            sandbox: None,
            remote: None,
            remote_capabilities: serde_json::Map::new(),
            pool: Pool {
                isolation: Isolation::Context,
                // A test spends much of its time waiting.
                concurrency: std::thread::available_parallelism()
                    .map_or(1, |cores| cores.get() as u32)
                    * 2,
                max_tests: 500,
                max_age: Duration::from_secs(30 * 60),
                health_timeout: Duration::from_secs(10),
            },
            headful: false,
            slow_mo: Duration::ZERO,
            heal: HealMode::On,
            heal_at_least: None,
            memory: MemoryMode::Update,
            memory_dir: PathBuf::from("tests").join("mendwright"),
            output_dir: None,
            trace: TraceMode::Trouble,
            keep_runs: 30,
            run_id: None,
            encrypt_to: Vec::new(),
            identity: None,
            install_dir: None,
            install_mirror: None,
            retry: Retry {
                attempts: 3,
                initial_delay: Duration::from_millis(500),
                max_delay: Duration::from_secs(5),
            },
            retry_by_kind: HashMap::new(),
            settle: Settle {
                timeout: Duration::from_millis(4500),
                poll_interval: Duration::from_millis(50),
                stable_frames: 3,
                ignore: Vec::new(),
            },
            page_errors: PageErrors { fail: true, allow: Vec::new() },
            ai: Ai::default(),
        }
    }
}

impl Settings {
    /// Where `cargo mendwright install` keeps browsers.
    pub fn browsers_dir(&self) -> Option<PathBuf> {
        let variable =
            |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let cache = || match std::env::consts::OS {
            "windows" => variable("LOCALAPPDATA"),
            "macos" => Some(std::env::home_dir()?.join("Library/Caches")),
            _ => variable("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache"))),
        };
        self.install_dir.clone().or_else(|| Some(cache()?.join("mendwright")))
    }

    /// How a step heals, given what its own `.heal(…)` asked for.
    pub fn heal_for_step(&self, asked: Option<bool>) -> HealMode {
        let wanted = match (asked, self.heal) {
            (Some(false), _) => HealMode::Off,
            (Some(true), HealMode::Off) => HealMode::On,
            (_, mode) => mode,
        };
        match self.heal_at_least {
            // `cargo mendwright mend` must reach a test whose attribute says `strict`, too.
            Some(HealMode::Try) if wanted != HealMode::Off => HealMode::Try,
            Some(least) => wanted.max(least),
            None => wanted,
        }
    }

    pub fn retry_for(&self, kind: Option<ActionKind>) -> Retry {
        let own = kind.and_then(|kind| self.retry_by_kind.get(&kind).copied()).unwrap_or_default();
        Retry {
            attempts: own.attempts.unwrap_or(self.retry.attempts),
            initial_delay: own.initial_delay.unwrap_or(self.retry.initial_delay),
            max_delay: own.max_delay.unwrap_or(self.retry.max_delay),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Viewport {
    pub width: u32,
    pub height: u32,
}

/// Ordered from the loosest to the tightest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum HealMode {
    /// Follows proposals too, and always fails the test.
    Try,
    On,
    Strict,
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MemoryMode {
    Update,
    Read,
    Off,
}

/// Which tests leave a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TraceMode {
    Always,
    /// Those that fail or heal.
    Trouble,
    Never,
}

/// The kinds of step that can meet a transient failure, and so have retry settings of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ActionKind {
    Goto,
    Click,
    Hover,
    Check,
    Fill,
    Press,
}

impl ActionKind {
    pub(super) const BY_NAME: [(&str, Self); 6] = [
        ("goto", Self::Goto),
        ("click", Self::Click),
        ("hover", Self::Hover),
        ("check", Self::Check),
        ("fill", Self::Fill),
        ("press", Self::Press),
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Retry {
    pub attempts: u32,
    pub initial_delay: Duration,
    pub max_delay: Duration,
}

impl Retry {
    /// The pause after `failures` failed attempts, or `None` when the attempts are used up.
    pub fn pause_after(&self, failures: u32) -> Option<Duration> {
        let doubling = 2u32.saturating_pow(failures.saturating_sub(1));
        (failures < self.attempts)
            .then(|| self.initial_delay.saturating_mul(doubling).min(self.max_delay))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RetryOverride {
    pub attempts: Option<u32>,
    pub initial_delay: Option<Duration>,
    pub max_delay: Option<Duration>,
}

#[derive(Clone, Debug)]
pub(crate) struct Settle {
    pub timeout: Duration,
    pub poll_interval: Duration,
    pub stable_frames: u32,
    pub ignore: Vec<Regex>,
}

impl Settle {
    /// The age at which a request that the last input did not start may be a long poll.
    pub fn long_poll_age(&self) -> Duration {
        self.timeout * 2 / 3
    }

    /// How long a step with this timeout settles, unless it is a check. A tenth is left to act in.
    pub fn bound_within(&self, timeout: Duration) -> Duration {
        self.timeout.min(timeout - timeout / 10)
    }

    pub fn ignores(&self, url: &str) -> bool {
        self.ignore.iter().any(|pattern| pattern.is_match(url))
    }
}

/// What an uncaught error of the app does to the test.
#[derive(Clone, Debug)]
pub(crate) struct PageErrors {
    pub fail: bool,
    pub allow: Vec<Regex>,
}

#[derive(Clone, Debug)]
pub(crate) struct Pool {
    pub isolation: Isolation,
    pub concurrency: u32,
    pub max_tests: u32,
    pub max_age: Duration,
    pub health_timeout: Duration,
}

/// What a test has to itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Isolation {
    Context,
    Process,
}
