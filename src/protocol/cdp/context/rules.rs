//! Sends the rules of a context or a page to every target (page, frame in another process, or
//! worker) that they concern.

use std::time::Duration;

use serde_json::json;

use super::emulation;
use super::state::{CdpContext, CdpPage, Target, TargetKind};
use crate::protocol::cdp::commands::emulation::{
    SetCpuThrottlingRateParams, SetGeolocationOverrideParams,
};
use crate::protocol::cdp::commands::{fetch, network, page};
use crate::protocol::cdp::{PendingReply, Session, runtime};
use crate::protocol::interface::{
    DeclaredRules, EXPOSED_BINDING, Headers, InterceptionRule, MediaRule, NetworkConditions, Reply,
    Rule,
};
use crate::sync::{join_all, lock};

/// How long to wait for workers to confirm a change. A worker that is busy computing, or that the
/// browser has stopped, does not answer.
const WORKER_ANSWER_TIME: Duration = Duration::from_millis(500);

/// A pattern that matches no request.
const NO_REQUEST: &str = "none:";

/// Stores a rule for the context, or for one `page` of it, and sends it to the present targets.
pub(in crate::protocol::cdp) fn declare(
    context: &CdpContext,
    page: Option<&CdpPage>,
    rule: Rule,
) -> Reply<()> {
    // This lock is held while the commands are sent, so that an older rule cannot overtake a newer.
    let of_context = &mut *lock(&context.rules);
    let is_change = match page {
        Some(page) => lock(&page.rules).add(&rule, of_context),
        None => of_context.add(&rule, &DeclaredRules::default()),
    };
    let reply = is_change.then(|| send_to_present_targets(context, page, &rule));
    let mut of_page = page.map(|page| lock(&page.rules));
    let own_rules = of_page.as_deref_mut().unwrap_or(of_context);
    match reply {
        Some(reply) => own_rules.keep_reply(&rule, reply),
        None => own_rules.last_reply_to(&rule),
    }
}

/// Sends a rule to the present targets that it concerns. Workers are waited for only briefly, and
/// their errors are ignored.
fn send_to_present_targets(context: &CdpContext, page: Option<&CdpPage>, rule: &Rule) -> Reply<()> {
    let mut from_documents = Vec::new();
    let mut from_workers = Vec::new();
    for target in lock(&context.targets).iter() {
        let follows_rule = match (page, &target.page) {
            (Some(page), _) => target.page_id() == Some(&page.id),
            (None, Some(own_page)) => !lock(&own_page.rules).replaces(rule),
            (None, None) => true,
        };
        if follows_rule {
            let has_documents = target.kind.has_documents();
            let replies = if has_documents { &mut from_documents } else { &mut from_workers };
            replies.extend(send(context, target, rule));
        }
    }
    Box::pin(async move {
        let _ = tokio::time::timeout(WORKER_ANSWER_TIME, join_all(from_workers)).await;
        for reply in from_documents {
            // A frame or a page may crash or close at any time, and then does not need the change.
            if let Err(error) = reply.await
                && !error.is_target_gone()
            {
                return Err(error);
            }
        }
        Ok(())
    })
}

/// Sends all the rules that are in force to a target that is being set up.
pub(super) fn send_to_new_target(context: &CdpContext, target: &Target) {
    let of_context = lock(&context.rules);
    let rules = match &target.page {
        Some(page) => of_context.clone().with_page_rules(&lock(&page.rules)),
        None => of_context.clone(),
    };
    let require = |what, rule: Rule| {
        for reply in send(context, target, &rule) {
            target.require(what, reply);
        }
    };
    if rules.has_exposed_functions {
        require("exposed functions", Rule::ExposedFunctions);
    }
    for source in [rules.clock.as_slice(), &rules.scripts].concat() {
        require("an init script or the clock", Rule::Script { source, runs_now: true });
    }
    let settings = &context.setup.settings;
    if !settings.profile.is_for_person {
        require("the viewport", Rule::Viewport(rules.viewport.unwrap_or(settings.viewport)));
        let media = rules.media.unwrap_or(MediaRule::of(settings));
        require("the colour scheme and reduced motion", Rule::Media(media));
    }
    if let Some(interception) = rules.interception.filter(|rule| !rule.patterns.is_empty()) {
        require("routes and credentials", Rule::Interception(interception));
    }
    if let Some(headers) = rules.headers.filter(|headers| !headers.is_empty()) {
        require("`extra_http_headers`", Rule::Headers(headers));
    }
    if rules.network != NetworkConditions::default() {
        require("`offline` and throttling", Rule::Network(rules.network));
    }
    if let Some(rate) = rules.cpu_slowdown {
        require("throttling", Rule::CpuSlowdown(rate));
    }
    if let Some(position) = rules.geolocation {
        require("`geolocation`", Rule::Geolocation(position));
    }
}

