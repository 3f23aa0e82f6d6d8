//! [`Cookie`], and reading and adding a context's cookies. A cookie serialises as it does in
//! Playwright's storage state.

use std::fmt;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::driver::{self, Attempt, BrowserContext, Obstacle};
use crate::protocol::CookieData;
use crate::redact::MASK;
use crate::sorting;

/// A cookie. Its `Debug` does not show its value.
///
/// ```no_run
/// # use mendwright::{prelude::*, Cookie};
/// # async fn example(context: mendwright::Context) -> Result {
/// let mut cookie = Cookie::new("consent", "all");
/// cookie.http_only = true;
/// context.add_cookies([cookie]).await?;
/// # Ok(()) }
/// ```
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Cookie {
    /// The name.
    pub name: String,
    /// The value.
    pub value: String,
    /// The host, with a dot in front if subdomains get the cookie too. If this is empty, the host
    /// of the `base_url` setting is used.
    pub domain: String,
    /// The path below which the cookie is sent.
    #[serde(default = "root_path")]
    pub path: String,
    /// When the cookie expires, in seconds since 1970. With -1, it lasts as long as the context.
    #[serde(default = "no_expiry")]
    pub expires: f64,
    /// Whether the cookie is hidden from scripts.
    #[serde(default)]
    pub http_only: bool,
    /// Whether the cookie is sent only over https.
    #[serde(default)]
    pub secure: bool,
    /// Whether requests from other sites carry the cookie.
    #[serde(default)]
    pub same_site: SameSite,
    /// For a partitioned cookie, the top-level site under which it is kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    partition_key: Option<String>,
    /// For a partitioned cookie, whether any frame around the one that set it is of another site.
    #[serde(default, rename = "_crHasCrossSiteAncestor", skip_serializing_if = "Option::is_none")]
    has_cross_site_ancestor: Option<bool>,
}

fn root_path() -> String {
    "/".to_owned()
}

fn no_expiry() -> f64 {
    -1.0
}

/// A cookie's `SameSite` attribute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SameSite {
    /// Only the site's own requests carry the cookie.
    Strict,
    /// The site's own requests carry the cookie, and so does following a link from another site.
    #[default]
    Lax,
    /// All requests carry the cookie, which must be `secure`.
    None,
}

impl Cookie {
    /// A cookie for the whole of `base_url`'s host, which lasts as long as the context.
    pub fn new(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            value: value.into(),
            domain: String::new(),
            path: root_path(),
            expires: no_expiry(),
            http_only: false,
            secure: false,
            same_site: SameSite::Lax,
            partition_key: None,
            has_cross_site_ancestor: None,
        }
    }

    /// The same cookie for another host.
    #[must_use]
    pub fn with_domain(self, domain: impl Into<String>) -> Self {
        Self { domain: domain.into(), ..self }
    }

    fn from_protocol(cookie: CookieData) -> Self {
        Self {
            same_site: match cookie.same_site.as_str() {
                "Strict" => SameSite::Strict,
                "None" => SameSite::None,
                _ => SameSite::Lax,
            },
            name: cookie.name,
            value: cookie.value,
            domain: cookie.domain,
            path: cookie.path,
            expires: cookie.expires.unwrap_or(no_expiry()),
            http_only: cookie.http_only,
            secure: cookie.secure,
            partition_key: cookie.partition_key,
            has_cross_site_ancestor: cookie.has_cross_site_ancestor,
        }
    }

    fn to_protocol(&self) -> CookieData {
        let cookie = self.clone();
        CookieData {
            same_site: format!("{:?}", cookie.same_site),
            name: cookie.name,
            value: cookie.value,
            domain: cookie.domain,
            path: cookie.path,
            expires: (cookie.expires >= 0.0).then_some(cookie.expires),
            http_only: cookie.http_only,
            secure: cookie.secure,
            partition_key: cookie.partition_key,
            has_cross_site_ancestor: cookie.has_cross_site_ancestor,
        }
    }

    fn has_expired(&self) -> bool {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        (0.0..now.as_secs_f64()).contains(&self.expires)
    }
}

impl fmt::Debug for Cookie {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Cookie({}={MASK} for {}{})", self.name, self.domain, self.path)
    }
}

/// Returns the context's cookies, sorted by domain, path and name.
pub(crate) async fn read_cookies(context: &BrowserContext) -> Attempt<Vec<Cookie>> {
    let mut cookies: Vec<_> =
        driver::context::cookies(context).await?.into_iter().map(Cookie::from_protocol).collect();
    sorting::sort_by(&mut cookies, |a, b| {
        (&a.domain, &a.path, &a.name).cmp(&(&b.domain, &b.path, &b.name))
    });
    Ok(cookies)
}

/// Adds cookies. The browser silently drops an invalid cookie, so this reads the cookies back, and
/// fails if there is none with the name and host of an added one. A cookie that has already expired
/// is not expected back.
pub(crate) async fn add_cookies(context: &BrowserContext, cookies: &[Cookie]) -> Attempt<()> {
    if cookies.is_empty() {
        return Ok(());
    }
    driver::context::add_cookies(
        context,
        &cookies.iter().map(Cookie::to_protocol).collect::<Vec<_>>(),
    )
    .await?;
    let kept = read_cookies(context).await?;
    let is_kept = |cookie: &Cookie| {
        let host = |cookie: &Cookie| cookie.domain.trim_start_matches('.').to_lowercase();
        kept.iter().any(|stored| stored.name == cookie.name.trim() && host(stored) == host(cookie))
    };
    match cookies.iter().find(|cookie| !cookie.has_expired() && !is_kept(cookie)) {
        Some(cookie) => Err(Obstacle::mistake(format!(
            "the browser did not keep {cookie:?}; a domain has no port, and SameSite::None needs `secure`"
        ))),
        None => Ok(()),
    }
}
