//! CORS preflights of requests that a route matches.
//!
//! A mocked server cannot answer a preflight, and it comes before the handler has decided whether
//! to mock. So we grant it. If the request then goes to the network after all, the server must allow
//! it: the page's frame sends a trial request, whose preflight reaches the server and is
//! judged by the browser. The trial request itself is answered here, and never sent.

use std::collections::VecDeque;
use std::pin::pin;
use std::sync::atomic::Ordering::SeqCst;

use futures_util::FutureExt;
use futures_util::future::{Either, select};
use serde_json::{Value, json};

use super::world::text_at;
use super::{Group, Paused};
use crate::injected::bundle;
use crate::protocol::cdp::runtime::EvaluateParams;

/// Marks a trial request and its preflight. A fragment never reaches a server.
pub(super) const TRIAL_FRAGMENT: &str = "#mendwright-preflight";

/// How many grants and recent URLs a tab keeps. Few are needed, since a request follows its
/// preflight at once.
const GRANTS_KEPT: usize = 500;

/// A document that is being replaced rejects all of its requests, whatever the server has said. It
/// runs no more timers, so only a refusal in a document that stays gives `false`.
const SEND_TRIAL: &str = "({ url, options }) => fetch(url, options).then(
    () => true, () => new Promise(done => setTimeout(done, 0, false)))";

/// What a preflight has asked permission for.
pub(super) struct Preflight {
    url: String,
    method: String,
    header_names: Vec<String>,
    frame: String,
}

#[derive(Default)]
pub(super) struct Preflights {
    /// Those that we have granted, and whose requests have not come yet.
    granted: VecDeque<Preflight>,
    /// Once a preflight has been granted, every request is paused, so that no trial request can
    /// reach a server.
    pub has_granted_any: bool,
    /// Where the page has lately sent requests that include credentials.
    pub credentialed_urls: RecentUrls,
    /// Where it has lately sent a synchronous `XMLHttpRequest`.
    pub synchronous_urls: RecentUrls,
    /// How many trial requests are under way for synchronous requests that have already been sent.
    late_trials: usize,
}

#[derive(Default)]
pub(super) struct RecentUrls(VecDeque<String>);

impl RecentUrls {
    pub fn add(&mut self, url: &str) {
        self.0.drain(..self.0.len().saturating_sub(GRANTS_KEPT));
        self.0.push_back(url.split('#').next().unwrap_or_default().to_owned());
    }

    fn contains(&self, url: &str) -> bool {
        self.0.iter().any(|known| known == url)
    }
}

impl Group {
    /// Whether a server's answer to a preflight may yet fail the test.
    pub fn is_checking_preflight(&self) -> bool {
        self.tabs().iter().any(|tab| tab.state().interception.preflights.late_trials > 0)
    }
}

impl Paused {
    /// Deals with a preflight or a trial request, and gives back any other request.
    pub(super) fn handle_if_preflight(mut self, params: &Value) -> Option<Self> {
        let is_trial = params["request"]["urlFragment"] == TRIAL_FRAGMENT;
        let asked = self.sent.header("access-control-request-method");
        let asked = asked.filter(|_| self.sent.method == "OPTIONS").map(str::to_owned);
        let may_be_mocked = self
            .rules
            .iter()
            .any(|rule| rule.uses_left.load(SeqCst) > 0 && rule.pattern.is_match(&self.sent.url));
        match asked {
            Some(method) if may_be_mocked && !is_trial => {
                self.grant_preflight(method, text_at(params, "/frameId"));
            }
            Some(_) => self.release(),
            None if is_trial => drop(self.send_answer(204, Vec::new(), b"")),
            None => {
                self.granted_preflight = self.take_grant();
                return Some(self);
            }
        }
        None
    }

