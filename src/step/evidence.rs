//! What a test keeps of its pages: pictures, the console and the network, all without credentials.

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::time::timeout;

use super::Stage;
use crate::driver::{self, BrowserContext, BrowserPage};
use crate::record::format::{Logged, Transferred};
use crate::sync::lock;

/// A page that has hung draws nothing, and its failure should not wait long for that.
const SCREENSHOT_TIME: Duration = Duration::from_secs(3);
const COOKIE_TIME: Duration = Duration::from_secs(1);

#[derive(Clone, Default)]
pub(super) struct Activity {
    console: Vec<Logged>,
    network: Vec<Transferred>,
}

impl Stage {
    /// Makes secrets of the cookies and tokens in use. It goes before anything is shown or stored.
    pub async fn learn_credentials(&self) {
        for venue in self.venues() {
            let stored = timeout(
                COOKIE_TIME,
                driver::context::credentials_in_cookies(&venue.browser_context),
            )
            .await
            .unwrap_or_default();
            let sent = venue.browser_context.sent_credentials().take();
            self.record.keep_tokens(stored.into_iter().chain(sent));
        }
    }

    /// The screen, with any secret that it shows blanked.
    pub(super) async fn picture_of(&self, page: &BrowserPage) -> Option<Vec<u8>> {
        self.learn_credentials().await;
        let picture = async {
            match self.record.has_secrets() {
                true => driver::screenshot::masked_viewport(page, &self.masks(), &self.record)
                    .await
                    .map(|screen| screen.png),
                false => driver::screenshot::viewport(page).await,
            }
        };
        timeout(SCREENSHOT_TIME, picture).await.ok()?.ok()
    }

    /// Saves a screenshot of the tab that was used last, or says why there is none.
    pub async fn keep_screenshot(
        &self,
        step: Option<u32>,
        mark: Option<[f64; 4]>,
    ) -> Result<PathBuf, String> {
        self.record.evidence_kept();
        let page = lock(&self.last_used).clone().ok_or("no page has been used")?;
        let png = self.picture_of(&page).await.ok_or("the page drew none")?;
        self.record.logbook.keep_picture(step, "screen", &png, mark);
        let number = self.failures.fetch_add(1, Ordering::Relaxed) + 1;
        self.record.logbook.keep_evidence(&format!("failure-{number}.png"), &png)
    }

    /// For a test that has passed, and is traced all the same.
    pub async fn keep_last_picture(&self) {
        let page = lock(&self.last_used).clone().filter(|_| self.record.logbook.traces_all());
        if let Some(page) = page
            && let Some(png) = self.picture_of(&page).await
        {
            self.record.logbook.keep_picture(None, "screen", &png, None);
        }
    }

    /// Whether a server has closed the connection of a request without a whole answer.
    pub fn has_dropped_request(&self) -> bool {
        const ERRORS: [&str; 5] = [
            "net::ERR_CONNECTION_CLOSED",
            "net::ERR_CONNECTION_RESET",
            "net::ERR_EMPTY_RESPONSE",
            "net::ERR_HTTP2_PROTOCOL_ERROR",
            "net::ERR_SOCKET_NOT_CONNECTED",
        ];
        let venues = self.venues();
        let mut exchanges = venues.iter().flat_map(|venue| venue.browser_context.requests());
        exchanges.any(|it| it.error().is_some_and(|error| ERRORS.contains(&error.as_str())))
    }

    /// For a context that is about to close.
    pub(super) fn keep_activity(&self, context: &BrowserContext) {
        let sent = context.sent_credentials().take();
        self.record.keep_tokens(sent);
        if self.record.logbook.may_trace() {
            self.add_activity(context, &mut lock(&self.past));
        }
    }

    fn add_activity(&self, context: &BrowserContext, activity: &mut Activity) {
        let time_of = |moment| self.record.logbook.time_of(moment);
        let messages = context.console_entries().into_iter();
        activity.console.extend(messages.map(|it| Logged {
            at: time_of(it.at),
            level: it.level,
            text: it.text,
        }));
        activity.network.extend(context.requests().iter().map(|exchange| Transferred {
            at: time_of(exchange.began),
            duration:
                exchange.ended.get().map(|ended| (*ended - exchange.began).as_millis() as u64),
            method: exchange.sent.method.clone(),
            url: exchange.sent.url.clone(),
            kind: exchange.sent.resource_type.clone(),
            status: exchange.received.get().map(|received| received.status),
            error: exchange.error().cloned(),
        }));
    }

    /// Brings the trace's console and network up to date.
    pub fn gather_activity(&self) {
        let mut activity = lock(&self.past).clone();
        self.venues()
            .iter()
            .for_each(|venue| self.add_activity(&venue.browser_context, &mut activity));
        activity.console.sort_by_key(|message| message.at);
        activity.network.sort_by_key(|request| request.at);
        self.record
            .logbook
            .trace(|trace| (trace.console, trace.network) = (activity.console, activity.network));
    }

    pub(super) fn save_trace(&self) {
        if self.record.logbook.may_trace() {
            self.gather_activity();
            self.record.logbook.save_trace();
        }
    }
}
