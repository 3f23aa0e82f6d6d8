//! Reduces a network request to its *shape*: the method, the route (the URL's path without ids),
//! and the field names with digests of their values. Typed text, secrets, the present time and
//! random values such as CSRF tokens are replaced by placeholders, so the same operation has the
//! same shape in every run of a test.
//!
//! When a button's locator breaks, Mendwright looks for the button that the locator meant, and goes
//! on with that button (a *heal*). If a renamed button's requests have the shapes that were stored
//! for the old button, it still does what the old one did.

use std::collections::BTreeMap;
use std::time::SystemTime;

use serde_json::Value;
use url::Url;

use crate::dom::{RequestShape, is_token, without_tokens};
use crate::naming::digest;

/// The placeholder for text that the test typed.
const TYPED: &str = "typed";
/// The placeholder for a value that differs from run to run.
const VARYING: &str = "*";
/// How many fields a shape lists by name. All further fields share one digest.
const FIELDS_LISTED: usize = 12;
/// Typed text that is shorter than this is not looked for inside longer values.
const SHORTEST_TYPED_PART: usize = 4;
/// A time in a request that is this close to the present is taken for a timestamp, and is not
/// compared. A time further away, as for "remind me in five minutes", may be the control's purpose.
const SECONDS_AROUND_NOW: f64 = 120.0;

/// Headers whose names start like this are left out of a shape. The browser sets them, or they
/// differ with each request, and they do not say which operation is requested. The exception is
/// `hx-trigger-name`, in which htmx names the control that has sent the request.
const IGNORED_HEADER_PREFIXES: [&str; 17] = [
    "accept",
    "authorization",
    "baggage",
    "cache-control",
    "content-",
    "cookie",
    "hx-",
    "if-",
    "origin",
    "pragma",
    "priority",
    "referer",
    "sec-",
    "sentry-",
    "trace",
    "upgrade-",
    "user-agent",
];

/// The headers that describe the connection. Firefox lists them with a request and Chromium does
/// not, so they are left out of a shape too.
const CONNECTION_HEADERS: [&str; 5] = ["alt-used", "connection", "host", "proxy-connection", "te"];

/// A value that looks random is ignored only if its field's name contains one of these words. In
/// any other field it must equal the value from the earlier run, unless it is typed text, a secret,
/// an id in the page's address, the present time or a long fraction such as `0.83920174655`. A word
/// that is missing from this list can therefore prevent a heal, but never cause a wrong one.
const NONCE_FIELDS: [&str; 13] = [
    "csrf",
    "xsrf",
    "token",
    "nonce",
    "signature",
    "idempotency",
    "requestid",
    "request_id",
    "request-id",
    "trace",
    "correlation",
    "random",
    "salt",
];

/// A network request as the page sent it.
pub(crate) struct OutgoingRequest<'a> {
    pub method: &'a str,
    pub url: &'a str,
    pub headers: &'a [(String, String)],
    pub body: Option<&'a [u8]>,
}

/// The values that are known to differ from one run of the test to the next.
pub(crate) struct RunVariables<'a> {
    /// The page's address. Its parts that contain digits are taken for ids of this run's data.
    pub page_url: &'a str,
    /// All texts that the test has typed, in order.
    pub typed: &'a [String],
    /// Returns a text with the test's secrets masked.
    pub mask_secrets: &'a dyn Fn(&str) -> String,
}

