//! Chooses the browser's cookies for a request, and reads the cookies that a response sets. The
//! rules are those of RFC 6265 for a request that the user has typed into the address bar.

use std::time::{SystemTime, UNIX_EPOCH};

use url::Url;

use crate::protocol::CookieData;
use crate::web;

/// An expiry with which the browser deletes a cookie.
const LONG_AGO: f64 = 1.0;

/// Browsers keep no cookie for longer than this many seconds.
const LONGEST_LIFE: f64 = 400.0 * 24.0 * 3600.0;

fn now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}

/// Browsers count this machine as secure, even over http.
fn is_secure(url: &Url) -> bool {
    url.scheme() == "https"
        || web::is_local(url)
        || url.domain().is_some_and(|it| it.ends_with(".localhost"))
}

/// `domain` starts with a dot if it covers its subdomains.
fn covers_host(domain: &str, url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    domain.trim_start_matches('.') == host
        || (domain.starts_with('.') && url.domain().is_some() && host.ends_with(domain))
}

fn covers_path(cookie_path: &str, url: &Url) -> bool {
    let rest = url.path().strip_prefix(cookie_path);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || cookie_path.ends_with('/'))
}

/// Returns the `cookie` header for a request to `url`, or `None` if no cookie is to be sent.
pub(super) fn header_for(url: &Url, mut cookies: Vec<CookieData>) -> Option<String> {
    cookies.retain(|cookie| {
        covers_host(&cookie.domain, url)
            && covers_path(&cookie.path, url)
            && (!cookie.secure || is_secure(url))
            && cookie.expires.is_none_or(|expires| expires > now())
            && cookie.partition_key.is_none()
    });
    crate::sorting::sort_by_key(&mut cookies, |cookie| std::cmp::Reverse(cookie.path.len()));
    let pair = |cookie: &CookieData| match cookie.name.is_empty() {
        true => cookie.value.clone(),
        false => format!("{}={}", cookie.name, cookie.value),
    };
    (!cookies.is_empty()).then(|| Vec::from_iter(cookies.iter().map(pair)).join("; "))
}

/// Reads one `set-cookie` header of a response from `url`. Returns `None` for a cookie that a
/// browser would not take from there.
pub(super) fn parse(header: &str, url: &Url) -> Option<CookieData> {
    let mut parts = header.split(';');
    // A cookie without a `=` has a value and no name, while an attribute without one has no value.
    let (name, value) = parts.next().map(|pair| pair.split_once('=').unwrap_or(("", pair)))?;
    let pairs = parts.map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    let folder = url.path().rsplit_once('/').map(|(folder, _)| folder).filter(|it| !it.is_empty());
    let mut cookie = CookieData {
        name: name.trim().to_owned(),
        value: value.trim().to_owned(),
        domain: url.host_str()?.to_owned(),
        path: folder.unwrap_or("/").to_owned(),
        expires: None,
        http_only: false,
        secure: false,
        same_site: String::new(),
        partition_key: None,
        has_cross_site_ancestor: None,
    };
    let (mut max_age, mut has_domain) = (None, false);
    for (attribute, value) in pairs {
        let value = value.trim();
        match attribute.trim().to_ascii_lowercase().as_str() {
            "domain" if !value.is_empty() => {
                let domain = format!(".{}", value.trim_start_matches('.').to_ascii_lowercase());
                covers_host(&domain, url).then_some(())?;
                has_domain = true;
                // An IP address, and a name such as `localhost`, have no subdomains.
                if url.domain().is_some_and(|host| host.contains('.')) {
                    cookie.domain = domain;
                }
            }
            "path" if value.starts_with('/') => cookie.path = value.to_owned(),
            "expires" => cookie.expires = parse_date(value).or(cookie.expires),
            "max-age" => max_age = value.parse::<i64>().ok().or(max_age),
            "httponly" => cookie.http_only = true,
            "secure" => cookie.secure = true,
            "samesite" => {
                let known =
                    ["Strict", "Lax", "None"].into_iter().find(|it| it.eq_ignore_ascii_case(value));
                cookie.same_site = known.unwrap_or_default().to_owned();
            }
            _ => {}
        }
    }
    let expires = max_age.map(|seconds| now() + seconds as f64).or(cookie.expires);
    cookie.expires =
        expires.map(|at| if at > now() { at.min(now() + LONGEST_LIFE) } else { LONG_AGO });
    is_valid(&cookie, url, has_domain).then_some(cookie)
}

