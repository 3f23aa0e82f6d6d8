//! Prepares a test: loads its settings once, and gets its web servers and its browser for each try.
//! A try is one run of the test, of which there are several if the test is retried.

use std::env;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::{current_test, headful_flag, queue, serve};
use crate::api::bad_setting;
use crate::config::{self, MemoryMode, Settings, SettingsError};
use crate::error::{Error, ErrorKind, Result};
use crate::pool;
use crate::record::{Record, TryInfo, output_folder, record_this_process};
use crate::redact::secret;
use crate::server::{self};
use crate::session::{TestInfo, TestState};

/// What `#[resilient_test]` knows about a test at compile time.
pub struct TestDefinition {
    /// The path of the test's function, starting with the name of its crate.
    pub path: &'static str,
    /// The value of `CARGO_MANIFEST_DIR` when the test was built.
    pub package_dir: &'static str,
    /// The attribute's arguments, each as its name and its value.
    pub arguments: Vec<(&'static str, String)>,
}

/// The argument of the attribute that names the test's serial groups. It is not a setting.
const SERIAL: &str = "serial";

/// The settings and names that are the same for every try of a test.
pub(super) struct TestSetup {
    pub settings: Settings,
    /// The test's path, starting with the name of its binary.
    pub name: String,
    pub package_dir: PathBuf,
    /// For a `#[should_panic]` test, the text that its failure must contain. The text may be empty.
    pub expected_panic: Option<&'static str>,
    /// Whether the test's attribute sets `base_url`. That URL need not lead to a `[web_server]`.
    has_own_base_url: bool,
    /// Whether this is no test and gets no record, as with the set-up of a `Shared` fixture.
    is_standalone: bool,
    /// An error, such as a mistake in the settings, with which the test fails as soon as it starts.
    start_error: Option<(ErrorKind, String)>,
}

/// A try that has its servers and its browser. Dropping this value closes the try's browser
/// contexts, and undoes what [`TestSetup::start_try`] has registered for the thread.
pub(super) struct ActiveTry {
    pub state: Arc<TestState>,
}

impl Drop for ActiveTry {
    fn drop(&mut self) {
        current_test::clear();
        secret::set_expose_observer(None);
        self.state.close();
    }
}

impl TestSetup {
    pub fn new(test: &TestDefinition, expected_panic: Option<&'static str>) -> Self {
        // A test from a nextest archive runs in another folder than it was built in, and nextest
        // sets this variable to the new folder.
        let package_dir =
            env::var_os("CARGO_MANIFEST_DIR").map_or(test.package_dir.into(), PathBuf::from);
        let (settings, settings_error) = match load_settings(&test.arguments, &package_dir) {
            Ok(settings) => (settings, None),
            // The test is going to fail. The settings that have no mistake are still loaded, since
            // they say where to record that failure.
            Err(error) => (config::load_ignoring_mistakes(&package_dir), Some(error)),
        };
        record_this_process(&package_dir, &settings);
        Self {
            settings,
            name: test_name(test),
            package_dir,
            expected_panic,
            has_own_base_url: test.arguments.iter().any(|(key, _)| *key == "base_url"),
            is_standalone: false,
            start_error: settings_error.map(bad_setting).map(|it| (it.kind(), it.to_string())),
        }
    }

    /// Prepares the set-up of the `Shared` fixture `name`. That gets the package's settings, and
    /// not those of the test that happens to ask for it first.
    pub fn for_shared_fixture(name: &str, package_dir: PathBuf) -> Result<Self> {
        let settings = load_settings(&[], &package_dir).map_err(bad_setting)?;
        Ok(Self {
            settings: Settings { memory: MemoryMode::Off, ..settings },
            name: name.to_owned(),
            package_dir,
            expected_panic: None,
            has_own_base_url: false,
            is_standalone: true,
            start_error: None,
        })
    }

    /// Prepares to open the app of the package in `package_dir` in a window, for a person to use.
    #[cfg(feature = "command")]
    pub fn for_inspector(package_dir: &Path) -> Result<Self> {
        let mut setup = Self::for_shared_fixture("inspector", package_dir.to_owned())?;
        setup.settings.headful = true;
        setup.settings.slow_mo = std::time::Duration::ZERO;
        setup.settings.video = config::TraceMode::Never;
        setup.settings.page_errors.fail = false;
        Ok(setup)
    }

    /// Prepares to open the app of the package in `package_dir` for a coding agent. Its steps heal
    /// from the memory of the package's tests, and never write to it.
    #[cfg(feature = "command")]
    pub fn for_agent(package_dir: &Path) -> Result<Self> {
        let mut setup = Self::for_shared_fixture("coding agent", package_dir.to_owned())?;
        let settings = &mut setup.settings;
        if load_settings(&[], package_dir).is_ok_and(|it| it.memory != MemoryMode::Off) {
            settings.memory = MemoryMode::Read;
        }
        if settings.heal == config::HealMode::Try {
            settings.heal = config::HealMode::On;
        }
        settings.video = config::TraceMode::Never;
        settings.page_errors.fail = false;
        settings.profile.is_for_agent = true;
        Ok(setup)
    }

