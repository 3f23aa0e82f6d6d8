//! Keeps a context from reaching hosts that `allowed_hosts` does not list.
//!
//! Two means are needed. A proxy that does not exist applies to every connection, those of service
//! workers included, but Firefox's exceptions to a proxy cannot name a port, and go by the first
//! URL of a redirect. So each request of a page is also paused, and failed if its URL is not
//! allowed.

use serde_json::{Value, json};
use url::Url;

/// The top-level domain `invalid` is reserved, so that no host has this name.
const UNREACHABLE_PROXY: &str = "not-allowed.invalid:1080";

/// Splits an entry such as `*.example.com:8080` into its host and its port.
fn host_and_port(entry: &str) -> (&str, Option<u16>) {
    match entry.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse().ok()?))) {
        Some((host, port)) => (host, Some(port)),
        None => (entry, None),
    }
}

/// Returns the `proxy` for a context that may reach only these hosts.
pub(super) fn proxy_for(allowed_hosts: &[String]) -> Value {
    let exception = |entry: &String| {
        // Firefox takes a name with a leading dot for all subdomains.
        host_and_port(entry).0.trim_start_matches('*').trim_matches(['[', ']']).to_lowercase()
    };
    let exceptions = Vec::from_iter(allowed_hosts.iter().map(exception));
    json!({
        "proxyType": "manual",
        "socksProxy": UNREACHABLE_PROXY,
        "socksVersion": 5,
        "noProxy": exceptions,
    })
}

pub(in crate::protocol::bidi) fn is_allowed(allowed_hosts: &[String], url: &str) -> bool {
    let Ok(url) = Url::parse(url) else { return false };
    let Some(actual) = url.host_str() else { return true };
    allowed_hosts.iter().any(|entry| {
        let entry = entry.to_lowercase();
        let (host, port) = host_and_port(&entry);
        let is_host = host.strip_prefix('*').map_or(host == actual, |end| actual.ends_with(end));
        is_host && port.is_none_or(|port| Some(port) == url.port_or_known_default())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_may_have_a_port_and_may_cover_subdomains() {
        let allowed = ["a.test", "*.B.test", "c.test:80", "[::1]:81", "[::2]"].map(str::to_owned);
        for url in [
            "https://a.test:9/",
            "http://x.b.test/",
            "http://c.test/",
            "http://[::1]:81/",
            "http://[::2]/",
        ] {
            assert!(is_allowed(&allowed, url), "{url}");
        }
        for url in [
            "http://x.a.test/",
            "http://b.test/",
            "http://xb.test/",
            "https://c.test/",
            "http://[::1]/",
        ] {
            assert!(!is_allowed(&allowed, url), "{url}");
        }
    }
}
