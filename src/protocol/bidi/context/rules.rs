//! Sends the rules of a context or a page to Firefox, which applies them to later pages by itself.

use std::sync::atomic::Ordering::SeqCst;

use serde_json::{Value, json};

use super::scripts;
use crate::config::ViewportSize;
use crate::protocol::bidi::connection::{all_done, unsupported};
use crate::protocol::bidi::network::header_list;
use crate::protocol::bidi::state::{BidiContext, BidiPage};
use crate::protocol::interface::{
    DeclaredRules, MediaRule, NetworkThrottle, ProtocolError, Reply, Rule, ready,
};
use crate::sync::lock;

/// Stores a rule for the context, or for one `page` of it, and sends it to the browser.
pub(in crate::protocol::bidi) fn declare(
    context: &BidiContext,
    page: Option<&BidiPage>,
    rule: Rule,
) -> Reply<()> {
    if matches!(rule, Rule::Network(network) if network.throttle != NetworkThrottle::default()) {
        return ready(Err(unsupported("throttling the network")));
    }
    // This lock is held while the commands are sent, so that an older rule cannot overtake a newer.
    let of_context = &mut *lock(&context.rules);
    let is_change = match page {
        Some(page) => lock(&page.rules).add(&rule, of_context),
        None => of_context.add(&rule, &DeclaredRules::default()),
    };
    let replies = send(context, page, rule.clone(), is_change);
    let mut of_page = page.map(|page| lock(&page.rules));
    let own_rules = of_page.as_deref_mut().unwrap_or(of_context);
    match replies.is_empty() {
        true => own_rules.last_reply_to(&rule),
        false => own_rules.keep_reply(&rule, all_done(replies)),
    }
}

/// Sends the commands that `rule` needs. `is_change` is false if an equal rule is in force.
fn send(
    context: &BidiContext,
    page: Option<&BidiPage>,
    rule: Rule,
    is_change: bool,
) -> Vec<Reply<Value>> {
    let configure = |method, mut params: Value| match page {
        Some(page) => {
            params["contexts"] = [page.id.as_str()].into();
            context.call(method, params)
        }
        None => context.configure(method, params),
    };
    match rule {
        // Firefox can bypass the cache for a page, but not for a context. So a page needs this
        // even if its rule is the same as its context's.
        Rule::Interception(interception) => {
            let mut replies = Vec::new();
            if !interception.patterns.is_empty() {
                replies.extend(pause_requests(context));
            }
            let bypasses = interception.has_routes;
            if page.is_some_and(|page| page.bypasses_cache.swap(bypasses, SeqCst) != bypasses) {
                let behavior =
                    json!({ "cacheBehavior": if bypasses { "bypass" } else { "default" } });
                replies.push(configure("network.setCacheBehavior", behavior));
            }
            replies
        }
        _ if !is_change => Vec::new(),
        Rule::Script { source, runs_now } => {
            scripts::add_test_script(context, page, &source, runs_now)
        }
        // Firefox keeps every clock script and runs them in order, so the last one wins.
        Rule::Clock(source) => scripts::add_test_script(context, page, &source, true),
        Rule::ExposedFunctions => scripts::add_exposed_binding(context, page),
        Rule::Headers(headers) => {
            vec![configure("network.setExtraHeaders", json!({ "headers": header_list(&headers) }))]
        }
        Rule::Network(network) => {
            let conditions = network.is_offline.then(|| json!({ "type": "offline" }));
            vec![configure(
                "emulation.setNetworkConditions",
                json!({ "networkConditions": conditions }),
            )]
        }
        Rule::CpuSlowdown(_) => vec![ready(Err(unsupported("throttling the processor")))],
        Rule::Geolocation([latitude, longitude]) => {
            let position = json!({ "latitude": latitude, "longitude": longitude, "accuracy": 0 });
            vec![configure("emulation.setGeolocationOverride", json!({ "coordinates": position }))]
        }
        Rule::Viewport(size) => {
            let viewport = json!({ "viewport": size_as_json(size) });
            let screen = json!({ "screenArea": size_as_json(size) });
            let mut replies = vec![configure("emulation.setScreenSettingsOverride", screen)];
            replies.extend(page.map(|page| page.call("browsingContext.setViewport", viewport)));
            replies
        }
        Rule::Media(wanted) => {
            let outcome = check_media(wanted, MediaRule::of(&context.setup.settings));
            vec![ready(outcome.map(|()| Value::Null))]
        }
    }
}

pub(super) fn size_as_json(ViewportSize { width, height }: ViewportSize) -> Value {
    json!({ "width": width, "height": height })
}

/// Has the browser pause every request until the context closes, unless it does so already. Firefox
/// could pause the requests of single pages, but would then miss a popup's first ones.
pub(super) fn pause_requests(context: &BidiContext) -> Option<Reply<Value>> {
    let params = r#"{"phases":["beforeRequestSent"]}"#;
    (!context.is_intercepting.swap(true, SeqCst)).then(|| {
        scripts::add_until_closed(
            context,
            "network.addIntercept",
            params,
            "network.removeIntercept",
        )
    })
}

/// Fails unless the browser has been started with the media that are `wanted`.
pub(super) fn check_media(wanted: MediaRule, of_browser: MediaRule) -> Result<(), ProtocolError> {
    let setting = if wanted.media_type.is_some_and(|name| name != "screen") {
        return Err(unsupported("emulating a media type such as `print`"));
    } else if wanted.color_scheme != of_browser.color_scheme {
        "color_scheme"
    } else if wanted.reduced_motion != of_browser.reduced_motion {
        "reduced_motion"
    } else {
        return Ok(());
    };
    Err(unsupported(format!("changing `{setting}` within a test, and not in its settings,")))
}
