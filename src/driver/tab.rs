//! A tab, and what its events have told us.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::Duration;

use serde_json::Value;
use tokio::sync::watch;

use super::console::Console;
use super::exchange::Exchanges;
use super::frames::Frames;
use super::held::Held;
use super::input::Inputs;
use super::intercept::Interception;
use super::network::Network;
use super::rules::Rules;
use super::setup::Process;
use super::workers::WorkerQuery;
use super::{Attempt, Group, Obstacle};
use crate::config::{Settings, Viewport};
use crate::error::ErrorKind;
use crate::protocol::cdp::commands::{page, target};
use crate::protocol::cdp::{Answer, CdpError, Session};
use crate::sync::lock;

/// A tab, or the lobby of a context: a stand-in for all of its tabs, which has no page itself.
#[derive(Clone)]
pub(crate) struct Tab {
    pub(super) session: Session,
    pub(super) tracker: Arc<Tracker>,
}

/// The half of a tab that the connection's thread writes to.
pub(super) struct Tracker {
    /// The id of its target, and of its main frame. Empty for a lobby.
    pub id: String,
    pub session: Session,
    pub opener: Option<Tab>,
    pub group: Arc<Group>,
    pub this: Weak<Tracker>,
    pub rules: Arc<Mutex<Rules>>,
    pub state: Mutex<State>,
    pub changes: watch::Sender<()>,
}

#[derive(Default)]
pub(super) struct State {
    pub frames: Frames,
    pub network: Network,
    pub console: Console,
    pub exchanges: Exchanges,
    pub interception: Interception,
    pub held: Held,
    /// The tab's own session, and those of its frames and workers.
    pub sessions: Vec<(Session, Process)>,
    /// The answers to the settings that only the browser can judge, each with its key.
    pub unchecked: Vec<(&'static str, Answer)>,
    /// The answers to the other commands that set it up, each with what it is for.
    pub setup_answers: Vec<(&'static str, Answer)>,
    /// The error for the first of those commands that the browser has refused.
    pub setup_failure: Option<String>,
    /// A navigation that the test has asked for is under way, with its redirects.
    pub is_following_goto: bool,
    /// Calls to exposed functions that have not returned, by number.
    pub calls: HashMap<u64, String>,
    /// Why the tab will answer no more.
    pub ended: Option<CdpError>,
    /// The blank first document lacks our scripts, as most tests leave it at once.
    pub is_bare: bool,
    pub inputs: Inputs,
    /// Tasks may be queued in the page that will start more work.
    pub needs_flush: bool,
    /// Something has loaded since the page was last asked whether it is busy.
    pub needs_frame: bool,
    /// The longest wait that each piece of work has outlasted, by the work's id.
    pub outlasted: HashMap<String, Duration>,
    /// A question that some worker has not answered yet.
    pub worker_query: Option<WorkerQuery>,
    /// The calls that frames have not answered in time, by the id of their world.
    pub overdue: HashMap<String, Answer>,
}

impl Tracker {
    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub fn tab(&self) -> Option<Tab> {
        Some(Tab { session: self.session.clone(), tracker: self.this.upgrade()? })
    }

    pub fn announce_change(&self) {
        self.changes.send_replace(());
        self.group.changes.send_replace(());
    }
}

impl Tab {
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.tracker.state()
    }

    pub(super) fn settings(&self) -> &Settings {
        &self.tracker.group.settings
    }

    pub fn id(&self) -> &str {
        &self.tracker.id
    }

    pub fn is_lobby(&self) -> bool {
        self.id().is_empty()
    }

    pub fn group(&self) -> &Arc<Group> {
        &self.tracker.group
    }

    pub fn opener(&self) -> Option<&Tab> {
        self.tracker.opener.as_ref()
    }

    /// The tabs that it stands for.
    pub(super) fn members(&self) -> Vec<Self> {
        if self.is_lobby() { self.group().tabs() } else { vec![self.clone()] }
    }

    pub fn viewport(&self) -> Viewport {
        self.tracker.viewport()
    }

    pub fn is_closed(&self) -> bool {
        self.state().ended.as_ref().is_some_and(|cause| !matches!(cause, CdpError::Crashed))
    }

    pub async fn close(&self) {
        // It may have closed itself already.
        let close = target::CloseTargetParams::new(self.id().to_owned());
        let _ = self.group().grounds.browser.call(close).await;
        self.until(|| self.is_closed()).await;
    }

    pub async fn bring_to_front(&self) -> Attempt<()> {
        Ok(self.session.call(page::BringToFrontParams {}).await.map(drop)?)
    }

    /// Wakes when anything happens in the tab from now on.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.tracker.changes.subscribe()
    }

    pub fn check_alive(&self) -> Attempt<()> {
        if self.group().state().is_closed {
            return Err(Group::closed());
        }
        let has_exited = || (!self.session.is_open()).then_some(CdpError::Disconnected);
        let ended = self.state().ended.clone().or_else(has_exited);
        match ended {
            Some(cause) => Err(Obstacle::Fatal(ErrorKind::Browser, cause.to_string())),
            None => self.check_setup(),
        }
    }

    /// The URL as last reported, without asking the page.
    pub fn last_url(&self) -> String {
        self.state().frames.main().map(|frame| frame.url.clone()).unwrap_or_default()
    }

    pub async fn raw_command(&self, method: &str, params: Value) -> Attempt<Value> {
        self.state().needs_flush = true;
        self.session.call_by_name(method, params).await.map_err(|error| match error {
            CdpError::Refused(reason) => Obstacle::mistake(format!("{method}: {reason}")),
            other => Obstacle::Fatal(ErrorKind::Browser, other.to_string()),
        })
    }
}
