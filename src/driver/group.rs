//! The tabs of one browser context, and what they share.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use serde_json::Value;
use tokio::sync::watch;

use super::activity::Message;
use super::clock::Clock;
use super::downloads::Transfer;
use super::failed_requests::FailedRequests;
use super::hold::HoldState;
use super::journal::{Happening, Journal};
use super::page_errors::PageErrors;
use super::rules::Rules;
use super::setup::Process;
use super::world::text_at;
use super::{AppOrigins, Attempt, Obstacle, Tab};
use crate::config::Settings;
use crate::error::ErrorKind;
use crate::protocol::cdp::Answer;
use crate::protocol::cdp::commands::browser::{BrowserContextId, ResetPermissionsParams};
use crate::protocol::cdp::commands::{page, target};
use crate::protocol::cdp::{CdpError, Listener, Session};
use crate::record::Record;
use crate::sync::lock;

/// A context as the browser has just made it.
pub(crate) struct Grounds {
    pub browser: Session,
    pub id: BrowserContextId,
    pub user_agent: String,
    /// The id of a page that is there already, for the first tab.
    pub blank_page: Mutex<Option<String>>,
    /// `None` for a remote browser, which shares no files with us.
    pub downloads: Option<PathBuf>,
    /// Left to itself, a full browser asks its user when a server wants a password.
    pub prompts_for_passwords: bool,
}

pub(crate) struct Group {
    pub(super) grounds: Grounds,
    pub(super) settings: Arc<Settings>,
    pub(super) record: Arc<Record>,
    pub(super) app_origins: Arc<AppOrigins>,
    /// The test's runtime, for work that the connection's thread cannot wait for.
    pub(super) runtime: tokio::runtime::Handle,
    pub(super) rules: Arc<Mutex<Rules>>,
    /// Wakes when anything happens in any of the tabs.
    pub(super) changes: watch::Sender<()>,
    this: Weak<Self>,
    state: Mutex<GroupState>,
    /// One tab is made at a time, so that its arrival can be told from others.
    opening: tokio::sync::Mutex<()>,
}

#[derive(Default)]
pub(super) struct GroupState {
    pub tabs: Vec<Tab>,
    /// A lobby that holds the sessions of service workers and shared workers.
    pub workers: Option<Tab>,
    pub journal: Journal,
    pub transfers: HashMap<String, Arc<Transfer>>,
    /// Those whose storage may hold something.
    pub origins: BTreeSet<String>,
    pub messages: VecDeque<Message>,
    pub page_errors: PageErrors,
    pub failed_requests: FailedRequests,
    /// What its pages have copied last, as JSON.
    pub clipboard: Option<String>,
    pub tokens: BTreeSet<String>,
    pub offline: bool,
    pub geolocation: Option<[f64; 2]>,
    pub credentials: Option<(String, String)>,
    pub permissions: BTreeSet<&'static str>,
    /// The origins of the documents that routes have fulfilled.
    pub fulfilled_origins: BTreeSet<String>,
    pub clock: Option<Clock>,
    pub hold: Option<HoldState>,
    pub is_closed: bool,
    /// Pages without an opener that have arrived while we are making one.
    arrivals: Option<Vec<Value>>,
}

/// Takes on the pages that were held back, also if the making of a tab is cut off.
struct Holding<'a>(&'a Group);

impl Drop for Holding<'_> {
    fn drop(&mut self) {
        let arrivals = self.0.state().arrivals.take();
        arrivals.iter().flatten().for_each(|arrival| drop(self.0.take_on(arrival, false)));
    }
}

impl Group {
    pub fn new(
        grounds: Grounds,
        settings: Arc<Settings>,
        record: Arc<Record>,
        app_origins: Arc<AppOrigins>,
    ) -> Arc<Self> {
        let profile = &settings.profile;
        let state = GroupState {
            offline: profile.offline,
            geolocation: profile.geolocation,
            credentials: profile.http_credentials.clone(),
            ..GroupState::default()
        };
        let rules = Rules { headers: profile.extra_http_headers.clone(), ..Rules::default() };
        let group = Arc::new_cyclic(|this| Self {
            grounds,
            settings,
            record,
            app_origins,
            runtime: tokio::runtime::Handle::current(),
            rules: Arc::new(Mutex::new(rules)),
            changes: watch::Sender::new(()),
            this: this.clone(),
            state: Mutex::new(state),
            opening: tokio::sync::Mutex::new(()),
        });
        group.grounds.browser.watch_context(group.grounds.id.inner(), group.this.clone());
        group
    }

