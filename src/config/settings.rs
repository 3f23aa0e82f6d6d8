//! Defines [`Settings`], which holds everything that a user can configure, with the defaults. Most
//! fields hold the setting of the same name, and `docs/settings.md` describes them.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. The *trace* holds the
//! screenshots and other details that the report shows for a test.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use regex::Regex;
use url::Url;

use super::{AiSettings, ContextSettings, WebServer};

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    /// The project whose `[projects.NAME]` table has been applied.
    pub project: Option<String>,
    /// The names of all the projects that the settings files define, in their order.
    pub project_names: Vec<String>,
    /// The project that `cargo mendwright test` is running, if this package is not part of it.
    pub left_out_of_project: Option<String>,
    pub base_url: Option<Url>,
    /// Set instead of `base_url` if the URL contains a placeholder such as `{port}`, which can be
    /// filled in only when a web server has been given its port.
    pub base_url_template: Option<String>,
    /// How long one step, such as a click or an assertion, may wait.
    pub timeout: Duration,
    pub navigation_timeout: Duration,
    pub test_timeout: Duration,
    /// How many times a failed test is run again. Retries within a step are set by `retry`.
    pub retries: u32,
    pub viewport: ViewportSize,
    /// The settings of the browser context, such as its locale and permissions.
    pub profile: ContextSettings,
    /// The names of the attributes that hold test ids, joined by commas.
    pub test_id_attribute: String,
    pub web_servers: Vec<WebServer>,
    /// `None` if the user has not chosen one. Read this with [`Self::engine`].
    pub engine: Option<Engine>,
    /// Read this with [`Self::named_browser`].
    pub browser: Option<PathBuf>,
    pub browser_args: Vec<String>,
    /// Whether the browser runs in its sandbox. `None` means yes, unless the tests run as root, for
    /// whom Chromium does not support the sandbox.
    pub sandbox: Option<bool>,
    /// The URL of a remote browser to connect to, instead of starting a local browser.
    pub remote: Option<Url>,
    pub remote_capabilities: serde_json::Map<String, serde_json::Value>,
    pub pool: PoolSettings,
    pub headful: bool,
    pub slow_mo: Duration,
    pub heal: HealMode,
    /// The mode that the `MENDWRIGHT_HEAL` variable has set. A test's attribute or code may choose
    /// a stricter mode, but not a looser one. If this is `Try`, only `Off` overrides it.
    pub heal_at_least: Option<HealMode>,
    pub memory: MemoryMode,
    /// The folder of the memory files (see `MemoryMode`). A relative path starts from the package's
    /// folder.
    pub memory_dir: PathBuf,
    pub output_dir: Option<PathBuf>,
    pub trace: TraceMode,
    pub video: TraceMode,
    pub keep_runs: u32,
    pub run_id: Option<String>,
    /// The public keys, in the format of the `age` encryption tool, to which traces are encrypted.
    pub encrypt_to: Vec<String>,
    /// The file with the secret `age` key that decrypts traces.
    pub identity: Option<PathBuf>,
    pub install_dir: Option<PathBuf>,
    pub install_mirror: Option<Url>,
    pub retry: RetrySettings,
    pub retry_by_kind: HashMap<ActionKind, RetryOverride>,
    pub settle: SettleSettings,
    pub page_errors: PageErrorSettings,
    pub ai: AiSettings,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            project: None,
            project_names: Vec::new(),
            left_out_of_project: None,
            base_url: None,
            base_url_template: None,
            timeout: Duration::from_secs(5),
            navigation_timeout: Duration::from_secs(30),
            test_timeout: Duration::from_secs(60),
            viewport: ViewportSize { width: 1280, height: 720 },
            retries: 0,
            profile: ContextSettings::default(),
            test_id_attribute: "data-testid".to_owned(),
            web_servers: Vec::new(),
            engine: None,
            browser: None,
            browser_args: Vec::new(),
            sandbox: None,
            remote: None,
            remote_capabilities: serde_json::Map::new(),
            pool: PoolSettings {
                isolation: Isolation::Context,
                // Twice the number of cores, since a test spends much of its time waiting.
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
            video: TraceMode::Never,
            keep_runs: 30,
            run_id: None,
            encrypt_to: Vec::new(),
            identity: None,
            install_dir: None,
            install_mirror: None,
            retry: RetrySettings {
                attempts: 3,
                initial_delay: Duration::from_millis(500),
                max_delay: Duration::from_secs(5),
            },
            retry_by_kind: HashMap::new(),
            settle: SettleSettings {
                timeout: Duration::from_millis(4500),
                poll_interval: Duration::from_millis(50),
                stable_frames: 3,
                ignore: Vec::new(),
            },
            page_errors: PageErrorSettings { fail: true, allow: Vec::new() },
            ai: AiSettings::default(),
        }
    }
}

