//! Gets a test its settings, its servers and its browser.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::{Test, flag, serve};
use crate::api::bad_setting;
use crate::config::{self, Settings, SettingsError};
use crate::error::Result;
use crate::pool;
use crate::record::{Record, TryInfo};
use crate::redact::secret;
use crate::server;
use crate::server::ServerLog;
use crate::session::{TestInfo, TestState};

/// What is the same for every try of a test.
pub(super) struct Setup {
    pub settings: Settings,
    pub name: String,
    /// For a `#[should_panic]` test, the text that its failure must hold. It may be empty.
    pub expected_panic: Option<&'static str>,
    /// The test's attribute sets `base_url`, so this test may go elsewhere than to a web server.
    has_own_base_url: bool,
    bad_setting: Option<SettingsError>,
    pub package_dir: PathBuf,
}

impl Setup {
    pub fn new(test: &Test, expected_panic: Option<&'static str>) -> Self {
        // An archived test runs far from where it was built, and its runner says where that is.
        let package_dir =
            env::var_os("CARGO_MANIFEST_DIR").map_or(test.package_dir.into(), PathBuf::from);
        let (settings, bad_setting) = match settings_for(test, &package_dir) {
            Ok(settings) => (settings, None),
            // Its failure is still put on record.
            Err(error) => (config::load_ignoring_mistakes(&package_dir), Some(error)),
        };
        crate::record::record_this_process(&package_dir, &settings);
        let has_own_base_url = test.arguments.iter().any(|(key, _)| *key == "base_url");
        let name = name_of(test);
        Self { settings, bad_setting, name, package_dir, expected_panic, has_own_base_url }
    }

    pub fn open_record(&self, retry: u32) -> Arc<Record> {
        let Self { name, package_dir, expected_panic, .. } = self;
        let heading = TryInfo {
            test: name,
            package_dir,
            retry,
            expects_failure: expected_panic.is_some(),
            is_standalone: false,
        };
        Arc::new(Record::open(&heading, &self.settings))
    }

    /// Blocks while web servers start, since nothing else is running yet. Also returns their logs.
    pub async fn open(
        &self,
        retry: u32,
        record: Arc<Record>,
    ) -> Result<(Arc<TestState>, Vec<ServerLog>)> {
        self.bad_setting.clone().map_or(Ok(()), |error| Err(bad_setting(error)))?;
        let mut settings = self.settings.clone();
        let servers = server::start(&settings.web_servers)?;
        if let Some(base_url) = settings.base_url.as_ref().filter(|_| !self.has_own_base_url) {
            servers.check_base_url(base_url)?;
        }
        if !servers.logs.is_empty() {
            record.observe_secrets(server::share_secret);
        }
        settings.base_url = match &settings.base_url_template {
            Some(template) => Some(servers.resolve_url(template)?),
            None => settings.base_url.or_else(|| servers.urls.first().map(|(_, url)| url.clone())),
        };
        let reserved = serve::reserve_ports(&mut settings)?;
        let browser = pool::browser_for_test(&settings).await?;
        let (name, package_dir) = (self.name.clone(), self.package_dir.clone());
        let cast = TestInfo { name, package_dir, retry, is_standalone: false };
        let test_state = TestState::new(cast, settings, record, servers.urls, browser);
        if let Some(problem) = &test_state.memory().problem {
            test_state.notice(&format!(
                "{problem}. Until then it is left as it is, and its test does not heal."
            ));
        }
        serve::set_host(Some((Arc::clone(&test_state), reserved)));
        let record = Arc::clone(&test_state.record);
        secret::set_expose_observer(Some(Box::new(move |exposed| record.add_secret(exposed))));
        Ok((test_state, servers.logs))
    }
}

fn settings_for(test: &Test, package_dir: &Path) -> Result<Settings, SettingsError> {
    static OF_PROCESS: OnceLock<Result<Settings, SettingsError>> = OnceLock::new();
    let of_process = OF_PROCESS.get_or_init(|| {
        let mut settings = config::load(package_dir, config::variables())?;
        settings.headful |= flag::is_given();
        Ok(settings)
    });
    let mut settings = of_process.clone()?;
    config::apply_arguments(&mut settings, &test.arguments, package_dir)?;
    Ok(settings)
}

/// The harness names a test's thread after it, which tells apart the cases of one rstest function.
fn name_of(test: &Test) -> String {
    let binary = test.path.split("::").next().unwrap_or_default();
    match std::thread::current().name().filter(|name| *name != "main") {
        Some(name) => format!("{binary}::{name}"),
        None => test.path.to_owned(),
    }
}
