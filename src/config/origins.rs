//! The entries of the `app_origins` setting.

use url::Url;

use super::values::{Parsed, Value};

/// An origin that the user has named as one of the app's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum OriginPattern {
    /// `*`.
    Any,
    /// Such as `https://api.example.com`.
    Exact(Url),
    /// Such as `https://*.example.com`. The URL is that of the parent domain.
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

    fn parse(text: &str) -> Option<Self> {
        if text == "*" {
            return Some(Self::Any);
        }
        let plain = text.replacen("://*.", "://", 1);
        let url = Url::parse(&plain).ok()?;
        let is_origin = matches!(url.scheme(), "http" | "https")
            && !plain.contains('*')
            && url.as_str() == format!("{}/", url.origin().ascii_serialization());
        is_origin.then(|| if plain == text { Self::Exact(url) } else { Self::SubdomainsOf(url) })
    }
}

impl Value {
    pub(super) fn origins(&self) -> Parsed<Vec<OriginPattern>> {
        let origin = |text: &str| {
            OriginPattern::parse(text).ok_or_else(|| {
                format!(
                    "`{text}` is not an origin such as \"https://api.example.com\", \
                     \"https://*.example.com\" or \"*\""
                )
            })
        };
        self.items()?.into_iter().map(origin).collect()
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