impl Settings {
    /// Returns the engine that the user has chosen, or else that of the program in the `browser`
    /// setting, or else Chromium.
    pub fn engine(&self) -> Engine {
        let of_program = || Engine::of_program(self.browser.as_deref()?);
        self.engine.or_else(of_program).unwrap_or(Engine::Chromium)
    }

    /// Returns the program in the `browser` setting, unless its name shows that it belongs to
    /// another engine. So a project that names its Chromium can still run a test in Firefox.
    pub fn named_browser(&self) -> Option<&Path> {
        let fits =
            |program: &&Path| Engine::of_program(program).is_none_or(|it| it == self.engine());
        self.browser.as_deref().filter(fits)
    }

    /// Returns the folder where `cargo mendwright install` keeps browsers: `install.dir`, or else a
    /// folder in the user's cache. Returns `None` if neither is known.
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

    /// Returns the heal mode of one step. `step_option` is the argument of the step's own
    /// `.heal(…)` call, if the step has one.
    pub fn heal_for_step(&self, step_option: Option<bool>) -> HealMode {
        let wanted = match (step_option, self.heal) {
            (Some(false), _) => HealMode::Off,
            (Some(true), HealMode::Off) => HealMode::On,
            (_, mode) => mode,
        };
        match self.heal_at_least {
            // `cargo mendwright mend` sets `MENDWRIGHT_HEAL` to `try`, and that must also apply to
            // a test whose attribute says `strict`.
            Some(HealMode::Try) if wanted != HealMode::Off => HealMode::Try,
            Some(least) => wanted.max(least),
            None => wanted,
        }
    }

    /// Returns the retry settings for a kind of action: `retry.KIND.*` where given, else `retry.*`.
    pub fn retry_for(&self, kind: Option<ActionKind>) -> RetrySettings {
        let overrides =
            kind.and_then(|kind| self.retry_by_kind.get(&kind).copied()).unwrap_or_default();
        RetrySettings {
            attempts: overrides.attempts.unwrap_or(self.retry.attempts),
            initial_delay: overrides.initial_delay.unwrap_or(self.retry.initial_delay),
            max_delay: overrides.max_delay.unwrap_or(self.retry.max_delay),
        }
    }
}

/// The size of a page in CSS pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ViewportSize {
    pub width: u32,
    pub height: u32,
}

/// Whether a step may heal, which means to use the element that a broken locator was meant to find.
/// The variants are ordered from the loosest to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum HealMode {
    /// Heals, and also goes on with a replacement element that is too uncertain to count as a heal,
    /// to see whether the test would pass with it. Every test fails in this mode, even one in which
    /// all steps work.
    Try,
    /// Heals, and lets the test pass.
    On,
    /// Heals and goes on. If any step has healed, the test fails when it ends, and lists the fixes
    /// to make.
    Strict,
    Off,
}

/// How a test uses its memory file, which describes the elements that its locators found in earlier
/// passing runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MemoryMode {
    /// Reads the file, and rewrites it when the test passes.
    Update,
    /// Reads the file, and never writes it.
    Read,
    Off,
}

/// Which tests leave a trace, or a video.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TraceMode {
    Always,
    /// Only tests that failed or healed a locator.
    Trouble,
    Never,
}

/// The kinds of step that can fail for a transient reason, such as a dropped connection. Each kind
/// can be given its own retry settings.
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

