//! Holds back all that a context could send, so that a control can be tried without its doing
//! anything.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;

use super::exchange::Sent;
use super::rules::Aspect;
use super::tab::Tracker;
use super::{Attempt, Group, Obstacle, Paused, Tab};
use crate::error::ErrorKind;
use crate::protocol::cdp::runtime::EvaluateParams;
use crate::protocol::cdp::{CdpError, Session};

/// A frame or a worker that takes longer cannot be known to hold its messages.
const ANSWER_TIME: Duration = Duration::from_secs(2);

/// A context's hold, as the connection's thread sees it.
pub(super) struct HoldState {
    /// The tab whose control is tried. Once that is closed, nothing is held.
    owner: String,
    requests: Vec<Paused>,
    /// The trial has failed, so each request is refused as it comes.
    is_refusing: bool,
}

/// A hold that is in force. Unless it is released, nothing leaves the context until its tab closes.
pub(crate) struct Hold<'a> {
    tab: &'a Tab,
    /// Each script context whose socket messages are held: a worker, or a document by its id.
    contexts: Vec<(Session, Option<String>)>,
}

impl Group {
    pub(super) fn is_holding(&self) -> bool {
        let state = self.state();
        state.hold.as_ref().is_some_and(|hold| state.tabs.iter().any(|tab| tab.id() == hold.owner))
    }
}

impl Tracker {
    /// Takes a request if there is a hold, and otherwise gives it back.
    pub(super) fn hold_back(&self, request: Paused) -> Option<Paused> {
        if !self.group.is_holding() {
            return Some(request);
        }
        let mut state = self.group.state();
        let Some(hold) = state.hold.as_mut() else { return Some(request) };
        if hold.is_refusing {
            // Cancelling takes the same lock.
            drop(state);
            request.cancel();
        } else {
            hold.requests.push(request);
            drop(state);
        }
        self.group.changes.send_replace(());
        None
    }
}

impl Tab {
    /// From now on, every request and socket message of the context waits.
    pub async fn hold_outgoing(&self) -> Attempt<Hold<'_>> {
        if self.group().is_holding() {
            return Err(cannot_hold("another control has been tried in this context"));
        }
        let owner = self.id().to_owned();
        self.group().state().hold =
            Some(HoldState { owner, requests: Vec::new(), is_refusing: false });
        let hold = Hold { tab: self, contexts: self.script_contexts() };
        let lobby = Self::lobby_of(self.group());
        let held = async { lobby.reapply(Aspect::Routing).await.and(hold.command("hold").await) };
        match held.await {
            Ok(_) => Ok(hold),
            Err(obstacle) => {
                hold.release().await;
                Err(obstacle)
            }
        }
    }

    fn script_contexts(&self) -> Vec<(Session, Option<String>)> {
        let shared_workers = self.group().state().workers.clone();
        let tabs = self.group().tabs().into_iter().chain(shared_workers);
        let contexts_of = |tab: Self| {
            let state = tab.state();
            let documents = state.frames.page_worlds().filter(|_| !state.is_bare);
            let workers = state.sessions.iter().filter(|(_, process)| !process.has_documents());
            let documents =
                documents.map(|world| (world.session.clone(), Some(world.unique_id.clone())));
            documents.chain(workers.map(|(session, _)| (session.clone(), None))).collect::<Vec<_>>()
        };
        tabs.flat_map(contexts_of).collect()
    }
}

fn cannot_hold(why: &str) -> Obstacle {
    Obstacle::Fatal(ErrorKind::NotFound, format!("what the page sends cannot be held, since {why}"))
}

impl Hold<'_> {
    /// The requests that wait, oldest first.
    pub fn requests(&self) -> Vec<Arc<Sent>> {
        let state = self.tab.group().state();
        let waiting = state.hold.iter().flat_map(|hold| &hold.requests);
        waiting.map(|paused| Arc::new(paused.sent.clone())).collect()
    }

    /// How many socket messages wait. `None` while a navigation keeps the page from answering.
    pub async fn messages(&self) -> Attempt<Option<u64>> {
        self.command_unless_leaving("count").await
    }

    /// Whether a cookie or the local storage has changed since the hold began.
    pub async fn has_storage_changed(&self) -> Attempt<bool> {
        Ok(self.command_unless_leaving("compareStorage").await? > Some(0))
    }

    async fn command_unless_leaving(&self, command: &str) -> Attempt<Option<u64>> {
        let counted = std::pin::pin!(self.command(command));
        let is_leaving = std::pin::pin!(self.tab.until(|| self.tab.is_leaving()));
        match futures_util::future::select(counted, is_leaving).await {
            futures_util::future::Either::Left((count, _)) => count.map(Some),
            futures_util::future::Either::Right(_) => Ok(None),
        }
    }

    /// Lets the oldest `count` requests go on their way.
    pub fn let_go(&self, count: usize) {
        let take =
            |hold: &mut HoldState| hold.requests.drain(..count.min(hold.requests.len())).collect();
        let released: Vec<Paused> =
            self.tab.group().state().hold.as_mut().map(take).unwrap_or_default();
        released.into_iter().for_each(Paused::pass_on);
    }

    /// Ends the hold, and sends all that waits.
    pub async fn release(self) {
        let hold = self.tab.group().state().hold.take();
        hold.into_iter().flat_map(|hold| hold.requests).for_each(Paused::pass_on);
        let _ = self.command("release").await;
    }

    /// Gives a command to `hold.js` in each context, and adds up their counts.
    async fn command(&self, command: &str) -> Attempt<u64> {
        let ask = |(session, document): &(Session, Option<String>)| {
            let source = format!("Performance[Symbol.for('mendwright.hold')]('{command}')");
            session.call(EvaluateParams {
                unique_context_id: document.clone(),
                ..EvaluateParams::new(source)
            })
        };
        let replies =
            tokio::time::timeout(ANSWER_TIME, join_all(self.contexts.iter().map(ask))).await;
        let count_in = |reply: Result<serde_json::Value, CdpError>| match reply {
            Ok(reply) => {
                let value = &reply["result"]["value"];
                let why_not = value.as_str().unwrap_or("a frame or a worker lacks our hooks");
                value.as_u64().ok_or_else(|| cannot_hold(why_not))
            }
            // A document or a worker that has gone sends nothing.
            Err(_) => Ok(0),
        };
        replies
            .map_err(|_| cannot_hold("a frame or a worker does not answer"))?
            .into_iter()
            .map(count_in)
            .sum()
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        // Requests that merely waited would be sent when the page closes.
        let refuse = |hold: &mut HoldState| {
            hold.is_refusing = true;
            std::mem::take(&mut hold.requests)
        };
        let waiting = self.tab.group().state().hold.as_mut().map(refuse);
        waiting.into_iter().flatten().for_each(Paused::cancel);
    }
}