/// Whether a cookie has the attributes that its name and its `SameSite` call for. Firefox checks
/// that for the cookies of its own responses, but not for those that it is handed.
fn is_valid(cookie: &CookieData, url: &Url, has_domain: bool) -> bool {
    let name = cookie.name.to_ascii_lowercase();
    let is_for_host = name.starts_with("__host-");
    let needs_secure = is_for_host || name.starts_with("__secure-") || cookie.same_site == "None";
    let is_secure_enough = if cookie.secure { is_secure(url) } else { !needs_secure };
    is_secure_enough && (!is_for_host || (cookie.path == "/" && !has_domain))
}

/// Reads a cookie's date as seconds since 1970. Servers write such dates in many ways, so the parts
/// are recognised by their form and not by their place.
fn parse_date(text: &str) -> Option<f64> {
    const MONTHS: [&str; 12] =
        ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
    let text = text.to_ascii_lowercase();
    let words = || text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != ':');
    let time = words().find(|word| word.contains(':'))?;
    let month = words().find_map(|word| MONTHS.iter().position(|it| word.starts_with(it)))? + 1;
    let mut numbers = words().filter_map(|word| word.parse::<u32>().ok());
    let day = numbers.next()?;
    let year = match numbers.next()? {
        short @ ..70 => short + 2000,
        short @ 70..100 => short + 1900,
        100..1970 => return Some(LONG_AGO),
        year => year,
    };
    let date = humantime::parse_rfc3339(&format!("{year}-{month:02}-{day:02}T{time:0>8}Z")).ok()?;
    Some(date.duration_since(UNIX_EPOCH).ok()?.as_secs_f64())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_sent(set_at: &str, header: &str, sent_to: &str) -> bool {
        let cookie = parse(header, &set_at.parse().unwrap());
        header_for(&sent_to.parse().unwrap(), Vec::from_iter(cookie)).is_some()
    }

    #[test]
    fn a_cookie_goes_only_where_a_browser_would_send_it() {
        for (set_at, header, sent_to, expected) in [
            ("http://a.test/", "n=1", "http://a.test:81/x", true),
            ("http://a.test/", "n=1", "http://www.a.test/", false),
            ("http://www.a.test/", "n=1; Domain=A.test", "http://api.a.test/", true),
            ("http://www.a.test/", "n=1; Domain=a.test", "http://ba.test/", false),
            ("http://a.test/", "n=1; Domain=b.test", "http://b.test/", false),
            ("http://127.0.0.1/", "n=1; Domain=0.0.1", "http://127.0.0.1/", false),
            ("http://a.test/api/login", "n=1", "http://a.test/api/me", true),
            ("http://a.test/api/login", "n=1", "http://a.test/apix", false),
            ("http://a.test/api/login", "n=1; path=/", "http://a.test/", true),
            ("https://a.test/", "n=1; Secure", "http://a.test/", false),
            ("http://a.test/", "n=1; Secure", "https://a.test/", false),
            ("http://localhost/", "n=1; Secure", "http://localhost/", true),
            (
                "http://a.test/",
                "n=1; Max-Age=0; Expires=Fri, 01 Jan 2100 00:00:00 GMT",
                "http://a.test/",
                false,
            ),
            ("https://a.test/", "__Host-n=1; Secure", "https://a.test/", true),
            ("https://a.test/", "__Host-n=1; Secure; Domain=a.test", "https://a.test/", false),
            ("https://a.test/", "__Secure-n=1", "https://a.test/", false),
            ("https://a.test/", "n=1; SameSite=None", "https://a.test/", false),
            ("http://a.test/", "n=1; Expires=never", "http://a.test/", true),
        ] {
            assert_eq!(is_sent(set_at, header, sent_to), expected, "{header} for {sent_to}");
        }
    }

    #[test]
    fn dates_are_read_in_the_forms_that_servers_write() {
        for date in [
            "Sun, 06 Nov 1994 08:49:37 GMT",
            "Sunday, 06-Nov-94 08:49:37 GMT",
            "Mon Nov  6 8:49:37 1994",
            "Sun, 06 November 1994 08:49:37 +0000",
        ] {
            assert_eq!(parse_date(date), Some(784_111_777.0), "{date}");
        }
        assert_eq!(parse_date("Wed, 31 Dec 1969 23:59:59 GMT"), Some(LONG_AGO));
    }
}