/// Sends one rule to one target, unless the rule does not apply to that kind of target.
fn send(context: &CdpContext, target: &Target, rule: &Rule) -> Vec<PendingReply> {
    let session = &target.session;
    let reply = match rule {
        Rule::Headers(headers) => send_headers(session, headers),
        // A dedicated worker is sent only the headers. Its page's other rules apply to it anyway.
        _ if target.kind == TargetKind::Worker => return Vec::new(),
        Rule::Network(conditions) => send_network_conditions(session, conditions),
        Rule::Interception(interception) => return send_interception(session, interception),
        // The remaining rules are for documents.
        _ if target.kind == TargetKind::SharedWorker => return Vec::new(),
        Rule::Script { source, runs_now } => send_script(session, source, *runs_now),
        // A session keeps every clock script that it has been sent and runs them in order, so the
        // last one wins.
        Rule::Clock(source) => send_script(session, source, true),
        Rule::ExposedFunctions => session.call(runtime::AddBindingParams::new(EXPOSED_BINDING)),
        Rule::Viewport(_) if target.kind == TargetKind::Frame => return Vec::new(),
        Rule::Viewport(size) => emulation::send_screen(session, *size, &context.setup.settings),
        Rule::CpuSlowdown(rate) => session.call(SetCpuThrottlingRateParams::new(*rate)),
        Rule::Media(media) => emulation::send_media(session, *media),
        Rule::Geolocation([latitude, longitude]) => session.call(SetGeolocationOverrideParams {
            latitude: Some(*latitude),
            longitude: Some(*longitude),
            accuracy: Some(0.0),
            ..Default::default()
        }),
    };
    vec![reply]
}

fn send_headers(session: &Session, headers: &Headers) -> PendingReply {
    let mut by_name = serde_json::Map::new();
    for (name, value) in headers {
        by_name.insert(name.clone(), value.as_str().into());
    }
    session.call(network::SetExtraHttpHeadersParams::new(network::Headers::new(by_name)))
}

fn send_network_conditions(session: &Session, conditions: &NetworkConditions) -> PendingReply {
    let bytes_per_second = |kbps: Option<u32>| kbps.map_or(-1.0, |kbps| f64::from(kbps) * 125.0);
    let conditions = json!({
        "offline": conditions.is_offline,
        "latency": conditions.throttle.latency.as_secs_f64() * 1000.0,
        "downloadThroughput": bytes_per_second(conditions.throttle.download_kbps),
        "uploadThroughput": bytes_per_second(conditions.throttle.upload_kbps),
    });
    session.call_by_name("Network.emulateNetworkConditions", conditions)
}

fn send_interception(session: &Session, rule: &InterceptionRule) -> Vec<PendingReply> {
    // Interception is never turned off, since that would release the requests that are paused.
    // `NO_REQUEST` keeps the list from being empty.
    let mut patterns = Vec::new();
    for url in [rule.patterns.as_slice(), &[NO_REQUEST.to_owned()]].concat() {
        patterns.push(fetch::RequestPattern { url_pattern: Some(url), ..Default::default() });
    }
    // A shared worker's requests can be paused only if interception is on for that worker when its
    // script arrives. The browser reports the worker first and then requests the script, with the
    // type `Other`. Pausing that request keeps the script from overtaking the worker's set-up.
    if !rule.patterns.is_empty() {
        let resource_type = Some(network::ResourceType::Other);
        patterns.push(fetch::RequestPattern { resource_type, ..Default::default() });
    }
    let enable = fetch::EnableParams {
        patterns: Some(patterns),
        handle_auth_requests: Some(rule.answers_challenges),
    };
    vec![
        session.call(enable),
        // The cache and service workers would answer a request before a route has seen it.
        session.call(network::SetCacheDisabledParams::new(rule.has_routes)),
        session.call(network::SetBypassServiceWorkerParams::new(rule.has_routes)),
    ]
}

fn send_script(session: &Session, source: &str, runs_now: bool) -> PendingReply {
    session.call(page::AddScriptToEvaluateOnNewDocumentParams {
        run_immediately: Some(runs_now),
        ..page::AddScriptToEvaluateOnNewDocumentParams::new(source)
    })
}