    /// Blocks until no other test of this test's serial groups is running, and returns the locks
    /// that keep them waiting. If a group cannot be locked, the test fails as soon as it starts.
    pub fn lock_serial_groups(&mut self, test: &TestDefinition) -> Vec<File> {
        let Some((_, groups)) = test.arguments.iter().find(|(key, _)| *key == SERIAL) else {
            return Vec::new();
        };
        let output = output_folder(&self.package_dir, &self.settings);
        queue::lock_serial_groups(groups, &output).unwrap_or_else(|error| {
            let message = format!(
                "the serial group {groups:?} cannot be locked in {}: {error}. Check `output_dir`",
                output.display()
            );
            self.start_error.get_or_insert((ErrorKind::Other, message));
            Vec::new()
        })
    }

    /// Starts the record of what happens in a try. `retry` is the number of tries before this one.
    pub fn open_record(&self, retry: u32) -> Arc<Record> {
        let info = TryInfo {
            test: &self.name,
            package_dir: &self.package_dir,
            retry,
            expects_failure: self.expected_panic.is_some(),
            is_standalone: self.is_standalone,
        };
        Arc::new(Record::open(&info, &self.settings))
    }

    /// Starts the web servers, gets a browser, and makes this test the current test of the thread.
    ///
    /// The wait for the servers blocks the thread. That does no harm, since the try's runtime has
    /// no other task yet.
    pub async fn start_try(&self, retry: u32, record: Arc<Record>) -> Result<ActiveTry> {
        if let Some((kind, message)) = &self.start_error {
            return Err(Error::new(*kind, message.clone()));
        }
        let mut settings = self.settings.clone();
        let servers = server::start(&settings.web_servers)?;
        if !self.has_own_base_url
            && let Some(base_url) = &settings.base_url
        {
            servers.check_base_url(base_url)?;
        }
        // All tests share the servers, and a failure message may quote a server's output. So the
        // other tests are told this test's secrets, in order to mask them too.
        if !servers.logs.is_empty() {
            record.observe_secrets(server::share_secret);
        }
        settings.base_url = match &settings.base_url_template {
            Some(template) => Some(servers.resolve_url(template)?),
            None => settings.base_url.or_else(|| servers.urls.first().map(|(_, url)| url.clone())),
        };
        let reserved_ports = serve::reserve_ports(&mut settings)?;
        let browser = pool::browser_for_test(&settings).await?;

        let info = TestInfo {
            name: self.name.clone(),
            package_dir: self.package_dir.clone(),
            retry,
            is_standalone: self.is_standalone,
        };
        let state = TestState::new(info, settings, Arc::clone(&record), servers.urls, browser);
        // The test's memory is a file that describes the elements which earlier runs have used.
        // Healing reads it to find an element whose locator no longer matches. A problem with that
        // file does not fail the test, and only gives a notice.
        if let Some(problem) = &state.memory().problem {
            state.notice(&format!(
                "{problem}. Until then it is left as it is, and its test does not heal."
            ));
        }
        current_test::set(Arc::clone(&state), reserved_ports);
        // The text that `Secret::expose` returns must be masked too, even if the test never passes
        // the `Secret` itself to a method such as `fill`.
        secret::set_expose_observer(Some(Box::new(move |exposed| record.add_secret(exposed))));
        state.servers.watch_output(servers.logs);
        Ok(ActiveTry { state })
    }
}

/// Returns the package's settings with the attribute's arguments applied. The files and the
/// environment are read only once in a process.
fn load_settings(
    arguments: &[(&'static str, String)],
    package_dir: &Path,
) -> Result<Settings, SettingsError> {
    static PACKAGE_SETTINGS: OnceLock<Result<Settings, SettingsError>> = OnceLock::new();
    let package_settings = PACKAGE_SETTINGS.get_or_init(|| {
        let mut settings = config::load(package_dir, config::variables())?;
        settings.headful |= headful_flag::is_given();
        Ok(settings)
    });
    let mut settings = package_settings.clone()?;
    let arguments = Vec::from_iter(arguments.iter().filter(|(key, _)| *key != SERIAL).cloned());
    config::apply_arguments(&mut settings, &arguments, package_dir)?;
    Ok(settings)
}

/// Returns the test's path, starting with the name of its binary. The test harness names each
/// thread after its test. That name is preferred, since it differs for each case of an rstest
/// function. On the main thread or an unnamed one, the path of the test's function is returned.
fn test_name(test: &TestDefinition) -> String {
    let binary = test.path.split("::").next().unwrap_or_default();
    match std::thread::current().name().filter(|name| *name != "main") {
        Some(name) => format!("{binary}::{name}"),
        None => test.path.to_owned(),
    }
}
