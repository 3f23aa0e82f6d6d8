//! The settings that name hosts: the origins of `app_origins`, the lists `allowed_hosts` and
//! `proxy_bypass`, and the address of a `proxy`.
//!
//! `app_origins` lists origins that belong to the app under test, in addition to those that the
//! test serves or visits. Credentials are sent only to the app's origins.

use percent_encoding::percent_decode_str;
use url::Url;

/// One entry of `app_origins`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum OriginPattern {
    /// The pattern `*`, which matches every URL.
    Any,
    /// A single origin, such as `https://api.example.com`.
    Exact(Url),
    /// A pattern such as `https://*.example.com`. Holds the URL of the parent domain.
    SubdomainsOf(Url),
}

impl OriginPattern {
    pub fn matches(&self, url: &Url) -> bool {
        match self {
            Self::Any => true,
            Self::Exact(origin) => origin.origin() == url.origin(),
            Self::SubdomainsOf(parent) => {
                let ending = format!(".{}", parent.host_str().unwrap_or_default());
                parent.scheme() == url.scheme()
                    && parent.port_or_known_default() == url.port_or_known_default()
                    && url.domain().is_some_and(|domain| domain.ends_with(&ending))
            }
        }
    }

    /// Returns `None` unless `text` is `*` or an HTTP(S) origin without a path, in which `*.` may
    /// come before the host.
    pub(super) fn parse(text: &str) -> Option<Self> {
        if text == "*" {
            return Some(Self::Any);
        }
        let without_wildcard = text.replacen("://*.", "://", 1);
        let url = Url::parse(&without_wildcard).ok()?;
        let is_origin = matches!(url.scheme(), "http" | "https")
            && !without_wildcard.contains('*')
            && url.as_str() == format!("{}/", url.origin().ascii_serialization());
        is_origin.then(|| {
            if without_wildcard == text { Self::Exact(url) } else { Self::SubdomainsOf(url) }
        })
    }
}

/// Parses one origin that a test has named. The error is a message for the user.
pub(crate) fn parse_origin(text: &str) -> Result<Url, String> {
    match OriginPattern::parse(text) {
        Some(OriginPattern::Exact(origin)) => Ok(origin),
        _ => {
            Err(format!("{text:?} is not an origin such as \"https://example.com\", with no path"))
        }
    }
}

/// Splits an entry of a list of hosts, such as `*.example.com:8080`, into its host and its port.
pub(crate) fn host_and_port(entry: &str) -> (&str, Option<u16>) {
    match entry.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse().ok()?))) {
        Some((host, port)) => (host, Some(port)),
        None => (entry, None),
    }
}

/// Returns whether a list of hosts has the host of `url`. A URL without a host, such as a `data:`
/// URL, counts as listed.
pub(crate) fn is_host_listed(hosts: &[String], url: &str) -> bool {
    let Ok(url) = Url::parse(url) else { return false };
    let Some(actual) = url.host_str() else { return true };
    hosts.iter().any(|entry| {
        let entry = entry.to_lowercase();
        let (host, port) = host_and_port(&entry);
        let is_host = host.strip_prefix('*').map_or(host == actual, |end| actual.ends_with(end));
        is_host && port.is_none_or(|port| Some(port) == url.port_or_known_default())
    })
}

/// The value of the `proxy` setting.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Proxy {
    pub is_socks: bool,
    /// The host and the port, joined by a colon.
    pub address: String,
    /// The user name and the password, for a proxy that asks for them.
    pub credentials: Option<(String, String)>,
}

impl Proxy {
    /// Parses `[SCHEME://][USER:PASSWORD@]HOST[:PORT]`. The error never shows the text, which may
    /// hold a password.
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let mistake =
            |cause: &str| format!("{cause}; write \"http://HOST:PORT\" or \"socks5://HOST:PORT\"");
        let with_scheme = if text.contains("://") { text } else { &format!("http://{text}") };
        let url = Url::parse(with_scheme)
            .map_err(|error| mistake(&format!("it is not an address ({error})")))?;
        let (is_socks, usual_port) = match url.scheme() {
            "http" => (false, 80),
            "socks5" => (true, 1080),
            _ => return Err(mistake("its scheme is not supported")),
        };
        let host = url.host_str().ok_or_else(|| mistake("it has no host"))?;
        if !matches!(url.path(), "" | "/") || url.query().or(url.fragment()).is_some() {
            return Err(mistake(
                "a proxy has no path, and a `/`, `?` or `#` in a password must be percent-encoded",
            ));
        }
        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let credentials = (!url.username().is_empty())
            .then(|| (decode(url.username()), decode(url.password().unwrap_or_default())));
        if is_socks && credentials.is_some() {
            return Err("Chromium cannot give a password to a SOCKS proxy".to_owned());
        }
        let address = format!("{host}:{}", url.port().unwrap_or(usual_port));
        Ok(Self { is_socks, address, credentials })
    }

    /// Returns the proxy's URL without its credentials.
    pub fn url(&self) -> String {
        format!("{}://{}", if self.is_socks { "socks5" } else { "http" }, self.address)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_only_its_scheme_host_and_port() {
        for (pattern, url, expected) in [
            ("https://API.example.com/", "https://api.example.com:443/a", true),
            ("https://api.example.com", "http://api.example.com/", false),
            ("http://localhost:3000", "http://localhost:3001/", false),
            ("https://*.example.com", "https://a.b.example.com/", true),
            ("https://*.example.com", "https://badexample.com/", false),
            ("https://*.example.com", "https://a.example.com.evil.test/", false),
        ] {
            let pattern = OriginPattern::parse(pattern).unwrap();
            assert_eq!(pattern.matches(&url.parse().unwrap()), expected, "{pattern:?} on {url}");
        }
        for wrong in ["example.com", "localhost:3000", "https://a.test/api", "https://a*.test"] {
            assert_eq!(OriginPattern::parse(wrong), None, "{wrong}");
        }
    }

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
            assert!(is_host_listed(&allowed, url), "{url}");
        }
        for url in [
            "http://x.a.test/",
            "http://b.test/",
            "http://xb.test/",
            "https://c.test/",
            "http://[::1]/",
        ] {
            assert!(!is_host_listed(&allowed, url), "{url}");
        }
    }

    #[test]
    fn a_proxy_may_lack_its_scheme_and_may_have_a_password() {
        let proxy = Proxy::parse("ada:p%40ss@proxy.test:3128").unwrap();
        assert_eq!(proxy.url(), "http://proxy.test:3128");
        assert_eq!(proxy.credentials, Some(("ada".to_owned(), "p@ss".to_owned())));
        assert_eq!(Proxy::parse("socks5://[::1]").unwrap().url(), "socks5://[::1]:1080");
    }

    #[test]
    fn a_bad_proxy_is_refused_without_showing_its_password() {
        for (text, cause) in [
            ("", "it is not an address"),
            ("http://ada:hunter2@proxy.test:port", "invalid port number"),
            ("ftp://ada:hunter2@proxy.test", "its scheme is not supported"),
            ("http://ada:hunter2@proxy.test/proxy.pac", "a proxy has no path"),
            ("socks5://ada:hunter2@proxy.test", "cannot give a password"),
        ] {
            let error = Proxy::parse(text).unwrap_err();
            assert!(error.contains(cause) && !error.contains("hunter2"), "{error}");
        }
    }
}
