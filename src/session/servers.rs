//! The servers of the app that one test runs against.

use std::sync::{Arc, Mutex, OnceLock};

use url::Url;

use crate::config::Settings;
use crate::driver::AppOrigins;
use crate::server::ServerLog;
use crate::sync::lock;

pub(crate) struct TestServers {
    /// The name and the URL of each `[web_server]` in the settings that is enabled.
    pub web_servers: Vec<(String, Url)>,
    /// The first server that the test has started in its own process, with `serve`.
    in_process: OnceLock<Url>,
    /// The origins that belong to the app. Only they are sent the test's credentials.
    pub app_origins: Arc<AppOrigins>,
    /// The output of each `[web_server]` since the test began.
    logs: Mutex<Vec<ServerLog>>,
}

impl TestServers {
    pub(super) fn new(web_servers: Vec<(String, Url)>) -> Self {
        let app_origins = Arc::<AppOrigins>::default();
        for (_, url) in &web_servers {
            app_origins.add(url);
        }
        Self { web_servers, in_process: OnceLock::new(), app_origins, logs: Mutex::default() }
    }

    pub fn watch_output(&self, logs: Vec<ServerLog>) {
        *lock(&self.logs) = logs;
    }

    /// Notes that what the servers print from now on follows the action with this step number.
    pub fn note_action(&self, step: u32) {
        for log in lock(&self.logs).iter_mut() {
            log.note_action(step);
        }
    }

    pub fn logs(&self) -> Vec<ServerLog> {
        lock(&self.logs).clone()
    }

    /// Adds a server that the test runs in its own process to the app's origins. The first such
    /// server is also kept for `in_process`.
    pub fn add_in_process(&self, url: &Url) {
        let _ = self.in_process.set(url.clone());
        self.app_origins.add(url);
    }

    /// The first server that the test runs in its own process. It serves as the base URL if the
    /// settings have none.
    pub fn in_process(&self) -> Option<&Url> {
        self.in_process.get()
    }

    /// Whether `url` has the port of a server that takes any free port, and so has a different port
    /// in each test run. Those are the web servers that are set up that way, and the first server
    /// in the test's own process.
    pub fn is_on_free_port(&self, url: &Url, settings: &Settings) -> bool {
        let enabled = settings.web_servers.iter().filter(|server| server.enabled);
        let on_free_ports = enabled
            .zip(&self.web_servers)
            .filter(|(server, _)| server.uses_free_port())
            .map(|(_, (_, url))| url);
        on_free_ports.chain(self.in_process()).any(|server| server.port() == url.port())
    }
}
