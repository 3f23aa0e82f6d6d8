//! Sorts the headers that a test adds to requests into harmless headers and credentials.
//!
//! The browser adds the harmless headers to every request. A credential must not reach other sites,
//! so Mendwright has the browser pause each request, and adds the credential only if the request
//! goes to one of the origins of the app under test.

use crate::config::OriginPattern;
use crate::driver::owner::Owner;
use crate::driver::{BrowserContext, BrowserPage};
use crate::protocol::{Headers, RequestData};
use crate::redact::{has_credential_name, looks_like_token};

/// The beginnings of the names of standard headers that hold no credential, even if their values
/// look like tokens.
const HARMLESS_HEADERS: [&str; 7] =
    ["accept", "cache-control", "content-", "origin", "trace", "user-agent", "x-forwarded-"];

#[derive(Default)]
pub(in crate::driver) struct ExtraHeaders {
    pub for_all_origins: Headers,
    /// The headers that hold credentials. If the `app_origins` setting allows every origin, they
    /// are in `for_all_origins` instead.
    pub for_app_only: Headers,
}

/// Returns the extra headers of a context, or of one of its pages. A page's headers replace the
/// context's headers of the same name. If a header's name shows it to be a credential, its value is
/// also registered with the test's record (the log of its steps and results), to be redacted from
/// output. Only the secret part is registered: `abc` in `Bearer abc`, and each cookie's value but
/// not its name. `add_tokens` skips a value that could be an ordinary word of the page.
pub(in crate::driver) fn of(context: &BrowserContext, page: Option<&BrowserPage>) -> ExtraHeaders {
    let of_context = context.rules().extra_headers();
    let of_page = page.map(|page| page.rules().extra_headers()).unwrap_or_default();
    let mut all = Headers::new();
    for headers in [of_context, of_page] {
        for (name, value) in headers {
            replace_header(&mut all, name.to_lowercase(), value);
        }
    }

    let record = context.record();
    let is_every_origin_trusted =
        context.settings().profile.app_origins.contains(&OriginPattern::Any);
    let mut headers = ExtraHeaders::default();
    for (name, value) in all {
        let token = value.split_once(' ').map_or(value.as_str(), |(_scheme, token)| token);
        let is_named_credential = name == "cookie" || has_credential_name(&name);
        if name == "cookie" {
            for cookie in value.split(';') {
                let cookie_value = cookie.split_once('=').map_or(cookie, |(_name, value)| value);
                record.add_tokens([cookie_value.trim().to_owned()]);
            }
        } else if is_named_credential {
            record.add_tokens([token.to_owned()]);
        }
        let is_harmless = HARMLESS_HEADERS.iter().any(|start| name.starts_with(start));
        let is_credential = is_named_credential
            || (looks_like_token(token) && !is_harmless)
            || *record.redactor.for_message(&value) != *value;
        if is_credential && !is_every_origin_trusted {
            headers.for_app_only.push((name, value));
        } else {
            headers.for_all_origins.push((name, value));
        }
    }
    headers
}

/// Returns the headers that only the app's origins get from `page`. With `None`, returns those for
/// the context's workers. A service worker sends requests on behalf of any page, so those workers
/// get the credentials of all pages.
pub(super) fn credentials_of(context: &BrowserContext, page: Option<&BrowserPage>) -> Headers {
    let mut headers = of(context, page).for_app_only;
    if page.is_none() {
        for page in context.pages() {
            headers.extend(of(context, Some(&page)).for_app_only);
        }
    }
    headers
}

/// Adds the credentials to a request, if the request goes to the app. Each hop of a redirect is a
/// request of its own, so the credentials do not follow a redirect to another origin.
pub(super) fn add_credentials(owner: &Owner, request: &mut RequestData) {
    let credentials = credentials_of(owner.context(), owner.page());
    if credentials.is_empty() || !owner.context().belongs_to_app(&request.url) {
        return;
    }
    for (name, value) in credentials {
        let value = match request.header("cookie").filter(|_| name == "cookie") {
            Some(own_cookies) => format!("{own_cookies}; {value}"),
            None => value,
        };
        replace_header(&mut request.headers, name, value);
    }
}

/// Removes the credentials from a request that one of the test's route handlers is sending to
/// another `url`, unless that URL also belongs to the app.
pub(super) fn remove_credentials_unless_for_app(owner: &Owner, url: &str, headers: &mut Headers) {
    if !owner.context().belongs_to_app(url) {
        for (name, value) in credentials_of(owner.context(), owner.page()) {
            // A `cookie` header may have the browser's own cookies before the credential.
            headers.retain(|(sent_name, sent_value)| {
                *sent_name != name || !sent_value.ends_with(&value)
            });
        }
    }
}

fn replace_header(headers: &mut Headers, name: String, value: String) {
    headers.retain(|(known, _)| *known != name);
    headers.push((name, value));
}
