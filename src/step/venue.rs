//! One browser context of a test, and the scenes of its tabs.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use url::Url;

use super::{Scene, Stage};
use crate::config::Settings;
use crate::driver::{Attempt, BrowserContext, BrowserPage, ContextInfo, Obstacle, Scope};
use crate::error::Result;
use crate::protocol::cdp::browser::{self, BrowserError};
use crate::redact::Secret;
use crate::sync::lock;

const OPEN_TIME: Duration = Duration::from_secs(60);

pub(crate) struct Venue {
    pub stage: Arc<Stage>,
    pub browser_context: Arc<BrowserContext>,
    pub(super) settings: Arc<Settings>,
    context: Mutex<Option<browser::Context>>,
    /// By the page's id, with `None` for the context itself. `None` once it is closed.
    scenes: Mutex<Option<HashMap<Option<String>, Arc<Scene>>>>,
}

/// For what has no step of its own to bound it.
pub(crate) async fn in_time<T>(work: impl Future<Output = Attempt<T>>) -> Result<T> {
    let outcome = tokio::time::timeout(OPEN_TIME, work).await;
    outcome.map_err(|_| BrowserError::NoAnswer(OPEN_TIME))?.map_err(Obstacle::into_error)
}

impl Venue {
    pub async fn open(stage: &Arc<Stage>, settings: Arc<Settings>) -> Result<Arc<Self>> {
        let profile = &settings.profile;
        if let Some((_, password)) = &profile.http_credentials {
            stage.record.keep_secret(&Secret::new(password));
        }
        let own = settings.base_url.iter().chain(stage.served.get());
        let own = own.chain(stage.servers.iter().map(|(_, url)| url));
        let own = own.filter_map(|url| {
            Some(format!("{}:{}", url.host_str()?, url.port_or_known_default()?))
        });
        let hosts = profile
            .allowed_hosts
            .clone()
            .map(|listed| listed.into_iter().chain(own).collect::<Vec<_>>());
        let opening = browser::Context::open(stage.browser()?, hosts.as_deref());
        let context = in_time(async { Ok(opening.await) }).await??;
        let grounds = ContextInfo {
            browser: context.browser_session(),
            id: context.id().clone(),
            user_agent: context.user_agent().to_owned(),
            downloads: context.downloads(),
            blank_page: Mutex::new(context.blank_page.clone()),
            prompts_for_passwords: !stage.browser()?.is_shell,
        };
        let venue = Arc::new(Self {
            stage: Arc::clone(stage),
            browser_context: BrowserContext::new(
                grounds,
                Arc::clone(&settings),
                Arc::clone(&stage.record),
                Arc::clone(&stage.app_origins),
            ),
            settings: Arc::clone(&settings),
            context: Mutex::new(Some(context)),
            scenes: Mutex::new(Some(HashMap::new())),
        });
        stage.contexts_opened.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        lock(&stage.venues).push(Arc::clone(&venue));
        drop(venue.browser_context.permissions().allow_copying());
        if !profile.permissions.is_empty() {
            in_time(venue.browser_context.permissions().grant(&profile.permissions)).await?;
        }
        Ok(venue)
    }

    pub fn base_url(&self) -> Option<Url> {
        self.settings.base_url.as_ref().or(self.stage.served.get()).cloned()
    }

    /// Where the steps of the context itself run.
    pub fn lobby(self: &Arc<Self>) -> Arc<Scene> {
        self.scene_in(Scope::Context(Arc::clone(&self.browser_context)))
    }

    pub fn scene_of(self: &Arc<Self>, page: &BrowserPage) -> Arc<Scene> {
        self.scene_in(Scope::Page(page.clone()))
    }

    fn scene_in(self: &Arc<Self>, scope: Scope) -> Arc<Scene> {
        let new = || Arc::new(Scene::new(Arc::clone(self), scope.clone()));
        match &mut *lock(&self.scenes) {
            Some(scenes) => {
                Arc::clone(scenes.entry(scope.page_id().map(str::to_owned)).or_insert_with(new))
            }
            None => new(),
        }
    }

    pub(super) fn scenes(&self) -> Vec<Arc<Scene>> {
        lock(&self.scenes).iter().flat_map(HashMap::values).cloned().collect()
    }

    pub(super) fn fail_for_page_errors(&self) {
        let reports = self.browser_context.page_errors().take_unread();
        reports.into_iter().for_each(|report| self.stage.fault(report));
    }

    pub fn close(self: &Arc<Self>) {
        self.fail_for_page_errors();
        let scenes = lock(&self.scenes).take();
        scenes.iter().flat_map(HashMap::values).for_each(|scene| scene.drop_handlers());
        self.stage.keep_activity(&self.browser_context);
        self.browser_context.close();
        lock(&self.context).take();
        lock(&self.stage.venues).retain(|other| !Arc::ptr_eq(other, self));
    }
}
