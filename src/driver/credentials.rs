//! Which origins belong to the app under test, and which headers only those may get.

use std::collections::HashSet;
use std::sync::Mutex;

use url::{Origin, Url};

use super::exchange::Headers;
use super::tab::Tracker;
use super::{Group, Sent};
use crate::config::OriginPattern;
use crate::redact::{has_credential_name, looks_like_token};
use crate::sync::lock;

/// The starts of the names of standard headers that hold no credential, whatever their values look
/// like.
const HARMLESS_HEADERS: [&str; 7] =
    ["accept", "cache-control", "content-", "origin", "trace", "user-agent", "x-forwarded-"];

/// The origins of a test's servers, and those that it has navigated to.
#[derive(Default)]
pub(crate) struct AppOrigins(Mutex<HashSet<Origin>>);

impl AppOrigins {
    pub fn add(&self, url: &Url) {
        lock(&self.0).insert(url.origin());
    }
}

/// The headers that a test has set for a tab and its context.
#[derive(Default)]
pub(super) struct ExtraHeaders {
    pub for_all_origins: Headers,
    /// These hold credentials.
    pub for_app_only: Headers,
}

impl Group {
    /// Whether `url` is on one of the app's origins.
    pub(super) fn belongs_to_app(&self, url: &str) -> bool {
        let Ok(url) = Url::parse(url) else { return false };
        let is_known = |url: &Url| {
            self.settings.base_url.as_ref().is_some_and(|base| base.origin() == url.origin())
                || lock(&self.app_origins.0).contains(&url.origin())
        };
        // A server may redirect from http to https, so the same host over https is the app's too.
        let mut over_http = url.clone();
        let is_upgrade =
            url.port().is_none() && over_http.set_scheme("http").is_ok() && is_known(&over_http);
        is_known(&url)
            || is_upgrade
            || self.settings.profile.app_origins.iter().any(|pattern| pattern.matches(&url))
    }
}

impl Tracker {
    /// The tab's headers replace those of the same name in its context.
    pub(super) fn extra_headers(&self) -> ExtraHeaders {
        let mut all = Headers::new();
        for rules in [&self.group.rules, &self.rules] {
            for (name, value) in lock(rules).headers.clone() {
                set_header(&mut all, name.to_lowercase(), value);
            }
        }
        let (record, profile) = (&self.group.record, &self.group.settings.profile);
        let mut headers = ExtraHeaders::default();
        for (name, value) in all {
            let token = value.split_once(' ').map_or(value.as_str(), |(_scheme, token)| token);
            let is_named_credential = name == "cookie" || has_credential_name(&name);
            if is_named_credential {
                record.keep_tokens([token.to_owned()]);
            }
            let is_harmless = HARMLESS_HEADERS.iter().any(|start| name.starts_with(start));
            let is_credential = is_named_credential
                || (looks_like_token(token) && !is_harmless)
                || record.mask(&value) != value;
            match is_credential && !profile.app_origins.contains(&OriginPattern::Any) {
                true => headers.for_app_only.push((name, value)),
                false => headers.for_all_origins.push((name, value)),
            }
        }
        headers
    }

    /// The headers that only the app's origins get. A service worker sends requests for the pages,
    /// and so has theirs.
    pub(super) fn credential_headers(&self) -> Headers {
        let pages = if self.id.is_empty() { self.group.tabs() } else { Vec::new() };
        let of_pages = pages.iter().flat_map(|tab| tab.tracker.extra_headers().for_app_only);
        self.extra_headers().for_app_only.into_iter().chain(of_pages).collect()
    }

    /// Gives a request to the app the headers that no other origin gets. Each hop of a redirect is
    /// a request of its own, so they do not follow one to another origin.
    pub(super) fn add_credentials(&self, sent: &mut Sent) {
        let credentials = self.credential_headers();
        if !credentials.is_empty() && self.group.belongs_to_app(&sent.url) {
            for (name, value) in credentials {
                let value = match sent.header("cookie").filter(|_| name == "cookie") {
                    Some(own_cookies) => format!("{own_cookies}; {value}"),
                    None => value,
                };
                set_header(&mut sent.headers, name, value);
            }
        }
    }

    /// For a request that a route sends to `url` instead of where the page has sent it.
    pub(super) fn remove_credentials_unless_for_app(&self, url: &str, headers: &mut Headers) {
        if !self.group.belongs_to_app(url) {
            for (name, value) in self.credential_headers() {
                headers.retain(|sent| sent.0 != name || !sent.1.ends_with(&value));
            }
        }
    }
}

fn set_header(headers: &mut Headers, name: String, value: String) {
    headers.retain(|(known, _)| *known != name);
    headers.push((name, value));
}
