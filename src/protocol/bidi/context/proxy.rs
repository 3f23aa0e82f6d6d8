//! Chooses a context's proxy: that of the `proxy` setting, or one that keeps the context from
//! reaching hosts that `allowed_hosts` does not list.
//!
//! `allowed_hosts` needs two means. A proxy that does not exist applies to every connection, those
//! of service workers included, but Firefox's exceptions to a proxy cannot name a port, and go by
//! the first URL of a redirect. So each request of a page is also paused, and failed if its URL is
//! not allowed.

use serde_json::{Value, json};

use crate::config::host_and_port;
use crate::protocol::interface::ContextSetup;

/// The top-level domain `invalid` is reserved, so that no host has this name.
const UNREACHABLE_PROXY: &str = "not-allowed.invalid:1080";

/// Returns the `proxy` of the command that creates a context, if the context needs one.
pub(super) fn for_context(setup: &ContextSetup) -> Option<Value> {
    let profile = &setup.settings.profile;
    let socks = |address: &str| json!({ "socksProxy": address, "socksVersion": 5 });
    let (mut proxy, exceptions) = match (&setup.allowed_hosts, &profile.proxy) {
        (Some(allowed_hosts), _) => (socks(UNREACHABLE_PROXY), allowed_hosts),
        (None, Some(proxy)) if proxy.is_socks => (socks(&proxy.address), &profile.proxy_bypass),
        (None, Some(proxy)) => (
            json!({ "httpProxy": proxy.address, "sslProxy": proxy.address }),
            &profile.proxy_bypass,
        ),
        (None, None) => return None,
    };
    let exception = |entry: &String| {
        // Firefox takes a name with a leading dot for all subdomains.
        host_and_port(entry).0.trim_start_matches('*').trim_matches(['[', ']']).to_lowercase()
    };
    proxy["proxyType"] = "manual".into();
    proxy["noProxy"] = exceptions.iter().map(exception).collect();
    Some(proxy)
}
