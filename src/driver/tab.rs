//! A tab, and what its events have told us.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;
use tokio::sync::watch;

use super::console::Console;
use super::frames::Frames;
use super::network::Network;
use super::setup::Emulation;
use super::{Attempt, Obstacle};
use crate::cdp::{CdpError, Session};
use crate::config::Settings;
use crate::error::ErrorKind;

pub(crate) struct Tab {
    pub(super) session: Session,
    pub(super) tracker: Arc<Tracker>,
}

/// The half of a tab that the connection's thread writes to.
pub(super) struct Tracker {
    pub settings: Arc<Settings>,
    pub emulation: Emulation,
    pub this: std::sync::Weak<Tracker>,
    pub state: Mutex<State>,
    pub changes: watch::Sender<()>,
}

#[derive(Default)]
pub(super) struct State {
    pub frames: Frames,
    pub network: Network,
    pub console: Console,
    /// Why the tab will answer no more.
    pub ended: Option<CdpError>,
    /// The number of the last input that was begun, and of the last that reached its target.
    pub input: u64,
    pub landed: u64,
    /// Tasks may be queued in the page that will start more work.
    pub needs_flush: bool,
    /// Something has loaded since the page was last asked whether it is busy.
    pub needs_frame: bool,
    /// Work that a step has already waited for in vain.
    pub given_up: HashSet<String>,
}

impl Tracker {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Tab {
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.tracker.state()
    }

    pub(super) fn settings(&self) -> &Settings {
        &self.tracker.settings
    }

    /// Wakes when anything happens in the tab from now on.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.tracker.changes.subscribe()
    }

    pub fn check_alive(&self) -> Attempt<()> {
        let ended = self.state().ended.clone();
        ended.map_or(Ok(()), |cause| Err(Obstacle::Fatal(ErrorKind::Browser, cause.to_string())))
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
