//! The DevTools protocol sessions that belong to one page, or to the shared workers of one context.
//!
//! A page has a session of its own, and a further session for each worker and for each frame that
//! runs in another process. Every session must be set up separately, and this file also keeps the
//! browser's answers to those set-up commands.

use futures_util::FutureExt;

use super::{Attempt, Obstacle};
use crate::error::ErrorKind;
use crate::protocol::cdp::{CdpError, PendingReply, Session};

/// What a session is attached to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SessionKind {
    Page,
    /// A frame that runs in another process than its parent.
    Frame,
    /// A dedicated worker.
    Worker,
    /// A service worker or a shared worker, which belongs to the context and not to a page.
    SharedWorker,
}

impl SessionKind {
    pub fn has_documents(self) -> bool {
        matches!(self, Self::Page | Self::Frame)
    }
}

/// The browser's answers to setting a page's time zone and locale. Only the browser knows which
/// names are valid.
pub(super) struct TimezoneAndLocaleReplies {
    pub timezone: PendingReply,
    pub locale: PendingReply,
}

#[derive(Default)]
pub(super) struct Sessions {
    attached: Vec<(Session, SessionKind)>,
    /// The set-up commands whose answers have not been checked, each with a description of what the
    /// command sets up.
    required_commands: Vec<(&'static str, PendingReply)>,
    /// The error message for the first set-up command that the browser has refused.
    setup_failure: Option<String>,
    region_answers: Option<TimezoneAndLocaleReplies>,
}

impl Sessions {
    pub fn add(&mut self, session: Session, kind: SessionKind) {
        self.attached.push((session, kind));
    }

    pub fn remove(&mut self, session: &Session) {
        self.attached.retain(|(known, _)| known != session);
    }

    pub fn all(&self) -> Vec<(Session, SessionKind)> {
        self.attached.clone()
    }

    /// Returns the sessions of workers of any kind.
    pub fn workers(&self) -> Vec<Session> {
        let workers = self.attached.iter().filter(|(_, kind)| !kind.has_documents());
        workers.map(|(session, _)| session.clone()).collect()
    }

    pub fn kind_of(&self, session: &Session) -> Option<SessionKind> {
        self.attached.iter().find(|(known, _)| known == session).map(|(_, kind)| *kind)
    }

    /// Keeps the answer to a set-up command, so that [`Self::check_setup`] fails if the browser
    /// refuses the command. `what` names the setting or the feature in that error.
    pub fn require(&mut self, what: &'static str, answer: PendingReply) {
        self.required_commands.push((what, answer));
    }

    /// Fails if the browser has refused a required set-up command, unless it refused because the
    /// frame's document has gone. Does not wait for answers.
    pub fn check_setup(&mut self) -> Attempt<()> {
        self.required_commands.retain_mut(|(what, answer)| {
            let Some(outcome) = answer.now_or_never() else { return true };
            // Only a refusal that converts to `Fatal` is a failure of the set-up. Any other refusal
            // means that the frame's document has gone, and so needs no set-up.
            if let Err(refusal @ CdpError::Refused(_)) = outcome
                && let Obstacle::Fatal(_, reason) = refusal.into()
            {
                let report = format!("the browser refused to set up {what} for a page: {reason}");
                self.setup_failure.get_or_insert(report);
            }
            false
        });
        match &self.setup_failure {
            Some(report) => Err(Obstacle::Fatal(ErrorKind::Browser, report.clone())),
            None => Ok(()),
        }
    }

    pub fn keep_region_answers(&mut self, answers: TimezoneAndLocaleReplies) {
        self.region_answers = Some(answers);
    }

    pub fn take_region_answers(&mut self) -> Option<TimezoneAndLocaleReplies> {
        self.region_answers.take()
    }
}
