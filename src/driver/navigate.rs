//! Loads documents into the main frame.

use futures_util::future::{Either, select};
use serde_json::Value;

use super::frames::Arrivals;
use super::world::text_at;
use super::{Attempt, Obstacle, Tab};
use crate::error::ErrorKind;
use crate::protocol::cdp::commands::page::{
    self, NavigateParams, SetDocumentContentParams, StopLoadingParams,
};
use crate::protocol::cdp::{CdpError, Session};

/// Failures that a server which is starting or restarting causes.
const TRANSIENT_ERRORS: &[&str] = &[
    "net::ERR_CONNECTION_ABORTED",
    "net::ERR_CONNECTION_CLOSED",
    "net::ERR_CONNECTION_REFUSED",
    "net::ERR_CONNECTION_RESET",
    "net::ERR_EMPTY_RESPONSE",
    "net::ERR_NETWORK_CHANGED",
    "net::ERR_SOCKET_NOT_CONNECTED",
];

/// A document on its way in.
#[derive(Clone, Debug)]
pub(crate) enum Load {
    Requested {
        loader: String,
    },
    Written,
    /// A reload or a move through history, which the browser names no loader for.
    Revisit {
        before: Arrivals,
        needs_document: bool,
    },
    /// Only the fragment changed.
    Done,
}

/// A navigation left hanging would block every later call to the page.
struct StopOnDrop<'a>(Option<&'a Session>);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        if let Some(session) = self.0 {
            session.notify(StopLoadingParams {});
        }
    }
}

impl Tab {
    /// What the browser does next is not the last input's doing.
    fn begin_leaving(&self) -> Arrivals {
        let mut state = self.state();
        state.network.document_replaced();
        state.needs_flush = true;
        state.frames.arrivals()
    }

    pub async fn reload(&self) -> Attempt<Load> {
        let before = self.begin_leaving();
        self.session.call(page::ReloadParams::default()).await?;
        Ok(Load::Revisit { before, needs_document: true })
    }

    /// Goes back by one entry of the history, or forward.
    pub async fn traverse(&self, is_back: bool) -> Attempt<Load> {
        let history = self.session.call(page::GetNavigationHistoryParams {}).await?;
        let at = history["currentIndex"].as_u64().unwrap_or_default() as usize;
        let wanted = if is_back { at.checked_sub(1) } else { Some(at + 1) };
        let Some(entry) = wanted.and_then(|wanted| history["entries"][wanted]["id"].as_i64())
        else {
            let side = if is_back { "earlier" } else { "later" };
            return Err(Obstacle::Fatal(
                ErrorKind::Navigation,
                format!("the history has no {side} page"),
            ));
        };
        let before = self.begin_leaving();
        self.session.call(page::NavigateToHistoryEntryParams::new(entry)).await?;
        Ok(Load::Revisit { before, needs_document: false })
    }

    /// Whether a popup has the document that it was opened for.
    pub async fn has_first_document(&self) -> bool {
        let has_arrived = || self.is_closed() || self.state().frames.arrivals().documents > 0;
        let asked = self.session.call(page::GetFrameTreeParams {});
        match select(asked, std::pin::pin!(self.until(has_arrived))).await {
            // The browser's name for the document that stands in until then.
            Either::Left((Ok(tree), _)) => {
                tree["frameTree"]["frame"]["url"] != ":" || has_arrived()
            }
            _ => has_arrived(),
        }
    }

