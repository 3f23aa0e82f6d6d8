//! Patterns for the `app_origins` setting, which lists origins that belong to the app under test,
//! in addition to those that the test serves or visits. Credentials are sent only to the app's
//! origins.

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
}
