//! What our HTTP clients share, and which URLs are on this machine.

#[cfg(any(feature = "providers", feature = "remote"))]
use serde_json::Value;
use url::{Host, Url};

pub(crate) fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

#[cfg(any(feature = "providers", feature = "remote"))]
pub(crate) fn client_for(url: &Url) -> reqwest::ClientBuilder {
    // A redirect would take a key or a screenshot to a host that nobody named.
    let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
    if is_local(url) { client.no_proxy() } else { client }
}

/// Without the address, which may hold credentials.
#[cfg(any(feature = "providers", feature = "remote"))]
pub(crate) fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let chain = std::iter::successors(Some(&error as &dyn std::error::Error), |it| (*it).source());
    chain.last().map(ToString::to_string).unwrap_or_default()
}

/// As a JSON merge patch does.
#[cfg(any(feature = "providers", feature = "remote"))]
pub(crate) fn merge(target: &mut Value, patch: &Value) {
    let (Some(fields), Some(changes)) = (target.as_object_mut(), patch.as_object()) else {
        return target.clone_from(patch);
    };
    for (name, change) in changes {
        match change {
            Value::Null => drop(fields.remove(name)),
            _ => merge(fields.entry(name).or_insert(Value::Null), change),
        }
    }
}