/// How many attempts a step gets in all if it keeps failing for a transient reason, and how long it
/// pauses between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RetrySettings {
    pub attempts: u32,
    pub initial_delay: Duration,
    pub max_delay: Duration,
}

impl RetrySettings {
    /// Returns the pause to make after `failures` failed attempts, which doubles with each failure
    /// up to `max_delay`. Returns `None` if no attempt is left.
    pub fn pause_after(&self, failures: u32) -> Option<Duration> {
        let doubling = 2u32.saturating_pow(failures.saturating_sub(1));
        (failures < self.attempts)
            .then(|| self.initial_delay.saturating_mul(doubling).min(self.max_delay))
    }
}

/// The `retry.KIND.*` settings of one kind of action. `None` falls back to `retry.*`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RetryOverride {
    pub attempts: Option<u32>,
    pub initial_delay: Option<Duration>,
    pub max_delay: Option<Duration>,
}

/// How a step waits for the page to settle, which means to finish its pending work: requests,
/// timers, animations and the like.
#[derive(Clone, Debug)]
pub(crate) struct SettleSettings {
    pub timeout: Duration,
    /// How often a step looks for changes that raise no event.
    pub poll_interval: Duration,
    /// For how many drawn frames an element or the screen must hold still.
    pub stable_frames: u32,
    /// Requests whose URL matches one of these patterns are never waited for.
    pub ignore: Vec<Regex>,
}

impl SettleSettings {
    /// Returns how long a request must have been open before an action or a navigation takes it for
    /// a possible long poll, and stops waiting for it. Applies only to requests that the test's
    /// last input, such as a click or a key press, did not start.
    pub fn long_poll_age(&self) -> Duration {
        self.timeout * 2 / 3
    }

    /// Returns how long a step with this `timeout` may wait for the page to settle: at most
    /// `self.timeout`, and a tenth of the step's timeout is kept back for the action itself.
    /// Counts, snapshots and assertions that something is absent do not use this limit.
    pub fn limit_within_timeout(&self, timeout: Duration) -> Duration {
        self.timeout.min(timeout - timeout / 10)
    }

    pub fn ignores(&self, url: &str) -> bool {
        self.ignore.iter().any(|pattern| pattern.is_match(url))
    }
}

/// Whether an uncaught error in the app's JavaScript fails the test.
#[derive(Clone, Debug)]
pub(crate) struct PageErrorSettings {
    pub fail: bool,
    /// Errors that match one of these patterns do not fail the test.
    pub allow: Vec<Regex>,
}

/// How tests share browsers.
#[derive(Clone, Debug)]
pub(crate) struct PoolSettings {
    pub isolation: Isolation,
    /// How many tests may run at once.
    pub concurrency: u32,
    /// After this many tests, a browser is replaced.
    pub max_tests: u32,
    /// After this long, a browser is replaced.
    pub max_age: Duration,
    /// Before each test, the browser must answer within this time or it is replaced.
    pub health_timeout: Duration,
}

/// Whether each test gets its own context in a shared browser, or its own browser process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Isolation {
    Context,
    Process,
}

/// A setting that could not be used, and where the user wrote it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{place}: {problem}")]
pub(crate) struct SettingsError {
    /// A file and line, an environment variable's name, or the code that gave the setting.
    pub(super) place: String,
    pub(super) problem: String,
}

/// The browser engines that tests can run in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Engine {
    /// Chrome, Chromium and Edge.
    Chromium,
    Firefox,
}

impl Engine {
    pub const ALL: [Self; 2] = [Self::Chromium, Self::Firefox];

    /// Returns the engine's name as the `engine` setting spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Chromium => "chromium",
            Self::Firefox => "firefox",
        }
    }

    /// Returns the engine of a browser's program, or `None` if the file's name does not show it.
    fn of_program(program: &Path) -> Option<Self> {
        let name = program.file_name()?.to_string_lossy().to_lowercase();
        if name.contains("firefox") {
            return Some(Self::Firefox);
        }
        let is_chromium =
            ["chrom", "edge", "headless_shell"].iter().any(|part| name.contains(part));
        is_chromium.then_some(Self::Chromium)
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Chromium => "Chromium",
            Self::Firefox => "Firefox",
        })
    }
}
