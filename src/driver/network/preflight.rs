//! Asks the real server about a CORS preflight that Mendwright has granted in the server's place.
//!
//! A *route* is a handler that a test sets for some URLs, and that may mock the response. A mocked
//! request may have no server to answer its preflight, and the preflight comes before the handler
//! has decided whether to mock the request. So Mendwright grants the preflight of any request that
//! a route matches.
//!
//! If the request then goes to the network after all, the real server must still allow it. To find
//! out, the request's frame sends a probe: a similar request, whose preflight reaches the server
//! and is judged by the browser. Mendwright answers the probe itself, so only the probe's preflight
//! is ever sent.
//!
//! None of this is needed in Firefox, which sends a preflight only after the request itself has
//! been let through.

use std::pin::pin;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Either, select};
use serde_json::json;

use super::interception::{GrantedPreflight, RequestOwner};
use crate::protocol::{Paused, RequestData, call_with_argument};

/// The URL fragment that marks a probe and its preflight. A fragment never reaches a server.
pub(in crate::driver) const PROBE_FRAGMENT: &str = "#mendwright-preflight";

/// The script that sends a probe, and gives `false` if the server refuses it. A document that is
/// being replaced rejects all of its requests, whatever the server has said. But such a document
/// runs no more timers, so the timer makes sure that only a real refusal gives `false`.
const SEND_PROBE: &str = "({ url, options }) => fetch(url, options).then(
    () => true, () => new Promise(done => setTimeout(done, 0, false)))";

/// The check of one granted preflight, for a request that is about to go to the network.
pub(super) struct PreflightCheck<'a> {
    pub owner: &'a Arc<dyn RequestOwner>,
    pub paused: &'a dyn Paused,
    /// The request as the page made it.
    pub original: &'a RequestData,
    /// The request with the changes that handlers have made.
    pub changed: &'a RequestData,
}

impl PreflightCheck<'_> {
    /// Returns false if the real server refuses the preflight.
    ///
    /// A synchronous request blocks its page, which can send the probe only after the request has
    /// ended. Such a request passes at once, and a refusal fails the test later.
    pub async fn passes(&self, preflight: GrantedPreflight) -> bool {
        let is_refused = self.send_probe(preflight);
        // Mendwright's script in the page reports which requests are synchronous. That report may
        // come after the browser has paused the request, so wait for the report and for the probe's
        // result at once.
        let turns_out_synchronous = pin!(self.owner.changes().until(|| {
            self.owner.interception().preflights().is_synchronous(&self.original.url)
        }));
        let is_refused = match select(is_refused, turns_out_synchronous).await {
            Either::Left((is_refused, _)) => return !is_refused,
            Either::Right(((), is_refused)) => is_refused,
        };
        let owner = Arc::clone(self.owner);
        let refusal = describe_refusal(&self.changed.url);
        owner.interception().preflights().late_probe_began();
        let task: BoxFuture<'static, ()> = Box::pin(async move {
            if is_refused.await {
                owner.record().faults.add(refusal);
            }
            owner.interception().preflights().late_probe_ended();
        });
        self.owner.runtime().spawn(task);
        true
    }

    /// Returns a future that has the request's frame send a probe, and that gives true if the
    /// server refuses the probe's preflight.
    fn send_probe(&self, preflight: GrantedPreflight) -> BoxFuture<'static, bool> {
        let GrantedPreflight { method, header_names, frame, .. } = preflight;
        let mut headers = self.changed.headers.clone();
        headers.retain(|(name, _)| header_names.contains(name));
        let owner = Arc::clone(self.owner);
        let original_url = self.original.url.clone();
        let probe_url = format!("{}{PROBE_FRAGMENT}", self.changed.url);
        // The page reports credentials only for a request's first URL. After a redirect, a `cookie`
        // header shows that the request includes credentials.
        let has_cookie = self.original.header("cookie").is_some();
        // A shared worker's request has no frame, so that worker sends the probe itself.
        let in_frame = owner.isolated_context(&frame).map(|document| document.realm);
        let sender = in_frame.or_else(|| self.paused.fallback_realm());
        let probe = async move {
            let Some(sender) = sender else { return false };
            // The page's report that the request includes credentials may come after the browser
            // has paused the request. The report has come once the page has answered any later
            // command, so send one that does nothing.
            let _ = sender.evaluate("0").await;
            let has_credentials =
                has_cookie || owner.interception().preflights().is_credentialed(&original_url);
            let options = json!({
                "method": method,
                "headers": headers,
                "credentials": if has_credentials { "include" } else { "omit" },
                // Without `keepalive`, the start of a navigation may fail the probe while the
                // document still runs timers, which would look like a refusal.
                "keepalive": true,
            });
            let argument = json!({ "url": probe_url, "options": options });
            let reply = sender.evaluate(&call_with_argument(SEND_PROBE, &argument)).await;
            // An error is no refusal: the document has gone, and has no use for the response.
            reply.is_ok_and(|reply| reply.into_value() == false)
        };
        probe.boxed()
    }
}

pub(super) fn describe_refusal(url: &str) -> String {
    format!("the server has refused the CORS preflight for {url}")
}