    pub async fn navigate(&self, url: &str, referer: Option<&str>) -> Attempt<Load> {
        url.parse().iter().for_each(|url| self.group().app_origins.add(url));
        self.state().is_following_goto = true;
        let before = self.begin_leaving();
        let mut unanswered = StopOnDrop(Some(&self.session));
        let reply = self
            .session
            .call(NavigateParams {
                referrer: referer.map(str::to_owned),
                // Any other policy would cut the referer short, or leave it out.
                referrer_policy: referer.map(|_| page::ReferrerPolicy::UnsafeUrl),
                ..NavigateParams::new(url)
            })
            .await;
        unanswered.0 = None;
        let now = self.state().frames.arrivals();
        now.check_not_refused(before)?;
        let reply = reply.map_err(|error| match error {
            CdpError::Refused(reason) if !reason.contains("active page") => {
                Obstacle::Fatal(ErrorKind::Navigation, format!("{url}: {reason}"))
            }
            other => other.into(),
        })?;
        match (reply["errorText"].as_str().filter(|error| !error.is_empty()), reply.get("loaderId"))
        {
            (Some(error), _) => Err(navigation_failure(
                url,
                error,
                &reply,
                self.settings().profile.allowed_hosts.is_some(),
            )),
            (None, Some(_)) => Ok(Load::Requested { loader: text_at(&reply, "/loaderId") }),
            (None, None) => Ok(Load::Done),
        }
    }

    pub async fn write_document(&self, html: &str) -> Attempt<Load> {
        self.equip().await;
        let frame = self.main_world()?.frame;
        self.session.call(SetDocumentContentParams::new(frame, html)).await?;
        let mut state = self.state();
        state.frames.choose_main(false);
        state.network.document_replaced();
        state.needs_flush = true;
        Ok(Load::Written)
    }

    /// Succeeds once the present document has fired its `load` event.
    pub fn check_arrived(&self) -> Attempt<()> {
        let has_loaded = self.state().frames.main().is_some_and(|main| main.has_loaded);
        has_loaded.then_some(()).ok_or_else(not_loaded)
    }

    /// Succeeds once the `load` event has fired, in that document or in one that it redirected to.
    pub async fn check_loaded(&self, load: &Load) -> Attempt<()> {
        let has_loaded = match load {
            Load::Done => true,
            Load::Written => {
                self.main_world()?.call::<String>("readyState", Value::Null).await? == "complete"
            }
            Load::Revisit { before, needs_document } => {
                let is_leaving = self.is_leaving();
                let frames = &self.state().frames;
                let now = frames.arrivals();
                now.check_not_refused(*before)?;
                let has_document = now.documents > before.documents;
                if let Some(url) = frames.main().and_then(|main| main.unreachable.as_ref())
                    && has_document
                {
                    return Err(Obstacle::Fatal(
                        ErrorKind::Navigation,
                        format!("{url} could not be loaded"),
                    ));
                }
                (has_document || (!needs_document && !is_leaving && now.all > before.all))
                    && frames.main().is_some_and(|main| main.has_loaded)
            }
            Load::Requested { loader } => {
                let frames = &mut self.state().frames;
                frames.choose_main(true);
                frames.has_committed(loader) && frames.main().is_some_and(|main| main.has_loaded)
            }
        };
        self.state().is_following_goto &= !has_loaded;
        has_loaded.then_some(()).ok_or_else(not_loaded)
    }
}

impl Arrivals {
    fn check_not_refused(self, before: Self) -> Attempt<()> {
        let reason = "the page asked whether to leave it, and the dialog's handler dismissed that";
        (self.refused == before.refused)
            .then_some(())
            .ok_or_else(|| Obstacle::Fatal(ErrorKind::Navigation, reason.to_owned()))
    }
}

fn not_loaded() -> Obstacle {
    Obstacle::Pending("the page has not fired its load event".to_owned())
}

fn navigation_failure(url: &str, error: &str, reply: &Value, has_allow_list: bool) -> Obstacle {
    let reason = match error {
        _ if reply["isDownload"] == true => format!("{url} is a download, not a page"),
        "net::ERR_PROXY_CONNECTION_FAILED" if has_allow_list => {
            format!("{url}, or where it leads, is not on a host that `allowed_hosts` lists")
        }
        "net::ERR_ABORTED" => {
            format!("{url} gave no page: it has no content, or loading was stopped")
        }
        "net::ERR_CONNECTION_REFUSED" => format!("nothing is listening at {url} ({error})"),
        _ => format!("{url} could not be loaded ({error})"),
    };
    if TRANSIENT_ERRORS.contains(&error) {
        return Obstacle::Transient(ErrorKind::Navigation, reason);
    }
    Obstacle::Fatal(ErrorKind::Navigation, reason)
}