    fn grant_preflight(self, method: String, frame: String) {
        let names = self.sent.header("access-control-request-headers").unwrap_or_default();
        let headers = [
            ("access-control-allow-methods", method.as_str()),
            ("access-control-allow-headers", names),
            // The next such request may go to the network.
            ("access-control-max-age", "0"),
        ];
        let headers = headers.map(|(name, value)| (name.to_owned(), value.to_owned())).to_vec();
        let header_names =
            names.split(',').filter(|it| !it.is_empty()).map(str::to_owned).collect();
        let is_first = {
            let preflights = &mut self.tab.state().interception.preflights;
            preflights.granted.drain(..preflights.granted.len().saturating_sub(GRANTS_KEPT));
            let url = self.sent.url.clone();
            preflights.granted.push_back(Preflight { url, method, header_names, frame });
            !std::mem::replace(&mut preflights.has_granted_any, true)
        };
        if is_first {
            self.tab.send_routing();
        }
        drop(self.send_answer(204, headers, b""));
    }

    fn take_grant(&self) -> Option<Preflight> {
        let is_for_this = |it: &Preflight| {
            (&it.url, &it.method) == (&self.sent.url, &self.sent.method)
                && it.header_names.iter().all(|name| self.sent.header(name).is_some())
        };
        let granted = &mut self.tab.state().interception.preflights.granted;
        granted.remove(granted.iter().position(is_for_this)?)
    }

    /// If we have granted this request's preflight in the server's place, sends that preflight to
    /// the server. Returns false if the server refuses it.
    pub(super) async fn passes_real_preflight(&mut self) -> bool {
        let Some(preflight) = self.granted_preflight.take() else { return true };
        let is_refused = self.send_trial(preflight).boxed();
        // The page's report of a synchronous request may come after the browser has paused it.
        let turns_out_synchronous = pin!(self.tab.until(|| {
            self.tab.state().interception.preflights.synchronous_urls.contains(&self.original.url)
        }));
        let is_refused = match select(is_refused, turns_out_synchronous).await {
            Either::Left((is_refused, _)) => return !is_refused,
            Either::Right(((), is_refused)) => is_refused,
        };
        // The page can send the trial only once this request has ended.
        let (tab, refusal) = (self.tab.clone(), self.describe_refusal());
        tab.state().interception.preflights.late_trials += 1;
        self.tab.group().runtime.spawn(async move {
            if is_refused.await {
                tab.group().record.fault(refusal);
            }
            tab.state().interception.preflights.late_trials -= 1;
        });
        true
    }

    /// Has the request's frame send a trial request. Gives true if the server refuses its preflight.
    fn send_trial(&self, preflight: Preflight) -> impl Future<Output = bool> + use<> {
        let Preflight { method, header_names, frame, .. } = preflight;
        let mut headers = self.sent.headers.clone();
        headers.retain(|(name, _)| header_names.contains(name));
        let (tab, original_url) = (self.tab.clone(), self.original.url.clone());
        let trial_url = format!("{}{TRIAL_FRAGMENT}", self.sent.url);
        // The page reports only a request's first URL. After a redirect, a `cookie` header shows
        // that the request includes credentials.
        let has_cookie = self.original.header("cookie").is_some();
        // A shared worker's request has no frame, and is tried in that worker.
        let world = tab.state().frames.get(&frame).and_then(|frame| frame.own_world.clone());
        let session = world.as_ref().map_or(&self.session, |world| &world.session).clone();
        let evaluate = move |expression: String| {
            session.call(EvaluateParams {
                unique_context_id: world.as_ref().map(|world| world.unique_id.clone()),
                await_promise: Some(true),
                ..EvaluateParams::new(expression)
            })
        };
        async move {
            // The browser pauses a request independently of the page's report that it includes
            // credentials. That report has come once the page has answered any later command.
            let _ = evaluate("0".to_owned()).await;
            let has_credentials = has_cookie
                || tab.state().interception.preflights.credentialed_urls.contains(&original_url);
            let options = json!({
                "method": method,
                "headers": headers,
                "credentials": if has_credentials { "include" } else { "omit" },
                // Otherwise the start of a navigation may fail the trial, in a document that still
                // runs.
                "keepalive": true,
            });
            let trial = json!({ "url": trial_url, "options": options });
            let reply = evaluate(bundle::applied(SEND_TRIAL, &trial)).await;
            // A document that has gone cannot be asked, and has no use for the answer.
            reply.is_ok_and(|reply| reply["result"]["value"] == false)
        }
    }

    pub(super) fn describe_refusal(&self) -> String {
        format!("the server has refused the CORS preflight for {}", self.sent.url)
    }
}
