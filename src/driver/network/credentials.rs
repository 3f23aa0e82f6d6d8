//! Knows which origins belong to the app under test, and so may be sent the test's credentials.
//! Also collects the credentials that pages send, so that they can be redacted from the test's
//! output.

use std::collections::HashSet;
use std::sync::Mutex;

use url::{Origin, Url};

use crate::config::Settings;
use crate::driver::sorted_strings::SortedStrings;
use crate::protocol::Headers;
use crate::redact::is_credential;
use crate::sync::lock;

const CREDENTIALS_KEPT: usize = 500;

/// The headers whose value is a token, with or without a scheme such as `Bearer` before it.
const TOKEN_HEADERS: [&str; 6] = [
    "authorization",
    "proxy-authorization",
    "x-api-key",
    "x-auth-token",
    "x-csrf-token",
    "x-xsrf-token",
];

/// The origins of a test's servers, and the origins that the test has navigated to.
#[derive(Default)]
pub(crate) struct AppOrigins(Mutex<HashSet<Origin>>);

impl AppOrigins {
    pub fn add(&self, url: &Url) {
        lock(&self.0).insert(url.origin());
    }

    /// Returns whether `url` is on one of these origins, on the origin of `base_url`, or on an
    /// origin that the setting `app_origins` lists. In the first two cases, the https form of an
    /// http origin counts too if both use the default port.
    pub(in crate::driver) fn contains(&self, url: &str, settings: &Settings) -> bool {
        let Ok(url) = Url::parse(url) else { return false };
        let is_known = |url: &Url| {
            settings.base_url.as_ref().is_some_and(|base| base.origin() == url.origin())
                || lock(&self.0).contains(&url.origin())
        };
        // A server may redirect from http to https, so the same host over https is the app's too.
        let mut over_http = url.clone();
        let is_upgrade =
            url.port().is_none() && over_http.set_scheme("http").is_ok() && is_known(&over_http);
        is_known(&url)
            || is_upgrade
            || settings.profile.app_origins.iter().any(|pattern| pattern.matches(&url))
    }
}

/// The tokens and the credential cookies that a context's requests have carried.
#[derive(Default)]
pub(crate) struct SentCredentials(SortedStrings);

impl SentCredentials {
    /// Adds the credentials that are in a request's `headers`. Those beyond `CREDENTIALS_KEPT` are
    /// dropped.
    pub(in crate::driver) fn add_from_headers(&mut self, headers: &Headers) {
        let mut found = Vec::new();
        for (name, value) in headers {
            if TOKEN_HEADERS.contains(&name.as_str()) {
                found.push(value.split_once(' ').map_or(value.as_str(), |(_scheme, token)| token));
            } else if name == "cookie" {
                for cookie in value.split("; ") {
                    if let Some((name, value)) = cookie.split_once('=')
                        && is_credential(name, value)
                    {
                        found.push(value);
                    }
                }
            }
        }
        let room = CREDENTIALS_KEPT.saturating_sub(self.0.as_slice().len());
        found.truncate(room);
        for credential in found {
            self.0.insert(credential);
        }
    }

    /// Returns the credentials that have been collected since the last call, and forgets them.
    pub fn take(&mut self) -> Vec<String> {
        self.0.take()
    }
}
