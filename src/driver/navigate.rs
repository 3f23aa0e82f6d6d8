//! Loads documents into the main frame.

use serde_json::Value;

use super::world::text_at;
use super::{Attempt, Obstacle, Tab};
use crate::cdp::protocol::page::{NavigateParams, SetDocumentContentParams, StopLoadingParams};
use crate::cdp::{CdpError, Session};
use crate::error::ErrorKind;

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
    pub async fn navigate(&self, url: &str) -> Attempt<Load> {
        {
            // What the browser does next is not the last input's doing.
            let mut state = self.state();
            state.network.document_replaced();
            state.needs_flush = true;
        }
        let mut unanswered = StopOnDrop(Some(&self.session));
        let reply = self.session.call(NavigateParams::new(url)).await;
        unanswered.0 = None;
        let reply = reply.map_err(|error| match error {
            CdpError::Refused(reason) if !reason.contains("active page") => {
                Obstacle::Fatal(ErrorKind::Navigation, format!("{url}: {reason}"))
            }
            other => other.into(),
        })?;
        match (reply["errorText"].as_str().filter(|error| !error.is_empty()), reply.get("loaderId"))
        {
            (Some(error), _) => Err(navigation_failure(url, error, &reply)),
            (None, Some(_)) => Ok(Load::Requested { loader: text_at(&reply, "/loaderId") }),
            (None, None) => Ok(Load::Done),
        }
    }

    pub async fn write_document(&self, html: &str) -> Attempt<Load> {
        let frame = self.main_world()?.frame;
        self.session.call(SetDocumentContentParams::new(frame, html)).await?;
        let mut state = self.state();
        state.frames.choose_main(false);
        state.network.document_replaced();
        state.needs_flush = true;
        Ok(Load::Written)
    }

    /// Succeeds once the `load` event has fired, in that document or in one that it redirected to.
    pub async fn check_loaded(&self, load: &Load) -> Attempt<()> {
        let has_loaded = match load {
            Load::Done => true,
            Load::Written => {
                self.main_world()?.call::<String>("readyState", Value::Null).await? == "complete"
            }
            Load::Requested { loader } => {
                let frames = &mut self.state().frames;
                frames.choose_main(true);
                frames.has_committed(loader) && frames.main().is_some_and(|main| main.has_loaded)
            }
        };
        let pending = || Obstacle::Pending("the page has not fired its load event".to_owned());
        has_loaded.then_some(()).ok_or_else(pending)
    }
}

fn navigation_failure(url: &str, error: &str, reply: &Value) -> Obstacle {
    let reason = match error {
        _ if reply["isDownload"] == true => format!("{url} is a download, not a page"),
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