/// Returns the request's shape, or `None` if its URL cannot be parsed or its body is not UTF-8.
pub(crate) fn shape_of(
    request: &OutgoingRequest<'_>,
    variables: &RunVariables<'_>,
) -> Option<RequestShape> {
    let url = Url::parse(request.url).ok()?;
    let mut fields: Vec<(String, String)> = Vec::new();
    let is_own_host = Url::parse(variables.page_url).is_ok_and(|page| page.host() == url.host());
    let mut route = if is_own_host { String::new() } else { format!("//{}", url.host_str()?) };
    for (index, segment) in url.path_segments()?.enumerate() {
        let segment = percent_encoding::percent_decode_str(segment).decode_utf8_lossy();
        let is_value =
            segment.parse::<u64>().is_ok() || variables.without_known_text(&segment) != segment;
        let is_value = is_value || (is_token(&segment) && !has_operation_name(&segment));
        if is_value {
            fields.push((format!("path.{}", index + 1), segment.to_string()));
        }
        route.push('/');
        route.push_str(&if is_value { VARYING.to_owned() } else { without_tokens(&segment) });
    }
    fields.extend(url.query_pairs().map(|(name, value)| (format!("?{name}"), value.into_owned())));
    let is_compared = |name: &str| {
        name == "hx-trigger-name"
            || !(IGNORED_HEADER_PREFIXES.iter().any(|start| name.starts_with(start))
                || CONNECTION_HEADERS.contains(&name))
    };
    let headers = request.headers.iter().filter(|(name, _)| is_compared(name));
    fields.extend(headers.map(|(name, value)| (format!("header.{name}"), value.clone())));
    if let Some(body) = request.body.filter(|body| !body.is_empty()) {
        let kind = request.headers.iter().find(|(name, _)| name == "content-type");
        add_body_fields(
            std::str::from_utf8(body).ok()?,
            kind.map_or("", |(_, kind)| kind),
            &mut fields,
        );
    }
    Some(RequestShape {
        method: request.method.to_uppercase(),
        route,
        fields: variables.digests(fields),
    })
}

/// Whether a path segment is at least three bytes without digits, perhaps followed by digits.
/// Leptos names its server functions in this way, as in `delete_todo8204716`, so such a segment is
/// part of the route and not an id.
fn has_operation_name(segment: &str) -> bool {
    let name = segment.trim_end_matches(|letter: char| letter.is_ascii_digit());
    name.len() > 2 && !name.contains(|letter: char| letter.is_ascii_digit())
}

/// Adds the fields of a multipart, JSON or URL-encoded body. Any other body is one field, `body`.
fn add_body_fields(body: &str, content_type: &str, fields: &mut Vec<(String, String)>) {
    if let Some((_, boundary)) = content_type.split_once("boundary=") {
        let separator = format!("--{boundary}");
        let parts = body.split(&separator).filter_map(|part| {
            let (head, value) = part.split_once("\r\n\r\n")?;
            let name = head.split_once(" name=\"")?.1.split('"').next()?;
            Some((name.to_owned(), value.trim_end().to_owned()))
        });
        fields.extend(parts);
    } else if let Ok(json @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(body) {
        add_json_fields("", &json, fields);
    } else if content_type.contains("urlencoded") {
        fields.extend(url::form_urlencoded::parse(body.as_bytes()).into_owned());
    } else {
        fields.push(("body".to_owned(), body.to_owned()));
    }
}

/// Adds each leaf of a JSON value as a field that is named by its path, such as `items.0.price`.
fn add_json_fields(path: &str, value: &Value, fields: &mut Vec<(String, String)>) {
    let within =
        |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
    match value {
        Value::Object(entries) if !entries.is_empty() => {
            for (name, inner) in entries {
                add_json_fields(&within(name), inner, fields);
            }
        }
        Value::Array(items) if !items.is_empty() => {
            for (index, inner) in items.iter().enumerate() {
                add_json_fields(&within(&index.to_string()), inner, fields);
            }
        }
        Value::String(text) => fields.push((path.to_owned(), text.clone())),
        other => fields.push((path.to_owned(), other.to_string())),
    }
}

impl RunVariables<'_> {
    /// Maps each field's name to a digest or placeholder of its value. The values of a repeated
    /// name are combined into one digest.
    fn digests(&self, fields: Vec<(String, String)>) -> BTreeMap<String, String> {
        let mut digests: BTreeMap<String, String> = BTreeMap::new();
        for (name, value) in fields {
            let value = self.digest_or_placeholder(&name, &value);
            let repeated = |known: &mut String| *known = short_digest(&format!("{known} {value}"));
            digests
                .entry(without_tokens(&self.without_known_text(&name)))
                .and_modify(repeated)
                .or_insert(value);
        }
        if let Some(first_unlisted) = digests.keys().nth(FIELDS_LISTED).cloned() {
            let rest = digests.split_off(&first_unlisted);
            digests.insert("other fields".to_owned(), short_digest(&format!("{rest:?}")));
        }
        digests
    }

    /// Returns what a shape stores for a value: `typed N` for the Nth text that the test typed,
    /// `page N` for the Nth id in the page's address, `*` for a random value, or else a digest.
    fn digest_or_placeholder(&self, name: &str, value: &str) -> String {
        // A value of up to three bytes may be in the page's address by chance, so it is taken for
        // one of the page's ids only in the request's path, or in a field whose name ends in "id".
        let may_be_id =
            value.len() > 3 || name.starts_with("path.") || name.to_lowercase().ends_with("id");
        let has_digit = |text: &&str| text.contains(|letter: char| letter.is_ascii_digit());
        let mut page_ids = self.page_url.split(['/', '?', '&', '=', '#']).skip(3).filter(has_digit);
        let place_in_page_url = page_ids.position(|id| id == value).filter(|_| may_be_id);
        let typed = self.typed.iter().position(|typed| typed.trim() == value.trim());
        if let Some(index) = typed.filter(|_| !value.is_empty()) {
            format!("{TYPED} {}", index + 1)
        } else if let Some(place) = place_in_page_url {
            format!("page {}", place + 1)
        } else if is_random(name, value) {
            VARYING.to_owned()
        } else {
            short_digest(&self.without_known_text(value))
        }
    }

    /// Returns the text with secrets masked, and with each typed text of at least
    /// `SHORTEST_TYPED_PART` bytes replaced by a placeholder.
    fn without_known_text(&self, text: &str) -> String {
        let typed = self.typed.iter().filter(|typed| typed.len() >= SHORTEST_TYPED_PART);
        typed.fold((self.mask_secrets)(text), |text, typed| text.replace(typed.as_str(), TYPED))
    }
}

