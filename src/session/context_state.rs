//! [`ContextState`], which opens and closes one browser context of a test, and holds the state of
//! each of its pages.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::BoxFuture;

use super::scope_state::ScopeState;
use super::servers::TestServers;
use crate::config::Settings;
use crate::driver::{Attempt, BrowserContext, Obstacle, Scope};
use crate::error::{Error, ErrorKind, Result};
use crate::injected::bundle;
use crate::protocol::{Browser, BrowserError, ContextSetup};
use crate::record::Record;
use crate::redact::Secret;
use crate::sync::lock;

const OPEN_TIMEOUT: Duration = Duration::from_secs(60);

pub(crate) struct ContextState {
    pub driver: Arc<BrowserContext>,
    /// The test's settings, with the options that this context was opened with.
    pub settings: Arc<Settings>,
    /// `None` once the context is closed.
    scopes: Mutex<Option<ScopesByPageId>>,
    recordings: Mutex<Vec<FinishRecording>>,
}

/// Writes a file with what a context has done, such as a HAR, just before the context closes. It is
/// told whether the test has passed so far.
pub(crate) type FinishRecording = Box<dyn FnOnce(bool) -> BoxFuture<'static, Result> + Send>;

/// The key `None` stands for the context itself.
type ScopesByPageId = HashMap<Option<String>, Arc<ScopeState>>;

/// Runs `work`, which is part of opening a context or a page, and fails if it takes longer than
/// `OPEN_TIMEOUT`. The timeouts of actions and assertions do not apply to such work.
pub(crate) async fn within_open_timeout<T>(work: impl Future<Output = Attempt<T>>) -> Result<T> {
    let outcome = tokio::time::timeout(OPEN_TIMEOUT, work).await;
    outcome.map_err(|_| BrowserError::NoAnswer(OPEN_TIMEOUT))?.map_err(Obstacle::into_error)
}

/// The `allowed_hosts` setting, with the hosts of `base_url` and of the app's own servers added.
/// Returns `None`, which allows all hosts, if the setting is not set.
pub(super) fn allowed_hosts(settings: &Settings, servers: &TestServers) -> Option<Vec<String>> {
    let mut hosts = settings.profile.allowed_hosts.clone()?;
    let web_servers = servers.web_servers.iter().map(|(_, url)| url);
    for url in settings.base_url.iter().chain(servers.in_process()).chain(web_servers) {
        if let (Some(host), Some(port)) = (url.host_str(), url.port_or_known_default()) {
            hosts.push(format!("{host}:{port}"));
        }
    }
    Some(hosts)
}

impl ContextState {
    /// Creates a context in the browser. It has no pages and no rules yet. The passwords
    /// in the settings are first marked as secrets, to be masked in output.
    pub(super) async fn open(
        browser: Arc<dyn Browser>,
        settings: Arc<Settings>,
        record: &Arc<Record>,
        servers: &TestServers,
    ) -> Result<Self> {
        let profile = &settings.profile;
        let for_proxy = profile.proxy.iter().flat_map(|proxy| &proxy.credentials);
        for (_, password) in profile.http_credentials.iter().chain(for_proxy) {
            record.add_secret(&Secret::new(password));
        }
        if profile.proxy.is_some() && profile.allowed_hosts.is_some() {
            let problem = "`proxy` and `allowed_hosts` cannot be used together, since `allowed_hosts` \
                           works through a proxy of its own; restrict the hosts in your proxy";
            return Err(Error::new(ErrorKind::Settings, problem));
        }
        let extra_scripts = if profile.is_for_agent {
            bundle::ExtraScripts::Agent
        } else if settings.headful && !profile.is_for_person {
            bundle::ExtraScripts::Inspector
        } else {
            bundle::ExtraScripts::None
        };
        let opening = browser.open_context(ContextSetup {
            settings: Arc::clone(&settings),
            allowed_hosts: allowed_hosts(&settings, servers),
            scripts: bundle::own_scripts(&settings.test_id_attribute, extra_scripts),
        });
        let opened = within_open_timeout(async { Ok(opening.await) }).await?;
        let in_browser = opened.map_err(BrowserError::Protocol)?;
        let app_origins = Arc::clone(&servers.app_origins);
        let driver =
            BrowserContext::new(in_browser, Arc::clone(&settings), Arc::clone(record), app_origins);
        Ok(Self {
            driver,
            settings,
            scopes: Mutex::new(Some(HashMap::new())),
            recordings: Mutex::default(),
        })
    }

    pub fn add_recording(&self, finish: FinishRecording) {
        lock(&self.recordings).push(finish);
    }

    pub(super) fn take_recordings(&self) -> Vec<FinishRecording> {
        std::mem::take(&mut lock(&self.recordings))
    }

    /// Applies the settings that a test can change later, such as headers and permissions.
    pub(super) async fn apply_initial_rules(&self) -> Result {
        within_open_timeout(self.driver.declare_all_rules()).await?;
        let permissions = &self.settings.profile.permissions;
        if !permissions.is_empty() {
            within_open_timeout(self.driver.grant_permissions(permissions, None)).await?;
        }
        Ok(())
    }

    /// The state of one of this context's pages, or of the context itself. It is created on first
    /// use. Once the context is closed, each call returns a new state that is not kept.
    pub(super) fn state_of(&self, scope: &Scope) -> Arc<ScopeState> {
        let new_state = || Arc::new(ScopeState::new(scope.clone()));
        match &mut *lock(&self.scopes) {
            Some(scopes) => {
                let page_id = scope.page_id().map(str::to_owned);
                Arc::clone(scopes.entry(page_id).or_insert_with(new_state))
            }
            None => new_state(),
        }
    }

    /// The states of all pages that have been used, and of the context itself.
    pub(super) fn scope_states(&self) -> Vec<Arc<ScopeState>> {
        lock(&self.scopes).iter().flat_map(HashMap::values).cloned().collect()
    }

    /// Drops the state of the pages and of the context itself, and with it the handlers that the
    /// test has registered on them.
    pub(super) fn drop_scope_states(&self) {
        drop(self.take_recordings());
        let scopes = lock(&self.scopes).take();
        for state in scopes.iter().flat_map(HashMap::values) {
            state.drop_handlers();
        }
    }
}

impl Drop for ContextState {
    fn drop(&mut self) {
        self.driver.close();
    }
}