    pub(super) fn state(&self) -> MutexGuard<'_, GroupState> {
        lock(&self.state)
    }

    /// The open tabs, oldest first.
    pub fn tabs(&self) -> Vec<Tab> {
        self.state().tabs.clone()
    }

    pub async fn open_tab(&self) -> Attempt<Tab> {
        let arrival = self.create_page().await?;
        // The test's own scripts may rely on ours.
        let is_bare = !lock(&self.rules).has_scripts();
        let tab = self.take_on(&arrival, is_bare).ok_or_else(Self::closed)?;
        tab.fit_window().await?;
        // Navigating before the tab's preparations are answered can crash the renderer.
        tab.session.call(page::GetFrameTreeParams {}).await?;
        tab.check_emulation().await?;
        tab.check_setup()?;
        Ok(tab)
    }

    /// Makes a page, in which nothing runs until it is told to, and returns the browser's word of its arrival.
    pub(super) async fn create_page(&self) -> Attempt<Value> {
        let _turn = self.opening.lock().await;
        self.state().arrivals = Some(Vec::new());
        let _holding = Holding(self);
        let mut changes = self.changes.subscribe();
        let id = self.start_page().await?;
        let is_ours = |arrival: &mut Value| arrival["targetInfo"]["targetId"] == id;
        loop {
            let ours = self.state().arrivals.get_or_insert_default().extract_if(.., is_ours).next();
            if let Some(arrival) = ours {
                return Ok(arrival);
            }
            changes.changed().await.map_err(|_| Self::closed())?;
        }
    }

    /// Returns the id of a page whose arrival the browser will report.
    async fn start_page(&self) -> Attempt<String> {
        let (browser, blank) = (&self.grounds.browser, lock(&self.grounds.blank_page).take());
        if let Some(id) = blank {
            let attach =
                target::AttachToTargetParams { target_id: id.clone().into(), flatten: Some(true) };
            return Ok(browser.call(attach).await.map(|_| id)?);
        }
        let create = target::CreateTargetParams {
            browser_context_id: Some(self.grounds.id.clone()),
            ..target::CreateTargetParams::new("about:blank")
        };
        Ok(text_at(&browser.call(create).await?, "/targetId"))
    }

    fn take_on(&self, arrival: &Value, is_bare: bool) -> Option<Tab> {
        let group = self.this.upgrade().filter(|_| !self.state().is_closed)?;
        let opener = text_at(arrival, "/targetInfo/openerId");
        let tab = Tab::attach(group, arrival);
        tab.state().is_bare = is_bare;
        // Listed first, so that no change to the rules can pass it by.
        self.state().tabs.push(tab.clone());
        tab.tracker.prepare(&tab.session, Process::Page);
        self.note(&opener, Happening::Page(tab.clone()));
        Some(tab)
    }

    fn take_on_worker(&self, arrival: &Value) {
        let Some(group) = self.this.upgrade().filter(|_| !self.state().is_closed) else { return };
        let workers = self.state().workers.get_or_insert_with(|| Tab::lobby_of(&group)).clone();
        let session =
            self.grounds.browser.child(&text_at(arrival, "/sessionId"), workers.tracker.listener());
        workers.tracker.prepare(&session, Process::SharedWorker);
    }

    pub(super) fn note(&self, tab: &str, happening: Happening) {
        self.state().journal.add(tab, happening);
        for tab in self.tabs().iter().filter(|known| known.id() == tab) {
            tab.tracker.changes.send_replace(());
        }
        self.changes.send_replace(());
    }

    /// Adds to what pages may do without asking.
    pub async fn grant(&self, permissions: &[&'static str]) -> Attempt<()> {
        let params = {
            // The browser takes a whole list.
            let granted = &mut self.state().permissions;
            granted.extend(permissions);
            granted.insert("clipboardSanitizedWrite");
            serde_json::json!({ "permissions": granted, "browserContextId": self.grounds.id })
        };
        Ok(self.grounds.browser.call_by_name("Browser.grantPermissions", params).await.map(drop)?)
    }

    /// Lets a page write to the clipboard when it is clicked. A desktop browser allows that without
    /// asking, and a headless shell does not.
    pub fn allow_copying(&self) -> Answer {
        let params = serde_json::json!({
            "permission": { "name": "clipboard-write" },
            "setting": "granted",
            "browserContextId": self.grounds.id,
        });
        self.grounds.browser.call_by_name("Browser.setPermission", params)
    }

    pub async fn clear_permissions(&self) -> Attempt<()> {
        self.state().permissions.clear();
        let browser_context_id = Some(self.grounds.id.clone());
        let reset = ResetPermissionsParams { browser_context_id };
        self.grounds.browser.call(reset).await?;
        self.restore_local_network().await;
        Ok(self.allow_copying().await.map(drop)?)
    }

    /// Lets go of the tabs and the user's handlers, which may hold this group.
    pub fn close(&self) {
        let state = std::mem::replace(
            &mut *self.state(),
            GroupState { is_closed: true, ..GroupState::default() },
        );
        for tab in &state.tabs {
            tab.tracker.ended(&tab.session, &CdpError::Detached);
        }
        let rules = std::mem::take(&mut *lock(&self.rules));
        drop(rules);
        self.changes.send_replace(());
    }

    pub(super) fn closed() -> Obstacle {
        Obstacle::Fatal(ErrorKind::Browser, "the context was closed".to_owned())
    }
}

impl Listener for Group {
    fn event(&self, _: &Session, method: &str, params: Value) {
        match method {
            "Target.attachedToTarget" if params["targetInfo"]["type"] != "page" => {
                self.take_on_worker(&params)
            }
            "Target.attachedToTarget" => {
                let is_popup = params["targetInfo"]["openerId"].is_string();
                let unheld = match self.state().arrivals.as_mut().filter(|_| !is_popup) {
                    Some(arrivals) => {
                        arrivals.push(params);
                        None
                    }
                    None => Some(params),
                };
                unheld.iter().for_each(|arrival| drop(self.take_on(arrival, false)));
            }
            "Browser.downloadWillBegin" => self.download_began(&params),
            "Browser.downloadProgress" => self.download_went_on(&params),
            _ => return,
        }
        self.changes.send_replace(());
    }

    fn ended(&self, _: &Session, _: &CdpError) {}
}