fn short_digest(text: &str) -> String {
    digest(text.as_bytes())[..6].to_owned()
}

/// Whether a value is the present time, a random fraction, a nonce or a credential. Any other
/// value, however random it looks, may say what is to be done or to which record.
fn is_random(name: &str, value: &str) -> bool {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
    let is_now = |seconds: f64| (seconds - now).abs() < SECONDS_AROUND_NOW;
    let is_clock_or_fraction = value.parse::<f64>().is_ok_and(|number| {
        is_now(number) || is_now(number / 1000.0) || (value.starts_with("0.") && value.len() > 10)
    });
    let is_one_word =
        value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_+/=.".contains(&byte));
    let switches = value
        .as_bytes()
        .windows(2)
        .filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
    let looks_random = is_one_word && (switches.count() >= 3 || is_token(value));
    let own_name = name.rsplit('.').next().unwrap_or_default().to_lowercase();
    is_clock_or_fraction
        || seconds_of_iso_time(value).is_some_and(is_now)
        || (looks_random && NONCE_FIELDS.iter().any(|word| own_name.contains(word)))
}

/// Parses a time in UTC, such as `2026-12-29T11:42:50Z`, into seconds since 1970.
fn seconds_of_iso_time(value: &str) -> Option<f64> {
    let time = humantime::parse_rfc3339_weak(value).ok()?;
    Some(time.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_secs_f64())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shape(path: &str, header: (&str, &str), body: &str) -> RequestShape {
        let headers = [(header.0.to_owned(), header.1.to_owned())];
        let url = format!("http://shop.test{path}");
        let request = OutgoingRequest {
            method: "POST",
            url: &url,
            headers: &headers,
            body: Some(body.as_bytes()),
        };
        // Imitate two runs that each typed a different e-mail address first.
        let own = if body.contains("grace@") { "grace@example.test" } else { "ada@example.test" };
        let typed = [own.to_owned(), "Oslo".to_owned(), "Rome".to_owned()];
        let variables = RunVariables {
            page_url: "http://shop.test/",
            typed: &typed,
            mask_secrets: &str::to_owned,
        };
        shape_of(&request, &variables).unwrap()
    }

    const JSON: (&str, &str) = ("content-type", "application/json");
    const FORM: (&str, &str) = ("content-type", "application/x-www-form-urlencoded");

    #[test]
    fn typed_and_random_values_make_no_difference() {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis();
        let clock =
            |later: u128, fraction: &str| format!(r#"{{"at":{},"r":{fraction}}}"#, now + later);
        for (header, one, other) in [
            (JSON, r#"{"to":"ada@example.test"}"#, r#"{"to":"grace@example.test"}"#),
            (
                JSON,
                r#"{"nonce":"0b9e3c52-5a1f-4c6e-9d27-81f0a6b3c4de"}"#,
                r#"{"nonce":"ffe1aa07-0c11-4b0e-8d00-000000000001"}"#,
            ),
            (JSON, &clock(0, "0.83920174655"), &clock(1111, "0.1029384756")),
            (
                FORM,
                "csrf=9f86d081884c7d659a2feaa0c55ad015&a=1",
                "a=1&csrf=60303ae22b998861bce3b28f33eec1be",
            ),
        ] {
            assert_eq!(shape("/api", header, one), shape("/api", header, other), "{one}");
        }
    }

    #[test]
    fn only_the_present_time_is_left_out() {
        let at = |seconds_later: u64| {
            let time = SystemTime::now() + std::time::Duration::from_secs(seconds_later);
            shape("/api", FORM, &format!("at={}", humantime::format_rfc3339_millis(time)))
        };
        assert_eq!(at(0), at(3));
        assert_ne!(at(0), at(300));
        assert_ne!(at(3600), at(86_400));
    }

    #[test]
    fn values_that_may_name_the_operation_change_the_shape() {
        let multipart = ("content-type", "multipart/form-data; boundary=x");
        let part = |value: &str| {
            format!("--x\r\nContent-Disposition: form-data; name=\"do\"\r\n\r\n{value}\r\n--x--")
        };
        let action = |digit: &str| ("next-action", digit.repeat(20));
        let (first, second) = (action("a1"), action("b2"));
        for (one, other) in [
            (
                shape("/api", JSON, r#"{"op":{"kind":"extend"}}"#),
                shape("/api", JSON, r#"{"op":{"kind":"end"}}"#),
            ),
            (
                shape("/api", JSON, r#"{"op":"deleteAllUserItems"}"#),
                shape("/api", JSON, r#"{"op":"archiveAllUserItems"}"#),
            ),
            (shape("/api", JSON, r#"{"amount":60}"#), shape("/api", JSON, r#"{"amount":600}"#)),
            (
                shape("/api", JSON, r#"{"request":{"action":"approve"}}"#),
                shape("/api", JSON, r#"{"request":{"action":"reject"}}"#),
            ),
            (
                shape("/api", FORM, "session_action=extend"),
                shape("/api", FORM, "session_action=logout"),
            ),
            (
                shape("/api", FORM, "price=price_1MoBy5LkdIwHu7ix"),
                shape("/api", FORM, "price=price_1NpCz6MleJxIv8jy"),
            ),
            (
                shape("/users/0b9e3c52-5a1f-4c6e-9d27-81f0a6b3c4de", JSON, ""),
                shape("/users/ffe1aa07-0c11-4b0e-8d00-000000000001", JSON, ""),
            ),
            (
                shape("/api", FORM, "until=2020-12-31T10:00:00Z"),
                shape("/api", FORM, "until=2020-01-01T10:00:00Z"),
            ),
            (shape("/api", FORM, "from=Oslo&to=Rome"), shape("/api", FORM, "from=Rome&to=Oslo")),
            (
                shape("/", ("hx-trigger-name", "renew"), ""),
                shape("/", ("hx-trigger-name", "cancel"), ""),
            ),
            (shape("/api", FORM, "brand_id=4a7b9c1d"), shape("/api", FORM, "brand_id=5b8c0d2e")),
            (
                shape("/api", FORM, "session_id=4a7b9c1d"),
                shape("/api", FORM, "session_id=5b8c0d2e"),
            ),
            (shape("/api", FORM, "do=archive"), shape("/api", FORM, "do=delete")),
            (shape("/api", multipart, &part("archive")), shape("/api", multipart, &part("delete"))),
            (shape("/api?do=on", JSON, ""), shape("/api?do=off", JSON, "")),
            (shape("/api/action/1", JSON, ""), shape("/api/action/2", JSON, "")),
            (
                shape("/api/add_todo8204716359", JSON, ""),
                shape("/api/delete_todo8204716359", JSON, ""),
            ),
            (shape("/", (first.0, &first.1), "[]"), shape("/", (second.0, &second.1), "[]")),
        ] {
            assert_ne!(one, other);
        }
    }
}
