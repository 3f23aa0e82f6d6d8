//! Helpers for URLs, and for the HTTP clients: those for AI providers, for remote browsers and for
//! a test's own requests.

#[cfg(any(feature = "providers", feature = "remote"))]
use serde_json::Value;
use url::{Host, Url};

/// Returns whether `url` points at this machine: at `localhost`, a loopback address or `0.0.0.0`.
pub(crate) fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

/// Returns the origin of `url`, or `None` if the text is not an absolute URL.
pub(crate) fn origin_of(url: &str) -> Option<url::Origin> {
    Url::parse(url).ok().map(|url| url.origin())
}

/// Returns `url` without its `#` and what follows, as it is in a request.
pub(crate) fn without_fragment(url: &str) -> &str {
    url.split('#').next().unwrap_or_default()
}

/// Returns a builder for a client that will send requests to `url`. The client follows no
/// redirects, and uses no proxy if `url` is on this machine.
#[cfg(any(feature = "providers", feature = "remote", feature = "request"))]
pub(crate) fn client_builder_for(url: &Url) -> reqwest::ClientBuilder {
    // Following a redirect could send an API key or a screenshot to a host that the user never
    // named.
    let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
    if is_local(url) { client.no_proxy() } else { client }
}

/// Returns the message of the innermost cause of `error`. The URL is left out, because it may hold
/// credentials.
#[cfg(any(feature = "providers", feature = "remote", feature = "request"))]
pub(crate) fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let chain =
        std::iter::successors(Some(&error as &dyn std::error::Error), |cause| (*cause).source());
    chain.last().map(ToString::to_string).unwrap_or_default()
}

/// Applies `patch` to `target` like a JSON merge patch: objects are merged field by field, `null`
/// removes a field, and any other value replaces the old one.
#[cfg(any(feature = "providers", feature = "remote"))]
pub(crate) fn merge_json(target: &mut Value, patch: &Value) {
    let (Some(fields), Some(changes)) = (target.as_object_mut(), patch.as_object()) else {
        return target.clone_from(patch);
    };
    for (name, change) in changes {
        match change {
            Value::Null => drop(fields.remove(name)),
            _ => merge_json(fields.entry(name).or_insert(Value::Null), change),
        }
    }
}
